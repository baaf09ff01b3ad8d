#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/clock.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/text/quote.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/locked/grant.hpp>
#include <cruft/locked/notices.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/sandbox/client.hpp>

// lint-staged rewrites the working tree around its tasks, and the sandbox keeps it from doing that to some
// files.
namespace cruft::wrap {

inline constexpr const char* sparing_script =
#include <cruft/generated/spare-files.inc>
    ;
inline constexpr const char* restoring_script =
#include <cruft/generated/restore-work.inc>
    ;

class stashed_work {
public:
    /// `granted` is what the run gets, since that decides which files it can change.
    stashed_work(const fs::path& project, const sandbox::grants& granted, const console& err)
        : project_(project), granted_{.read = granted.read, .write = granted.write}, err_(err) {}

    stashed_work(const stashed_work&) = delete;
    stashed_work& operator=(const stashed_work&) = delete;

    ~stashed_work() { // NOLINT(bugprone-exception-escape): only if memory runs out
        if (!spared_.empty() && !unmark(spared_))
            err_.line("cruft: git still overlooks your changes to ", join_some(spared_),
                      ". In the top folder, run: git update-index --no-assume-unchanged -- ",
                      shell_command(spared_));
    }

    static bool is_own_step(const strings& command) { return command.size() > 3 && command[3] == step_name; }

    /// git names its index to the hooks of a commit, which may start lint-staged in any way.
    static bool is_likely_in(const strings& command, const locked::subject& what) {

        const auto is_in_file = [&](const fs::path& file) {
            return is_file(file) && contains(read_head(file, 1U << 20), "lint-staged");
        };
        const auto& project = what.where.project;
        const bool is_installed = is_file(project / "node_modules/.bin/lint-staged");
        const auto leads_to_it = [&](std::string_view word) {
            return contains(word, "lint-staged") ||
                   (is_installed && word.ends_with(".sh") &&
                    is_in_file(normal_path(std::string(word), what.where.package)));
        };
        // husky's stub runs the hook of its name in the folder above.
        const auto is_in_hook = [&](const fs::path& file) {
            return is_in_file(file) || (file.parent_path().filename() == "_" &&
                                        is_in_file(file.parent_path().parent_path() / file.filename()));
        };
        const auto is_in_script = [&](const auto& script) {
            return std::ranges::any_of(split(script.second, ' '), leads_to_it);
        };
        return std::ranges::any_of(command, leads_to_it) ||
               (what.script &&
                std::ranges::any_of(locked::texts_of(*what.script, what.where.package), is_in_script)) ||
               (variable("GIT_INDEX_FILE") && (is_installed || is_in_file(project / "package.json") ||
                                               std::ranges::any_of(command, is_in_hook)));
    }

    /// Before the run, which must then be kept from changing the files that this gives: no backup holds them.
    std::vector<fs::path> spare_files() {
        if (const auto left_by_killed_run = read_if_present(record()))
            unmark(names_in(*left_by_killed_run));
        constexpr int has_no_backup = 3;
        const auto step = run_step(sparing_script);
        const auto& listed = step.output.head;
        spared_ = names_in(listed);
        std::vector<fs::path> files;
        for (const auto& name : spared_)
            files.push_back(git::top_around(project_).value_or(project_) / name);
        if (!spared_.empty()) {
            make_folders(record().parent_path(), 0700);
            write_file(record(), listed);
        }
        if (step.ended.shell_status() == has_no_backup)
            throw error(failure::blocked,
                        "lint-staged is not started, since it could lose your unstaged changes: git "
                        "cannot make its backup in the sandbox (",
                        after_last(trim(step.errors.head), "\n"), ')');
        if (const auto names = locked::newly_told(project_, "spared", spared_); !names.empty())
            err_.line(
                "cruft: lint-staged cannot set aside the unstaged changes of the protected or filtered ",
                join_some(names), ". Its tasks see them, and they are not committed.");
        return files;
    }

    bool has_spared_files() const { return !spared_.empty(); }

    /// After a run that has failed or was interrupted.
    void restore(instant started) const {
        constexpr int some_is_left = 3;
        strings arguments{
            concat(std::chrono::floor<std::chrono::seconds>(started.time_since_epoch()).count())};
        arguments.insert(arguments.end(), spared_.begin(), spared_.end());
        const auto status = run_step(restoring_script, arguments).ended.shell_status();
        if (status == 0)
            err_.line(
                "cruft: lint-staged could not undo its work, so cruft has put your files back as they were. "
                "Ignore its advice about the stash.");
        else if (status == some_is_left)
            err_.line(
                "cruft: lint-staged could not finish, and some of your work is only in git's stash. To see "
                "it: git diff -R stash");
    }

private:
    static constexpr const char* step_name = "cruft-stashed-work";

    fs::path record() const { return state_folder() / "spared" / locked::key_of(project_); }

    static strings names_in(std::string_view list) {
        const auto names = split(list, '\0');
        return {names.begin(), names.end() - 1};
    }

    bool unmark(const strings& names) const noexcept try {
        constexpr const char* script =
            R"sh(cd "$(git rev-parse --show-toplevel)" && git update-index --no-assume-unchanged -- "$@")sh";
        const bool is_done = run_step(script, names).ended.succeeded();
        remove_file(record());
        return is_done;
    } catch (...) {
        return false;
    }

    /// In the sandbox, since confined code can forge what git stores.
    process::collected run_step(const char* script, const strings& arguments = {}) const {
        strings words{"sh", "-c", script, step_name};
        words.insert(words.end(), arguments.begin(), arguments.end());
        return process::collect(sandbox::as_under_locked({"/bin/sh", std::move(words)},
                                                         sandbox::flags::command_option, {}, granted_));
    }

    fs::path project_;
    sandbox::grants granted_;
    const console& err_;
    strings spared_; ///< From the top of the repository.
};

} // namespace cruft::wrap
