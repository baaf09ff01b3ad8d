#pragma once

#include <cruft/core/text/glob.hpp>
#include <cruft/executor/git/sandboxed_git.hpp>

// The tools that look at a repository's changes.
namespace cruft::executor {

inline std::string shown(const call& work, std::string_view text) {
    auto result = work.secrets.redact(text);
    cut_and_mark(result, work.allowed.output_bytes);
    return result;
}

struct git_diff {
    std::optional<std::string> base{};
    std::optional<bool> name_only{};

    static void fields(auto& self, auto field) {
        field("baseRef", self.base);
        field("nameOnly", self.name_only);
    }

    json::value run(call& work) const {
        const sandboxed_git repository(work, false);
        // Against the index, git would show a conflict in a form of its own.
        const auto range = base ? strings{repository.base(base)} : strings{"--ours"};
        std::string text = name_only.value_or(false) ? "" : repository.visible_diff(range);
        if (name_only.value_or(false))
            for (const auto& path : repository.changed_files(range))
                text += path + '\n';
        return {{"diff", shown(work, text)}, {"exitCode", work.exit_code.emplace(0)}};
    }
};

struct changed_paths {
    strings ordinary;
    strings sensitive;
};

inline changed_paths changes_in(const sandboxed_git& repository) {
    changed_paths paths;
    for (const auto& entry :
         repository.git().list({{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                                 "--ignore-submodules=dirty", "--", repository.pathspec()}}))
        (repository.is_sensitive(entry.substr(3)) ? paths.sensitive : paths.ordinary)
            .push_back(entry.substr(3));
    return paths;
}

struct git_status {
    std::optional<bool> porcelain{};

    static void fields(auto& self, auto field) { field("porcelain", self.porcelain); }

    json::value run(call& work) const {
        const sandboxed_git repository(work, false);
        strings words{"status",
                      porcelain.value_or(true) ? "--porcelain" : "--long",
                      "--untracked-files=all",
                      "--ignore-submodules=dirty",
                      "--",
                      repository.pathspec()};
        for (const auto& path : changes_in(repository).sensitive)
            words.push_back(":(top,literal,exclude)" + path);
        return {
            {"status", shown(work, repository.git().run(
                                       {.words = words, .config = {{"status.submoduleSummary", "false"}}}))},
            {"exitCode", work.exit_code.emplace(0)}};
    }
};

struct cumulative_diff {
    std::optional<std::string> base{};

    static void fields(auto& self, auto field) { field("baseRef", self.base); }

    json::value run(call& work) const {
        const sandboxed_git repository(work, false);
        return {{"diff",
                 shown(work, repository.visible_diff({repository.base(base)}, repository.with_untracked()))}};
    }
};

struct safety_findings {
    std::optional<std::string> base{};
    std::optional<strings> allowed_globs{};

    static void fields(auto& self, auto field) {
        field("baseRef", self.base);
        field("allowedChangeGlobs", self.allowed_globs);
    }

    static bool is_high_risk(std::string_view path) {
        const auto name = after_last(path, "/");
        return contains(concat('/', path), "/scripts/") || name.ends_with(".sh") ||
               name.starts_with("Dockerfile") || name.ends_with(".dockerfile") ||
               name.starts_with("docker-compose") || name.ends_with(".lock") || name.ends_with(".lockb") ||
               name.starts_with(".env") ||
               is_one_of(name, {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum"});
    }

    /// A secret that was only moved is not new.
    static strings files_with_new_secrets(const secret_filter& secrets, std::string_view diff) {
        std::set<std::string_view> removed;
        std::vector<std::pair<std::string_view, std::string_view>> added;
        std::string_view path;
        for (const auto line : split(diff, '\n')) {
            if (line.starts_with("diff --"))
                path = sandboxed_git::path_in_header(line);
            else if (line.starts_with('-'))
                removed.insert(trim(line.substr(1)));
            else if (line.starts_with('+') && secrets.redact(line) != line)
                added.emplace_back(path, trim(line.substr(1)));
        }
        strings files;
        for (const auto& [file, line] : added)
            if (!removed.contains(line) && (files.empty() || files.back() != file))
                files.emplace_back(file);
        return files;
    }

    json::value run(call& work) const {
        constexpr std::size_t large_diff = 250'000;
        const sandboxed_git repository(work, false);
        const auto range = strings{repository.base(base)}, variables = repository.with_untracked();
        const auto diff = repository.diff(range, variables);
        const auto patterns = allowed_globs.value_or(strings());
        const std::vector<glob> globs(patterns.begin(), patterns.end());
        json::array findings;
        const auto add = [&](const char* kind, const char* severity, const std::optional<std::string>& path,
                             const std::string& reason) {
            findings.push_back(
                {{"kind", kind}, {"severity", severity}, {"path", to_json(path)}, {"reason", reason}});
        };
        // Here alone a sensitive file is named: its change is what a reviewer must learn of.
        auto paths = repository.git().list({.words = {"diff", "--no-renames", "-z", "--name-only",
                                                      range.front(), "--", repository.pathspec()},
                                            .variables = variables});
        for (const auto& path : changes_in(repository).sensitive)
            if (!is_within(repository.git().top() / path, work.host.audit_folder))
                paths.push_back(path);
        strings changed;
        for (const auto& each : std::set(paths.begin(), paths.end())) {
            const auto& path = changed.emplace_back(repository.within_root(each));
            if (!globs.empty() &&
                std::ranges::none_of(globs, [&](const glob& allowed) { return allowed.matches(path); }))
                add("unrelated-change", "medium", path, "it matches none of allowedChangeGlobs");
            if (is_high_risk(path) || repository.is_off_limits(each))
                add("high-risk-path", "high", path,
                    "it bears on how the project is built, deployed or authenticated");
        }
        for (const auto& path : files_with_new_secrets(work.secrets, diff))
            add("secret", "high", std::string(repository.within_root(path)),
                "the change adds what looks like a secret");
        if (diff.size() > large_diff)
            add("large-diff", "medium", std::nullopt,
                concat("the diff has ", diff.size(), " bytes, more than ", large_diff));
        return {{"changedFiles", to_json(changed)}, {"findings", findings}};
    }
};

} // namespace cruft::executor
