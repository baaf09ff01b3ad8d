#pragma once

#include <cruft/trust/checks/programs.hpp>
#include <cruft/trust/checks/scripts.hpp>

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
std::vector<command_provider> command_providers(const graph& tree, Lookup installed_bins) {
    std::vector<bool> is_direct(tree.size());
    std::set<std::string, std::less<>> folders;
    for (package_id id = 0; id < tree.size(); ++id) {
        if (tree.member_of(id) == nullptr)
            continue;
        folders.insert((fs::path(tree[id].folder) / "node_modules/").native());
        is_direct[id] = true;
        for (const auto& link : tree[id].dependencies)
            is_direct[link.target] = true;
    }
    const bool hoists_all = tree.lock.format.hoists_commands;
    std::vector<command_provider> providers;
    for (package_id id = 1; id < tree.size(); ++id) {
        const std::string_view folder = tree[id].folder;
        const bool is_at_top =
            folders.contains(folder.substr(0, folder.size() - after_last(folder, "node_modules/").size()));
        if (!is_direct[id] && (!hoists_all || tree[id].claims_bundled) && !is_at_top &&
            tree[id].origin != source::local)
            continue;
        auto bins = tree[id].bins;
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
    return std::ranges::count(entry.dependencies, other, &edge::target) != 0;
}

/// Whether both are named after the same tool, as `nuxt` and `@nuxt/cli` are. Anyone can add a dependency,
/// but a direct one's name is the user's choice.
inline bool is_wrapper_of(const package& entry, package_id other_id, const package& other) {
    const auto family = [](std::string_view name) { return before_any(without_prefix(name, "@"), "/-"); };
    return depends_on(entry, other_id) && family(entry.name) == family(other.name);
}

/// A dependency that another has asked for runs in that one's command anyway. Of two direct ones, the one
/// that is named after the command has it.
inline bool may_share(const graph& tree, const command_provider& one, const command_provider& direct,
                      const std::string& command) {
    const auto &entry = tree[one.id], &owner = tree[direct.id];
    const bool is_same_package =
        entry.origin == source::registry && owner.origin == source::registry && entry.name == owner.name;
    return is_same_package || depends_on(owner, one.id) ||
           (one.is_direct && is_named_after(entry, command)) ||
           (one.is_direct && is_wrapper_of(entry, direct.id, owner));
}

} // namespace detail

/// What is known of the programs of this machine.
struct present_programs {
    std::function<bool(const std::string& name)> is_systems;
    /// Whether PATH has a command of that name from anyone else. Empty unless the install is global.
    std::function<bool(const std::string& name, const package& entry)> is_anothers{};

    /// Some managers keep all global packages in one tree. Those that stay as they are were accepted earlier.
    std::function<bool(const package& entry)> stays{};

    bool is_global() const { return static_cast<bool>(is_anothers); }
};

/// In a global install the user has typed each direct dependency, and may so upgrade or remove cruft itself.
inline std::vector<takeover> find_takeovers(const graph& tree, const std::vector<command_provider>& providers,
                                            const present_programs& programs) {
    std::multimap<std::string, const command_provider*> direct;
    for (const auto& each : providers)
        if (each.is_direct)
            for (const auto& name : each.bins)
                direct.emplace(lowercase(name), &each);
    std::vector<takeover> found;
    for (const auto& each : providers) {
        const auto& entry = tree[each.id];
        if (tree.member_of(each.id) == nullptr && !(programs.is_global() && programs.stays(entry)))
            for (const auto& command : each.bins) {
                const auto name = lowercase(command); // Some file systems ignore case.
                if (entry.origin == source::registry && !entry.bundled_in &&
                    is_rightful_provider(entry.name, name))
                    continue;
                const bool gets_on_path =
                    programs.is_global() && (each.is_direct || entry.folder == "node_modules/" + entry.name);
                if (gets_on_path && is_own_command(entry.name, name))
                    continue;
                const auto is_taken = [&] {
                    return programs.is_systems(command) ||
                           (gets_on_path && programs.is_anothers(command, entry));
                };
                const auto [first, last] = direct.equal_range(name);
                const auto owner = std::find_if(first, last, [&](const auto& other) {
                    return other.second != &each && !detail::may_share(tree, each, *other.second, name);
                });
                if (is_well_known_program(name) || (!detail::is_named_after(entry, name) && is_taken()))
                    found.push_back({each.id, command, std::nullopt});
                else if (owner != last)
                    found.push_back({each.id, command, owner->second->id});
            }
    }
    return found;
}

/// One risk for each package. Only an approval that is pinned counts: a later release of a package whose
/// script is trusted could bring any command.
inline std::vector<risk> takeover_risks(const graph& tree, const std::vector<takeover>& takeovers,
                                        const script_facts& facts) {
    std::map<package_id, strings> told;
    for (const auto& [id, command, from] : takeovers)
        told[id].push_back(concat("its command \"", command, "\" would run in the place of ",
                                  from ? concat("that of ", tree.subject(*from)) : "the program"));
    std::vector<risk> risks;
    for (const auto& [id, reasons] : told) {
        const auto word = facts.advice.word_for(tree, id);
        auto& found = risks.emplace_back(risk_at(
            tree, id,
            {.kind = risk_kind::command_takeover,
             .severity = severity::high,
             .reason = join(reasons, "; "),
             .next_action = "remove it; or if it rightly has that name: " + facts.advice.for_words({word})}));
        if (!facts.is_mismatched(tree, id) && matches_for(facts.decisions, tree, id).pin_allowed)
            found.waived = waiver::approved;
    }
    return risks;
}

inline std::vector<risk> command_risks(const graph& tree, const script_facts& facts,
                                       const present_programs& programs) {
    const auto providers = command_providers(tree, [&](package_id id) {
        const auto& found = facts.survey[id];
        return found ? found->bins : strings();
    });
    return takeover_risks(tree, find_takeovers(tree, providers, programs), facts);
}

} // namespace cruft::trust
