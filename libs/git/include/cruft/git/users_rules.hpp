#pragma once

#include <cruft/git/working_trees.hpp>

// What the user has git ignore, and how it is to store a file. A git that gets none of their settings would
// delete or commit an ignored file, and commit a filtered one as it is.
namespace cruft::git {

/// The user's files of settings, cut down to those rules. The includes stay, so that git itself can tell
/// whether their conditions hold.
struct users_rules {
    struct entry : setting {
        std::optional<std::size_t> included{}; ///< An index into `files`.
        std::optional<std::string> patterns{}; ///< The text of the file that the setting names.
    };

    std::vector<std::vector<entry>> files{}; ///< The first includes the others.
    std::vector<setting> systems_filters{};
    std::vector<setting> repositorys_filters{};
};

inline std::string as_literal_pattern(const fs::path& path) {
    auto text = path.native();
    for (const char* special : {"\\", "*", "?", "["})
        text = replace_all(text, special, concat('\\', special));
    return text;
}

namespace detail {

class rules_reader {
public:
    std::vector<std::vector<users_rules::entry>> read() {
        const auto folder = settings_folder().parent_path() / "git";
        add_patterns(0, {"core", "", "excludesfile"}, folder / "ignore");
        add_patterns(0, {"core", "", "attributesfile"}, folder / "attributes");
        const auto chosen = variable("GIT_CONFIG_GLOBAL");
        for (const auto& file : chosen ? std::vector{fs::absolute(*chosen)}
                                       : std::vector{folder / "config", home_folder() / ".gitconfig"})
            add_settings(0, file);
        return std::move(files_);
    }

private:
    void add_patterns(std::size_t into, const setting& naming, const fs::path& file) {
        files_[into].push_back({naming, std::nullopt, std::string(without_bom(read_head(file, 1U << 20)))});
    }

    void add_settings(std::size_t into, const fs::path& file) { // NOLINT(misc-no-recursion)
        if (!is_file(file) || ::access(file.c_str(), R_OK) != 0)
            return;
        for (const auto& each : parse_config(read_file(file)).settings)
            if (is_one_of(each.kind(), {"include.path", "includeif.path"}))
                add_include(into, each, file);
            else if (is_one_of(each.kind(), {"core.excludesfile", "core.attributesfile"}))
                add_patterns(into, each, path_in_setting(each.value, home_folder()));
            else if (each.section == "filter")
                files_[into].push_back({each});
    }

    void add_include(std::size_t into, setting include, const fs::path& from) { // NOLINT(misc-no-recursion)
        const auto file = path_in_setting(include.value, from.parent_path());
        // What a file includes depends on the folder by which it is reached.
        const auto [known, is_new] = indexes_.try_emplace(
            real_path(file.parent_path()).value_or(file.parent_path()) / file.filename(), files_.size());
        const auto index = known->second;
        if (is_new) {
            files_.emplace_back();
            add_settings(index, file);
        }
        include.subsection = anchored(include.subsection, from);
        if (!files_[index].empty())
            files_[into].push_back({include, index});
    }

    /// The same condition, for a git that has another home and finds it in another file.
    static std::string anchored(const std::string& condition, const fs::path& file) {
        const auto kind = before(condition, ":"), pattern = after(condition, ":");
        if (!is_one_of(kind, {"gitdir", "gitdir/i"}))
            return condition;
        if (pattern.starts_with('~'))
            return concat(kind, ':', path_in_setting(concat(before(pattern, "/"), "/."), "").parent_path(),
                          '/', after(pattern, "/"));
        if (!pattern.starts_with("./"))
            return condition;
        return concat(kind, ':', as_literal_pattern(real_path(file).value_or(file).parent_path()),
                      pattern.substr(1));
    }

    std::vector<std::vector<users_rules::entry>> files_{1};
    std::map<fs::path, std::size_t> indexes_;
};

inline std::vector<setting> filters_in(const std::vector<fs::path>& files) {
    included_settings all;
    for (const auto& file : files)
        all.read(file);
    std::vector<setting> found;
    std::ranges::copy_if(all.settings, std::back_inserter(found),
                         [](const setting& each) { return each.section == "filter"; });
    return found;
}

} // namespace detail

/// For work in the repositories whose own folders are among `git_folders`, and in their submodules.
inline users_rules read_users_rules(const std::vector<fs::path>& git_folders) {
    users_rules found;
    if (variable("HOME").value_or("").starts_with('/'))
        found.files = detail::rules_reader().read();
    std::vector<fs::path> files;
    for (const auto& folder : git_folders) {
        if (!is_file(folder / "config"))
            continue;
        files.push_back(folder / "config");
        for (const auto& each : submodules_of({folder.parent_path(), folder}))
            files.push_back(each.git_folder / "config");
    }
    if (!files.empty()) {
        found.systems_filters = detail::filters_in({"/etc/gitconfig"});
        found.repositorys_filters = detail::filters_in(files);
    }
    return found;
}

} // namespace cruft::git
