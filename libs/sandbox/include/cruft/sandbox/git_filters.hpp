#pragma once

#include <cruft/git/users_rules.hpp>
#include <cruft/secrets/settings.hpp>

// The filters of a confined git. Each either does what it does outside, or makes git fail.
namespace cruft::sandbox {

struct confined_filters {
    std::vector<git::setting> global{};
    std::vector<git::setting> overriding{}; ///< They must also win over a repository's own settings.
};

namespace detail {

/// With the text of the scripts that it names.
inline std::string text_of_command(const std::string& command, const fs::path& top) {
    auto text = command;
    for (const auto word : split(command, ' '))
        if (const auto script = read_head(git::path_in_setting(trim(word, "\"'"), top), 1U << 16);
            !includes(script, '\0'))
            text += concat('\n', script);
    return text;
}

/// Such a command may hold a secret. If it only fetches one, it could take an empty or hidden one for the
/// real, and succeed. git-crypt fails without its key.
inline bool deals_in_secrets(const std::string& command, const fs::path& top, const environment& passed) {
    const auto text = text_of_command(command, top), lower = replace_all(lowercase(text), "git-crypt", "");
    const auto names_withheld_variable = [&](const std::string& entry) {
        const auto name = before(entry, "=");
        return !passed.get(name) && !is_one_of(name, {"_", "HOME", "PATH", "PWD", "TMPDIR"}) &&
               (contains(text, concat('$', name)) || contains(text, concat("${", name)) ||
                (contains(name, "_") && name.size() > 4 && contains(text, name)));
    };
    return secrets::without_tokens(command) != command ||
           std::ranges::any_of(std::array{"crypt", "openssl", "gpg", "sops", "vault", "age -", "curl", "wget",
                                          "passw", "passphrase", "secret", "token", "git config"},
                               [&](const char* word) { return contains(lower, word); }) ||
           std::ranges::any_of(environment::current().entries(), names_withheld_variable);
}

} // namespace detail

/// `passed` are the variables that the filters would get.
inline confined_filters filters_for(const git::users_rules& rules, const environment& passed) {
    constexpr const char* refusal = "echo 'cruft withholds this filter, since it needs a secret' >&2; false";
    confined_filters found;
    std::vector<git::setting> commands;
    for (const auto* filters : {&rules.filters, &rules.submodules_filters})
        for (auto each : *filters) {
            const bool is_command = is_one_of(each.name, {"clean", "smudge", "process"});
            if (is_command && each.subsection != "lfs" &&
                detail::deals_in_secrets(each.value, rules.top, passed)) {
                each.value = refusal;
                found.overriding.push_back(each);
            }
            if (filters == &rules.filters && (is_command || each.name == "required") &&
                secrets::without_tokens(each.value) == each.value)
                commands.push_back(each);
            if (!is_command || each.name == "smudge" || each.value.empty())
                continue;
            // It may fail only because it is confined. Unless it is required, git then stores the file as it
            // is, and a required one needs a command for each direction.
            add_once(found.overriding, {"filter", each.subsection, "required", "true"});
            for (const char* direction : {"clean", "smudge"})
                add_once(found.global, {"filter", each.subsection, direction, "cat"});
        }
    for (const auto* more : {&commands, &found.overriding})
        found.global.insert(found.global.end(), more->begin(), more->end());
    return found;
}

} // namespace cruft::sandbox
