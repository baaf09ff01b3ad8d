#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/commands.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/secrets/paths.hpp>
#include <cruft/secrets/settings.hpp>

#include <map>
#include <set>

// What must be readable for the programs on PATH to run, without the credentials that lie beside them.
namespace cruft::sandbox {

/// Not all of /etc, /usr or /opt: root can read keys in the first, npm keeps tokens in `etc/npmrc` below the
/// second, and applications live in /usr/src and /opt.
inline const std::vector<fs::path>& system_paths() {
    static const auto names =
        split("/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/share "
              "/usr/local/bin "
              "/usr/local/sbin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/include "
              "/usr/local/share "
              "/bin /sbin /lib /lib32 /lib64 /nix/store /snap /proc /sys /dev/random /dev/urandom "
              "/etc/alternatives /etc/ca-certificates /etc/crypto-policies /etc/fonts /etc/gai.conf "
              "/etc/gitconfig /etc/gnutls/config "
              "/etc/group /etc/host.conf /etc/hostname /etc/hosts /etc/inputrc /etc/ld.so.cache "
              "/etc/ld.so.conf "
              "/etc/ld.so.conf.d /etc/locale.alias /etc/localtime /etc/lsb-release /etc/mime.types "
              "/etc/nsswitch.conf "
              "/etc/os-release /etc/debian_version /etc/alpine-release /etc/passwd /etc/perl "
              "/etc/pki/ca-trust /etc/pki/tls/certs "
              "/etc/protocols /etc/resolv.conf /etc/services /etc/shells /etc/ssl/certs /etc/ssl/openssl.cnf "
              "/etc/terminfo /etc/timezone /etc/gitattributes /etc/bash.bashrc /etc/profile /etc/profile.d",
              ' ');
    static const std::vector<fs::path> paths(names.begin(), names.end());
    return paths;
}

/// Their folders in /etc are named after their versions.
inline bool is_settings_of_runtime(const fs::path& path) {
    return path.native().starts_with("/etc/python") || path.native().starts_with("/etc/java-");
}

/// The folder that holds an installed program and all that it depends on. pnpm 10 keeps its global packages
/// in a store that lies in no node_modules.
inline fs::path packages_beside(const fs::path& program) {
    const fs::path holder(std::string(before(program.native(), "/node_modules/")));
    const bool is_slot =
        manager_traits::has<&manager_traits::traits::slot_holders>(holder.parent_path().filename().native());
    return is_slot ? holder.parent_path() : holder / "node_modules";
}

struct toolchain {
    std::vector<fs::path> readable;
    std::map<std::string, std::string>
        variables; ///< Where version managers find what they expected in the real home.
    std::set<fs::path, by_text> global_packages;
    std::vector<fs::path> settings_with_tokens; ///< In installations that are readable as a whole.
    std::optional<fs::path> node_prefix;        ///< Set if Node's headers lie below it.
};

namespace detail {

class toolchain_finder {
public:
    toolchain_finder(fs::path home, fs::path project)
        : home_(std::move(home)), project_(std::move(project)) {}

    /// What lies in the project is its author's choice, and must not lead the sandbox to open anything else.
    bool is_projects(const fs::path& path) const {
        return !path.is_absolute() || is_within(normal_path(path, "/"), project_) ||
               (contains(path.native(), "node_modules/.bin") &&
                is_within(real_path(path.parent_path()).value_or(project_), project_));
    }

    void add_folder_of_programs(const fs::path& listed) {
        const auto folder =
            is_projects(listed) || is_within_any(listed, system_) ? std::nullopt : real_path(listed);
        if (!folder || !is_wanted(*folder) || !screened_.insert(*folder).second)
            return;
        const auto links = add_programs_in(*folder);
        add_prefix_of(*folder);
        for (const auto& link : links)
            add_program(link);
    }

    void add_program(const fs::path& listed) {
        const auto program = is_projects(listed) ? std::nullopt : real_path(listed);
        if (const auto name = manager_traits::package_holding(program.value_or(""));
            !name.empty() && !is_within_any(*program, system_))
            found.global_packages.insert(
                program->native().substr(0, program->native().rfind("/node_modules/")) + "/node_modules/" +
                name);
        if (!program || is_within_any(*program, found.readable) || is_within_any(*program, system_) ||
            !process::is_executable(*program) || secrets::names_credentials(program->native()))
            return;
        if (contains(program->native(), "/node_modules/"))
            add(packages_beside(*program));
        else if (program->parent_path().filename() == "bin")
            add_folder_of_programs(program->parent_path());
        add(*program);
    }

