#pragma once

#include <cruft/npm/request.hpp>
#include <cruft/trust/approvals.hpp>
#include <cruft/trust/judge_releases.hpp>
#include <cruft/trust/vouched.hpp>

// Choosing what an install has to ask the registry, and asking it.
namespace cruft::trust {

namespace detail {

/// npm fetches from the configured registry whatever a lockfile says is on the default one.
inline bool is_on_foreign_host(const package& entry, const npm::install_request& request) {
    const auto host_of = [](std::string_view url) {
        return lowercase(without_suffix(split_url(url).authority, ":443"));
    };
    const auto& settings = request.settings;
    if (entry.resolved.empty() ||
        host_of(entry.resolved) == host_of(request.npm.registry_for(settings, entry.name)))
        return false;
    return host_of(entry.resolved) != host_of(request.npm.default_registry()) ||
           settings.get("replace-registry-host").value_or("npmjs") != "npmjs" ||
           settings.registry_for(entry.name) != settings.get("registry");
}

inline npm::registry_facts ask_about(const std::set<npm::release>& releases,
                                     const npm::install_request& request) {
    if (request.settings.is_on("offline"))
        return {{}, {}, "offline, so the registry was not asked"};
    return npm::ask_registry(releases, request.settings, [&](const std::string& name) {
        return request.npm.registry_for(request.settings, name);
    });
}

} // namespace detail

/// Asks the registry about what is added, what comes from elsewhere, and what is approved or granted: npm
/// takes an archive from its cache by the hash alone, so an entry with another package's hash would pass
/// those rights on to that.
inline npm::registry_facts judge_by_registry(const tree& packages, const std::vector<package_id>& added,
                                             const npm::install_request& request,
                                             std::chrono::seconds least_age, const approvals& given,
                                             std::set<package_id>& impostors, report& result) {
    vouched_hashes vouched;
    const auto registry_of = [&](package_id id) {
        return without_credentials(request.npm.registry_for(request.settings, packages[id].name));
    };
    std::vector<package_id> foreign, privileged;
    for (package_id id = 0; id < packages.locked_count(); ++id) {
        const auto& entry = packages[id];
        if (entry.from != source::registry || entry.bundled_in)
            continue;
        const bool has_rights =
            result.held.blocks_anything() && !entry.integrity.empty() &&
            (permission_for(given, packages, id).general == stance::approved ||
             !grants_of(given, packages, id).empty() || overruling_of(given, packages, id));
        if (const bool is_foreign = detail::is_on_foreign_host(entry, request);
            (is_foreign || has_rights) && !vouched.has(registry_of(id), entry.label(), entry.integrity))
            (is_foreign ? foreign : privileged).push_back(id);
    }
    auto compared = foreign;
    compared.insert(compared.end(), privileged.begin(), privileged.end());
    auto questions = releases_of(packages, compared);
    const bool checks_ages = least_age.count() > 0;
    for (const auto id : added)
        if (checks_ages || packages[id].scripts == npm::script_flag::present)
            questions.insert(packages[id].as_release());
    auto facts = detail::ask_about(questions, request);
    for (const auto id : judge_hashes(packages, compared, facts, impostors, result))
        vouched.add(registry_of(id), packages[id].label(), packages[id].integrity);
    for (const auto id : foreign)
        if (!vouched.has(registry_of(id), packages[id].label(), packages[id].integrity))
            impostors.insert(id);
    if (checks_ages)
        judge_ages(packages, added, facts, {least_age, now()}, result);
    else
        result.checks.push_back(
            {policy::check_name::release_age, check_status::skipped, 0, 0, "--min-age is 0"});
    return facts;
}

} // namespace cruft::trust
