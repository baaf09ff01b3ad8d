#pragma once

#include "options.hpp"

#include <cruft/shim/resolve.hpp>
#include <cruft/trust/approve.hpp>

// The verbs `approve` and `ignore`.
namespace cruft::trust_tool {

inline strings pending_approvals(const trust::located_tree& located, const console& err) {
    strings words;
    const auto risks = trust::judge_project(located, {}).risks;
    // An approval also lets a package keep its commands' names, which is not for a whole list to decide.
    std::set<std::string> taking_over;
    for (const auto& found : risks)
        if (found.rated.kind == trust::risk_kind::command_takeover && !found.rated.waived)
            taking_over.insert(found.subject);
    for (const auto& found : risks)
        if (found.approval && !taking_over.contains(found.subject))
            add_once(words, *found.approval);
    for (const auto& subject : taking_over)
        err.line("cruft-trust: ", subject, " takes over a command, and is approved only by name");
    return words;
}

inline void print_approvals(const console& out, const std::vector<trust::new_approval>& chosen,
                            std::string_view lead, bool is_global) {
    if (chosen.empty())
        out.line("No known script is waiting for approval.");
    for (const auto& entry : chosen) {
        out.line(is_global ? "For " : lead, styled{tone::strong, entry.subject},
                 is_global      ? ""
                 : entry.folder ? concat(", for exactly these commands, in ", trust::trust_file_name)
                                : " in package.json");
        if (!entry.commands)
            out.line(
                "  its scripts cannot be shown: it is not installed, and no registry knows this version");
        else if (entry.commands->empty())
            out.line("  it declares no install script; this covers one that its files bring, such as a "
                     "binding.gyp");
        for (const auto& [event, command] : entry.commands.value_or(npm::script_map()))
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
inline trust::located_tree no_project() {
    return {trust::load_tree({cache_folder(), {{"", {.name = "(global)"}}}}, std::nullopt), {}};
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
    const auto located = is_global ? no_project() : trust::locate_tree(args.value(lockfile_option));
    const auto& root = located.packages.owner.root;
    const auto program = shim::real_program("npm");
    const auto settings = npm::config::load({}, root, program);
    const auto sources = sources_of(args);

    auto chosen = trust::select_approvals(
        located.packages, args.has(all_option) ? pending_approvals(located, call.err) : args.operands(),
        settings);
    const auto unchecked = trust::refuse_malware(
        chosen, sources, trust::find_private_scopes(settings, root, program), trust::load_trust_file(root));
    if (!unchecked.empty())
        call.err.line(call.tool, ": advisories were not checked (", unchecked,
                      "); an approval never lets known malware through");
    if (program && sources.server)
        trust::fetch_commands(chosen, settings, npm::client(*program));
    if (!args.has(dry_run_option) && !is_global)
        trust::save_approvals(root, chosen);
    const auto kept_by_user = args.has(dry_run_option)
                                  ? std::vector<trust::grant>()
                                  : trust::save_grants(is_global ? "" : root, chosen, grants);
    if (call.wants_json()) {
        auto document = call.document();
        document["dry_run"] = args.has(dry_run_option);
        document["approved"] = to_json(chosen);
        call.print(document);
    } else {
        print_approvals(call.out, chosen, args.has(dry_run_option) ? "Would approve " : "Approved ",
                        is_global);
        for (const auto& each : args.has(dry_run_option) ? std::vector<trust::grant>() : grants)
            call.out.line("Granted ", name_of(each.kind), ' ', each.value, ", in ",
                          includes(kept_by_user, each) ? trust::user_settings_path().native()
                                                       : trust::trust_file_name);
        if (!grants.empty() && !args.has(dry_run_option))
            call.out.line(
                "Install again; or, if it is installed already: cruft-trust install --confine -- npm rebuild",
                is_global ? " -g" : "");
    }
    return 0;
}

inline int overrule(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the release, as NAME@VERSION");
    const auto reason = call.args.value(reason_option).value_or("");
    if (trim(reason).empty())
        throw error(failure::usage, "--reason must say why its reach for a credential is harmless");
    const bool is_global = call.args.has(global_option);
    const auto located = is_global ? no_project() : trust::locate_tree(call.args.value(lockfile_option));
    const auto& root = located.packages.owner.root;
    const auto chosen = trust::select_approvals(located.packages, call.args.operands(),
                                                npm::config::load({}, root, shim::real_program("npm")));
    trust::save_overrulings(is_global ? "" : root, chosen, reason);
    strings words;
    for (const auto& entry : chosen)
        words.push_back(entry.word);
    if (call.wants_json()) {
        auto document = call.document();
        document["overruled"] = {{"packages", to_json(words)}, {"reason", reason}};
        call.print(document);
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
        auto document = call.document();
        document["ignored"] = {{"id", id}, {"reason", reason}, {"expires", format_date(*expires)}};
        call.print(document);
    } else {
        call.out.line(id, " is ignored until ", format_date(*expires), ", in ", trust::trust_file_name,
                      ". It stays in the report.");
    }
    return 0;
}

} // namespace cruft::trust_tool
