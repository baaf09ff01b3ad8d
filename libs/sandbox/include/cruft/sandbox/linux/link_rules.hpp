#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/sandbox/linux/link_names.hpp>
#include <cruft/sandbox/linux/write_guard.hpp>

namespace cruft::sandbox::kernel {

/// Which links a run may leave in its project. A manager that packs, publishes or installs
/// follows them with the user's rights, possibly while the run lasts.
///
/// A link's text must go up first and then only down. A link on the way down leads at worst to a program,
/// or is one of the user's. What a link comes to lead to by way of those, `link_watch` finds when the run
/// ends.
class link_rules {
public:
    link_rules(const plan& wanted, const file_rules& rules, write_guard& guard)
        : plan_(wanted), rules_(rules), guard_(guard) {}

    /// Is called before a link is made or moved.
    std::function<void()> before_change = [] {};

    bool permit(const fs::path& link, const fs::path& text) {
        before_change();
        const bool is_permitted = is_left_to_sweep() || !is_with_project(link) || may_lead(link, text) ||
                                  removed_.contains({link.native(), text.native()});
        if (!is_permitted)
            guard_.note_refused_link(link, text);
        return is_permitted;
    }

    /// One of the user's links may be put back, as git does around a stash.
    void before_removal(const fs::path& link) {
        constexpr std::size_t most = 1000;
        if (is_left_to_sweep() || !is_with_project(link) || lies_among_packages(link.native()) ||
            removed_.size() == most)
            return;
        if (const auto text = fs::read_symlink(link); !may_lead(link, text)) {
            before_change();
            removed_.emplace(link.native(), text.native());
        }
    }

    /// For a link, or for those in a folder.
    bool permit_move(const fs::path& from, const fs::path& to) {
        if (!is_with_project(to))
            return true;
        if (is_link(from))
            return permit(to, fs::read_symlink(from));
        bool is_whole = true;
        const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
            if (kind == entry_kind::link)
                before_change();
            // In a folder that is only renamed, each still leads as far up and down as it did.
            const bool is_refused = kind == entry_kind::link && from.parent_path() != to.parent_path() &&
                                    !permit(to / path.lexically_relative(from), fs::read_symlink(path));
            return is_refused ? next_step::stop : next_step::enter;
        };
        return is_left_to_sweep() || !is_folder(from) ||
               (walk_tree(from, {on_entry, [&](const fs::path&) { is_whole = false; }}) &&
                (is_whole || from.parent_path() == to.parent_path()));
    }

private:
    bool is_with_project(const fs::path& path) const {
        return rules_.is_supervised(path) && !is_within_any(path, plan_.supervised_for_cruft);
    }

    /// Such a run may make any link, and those that lead out are removed when it ends.
    bool is_left_to_sweep() const {
        return (plan_.asked.removes_links_out && !plan_.asked.everyday) ||
               plan_.asked.chosen != profile::workspace;
    }

    /// By name, since any step before the last may yet be swapped for a link.
    bool may_pass_protected_path(const std::vector<std::string_view>& steps) {
        const auto is_guarded = [&](std::string_view step) { return guard_.paths.has_listed_name(step); };
        const auto hides_folder = [&](std::string_view step) {
            return plan_.asked.granted.hides_credentials &&
                   (secrets::may_hold_credentials(step) || secrets::names_credentials(step));
        };
        return !steps.empty() && (std::ranges::any_of(steps, hides_folder) ||
                                  std::any_of(steps.begin() + 1, steps.end(), is_guarded));
    }

    bool may_lead(const fs::path& link, const fs::path& text) {
        const auto steps = split(text.native(), '/');
        const auto first_down = std::ranges::find_if(steps, [](std::string_view step) {
            return !is_one_of(step, {"", ".", ".."});
        });
        if (std::find(first_down, steps.end(), "..") != steps.end())
            return false;
        const auto named = normal_path(text, link.parent_path());
        const auto name = named.filename().native(), own_name = link.filename().native();
        if (includes(steps, ".git") || may_hold_tokens(named) || protected_part(text.native()) ||
            (secrets::names_credentials(name) &&
             (!plan_.emptied.empty() || !plan_.env_folders.empty() || !secrets::names_credentials(own_name))))
            return false;
        // Only a link of such a name may lead to a program of the user's, also by way of another that is made
        // later.
        if (is_interpreter_name(name) && !is_interpreter_name(own_name))
            return false;
        if (is_written_by_manager(link) ||
            (own_name == "node_modules" && (name != own_name || !is_with_project(named))))
            return false;
        if (!is_with_project(named))
            return is_program_outside(link, named);
        // One of the user's own links may lie on the way.
        boost::system::error_code unreachable;
        const auto resolved = fs::weakly_canonical(named, unreachable);
        const auto target = unreachable ? named : normal_path(resolved, "/");
        if (unreachable.value() == EACCES || may_pass_protected_path({first_down, steps.end()}))
            return false;
        if (!is_with_project(target))
            return is_program_outside(link, target);
        return std::ranges::all_of(std::array{named, target}, [&](const fs::path& path) {
            return rules_.may_read(path) && !guard_.paths.rule_on(path, change::set_attributes).forbidden_by;
        });
    }

    bool is_program_outside(const fs::path& link, const fs::path& target) const {
        return (rules_.may_read(target) || is_within_any(target, system_paths())) &&
               !rules_.may_write(target) && !is_within_any(target, {"/proc", "/sys", "/dev"}) &&
               is_link_to_program(link, target);
    }

    const plan& plan_;
    const file_rules& rules_;
    write_guard& guard_;
    std::set<std::pair<std::string, std::string>> removed_; ///< Each with its text.
};

} // namespace cruft::sandbox::kernel
