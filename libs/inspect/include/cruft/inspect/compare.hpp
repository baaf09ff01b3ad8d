#pragma once

#include <cruft/inspect/targets.hpp>

// What is new in a release, and which of that deserves a stop. These are pure functions. Read `compare`
// first.
namespace cruft::inspect {

struct comparison {
    behaviours suspicious{}; ///< New, and deserving a stop. What was observed comes first.
    behaviours added{};      ///< The rest of what is new.
    behaviours kept{};       ///< Alarming, and the earlier release did it too.
};

namespace detail {

/// With no less cause for alarm. What is now done by itself is new, though the code could always do it.
inline bool was_known(const behaviour& found, const behaviours& earlier) {
    return std::ranges::any_of(earlier, [&](const behaviour& old) {
        return old.is_like(found) && old.level >= found.level &&
               (!found.was_observed ||
                (old.was_observed && (old.when == found.when || found.when == occasion::command)));
    });
}

/// A manager's settings are no credential to speak of.
inline bool has_ability(const behaviours& all, ability wanted) {
    return std::ranges::any_of(all, [&](const behaviour& each) {
        return each.needs() == wanted && (wanted != ability::credentials || each.level != alarm::never);
    });
}

inline bool deserves_stop(const behaviour& found, const behaviours* earlier) {
    if (found.level == alarm::always || earlier == nullptr)
        return found.level == alarm::always;
    if (found.level == alarm::if_new ||
        (found.level == alarm::if_ability_is_new && !has_ability(*earlier, found.needs())))
        return true;
    // Most worms have come as a first install script that reaches out.
    const bool reaches_out = found.what == action::names_host || found.what == action::has_native_file ||
                             (found.needs() == ability::credentials && found.level != alarm::never);
    return found.when == occasion::install && reaches_out && !has_ability(*earlier, ability::install);
}

/// A package that could reach nothing, and now can both find something and send it.
inline bool has_gained_means(const behaviours& now, const behaviours& earlier) {
    const auto takes = [](const behaviour& each) {
        return each.what == action::reads_secret_variable || each.what == action::reads_environment ||
               each.what == action::packs_environment || each.what == action::names_credential;
    };
    return !has_ability(earlier, ability::network) && !has_ability(earlier, ability::processes) &&
           has_ability(now, ability::network) && std::ranges::any_of(now, takes) &&
           std::ranges::none_of(earlier, takes);
}

/// What one file takes, another can send.
inline bool can_be_sent(const behaviour& found, const behaviours& now, const behaviours* earlier) {
    const auto is_new_host = [&](const behaviour& each) {
        return each.what == action::names_host && (earlier == nullptr || !was_known(each, *earlier));
    };
    const bool is_loot =
        found.what == action::packs_environment ||
        (earlier != nullptr && found.what == action::names_credential && found.target.starts_with('~'));
    return is_loot && std::ranges::any_of(now, is_new_host);
}

} // namespace detail

/// A service's own client reads that service's credentials, as aws-sdk reads `~/.aws`. It still may not send
/// them.
inline behaviours without_own_service(behaviours all, std::string_view package_name) {
    const auto service = before_any(without_prefix(package_name, "@"), "/-._");
    if (service.size() < 3 || is_one_of(service, {"ssh", "git", "env", "config", "local", "bash"}))
        return all;
    for (auto& each : all)
        if ((each.what == action::names_credential || each.what == action::reads_credential) &&
            without_prefix(without_prefix(credential_store_of(each.target), ".config/"), ".")
                .starts_with(service))
            each.level = alarm::never;
    return all;
}

/// `earlier` is null if there is no release to compare with. Then all is new, and only what no honest package
/// does deserves a stop.
inline comparison compare(const behaviours& now, const behaviours* earlier) {
    comparison result;
    const bool has_gained_means = earlier != nullptr && detail::has_gained_means(now, *earlier);
    for (const auto& each : now) {
        if (earlier != nullptr && detail::was_known(each, *earlier)) {
            if (each.level == alarm::always)
                result.kept.push_back(each);
            continue;
        }
        const bool stops = detail::deserves_stop(each, earlier) || detail::can_be_sent(each, now, earlier) ||
                           (has_gained_means && each.what == action::uses_network);
        (stops ? result.suspicious : result.added).push_back(each);
    }
    for (auto* list : {&result.suspicious, &result.added})
        std::ranges::stable_sort(*list, std::greater(), [](const behaviour& each) {
            return std::tuple(each.was_observed, each.level, each.needs() == ability::credentials);
        });
    return result;
}

} // namespace cruft::inspect
