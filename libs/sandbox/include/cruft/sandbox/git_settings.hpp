#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/git/users_rules.hpp>
#include <cruft/secrets/settings.hpp>

// The global settings of a confined git. Read `write_git_settings` first.
namespace cruft::sandbox {

inline std::string as_config(const git::setting& each) {
    const auto quoted = [](std::string_view text) {
        return concat(
            '"', replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"), '"');
    };
    return concat('[', each.section, each.subsection.empty() ? "" : ' ' + quoted(each.subsection), "]\n",
                  each.name, each.has_value ? " = " + quoted(each.value) : "", '\n');
}

namespace detail {

/// It writes no file that is there already, since a program may have put a link in its place.
inline void write_new_file(const fs::path& folder, const std::string& name, std::string_view text) {
    if (text.empty())
        return;
    const auto opened = open_folder_at(AT_FDCWD, folder.c_str());
    if (const descriptor file(
            ::openat(opened.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        file && !write_all(file.get(), text))
        throw_errno(failure::cannot_write, "cannot write ", folder / name);
}

inline bool converts_for_storing(const git::setting& each) {
    return is_one_of(each.kind(), {"filter.clean", "filter.process"}) && !each.value.empty();
}

/// A filter may fail only because it is confined. Unless it is required, git then stores the file as it is.
inline std::string requirement_of(const git::setting& filter) {
    return as_config({"filter", filter.subsection, "required", "true"});
}

/// git wants a command for both directions of a required filter. These come first, so that any other wins.
inline std::string neutral_filters(const git::users_rules& rules) {
    std::set<std::string> names;
    const auto note = [&](const git::setting& each) {
        if (converts_for_storing(each))
            names.insert(each.subsection);
    };
    for (const auto& file : rules.files)
        std::ranges::for_each(file, note);
    std::ranges::for_each(rules.repositorys_filters, note);
    std::ranges::for_each(rules.systems_filters, note);
    std::string text;
    for (const auto& name : names)
        for (const char* direction : {"clean", "smudge"})
            if (std::ranges::none_of(rules.systems_filters, [&](const git::setting& each) {
                    return each.subsection == name && (each.name == direction || each.name == "process");
                }))
                text += as_config({"filter", name, direction, "cat"});
    return text;
}

class git_settings_writer {
public:
    git_settings_writer(const fs::path& folder, std::string_view more_excludes)
        : folder_(folder), more_excludes_(more_excludes) {}

    static std::string name_of_included(std::size_t index) { return concat(".gitconfig-included-", index); }

    std::string text_of(const std::vector<git::users_rules::entry>& entries) {
        std::string text;
        for (auto each : entries) {
            if (each.included)
                each.value = name_of_included(*each.included);
            else if (each.patterns)
                each.value = copy_of_patterns(each);
            else if (secrets::without_tokens(each.value) != each.value)
                each.value = "echo 'cruft withholds this filter, whose command holds a token' >&2; false";
            if (each.name != "required" && !(each.patterns && each.value.empty()))
                text += as_config(each);
            if (converts_for_storing(each))
                text += requirement_of(each);
        }
        return text;
    }

private:
    /// Its path. That is empty if there is nothing to set, and no earlier setting to override.
    std::string copy_of_patterns(const git::users_rules::entry& each) {
        auto text = each.patterns.value_or("");
        if (each.name == "excludesfile" && !more_excludes_.empty())
            text += concat('\n', more_excludes_);
        if (text.empty())
            return each.value.empty() ? "" : "/dev/null";
        const auto name = concat(".gitconfig-", each.name, '-', ++copies_);
        write_new_file(folder_, name, text);
        return (folder_ / name).native();
    }

    const fs::path& folder_;
    std::string_view more_excludes_;
    int copies_ = 0;
};

} // namespace detail

/// Writes `.gitconfig` with `more` in it, and beside it the files that it names.
inline void write_git_settings(const fs::path& folder, git::users_rules rules, const std::string& more,
                               std::string_view more_excludes = {}) {
    if (rules.files.empty())
        rules.files.push_back({{{"core", "", "excludesfile"}, std::nullopt, ""}});
    detail::git_settings_writer writer(folder, more_excludes);
    auto text = concat(more, detail::neutral_filters(rules), writer.text_of(rules.files.front()));
    for (const auto* filters : {&rules.systems_filters, &rules.repositorys_filters})
        for (const auto& each : *filters)
            text += detail::converts_for_storing(each) ? detail::requirement_of(each) : "";
    for (std::size_t index = 1; index < rules.files.size(); ++index)
        detail::write_new_file(folder, detail::git_settings_writer::name_of_included(index),
                               writer.text_of(rules.files[index]));
    detail::write_new_file(folder, ".gitconfig", text);
}

} // namespace cruft::sandbox