    /// cruft's tools run in a sandbox too, and may be linked against a Boost outside the system's folders.
    void add_own_libraries() {
        for (const auto& library : process::own_libraries())
            if (!is_within_any(library, system_))
                add(real_path(library).value_or(library));
    }

    toolchain found;

private:
    bool is_wanted(const fs::path& path) const {
        return !is_within(home_, path) && !is_within(project_, path) && !is_within_any(path, found.readable);
    }

    bool add(const fs::path& path) {
        if (!is_wanted(path) || !status_of(path))
            return false;
        found.readable.push_back(path);
        return true;
    }

    static bool is_loadable(std::string_view name, bool may_be_source) {
        const auto ending = contains(name, ".") ? after_last(name, ".") : "";
        return ending == "so" || contains(name, ".so.") ||
               (may_be_source &&
                (name == "package.json" || is_one_of(ending, {"js", "cjs", "mjs", "node", "wasm", "py", "rb",
                                                              "pm", "sh", "bash", "jar"})));
    }

    /// Only its programs and libraries, since people keep keys and notes beside their own scripts. One rule
    /// serves for a folder that holds nothing else. Gives the links in it.
    std::vector<fs::path> add_programs_in(const fs::path& folder, int depth_of_sources = 0) {
        const auto entries = visible_entries_of(folder);
        std::vector<fs::path> programs, links;
        for (const auto& entry : entries) {
            const auto status = link_status_of(entry);
            const mode_t mode = status ? status->st_mode : 0;
            const auto name = entry.filename().native();
            if (S_ISLNK(mode))
                links.push_back(entry);
            else if (secrets::names_credentials(name) || name.ends_with(".env"))
                continue;
            else if (S_ISREG(mode) && ((mode & 0111) != 0 || is_loadable(name, depth_of_sources > 0)))
                programs.push_back(entry);
            else if (S_ISDIR(mode) && name == "node_modules")
                add(entry);
            else if (S_ISDIR(mode) && depth_of_sources > 1 && !name.starts_with('.'))
                add_programs_in(entry, depth_of_sources - 1);
        }
        if (!entries.empty() && programs.size() + links.size() == entries.size())
            programs = {folder};
        found.readable.insert(found.readable.end(), programs.begin(), programs.end());
        return links;
    }

    /// Whether a folder is the installation of a language, a compiler or a version manager, and not a user's
    /// own collection that happens to have a `bin`.
    static bool is_installation(const fs::path& prefix) {
        const auto has = [&](const char* name) { return link_status_of(prefix / name).has_value(); };
        const auto has_program = [&](const char* name) {
            const auto program =
                status_of(prefix / "bin" / name) ? real_path(prefix / "bin" / name) : std::nullopt;
            return program && is_within(*program, prefix) && read_head(*program, 2) != "#!";
        };
        return is_one_of(without_prefix(prefix.filename().native(), "."),
                         {"pyenv", "rbenv", "nodenv", "goenv", "asdf", "volta", "mise", "cargo"}) ||
               std::ranges::any_of(std::array{"pyvenv.cfg", "conda-meta", "Cellar", "go.env"}, has) ||
               std::ranges::any_of(std::array{"node", "python3", "python", "ruby", "perl", "java", "go",
                                              "rustc", "gcc", "clang", "nvcc", "cmake", "git"},
                                   has_program);
    }

    void add_prefix_of(const fs::path& programs) {
        const auto prefix = programs.parent_path();
        if (prefix == home_ || !is_one_of(programs.filename().native(), {"bin", "sbin", "shims"}))
            return;
        note_global_packages(prefix / "lib/node_modules");
        if (prefix == home_ / ".local") {
            // Its `share` holds keyrings, and applications keep settings in its `lib` too.
            for (const auto& entry : visible_entries_of(prefix / "lib"))
                if (entry.filename().native().starts_with("python") && add(entry))
                    found.variables["PYTHONUSERBASE"] = prefix.native();
            if (!is_link(prefix / "lib"))
                add_programs_in(prefix / "lib", 1);
            add(prefix / "share/uv/python");
            return;
        }
        if (!is_installation(prefix)) {
            for (const char* name : {"lib", "lib64", "libexec"})
                if (const auto status = link_status_of(prefix / name);
                    status && S_ISDIR(status->st_mode) && is_wanted(prefix / name))
                    add_programs_in(prefix / name, 4);
            return;
        }
        for (const auto& entry : visible_entries_of(prefix))
            if (is_one_of(entry.filename().native(),
                          {"bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "go.env",
                           "VERSION", "Cellar", "opt", "versions", "version", "plugins", "pyenv.d",
                           "installs", "tools", "layout.v3", "layout.v4"}))
                add(entry);
        for (const char* name : {"versions", "installs", "tools"})
            note_installations_below(prefix / name, 3);
        for (const char* name : {"ssl/certs", "ssl/cert.pem", "ssl/cacert.pem", "ssl/openssl.cnf"})
            add(prefix / name);
        // A git that cannot read its own settings does nothing at all.
        for (const char* name : {"etc/gitconfig", "etc/gitattributes"})
            if (const auto text = read_head(prefix / name, 1U << 16);
                secrets::without_tokens(text) == text && !is_link(prefix / name))
                add(prefix / name);
        if (is_file(prefix / "go.env"))
            for (const char* name : {"pkg", "src"})
                add(prefix / name);
        note_activation_scripts(prefix);
        note_manager(prefix);
    }

