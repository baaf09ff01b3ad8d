// Usage: cruft-NAME --describe | make-manual FOLDER, whose name is man, bash, zsh or fish
#include "completions.hpp"
#include "man_page.hpp"

#include <cruft/core/json/read.hpp>

int main(int argc, char** argv) {
    using namespace cruft;
    const std::string_view kind = after_last(argc == 2 ? argv[1] : "", "/");
    const auto tool = read_as<manual::described_tool>(read_named_json("-").object());
    const std::map<std::string_view, decltype(&manual::man_page)> makers{{"man", manual::man_page},
                                                                         {"bash", manual::bash_completion},
                                                                         {"zsh", manual::zsh_completion},
                                                                         {"fish", manual::fish_completion}};
    const auto make = makers.contains(kind) ? makers.at(kind) : nullptr;
    return make != nullptr && write_all(STDOUT_FILENO, make(tool)) ? 0 : 1;
}
