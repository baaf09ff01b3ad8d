#pragma once

#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/managers/yarn_berry/variables.hpp>
#include <cruft/managers/yarn_classic/settings.hpp>

// The caches, stores and global folders into which package managers write when they install. One manager may
// call another, so these are those of all. Read `written_places` first.
namespace cruft::managers {

class written_places {
public:
    /// `given` has the options of the command, whose paths start from the working directory.
    written_places(const fs::path& root, const std::vector<npm::setting>& given, bool reaches_global)
        : root_(root), reaches_global_(reaches_global) {
        for (const auto& [name, value] : given)
            add_setting(without_prefix(without_prefix(name, "--"), "config."), value, fs::current_path());
        add_variables();
        add_settings();
        if (variable("HOME"))
            add_defaults();
    }

    /// They are absolute, and need not exist.
    const std::vector<fs::path>& paths() const { return paths_; }

private:
    /// The same setting is spelt `store-dir` in an .npmrc, `storeDir` in YAML and `store_dir` in a variable.
    bool names_place(std::string_view key) const {
        const auto name = replace_all(replace_all(lowercase(key), "-", ""), "_", "");
        return is_one_of(name, {"cache",
                                "cachedir",
                                "cachefolder",
                                "preferredcachefolder",
                                "logsdir",
                                "storedir",
                                "store",
                                "statedir",
                                "virtualstoredir",
                                "yarnofflinemirror",
                                "tempfolder",
                                "globalfolder",
                                "mutex",
                                "installstatepath",
                                "pnpunpluggedfolder",
                                "pnpstorefolder",
                                "deferredversionfolder",
                                "patchesdir",
                                "patchfolder",
                                "editdir"}) ||
               (reaches_global_ && is_one_of(name, {"globaldir", "globalbindir", "linkfolder"}));
    }

    void add(std::string_view path, const fs::path& base) {
        if (!path.empty())
            add_once(paths_, path.starts_with("~/") ? normal_path(std::string(path.substr(2)), real_home())
                                                    : normal_path(std::string(path), base));
    }

    void add_setting(std::string_view key, std::string_view value, const fs::path& base) {
        if (reaches_global_ && lowercase(key) == "prefix")
            add_prefix(value, base);
        if (!names_place(key))
            return;
        const bool is_lock = key == "mutex";
        const auto path = is_lock ? after(value, "file:") : value;
        // Each manager has its own idea of where a relative path starts.
        for (const auto& start : {base, root_, fs::current_path()})
            add(is_lock && !path.empty() ? concat(path, ".lock") : path, start);
    }

    void add_prefix(std::string_view prefix, const fs::path& base) {
        for (const char* below : {"/bin", "/lib/node_modules", "/share/man"})
            add(concat(prefix, below), base);
    }

    void add_variables() {
        for (const auto& entry : variables_.entries()) {
            const auto name = lowercase(before(entry, "="));
            for (const std::string_view prefix : {"pnpm_config_", "yarn_", "bun_install_"})
                if (name.starts_with(prefix))
                    add_setting(name.substr(prefix.size()), after(entry, "="), root_);
            if (is_one_of(name, {"corepack_home", "node_compile_cache", "node_v8_coverage",
                                 "v8_compile_cache_cache_dir", "bun_tmpdir"}) ||
                (reaches_global_ && is_one_of(name, {"bun_install_bin", "pnpm_home"})))
                add(after(entry, "="), root_);
        }
    }

    /// A file that cannot be read names nothing, since its manager fails on it too.
    void add_yaml(const fs::path& file) try {
        const auto stream = read_yaml_or_empty(file);
        for (const document_node entry : object_or_null(first_document(stream)).members())
            if (names_place(entry.key()))
                for (const auto& meant : yarn_berry::meanings_of(entry.text_if_string(), file.parent_path()))
                    add_setting(entry.key(), meant, file.parent_path());
    } catch (const error&) {
        return;
    }

    strings included_by_pnpm() const try { return files_included_by_pnpm(root_); } catch (const error&) {
        return {}; // Then pnpm is not the manager at work, or fails too.
    }

    void add_bunfig(const fs::path& file) try {
        const auto settings = read_toml_or_empty(file);
        for (const document_node entry : object_or_null(settings.root()["install"]).members())
            add_setting(entry.key(), (entry.is(node_kind::object) ? entry["dir"] : entry).text_if_string(),
                        root_);
    } catch (const error&) {
        return;
    }

    void add_settings() {
        const auto own = variable("HOME") ? settings_folder().parent_path() : fs::path("/dev/null");
        auto shared = npm::settings_in(root_);
        shared.add_user_file(own / "pnpm/rc");
        for (const auto& name : shared.names())
            add_setting(name, shared.get(name).value_or(""), root_);
        auto folders = yarn_classic::folders_with_settings(root_);
        folders.push_back(real_home());
        for (const auto& folder : folders) {
            for (const auto& [key, value] : yarn_classic::settings_in(folder))
                add_setting(after_last(without_prefix(key, "--"), "."), value, folder);
            add_yaml(folder / ".yarnrc.yml");
        }
        for (const auto& file : {root_ / "pnpm-workspace.yaml", own / "pnpm/config.yaml"})
            add_yaml(file);
        for (const auto& name : included_by_pnpm())
            add_yaml(normal_path(name, root_));
        for (const auto& file : {root_ / "bunfig.toml", real_home() / ".bunfig.toml", own / ".bunfig.toml"})
            add_bunfig(file);
        if (reaches_global_)
            add_prefix(shared.global_prefix().native(), root_);
    }

    void add_defaults() {
        const auto add_all = [&](const fs::path& base, std::initializer_list<const char*> names) {
            for (const char* name : names)
                add(name, base);
        };
        const auto home = home_folder(), cache = xdg_folder("XDG_CACHE_HOME", ".cache"),
                   data = xdg_folder("XDG_DATA_HOME", ".local/share");
        const fs::path pnpm = variable("PNPM_HOME").value_or((data / "pnpm").native()),
                       bun = variable("BUN_INSTALL").value_or((home / ".bun").native());
        add_all(home, {".npm", ".yarn/berry", ".bun/install/cache"});
        add_all(cache, {"pnpm", "yarn", "node/corepack", ".bun/install/cache"});
        add_all(data, {"yarn/berry"});
        add_all(xdg_folder("XDG_STATE_HOME", ".local/state"), {"pnpm"});
        add_all(pnpm, {"store", ".tools", "nodejs", "package-manager-store"});
        add("global/v11/pnpm-lock.yaml", pnpm); // It notes there which version of itself it has fetched.
        add_all(bun, {"install/cache"});
        // Yarn 1 gives root another home folder.
        if (::getuid() == 0)
            add_all("/usr/local/share", {".cache/yarn", ".config/yarn/link", ".yarnrc"});
        if (!reaches_global_)
            return;
        add_all(home, {".yarn", ".config/yarn"});
        add_all(cache, {".bun"});
        add("pnpm/config.yaml", settings_folder().parent_path()); // It notes which global packages may build.
        add_all(data, {"pnpm", "yarn"});
        add_all(bun, {"install", "bin"});
        add_all("/usr/local", {"bin", "share/.config/yarn", "share/.yarnrc"});
    }

    fs::path root_;
    bool reaches_global_;
    environment variables_ = environment::current();
    std::vector<fs::path> paths_;
};

} // namespace cruft::managers
