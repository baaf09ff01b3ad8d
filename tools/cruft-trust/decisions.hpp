#pragma once

#include "options.hpp"

#include <cruft/shim/resolve.hpp>
#include <cruft/trust/approve.hpp>

// The verbs `approve` and `ignore`.
namespace cruft::trust_tool {

inline strings pending_approvals(const trust::located_tree& located) {
    strings words;
    for (const auto& found : trust::judge_project(located, {}).risks)
        if (found.approval)
            add_once(words, *found.approval);
    return words;
}

inline void print_approvals(const console& out, const std::vector<trust::new_approval>& chosen,
                            bool dry_run) {
    if (chosen.empty())
        out.line("No known script is waiting for approval.");
    for (const auto& entry : chosen) {
        out.line(dry_run ? "Would approve " : "Approved ", styled{tone::strong, entry.subject},
                 entry.folder ? concat(", for exactly these commands, in ", trust::trust_file_name)
                              : " in package.json");
        if (!entry.commands)
            out.line("  its scripts cannot be shown: it is not installed, and no registry described it");
        else if (entry.commands->empty())
            out.line("  it declares no install script; this covers one that its files bring, such as a "
                     "binding.gyp");
        for (const auto& [event, command] : entry.commands.value_or(npm::script_map()))
            out.line("  ", event, ": ", command);
    }
}

inline int approve(const invocation& call) {
    const auto& args = call.args;
    args.expect_operands(args.has(all_option) ? 0 : 1, args.has(all_option) ? 0 : SIZE_MAX,
                         "the packages to approve, or --all");
    const auto located = trust::locate_tree(args.value(lockfile_option));
    const auto& root = located.packages.owner.root;
    const auto program = shim::real_program("npm");
    const auto settings = npm::config::load({}, root, program);
    const auto sources = sources_of(args);

    auto chosen = trust::select_approvals(
        located.packages, args.has(all_option) ? pending_approvals(located) : args.operands(), settings);
    const auto unchecked = trust::refuse_malware(chosen, sources, trust::find_private_scopes(settings, root),
                                                 trust::load_trust_file(root));
    if (!unchecked.empty())
        call.err.line(call.tool, ": advisories were not checked (", unchecked,
                      "); an approval never lets known malware through");
    if (program && sources.server)
        trust::fetch_commands(chosen, settings, npm::client(*program));
    if (!args.has(dry_run_option))
        trust::save_approvals(root, chosen);
    if (call.wants_json()) {
        auto document = call.document();
        document["dry_run"] = args.has(dry_run_option);
        document["approved"] = to_json(chosen);
        call.print(document);
    } else {
        print_approvals(call.out, chosen, args.has(dry_run_option));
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
