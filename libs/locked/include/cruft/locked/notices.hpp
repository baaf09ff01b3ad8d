#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/environment.hpp>
#include <cruft/core/files/journal.hpp>
#include <cruft/locked/project_identity.hpp>

namespace cruft::locked {

/// Those of `names` that the user has not been told of in this project, and from now on has. What went to no
/// terminal may not have been seen, and is told again on one.
inline strings newly_told(const fs::path& project, std::string_view topic, strings names) try {
    if (names.empty())
        return names;
    const auto file = state_folder() / "told" / key_of(project);
    const auto told = '\n' + read_if_present(file).value_or("");
    const auto* const where = ::isatty(STDERR_FILENO) != 0 ? " on a terminal\n" : " ";
    std::string lines;
    std::erase_if(names, [&](const std::string& name) {
        const auto line = concat(topic, ' ', printable(name), where);
        const bool is_known = contains(told, '\n' + line);
        lines += is_known ? "" : concat(without_suffix(line, "\n"), '\n');
        return is_known;
    });
    if (!lines.empty()) {
        make_folders(file.parent_path(), 0700);
        journal(file).append(lines);
    }
    return names;
} catch (const error&) {
    return names;
}

inline void forget_told(const fs::path& project) {
    ::unlink((state_folder() / "told" / key_of(project)).c_str());
}

} // namespace cruft::locked
