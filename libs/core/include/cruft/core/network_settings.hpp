#pragma once

#include <cruft/core/files/files.hpp>

namespace cruft {

/// How a user reaches servers. What is not set here comes from the usual variables, such as https_proxy.
struct network_settings {
    std::optional<std::string> proxy{};
    std::optional<std::string> no_proxy{};
    std::vector<fs::path> authority_files{};
    std::string authorities{}; ///< Further certificates, in PEM.
    bool verifies_certificates = true;
};

/// With which a client proves who it is, in PEM.
struct client_certificate {
    std::string certificate;
    std::string key;
};

} // namespace cruft
