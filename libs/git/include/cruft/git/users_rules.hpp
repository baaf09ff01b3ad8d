#pragma once

#include <cruft/git/repository.hpp>
#include <cruft/git/working_trees.hpp>

// What the user has git ignore, and how it is to store a file. A git that gets none of their settings would
// delete or commit an ignored file, and commit a filtered one as it is. Read `ask_for_users_rules` first.
namespace cruft::git {

/// The setting `core.excludesFile` or `core.attributesFile`.
struct pattern_file {
    fs::path path{};
    bool is_repositorys = false; ///< Its config names the file, and a stranger may have written that.
};

struct users_rules {
    fs::path top{};
    pattern_file excludes{}, attributes{};
    std::vector<setting> filters{}; ///< In git's order, in which the last wins.
    std::vector<setting> submodules_filters{};
    std::vector<setting> others{}; ///< Those that the caller has asked for.
    std::string problem{};         ///< Why git gave no whole answer.
};

namespace detail {

inline bool is_rule(const setting& each) {
    return each.section == "filter" || is_one_of(each.kind(), {"core.excludesfile", "core.attributesfile"});
}

inline included_settings settings_of_submodules(const std::vector<fs::path>& git_folders) {
    included_settings found;
    for (const auto& folder : git_folders)
        if (is_folder(folder / "modules"))
            for (const auto& each : submodules_of({folder.parent_path(), folder}))
                found.read(each.git_folder / "config");
    return found;
}

/// As `git config -z` prints it.
inline setting listed_setting(std::string_view entry) {
    const auto key = before(entry, "\n"), inner = after(key, ".");
    return {std::string(before(key, ".")),
            std::string(contains(inner, ".") ? inner.substr(0, inner.rfind('.')) : ""),
            std::string(after_last(key, ".")), std::string(after(entry, "\n")), contains(entry, "\n")};
}

} // namespace detail

/// Whether the repositories whose own folders are among these may have rules of their own, but for git-lfs's.
inline bool has_own_rules(const std::vector<fs::path>& git_folders) {
    auto all = detail::settings_of_submodules(git_folders);
    for (const auto& folder : git_folders) {
        if (!is_folder(folder))
            continue;
        all.read(folder / "config");
        all.read(folder / "config.worktree");
        for (const auto& worktree : visible_entries_of(folder / "worktrees"))
            all.read(worktree / "config.worktree");
    }
    return std::ranges::any_of(
        all.settings, [](const setting& each) { return detail::is_rule(each) && each.subsection != "lfs"; });
}

/// The same of the user and the machine. It spares most runs a start of git.
inline bool has_global_rules() {
    if (variable("GIT_CONFIG_SYSTEM") || variable("GIT_CONFIG_COUNT") || variable("GIT_CONFIG_PARAMETERS"))
        return true;
    included_settings all;
    all.read("/etc/gitconfig");
    std::erase_if(all.settings, [](const setting& each) { return each.subsection == "lfs"; });
    all.read_users(fs::current_path());
    return std::ranges::any_of(all.settings, detail::is_rule);
}

/// Those of a git that has no settings.
inline users_rules default_rules(const fs::path& top) {
    if (!variable("HOME").value_or("").starts_with('/'))
        return {top};
    const auto folder = settings_folder().parent_path() / "git";
    return {top, {folder / "ignore"}, {folder / "attributes"}};
}

/// As the user's git has them in the working tree at `top`, since only git can tell which includes count.
/// `more` is a regular expression for further settings.
inline users_rules ask_for_users_rules(const fs::path& program, const fs::path& top,
                                       const std::vector<fs::path>& git_folders,
                                       std::string_view more = "$^") {
    const auto pattern = concat(
        R"(^(filter\..*\.(clean|smudge|process|required)|core\.(excludes|attributes)file|)", more, ")$");
    const auto answer = process::collect(
        {program,
         {"git", "-c", "safe.directory=*", "config", "-z", "--show-scope", "--get-regexp", pattern},
         {},
         top},
        {.timeout = std::chrono::seconds(10), .head_bytes = 1U << 20});
    auto found = default_rules(top);
    constexpr int no_such_setting = 1;
    if (answer.output.is_cut() ||
        (!answer.ended.succeeded() && answer.ended.shell_status() != no_such_setting))
        found.problem = repository::failure_of({{"config"}}, answer).what();
    const auto words = split(answer.output.head, '\0');
    for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
        const auto each = detail::listed_setting(words[at + 1]);
        if (each.section == "filter") {
            found.filters.push_back(each);
        } else if (!detail::is_rule(each)) {
            found.others.push_back(each);
        } else {
            auto& file = each.name == "excludesfile" ? found.excludes : found.attributes;
            file.path = path_in_setting(each.value.empty() ? "/dev/null" : each.value, top);
            file.is_repositorys = is_one_of(words[at], {"local", "worktree"});
        }
    }
    std::ranges::copy_if(detail::settings_of_submodules(git_folders).settings,
                         std::back_inserter(found.submodules_filters),
                         [](const setting& each) { return each.section == "filter"; });
    return found;
}

} // namespace cruft::git
