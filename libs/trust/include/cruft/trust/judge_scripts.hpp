#pragma once

#include <cruft/core/quote.hpp>
#include <cruft/trust/approvals.hpp>
#include <cruft/trust/survey.hpp>

// The risks `lifecycle-script` and `native-addon`.
namespace cruft::trust {

/// What one install command, on this machine, leaves out.
struct install_scope {
    bool ignores_scripts = false;
    bool runs_root_scripts = true;
    bool omits_dev = false;
    bool omits_optional = false;
    bool is_global = false;
    std::set<package_id> left_out{};
};

struct script_evidence {
    const script_survey& survey;
    const approvals& given;
    const std::set<package_id>& impostors;
    std::optional<install_scope> install{};
    policy::terms held{}; ///< Those of an install.
};

/// An entry that is not the package which it claims to be inherits no approval.
inline permission permission_in(const script_evidence& facts, const tree& packages, package_id id) {
    return facts.impostors.contains(answerable_for(packages, id)) ? permission()
                                                                  : permission_for(facts.given, packages, id);
}

inline std::string approve_command(const strings& words, bool is_global) {
    if (is_global)
        return "add to the npm command: " + shell_word("--allow-scripts=" + join(words, ","));
    const bool looks_like_option =
        std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('-'); });
    return concat("cruft-trust approve ", looks_like_option ? "-- " : "", shell_command(words));
}

inline std::string describe_commands(const npm::script_map& commands) {
    constexpr std::size_t longest = 200;
    strings parts;
    for (const auto& [event, command] : commands)
        parts.push_back(
            concat(event, ": ", command.substr(0, longest), command.size() > longest ? "..." : ""));
    return join(parts, "; ");
}

namespace detail {

inline npm::script_map commands_that_run(const script_evidence& facts, package_id id) {
    auto commands = facts.survey[id] ? facts.survey[id]->commands : npm::script_map();
    if (id == 0 && facts.install && !facts.install->runs_root_scripts)
        std::erase_if(commands, [](const auto& script) {
            return !script.first.ends_with("dependencies") && script.first != extension_event;
        });
    return commands;
}

inline bool is_left_out(const package& entry, package_id id, const std::optional<install_scope>& install) {
    return install &&
           (install->ignores_scripts || install->left_out.contains(id) || (entry.dev && install->omits_dev) ||
            (entry.optional && (install->omits_optional || !npm::admits_os(entry.os, npm::host_os))));
}

inline std::optional<std::string> native_sign(const tree& packages, package_id id,
                                              const std::optional<npm::install_scripts>& found) {
    if (found && found->has_binding_gyp)
        return "it compiles a binding.gyp";
    for (const auto& [event, command] : found ? found->commands : npm::script_map())
        if (npm::names_native_tool(command) && event != extension_event)
            return concat("its ", event, " script builds or fetches a binary");
    for (const auto& link :
         packages[id].from == source::local ? std::vector<npm::edge>() : packages[id].dependencies) {
        const auto& target = packages[link.target];
        if (npm::names_native_tool(link.name))
            return concat("it has an install script and depends on ", link.name);
        if ((!target.os.empty() && !target.cpu.empty()) ||
            (target.optional && contains(link.name, "linux-x64")))
            return "it has an install script and binaries for each platform";
    }
    return std::nullopt;
}

inline void judge_package_scripts(const tree& packages, package_id id, const script_evidence& facts,
                                  report& result) {
    const auto commands = commands_that_run(facts, id);
    const bool is_flagged = packages[id].scripts == npm::script_flag::present &&
                            !(packages[id].from == source::local && facts.survey[id]);
    if (commands.empty() && !is_flagged)
        return;
    const auto held = permission_in(facts, packages, id).on_all(commands);
    const bool is_global = facts.install && facts.install->is_global;
    const auto word = is_global && packages[id].from == source::local
                          ? concat("file:", normal_path(packages.source_folder(id), packages.owner.root))
                          : approval_word(packages, id);
    auto found = packages.risk_at(id, {risk_kind::lifecycle_script, severity::medium},
                                  commands.empty() ? "the lockfile says that it has an install script"
                                                   : describe_commands(commands),
                                  "");
    if (held != stance::unapproved) {
        found.rated.waived = held == stance::approved ? waiver::approved : waiver::denied;
    } else if (is_left_out(packages[id], id, facts.install)) {
        found.rated.waived = waiver::not_run;
    } else if (facts.impostors.contains(answerable_for(packages, id))) {
        found.next_action = "repair its lockfile entry first";
    } else if (is_refused(facts.given, packages, id)) {
        found.next_action = "allowScripts refuses this version: choose another, or remove the \"false\"";
    } else if (facts.held.confines && !facts.held.needs_approvals) {
        found.next_action = "none is needed: it runs in a sandbox";
    } else {
        found.approval = word;
        found.next_action = approve_command({word}, is_global);
    }
    result.risks.push_back(found);
    if (auto sign = native_sign(packages, id, facts.survey[id])) {
        found.rated.kind = risk_kind::native_addon;
        found.reason = std::move(*sign);
        result.risks.push_back(found);
    }
    for (const auto& [event, command] : commands)
        result.scripts.push_back({found.subject, event, command});
}

inline check check_scripts(const tree& packages, const script_evidence& facts) {
    const auto name = policy::check_name::lifecycle_scripts;
    if (facts.held.blocks_anything())
        return counted_check(name, packages.size(), 0,
                             "every script must pass cruft's script shell before it runs");
    const bool has_modules = is_folder(packages.owner.root / "node_modules");
    // pnpm names each package's platforms. Elsewhere, being optional and absent is the only sign.
    const auto is_conditional = [&](const package& entry) {
        return entry.optional && (packages.lock.format != npm::lockfile_format::pnpm || !entry.os.empty() ||
                                  !entry.cpu.empty());
    };
    const auto is_for_elsewhere = [&](package_id id) {
        while (id != 0 && !facts.survey[id] && !is_conditional(packages[id]))
            id = packages.parent_of(id);
        return has_modules && !facts.survey[id];
    };
    strings unknown;
    std::size_t flagged = 0, elsewhere = 0;
    for (package_id id = 0; id < packages.size(); ++id) {
        if (facts.survey[id])
            continue;
        if (packages[id].scripts != npm::script_flag::unknown)
            ++flagged;
        else if (is_for_elsewhere(id))
            ++elsewhere;
        else
            unknown.push_back(packages.subject(id));
    }
    strings notes;
    if (!unknown.empty())
        notes.push_back("no lockfile flag and no copy in node_modules tells the scripts of " +
                        join_some(unknown));
    if (flagged != 0)
        notes.push_back(
            counted(flagged, "package") +
            " by lockfile flag alone, which misses a bare binding.gyp and a git dependency's prepare");
    if (elsewhere != 0)
        notes.push_back(counted(elsewhere, "optional package") +
                        " not installed on this platform, and left out");
    return counted_check(name, packages.size() - unknown.size() - elsewhere, unknown.size(),
                         notes.empty() ? "read from each package.json" : join(notes, "; "));
}

} // namespace detail

inline void judge_scripts(const tree& packages, const script_evidence& facts, report& result) {
    for (package_id id = 0; id < packages.size(); ++id)
        detail::judge_package_scripts(packages, id, facts, result);
    result.checks.push_back(detail::check_scripts(packages, facts));
}

} // namespace cruft::trust
