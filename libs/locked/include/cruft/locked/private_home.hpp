#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/manager_traits/traits.hpp>

namespace cruft::locked {

/// What a tool has stored in a run's private home, as `~/.NAME` or `~/.config/NAME`. What Node, git and the
/// managers put there is left out.
inline strings stored_in(const fs::path& home) {
    constexpr std::size_t most = 8;
    strings places;
    walk_tree(
        home, {[&](const fs::path& path, entry_kind kind, int) {
            const auto relative = path.lexically_relative(home).native();
            const auto name = without_prefix(after_last(relative, "/"), ".");
            if (is_one_of(relative, {".config", ".local", ".local/share", ".local/state"}))
                return next_step::enter;
            const auto is_no_file = [](const fs::path&, entry_kind inner, int) {
                return inner == entry_kind::file ? next_step::stop : next_step::enter;
            };
            if (!name.starts_with("gitconfig") && !is_one_of(name, {"node_repl_history", "pki", "cache"}) &&
                !manager_traits::has<&manager_traits::traits::commands>(name) &&
                (kind == entry_kind::file || (kind == entry_kind::folder && !walk_tree(path, {is_no_file}))))
                places.push_back("~/" + relative);
            return places.size() < most ? next_step::skip : next_step::stop;
        }});
    return places;
}

} // namespace cruft::locked
