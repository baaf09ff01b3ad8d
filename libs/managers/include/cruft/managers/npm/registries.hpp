#pragma once

#include <cruft/core/text/base64.hpp>
#include <cruft/managers/npm/config.hpp>
#include <cruft/managers/program.hpp>
#include <cruft/packages/registries.hpp>

// What npm's settings say of registries. The other managers read .npmrc files too, and add their own
// settings.
namespace cruft::managers::npm {

namespace detail {

inline std::optional<std::string> authorization_at(const config& settings, const std::string& key) {
    if (const auto token = settings.get(key + ":_authToken"))
        return "Bearer " + *token;
    if (const auto pair = settings.get(key + ":_auth"))
        return "Basic " + *pair;
    const auto user = settings.get(key + ":username"), password = settings.get(key + ":_password");
    if (user && password)
        return "Basic " + to_base64(concat(*user, ':', from_base64(*password)));
    return std::nullopt;
}

inline std::optional<client_certificate> certificate_at(const config& settings, const std::string& key) {
    const auto certificate = settings.path(key + ":certfile"), private_key = settings.path(key + ":keyfile");
    if (!certificate || !private_key || !is_file(*certificate) || !is_file(*private_key))
        return std::nullopt;
    return client_certificate{read_file(*certificate), read_file(*private_key)};
}

inline network_settings network_of(const config& settings) {
    network_settings network{.authorities = join(settings.list("ca"), "\n"),
                             .verifies_certificates = settings.is_on("strict-ssl", true)};
    for (const char* name : {"proxy", "https-proxy"})
        if (const auto proxy = settings.get(name); proxy && *proxy != "false")
            network.proxy = proxy;
    if (settings.get("noproxy"))
        network.no_proxy = join(settings.list("noproxy"), ",");
    if (const auto file = settings.path("cafile"))
        network.authority_files.push_back(*file);
    return network;
}

} // namespace detail

/// The addresses are those of `settings`, and the credentials, proxy and certificates those of `secrets`.
inline registry_settings registries_of(const config& settings, const config& secrets) {
    registry_settings found{.network = detail::network_of(secrets),
                            .public_registries = built_in_addresses({"npm"}, "registry")};
    const auto filled_in = &settings == &secrets ? strings() : settings.filled_in_by_project();
    for (const auto& name : settings.names()) {
        const bool names_registry =
            name == "registry" || (name.starts_with('@') && name.ends_with(":registry"));
        if (const auto address = names_registry ? settings.get(name) : std::nullopt)
            found.set_registry(name == "registry" ? "" : before(name, ":"),
                               {*address, !includes(filled_in, name)});
    }
    for (const auto& name : secrets.names()) {
        const auto key = name.starts_with("//") ? name.substr(0, name.rfind(':')) : "";
        if (key.empty())
            continue;
        const credentials login{detail::authorization_at(secrets, key), detail::certificate_at(secrets, key)};
        if (login.authorization || login.certificate)
            found.logins[key] = login;
    }
    const auto certificate = secrets.get("cert"), key = secrets.get("key");
    if (certificate && key)
        found.certificate = {*certificate, *key};
    return found;
}

/// npm's settings in a project, or with an empty `root` outside any. Each is read once.
inline const config& settings_in(const fs::path& root) {
    static std::map<fs::path, config> loaded;
    const auto known = loaded.find(root);
    return known != loaded.end() ? known->second
                                 : loaded[root] = config::load({}, root, shim::real_program("npm"));
}

inline registry_settings npmrc_registries(const fs::path& root) {
    return registries_of(settings_in(root), settings_in(root).users_own());
}

/// npm fetches from the configured registry what a lockfile says is on its default one, unless told not to.
inline bool redirects_public(const config& settings) {
    return is_one_of(settings.get("replace-registry-host").value_or("npmjs"), {"npmjs", "always"});
}

} // namespace cruft::managers::npm
