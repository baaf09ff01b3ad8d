#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/locked/advice.hpp>
#include <cruft/locked/question.hpp>
#include <cruft/locked/variables.hpp>

// The verbs for the lasting grants of `locked`.
namespace cruft::policy_tool {

using namespace locked;
using sandbox::flags::command_option, sandbox::flags::script_option;

inline constexpr option workspaces_option{"workspaces", "", "With --script: that script of every workspace"};
inline constexpr option global_option{"global", "", "In every project, and outside any"};
inline constexpr option unconfined_option{
    "unconfined", "", "With --command: run this global tool outside the sandbox, in every project"};
inline constexpr option share_option{"share", "", "In the project's .cruft/grants.json, to commit"};
inline constexpr option all_option{"all", "", "Those of every script and command"};

inline constexpr option former_project_option{"project", "DIR",
                                              "Those of this project, which need not exist any more"};

inline std::vector<option> with_grant_options(std::vector<option> options) {
    options.insert(options.end(), {directory_option, script_option, workspaces_option, command_option,
                                   global_option, share_option, unconfined_option});
    options.insert(options.end(), allowance_options.begin(), allowance_options.end());
    options.push_back(json_option);
    return options;
}

inline grant grant_in(const arguments& args, const place& where) {
    const auto script = args.value(script_option), command = args.value(command_option);
    const bool is_global =
        args.has(global_option) || (args.has(unconfined_option) && !is_hook(command.value_or("")));
    if (script && (command || is_global))
        throw error(
            failure::usage,
            "--script is for one package's script, and goes with no --command, --global or --unconfined");
    if (args.has(workspaces_option) && !script)
        throw error(failure::usage, "--workspaces needs --script");
    if (args.has(share_option) && (is_global || args.has(unconfined_option) || !where.is_project))
        throw error(failure::usage, "--share needs a project, and goes with no --global or --unconfined");
    if (command && (command->empty() || command->starts_with('/') || command->starts_with("./") ||
                    (is_global && contains(*command, "/"))))
        throw error(failure::usage,
                    "--command takes a name, or a file's path in the package such as src/a.js, not \"",
                    *command, '"');
    grant given{script ? scope::of_script(where, *script)
                       : scope{.project = is_global ? std::nullopt : std::optional(where.project.native()),
                               .command = command},
                {},
                args.has(unconfined_option)};
    if (script && args.has(workspaces_option))
        given.whose = scope::of_every_workspace(where, *script);
    given.texts = given.whose.texts();
    given.provider = command ? provider_of(*command, where) : std::nullopt;
    for (const auto& each : allowance_options)
        for (const auto& value : args.values(each))
            add_once(given.allowed,
                     allowance::parse(concat("--", each.name, each.value.empty() ? "" : "=", value))
                         .settled_in(given.whose.project.value_or(""), fs::current_path()));
    return given;
}

inline void require_sound(const grant& given, const place& where) {
    const auto& whose = given.whose;
    if (given.allowed.empty() && !given.is_unconfined)
        throw error(failure::usage,
                    "say what to grant, as in: cruft-policy grant --script dev --allow-host localhost:5432");
    if (whose.script && given.texts.empty()) {
        strings names;
        for (const auto& each : scripts_in(where.package))
            names.push_back(each.first);
        throw error(failure::usage, where.package / "package.json", " has no script \"", *whose.script, '"',
                    suggestion(*whose.script, names));
    }
    for (const auto& each : given.allowed)
        if (const auto path = each.path_in(where.project);
            each.is_path() && !each.value.ends_with('/') && !status_of(path) &&
            !is_within(path, where.project) && !sandbox::is_config_of_repository_around(path, where.project))
            throw error(failure::usage, each.as_typed(),
                        ": there is no such file; to have a folder made for writing, end it with a slash");
    for (const auto& each : given.allowed)
        if (each.kind == allowance_kind::write && each.value.ends_with('/'))
            make_folders(each.path_in(where.project));
    const auto name = whose.command.value_or("");
    if (given.is_unconfined && !is_hook(name) &&
        (is_managers(name) || name.empty() || !global_tool(name, where)))
        throw error(failure::usage, "--unconfined needs --command with a tool that is installed globally and "
                                    "on PATH, or with a hook of husky's");
}

inline void accept_into(users_grants& stored, const request_list& requested, const fs::path& project) {
    // What is accepted must be what the file shows.
    for (const auto& [each] : requested)
        for (const auto& allowed : each.allowed)
            if (const auto path = allowed.path_in(project);
                allowed.is_path() && is_within(path, project) &&
                (normal_path(fs::weakly_canonical(path)) != path || is_link(path)))
                throw error(failure::blocked, projects_file(project), " asks for ", allowed.value,
                            ", which leads through a link; remove the link or that grant");
    for (const auto& each : as_accepted(requested, project))
        if (each.whose.script && each.texts.empty())
            throw error(failure::bad_input, projects_file(project), " has a grant for ", each.whose.text(),
                        ", which does not exist");
    std::erase_if(stored.grants, [&](const grant& each) {
        return each.is_accepted && each.whose.project == project.native();
    });
    std::ranges::copy(as_accepted(requested, project), std::back_inserter(stored.grants));
    stored.accepted[project.native()] = fingerprint_of(requested);
}

/// The user's own change to the project's file needs no accepting, unless something else in it still does.
template <class Change>
void change_requests(const invocation& call, const fs::path& project, Change change) {
    change_users_grants([&](users_grants& stored) {
        auto requested = load_requests(project);
        const bool was_accepted =
            has_accepted(stored, project, requested) &&
            std::ranges::none_of(stored.grants, [&](const grant& each) {
                return each.is_accepted && each.whose.project == project.native() && each.has_lapsed();
            });
        std::vector<grant> grants;
        for (auto& [each] : requested) {
            each.whose.project = project.native();
            grants.push_back(each);
        }
        change(grants);
        requested.clear();
        for (const auto& each : grants)
            requested.push_back({each});
        if (was_accepted)
            accept_into(stored, requested, project);
        save_requests(project, requested);
        if (!was_accepted)
            call.err.line(
                "The project's grants take effect once you have accepted them all: cruft-policy accept");
    });
}

struct listed_grant {
    grant content;
    std::string_view state;

