#pragma once

#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/protection/protection.hpp>
#include <cruft/sandbox/report/denial.hpp>
#include <cruft/secrets/paths.hpp>

namespace cruft::sandbox {

/// What a plan says of a path, and how a refusal of it is told. Paths are absolute and free of links.
class file_rules {
public:
    /// `readable` is the plan's list with its links resolved.
    file_rules(const plan& wanted, std::vector<fs::path> readable)
        : plan_(wanted), readable_(std::move(readable)) {}

    bool is_hidden(const fs::path& path) const { return is_within_any(path, plan_.asked.granted.hidden); }
    bool is_supervised(const fs::path& path) const {
        return is_within_any(path, plan_.supervised) &&
               (plan_.private_folder.empty() || !is_within(path, plan_.private_folder));
    }

    /// Whether it lies in what is writable. Below a supervised path, `protection` has the last word.
    bool may_write(const fs::path& path) const {
        return is_within_any(path, plan_.writable) && !is_hidden(path);
    }

    bool may_read(const fs::path& path) const {
        return !is_hidden(path) && !is_unreadable(path) &&
               (plan_.reads_everything() || is_within_any(path, plan_.writable) ||
                is_within_any(path, readable_));
    }

    denial denied_read(const fs::path& path) const {
        const bool can_be_granted =
            !is_hidden(path) && !path.native().starts_with("/proc/") && is_safe_to_offer(path);
        return {access::read, path.native(),
                can_be_granted ? std::optional(remedy{"allow-read", path.native()}) : std::nullopt,
                is_credential(path)};
    }

    /// What a write needs the right to: the file, the folder that it lies in, or a folder that is yet to be
    /// made.
    enum class write_scope { file, parent, new_folder };

    denial denied_write(const fs::path& path, write_scope scope) const {
        const auto needed =
            scope == write_scope::parent || is_within(path, "/dev/pts") ? path.parent_path() : path;
        const bool can_be_granted = !is_hidden(path) && !is_credential(path) && is_safe_to_offer(needed);
        const auto value = concat(needed, scope == write_scope::new_folder ? "/" : "");
        return {access::write, path.native(),
                can_be_granted ? std::optional(remedy{"allow-write", value}) : std::nullopt,
                !path.native().ends_with("_history") && is_credential(path)};
    }

    denial denied_change(const fs::path& path, const fs::path& guard) const {
        const bool can_be_granted = !includes(plan_.protection.always_protected, guard) &&
                                    guard.filename() != ".git" && !protection::is_part_of_repository(guard);

        return {.kind = access::write,
                .target = path.native(),
                .allowed_by =
                    can_be_granted ? std::optional(remedy{"allow-write", guard.native()}) : std::nullopt,
                .is_protected = true};
    }

    bool is_credential(const fs::path& path) const {
        if (path.extension() == ".pem" && is_file(path) &&
            secrets::is_public_certificate(read_head(path, 1U << 20)))
            return false;
        // A package's own keys and certificates are public, and the project's place says nothing of its
        // files.
        const auto& project = plan_.asked.project;
        if (!project.empty() && is_within(path, project)) {
            const auto inner = path.lexically_relative(project).native();
            return !lies_among_packages(inner) && !secrets::is_env_template(path.filename().native()) &&
                   secrets::is_credential_path(inner);
        }
        return secrets::is_credential_path(path.native(), plan_.home.native());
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
    /// A grant of its own opens a path even inside a withheld folder.
    bool is_unreadable(const fs::path& path) const {
        return std::ranges::any_of(plan_.unreadable, [&](const fs::path& folder) {
            const auto opens = [&](const fs::path& grant) {
                return is_within(grant, folder) && is_within(path, grant);
            };
            return is_within(path, folder) && std::ranges::none_of(plan_.asked.granted.read, opens) &&
                   std::ranges::none_of(plan_.asked.granted.write, opens);
        });
    }

    /// No one should be led to open a credential, their whole home, or a folder that holds a store of them.
    bool is_safe_to_offer(const fs::path& path) const {
        return !is_within(plan_.home, path) && !is_credential(path) &&
               !secrets::may_hold_credentials(path.native());
    }

    const plan& plan_;
    std::vector<fs::path> readable_;
};

} // namespace cruft::sandbox
