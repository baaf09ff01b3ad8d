#pragma once

#include <cruft/core/text/strings.hpp>

// What can be said of each package manager in plain lists. The sandbox and the shims need this on every run
// and lie below the library `managers`, which has all that takes code. Read `known` first.
namespace cruft::manager_traits {

using names = std::vector<std::string_view>;

struct traits {
    std::string_view name;    ///< As `packageManager` has it.
    names commands{};         ///< All that it puts on PATH.
    names shimmed_commands{}; ///< Those that always get a shim. The others get one while they are installed.
    std::string_view tool_runner{}; ///< Its command that fetches and runs a tool.
    names providers{};              ///< The registry's packages that rightly bring those commands.
    names entry_scripts{};          ///< The files that its commands are links to.
    names lockfiles{};
    names install_records{}; ///< What else it writes after the scripts of an install have run.
    /// What in a project it loads, runs or takes settings from, in lower case and with at most one slash.
    names obeyed_paths{};

    names reported_files{}; ///< Those that decide what it builds or packs. A change to one is reported.
    /// Its notes of the last install. It links and deletes whatever they name, and can do without them.
    names trusted_records{};
    names pruned_folders{}; ///< It deletes all in them that it does not know.
    /// Patterns, with at most one slash, for what an install writes in a project beside its manifests and
    /// lockfile.
    names written_in_project{};
    names written_anywhere{}; ///< Likewise, in whatever folder.
    /// Patterns for what it writes beside a file or folder, and then renames to that. NAME stands for its
    /// name.
    names drafts{};
    /// Patterns, with one slash, for the folders in which it packs a git dependency with the user's rights.
    names clone_folders{};
    /// Patterns for the paths of its lists of what it has packed, which have each file as a key of `files`.
    names file_indexes{};
    names slot_holders{};    ///< Folders in which each package has a node_modules of its own.
    names empty_folders{};   ///< Names of folders that it makes anywhere, to see where it can write.
    names needless_writes{}; ///< Files in the home folder that it tries to write, and can do without.
    names module_stores{};   ///< Folders in node_modules into which it unpacks, and from there links.
    names token_files{};     ///< Those of them that can hold a token.
    names settings_that_name_token_files{}; ///< In those files, written as NAME=PATH.
    names maps_of_token_files{};            ///< In those that are YAML: settings whose keys are paths.
    names settings_in_prefix{};             ///< Its settings below the folder in which Node is installed.
    names registry_records{};  ///< Its records of an install that repeat the addresses of the registries.
    names address_files{};     ///< Beside its lockfile, what else repeats the address of each package.
    names package_maps{};      ///< Obeyed files that say where packages lie, and so what a run may read.
    names obeyed_in_modules{}; ///< The same directly inside node_modules, where nothing else is protected.
    names protected_manifest_fields{}; ///< In package.json, with dots between the keys, and `*` for any key.
    names free_manifest_fields{};      ///< Those of them that are not protected after all.
    names allowlist_fields{};          ///< Those fields from which removing an entry can only allow less.
    names plugin_fields{};             ///< Those that have it load code at any command.
    names home_variables{};       ///< They name folders in which it keeps copies of itself, and global tools.
    names programs_in_cache{};    ///< The same, as paths below XDG_CACHE_HOME.
    names listing_programs{};     ///< Its programs that must list each folder above the working directory.
    names script_variables{};     ///< What it tells a script, beyond those in script_variables.hpp.
    names registry_variables{};   ///< Those that choose its main registry.
    names plain_http_variables{}; ///< Those that must name a registry's host if it is reached without TLS.
    names no_script_variables{};  ///< As NAME=VALUE: what keeps it from running install scripts.
    names build_records{};        ///< Outside node_modules, what tells it that a package is built.
    /// As NAME=VALUE: what keeps it from starting an install of its own accord, which no shim would see.
    names no_own_install_variables{};
    names no_unpacking_variables{}; ///< As NAME=VALUE: with these, an install leaves no package and no
                                    ///< lockfile.
    names quiet_variables{};    ///< As NAME=VALUE: what keeps it from going online by itself in a sandbox.
    names no_fetch_variables{}; ///< Likewise for a test run, which must download no tool that it lacks.
    names one_off_variables{};  ///< Likewise for an install in a checkout that is thrown away.
};

inline traits of_npm() {
    return {.name = "npm",
            .commands = {"npm", "npx"},
            .shimmed_commands = {"npm", "npx"},
            .tool_runner = "npx",
            .providers = {"npm", "npx"},
            .entry_scripts = {"npm-cli.js", "npx-cli.js"},
            .lockfiles = {"package-lock.json", "npm-shrinkwrap.json"},
            .install_records = {".package-lock.json"},
            .obeyed_paths = {".npmrc", ".npm-extension.cjs", ".npm-extension.mjs"},
            .reported_files = {"binding.gyp", ".npmignore"},
            .trusted_records = {"node_modules/.package-lock.json"},
            .written_in_project = {"node_modules"},
            .drafts = {"NAME.[0-9]*"},
            .clone_folders = {"tmp/git-clone*"},
            .token_files = {".npmrc"},
            .settings_that_name_token_files = {"userconfig", "globalconfig"},
            .settings_in_prefix = {"etc/npmrc"},
            .address_files = {"node_modules/.package-lock.json"},
            .protected_manifest_fields = {"allowScripts", "devEngines", "volta", "publishConfig.*"},
            .free_manifest_fields = {"publishConfig.access", "publishConfig.tag", "publishConfig.provenance",
                                     "publishConfig.exports", "publishConfig.imports", "publishConfig.main",
                                     "publishConfig.module", "publishConfig.browser", "publishConfig.types",
                                     "publishConfig.typings", "publishConfig.typesVersions",
                                     "publishConfig.type", "publishConfig.bin",
                                     "publishConfig.executableFiles"},
            .allowlist_fields = {"allowScripts"},
            .script_variables = {"_PACOTE_NO_PREPARE_"},
            .registry_variables = {"npm_config_registry"},
            .no_script_variables = {"npm_config_ignore_scripts=true"},
            .quiet_variables = {"npm_config_update_notifier=false"},
            .no_fetch_variables = {"npm_config_yes=false"},
            .one_off_variables = {"npm_config_fetch_retries=1", "npm_config_fetch_retry_mintimeout=1000"}};
}

inline traits of_pnpm() {
    return {.name = "pnpm",
            .commands = {"pnpm", "pnpx", "pn", "pnx"},
            .tool_runner = "pnpx",
            .providers = {"pnpm", "@pnpm/exe", "corepack"},
            .entry_scripts = {"pnpm.cjs", "pnpm.mjs", "pnpx.cjs", "pnpx.mjs"},
            .lockfiles = {"pnpm-lock.yaml"},
            .obeyed_paths = {"pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", ".pnpmfile.cjs.js",
                             ".pnpmfile.cjs.json", ".pnpmfile.cjs.node", "package.yaml", "package.json5"},
            .trusted_records = {"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml",
                                "node_modules/.pnpm-workspace-state-v1.json"},
            .pruned_folders = {".pnpm", ".ignored", ".pnpm_patches", "patches"},
            // It tries out where it can make hard links, and keeps a store on each file system.
            .written_anywhere = {"_tmp_[0-9]*_*", ".pnpm-store"},
            .drafts = {".NAME.[0-9]*", ".tmp??????", "NAME_tmp_[0-9]*", "NAME_pacquet-stage_*"},
            .clone_folders = {"tmp/_tmp_[0-9]*"},
            .file_indexes = {"*/v[0-9]*/integrity*.json*", "*/v[0-9]*/index/*.json*"},
            .slot_holders = {".pnpm"},
            .module_stores = {".pnpm"},
            .token_files = {"pnpm-workspace.yaml"},
            .maps_of_token_files = {"include"},
            .registry_records = {"node_modules/.modules.yaml", "node_modules/.pnpm-workspace-state-v1.json"},
            .address_files = {"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml"},
            .obeyed_in_modules = {".pnpm-config", ".hooks"},
            .protected_manifest_fields = {"pnpm.allowBuilds", "pnpm.onlyBuiltDependencies",
                                          "pnpm.onlyBuiltDependenciesFile", "pnpm.neverBuiltDependencies",
                                          "pnpm.ignoredBuiltDependencies", "pnpm.dangerouslyAllowAllBuilds",
                                          "pnpm.configDependencies", "pnpm.executionEnv"},
            .allowlist_fields = {"pnpm.allowBuilds", "pnpm.onlyBuiltDependencies"},
            .plugin_fields = {"pnpm.configDependencies"},
            .home_variables = {"PNPM_HOME"},
            .programs_in_cache = {"pnpm/dlx", "node/corepack"},
            .script_variables = {"pnpm_config_verify_deps_before_run", "PNPM_SCRIPT_SRC_DIR"},
            .registry_variables = {"pnpm_config_registry"},
            .no_script_variables = {"pnpm_config_ignore_scripts=true"},
            .no_own_install_variables = {"pnpm_config_verify_deps_before_run=warn"}};
}

inline traits of_yarn() {
    return {.name = "yarn",
            .commands = {"yarn", "yarnpkg"},
            .providers = {"yarn", "@yarnpkg/cli-dist", "corepack"},
            .entry_scripts = {"yarn.js"},
            .lockfiles = {"yarn.lock"},
            .obeyed_paths = {".yarnrc", ".yarnrc.yml", ".yarn/releases", ".yarn/plugins", ".yarn/sdks",
                             ".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", ".pnp.data.json", ".env.yarn",
                             "yarn.config.cjs", "constraints.pro"},
            .trusted_records = {"node_modules/.yarn-state.yml", "node_modules/.yarn-integrity",
                                ".yarn/install-state.gz"},
            .pruned_folders = {".store", ".yarn", ".yarn/cache", ".yarn/unplugged", ".yarn/patches"},
            .written_in_project = {".pnp", ".pnp.*", ".yarn/cache", ".yarn/unplugged",
                                   ".yarn/install-state.gz", ".yarn/build-state.yml", ".yarn/versions",
                                   "yarn-error.log", ".yarn-single-instance*"},
            .clone_folders = {".tmp/*.prepare"},
            .empty_folders = {".yarn", "bin"},
            .needless_writes = {".yarnrc"},
            .module_stores = {".store"},
            .token_files = {".yarnrc", ".yarnrc.yml", ".env.yarn"},
            .address_files = {"node_modules/.yarn-integrity", "node_modules/.yarn-state.yml", ".pnp.cjs",
                              ".pnp.data.json"},
            .package_maps = {".pnp.cjs", ".pnp.data.json"},
            .protected_manifest_fields = {"dependenciesMeta.*.built"},
            .script_variables = {"YARN_NODE_LINKER", "PROJECT_CWD"},
            .registry_variables = {"YARN_NPM_REGISTRY_SERVER"},
            .plain_http_variables = {"YARN_UNSAFE_HTTP_WHITELIST"},
            .no_script_variables = {"YARN_ENABLE_SCRIPTS=false"},
            .build_records = {".yarn/install-state.gz", ".yarn/unplugged"},
            .one_off_variables = {"YARN_ENABLE_GLOBAL_CACHE=false", "YARN_ENABLE_MIRROR=false"}};
}

inline traits of_bun() {
    return {
        .name = "bun",
        .commands = {"bun", "bunx"},
        .tool_runner = "bunx",
        .providers = {"bun"},
        .lockfiles = {"bun.lock", "bun.lockb"},
        .obeyed_paths = {"bunfig.toml", ".bunfig.toml", ".bun-version"},
        .pruned_folders = {".bun"},
        .written_in_project = {".lock*.tmp", ".old_modules*", "bun.lockb", "yarn.lock"},
        .drafts = {".[0-9a-f]*-[0-9A-F]*.NAME"},
        .module_stores = {".bun"},
        .token_files = {"bunfig.toml"},
        .protected_manifest_fields = {"trustedDependencies"},
        .allowlist_fields = {"trustedDependencies"},
        .home_variables = {"BUN_INSTALL"},
        .programs_in_cache = {".bun/bin", ".bun/install/global"},
        .listing_programs = {"bun", "bun.exe"},
        .registry_variables = {"BUN_CONFIG_REGISTRY"},
        .no_unpacking_variables = {"BUN_CONFIG_SKIP_INSTALL_PACKAGES=1", "BUN_CONFIG_SKIP_SAVE_LOCKFILE=1"}};
}

/// It installs nothing itself, but chooses and fetches the manager that does.
inline traits of_corepack() {
    return {.name = "corepack",
            .commands = {"corepack"},
            .providers = {"corepack"},
            .obeyed_paths = {".corepack.env"},
            .token_files = {".corepack.env"},
            .protected_manifest_fields = {"packageManager"},
            .no_fetch_variables = {"COREPACK_ENABLE_NETWORK=0"}};
}

inline const std::vector<traits>& known() {
    static const std::vector table{of_npm(), of_pnpm(), of_yarn(), of_bun(), of_corepack()};
    return table;
}

/// One list of all managers together.
template <names traits::*List>
const names& every() {
    static const names joined = [] {
        names all;
        for (const auto& each : known())
            all.insert(all.end(), (each.*List).begin(), (each.*List).end());
        return all;
    }();
    return joined;
}

/// Whether any manager has the word in that list.
template <names traits::*List>
bool has(std::string_view word) {
    return includes(every<List>(), word);
}

/// The manager that comes with Node.
inline const traits& default_manager() {
    return known().front();
}

/// The manager that a process is, by its arguments as /proc gives them. Any process can claim to be one.
inline std::optional<std::string_view> manager_running_as(std::string_view arguments) {
    for (const auto word :
         {before_any(arguments, {" \0", 2}), before(after(arguments, {"\0", 1}), {"\0", 1})})
        for (const auto& each : known())
            if (const auto name = after_last(word, "/");
                includes(each.commands, name) || includes(each.entry_scripts, name) ||
                (name.starts_with(concat(each.name, '-')) && name.ends_with("js")) ||
                (name == "cli.js" && contains(word, concat('/', each.name))))
                return each.name;
    return std::nullopt;
}

} // namespace cruft::manager_traits
