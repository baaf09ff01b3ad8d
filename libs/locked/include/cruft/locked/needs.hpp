#pragma once

#include <cruft/locked/linked_packages.hpp>
#include <cruft/locked/project_identity.hpp>
#include <cruft/locked/subject.hpp>
#include <cruft/locked/users_settings.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/plan/toolchain.hpp>
#include <cruft/sandbox/protection/protection.hpp>
#include <cruft/secrets/paths.hpp>

// What ordinary work needs beyond the project and PATH, found anew for each run. None of it is the project's
// to choose. Read `add_needs` first.
namespace cruft::locked {

namespace detail {

/// As jest spells the user's number.
inline std::string in_base_36(unsigned number) {
    std::array<char, 8> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, 36).ptr};
}

/// Without a cache folder that can be written, they last for one run.
inline void add_caches(sandbox::request& asked) try {
    const auto listed = cache_folder() / "projects" / key_of(asked.project);
    for (const auto& other : is_folder(listed) ? std::vector<fs::path>() : entries_of(listed.parent_path()))
        if (other != listed && other.filename().native().starts_with(key_of_path(asked.project)))
            remove_tree(other);
    make_folders(listed, 0700);
    const auto top = real_path(listed).value_or(listed);
    if (::access(top.c_str(), R_OK | W_OK | X_OK) != 0) // An earlier run may have closed it.
        ::chmod(top.c_str(), 0700);
    const auto user = ::geteuid();
    auto& needs = asked.everyday.value();
    // Programs count on ~/.cache, whereas each tool makes its own folder in $TMPDIR.
    ::mkdir((top / ".cache").c_str(), 0700);
    for (const auto& name : strings{"home/.cache", "tmp/node-compile-cache",
                                    concat("tmp/jest_", in_base_36(user)), concat("tmp/tsx-", user),
                                    concat("tmp/tsx-cache-", user), concat("tmp/v8-compile-cache-", user)}) {
        const auto folder = top / std::string(after(name, "/"));
        // An earlier run may have put a link there.
        if (const auto status = link_status_of(folder); !status || S_ISDIR(status->st_mode))
            needs.links.emplace_back(name, folder);
    }
    needs.cache = top;
    if (!variable("NODE_REPL_HISTORY"))
        asked.granted.variables.push_back(concat("NODE_REPL_HISTORY=", top / "repl"));
} catch (const error&) {
    asked.everyday.value().links.clear();
}

/// Browsers for tests, and the managers that were fetched for a pinned version.
inline void add_downloads(sandbox::request& asked) {
    const auto data = xdg_folder("XDG_DATA_HOME", ".local/share"),
               cache = xdg_folder("XDG_CACHE_HOME", ".cache");
    const auto add = [&](const char* variable_name, const fs::path& usual, const char* below = "") {
        const fs::path top = variable(variable_name).value_or(usual.native());
        if (const auto folder = is_folder(top / below) ? real_path(top / below) : std::nullopt;
            folder && !is_within(real_home(), *folder)) {
            asked.everyday.value().tools.push_back(*folder);
            add_once(asked.granted.variables, concat(variable_name, '=', top));
        }
    };
    // Beside its browsers, each named NAME-REVISION, it keeps the profiles of those that agents log in with.
    const fs::path playwright =
        variable("PLAYWRIGHT_BROWSERS_PATH").value_or(concat(cache, "/ms-playwright"));
    for (const auto& entry : visible_entries_of(playwright))
        if (const auto name = entry.filename().native();
            !name.starts_with("mcp") && parse_number<int>(after_last(name, "-")))
            add("PLAYWRIGHT_BROWSERS_PATH", playwright, name.c_str());
    add("PUPPETEER_CACHE_DIR", home_folder() / ".cache/puppeteer");
    add("CYPRESS_CACHE_FOLDER", cache / "Cypress");
    add("COREPACK_HOME", cache / "node/corepack");
    for (const char* below : {".tools", "package-manager-store", "store/v11/links"})
        add("PNPM_HOME", data / "pnpm", below);
    if (!is_file(asked.project / ".pnp.cjs")) {
        // The setting may stand in the home folder, which yarn does not see.
        if (is_file(asked.project / "node_modules/.yarn-state.yml") && !variable("YARN_NODE_LINKER"))
            asked.granted.variables.emplace_back("YARN_NODE_LINKER=node-modules");
        return;
    }
    add("YARN_CACHE_FOLDER", "/nonexistent");

    add("YARN_GLOBAL_FOLDER", (variable("XDG_DATA_HOME") ? data / "yarn" : home_folder() / ".yarn") / "berry",
        "cache");
}

