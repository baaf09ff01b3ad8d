#pragma once

#include <cruft/osv/api.hpp>
#include <cruft/osv/fixture.hpp>
#include <cruft/osv/index.hpp>
#include <cruft/trust/facts/advisory_answer.hpp>
#include <cruft/trust/facts/private_scopes.hpp>

// Choosing where advisories come from: a fixture, else a fresh index, else the server, with a stale index
// behind it.
namespace cruft::trust {

struct advisory_sources {
    std::optional<fs::path> fixture{};
    std::optional<fs::path> index{};
    std::optional<std::string> server{}; ///< Nothing when offline.
    std::chrono::seconds max_index_age = std::chrono::days(1);
    std::chrono::milliseconds time_allowed = std::chrono::seconds(90);
    network_settings network{}; ///< The user's own: a project must not choose who answers for OSV.
    private_scopes private_names{};
};

inline advisory_sources sources_from_environment(bool asks_server) {
    advisory_sources sources;
    sources.fixture = variable("CRUFT_OSV_FIXTURE");
    if (variable("HOME") || variable("XDG_CACHE_HOME"))
        sources.index = osv::default_index_path();
    if (asks_server)
        sources.server = variable("CRUFT_OSV_URL").value_or(std::string(osv::public_api));
    if (const auto text = variable("CRUFT_OSV_TIMEOUT_MS")) {
        const auto limit = parse_number<std::uint32_t>(*text);
        if (!limit)
            throw error(failure::usage, "CRUFT_OSV_TIMEOUT_MS must be a whole number, not \"", *text, '"');
        sources.time_allowed = std::chrono::milliseconds(*limit);
    }
    return sources;
}

namespace detail {

/// An index that cannot be read has checked nothing.
inline advisory_answer ask_index(const advisory_sources& sources, const std::vector<release>& releases) {
    advisory_answer answer{osv::findings(releases.size()), ""};
    if (!sources.index || !is_file(*sources.index))
        return answer;
    try {
        const osv::index local(*sources.index);
        const auto age = now() - local.facts().as_of;
        return {local.look_up(releases),
                concat("local index of ", format_date(local.facts().as_of), ", ", describe_age(age), " old"),
                age > sources.max_index_age};
    } catch (const error& problem) {
        answer.found.problem = concat(problem.what(), "; run: cruft-trust db update");
        return answer;
    }
}

/// The server's word replaces that of a stale index, wherever it has one.
inline void ask_server(const advisory_sources& sources, const std::vector<release>& releases,
                       advisory_answer& answer) {
    const auto& hidden = sources.private_names;
    std::vector<std::size_t> positions;
    std::vector<release> asked;
    for (std::size_t i = 0; i < releases.size(); ++i) {
        if (!hidden.has(releases[i].name) && is_package_name(releases[i].name)) {
            positions.push_back(i);
            asked.push_back(releases[i]);
        }
    }
    const auto& server = sources.server.value();
    auto online = osv::look_up_online(server, asked,
                                      {.silence_timeout = osv::longest_batch,
                                       .deadline = http::clock::now() + sources.time_allowed,
                                       .network = sources.network});
    for (std::size_t i = 0; i < asked.size(); ++i) {
        if (online.checked[i] || !online.matches[i].empty())
            answer.found.matches[positions[i]] = std::move(online.matches[i]);
        if (online.checked[i])
            answer.found.checked[positions[i]] = true;
    }
    const bool is_whole = !includes(online.checked, false);
    const bool index_alone_knows_some = std::ranges::any_of(
        releases, [&](const auto& each) { return hidden.has(each.name) && !hidden.is_users(each.name); });
    answer.found.problem = is_whole ? "" : online.problem;
    answer.is_stale = answer.is_stale && (!is_whole || index_alone_knows_some);
    if (is_whole || includes(online.checked, true))
        answer.source =
            concat("OSV at ", split_url(server).authority, answer.is_stale ? " and " + answer.source : "");
}

} // namespace detail

inline advisory_answer look_up(const advisory_sources& sources, const std::vector<release>& releases) {
    if (sources.fixture)
        return {osv::look_up_in_fixture(*sources.fixture, releases), concat("fixture ", *sources.fixture)};
    auto answer = detail::ask_index(sources, releases);
    if (!answer.source.empty() && !answer.is_stale)
        return answer;
    if (sources.server)
        detail::ask_server(sources, releases, answer);
    else if (answer.source.empty() && answer.found.problem.empty())
        answer.found.problem = "offline, and there is no local index; make one with: cruft-trust db update";
    return answer;
}

} // namespace cruft::trust
