#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/packages/spec.hpp>
#include <cruft/policy/risk.hpp>

#include <map>

// OSV records, and which versions they affect.
namespace cruft::osv {

/// A stretch of affected versions. An empty bound is open.
struct interval {
    std::string first;
    std::string end;
    bool includes_end = false; ///< True for `last_affected` and listed versions; otherwise `end` is the fix.
};

struct advisory {
    std::string id;
    strings aliases{};
    std::string summary{};
    policy::severity grade = policy::severity::unknown;
    bool malicious = false;
};

struct record {
    advisory about;
    std::string modified{};
    std::map<std::string, std::vector<interval>> affected{}; ///< By npm package. Empty once withdrawn.
};

/// An advisory that applies to a release.
struct match {
    advisory about;
    std::optional<std::string> fixed_in{};
};

inline bool is_malware_id(std::string_view id) {
    return id.starts_with("MAL-");
}

/// Whether an id can be put in a URL as it is.
inline bool is_valid_id(std::string_view id) {
    return !id.empty() && id.size() <= 128 && is_alphanumeric(id.front()) && is_made_of(id, "-_.:");
}

namespace detail {

/// Ranges also hold bounds such as "1.2". One that is no version at all gives nothing.
inline std::optional<packages::version> parse_bound(const std::string& text) {
    for (const char* padding : {"", ".0", ".0.0"})
        if (auto parsed = packages::version::parse(text + padding))
            return parsed;
    return std::nullopt;
}

inline void read_range(const document_node& range, std::vector<interval>& intervals) {
    enum kind { fixed, introduced, last_affected }; // At one version, they take effect in this order.
    std::vector<std::tuple<std::optional<packages::version>, kind, std::string>> events;
    for (const document_node event : range["events"].elements()) {
        for (const auto& [key, what] : {std::pair("introduced", introduced), std::pair("fixed", fixed),
                                        std::pair("last_affected", last_affected)}) {
            const auto text = event[key].string();
            const auto at = text == "0" ? std::nullopt : parse_bound(text);
            // A start that cannot be read is taken as the very first version, and such an end as none.
            if (at || (what == introduced && !text.empty()))
                events.emplace_back(at, what, at ? text : "");
        }
    }
    std::ranges::sort(events);
    bool is_open = false;
    for (const auto& [at, what, text] : events) {
        if (what == introduced && !is_open) {
            intervals.push_back({text, ""});
        } else if (what != introduced && is_open) {
            intervals.back().end = text;
            intervals.back().includes_end = what == last_affected;
        }
        is_open = what == introduced;
    }
}

inline bool names_malicious_code(const document_node& specific) {
    if (!specific.is(node_kind::object))
        return false;
    bool found = includes(specific["cwe_ids"].string_list(), "CWE-506");
    for (const document_node weakness : specific["cwes"].elements())
        found = found || (weakness.is(node_kind::object) && weakness["cweId"].text() == "CWE-506");
    return found;
}

inline policy::severity severity_of(const document_node& root) {
    const auto word = lowercase(root["database_specific"]["severity"].text_if_string());
    return from_name<policy::severity>(word == "moderate" ? "medium" : word)
        .value_or(policy::severity::unknown);
}

} // namespace detail

inline record read_record(const document_node& root) {
    record result{{root.required("id").string(), root["aliases"].string_list(), root["summary"].string(),
                   detail::severity_of(root)},
                  root["modified"].string()};
    auto& about = result.about;
    about.malicious = is_malware_id(about.id) || std::ranges::any_of(about.aliases, is_malware_id) ||
                      detail::names_malicious_code(root["database_specific"]);
    for (const document_node entry : root["affected"].elements()) {
        if (entry["package"]["ecosystem"].text() != "npm" || root["withdrawn"])
            continue;
        about.malicious = about.malicious || detail::names_malicious_code(entry["database_specific"]);
        auto& intervals = result.affected[entry["package"].required("name").string()];
        for (const document_node range : entry["ranges"].elements())
            if (is_one_of(range["type"].text(), {"SEMVER", "ECOSYSTEM"}))
                detail::read_range(range, intervals);
        for (const document_node listed : entry["versions"].elements())
            if (!listed.text().empty())
                intervals.push_back({listed.string(), listed.string(), true});
    }
    about.grade = about.malicious ? policy::severity::critical : about.grade;
    return result;
}

inline bool covers(const interval& span, const std::string& text) {
    if (span.includes_end && span.first == span.end)
        return packages::same_version(span.first, text);
    const auto version = packages::version::parse(text);
    if (!version)
        return span.first.empty() && span.end.empty();
    const auto first = detail::parse_bound(span.first), end = detail::parse_bound(span.end);
    return (!first || *first <= *version) &&
           (!end || *version < *end || (span.includes_end && *version == *end));
}

inline bool covers(const std::vector<interval>& spans, const std::string& version) {
    return std::ranges::any_of(spans, [&](const interval& span) { return covers(span, version); });
}

/// The lowest later version that is named as a fix and is not itself affected.
inline std::optional<std::string> fix_for(const std::vector<interval>& spans, const std::string& version) {
    std::optional<std::string> best;
    for (const auto& span : spans) {
        const auto fix = span.includes_end ? std::nullopt : detail::parse_bound(span.end);
        if (fix && fix > packages::version::parse(version) && !covers(spans, span.end) &&
            (!best || fix < detail::parse_bound(*best)))
            best = span.end;
    }
    return best;
}

/// What a source of advisories has to say about a list of releases.
struct findings {
    explicit findings(std::size_t releases) : matches(releases), checked(releases, false) {}

    std::vector<std::vector<match>> matches;
    std::vector<bool> checked;
    std::string problem; ///< Why some were not checked.
};

} // namespace cruft::osv
