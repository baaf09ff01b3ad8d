#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/git_filters.hpp>

// The files of settings that a confined git gets in place of the user's. Read `git_settings` first.
namespace cruft::sandbox {

/// The file beside `.gitconfig` that GIT_CONFIG_PARAMETERS includes, where a repository has rules of its own.
inline constexpr const char* overriding_git_settings = ".gitconfig-overriding";

inline std::string as_config(const std::vector<git::setting>& settings) {
    const auto quoted = [](std::string_view text) {
        return concat(
            '"', replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"), '"');
    };
    std::string text;
    for (const auto& each : settings)
        text += concat('[', each.section, each.subsection.empty() ? "" : ' ' + quoted(each.subsection), "]\n",
                       each.name, each.has_value ? " = " + quoted(each.value) : "", '\n');
    return text;
}

class git_settings {
public:
    /// `git_folders` holds those of the project.
    git_settings(fs::path folder, std::vector<fs::path> git_folders)
        : folder_(std::move(folder)), git_folders_(std::move(git_folders)) {}

    void add(std::string_view text) { global_ += text; }

    /// For the project's repository and its worktrees alone.
    void add_for_project(const std::vector<git::setting>& settings) {
        global_ += included_in_project(".gitconfig-project", as_config(settings));
    }

    /// Gives the settings that name files of patterns.
    std::vector<git::setting> add_rules(const git::users_rules& rules, const environment& passed,
                                        std::string_view more_excludes = {}) {
        std::vector<git::setting> paths, repositorys;
        for (const auto* file : {&rules.excludes, &rules.attributes}) {
            const bool is_excludes = file == &rules.excludes;
            const git::setting each{"core", "", is_excludes ? "excludesfile" : "attributesfile",
                                    is_excludes ? place_of_excludes(*file, rules.top, more_excludes)
                                                : place_of_attributes(*file, rules.top)};
            if (each.value.empty() && !file->is_repositorys)
                continue;
            paths.push_back(each);
            file->is_repositorys ? repositorys.push_back(each) : add(as_config({each}));
        }
        // Without the rules git must not work in the project. It stops at this line, and names the file.
        if (!rules.problem.empty())
            add(included_in_project(".gitconfig-is-missing-since-your-own-git-config-failed", "!"));
        const auto filters = filters_for(rules, passed);
        add(as_config(filters.global));
        write(overriding_git_settings,
              as_config(filters.overriding) +
                  included_in_project(".gitconfig-patterns", as_config(repositorys)));
        return paths;
    }

    void finish() const { write(".gitconfig", global_); }

private:
    /// It writes no file that is there already, since a program may have put a link in its place. Gives the
    /// path, which is empty if the text is.
    std::string write(const char* name, std::string_view text) const {
        if (text.empty())
            return "";
        const auto opened = open_folder_at(AT_FDCWD, folder_.c_str());
        if (const descriptor file(
                ::openat(opened.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
            file && !write_all(file.get(), text))
            throw_errno(failure::cannot_write, "cannot write ", folder_ / name);
        return (folder_ / name).native();
    }

    std::string included_in_project(const char* name, std::string_view text) const {
        std::vector<git::setting> includes;
        if (write(name, text).empty())
            return "";
        for (const auto& folder : git_folders_) {
            auto pattern = folder.native();
            for (const char* special : {"\\", "*", "?", "["})
                pattern = replace_all(pattern, special, concat('\\', special));
            for (const char* below : {"", "/worktrees/*"})
                if (is_folder(folder))
                    includes.push_back({"includeif", concat("gitdir:", pattern, below), "path", name});
        }
        return as_config(includes);
    }

    static std::string text_of(const fs::path& file) {
        return is_file(file) && ::access(file.c_str(), R_OK) == 0 ? std::string(without_bom(read_file(file)))
                                                                  : "";
    }

    /// Confined code may have chosen where such a path leads, so git must read it under the sandbox's rules.
    static bool is_projects(const fs::path& path, const fs::path& top) {
        return is_within(normal_path(path, "/"), top) && !is_within(real_home(), top);
    }

    /// A repository could name any file of the user's. git fails on one that it cannot read.
    std::string place_of_excludes(const git::pattern_file& file, const fs::path& top,
                                  std::string_view more) const {
        const auto name = lowercase(real_path(file.path).value_or(file.path).filename().native());
        const bool may_be_copied = !file.is_repositorys || name.starts_with("ign") ||
                                   contains(name, "ignore") || contains(name, "exclude");
        if (is_file(file.path) && (is_projects(file.path, top) || !may_be_copied))
            return file.path.native();
        return write(".gitconfig-excludes", concat(text_of(file.path), more.empty() ? "" : "\n", more));
    }

    /// git goes on without one that it cannot read, so of a repository's choice it gets the lines that change
    /// how a file is stored.
    std::string place_of_attributes(const git::pattern_file& file, const fs::path& top) const {
        if (is_file(file.path) && is_projects(file.path, top))
            return file.path.native();
        const auto text = text_of(file.path);
        const auto is_conversion = [](std::string_view word) {
            return starts_with_any(word, {"filter=", "eol=", "text=auto", "working-tree-encoding="}) ||
                   is_one_of(trim(word), {"text", "-text", "binary", "ident"});
        };
        auto lines = split(text, '\n');
        std::erase_if(lines, [&](std::string_view line) {
            return file.is_repositorys &&
                   std::ranges::none_of(split(replace_all(line, "\t", " "), ' '), is_conversion);
        });
        return write(".gitconfig-attributes", join(lines, "\n"));
    }

    fs::path folder_;
    std::vector<fs::path> git_folders_;
    std::string global_;
};

} // namespace cruft::sandbox
