#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/http/client.hpp>
#include <cruft/npm/config.hpp>
#include <cruft/npm/integrity.hpp>
#include <cruft/npm/manifest.hpp>

#include <set>

// What the user's registry says about releases.
namespace cruft::npm {

struct publication {
    std::optional<instant> time;
    std::string integrity;
    manifest content;
};

/// A release that is in neither collection could not be asked about.
struct registry_facts {
    std::map<release, publication> published;
    std::set<release> absent;
    std::string problem;
};

namespace detail {

/// npm takes the credentials of the longest `//host/path` that the address starts with.
inline std::optional<std::string> authorization_for(const config& settings, std::string_view address) {
    const auto url = split_url(address);
    for (auto key = concat("//", url.authority, url.path); key.size() > 2;) {
        if (const auto token = settings.get(key + ":_authToken"))
            return "Bearer " + *token;
        if (const auto pair = settings.get(key + ":_auth"))
            return "Basic " + *pair;
        const auto user = settings.get(key + ":username"), password = settings.get(key + ":_password");
        if (user && password)
            return "Basic " + to_base64(concat(*user, ':', from_base64(*password)));
        key.resize(key.ends_with('/') ? key.size() - 1 : key.rfind('/') + 1);
    }
    return std::nullopt;
}

inline http::settings connection_settings(const config& settings) {
    http::settings terms{.silence_timeout = std::chrono::seconds(30),
                         .verify_certificates = settings.is_on("strict-ssl", true)};
    for (const char* name : {"proxy", "https-proxy"})
        if (const auto proxy = settings.get(name); proxy && *proxy != "false")
            terms.connection[CURLOPT_PROXY] = *proxy;
    if (settings.get("noproxy"))
        terms.connection[CURLOPT_NOPROXY] = join(settings.list("noproxy"), ",");
    if (const auto authorities = settings.path("cafile"))
        terms.connection[CURLOPT_CAINFO] = authorities->native();
    else if (const auto extra = variable("NODE_EXTRA_CA_CERTS"))
        terms.connection[CURLOPT_CAINFO] = *extra;
    return terms;
}

inline void read_packument(const node& root, const std::vector<release>& wanted, registry_facts& facts) {
    for (const auto& each : wanted) {
        const node entry = root["versions"][each.version];
        if (!entry) {
            facts.absent.insert(each);
            continue;
        }
        const node files = entry["dist"];
        facts.published[each] = {
            parse_instant(root["time"][each.version].text_if_string()),
            concat(files["integrity"].text(), ' ', integrity_of_shasum(files["shasum"].text())),
            read_published_manifest(entry)};
    }
}

} // namespace detail

/// `registry_of` gives the address of the registry that has a package.
inline registry_facts ask_registry(const std::set<release>& releases, const config& settings,
                                   const std::function<std::string(const std::string& name)>& registry_of) {
    std::vector<std::vector<release>> groups;
    std::vector<http::request> requests;
    for (const auto& each : releases) {
        if (!is_package_name(each.name))
            continue;
        if (groups.empty() || groups.back().front().name != each.name) {
            groups.emplace_back();
            const auto url =
                concat(without_suffix(registry_of(each.name), "/"), '/', replace_all(each.name, "/", "%2f"));
            requests.push_back({.url = url, .headers = {"Accept: application/json"}});
            if (const auto credentials = detail::authorization_for(settings, url))
                requests.back().headers.push_back("Authorization: " + *credentials);
        }
        groups.back().push_back(each);
    }
    registry_facts facts;
    http::fetch_all(requests, detail::connection_settings(settings),
                    [&](std::size_t index, http::response answer) {
                        const auto about = concat("the registry's answer for ", groups[index].front().name);
                        try {
                            if (answer.ok())
                                detail::read_packument(parse_json(std::move(answer.body), about).object(),
                                                       groups[index], facts);
                            else if (answer.status == 404)
                                facts.absent.insert(groups[index].begin(), groups[index].end());
                            else
                                facts.problem = concat(about, ": ", answer.failure);
                        } catch (const error& problem) {
                            facts.problem = problem.what();
                        }
                    });
    return facts;
}

} // namespace cruft::npm
