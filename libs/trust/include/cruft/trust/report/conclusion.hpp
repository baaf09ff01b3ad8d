#pragma once

#include <cruft/trust/report/report.hpp>

// A report in a sentence or two that name its packages. Read `conclusion_of` first.
namespace cruft::trust {

/// One of the packages into which a tool splits its program, a machine each, and that it publishes at once.
inline bool is_platform_package(const risk& found, const std::vector<risk>& all) {
    const auto name = replace_all(split_name(found.subject).first, "/", "-");
    const auto names_system = [](std::string_view word) {
        return is_one_of(word, {"linux", "linuxmusl", "darwin", "win32", "windows", "android", "freebsd",
                                "openbsd", "netbsd", "sunos", "aix", "openharmony", "wasm32"});
    };
    return found.kind == risk_kind::young_release && !found.via.empty() &&
           std::ranges::any_of(split(name, '-'), names_system) &&
           std::ranges::any_of(all, [&](const risk& other) {
               return other.kind == found.kind && other.subject == found.via.back();
           });
}

inline std::string with_platform_packages(const risk& found, const std::vector<risk>& all) {
    const auto count = std::ranges::count_if(all, [&](const risk& other) {
        return found.kind == risk_kind::young_release && !other.via.empty() &&
               other.via.back() == found.subject && is_platform_package(other, all);
    });
    return count == 0 ? "" : ", with " + counted(static_cast<std::size_t>(count), "platform package");
}

namespace detail {

inline std::string spoken_name(const risk& found) {
    const auto [name, version] = split_name(found.subject);
    return version.empty() ? found.subject : concat(name, ' ', version);
}

/// The risks are of one kind.
inline std::string sentence_about(const std::vector<risk>& risks, const std::vector<risk>& all) {
    constexpr auto predicates = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"reached for a credential", "reached for credentials"},
         {"is known malware", "are known malware"},
         {"behaves suspiciously", "behave suspiciously"},
         {"has a doubtful entry in the lockfile", "have doubtful entries in the lockfile"},
         {"takes over a command", "take over commands"},
         {"has an install script that is not approved", "have install scripts that are not approved"},
         {"has a native addon that is not approved", "have native addons that are not approved"},
         {"has a known vulnerability", "have known vulnerabilities"},
         {"is young", "are young"},
         {"is an unusual release", "are unusual releases"},
         {"comes from git", "come from git"},
         {"comes from a tarball", "come from tarballs"},
         {"is not pinned to a version or a range", "are not pinned to a version or a range"}});
    static_assert(predicates.size() == names_of(risk_kind{}).size());
    strings names;
    for (const auto& each : risks)
        add_once(names, spoken_name(each));
    const auto& first = risks.front();
    const auto [one, several] = predicates.at(static_cast<std::size_t>(first.kind));
    if (first.kind == risk_kind::known_malicious_advisory && !first.id)
        return concat(join_some(names), names.size() == 1 ? " brings" : " bring", " known malware.");
    if (first.age && names.size() == 1)
        return concat(names.front(), " is ", describe_age(*first.age), " old",
                      with_platform_packages(first, all), '.');
    const auto last = names.back();
    if (names.size() == 2 || names.size() == 3)
        return concat(join(std::span(names).first(names.size() - 1), ", "), " and ", last, ' ', several, '.');
    return concat(join_some(names), ' ', names.size() == 1 ? one : several, '.');
}

} // namespace detail

/// What stops the run, or else the gravest of what is not waived, and then what went unchecked. Empty if
/// there is nothing to tell.
inline std::string conclusion_of(const report& result, risk_kind least = risk_kind::unpinned_spec) {
    constexpr std::size_t most_sentences = 3;
    std::map<risk_kind, std::vector<risk>> by_kind;
    const bool is_blocked = result.is_blocked();
    for (const auto& each : result.risks)
        if (!each.waived && each.kind <= least && (!is_blocked || result.blocks(each)) &&
            !is_platform_package(each, result.risks))
            by_kind[each.kind].push_back(each);
    // An addon is built by a script, which is named already.
    if (by_kind.contains(risk_kind::lifecycle_script))
        by_kind.erase(risk_kind::native_addon);
    strings sentences, gaps;
    std::size_t unsaid = 0;
    for (const auto& [kind, risks] : by_kind) {
        if (sentences.size() < most_sentences)
            sentences.push_back(detail::sentence_about(risks, result.risks));
        else
            unsaid += risks.size();
    }
    if (unsaid != 0)
        sentences.push_back(
            concat("There ", unsaid == 1 ? "is " : "are ", counted(unsaid, "lesser risk"), '.'));
    for (const auto& each : result.checks)
        if (leaves_gap(each.status))
            gaps.emplace_back(name_of(each.name));
    if (!gaps.empty())
        sentences.push_back(concat("Not everything was checked: ", join(gaps, ", "), '.'));
    return join(sentences, " ");
}

} // namespace cruft::trust
