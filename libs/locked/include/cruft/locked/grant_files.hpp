#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/project_style.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/locked/grant.hpp>

// Where grants are kept: the user's own, and those that a project asks for. Only the user's file opens
// anything, and accepting a project's copies them there. Read `grants_for` first.
namespace cruft::locked {

inline fs::path users_file() {
    return settings_folder() / "grants.json";
}

inline fs::path projects_file(const fs::path& project) {
    return project / ".cruft/grants.json";
}

/// As the project's file has it, which people write too.
struct requested_grant {
    grant content;

    static void fields(auto& self, auto field) {
        field("workspace", omitted_if_absent{self.content.whose.workspace});
        field("script", omitted_if_absent{self.content.whose.script});
        field("command", omitted_if_absent{self.content.whose.command});
        field("options", coded(self.content.allowed, grant::spelt, grant::parsed));
    }
};

using request_list = std::vector<requested_grant>;

/// The same for any indentation.
inline std::string fingerprint_of(const request_list& requested) {
    return json::serialize(to_json(requested));
}

struct users_grants {
    std::vector<grant> grants{};
    std::map<std::string, std::string> accepted{}; ///< The fingerprint of each project's file.

    static constexpr bool allows_missing_fields = true;

    static void fields(auto& self, auto field) {
        field("grants", self.grants);
        field("accepted", self.accepted);
    }
};

namespace detail {

inline void require_version(const document_node& root) {
    if (root.required("schema_version").text() != "1")
        root["schema_version"].reject("this cruft knows only version 1 of this file");
}

/// People edit these, and a misspelt `script` would make a grant one for every run.
template <class Grant>
Grant read_grant(const document_node& stored) try {
    strings known;
    const Grant sample{};
    Grant::fields(sample, [&](std::string_view name, const auto&) { known.emplace_back(name); });
    for (const document_node field : stored.members())
        if (!includes(known, field.key()))
            field.reject('"', field.key(), "\" is no field of a grant; those are ", join(known, ", "));
        else if (!field)
            field.reject('"', field.key(), "\" must not be null");
    return read_as<Grant>(stored);
} catch (const error& problem) {
    if (problem.kind() != failure::usage)
        throw;
    stored.reject(problem.what());
}

inline void save(const fs::path& file, json::object content, mode_t mode) {
    json::object whole{{"schema_version", 1}};
    whole.insert(content.begin(), content.end());
    write_file(file, json_in_style_of_project(std::move(whole), file), mode);
}

} // namespace detail

inline users_grants load_users_grants() {
    users_grants found;
    if (const auto file = read_json_if_present(users_file())) {
        detail::require_version(file->object());
        for (const document_node each : file->object()["grants"].elements())
            found.grants.push_back(detail::read_grant<grant>(each));
        read_into(file->object()["accepted"], found.accepted);
    }
    return found;
}

inline request_list load_requests(const fs::path& project) {
    request_list requested;
    if (const auto file = read_json_if_present(projects_file(project))) {
        detail::require_version(file->object());
        for (const document_node each : file->object().required("grants").elements()) {
            const auto& whose =
                requested.emplace_back(detail::read_grant<requested_grant>(each)).content.whose;
            if ((whose.script && whose.command) ||
                (whose.workspace &&
                 (!whose.script || !is_within(normal_path(*whose.workspace, project), project))))
                each.reject(
                    "a grant is for a command, or for a script of the project or of a workspace in it");
        }
    }
    return requested;
}

inline void save_requests(const fs::path& project, const request_list& requested) {
    // A stranger's repository could lead the write anywhere.
    if (const auto file = projects_file(project); is_link(file) || is_link(file.parent_path()))
        throw error(failure::cannot_write, file, " is reached through a link");
    make_folders(projects_file(project).parent_path());
    detail::save(projects_file(project), {{"grants", to_json(requested)}}, 0666);
}

/// Changes made at once all survive.
template <class Change>
void change_users_grants(Change change) {
    make_folders(settings_folder(), 0700);
    const auto lock = lock_exclusively(settings_folder());
    auto stored = load_users_grants();
    change(stored);
    detail::save(users_file(), to_json(stored).as_object(), 0600);
}

/// It joins a grant of the same scope, unless that has lapsed. Gives the whole.
inline grant add_grant(std::vector<grant>& grants, const grant& added) {
    const auto is_same = [&](const grant& each) {
        return each.whose == added.whose && each.is_accepted == added.is_accepted &&
               each.provider == added.provider;
    };
    std::erase_if(grants, [&](const grant& each) {
        return is_same(each) && (each.texts != added.texts || each.is_for_former_project());
    });
    const auto earlier = std::ranges::find_if(grants, is_same);
    if (earlier == grants.end())
        return grants.emplace_back(added);
    earlier->is_unconfined |= added.is_unconfined;
    earlier->given_in = added.given_in;
    for (const auto& each : added.allowed)
        add_once(earlier->allowed, each);
    return *earlier;
}

/// One that the user gives holds for the project that has the path now.
inline grant save_own_grant(grant given) {
    if (given.whose.project)
        given.given_in = project_identity::of(*given.whose.project);
    change_users_grants([&](users_grants& stored) { given = add_grant(stored.grants, given); });
    return given;
}

/// So that a later clone is known by the origin that the project has now, and a restored copy by its folder.
inline void follow_project(const fs::path& project) try {
    change_users_grants([&](users_grants& stored) {
        for (auto& each : stored.grants)
            if (each.whose.project == project.native() && !each.is_for_former_project())
                each.given_in = project_identity::of(project);
    });
} catch (const error&) {
    return; // Settings that cannot be written still hold.
}

inline constexpr const char* advice_to_accept =
    "cruft: this project asks for grants that you have not accepted as they are now. To see and accept them: "
    "cruft-policy accept";

inline bool has_accepted(const users_grants& stored, const fs::path& project, const request_list& requested) {
    const auto is_inherited = [&](const grant& each) {
        return each.is_accepted && each.whose.project == project.native() && each.is_for_former_project();
    };
    const auto found = std::ranges::any_of(stored.grants, is_inherited)
                           ? stored.accepted.end()
                           : stored.accepted.find(project.native());
    return found == stored.accepted.end() ? requested.empty() : found->second == fingerprint_of(requested);
}

/// What accepting them gives: with the scripts' present texts, and the paths where they really lead.
inline std::vector<grant> as_accepted(const request_list& requested, const fs::path& project) {
    std::vector<grant> grants;
    for (auto [each] : requested) {
        each.whose.project = project.native();
        each.is_accepted = true;
        each.given_in = project_identity::of(project);
        each.texts = each.whose.texts();
        if (each.whose.command)
            each.provider = provider_of(*each.whose.command, {project, project});
        for (auto& allowed : each.allowed)
            allowed = allowed.settled_in(project, project);
        add_grant(grants, each);
    }
    return grants;
}

struct applying_grants {
    std::vector<allowance> allowed{};
    bool is_unconfined = false;
    std::vector<grant> lapsed{};       ///< They would apply, but their script or project has changed.
    bool awaits_acceptance = false;    ///< The project's file asks for something for this run.
    std::string unreadable_requests{}; ///< Why that file cannot be read.
};

/// A teammate's slip in the file takes its grants away, and stops no run.
inline request_list readable_requests(const fs::path& project, std::string& problem) try {
    return load_requests(project);
} catch (const error& cause) {
    problem = cause.what();
    return {};
}

/// What `cruft-trust approve` has granted to one of the project's install scripts. A manager also runs
/// `prepare` when it packs or publishes.
inline std::vector<allowance> allowances_from_approval(const subject& run) {
    const auto file =
        run.script == "prepare" ? read_json_if_present(settings_folder() / "trust.json") : std::nullopt;
    if (!file)
        return {};
    detail::require_version(file->object());
    const auto entry = file->object()["grants"][run.where.project.native()]
                                     [run.where.package.lexically_relative(run.where.project).native()];
    if (entry["given_in"] && !read_as<project_identity>(entry["given_in"]).is_of(run.where.project))
        return {};
    auto scripts = scripts_in(run.where.package);
    for (const char* name : {"preprepare", "prepare", "postprepare"})
        if (entry["scripts"][name].text() != scripts[name])
            return {};
    std::vector<allowance> allowed;
    for (const char* kind : {"host", "read", "write", "env"})
        for (const auto& value : entry[kind].string_list())
            allowed.push_back(allowance::parse(concat("--allow-", kind, '=', value)));
    return allowed;
}

inline applying_grants grants_for(const subject& run) {
    const auto stored = load_users_grants();
    if (std::ranges::any_of(stored.grants, [&](const grant& each) {
            return each.whose.project == run.where.project.native() && !each.is_for_former_project() &&
                   each.given_in != project_identity::of(run.where.project);
        }))
        follow_project(run.where.project);
    applying_grants found{.allowed = allowances_from_approval(run)};
    const auto requested = readable_requests(run.where.project, found.unreadable_requests);
    const bool is_accepted = has_accepted(stored, run.where.project, requested);
    for (const auto& each : stored.grants) {
        if (each.is_unconfined && each.whose.command && !each.whose.project)
            found.is_unconfined |= runs_global_tool(run, *each.whose.command) &&
                                   each.provider == provider_of(*each.whose.command, run.where);
        if (!each.is_for(run) || (each.is_accepted && !is_accepted))
            continue;
        const bool has_lapsed = each.has_lapsed();
        if (has_lapsed)
            found.lapsed.push_back(each);
        found.is_unconfined |= each.is_unconfined && each.whose.command && run.is_hook && !has_lapsed;
        // Another grant may still give a way out.
        std::ranges::copy_if(each.allowed, std::back_inserter(found.allowed), [&](const allowance& allowed) {
            return !has_lapsed || allowed.kind == allowance_kind::hide_env_files;
        });
    }
    if (!is_accepted)
        found.awaits_acceptance = std::ranges::any_of(as_accepted(requested, run.where.project),
                                                      [&](const grant& each) { return each.is_for(run); });
    return found;
}

/// What is granted to that command by name, and not to every run.
inline std::vector<allowance> allowances_of_command(const fs::path& project, const std::string& command) {
    const auto stored = load_users_grants();
    std::string problem;
    std::vector<allowance> allowed;
    for (const auto& each : stored.grants)
        if (each.whose.command == command && !each.is_for_former_project() &&
            each.whose.project.value_or(project.native()) == project.native() &&
            (!each.is_accepted || has_accepted(stored, project, readable_requests(project, problem))))
            allowed.insert(allowed.end(), each.allowed.begin(), each.allowed.end());
    return allowed;
}

/// Those that hold for single scripts. An install's scripts get no grant that is for every run.
inline std::vector<grant> script_grants_in(const fs::path& project) {
    const auto stored = load_users_grants();
    auto grants = stored.grants;
    std::string problem;
    std::erase_if(grants, [&](const grant& each) {
        return each.whose.project != project.native() || !each.whose.script ||
               each.whose.is_of_every_workspace() || each.has_lapsed() ||
               (each.is_accepted && !has_accepted(stored, project, readable_requests(project, problem)));
    });
    return grants;
}

} // namespace cruft::locked
