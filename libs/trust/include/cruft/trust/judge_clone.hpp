#pragma once

#include <cruft/npm/installed.hpp>
#include <cruft/shim/resolve.hpp>
#include <cruft/trust/gate.hpp>
#include <cruft/trust/judge_advisories.hpp>

// To build a git dependency, npm installs that one's own dependencies, development ones too, in a clone. They
// are in no lockfile of the project's, and so are looked up there, before the first script of theirs or the
// clone's.
namespace cruft::trust {

/// Why the clone's scripts may not run; empty if they may.
inline std::string objection_to_clone(const gate& rules, const fs::path& clone) {
    std::set<npm::release> installed;
    npm::for_each_installed(clone / "node_modules", [&](const fs::path& folder) {
        const auto content = npm::installed_manifest(folder);
        // A package can claim any name, but not the folder that it was asked for under.
        for (const auto& name : content&& npm::version::parse(content->version)
                                    ? strings{content->name, npm::folder_name(folder)}
                                    : strings())
            if (npm::is_package_name(name))
                installed.insert({name, content.value().version});
    });
    if (installed.empty())
        return "";
    const std::vector releases(installed.begin(), installed.end());
    const auto program = shim::real_program("npm");
    const auto hidden = find_private_scopes(npm::config::load({}, rules.root, program), rules.root, program);
    const auto answer = look_up(rules.advisories, releases, hidden);
    const auto decisions = load_trust_file(rules.root);
    for (std::size_t i = 0; i < releases.size(); ++i)
        for (const auto& hit : answer.found.matches[i])
            if (const auto ignored = ignore_entry_for(hit.about, decisions);
                hit.about.malicious && !(ignored && ignored->holds_at(now())))
                return concat("its build needs ", releases[i].label(), ", which is known malware (",
                              hit.about.id, ')');
    if (rules.needs_complete_checks && !answer.found.problem.empty())
        return concat("what its build needs could not be looked up: ", answer.found.problem);
    return "";
}

} // namespace cruft::trust
