#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/network_settings.hpp>
#include <cruft/http/libcurl.hpp>

#include <memory>

namespace cruft::http {

/// The certificate authorities to trust, in PEM: the system's, and those that the settings or the usual
/// variables add. Empty if nothing is added, since libcurl then loads its own but once.
inline std::string trusted_authorities(const network_settings& network) {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl().easy_init(), curl().easy_cleanup);
    const char* built_in = nullptr;
    curl().easy_getinfo(handle.get(), CURLINFO_CAINFO, &built_in);
    const fs::path system_file = built_in != nullptr ? built_in : "";
    auto files = network.authority_files;
    for (const char* name : {"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE"})
        if (const auto file = variable(name))
            add_once(files, fs::path(*file));
    auto added = network.authorities;
    for (const auto& file : files)
        if (is_file(file) && real_path(file) != real_path(system_file))
            added += '\n' + read_file(file);
    if (!contains(added, "-----BEGIN"))
        return "";
    return is_file(system_file) ? concat(added, '\n', read_file(system_file)) : added;
}

} // namespace cruft::http
