#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/http/client.hpp>
#include <cruft/packages/integrity.hpp>
#include <cruft/packages/manifest.hpp>
#include <cruft/packages/registries.hpp>

#include <openssl/evp.h>

#include <set>

// What the user's registries say about releases. Nothing here throws for a server's failure: a release that
// was not answered for is left out, and `problem` says why.
namespace cruft::registry {

using packages::release;

struct publication {
    std::optional<instant> time;
    instant no_later_than; ///< When the package last changed, or else when it was seen to exist.
    std::string integrity;
    std::string archive; ///< Its address.
    packages::manifest content;
};

struct answers {
    std::map<release, publication> published{};
    std::set<release> absent{};
    std::string problem{};

    void merge(answers later) {
        for (auto& [each, found] : later.published)
            published.insert_or_assign(each, std::move(found));
        absent.merge(later.absent);
        problem = later.problem.empty() ? problem : later.problem;
    }
};

/// The abbreviated document is a fraction of the size, and has neither scripts nor times.
enum class document_form { abbreviated, full };

namespace detail {

inline void read_packument(const document_node& root, const std::vector<release>& wanted, answers& found) {
    const document_node versions = packages::object_or_null(root["versions"]),
                        times = packages::object_or_null(root["time"]);
    const auto modified = parse_instant(root["modified"].text_if_string()).value_or(now());
    for (const auto& each : wanted) {
        const document_node entry = versions[each.version];
        if (!entry) {
            found.absent.insert(each);
            continue;
        }
        const document_node files = entry["dist"];
        found.published[each] = {
            parse_instant(times[each.version].text_if_string()), std::min(modified, now()),
            concat(files["integrity"].text_if_string(), ' ',
                   packages::integrity_of_shasum(files["shasum"].text_if_string())),
            std::string(files["tarball"].text_if_string()), packages::read_published_manifest(entry)};
    }
}

inline std::string integrity_of(std::string_view bytes) {
    strings hashes;
    for (const char* algorithm : {"sha512", "sha384", "sha256", "sha1"}) {
        std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
        std::size_t size = 0;
        if (EVP_Q_digest(nullptr, algorithm, nullptr, bytes.data(), bytes.size(), digest.data(), &size) == 1)
            hashes.push_back(
                concat(algorithm, '-', to_base64({reinterpret_cast<const char*>(digest.data()), size})));
    }
    return join(hashes, " ");
}

} // namespace detail

class client {
public:
    client(packages::registry_settings settings, bool is_offline)
        : settings_(std::move(settings)), is_offline_(is_offline) {}

    const packages::registry_settings& settings() const { return settings_; }

    /// False if the user has said to ask no server, or no registry is known that may be told this name.
    static constexpr std::string_view offline_problem = "offline, so the registry was not asked";
    bool is_offline() const { return is_offline_; }

    bool can_ask_about(const std::string& name) const {
        if (is_offline_ || !packages::is_package_name(name))
            return false;
        const auto address = settings_.registry_of(name);
        return address && address->may_be_asked;
    }

    answers ask(const std::set<release>& releases, document_form form) const {
        answers found;
        std::vector<std::vector<release>> groups;
        std::vector<http::request> requests;
        for (const auto& each : releases) {
            if (!can_ask_about(each.name)) {
                found.problem = is_offline_ ? offline_problem : "no registry is known to ask";
                continue;
            }
            if (groups.empty() || groups.back().front().name != each.name) {
                groups.emplace_back();
                requests.push_back(packument_request(each.name, form));
            }
            groups.back().push_back(each);
        }
        http::fetch_all(requests, connection(), [&](std::size_t index, http::response answer) {
            const auto about = concat("the registry's answer for ", groups[index].front().name);
            try {
                if (answer.ok())
                    detail::read_packument(parse_json(std::move(answer.body), about).object(), groups[index],
                                           found);
                else if (answer.status == 404)
                    found.absent.insert(groups[index].begin(), groups[index].end());
                else
                    found.problem = concat(about, ": ", answer.failure);
            } catch (const error& problem) {
                found.problem = problem.what();
            }
        });
        return found;
    }

    /// For a registry that tells a weaker hash than a lockfile has: downloads those archives, and gives their
    /// publications every kind of hash.
    void hash_archives(const std::set<release>& releases, answers& found) const {
        const std::vector wanted(releases.begin(), releases.end());
        std::vector<http::request> requests;
        for (const auto& each : wanted)
            requests.push_back(request_for(found.published.at(each).archive, each.name));
        http::fetch_all(requests, connection(), [&](std::size_t index, const http::response& answer) {
            auto& known = found.published.at(wanted[index]).integrity;
            if (!answer.ok())
                found.problem =
                    concat("the registry's archive of ", wanted[index].label(), ": ", answer.failure);
            else if (auto hashes = detail::integrity_of(answer.body);
                     trim(known).empty() || packages::agrees_with(hashes, known) == true)
                known = std::move(hashes);
        });
    }

    /// A mirror may pass on the public registry's addresses, in whose place managers ask the mirror.
    std::string address_at_registry(const std::string& url, const std::string& name) const {
        const auto own = settings_.registry_of(name);
        const auto given = split_url(url);
        if (!own || given.server() == split_url(own->url).server() || !settings_.is_public(given.server()))
            return url;
        return concat(without_suffix(own->url, "/"), given.path);
    }

    http::settings connection() const {
        // On a busy machine, many handshakes at once take seconds.
        return {.connect_timeout = std::chrono::seconds(15),
                .silence_timeout = std::chrono::seconds(30),
                .network = settings_.network};
    }

    /// An address without a login of its own gets that of the package's registry, if it is on the same
    /// server.
    http::request request_for(const std::string& url, const std::string& name) const {
        auto login = settings_.credentials_for(url);
        const auto registry = settings_.registry_of(name).value().url;
        if (!login.authorization && split_url(url).server() == split_url(registry).server())
            login = settings_.credentials_for(registry);
        http::request request{.url = url, .identity = login.certificate};
        if (login.authorization)
            request.headers.push_back("Authorization: " + *login.authorization);
        return request;
    }

    http::request packument_request(const std::string& name, document_form form) const {
        const auto registry = settings_.registry_of(name).value().url;
        auto request =
            request_for(concat(without_suffix(registry, "/"), '/', replace_all(name, "/", "%2f")), name);
        request.headers.emplace_back(
            form == document_form::full
                ? "Accept: application/json"
                : "Accept: application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*");
        return request;
    }

private:
    packages::registry_settings settings_;
    bool is_offline_;
};

} // namespace cruft::registry
