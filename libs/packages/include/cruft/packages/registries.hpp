#pragma once

#include <cruft/core/network_settings.hpp>
#include <cruft/packages/spec.hpp>

#include <functional>
#include <map>

namespace cruft::packages {

struct credentials {
    std::optional<std::string> authorization{}; ///< The value of that header.
    std::optional<client_certificate> certificate{};
};

struct registry_address {
    std::string url;
    bool may_be_asked =
        true; ///< False if a project has put a variable's value into it, which could be a secret.
};

/// Which registries, credentials, proxy and certificates a manager would use.
struct registry_settings {
    std::optional<registry_address> main{}; ///< Nothing if none is configured.
    std::map<std::string, registry_address> scoped{};
    std::map<std::string, credentials> logins{};     ///< By `//host/path`, as an .npmrc has them.
    std::optional<client_certificate> certificate{}; ///< For a registry whose login names none.
    network_settings network{};

    /// The registries that managers use when none is configured. Only they know, and asking one takes its
    /// start, so this is called only if it must be. Empty if none is installed.
    std::function<strings()> public_registries = [] { return strings(); };

    /// Likewise for JSR's packages, whose registry some managers know without being told.
    std::function<strings()> jsr_registries = [] { return strings(); };

    /// Whether the manager fetches from `main` what its lockfile says is on a public registry.
    bool redirects_public = false;

    std::optional<registry_address> registry_of(std::string_view package_name) const {
        if (const auto found = scoped.find(std::string(scope_of(package_name))); found != scoped.end())
            return found->second;
        const bool is_jsr = scope_of(package_name) == "@jsr";
        if (main && !is_jsr)
            return main;
        const auto defaults = is_jsr ? jsr_registries() : public_registries();
        return defaults.empty() ? std::nullopt : std::optional(registry_address{defaults.front()});
    }

    bool is_public(std::string_view server) const {
        return std::ranges::any_of(public_registries(),
                                   [&](const std::string& url) { return split_url(url).server() == server; });
    }

    /// Whether the manager would get that package's archive from its own registry, given this address.
    bool is_own_address(std::string_view package_name, std::string_view address) const {
        const auto server = split_url(address).server();
        if (server.empty())
            return false;
        const auto own = registry_of(package_name);
        if (!own)
            return main && server == split_url(main->url).server();
        const auto own_server = split_url(own->url).server();
        if (server == own_server)
            return true;
        const bool stands_for_public = redirects_public && main && own->url == main->url;
        return is_public(server) && (stands_for_public || is_public(own_server));
    }

    /// As npm has it: those of the longest `//host/path` that the address starts with.
    credentials credentials_for(std::string_view address) const {
        const auto url = split_url(address);
        for (auto key = concat("//", url.server(), url.path); key.size() > 2;) {
            if (const auto found = logins.find(key); found != logins.end())
                return {found->second.authorization,
                        found->second.certificate ? found->second.certificate : certificate};
            key.resize(key.ends_with('/') ? key.size() - 1 : key.rfind('/') + 1);
        }
        return {.certificate = certificate};
    }

    /// `scope` is empty for the main registry.
    void set_registry(std::string_view scope, registry_address address) {
        if (scope.empty())
            main = std::move(address);
        else
            scoped[concat('@', without_prefix(scope, "@"))] = std::move(address);
    }

    static std::string login_key(std::string_view address) {
        const auto whole = concat(address.starts_with("//") ? "https:" : "", address);
        const auto url = split_url(whole);
        return concat("//", url.server(), without_suffix(url.path, "/"), '/');
    }
};

} // namespace cruft::packages