    /// A version manager's are readable as a whole, since its shims may choose any.
    void note_installations_below(const fs::path& folder, int levels) {
        if (levels == 0 || !is_within_any(folder, found.readable))
            return;
        for (const auto& entry : visible_entries_of(folder)) {
            if (is_link(entry))
                continue;
            if (!is_folder(entry / "bin")) {
                note_installations_below(entry, levels - 1);
                continue;
            }
            auto names = manager_traits::every<&manager_traits::traits::settings_in_prefix>();
            names.emplace_back("pip.conf");
            for (const auto name : names)
                note_tokens_in(entry / std::string(name));
            note_activation_scripts(entry);
            note_global_packages(entry / "lib/node_modules");
        }
    }

    void note_tokens_in(const fs::path& file) {
        if (const auto text = read_head(file, 1U << 16); secrets::without_tokens(text) != text)
            found.settings_with_tokens.push_back(real_path(file).value_or(file));
    }

    /// People export a project's secrets in those of its virtual environment.
    void note_activation_scripts(const fs::path& prefix) {
        if (is_file(prefix / "pyvenv.cfg"))
            for (const auto& script : visible_entries_of(prefix / "bin"))
                if (contains(script.filename().native(), "activate"))
                    note_tokens_in(script);
    }

    void note_global_packages(const fs::path& modules) {
        if (!screened_.insert(modules).second)
            return;
        for (const auto& entry : visible_entries_of(modules))
            if (entry.filename().native().starts_with('@'))
                note_global_packages(entry);
            else if (!is_link(entry))
                found.global_packages.insert(entry);
    }

    void note_manager(const fs::path& prefix) {
        const auto name = prefix.filename().native();
        if (name == ".volta") {
            found.variables["VOLTA_HOME"] = prefix.native();
        } else if (name == ".asdf") {
            found.variables["ASDF_DATA_DIR"] = found.variables["ASDF_DIR"] = prefix.native();
            add(home_ / ".tool-versions");
        } else if (name == ".cargo" && add(home_ / ".rustup")) {
            found.variables["RUSTUP_HOME"] = (home_ / ".rustup").native();
        }
    }

    fs::path home_;
    fs::path project_;
    const std::vector<fs::path>& system_ = system_paths();
    std::set<fs::path> screened_;
};

} // namespace detail

/// `programs` are further ones that must run, wherever they lie.
inline toolchain find_toolchain(const fs::path& home, const fs::path& project,
                                const std::vector<fs::path>& programs) {
    detail::toolchain_finder finder(home, project);
    const auto folders = process::search_path();
    for (const auto& folder : folders)
        finder.add_folder_of_programs(folder);
    for (const auto& program : programs)
        finder.add_program(program);
    finder.add_own_libraries();
    // A system's folder is readable already, but may hold a link to a Node or Python that is not.
    for (const auto& name : strings{"node", std::string(manager_traits::default_manager().name), "python3"}) {
        const auto is_real = [&](const fs::path& path) {
            return !finder.is_projects(path) && (name != "node" || read_head(path, 2) != "#!");
        };
        const auto program = process::find_in(folders, name, is_real);
        if (!program)
            continue;
        finder.add_program(*program);
        const auto prefix =
            name == "node" ? real_path(*program).value_or("").parent_path().parent_path() : "";
        if (!prefix.empty() && is_file(prefix / "include/node/common.gypi"))
            finder.found.node_prefix = prefix;
    }
    return std::move(finder.found);
}

} // namespace cruft::sandbox
