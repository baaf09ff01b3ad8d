#pragma once

#include <cruft/core/json/schema.hpp>
#include <cruft/executor/admission.hpp>
#include <cruft/executor/tools/read.hpp>
#include <cruft/executor/tools/run_command.hpp>
#include <cruft/executor/tools/search.hpp>
#include <cruft/executor/tools/workspace.hpp>
#include <cruft/executor/tools/write.hpp>

// The tools. Each is a struct whose fields are its input, with a `run`.
namespace cruft::executor {

struct tool_entry {
    std::string_view name;
    std::string_view alias;
    effect does;
    std::string_view description;
    json::value (*run)(call&, const document_node& input);
    json::object (*schema)();
};

template <class Tool>
constexpr tool_entry entry_for(std::string_view name, std::string_view alias, effect does,
                               std::string_view description) {
    return {name,
            alias,
            does,
            description,
            [](call& work, const document_node& input) { return read_as<Tool>(input).run(work); },
            schema_of<Tool>};
}

inline constexpr std::array catalogue{
    entry_for<list_files>("list-repo-files", "", effect::scans_tree,
                          "List the paths of the files, sorted: 500 unless maxFiles says otherwise."),
    entry_for<read_whole>("read-repo-file", "read", effect::reads,
                          "Read a text file. Secrets appear as [REDACTED]."),
    entry_for<read_range>("read-file-range", "", effect::reads,
                          "Read some lines of a text file, counted from 1 and inclusive."),
    entry_for<outline_file>("outline-file", "", effect::reads,
                            "List a source file's top-level declarations with their lines."),
    entry_for<search_files>("search-repo", "search", effect::scans_tree,
                            "Find literal, case-sensitive text. Gives path:line:text lines."),
    entry_for<write_whole>(
        "write-repo-file", "write", effect::changes,
        "Create or replace a file. A line with [REDACTED] that is left as it was read keeps its secret."),
    entry_for<delete_file>("delete-repo-file", "", effect::changes, "Delete a file."),
    entry_for<apply_patch>("patch", "", effect::changes, "Apply a unified diff: all of it, or none."),
    entry_for<run_command>("run-command", "command", effect::runs,
                           "Run an allowed program with its arguments, without a shell."),
    entry_for<git_diff>("git-diff", "git_diff", effect::scans_tree,
                        "Show the changes to tracked files, against the index or baseRef."),
    entry_for<git_status>("git-status", "git_status", effect::scans_tree, "Show git's status."),
    entry_for<prepare_workspace>("prepare-workspace", "", effect::commits,
                                 "Start the branch crew/RUNID, or resume one."),
    entry_for<finalize_workspace>(
        "finalize-workspace", "", effect::commits,
        "Commit the run's changes, given the workspace that prepare-workspace gave."),
    entry_for<cumulative_diff>("read-cumulative-diff", "", effect::scans_tree,
                               "Show all changes since baseRef, with untracked files."),
    entry_for<safety_findings>("collect-safety-findings", "", effect::scans_tree,
                               "List the changed files, and what in the change needs a person's look."),
};

inline const tool_entry* find_tool(std::string_view name) {
    const auto* found = std::ranges::find_if(catalogue, [&](const tool_entry& each) {
        return !name.empty() && (each.name == name || each.alias == name);
    });
    return found == catalogue.end() ? nullptr : &*found;
}

} // namespace cruft::executor
