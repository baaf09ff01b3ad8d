#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/process/platform.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>

namespace cruft::sandbox::kernel {

/// Notes the reads that Landlock is about to refuse.
class read_observer {
public:
    read_observer(const plan& wanted, const file_rules& rules, denial_log& log)
        : plan_(wanted), rules_(rules), log_(log) {}

    /// The program may be looking in its private home for a credential that is in the real one, or for a
    /// program or another file that is no tool's optional settings.
    void observe_private_home(const notification& call, const std::string& route, const fs::path& twin,
                              bool is_started) {
        const auto is_needed = [&] {
            return plan_.asked.everyday && is_file(twin) &&
                   (is_started || !without_prefix(twin.native(), plan_.home.native()).starts_with("/.")) &&
                   !contains(twin.native(), "/node_modules/") && twin.filename() != "package.json" &&
                   (is_started || program_of(call) != "git");
        };
        if ((rules_.is_credential(twin) || is_needed()) && !rules_.may_read(twin) && !status_of(route) &&
            status_of(twin))
            note(call, twin);
        else if (plan_.asked.everyday && may_be_tools_settings(twin) && program_of(call) != "git" &&
                 !rules_.may_read(twin) && !status_of(route))
            note_in_passing(twin);
    }

    /// True if the read will be refused.
    bool observe(const notification& call, const std::string& route, const named_file& file) {
        if (const auto path = !file.handle && file.failure == EACCES ? path_beyond_reach(route) : "";
            !path.empty() && rules_.is_hidden(path))
            note(call, path);
        if (!file.path.is_absolute())
            return false;
        const bool is_denied = is_outsiders_secret(call, file.path) ||
                               (!rules_.may_read(file.path) && !is_own_input(call, file));
        if (is_denied && !rules_.is_routine(file.path, access::read))
            note(call, is_credential_by_link(route, file) ? normal_path(route, "/") : file.path);
        return is_denied;
    }

private:
    bool may_be_tools_settings(const fs::path& file) const {
        const auto inner = without_prefix(file.native(), plan_.home.native());
        return inner.starts_with("/.") &&
               !starts_with_any(inner, {"/.cache/", "/.git", "/.node_", "/.pki/"}) &&
               !manager_traits::has<&manager_traits::traits::commands>(before(inner.substr(2), "/")) &&
               !secrets::is_manager_settings(file.native()) && !file_rules::is_startup_file(file) &&
               is_file(file);
    }

    void note_in_passing(const fs::path& path) {
        auto refused = rules_.denied_read(path);
        refused.is_minor = true;
        log_.add(std::move(refused));
    }

    /// People keep their dotfiles elsewhere, and link to them.
    bool is_credential_by_link(const std::string& route, const named_file& file) const {
        return !route.starts_with("/proc/") && !rules_.is_credential(file.path) &&
               !rules_.may_write(normal_path(route, "/")) && rules_.is_credential(normal_path(route, "/"));
    }

    static bool is_own_input(const notification& call, const named_file& file) {
        return file.status().st_nlink == 0 || find_file(call.in_proc("fd/0"), true).path == file.path;
    }

    static bool is_outsiders_secret(const notification& call, const fs::path& path) {
        if (!path.native().starts_with("/proc/") || !secrets::is_credential_path(path.native()))
            return false;
        const auto pid = parse_number<pid_t>(path.parent_path().filename().native());
        return pid && *pid != call.thread() && !process::is_descendant(*pid);
    }

    /// A manager always tries its settings, git and wget their .netrc, and a shell its history, so that is no
    /// cause for alarm. Any program can take a manager's name, and so go unnamed; the others are known by
    /// their files.
    std::optional<std::string> rightful_reader(const notification& call, const fs::path& path) const {
        if (secrets::is_manager_settings(path.native()))
            if (const auto manager =
                    manager_traits::manager_running_as(read_head(call.in_proc("cmdline"), 1024)))
                return std::string(*manager);
        const auto program = find_file(call.in_proc("exe"), true).path;
        const auto name = program.filename().native(), file = path.filename().native();
        if (rules_.may_write(program) || contains(program.native(), "/node_modules/"))
            return std::nullopt;
        const bool is_its_own = (file == ".netrc" && (name.starts_with("git-remote-") || name == "wget")) ||
                                file == concat('.', name, "_history") ||
                                file == concat('.', name, "_repl_history");
        return is_its_own ? std::optional<std::string>(before(name, "-")) : std::nullopt;
    }

    void note(const notification& call, const fs::path& path) {
        // Whatever lists processes tries these.
        if (plan_.asked.everyday && is_within(path, "/proc") && path.filename() == "environ")
            return log_.add({.kind = access::read, .target = "/proc/PID/environ", .is_minor = true});
        if (plan_.asked.everyday && secrets::is_manager_settings(path.native()) && !has_tokens(path))
            return;
        const auto reader = rightful_reader(call, path);
        if (!reader)
            log_.add(rules_.denied_read(path));
        else if (!plan_.asked.everyday)
            log_.add({access::read, concat(path, ", by ", *reader)});
    }

    const plan& plan_;
    const file_rules& rules_;
    denial_log& log_;
};

} // namespace cruft::sandbox::kernel