/// A tool that asks for the global packages would be told of the system's.
inline void add_global_prefix(sandbox::request& asked) {
    const auto name = manager_traits::variable_for("prefix");
    for (const auto& each : managers::npm::parse_npmrc(read_head(home_folder() / ".npmrc", 1U << 16)))
        if (each.name == "prefix" && !variable(name.c_str())) {
            const auto value = managers::npm::expand_variables(each.value, environment::current());
            asked.granted.variables.push_back(
                concat(name, '=', normal_path(std::string(without_prefix(value, "~/")), home_folder())));
        }
}

/// A formatter or compiler that missed these would do other work than outside.
inline void add_settings_above(sandbox::request& asked) {
    auto top = asked.project;
    while (top.has_relative_path() && !link_status_of(top / ".git"))
        top = top.parent_path();
    const auto is_shared_settings = [](std::string_view name) {
        return std::ranges::any_of(std::array{".prettier", "prettier.config.", ".eslint", "eslint.config.",
                                              "tsconfig", "biome.json", ".browserslistrc", ".babelrc",
                                              "babel.config.", ".nvmrc", ".node-version", "package.json",
                                              ".gitignore"},
                                   [&](const char* beginning) { return name.starts_with(beginning); });
    };
    const auto home = real_home();
    for (auto folder = asked.project.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
        const bool is_in_repository = is_within(folder, top) && !is_within(home, top);
        for (const auto& file :
             is_in_repository ? visible_entries_of(folder) : std::vector{folder / ".editorconfig"})
            if (const auto status = link_status_of(file);
                status && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
                (file.filename() == ".editorconfig" || is_shared_settings(file.filename().native())))
                asked.everyday.value().tools.push_back(file);
    }
}

/// A program that the user names, wherever it lies. An installed one needs the packages beside it.
inline void add_program(const fs::path& named, sandbox::request& asked) {
    const auto file = real_path(named);
    if (!file || !is_file(*file) || secrets::is_credential_path(file->native()) ||
        (is_link(named) && sandbox::may_be_made_in_sandbox(named) &&
         !contains(file->native(), "/node_modules/")) ||
        (!asked.is_outside_project() && is_within(normal_path(named), asked.project)))
        return;
    const bool is_installed = contains(file->native(), "/node_modules/");
    asked.everyday.value().tools.push_back(is_installed ? sandbox::packages_beside(*file) : *file);
}

} // namespace detail

inline void add_needs(sandbox::request& asked, const subject& run) {
    asked.watches_reads = true;
    asked.everyday = {.users_settings = settings_for_scripts, .is_outside_project = !run.where.is_project};
    asked.refuses_installs = true;
    detail::add_caches(asked);
    detail::add_downloads(asked);
    if (::geteuid() == 0) // yarn 1 would otherwise take /usr/local/share for root's home, and warn of it.
        asked.granted.variables.emplace_back("FAKEROOTKEY=0");
    if (run.is_from_elsewhere)
        detail::add_global_prefix(asked);
    std::ranges::copy(run.handed_files, std::back_inserter(asked.everyday->tools));
    if (run.entry) {
        detail::add_program(*run.entry, asked);
        asked.everyday->entry = real_path(*run.entry).value_or("");
    }
    if (run.linked_folder && !(run.where.is_project && is_within(*run.linked_folder, asked.project)))
        add_linked_package(*run.linked_folder, asked);
    const auto options = variable("NODE_OPTIONS").value_or("");
    for (const auto word : split(options, ' '))
        if (const auto path = trim(contains(word, "=") ? after(word, "=") : word, "\"");
            path.starts_with('/') && contains(after_last(path, "."), "js"))
            detail::add_program(std::string(path), asked);
    if (!run.where.is_project) {
        asked.find_layout = [] { return sandbox::manager_layout(); };
        return;
    }
    detail::add_settings_above(asked);
    // A link may have led the user into a package, whose author has chosen all that lies there.
    if (sandbox::lies_among_packages(asked.project.native()))
        return;
    add_portals(asked);
    add_manifests_of_sources(asked);
    auto packages = asked.find_layout().workspaces;
    packages.push_back(asked.project);
    for (const auto& package : packages)
        add_linked_packages(package / "node_modules", asked);
}

} // namespace cruft::locked
