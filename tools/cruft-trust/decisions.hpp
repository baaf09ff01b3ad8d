#pragma once

#include "options.hpp"

#include <cruft/trust/decisions/save.hpp>

// The verbs `approve`, `overrule` and `ignore`.
namespace cruft::trust_tool {

inline strings pending_approvals(const trust::opened_project& opened, const console& err) {
    std::set<std::string> words;
    const auto judged = trust::judge_project(opened, {});
    const auto& risks = judged.risks;
    for (const auto& check : judged.checks)
        if (check.name == policy::check_name::lifecycle_scripts && leaves_gap(check.status))
            err.line("cruft-trust: ", check.reason);
    // An approval also lets a package keep its commands' names, which is not for a whole list to decide.
    std::set<std::string> taking_over;
    for (const auto& found : risks)
        if (found.kind == trust::risk_kind::command_takeover && !found.waived)
            taking_over.insert(found.subject);
    for (const auto& found : risks)
        if (found.approval && !taking_over.contains(found.subject))
            words.insert(*found.approval);
    for (const auto& subject : taking_over)
        err.line("cruft-trust: ", subject, " takes over a command, and is approved only by name");
    return {words.begin(), words.end()};
}

inline std::string place_of(const trust::new_approval& chosen) {
    if (chosen.folder)
        return concat(", for exactly these commands, in ", trust::trust_file_name);
    return " in " + chosen.entry.value().field.file;
}

/// `manager` is empty where there is no project, and so only grants are given.
inline void print_approvals(const console& out, const std::vector<trust::new_approval>& chosen,
                            std::string_view lead, std::string_view manager) {
    if (chosen.empty())
        out.line("No known script is waiting for approval.");
    for (const auto& entry : chosen) {
        out.line(manager.empty() ? "For " : lead, styled{tone::strong, entry.subject},
                 manager.empty() ? "" : place_of(entry));
        if (!manager.empty() && entry.is_only_recorded)
            out.line("  ", manager, " runs every install script here, so this only tells cruft");
        else if (!manager.empty() && entry.entry && !entry.entry->is_pinned)
            out.line("  ", manager,
                     " can only be told the name, and will run later releases too; cruft keeps the pin in ",
                     trust::trust_file_name);
        if (!manager.empty() && entry.entry && !entry.entry->side_effect.empty())
            out.line("  ", entry.entry->side_effect);
        if (!entry.commands)
            out.line("  its scripts cannot be shown: it is not installed",
                     entry.released ? ", and your registry did not give this version" : "");
        else if (entry.commands->empty())
            out.line("  it declares no install script; this covers one that its files bring, such as a "
                     "binding.gyp");
        for (const auto& [event, command] : entry.commands.value_or(packages::script_map()))
            out.line("  ", event, ": ", command);
        if (!entry.bins.empty())
            out.line("  brings the commands: ", join(entry.bins, ", "));
    }
}

/// A path in the project is kept relative to it, as the printed commands give it.
inline std::vector<trust::grant> grants_of(const arguments& args) {
    std::vector<trust::grant> grants;
    for (const auto kind : values_of<trust::grant_kind>()) {
        for (auto value : args.values(grant_options.at(static_cast<std::size_t>(kind)))) {
            if (kind == trust::grant_kind::host)
                value = sandbox::host_rule(value).text();
            else if (value.starts_with("~/"))
                value = concat(home_folder(), value.substr(1));
            else if (value.empty() || (kind == trust::grant_kind::env && contains(value, "=")))
                throw error(failure::usage, "--allow-", name_of(kind), " takes ",
                            kind == trust::grant_kind::env ? "a name alone" : "a path");
            grants.push_back({kind, value});
        }
    }
    return grants;
}

/// Outside a project there is no lockfile, and the words must say all.
inline trust::opened_project no_project() {
    const packages::project nowhere{cache_folder(), {{"", {.name = "(global)"}}}};
    return {{}, managers::load_graph(nowhere, {})};
}

inline trust::opened_project project_to_approve_in(const arguments& args) {
    const auto manager = args.value(manager_option);
    if (manager && args.has(lockfile_option))
        throw error(failure::usage, "give --manager or --lockfile, not both");
    return manager ? trust::open_project_of(*manager) : trust::open_project(args.value(lockfile_option));
}

/// An install runs a dependency's scripts only when it unpacks it, and the project's own only when it names
/// no package.
inline void print_how_to_rerun(const console& out, const trust::opened_project& opened,
                               const std::vector<trust::new_approval>& chosen, bool is_global) {
    const auto* support = opened.manager.used_manager->as_install_support();
    if (support == nullptr)
        return out.line("Grants count only in an install through cruft-trust.");
    const auto is_present = [&](std::string_view record) {
        return is_file(opened.tree.project.root / "node_modules" / std::string(record));
    };
    if (opened.manager.is_by_default() && !is_global &&
        std::ranges::none_of(manager_traits::default_manager().install_records, is_present))
        return out.line("Now run your install again.");
    const auto is_root = [](const trust::new_approval& each) { return each.word == "."; };
    constexpr const char* confined = "cruft-trust install --confine -- ";
    if (std::ranges::any_of(chosen, is_root))
        out.line("To run the project's own scripts again: ", confined,
                 shell_command(support->own_scripts_command()));
    if (!std::ranges::all_of(chosen, is_root))
        out.line("Install again; or, if ",
                 is_global ? concat(opened.manager.used_manager->name(), " has it") : "it is",
                 " installed already: ", confined, shell_command(support->rebuild_command(is_global, {})));
}

/// A manager that has skipped a package's scripts does not run them in its next install.
inline void print_how_to_build(const console& out, const trust::opened_project& opened,
                               const std::vector<trust::new_approval>& chosen) {
    const auto* support = opened.manager.used_manager->as_install_support();
    strings names;
    for (const auto& each : chosen)
        if (each.released && is_folder(opened.tree.project.root / "node_modules" / each.released->name))
            add_once(names, each.released->name);
    if (support != nullptr && !names.empty())
        out.line("If its scripts were skipped when it was installed: cruft-trust install --confine -- ",
                 shell_command(support->rebuild_command(false, names)));
}

inline int approve(const invocation& call) {
    const auto& args = call.args;
    args.expect_operands(args.has(all_option) ? 0 : 1, args.has(all_option) ? 0 : SIZE_MAX,
                         "the packages to approve, or --all");
    const auto grants = grants_of(args);
    const bool is_global = args.has(global_option);
    if (grants.empty() ? is_global : args.has(all_option))
        throw error(failure::usage,
                    is_global
                        ? "--global is for grants; a global install is approved with npm's --allow-scripts"
                        : "a grant is for the packages that you name, not for --all");
    const auto opened = is_global ? no_project() : project_to_approve_in(args);
    const auto& root = opened.tree.project.root;
    const auto words = args.has(all_option) ? pending_approvals(opened, call.err) : args.operands();
    const auto chosen = trust::select_approvals(opened, words, args.has(offline_option));
    const auto unchecked = trust::refuse_malware(
        chosen, trust::for_project(sources_of(args), *opened.manager.used_manager, root),
        trust::load_trust_file(root));
    if (!unchecked.empty())
        call.err.line(call.tool, ": advisories were not checked (", unchecked,
                      "); an approval never lets known malware through");

    if (!args.has(dry_run_option) && !is_global)
        trust::save_approvals(root, chosen);
    std::vector<trust::grant> kept_by_user;
    if (!args.has(dry_run_option))
        kept_by_user = trust::save_grants(is_global ? "" : root, chosen, grants);
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("dry_run", args.has(dry_run_option));
            field("approved", chosen);
        });
    } else {
        print_approvals(call.out, chosen, args.has(dry_run_option) ? "Would approve " : "Approved ",
                        is_global ? "" : opened.manager.used_manager->name());
        if (!args.has(dry_run_option))
            for (const auto& each : grants)
                call.out.line("Granted ", name_of(each.kind), ' ', each.value, ", in ",
                              includes(kept_by_user, each) ? trust::user_settings_path().native()
                                                           : trust::trust_file_name);
        if (!grants.empty() && !args.has(dry_run_option))
            print_how_to_rerun(call.out, opened, chosen, is_global);
        else if (!args.has(dry_run_option))
            print_how_to_build(call.out, opened, chosen);
    }
    return 0;
}

