#include <cruft/managers/npm/command_line.hpp>

#include "support/fuzz.hpp"

// What is written for npm must read back with the same verb and operands.
void check(std::string_view input) {
    using namespace cruft;
    const auto words = split(input, ' ');
    const auto line = managers::npm::parse_command_line({words.begin(), words.end()});
    if (line.verb_word.empty() || line.verb_word.starts_with('-'))
        return;
    const auto again = managers::npm::parse_command_line(line.words());
    expect(again.verb_word == line.verb_word && again.operands == line.operands);
}
