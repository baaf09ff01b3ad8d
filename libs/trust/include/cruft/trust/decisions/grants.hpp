#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/locked/project_identity.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/packages/manifest.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/protection/protection.hpp>
#include <cruft/sandbox/report/denial.hpp>
#include <cruft/secrets/paths.hpp>

// What a confined script is given beyond its profile, and who may give it.
namespace cruft::trust {

using namespace packages;

enum class grant_kind { host, read, write, env };

constexpr auto names_of(grant_kind) {
    return name_list("host", "read", "write", "env");
}

/// A path is absolute, or relative to the project's root. One with a final slash is a folder, made if it is
/// missing.
struct grant {
    grant_kind kind;
    std::string value;

    std::string option() const { return concat("allow-", name_of(kind)); }
    bool is_path() const { return kind == grant_kind::read || kind == grant_kind::write; }
    bool operator==(const grant&) const = default;

    void add_to(sandbox::grants& granted) const {
        switch (kind) {
        case grant_kind::host:
            return granted.hosts.push_back(sandbox::host_rule(value));
        case grant_kind::read:
            return granted.read.push_back(value);
        case grant_kind::write:
            return granted.write.push_back(value);
        case grant_kind::env:
            return granted.variables.push_back(value);
        }
    }
};

/// The grants for one package or folder.
struct grant_entry {
    std::vector<grant> grants{};
    std::optional<script_map> scripts{};                ///< If set, the grants hold for these commands alone.
    std::optional<locked::project_identity> given_in{}; ///< In the user's settings, which go by paths.

    strings values_of_kind(grant_kind kind) const {
        strings values;
        for (const auto& each : grants)
            if (each.kind == kind)
                values.push_back(each.value);
        return values;
    }

    static void fields(auto& self, auto field) {
        field("scripts", omitted_if_absent{self.scripts});
        for (const auto kind : values_of<grant_kind>())
            if (const auto values = self.values_of_kind(kind); !values.empty())
                field(name_of(kind), values);
        field("given_in", omitted_if_absent{self.given_in});
    }
};

/// By the word that `cruft-trust approve` takes.
using grant_table = std::map<std::string, grant_entry>;

/// People edit these, so a misspelt kind is an error.
inline void read_into(const document_node& stored, grant_entry& entry) {
    for (const document_node field : stored.members()) {
        const auto kind = from_name<grant_kind>(field.key());
        if (field.key() == "scripts")
            entry.scripts = read_scripts(stored);
        else if (field.key() == "given_in")
            entry.given_in = read_as<locked::project_identity>(field);
        else if (!kind)
            field.reject("\"", field.key(), "\" is no kind of grant; those are ",
                         join(names_of(grant_kind()), ", "));
        if (kind)
            for (const auto& value : field.string_list())
                entry.grants.push_back({kind.value(), value});
    }
}

inline fs::path path_of(const grant& given, const fs::path& root) {
    return normal_path(fs::weakly_canonical(normal_path(given.value, root)));
}

/// Whoever wrote a project may not be its user, so its own file can only grant public hosts and its own
/// unprotected paths.
inline bool project_may_grant(const grant& given, const fs::path& root) {
    if (given.kind == grant_kind::host) {
        const auto rule = sandbox::destination::parse(given.value);
        return rule && !rule->covers_host("localhost") && rule->host != "localhost" &&
               (!rule->address() || rule->address().value().is_public());
    }
    if (given.kind == grant_kind::env || given.value.starts_with('/') || given.value.starts_with('~'))
        return false;
    const auto path = path_of(given, root);
    const auto inner = path.lexically_relative(root).native();
    if (!is_within(path, root) || includes(split(lowercase(inner), '/'), ".git") ||
        secrets::is_credential_path(inner))
        return false;
    sandbox::protection guarded(
        {.project = root, .find_layout = [&] { return managers::layout_of<sandbox::manager_layout>(root); }});
    return !guarded.rule_on(path, sandbox::change::set_attributes).forbidden_by;
}

/// A script chooses what it is denied, and so what would be offered. No path is offered that could hold a
/// credential or something that runs at login: only parts of the project, a cache folder, and single files to
/// read outside the home.
inline bool is_safe_to_offer(const grant& wanted, const fs::path& root) {
    const auto path = normal_path(wanted.value, "/");
    const auto home = real_home();
    const auto is_below = [&](const fs::path& folder) { return is_within(path, folder) && path != folder; };
    return !wanted.is_path() || is_below(root) || is_below(home / ".cache") ||
           (wanted.kind == grant_kind::read && is_file(path) && !is_within(path, home));
}

/// It lies in the repository's own folder. git first makes `config.lock` there.
inline bool is_config_of_worktree(const fs::path& file, const fs::path& root) {
    return file.stem() == "config" && is_file(root / ".git") &&
           git::has_repository_layout(file.parent_path());
}

/// The grants that would have let a script do what it was denied. None is for a credential.
inline std::vector<grant> grants_for(const sandbox::observations& seen, const fs::path& root,
                                     bool may_write_hooks) {
    std::vector<grant> grants;
    for (const auto& entry : seen.denied) {
        if (may_write_hooks && entry.kind == sandbox::access::write &&
            is_config_of_worktree(entry.target, root)) {
            add_once(grants, {grant_kind::write, ".git/config"});
            continue;
        }
        const auto kind = entry.allowed_by ? from_name<grant_kind>(after(entry.allowed_by->option, "allow-"))
                                           : std::nullopt;
        if (!kind)
            continue;
        grant next{*kind, entry.allowed_by.value().value};
        // A tool that installs git hooks would be stopped at each of several files in turn.
        if (const fs::path top(std::string(before(next.value + '/', "/.git/")));
            next.is_path() && top != next.value + '/' && is_within(root, top)) {
            if (!may_write_hooks)
                continue;
            if (next.value != root / ".git/config" || next.kind != grant_kind::write)
                add_once(grants, {grant_kind::write, (top / ".git").lexically_relative(root).native()});
            add_once(grants, {grant_kind::write, ".git/config"});
            continue;
        }
        // That grant takes the folders of the hooks along.
        if (may_write_hooks && next.kind == grant_kind::write && is_within(next.value, root / ".husky")) {
            add_once(grants, {grant_kind::write, ".git/config"});
            continue;
        }
        if (!is_safe_to_offer(next, root))
            continue;
        if (next.is_path() && is_within(next.value, root))
            next.value.erase(0, root.size() + 1);
        add_once(grants, next);
        // The second host of a redirect is only seen once the first is granted, so the well-known one is
        // added now.
        if (next == grant{grant_kind::host, "github.com"})
            add_once(grants, {grant_kind::host, "*.githubusercontent.com"});
    }
    return grants;
}

inline fs::path user_settings_path() {
    return settings_folder() / "trust.json";
}

/// Where the user's settings keep the grants for global installs and for npx.
inline constexpr const char* outside_projects = "global";

inline std::optional<document> load_user_settings() {
    auto file = variable("HOME") ? read_json_if_present(user_settings_path()) : std::nullopt;
    if (file)
        require_schema_version(file->object());
    return file;
}

/// `project` is a root's path, or `outside_projects`.
inline grant_table load_user_grants(const std::string& project) {
    grant_table table;
    const auto file = load_user_settings();
    if (!file)
        return table;
    for (const document_node entry : file->object()["grants"][project].members())
        if (auto read = read_as<grant_entry>(entry); !read.given_in || read.given_in->is_of(project))
            table[std::string(entry.key())] = std::move(read);
    return table;
}

} // namespace cruft::trust
