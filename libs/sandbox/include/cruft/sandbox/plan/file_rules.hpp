#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/protection/protection.hpp>
#include <cruft/sandbox/report/denial.hpp>
#include <cruft/secrets/paths.hpp>

#include <fnmatch.h>

namespace cruft::sandbox {

/// What a plan says of a path, and how a refusal of it is told. Paths are absolute and free of links.
class file_rules {
public:
    /// `devices` may be read besides what the plan lists.
    file_rules(const plan& wanted, std::vector<fs::path> devices)
        : plan_(wanted), readable_(std::move(devices)) {
        readable_.insert(readable_.end(), wanted.readable.begin(), wanted.readable.end());
        if (!wanted.unreadable.empty())
            resolve_readable();
        for (const auto* tops : {&std::as_const(readable_), &wanted.writable})
            std::ranges::copy_if(*tops, std::back_inserter(opened_), [&](const fs::path& top) {
                return std::ranges::any_of(wanted.unreadable,
                                           [&](const fs::path& inner) { return is_within(inner, top); });
            });
        if (wanted.supervises_project_reads())
            opened_.push_back(wanted.asked.project);
        for (const auto& path : wanted.writable)
            if (wanted.asked.is_outside_project() &&
                (path != wanted.asked.project || includes(wanted.asked.granted.write, path)))
                new_folders_.push_back(path);
    }

    bool is_hidden(const fs::path& path) const {
        return is_within_any(path, plan_.asked.granted.hidden) || is_hidden_credential(path);
    }
    bool is_supervised(const fs::path& path) const {
        return is_within_any(path, plan_.supervised) && !is_beside_new_folders(path) &&
               (plan_.private_folder.empty() || !is_within(path, plan_.private_folder)) &&
               (!plan_.asked.everyday || plan_.asked.everyday->cache.empty() ||
                !is_within(path, plan_.asked.everyday->cache));
    }

    /// Whether Landlock may lack a rule for what lies there, though it may be read.
    bool is_opened_by_supervisor(const fs::path& path) const {
        return plan_.is_opened_on_demand(path) ||
               (is_within_any(path, opened_) && !is_within_any(path, {"/proc", "/sys", "/dev"}));
    }

    /// Whether it reads without its tokens. Settings that get one during the run have a Landlock rule
    /// already, so a program that races the supervisor could read those.
    bool is_redacted(const fs::path& path) const {
        return includes(plan_.redacted, path) ||
               (plan_.asked.everyday && may_hold_tokens(path) && is_supervised(path) &&
                !lies_among_packages(path.native()) && !is_granted_itself(path, plan_.asked.granted) &&
                has_tokens(path));
    }

    /// Such a one is redacted too, but git may add to it or replace it.
    bool is_reflog_with_login(const fs::path& path) const { return includes(plan_.reflogs, path); }

    bool holds_private_folder(const fs::path& folder) const {
        return !plan_.private_folder.empty() && is_within(plan_.private_folder, folder);
    }

    bool holds_secrets(const fs::path& folder) const {
        const auto is_inside = [&](const fs::path& file) { return is_within(file, folder); };
        return std::ranges::any_of(plan_.redacted, is_inside) ||
               std::ranges::any_of(plan_.emptied, is_inside) || plan_.is_emptied(folder) ||
               std::ranges::any_of(plan_.env_folders, is_inside) ||
               (plan_.asked.granted.hides_credentials && secrets::may_hold_credentials(folder.native()));
    }