    static void fields(auto& self, auto field) {
        const auto& whose = self.content.whose;
        field("project", whose.project);
        field("workspace", whose.workspace);
        field("script", whose.script);
        field("command", whose.command);
        field("options", secrets::redactor()(grant::spelt(self.content.allowed)));
        field("unconfined", self.content.is_unconfined);
        field("shared", self.content.is_accepted);
        field("state", self.state);
    }
};

inline void print_grants(const invocation& call, const std::vector<grant>& grants, std::string_view verb) {
    std::vector<listed_grant> listed;
    for (const auto& each : grants) {
        listed.push_back({each, verb});
        if (call.wants_json())
            continue;
        call.out.line(verb == "revoked" ? "Taken from " : "Granted to ", each.whose.text(), ": ",
                      each.options_text());
        for (const auto& [name, text] : verb == "revoked" ? packages::script_map() : each.texts)
            call.out.line(styled{tone::faint, concat("  ", name, ": ", text)});
    }
    if (call.wants_json())
        call.print_fields([&](auto field) { field("grants", listed); });
}

/// Also where there is no such file yet, since the grant outlasts that.
inline std::string warning_on_env_files(const place& where) {
    const auto files = env_files_in(where);
    return concat("Any dependency in such a run can then send ",
                  files.empty() ? "a project's .env" : join_some(files), " out that way.");
}

inline int give(const invocation& call) {
    const auto where = place_of(fs::current_path());
    auto given = grant_in(call.args, where);
    require_sound(given, where);
    const auto is_hiding = [&](const grant& each) {
        return each.whose == given.whose && includes(each.allowed, allowance{allowance_kind::hide_env_files});
    };
    if (exposes_env_files(given) && std::ranges::none_of(load_users_grants().grants, is_hiding)) {
        const bool asks = can_ask() && !env_files_in(where).empty();
        (call.wants_json() || asks ? call.err : call.out)
            .line(warning_on_env_files(where), asks ? "" : " To hide it, add --hide-env-files.");
        if (asks && ask(call.err, "Hide it from such runs?"))
            given.allowed.push_back({allowance_kind::hide_env_files});
    }
    if (const auto warning = warning_on_reach(given); !warning.empty() && !call.wants_json())
        call.out.line(warning);
    for (const auto& each : given.allowed)
        if (const auto path = each.path_in(where.project);
            each.is_path() && (is_within(real_home(), path) || secrets::may_hold_credentials(path.native())))
            call.err.line("Any dependency can then read the credentials in ", path, '.');
    if (call.args.has(share_option))
        change_requests(call, where.project, [&](std::vector<grant>& grants) {
            add_grant(grants, {given.whose, given.allowed});
        });
    else
        given = save_own_grant(given);

    print_grants(call, {given}, "active");
    return 0;
}

/// Gives what was taken.
inline std::vector<grant> take_from(std::vector<grant>& grants, const grant& named, bool takes_all) {
    std::vector<grant> taken;
    const bool takes_whole = named.allowed.empty() && !named.is_unconfined;
    for (auto& each : grants) {
        if (takes_all ? each.whose.project != named.whose.project : each.whose != named.whose)
            continue;
        auto part = each;
        const auto is_named = [&](const allowance& allowed) {
            return takes_whole || includes(named.allowed, allowed) ||
                   (allowed.kind == allowance_kind::env &&
                    includes(named.allowed,
                             allowance{allowed.kind, std::string(before(allowed.value, "="))}));
        };
        std::erase_if(part.allowed, std::not_fn(is_named));
        std::erase_if(each.allowed, is_named);
        part.is_unconfined &= takes_whole || named.is_unconfined;
        each.is_unconfined &= !part.is_unconfined;
        if (!part.allowed.empty() || part.is_unconfined)
            taken.push_back(std::move(part));
    }
    std::erase_if(grants, [](const grant& each) { return each.allowed.empty() && !each.is_unconfined; });
    return taken;
}

inline void tell_of_approvals(const console& out, const fs::path& project) {
    const auto approvals = settings_folder() / "trust.json";
    if (const auto file = read_json_if_present(approvals); file && file->object()["grants"][project.native()])
        out.line("Install scripts have grants of their own, from cruft-trust approve, in ", approvals);
}

inline int revoke(const invocation& call) {
    auto where = place_of(fs::current_path());
    if (const auto folder = call.args.value(former_project_option))
        where.project = where.package = normal_path(fs::weakly_canonical(normal_path(*folder)));
    if (call.args.has(all_option))
        tell_of_approvals(call.err, where.project);
    auto named = grant_in(call.args, where);
    std::vector<grant> taken;
    const auto take = [&](std::vector<grant>& grants) {
        taken = take_from(grants, named, call.args.has(all_option));
        // An exemption is global whether or not that was typed.
        if (auto global = named;
            taken.empty() && named.whose.command && named.allowed.empty() && !call.args.has(share_option)) {
            global.whose.project.reset();
            global.is_unconfined = true;
            taken = take_from(grants, global, false);
        }
        if (taken.empty())
            throw error(failure::usage, "there is no such grant for ",
                        call.args.has(all_option) ? named.whose.project.value_or("all projects")
                                                  : named.whose.text(),
                        named.whose.script ? "; give --workspaces exactly if the grant has it" : "",
                        "; cruft-policy grants lists them");
    };
    if (call.args.has(share_option))
        change_requests(call, where.project, take);
    else
        change_users_grants([&](users_grants& stored) {
            take(stored.grants);
            if (call.args.has(all_option))
                stored.accepted.erase(named.whose.project.value_or(""));
        });
    print_grants(call, taken, "revoked");
    return 0;
}

inline int accept(const invocation& call) {
    const auto where = place_of(fs::current_path());
    const auto requested = load_requests(where.project);
    const auto grants = as_accepted(requested, where.project);
    change_users_grants([&](users_grants& stored) { accept_into(stored, requested, where.project); });
    print_grants(call, grants, "active");
    const auto& out = call.wants_json() ? call.err : call.out;
    if (grants.empty())
        out.line(projects_file(where.project), " asks for nothing.");
    if (std::ranges::any_of(grants, exposes_env_files))
        out.line(warning_on_env_files(where), " To hide it: cruft-policy grant --hide-env-files");
    if (!grants.empty())
        out.line("To take these back: cruft-policy revoke --all");
    return 0;
}

inline int list(const invocation& call) {
    const auto where = place_of(fs::current_path());
    const auto stored = load_users_grants();
    const auto requested = load_requests(where.project);
    const bool is_accepted = has_accepted(stored, where.project, requested);
    std::vector<listed_grant> listed;
    for (const auto& each : stored.grants)
        if (const bool is_here = each.whose.project == where.project.native();
            is_here ? is_accepted || !each.is_accepted : !each.whose.project || call.args.has(all_option))
            listed.push_back({each, each.has_lapsed() ? "lapsed" : "active"});
    for (const auto& each : is_accepted ? std::vector<grant>() : as_accepted(requested, where.project))
        listed.push_back({each, "not-accepted"});
    const auto withheld = sort_variables(environment::current()).withheld;
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("grants", listed);
            field("withheld_variables", withheld);
        });
        return 0;
    }
    for (const auto& [each, state] : listed)
        call.out.line(styled{state == "active" ? tone::good : tone::warning, padded(state, 14)},
                      each.whose.text(),
                      each.whose.project.value_or(where.project.native()) != where.project.native()
                          ? " in " + each.whose.project.value()
                          : "",
                      each.provider ? ", from the package " + *each.provider : "",
                      each.is_accepted ? ", from .cruft/grants.json" : "", ": ", each.options_text());
    std::set<std::string> gone;
    for (const auto& each : stored.grants)
        if (each.whose.project && !status_of(*each.whose.project))
            gone.insert(*each.whose.project);
    if (listed.empty())
        call.out.line("There are no grants here.");
    tell_of_approvals(call.out, where.project);
    for (const auto& project : gone)
        call.out.line(project, " is gone. To delete its grants: ",
                      shell_command({"cruft-policy", "revoke", "--all", "--project", project}));
    if (!withheld.empty())
        call.out.line("Withheld unless granted: ", join(withheld, ", "));
    return 0;
}

} // namespace cruft::policy_tool
