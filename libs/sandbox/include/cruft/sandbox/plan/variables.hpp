#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/sandbox/git_settings.hpp>
#include <cruft/sandbox/plan/survey.hpp>
#include <cruft/secrets/redact.hpp>

// The environment of a sandboxed program.
namespace cruft::sandbox {

inline constexpr const char* marker_variable = "CRUFT_WRAP_SANDBOX";

/// Nothing listens here: the supervisor knows the address, and answers a connection to it itself.
inline endpoint proxy_endpoint() {
    return {ip_address::v4(127, 99, 114, 102), 3128};
}

inline constexpr std::array certificate_variables{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE",
                                                  "SSL_CERT_DIR",        "CURL_CA_BUNDLE",
                                                  "GIT_SSL_CAINFO",      "REQUESTS_CA_BUNDLE"};

inline bool is_proxy_variable(std::string_view name) {
    return lowercase(name).ends_with("proxy");
}

namespace detail {

inline bool is_everyday_variable(std::string_view name) {
    // ssh forwards any such name, so people put tokens there.
    return (name.starts_with("LC_") && !secrets::is_credential_variable(name)) ||
           is_one_of(name,
                     {"LANG", "LANGUAGE", "TZ", "TERM", "COLORTERM", "NO_COLOR", "FORCE_COLOR", "COLUMNS",
                      "LINES", "CI", "NODE_ENV", "PYENV_ROOT", "PYENV_VERSION", "VIRTUAL_ENV", "GOROOT"});
}

inline bool is_switch(std::string_view value) {
    return is_one_of(lowercase(value), {"", "0", "1", "true", "false", "yes", "no"});
}

inline bool is_compiler_variable(std::string_view name) {
    return is_one_of(name, {"CC",
                            "CXX",
                            "AR",
                            "LD",
                            "LINK",
                            "CFLAGS",
                            "CXXFLAGS",
                            "CPPFLAGS",
                            "LDFLAGS",
                            "JOBS",
                            "MAKE",
                            "MAKEFLAGS",
                            "PRISMA_CLI_BINARY_TARGETS",
                            "PYTHON",
                            "PKG_CONFIG_PATH",
                            "GYP_DEFINES",
                            "GYP_GENERATORS",
                            "GYP_CROSSCOMPILE",
                            "NODE_OPTIONS",
                            "NODE_PATH"});
}

/// Any other setting of a manager passes only as a switch, as do those by which users tell installers to do
/// less.
inline bool is_build_variable(std::string_view name, std::string_view value) {
    if (const auto setting = manager_traits::setting_of(name))
        return manager_traits::is_build_setting(*setting) || is_switch(value);
    const auto words = split(name, '_');
    const bool steers_installer = std::ranges::any_of(words, [](std::string_view word) {
        return is_one_of(word, {"SKIP", "DISABLE", "IGNORE", "INSTALL", "TELEMETRY", "ANALYTICS", "TRACK",
                                "ADBLOCK", "HUSKY", "LEFTHOOK"});
    });
    const bool names_mirror =
        (value.starts_with("https://") || value.starts_with("http://")) && !contains(value, "?") &&
        std::ranges::any_of(std::array{"_MIRROR", "_CDNURL", "_BINARY_SITE", "_BINARY_HOST", "_DOWNLOAD_HOST",
                                       "_DOWNLOAD_BASE_URL"},
                            [&](const char* ending) { return name.ends_with(ending); });
    return manager_traits::is_script_variable(name) || is_compiler_variable(name) || names_mirror ||
           (steers_installer && (is_switch(value) || value == "skip"));
}

/// `user:password@host`, Oracle's `user/password@host`, or options such as `-u user:password`.
inline bool has_bare_login(std::string_view value, const secrets::redactor& redact) {
    if (const auto server = before(value, "/");
        contains(before(server, "@"), ":") && contains(server, "@") && !contains(server, " "))
        return true;
    if (const auto login = before(value, "@"); contains(value, "@") && !contains(login, " ") &&
                                               std::ranges::count(login, '/') == 1 &&
                                               is_alphanumeric(login.front()) && !login.ends_with('/'))
        return true;
    const auto parts = split(value, ' ');
    const strings words(parts.begin(), parts.end());
    return words.size() > 1 && redact(words) != words;
}

inline bool holds_credential(std::string_view name, std::string_view value, const secrets::redactor& redact) {
    const bool is_of_script =
        is_one_of(name, {manager_traits::event_variable, manager_traits::command_variable});
    return secrets::is_credential_variable(name) ||
           (!is_of_script && has_bare_login(without_prefix(value, "//"), redact)) || redact(value) != value;
}

/// Some registries have the token as a step of their address.
inline bool is_address_with_key(std::string_view value) {
    return value.starts_with("http") && secrets::without_tokens(value) != value;
}

inline bool passes(const request& asked, std::string_view name, std::string_view value,
                   const environment& all) {
    const auto& granted = asked.granted;
    if (is_one_of(name, {"PATH", "HOME", "TMPDIR", "NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"}))
        return true;
    if (includes(certificate_variables, name))
        return granted.open_network || !granted.hosts.empty();
    if (is_proxy_variable(name))
        return granted.open_network && !holds_credential(name, value, secrets::redactor(all));
    return !is_strict(asked.chosen) && is_everyday_variable(name);
}

inline void point_at_proxy(environment& variables) {
    const auto address = "http://" + destination::of(proxy_endpoint()).text();
    for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"})
        variables.set(name, address);
    for (const char* name : {"no_proxy", "NO_PROXY"})
        variables.set(name, "localhost,127.0.0.1,::1");
}

/// node-gyp would download the headers that lie beside Node. A build for another runtime needs its own.
inline void point_at_headers(environment& variables, const request& asked, const toolchain& tools) {
    const auto is_set = [&](const char* setting) {
        return variables.get(manager_traits::variable_for(setting)).has_value();
    };
    if (!tools.node_prefix || std::ranges::any_of(std::array{"nodedir", "target", "disturl"}, is_set))
        return;
    variables.set(manager_traits::node_gyp_variable_for("nodedir"), tools.node_prefix->native());
    // Older node-gyps know only this spelling, which a manager may warn about.
    if (asked.chosen == profile::install_script)
        variables.set(manager_traits::variable_for("nodedir"), tools.node_prefix->native());
}

inline void override_git_settings(environment& variables, const survey& surveyed) {
    strings settings;
    if (surveyed.uses_rerere) // git would stop at a conflict that it may not record.
        settings.emplace_back("'rerere.enabled=false'");
    if (surveyed.has_own_git_rules)
        settings.push_back(
            sh_quote(concat("include.path=", surveyed.private_folder / "home" / overriding_git_settings)));
    if (const char* name = "GIT_CONFIG_PARAMETERS"; !settings.empty())
        variables.set(name, trim(concat(variables.get(name).value_or(""), ' ', join(settings, " "))));
}

} // namespace detail

/// The names of the variables that an install script gets on top of the everyday ones.
inline strings build_variables(const environment& all) {
    const secrets::redactor redact(all);
    strings names;
    for (const auto& entry : all.entries())
        if (const auto name = before(entry, "="); detail::is_build_variable(name, after(entry, "=")) &&
                                                  !is_proxy_variable(name) &&
                                                  !detail::is_address_with_key(after(entry, "=")) &&
                                                  !detail::holds_credential(name, after(entry, "="), redact))
            names.emplace_back(name);
    return names;
}

inline environment variables_for(const request& asked, const survey& surveyed) {
    const auto for_builds =
        asked.chosen == profile::install_script ? build_variables(surveyed.variables) : strings();
    strings kept;
    for (const auto& entry : surveyed.variables.entries())
        if (includes(for_builds, before(entry, "=")) ||
            detail::passes(asked, before(entry, "="), after(entry, "="), surveyed.variables))
            kept.push_back(entry);
    environment variables(std::move(kept));
    variables.set(marker_variable, name_of(asked.chosen));
    if (!is_strict(asked.chosen)) {
        variables.set("HOME", (surveyed.private_folder / "home").native());
        for (const char* name : {"TMPDIR", "XDG_RUNTIME_DIR"})
            variables.set(name, (surveyed.private_folder / "tmp").native());
        // A script of a user who sets these may count on them.
        for (const auto& [name, below] : {std::pair("XDG_CACHE_HOME", ".cache"),
                                          {"XDG_CONFIG_HOME", ".config"},
                                          {"XDG_DATA_HOME", ".local/share"},
                                          {"XDG_STATE_HOME", ".local/state"}})
            if (surveyed.variables.get(name) && !variables.get(name))
                variables.set(name, (surveyed.private_folder / "home" / below).native());
        if (asked.everyday) // nx takes /tmp, whatever TMPDIR says.
            variables.set("NX_SOCKET_DIR", (surveyed.private_folder / "tmp/nx").native());
        for (const auto entry : manager_traits::every<&manager_traits::traits::quiet_variables>())
            variables.set(before(entry, "="), after(entry, "="));
        manager_traits::turn_off_own_installs(variables);
        for (const auto& [name, value] : surveyed.tools.variables)
            variables.set(name, value);
        detail::point_at_headers(variables, asked, surveyed.tools);
        for (const auto& name : surveyed.tokens.variables)
            if (!variables.get(name) && surveyed.variables.get(name))
                variables.set(name, "");
    }
    // Not always, since HTTP mocks in tests stop matching behind a proxy.
    if (!asked.granted.open_network &&
        (!asked.granted.hosts.empty() || asked.chosen == profile::install_script))
        detail::point_at_proxy(variables);
    for (const auto& name : asked.granted.variables)
        if (const auto value = contains(name, "=") ? std::optional<std::string>(after(name, "="))
                                                   : surveyed.variables.get(name))
            variables.set(before(name, "="), *value);
    detail::override_git_settings(variables, surveyed);
    return variables;
}

/// The names of the credentials that are in the one environment and not in the other.
inline strings withheld_credentials(const environment& outside, const environment& inside) {
    strings names;
    for (const auto& entry : outside.entries())
        if (const auto name = before(entry, "="); secrets::is_credential_variable(name) &&
                                                  !inside.get(name) &&
                                                  !manager_traits::tells_of_package(name))
            names.emplace_back(name);
    return names;
}

} // namespace cruft::sandbox
