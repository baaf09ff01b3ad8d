#pragma once

#include <cruft/locked/allowance.hpp>
#include <cruft/locked/project_identity.hpp>
#include <cruft/locked/subject.hpp>
#include <cruft/process/locate.hpp>

// A grant that lasts, and when it applies. Read `grant` first.
namespace cruft::locked {

/// The text of a script, and of each script that runs with it: its `pre` and `post`, and those that it names.
inline packages::script_map texts_of(const std::string& script, const fs::path& package) {
    const auto scripts = scripts_in(package);
    packages::script_map texts;
    for (strings pending{script}; !pending.empty();) {
        const auto found = scripts.find(pending.back());
        pending.pop_back();
        if (found == scripts.end() || !texts.insert(*found).second)
            continue;
        pending.insert(pending.end(), {"pre" + found->first, "post" + found->first});
        auto words = found->second;
        std::ranges::replace_if(
            words, [](char c) { return includes(std::string_view("\t\"'&|;()"), c); }, ' ');
        // Runners of several scripts take patterns, as in `npm:watch:*`.
        for (const auto word : split(words, ' '))
            for (const auto& other : scripts)
                if (const auto name = contains(word, "npm:") ? after(word, "npm:") : word;
                    name == other.first || (contains(name, "*") && name.front() != '*' &&
                                            other.first.starts_with(before(name, "*"))))
                    pending.push_back(other.first);
    }
    return texts;
}

/// Whose runs a grant is for. With no script and no command, it is for all of them.
struct scope {
    std::optional<std::string> project{}; ///< Nothing for every project.
    std::optional<std::string>
        workspace{}; ///< The folder of the script's package.json, relative to the project.
    std::optional<std::string> script{};
    std::optional<std::string> command{};

    bool operator==(const scope&) const = default;

    static constexpr const char* every_workspace = "*";

    bool is_of_every_workspace() const { return workspace == every_workspace; }

    fs::path package() const {
        return normal_path(is_of_every_workspace() ? "." : workspace.value_or("."), project.value_or("/"));
    }

    /// Those that its script has now.
    packages::script_map texts() const {
        if (!script || !is_of_every_workspace())
            return script ? texts_of(*script, package()) : packages::script_map();
        packages::script_map all;
        for (const auto& folder : packages_of(package()))
            for (const auto& [name, text] : texts_of(*script, folder))
                all[concat(folder.lexically_relative(package()), ' ', name)] = text;
        return all;
    }

    std::string text() const {
        if (is_of_every_workspace())
            return concat("the script ", script.value_or(""), " of every workspace");
        if (script)
            return concat("the script ", *script, workspace ? " of " + *workspace : "");
        return concat(command ? "the command " + *command : "every run", project ? "" : ", in every project");
    }

    static scope of_script(const place& where, const std::string& name) {
        const auto folder = where.package.lexically_relative(where.project).native();
        return {where.project.native(), folder == "." ? std::nullopt : std::optional(folder), name};
    }

    static scope of_every_workspace(const place& where, const std::string& name) {
        return {where.project.native(), every_workspace, name};
    }
};

struct grant {
    scope whose{};
    std::vector<allowance> allowed{};
    bool is_unconfined = false;
    packages::script_map texts{};          ///< As they were when it was given.
    bool is_accepted = false;              ///< It is a copy of one in the project's file.
    std::optional<std::string> provider{}; ///< The global package whose command it was when it was given.
    std::optional<project_identity> given_in{}; ///< Nothing for one that holds in every project.

    bool is_for_former_project() const { return given_in && !given_in->is_of(whose.project.value_or("")); }

    bool has_lapsed() const { return is_for_former_project() || texts != whose.texts(); }

    bool is_for(const subject& run) const {
        if (whose.project && *whose.project != run.where.project.native())
            return false;
        if (whose.is_of_every_workspace())
            return whose.script && whose.script == (run.script ? run.script : run.script_of_several);
        if (whose.script)
            return whose.script == run.script && whose.package() == run.where.package;
        if (!whose.command)
            return true;
        if (!includes(run.commands, *whose.command))
            return false;
        // In its project, a grant is also for that project's own command.
        const bool needs_provider = provider && (!whose.project || run.is_from_elsewhere);
        return needs_provider ? *provider == run.provider : !run.has_doubtful_name;
    }

    std::string options_text() const {
        strings words;
        for (const auto& each : allowed)
            words.push_back(each.as_typed());
        if (is_unconfined)
            words.emplace_back("--unconfined");
        return secrets::redactor()(join(words, " "));
    }

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("project", omitted_if_absent{self.whose.project});
        field("workspace", omitted_if_absent{self.whose.workspace});
        field("script", omitted_if_absent{self.whose.script});
        field("command", omitted_if_absent{self.whose.command});
        field("options", coded(self.allowed, spelt, parsed));
        field("unconfined", self.is_unconfined);
        field("script_texts", self.texts);
        field("accepted", self.is_accepted);
        field("provider", omitted_if_absent{self.provider});
        field("given_in", omitted_if_absent{self.given_in});
    }

    static strings spelt(const std::vector<allowance>& allowed) {
        strings words;
        std::ranges::transform(allowed, std::back_inserter(words), &allowance::text);
        return words;
    }

    static std::vector<allowance> parsed(const strings& words) {
        std::vector<allowance> allowed;
        std::ranges::transform(words, std::back_inserter(allowed), allowance::parse);
        return allowed;
    }
};

/// The narrowest one for such a run, with nothing in it yet.
inline grant grant_for(const subject& run) {
    if (run.script || run.script_of_several) {
        const auto whose = run.script ? scope::of_script(run.where, *run.script)
                                      : scope::of_every_workspace(run.where, *run.script_of_several);
        return {.whose = whose, .texts = whose.texts()};
    }
    return {.whose = {.project = run.where.project.native(), .command = run.commands.front()},
            .provider = run.is_from_elsewhere ? std::optional(run.provider) : std::nullopt};
}

/// Those of githooks(5) that husky sets up.
inline bool is_hook(std::string_view name) {
    return is_one_of(name,
                     {"pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit",
                      "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-rebase", "post-rewrite",
                      "post-checkout", "post-merge", "pre-push", "pre-auto-gc"});
}

/// The package that brings that global command now.
inline std::optional<std::string> provider_of(const std::string& name, const place& where) {
    auto package = package_behind(global_tool(name, where).value_or(""));
    return package.empty() || is_managers(name) ? std::nullopt : std::optional(std::move(package));
}

/// Any package can name a command after the tool, so only the tool's own files count.
inline bool runs_global_tool(const subject& run, const std::string& name) {
    const auto tool = run.entry && !run.preloads_code ? global_tool(name, run.where) : std::nullopt;
    if (!tool)
        return false;
    const auto file = manager_traits::file_behind(*tool), entry = real_path(*run.entry).value_or("");
    if (run.where.is_project && is_within(entry, run.where.project))
        return false;
    const auto package = packages::nearest_package(file.parent_path());
    return entry == file || (contains(package.native(), "/node_modules/") && is_within(entry, package));
}

} // namespace cruft::locked
