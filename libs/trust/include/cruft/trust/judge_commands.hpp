#pragma once

#include <cruft/trust/judge_scripts.hpp>
#include <cruft/trust/programs.hpp>

// The risk `command-takeover`. A project's scripts find the commands in node_modules/.bin before any other,
// so a package that has no script at all can run, by bringing a command under a name that they call.
namespace cruft::trust {

/// A package whose commands are linked where the project's scripts look.
struct command_provider {
    package_id id;
    strings bins;
    bool is_direct;
};

struct takeover {
    package_id id;
    std::string command;
    std::optional<package_id> from; ///< The direct dependency whose command it is, if it is no program's.
};

/// `installed_bins` gives the commands that a package's own files declare.
template <class Lookup>
std::vector<command_provider> command_providers(const tree& packages, Lookup installed_bins) {
    std::vector<bool> is_direct(packages.size());
    strings folders;
    for (package_id id = 0; id < packages.size(); ++id) {
        if (packages.member_of(id) == nullptr)
            continue;
        folders.push_back((fs::path(packages[id].place) / "node_modules/").native());
        is_direct[id] = true;
        for (const auto& link : packages[id].dependencies)
            is_direct[link.target] = true;
    }
    using enum npm::lockfile_format;
    const bool hoists_all = packages.lock.format == yarn_classic || packages.lock.format == bun;
    std::vector<command_provider> providers;
    for (package_id id = 1; id < packages.size(); ++id) {
        const std::string_view place = packages[id].place;
        const bool is_at_top =
            includes(folders, place.substr(0, place.size() - after_last(place, "node_modules/").size()));
        if (!is_direct[id] && (!hoists_all || packages[id].is_in_archive) && !is_at_top &&
            packages[id].from != source::local)
            continue;
        auto bins = packages[id].bins;
        for (const auto& name : installed_bins(id))
            add_once(bins, name);
        if (!bins.empty())
            providers.push_back({id, std::move(bins), is_direct[id]});
    }
    return providers;
}

namespace detail {

inline bool is_named_after(const package& entry, std::string_view command) {
    const auto letters = [](std::string_view text) {
        auto result = lowercase(text);
        std::erase_if(result, [](char c) { return !is_alphanumeric(c); });
        return result;
    };
    return letters(entry.name) == letters(command);
}

inline bool depends_on(const package& entry, package_id other) {
    return std::ranges::count(entry.dependencies, other, &npm::edge::target) != 0;
}

/// Whether both are named after the same tool, as `nuxt` and `@nuxt/cli` are. Anyone can add a dependency,
/// but a direct one's name is the user's choice.
inline bool is_wrapper_of(const package& entry, package_id other_id, const package& other) {
    const auto family = [](std::string_view name) { return before_any(without_prefix(name, "@"), "/-"); };
    return depends_on(entry, other_id) && family(entry.name) == family(other.name);
}

/// A dependency that another has asked for runs in that one's command anyway. Of two direct ones, the one
/// that is named after the command has it.
inline bool may_share(const tree& packages, const command_provider& one, const command_provider& direct,
                      const std::string& command) {
    const auto &entry = packages[one.id], &owner = packages[direct.id];
    const bool is_same_package =
        entry.from == source::registry && owner.from == source::registry && entry.name == owner.name;
    return is_same_package || depends_on(owner, one.id) ||
           (one.is_direct && is_named_after(entry, command)) ||
           (one.is_direct && is_wrapper_of(entry, direct.id, owner));
}

} // namespace detail

inline std::vector<takeover> find_takeovers(const tree& packages,
                                            const std::vector<command_provider>& providers) {
    std::multimap<std::string, const command_provider*> direct;
    for (const auto& each : providers)
        for (const auto& name : each.is_direct ? each.bins : strings())
            direct.emplace(lowercase(name), &each);
    std::vector<takeover> found;
    for (const auto& each : providers) {
        const auto& entry = packages[each.id];
        for (const auto& command : packages.member_of(each.id) == nullptr ? each.bins : strings()) {
            const auto name = lowercase(command); // Some file systems ignore case.
            if (entry.from == source::registry && !entry.bundled_in && is_rightful_provider(entry.name, name))
                continue;
            const auto [first, last] = direct.equal_range(name);
            const auto owner = std::find_if(first, last, [&](const auto& other) {
                return other.second != &each && !detail::may_share(packages, each, *other.second, name);
            });
            if (is_well_known_program(name) ||
                (!detail::is_named_after(entry, name) && is_system_program(command)))
                found.push_back({each.id, command, std::nullopt});
            else if (owner != last)
                found.push_back({each.id, command, owner->second->id});
        }
    }
    return found;
}

/// One risk for each package. Only an approval that is pinned counts: a later release of a package whose
/// script is trusted could bring any command.
inline std::vector<risk> takeover_risks(const tree& packages, const std::vector<takeover>& takeovers,
                                        const approvals& given, const std::set<package_id>& impostors,
                                        bool is_global) {
    std::map<package_id, strings> told;
    for (const auto& [id, command, from] : takeovers)
        told[id].push_back(concat("its command \"", command, "\" would run in the place of ",
                                  from ? concat("that of ", packages.subject(*from)) : "the program"));
    std::vector<risk> risks;
    for (const auto& [id, reasons] : told) {
        const auto word = approval_word(packages, id);
        auto& found = risks.emplace_back(packages.risk_at(
            id, {risk_kind::command_takeover, severity::high}, join(reasons, "; "),
            "remove it; or if it rightly has that name: " + approve_command({word}, is_global)));
        if (!impostors.contains(answerable_for(packages, id)) && has_pinned_approval(given, packages, id))
            found.rated.waived = waiver::approved;
    }
    return risks;
}

inline void judge_commands(const tree& packages, const script_evidence& facts, report& result) {
    const auto providers = command_providers(
        packages, [&](package_id id) { return facts.survey[id] ? facts.survey[id]->bins : strings(); });
    std::ranges::move(takeover_risks(packages, find_takeovers(packages, providers), facts.given,
                                     facts.impostors, facts.install && facts.install->is_global),
                      std::back_inserter(result.risks));
}

} // namespace cruft::trust
