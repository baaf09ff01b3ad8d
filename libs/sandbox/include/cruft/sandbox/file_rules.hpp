#pragma once

#include <cruft/sandbox/denial.hpp>
#include <cruft/sandbox/plan.hpp>
#include <cruft/secrets/paths.hpp>

namespace cruft::sandbox {

/// What a plan says of a path, and how a refusal of it is told. Paths are absolute and free of links.
class file_rules {
public:
    /// `readable` is the plan's list with its links resolved.
    file_rules(const plan& wanted, std::vector<fs::path> readable)
        : plan_(wanted), readable_(std::move(readable)) {}

    bool is_hidden(const fs::path& path) const { return is_within_any(path, plan_.asked.granted.hidden); }
    bool is_in_writable(const fs::path& path) const { return is_within_any(path, plan_.writable); }
    bool may_write(const fs::path& path) const {
        return is_in_writable(path) && !guard_of(path) && !is_hidden(path);
    }

    bool may_read(const fs::path& path) const {
        return !is_hidden(path) &&
               (plan_.reads_everything() || is_in_writable(path) || is_within_any(path, readable_));
    }

    /// The protected path or log that `path` is, or lies in. With `or_holds`, also one that lies in `path`.
    std::optional<fs::path> guard_of(const fs::path& path, bool or_holds = false) const {
        for (const auto* list : {&plan_.protected_paths, &plan_.asked.logs})
            for (const auto& guarded : *list)
                if (is_within(path, guarded) || (or_holds && is_within(guarded, path)))
                    return guarded;
        return std::nullopt;
    }

    denial denied_read(const fs::path& path) const {
        const bool can_be_granted =
            !is_hidden(path) && !path.native().starts_with("/proc/") && !is_within(plan_.home, path);
        return {access::read, path.native(),
                can_be_granted ? std::optional(remedy{"allow-read", path.native()}) : std::nullopt,
                secrets::is_credential_path(path.native())};
    }

    /// What a write needs the right to: the file, the folder that it lies in, or a folder that is yet to be
    /// made.
    enum class write_scope { file, parent, new_folder };

    denial denied_write(const fs::path& path, write_scope scope) const {
        const auto guard = is_in_writable(path) ? guard_of(path, true) : std::nullopt;
        const auto needed = guard.value_or(
            scope == write_scope::parent || is_within(path, "/dev/pts") ? path.parent_path() : path);
        // No one should be led to open their whole home for the sake of one file.
        const bool can_be_granted =
            !is_hidden(path) && !includes(plan_.asked.logs, needed) && !is_within(plan_.home, needed);
        const auto value = concat(needed, scope == write_scope::new_folder && !guard ? "/" : "");
        return {access::write, path.native(),
                can_be_granted ? std::optional(remedy{"allow-write", value}) : std::nullopt,
                !guard && !path.native().ends_with("_history") && secrets::is_credential_path(path.native())};
    }

    /// Tools look through every folder above their own for settings, and Python tries to cache beside its
    /// sources.
    bool is_routine(const fs::path& path, access kind) const {
        if (kind == access::write)
            return contains(path.native(), "/__pycache__");
        const auto is_above = [&](const fs::path& folder) {
            return std::ranges::any_of(plan_.writable,
                                       [&](const fs::path& own) { return is_within(own, folder); });
        };
        return is_above(path) ||
               (!plan_.listable.empty() && is_within(path, plan_.listable) && is_folder(path)) ||
               (path.filename() == "package.json" && is_above(path.parent_path()));
    }

    /// The file in the real home for which one in the private home stands in.
    std::optional<fs::path> real_twin_of(std::string_view path) const {
        const auto home = plan_.private_folder.empty() ? "" : concat(plan_.private_folder, "/home/");
        return !home.empty() && path.starts_with(home)
                   ? std::optional(normal_path(std::string(path.substr(home.size())), plan_.home))
                   : std::nullopt;
    }

    static bool is_startup_file(const fs::path& path) {
        return is_one_of(path.filename().native(), {".bashrc", ".bash_profile", ".bash_login", ".profile",
                                                    ".zshrc", ".zshenv", ".zprofile", "config.fish"}) ||
               contains(path.native(), "/.config/autostart/") || contains(path.native(), "/.config/systemd/");
    }

private:
    const plan& plan_;
    std::vector<fs::path> readable_;
};

} // namespace cruft::sandbox
