#pragma once

#include <cruft/executor/fault.hpp>
#include <cruft/sandbox/plan.hpp>
#include <cruft/secrets/in_files.hpp>

// The one place that decides what an agent may not see or change, and that redacts what it does see.
namespace cruft::executor {

/// Of a file or folder, by its own name.
inline bool is_sensitive_name(std::string_view given) {
    const auto name = lowercase(given);
    const auto ending = contains(name, ".") ? after_last(name, ".") : "";
    return is_one_of(name, {".env", ".npmrc", ".netrc", ".pypirc", ".git-credentials", ".aws", ".ssh", ".git",
                            ".crew-audit"}) ||
           name.starts_with(".env.") || name.starts_with("id_rsa") || name.starts_with("id_dsa") ||
           name.starts_with("id_ecdsa") || name.starts_with("id_ed25519") ||
           is_one_of(ending, {"pem", "key", "p12", "pfx", "jks", "keystore"}) ||
           (is_one_of(ending, {"json", "yaml", "yml", "toml"}) &&
            is_one_of(after_last(std::string_view(name).substr(0, name.size() - ending.size() - 1), "."),
                      {"credentials", "secrets"}));
}

/// A file of a sensitive name that projects commit, and that holds no secret. git fails on a tracked file
/// that it cannot read, so commands may read these.
inline bool is_harmless_to_commands(std::string_view name, std::string_view text) {
    if (name == ".npmrc")
        return secrets::redact_source(text) == text &&
               std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
                   const auto key = trim(before(line, "="));
                   const bool is_remark =
                       (key.starts_with('#') || key.starts_with(';')) && !contains(line, "=");
                   return trim(line).empty() || is_remark ||
                          (contains(line, "=") && is_made_of(key, "-@:[]") && lowercase(key) == key &&
                           !contains(key, "key") && !secrets::is_credential_name(key));
               });
    if (name.ends_with(".pem"))
        return contains(text, "-----BEGIN CERTIFICATE-----") && !contains(text, "PRIVATE KEY");
    return is_one_of(name, {".env.example", ".env.sample", ".env.template"});
}

class veil {
public:
    veil(fs::path workspace, fs::path audit_folder, secrets::redactor known)
        : workspace_(std::move(workspace)), audit_folder_(std::move(audit_folder)), known_(std::move(known)) {
    }

    /// Paths are absolute, in the workspace, and free of links.
    bool is_sensitive(const fs::path& path) const {
        return is_within(path, audit_folder_) ||
               std::ranges::any_of(split(inner(path), '/'), is_sensitive_name);
    }

    /// What would later run outside the sandbox, in any repository of the workspace.
    bool is_protected(const fs::path& path) const {
        const auto steps = lowercase(concat('/', inner(path), '/'));
        return std::ranges::any_of(sandbox::protected_names,
                                   [&](const char* name) { return contains(steps, concat('/', name, '/')); });
    }

    bool is_off_limits(const fs::path& path) const { return is_sensitive(path) || is_protected(path); }

    std::string redact(std::string_view text) const { return secrets::redact_source(known_.by_value(text)); }
    strings redact(const strings& argv) const { return known_(argv); }

private:
    std::string_view inner(const fs::path& path) const {
        return std::string_view(path.native()).substr(std::min(workspace_.size(), path.size()));
    }

    fs::path workspace_;
    fs::path audit_folder_;
    secrets::redactor known_;
};

inline constexpr std::string_view truncation_mark = "\n\n[truncated]";

/// Cuts text that is redacted already, between two characters. True if there was too much.
inline bool cut_to(std::string& text, std::size_t most) {
    if (text.size() <= most)
        return false;
    while (most > 0 && (text[most] & 0xC0) == 0x80)
        --most;
    text.resize(most);
    return true;
}

inline bool cut_and_mark(std::string& text, std::size_t most) {
    const bool is_cut = cut_to(text, most);
    text += is_cut ? truncation_mark : "";
    return is_cut;
}

} // namespace cruft::executor
