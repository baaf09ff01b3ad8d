#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/git/users_rules.hpp>
#include <cruft/secrets/settings.hpp>

// The global settings of a confined git.
namespace cruft::sandbox {

inline std::string as_config(const git::setting& each) {
    const auto quoted = [](std::string_view text) {
        return concat(
            '"', replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"), '"');
    };
    return concat('[', each.section, each.subsection.empty() ? "" : ' ' + quoted(each.subsection), "]\n",
                  each.name, each.has_value ? " = " + quoted(each.value) : "", '\n');
}

/// Writes `.gitconfig` with `more` in it, and beside it the files that it names. It writes no file that is
/// there already, since a program may have put a link in its place.
inline void write_git_settings(const fs::path& folder, const git::users_rules& rules, std::string more) {
    const auto opened = open_folder_at(AT_FDCWD, folder.c_str());
    const auto write = [&](const std::string& name, std::string_view text) {
        if (const descriptor file(
                ::openat(opened.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
            file && !write_all(file.get(), text))
            throw_errno(failure::cannot_write, "cannot write ", folder / name);
    };
    for (const auto& [setting, text] :
         {std::pair("excludesfile", &rules.excludes), {"attributesfile", &rules.attributes}})
        if (const auto name = concat(".gitconfig-", setting); !text->empty()) {
            write(name, *text);
            more += as_config({"core", "", setting, (folder / name).native()});
        }
    const auto holds_token = [](const git::setting& each) {
        return secrets::without_tokens(each.value) != each.value;
    };
    for (const auto& each : rules.filters)
        if (!holds_token(each))
            more += as_config(each);
    // git then fails on such a filter's files, and does not store them as they are.
    for (const auto& each : rules.filters)
        if (holds_token(each))
            more += as_config({"filter", each.subsection, "required", "true"});
    if (!more.empty())
        write(".gitconfig", more);
}

} // namespace cruft::sandbox