inline int overrule(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the release, as NAME@VERSION");
    const auto reason = call.args.value(reason_option).value_or("");
    if (trim(reason).empty())
        throw error(failure::usage, "--reason must say why its reach for a credential is harmless");
    const bool is_global = call.args.has(global_option);
    const auto opened = is_global ? no_project() : trust::open_project(call.args.value(lockfile_option));
    const auto& root = opened.tree.project.root;
    const auto chosen = trust::select_approvals(opened, call.args.operands(), true);
    trust::save_overrulings(is_global ? "" : root, chosen, reason);
    strings words;
    for (const auto& entry : chosen)
        words.push_back(entry.word);
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("overruled", nested{[&](auto inner) {
                      inner("packages", words);
                      inner("reason", reason);
                  }});
        });
    } else {
        call.out.line("A reach for a credential by ", join(words, ", "),
                      " no longer stops an install, and is still denied. This is kept in ",
                      is_global ? trust::user_settings_path().native() : trust::trust_file_name, '.');
    }
    return 0;
}

inline int ignore(const invocation& call) {
    call.args.expect_operands(1, 1, "the advisory's id");
    const auto& id = call.args.operands().front();
    const auto reason = call.args.value(reason_option).value_or("");
    const auto expires = parse_instant(call.args.value(expires_option).value_or(""));
    if (!osv::is_valid_id(id) || !contains(id, "-"))
        throw error(failure::usage, '"', id, "\" is not an advisory's id, such as GHSA-35jh-r3h4-6jhm");
    if (trim(reason).empty())
        throw error(failure::usage, "--reason must say why ", id, " is ignored");
    if (!expires || !trust::ignored_advisory{reason, *expires}.holds_at(now()))
        throw error(failure::usage, "--expires must be a date that has not passed, such as ",
                    format_date(now() + std::chrono::days(30)));
    trust::save_ignored(trust::project_root(), id, {reason, *expires});
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("ignored", nested{[&](auto inner) {
                      inner("id", id);
                      inner("reason", reason);
                      inner("expires", format_date(*expires));
                  }});
        });
    } else {
        call.out.line(id, " is ignored until ", format_date(*expires), ", in ", trust::trust_file_name,
                      ". It stays in the report.");
    }
    return 0;
}

} // namespace cruft::trust_tool
