#pragma once

#include <cruft/core/text.hpp>

#include <array>

namespace cruft::secrets {

/// Whether a file or folder at this absolute path is where credentials are kept.
inline bool is_credential_path(std::string_view path) {
    const auto name = after_last(path, "/");
    const auto folder = concat(path, '/');
    constexpr std::array stores{"/.ssh/",
                                "/.aws/",
                                "/.azure/",
                                "/.gnupg/",
                                "/.kube/",
                                "/.docker/",
                                "/.config/gcloud/",
                                "/.config/gh/",
                                "/.password-store/",
                                "/keyrings/",
                                "/run/secrets/",
                                "/etc/ssh/",
                                "/etc/ssl/private/",
                                "/.mozilla/",
                                "/.config/google-chrome/",
                                "/.config/chromium/"};
    constexpr std::array endings{".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", "_history"};
    return std::ranges::any_of(stores, [&](const char* store) { return contains(folder, store); }) ||
           std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); }) ||
           is_one_of(name, {".npmrc", "npmrc", ".yarnrc.yml", ".netrc", ".pypirc", ".pgpass",
                            ".git-credentials", ".vault-token", ".env", ".envrc", "shadow"}) ||
           is_one_of(before(name, "."),
                     {"credentials", "secrets", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}) ||
           name.starts_with(".env.") || (path.starts_with("/proc/") && is_one_of(name, {"environ", "mem"}));
}

} // namespace cruft::secrets
