#pragma once

#include <cruft/git/included_settings.hpp>

// What the user has git ignore, and how it is to store a file. A git that gets none of their settings would
// delete or commit an ignored file, and commit a filtered one as it is.
namespace cruft::git {

/// Those for only some repositories count too, since a file that is left out of a commit can still be added.
struct users_rules {
    std::string excludes{};
    std::string attributes{};
    std::vector<setting> filters{};
};

namespace detail {

inline std::string text_of_files(const included_settings& users, std::string_view kind, const char* usual) {
    std::vector files{settings_folder().parent_path() / usual};
    for (const auto& each : users.settings) {
        if (each.kind() != kind)
            continue;
        if (!each.is_conditional)
            files.clear();
        files.push_back(path_in_setting(each.value, home_folder()));
    }
    std::string text;
    for (const auto& file : files)
        if (const auto lines = read_head(file, 1U << 20); !lines.empty())
            text += concat(without_bom(lines), '\n');
    return text;
}

} // namespace detail

inline users_rules read_users_rules() {
    if (!variable("HOME").value_or("").starts_with('/'))
        return {};
    included_settings users;
    users.read_users(home_folder());
    users_rules found{detail::text_of_files(users, "core.excludesfile", "git/ignore"),
                      detail::text_of_files(users, "core.attributesfile", "git/attributes")};
    for (const auto& each : users.settings)
        if (each.section == "filter")
            found.filters.push_back(each);
    return found;
}

} // namespace cruft::git
