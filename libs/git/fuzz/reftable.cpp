#include <cruft/git/reftable.hpp>

#include "support/fuzz.hpp"

/// The input is the first block of a table.
void check(std::string_view input) {
    const auto header = "REFT\1" + std::string(19, '\0');
    const auto table = cruft::concat(header, input, header, std::string(44, '\0'));
    for (const auto& each :
         cruft::git::refs_in_reftable(table).value_or(std::vector<cruft::git::table_ref>()))
        expect(each.name.size() <= input.size() && input.find(each.value) != std::string_view::npos);
}