    /// The program has just made this, or moved it here.
    void note_own(const fs::path& path) {
        constexpr std::size_t most = 256;
        if (is_new_project_folder(path))
            new_folders_.push_back(path);
        // It is held open, or a file of the user's could get its number.
        if (const auto status =
                is_hidden_credential(path) && own_.size() < most ? link_status_of(path) : std::nullopt)
            own_.emplace(std::pair(status->st_dev, status->st_ino),
                         descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)));
    }

    /// The user may later give its name to a folder of their own.
    void forget_own(const fs::path& path) {
        if (is_new_project_folder(path))
            std::erase(new_folders_, path);
    }

    bool is_new_project_folder(const fs::path& path) const {
        return plan_.asked.is_outside_project() && path.parent_path() == plan_.asked.project &&
               !is_within_any(path, plan_.asked.granted.write);
    }

    /// Outside a project, a scaffolder may make one. Nothing that the user's shell or tools obey has such a
    /// name.
    bool may_make_project(const fs::path& folder) const {
        const auto name = folder.filename().native();
        const auto is_inside = [&](const fs::path& each) { return is_within(each, folder); };
        return plan_.asked.is_outside_project() && plan_.asked.granted.allows_new_settings &&
               folder.parent_path() == plan_.asked.project &&
               !contains(without_prefix(folder.native(), plan_.home.native()), "/.") &&
               !is_one_of(name,
                          {"bin", "sbin", "lib", "go", "snap", "node_modules", "perl5", "miniconda3"}) &&
               lowercase(name) != "package.json" && !protected_part(name) &&
               !manager_traits::has<&manager_traits::traits::lockfiles>(name) &&
               std::ranges::none_of(process::search_path(), is_inside) &&
               std::ranges::none_of(shell_files("/nonexistent"), is_inside);
    }

    /// Whether it lies in what is writable. Below a supervised path, `protection` has the last word.
    bool may_write(const fs::path& path) const {
        return is_within_any(path, plan_.writable) && !is_hidden(path) && !is_beside_new_folders(path);
    }

    bool may_read(const fs::path& path) const {
        return !is_hidden(path) && !is_unreadable(path) && !plan_.hides_as_draft(path) &&
               !contains(path.native(), draft_of_supervisor) &&
               (plan_.reads_everything() ||
                (is_within_any(path, plan_.writable) && !is_beside_new_folders(path)) ||
                is_within_any(path, readable_) || plan_.is_opened_on_demand(path) ||
                (resolve_readable() && is_within_any(path, readable_)));
    }

    denial denied_read(const fs::path& path) const {
        const bool can_be_granted =
            !is_hidden(path) && !path.native().starts_with("/proc/") && is_safe_to_offer(path);
        const auto& project = plan_.asked.project;
        const bool is_in_folder_above =
            !plan_.asked.is_outside_project() && is_within(project, path.parent_path());
        // A server would otherwise need a grant for each page.
        const auto wanted =
            is_within(path, project) && is_bare_folder(project)
                ? project
                : package_of_entry_around(path).value_or(others_packages_around(path).value_or(path));
        return {.kind = access::read,
                .target = path.native(),
                .allowed_by =
                    can_be_granted ? std::optional(remedy{"allow-read", wanted.native()}) : std::nullopt,
                .is_credential = is_credential(path),
                .is_minor = !is_credential(path) &&
                            ((is_in_folder_above && path.filename().native().starts_with('.')) ||
                             is_tools_own(path) || is_bare_folder(path) || is_certificate(path) ||
                             is_within_any(path, {"/etc", "/usr", "/var", "/run", "/opt", "/dev"}))};
    }

    /// What a write needs the right to: the file, the folder that it lies in, or a folder that is yet to be
    /// made.
    enum class write_scope { file, parent, new_folder };

    denial denied_write(const fs::path& path, write_scope scope) const {
        const auto needed = scope == write_scope::parent ? path.parent_path() : path;
        const bool can_be_granted = !is_hidden(path) && !is_credential(path) && is_safe_to_offer(needed) &&
                                    !is_startup_file(path) && path.filename() != ".gitconfig" &&
                                    !is_within(path, "/dev/pts") &&
                                    !is_within_any(path, {plan_.home / "bin", plan_.home / "node_modules"}) &&
                                    !includes(process::search_path(), path.parent_path());
        const auto value = concat(needed, scope == write_scope::new_folder ? "/" : "");
        return {.kind = access::write,
                .target = path.native(),
                .allowed_by = can_be_granted ? std::optional(remedy{"allow-write", value}) : std::nullopt,
                .is_credential = !path.native().ends_with("_history") && is_credential(path),
                .is_minor = is_tools_own(path)};
    }

    denial denied_change(const fs::path& path, const fs::path& guard) const {
        const auto holds_crufts_own = [&](const fs::path& own) {
            return is_within(real_path(own).value_or(own), guard);
        };
        const bool can_be_granted =
            !includes(plan_.protection.always_protected, guard) &&
            std::ranges::none_of(crufts_own_paths(), holds_crufts_own) && guard.filename() != ".git" &&
            (guard.filename() != "package.json" || lies_among_packages(guard.native())) &&
            !temporary_folder::is_name_of_one(guard.filename().native()) &&
            !contains(guard.native(), "/.cruft") && !protection::is_part_of_repository(guard);
        // husky's stubs are what confines its hooks, so a grant for the hooks leaves them protected.
        const auto& wanted =
            guard.filename() == ".husky" && is_within(path, guard / "_") ? guard / "_" : guard;
        return {.kind = access::write,
                .target = path.native(),
                .allowed_by =
                    can_be_granted ? std::optional(remedy{"allow-write", wanted.native()}) : std::nullopt,
                .is_protected = true};
    }

    static bool is_certificate(const fs::path& path) {
        return is_one_of(path.extension().native(), {".pem", ".crt", ".cer"}) && is_file(path) &&
               secrets::is_public_certificate(read_head(path, 1U << 20));
    }

    bool is_credential(const fs::path& path) const {
        if (path.extension() == ".pem" && is_certificate(path))
            return false;
        if (is_within_any(path, plan_.unmarked_credentials))
            return true;
        // A package's own keys and certificates are public, and the project's place says nothing of its
        // files.
        const auto& project = plan_.asked.project;
        if (!project.empty() && is_within(path, project) && !is_beside_new_folders(path)) {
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
            return contains(path.native(), "/__pycache__") || is_probe_of_manager(path);
        const auto is_above = [&](const fs::path& folder) {
            return std::ranges::any_of(plan_.writable,
                                       [&](const fs::path& own) { return is_within(own, folder); });
        };
        return (is_above(path) && !is_bare_folder(path)) ||
               (!plan_.listable.empty() && is_within(path, plan_.listable) && is_folder(path)) ||
               (path.filename() == "package.json" && is_above(path.parent_path()));
    }

    /// A manager tries every folder above the project as a place for its store.
    static bool is_probe_of_manager(const fs::path& path) {
        return std::ranges::any_of(manager_traits::every<&manager_traits::traits::written_anywhere>(),
                                   [&](std::string_view pattern) {
                                       return ::fnmatch(std::string(pattern).c_str(), path.filename().c_str(),
                                                        0) == 0;
                                   });
    }

    /// The file in the real home for which one in the private home stands in.
    std::optional<fs::path> real_twin_of(std::string_view path) const {
        const auto home = plan_.private_folder.empty() ? "" : concat(plan_.private_folder, "/home/");
        return !home.empty() && path.starts_with(home)
                   ? std::optional(normal_path(std::string(path.substr(home.size())), plan_.home))
                   : std::nullopt;
    }

    static bool is_startup_file(const fs::path& path) {
        return is_one_of(path.filename().native(),
                         {".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv",
                          ".zprofile", ".zlogin", ".zlogout", ".bash_aliases", ".bash_logout", ".vimrc",
                          ".tmux.conf", "config.fish"}) ||
               std::ranges::any_of(std::array{"/.config/autostart/", "/.config/systemd/", "/.config/fish/",
                                              "/.bashrc.d/", "/.local/bin/", "/.vim/", "/.config/nvim/"},
                                   [&](const char* folder) { return contains(concat(path, '/'), folder); });
    }

private:
    /// A cache that a tool shares among its runs, and can do without. Root's tools may take the second for
    /// home.
    static bool is_tools_own(const fs::path& path) {
        return path.native().starts_with("/tmp/.") || path.native().starts_with("/usr/local/share/.") ||
               contains(path.native(), "/.cache/cruft");
    }

    /// Adds where their links lead, which few runs need to know. False if that has been done before.
    bool resolve_readable() const {
        if (std::exchange(is_resolved_, true))
            return false;
        for (const auto& path : plan_.readable)
            if (const auto real = includes(plan_.link_free, path) ? path : real_path(path).value_or(path);
                real != path) {
                if (plan_.is_opened_on_demand(path) && !is_within_any(real, system_paths()))
                    opened_.push_back(real);
                readable_.push_back(real);
            }
        return true;
    }

    /// The working directory, where that is no project.
    bool is_bare_folder(const fs::path& path) const {
        return plan_.asked.is_outside_project() && path == plan_.asked.project && is_safe_to_offer(path);
    }

    /// A project's file that is started from outside it needs the rest of that project.
    std::optional<fs::path> package_of_entry_around(const fs::path& path) const {
        if (!plan_.asked.is_outside_project())
            return std::nullopt;
        auto folder = plan_.asked.everyday.value().entry.parent_path();
        while (folder.has_relative_path() && !is_file(folder / "package.json"))
            folder = folder.parent_path();
        return folder.has_relative_path() && is_within(path, folder) && is_safe_to_offer(folder)
                   ? std::optional(folder)
                   : std::nullopt;
    }

    /// A package needs those beside it too.
    std::optional<fs::path> others_packages_around(const fs::path& path) const {
        const fs::path modules = concat(before(path.native(), "/node_modules/"), "/node_modules");
        return plan_.asked.everyday && is_within(path, modules) && !is_within(modules, plan_.asked.project) &&
                       is_safe_to_offer(modules)
                   ? std::optional(modules)
                   : std::nullopt;
    }

    bool is_beside_new_folders(const fs::path& path) const {
        return plan_.asked.is_outside_project() && is_within(path, plan_.asked.project) &&
               !is_within_any(path, new_folders_);
    }

    bool is_hidden_credential(const fs::path& path) const {
        const auto& granted = plan_.asked.granted;
        if (!granted.hides_credentials || !is_within(path, plan_.asked.project) ||
            contains(path.native(), "/.git/") || !is_credential(path) || includes(granted.guarded, path) ||
            is_granted_itself(path, granted))
            return false;
        const auto status = link_status_of(path);
        return status && !own_.contains({status->st_dev, status->st_ino});
    }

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

    /// No one should be led to open a credential, their whole home, a temporary folder, or a folder that
    /// holds a store of them.
    bool is_safe_to_offer(const fs::path& path) const {
        const auto status = status_of(path);
        const bool is_shared = status && (status->st_mode & S_ISVTX) != 0;
        return !is_shared && !plan_.hides_as_draft(path) && !is_within(plan_.home, path) &&
               !is_within(plan_.private_folder, path) && !is_credential(path) &&
               !secrets::may_hold_credentials(path.native());
    }

    const plan& plan_;
    mutable std::vector<fs::path> readable_;
    mutable bool is_resolved_ = false;
    mutable std::vector<fs::path> opened_; ///< The tops of what the supervisor opens.
    std::vector<fs::path> new_folders_;    ///< Outside a project, these and nothing else are writable.
    std::map<std::pair<dev_t, ino_t>, descriptor> own_;
};

} // namespace cruft::sandbox
