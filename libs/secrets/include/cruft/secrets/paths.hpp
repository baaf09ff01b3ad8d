#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>

// The one table of where credentials are kept. The sandbox does not rest on it, since that lists what is
// allowed. It marks a denied attempt as one for a credential, and picks the files of a project that are
// hidden.
namespace cruft::secrets {

namespace detail {

/// Each is the end of a path, in lower case, and stands for all that lies below it too.
inline constexpr auto credential_stores = std::to_array<std::string_view>(
    {// Keys and password stores
     ".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".local/share/kwalletd", ".pki/nssdb",
     "library/keychains", ".config/op", ".config/1password", ".config/bitwarden cli", ".config/sops/age",
     ".vault-token", ".htpasswd",
     // Clouds and clusters
     ".aws", ".azure", ".config/gcloud", ".gsutil", ".boto", ".s3cfg", ".oci", ".aliyun", ".bluemix",
     ".config/doctl", ".config/hcloud", ".config/linode-cli", ".config/scw", ".config/rclone", ".rclone.conf",
     ".kube", ".minikube", ".talos", ".config/argocd", ".docker/config.json", ".dockercfg",
     "containers/auth.json", ".config/helm/repositories.yaml", ".config/helm/registry", ".terraformrc",
     ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".databrickscfg", ".snowsql/config",
     ".fly/config.yml", ".wrangler/config", ".cloudflared", "com.vercel.cli", ".config/netlify",
     ".netlify/config.json", ".config/configstore/firebase-tools.json", ".config/stripe", ".sentryclirc",
     ".doppler", ".config/ngrok", ".ngrok2", ".circleci/cli.yml",
     // Code hosts and package registries
     ".netrc", "_netrc", ".gitcookies", ".git-credentials", ".config/git/credentials", ".config/gh",
     ".config/hub", ".config/glab-cli", ".npmrc", "etc/npmrc", ".config/pnpm/rc", ".config/pnpm/auth.ini",
     ".pypirc", ".config/pypoetry/auth.toml", ".gem/credentials", ".bundle/config", ".cargo/credentials",
     ".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties", ".ivy2/.credentials",
     ".composer/auth.json", ".config/composer/auth.json", ".nuget/nuget/nuget.config", ".hex/hex.config",
     ".cache/huggingface/token", ".huggingface/token",
     // Databases and mail
     ".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".dbt/profiles.yml", ".msmtprc",
     ".fetchmailrc", ".authinfo", ".thunderbird",
     // Coding agents
     ".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
     ".config/github-copilot",
     // Browsers, messengers and wallets
     ".mozilla", ".config/google-chrome", ".config/chromium", ".config/microsoft-edge",
     ".config/bravesoftware", ".config/vivaldi", ".config/opera", ".config/slack", ".config/discord",
     ".config/signal", ".local/share/telegramdesktop", ".bitcoin", ".electrum", ".ethereum/keystore",
     ".foundry/keystores", ".config/solana", ".config/exodus", "wallet.dat", "exodus.wallet", "login data",
     "local extension settings", "local storage/leveldb", "key4.db"});

inline constexpr auto system_stores = std::to_array<std::string_view>(
    {"/run/secrets", "/var/run/secrets", "/etc/ssl/private", "/etc/shadow", "/etc/gshadow"});

/// These hold a credential in a home folder, and in a project only settings that everyone needs.
inline constexpr auto home_stores =
    std::to_array<std::string_view>({".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".docker", ".terraform.d"});

inline constexpr auto credential_endings = std::to_array<std::string_view>(
    {".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".keytab", ".kubeconfig", ".kdbx",
     ".ovpn", ".tfstate", "terraform.tfvars", "secrets.tfvars"});

inline constexpr auto key_file_beginnings =
    std::to_array<std::string_view>({"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"});

/// Whether `steps` are the last names of `path`.
inline bool ends_in(std::string_view path, std::string_view steps) {
    return path.ends_with(steps) &&
           (path.size() == steps.size() || path[path.size() - steps.size() - 1] == '/');
}

/// `credentials.json`, `prod.secrets.yaml` or `service-account.json`, but no source file of such a name.
inline bool is_named_for_credentials(std::string_view name) {
    const auto ending = after_last(name, ".");
    const auto stem = name.substr(0, name.size() - std::min(name.size(), ending.size() + 1));
    return is_one_of(ending, {"json", "yaml", "yml", "toml"}) &&
           (is_one_of(after_last(stem, "."),
                      {"credentials", "secrets", "service-account", "service_account"}) ||
            stem.starts_with("client_secret") || contains(stem, "firebase-adminsdk"));
}

/// The path of the file that an editor, `git mergetool` or a person has made this copy of.
inline std::string_view without_backup_ending(std::string_view path) {
    for (const char* ending : {"~", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".swo", ".rej"})
        path = without_suffix(path, ending);
    if (const auto numbered = path.substr(0, path.find_last_not_of("0123456789") + 1);
        numbered.ends_with('_'))
        for (const std::string_view side : {"_BACKUP_", "_BASE_", "_LOCAL_", "_REMOTE_"})
            if (numbered.ends_with(side))
                return without_suffix(numbered, side);
    return path;
}

template <class Predicate>
bool holds_for_any_folder_of(std::string_view path, Predicate holds) {
    for (; !path.empty(); path = contains(path, "/") ? path.substr(0, path.rfind('/')) : "")
        if (holds(path))
            return true;
    return false;
}

} // namespace detail

/// `.env` and its variants.
inline bool is_env_file(std::string_view name) {
    return name == ".env" || name.starts_with(".env.");
}

/// Also the files of direnv and Wrangler, and copies. Any other NAME.env may as well be a default or a
/// fixture.
inline bool holds_variables(std::string_view name) {
    const auto stem = without_prefix(detail::without_backup_ending(trim(name, "#")), ".");
    const auto is_variant_of = [&](std::string_view plain) {
        return name.starts_with('.') && stem.starts_with(plain) &&
               (stem == plain || !is_alphanumeric(stem[plain.size()]));
    };
    const bool is_of_stage =
        stem.ends_with(".env") && is_one_of(after_last(without_suffix(stem, ".env"), "."),
                                            {"dev", "development", "local", "private", "prod", "production",
                                             "secret", "secrets", "staging"});
    return is_of_stage || name.starts_with("..env.") || name.starts_with("#.env") || is_variant_of("env") ||
           is_variant_of("envrc") || is_variant_of("dev.vars");
}

/// One that projects commit, to show which variables they need.
inline bool is_env_template(std::string_view name) {
    return holds_variables(name) &&
           is_one_of(name.substr(name.find_last_of(".-_") + 1), {"example", "sample", "template"});
}

/// A `.pem` file can be a key, or only certificates.
inline bool is_public_certificate(std::string_view text) {
    return contains(text, "-----BEGIN CERTIFICATE-----") && !contains(text, "PRIVATE KEY");
}

/// Whether this very file or folder is named for credentials, whatever it lies in.
inline bool names_credentials(std::string_view given) {
    const auto path = lowercase(detail::without_backup_ending(given));
    const auto name = after_last(path, "/");
    const auto is_store = [&](std::string_view store) { return detail::ends_in(path, store); };
    const auto is_ending = [&](std::string_view ending) { return name.ends_with(ending); };
    const auto is_beginning = [&](std::string_view beginning) { return name.starts_with(beginning); };
    return holds_variables(name) || name == "..env" || includes(detail::system_stores, path) ||
           std::ranges::any_of(detail::credential_stores, is_store) ||
           std::ranges::any_of(detail::credential_endings, is_ending) ||
           std::ranges::any_of(detail::key_file_beginnings, is_beginning) ||
           (name.starts_with('.') && name.ends_with("_history")) || detail::is_named_for_credentials(name);
}

/// Whether a path, absolute or relative to a project, is a place for credentials or lies in one.
inline bool is_credential_path(std::string_view path) {
    return detail::holds_for_any_folder_of(path, names_credentials) ||
           after_last(path, "/") == "kubeconfig" ||
           (path.starts_with("/proc/") && is_one_of(after_last(path, "/"), {"environ", "mem"}));
}

/// The table's store that a path lies in, or its key file's kind. Empty for a file that only its ending
/// marks, since projects have keys and certificates of their own.
inline std::string_view store_around(std::string_view given) {
    const auto whole = lowercase(given);
    std::string_view found;
    detail::holds_for_any_folder_of(whole, [&](std::string_view path) {
        for (const auto store : detail::credential_stores)
            found = detail::ends_in(path, store) ? store : found;
        for (const auto store : detail::system_stores)
            found = path == store ? store : found;
        for (const auto beginning : detail::key_file_beginnings)
            found = after_last(path, "/").starts_with(beginning) ? ".ssh" : found;
        found = is_one_of(after_last(path, "/"), {".bash_history", ".zsh_history"}) ? ".bash_history" : found;
        return !found.empty();
    });
    return found;
}

/// The same, with those that only count in the home folder. Both paths are absolute.
inline bool is_credential_path(std::string_view path, std::string_view home) {
    const auto first = path.starts_with(concat(home, '/')) ? before(path.substr(home.size() + 1), "/") : "";
    return includes(detail::home_stores, first) || is_credential_path(path);
}

/// Whether a store of the table would lie below this folder, as below `.config`.
inline bool may_hold_credentials(std::string_view folder) {
    static const auto holders = [] {
        std::vector<std::string_view> found;
        for (const auto store : detail::credential_stores)
            for (auto end = store.find('/'); end != std::string_view::npos; end = store.find('/', end + 1))
                add_once(found, store.substr(0, end));
        return found;
    }();
    const auto path = lowercase(folder);
    return std::ranges::any_of(holders, [&](std::string_view steps) { return detail::ends_in(path, steps); });
}

/// A package manager's settings. They can hold a token, but honest installers read them for a proxy or
/// mirror.
inline bool is_manager_settings(std::string_view path) {
    return is_one_of(after_last(path, "/"),
                     {".npmrc", "npmrc", ".yarnrc", "yarnrc", ".yarnrc.yml", ".bunfig.toml"}) ||
           contains(path, ".config/pnpm/");
}

} // namespace cruft::secrets
