#pragma once

#include <cruft/packages/installed.hpp>
#include <cruft/trust/facts/gather.hpp>
#include <cruft/trust/install/script_rules.hpp>

// To build a git dependency, a manager installs that one's own dependencies, development ones too, in a
// clone. They are in no lockfile of the project's, and so are looked up there, before the first script of
// theirs or the clone's.
namespace cruft::trust {

/// Why the clone's scripts may not run; empty if they may.
inline std::string objection_to_clone(const script_rules& rules, const manager& used_manager,
                                      const fs::path& clone) {
    std::set<release> installed;
    for_each_installed(clone / "node_modules", [&](const fs::path& folder) {
        const auto content = installed_manifest(folder);
        if (!content || !version::parse(content->version))
            return;
        // A package can claim any name, but not the folder that it was asked for under.
        for (const auto& name : {content->name, folder_name(folder)})
            if (is_package_name(name))
                installed.insert({name, content->version});
    });
    if (installed.empty())
        return "";
    const std::vector releases(installed.begin(), installed.end());
    auto sources = sources_from_environment(rules.asks_server);
    sources.max_index_age = std::chrono::seconds(rules.max_index_age_seconds);
    const auto answer = look_up(for_project(sources, used_manager, rules.root), releases);
    const auto decided = load_trust_file(rules.root);
    for (std::size_t i = 0; i < releases.size(); ++i)
        for (const auto& hit : answer.found.matches[i])
            if (is_unignored_malware(hit.about, decided, now()))
                return concat("its build needs ", releases[i].label(), ", which is known malware (",
                              hit.about.id, ')');
    if (rules.needs_complete_checks && !answer.found.problem.empty())
        return concat("what its build needs could not be looked up: ", answer.found.problem);
    return "";
}

} // namespace cruft::trust
