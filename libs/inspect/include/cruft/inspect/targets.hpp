#pragma once

#include <cruft/inspect/behaviour.hpp>
#include <cruft/sandbox/network/address.hpp>
#include <cruft/secrets/paths.hpp>

// How alarming a host, a path or a command is by itself. Reading and running both ask here. A path in the
// home folder starts with `~/`.
namespace cruft::inspect {

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline bool is_in_domain(std::string_view host, std::initializer_list<std::string_view> domains) {
    return std::ranges::any_of(domains, [&](std::string_view domain) {
        return host == domain || host.ends_with(concat('.', domain));
    });
}

inline std::optional<sandbox::ip_address> address_of(std::string_view host) {
    const auto place = sandbox::destination::parse(host);
    return place ? place->address() : std::nullopt;
}

/// One that anybody can have data delivered to within a minute, or a bare public address.
inline bool is_drop_site(std::string_view host, std::string_view path = {}) {
    const auto address = address_of(host);
    return (address && address->is_public()) ||
           (is_in_domain(host, {"discord.com", "discordapp.com"}) && contains(path, "/webhooks/")) ||
           (host == "api.telegram.org" && std::ranges::count_if(path, is_digit) > 6) ||
           is_in_domain(host, {"webhook.site",
                               "requestbin.com",
                               "requestbin.net",
                               "requestcatcher.com",
                               "m.pipedream.net",
                               "beeceptor.com",
                               "burpcollaborator.net",
                               "oastify.com",
                               "interact.sh",
                               "oast.fun",
                               "oast.live",
                               "oast.me",
                               "oast.online",
                               "oast.pro",
                               "oast.site",
                               "dnslog.cn",
                               "ceye.io",
                               "canarytokens.com",
                               "ngrok.io",
                               "ngrok-free.app",
                               "trycloudflare.com",
                               "pastebin.com",
                               "transfer.sh",
                               "duckdns.org",
                               "onion"});
}

/// Where honest installers get their programs.
inline bool is_release_host(std::string_view host) {
    return is_one_of(host, {"github.com", "objects.githubusercontent.com",
                            "release-assets.githubusercontent.com", "nodejs.org"});
}

/// The host of an address, with the port if it is a number, and the rest of it.
inline std::pair<std::string, std::string_view> split_address(std::string_view text) {
    const auto rest = contains(text, "://") ? after(text, "://") : text;
    const auto authority = before_any(rest, "/?# \"'");
    const auto host = lowercase(after_last(authority, "@"));
    const auto name = host.starts_with('[') ? std::string_view(host) : before(host, ":");
    const bool is_whole = is_made_of(name, ".-_[]:") && (contains(name, ".") || contains(name, ":")) &&
                          !name.ends_with('.') && !name.starts_with('.');
    return {is_whole ? std::string(name) : "", rest.substr(authority.size())};
}

/// The store of credentials that a path lies in, as in `.aws`. Empty for any other path, and for the files
/// that a program reads as a matter of course: a project's own keys and variables, and a manager's settings.
inline std::string credential_store_of(std::string_view path) {
    if (secrets::is_manager_settings(path))
        return {};
    if (path.starts_with("/proc/"))
        return is_one_of(after_last(path, "/"), {"environ", "mem"}) && !contains(path, "/self/") ? "/proc"
                                                                                                 : "";
    if (path.starts_with("~/") && secrets::is_env_file(path.substr(2)))
        return ".env";
    return std::string(secrets::store_around(path));
}

/// A change there runs again after the package has gone, or lets someone else in.
inline bool is_lasting_place(std::string_view path) {
    return is_one_of(after_last(path, "/"),
                     {".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile",
                      "config.fish", "authorized_keys", "crontab", "ld.so.preload", "sudoers"}) ||
           contains_any(path, {".config/autostart", ".config/systemd", "Library/LaunchAgents",
                               "Library/LaunchDaemons", "/etc/cron", "/var/spool/cron", "/etc/systemd",
                               "/etc/profile", "Programs/Startup"});
}

/// Packages start these to learn about the machine, or to compile.
inline bool is_everyday_program(std::string_view name) {
    return is_one_of(name,
                     {"ldd", "getconf", "uname", "arch", "which", "tput", "stty", "locale", "lsb_release",
                      "sw_vers", "pkg-config", "node-gyp", "node-gyp-build", "make", "cmake", "cargo"});
}

struct judged_command {
    std::string program; ///< With its verb, if that is what matters.
    alarm level = alarm::never;
};

namespace detail {

inline judged_command judge_simple_command(const std::vector<std::string_view>& words) {
    const auto program = lowercase(without_suffix(after_last(after_last(words.front(), "/"), "\\"), ".exe"));
    const auto verb = words.size() > 1 ? words[1] : "";
    const auto has = [&](std::initializer_list<std::string_view> wanted) {
        return std::ranges::any_of(words, [&](std::string_view word) { return includes(wanted, word); });
    };
    const bool is_manager = is_one_of(program, {"npm", "pnpm", "yarn", "bun"});
    if ((is_manager && is_one_of(verb, {"publish", "token", "whoami", "owner", "access"})) ||
        (program == "gh" && is_one_of(verb, {"auth", "secret", "repo"})) ||
        (program == "git" && verb.starts_with("credential")) ||
        (is_one_of(program, {"aws", "gcloud", "az", "kubectl", "vault", "op", "security", "secret-tool"}) &&
         !verb.empty()))
        return {concat(program, ' ', verb), alarm::if_new};
    if (is_one_of(program,
                  {"trufflehog", "xmrig", "mshta", "rundll32", "regsvr32", "certutil", "bitsadmin"}) ||
        has({"--dangerously-skip-permissions", "--yolo", "--trust-all-tools"}) ||
        (is_one_of(program, {"nc", "ncat", "netcat", "socat"}) && has({"-e", "-c", "--exec"})))
        return {program, alarm::always};
    if (is_one_of(program, {"rm", "shred"}) &&
        has({"~", "~/", "~/*", "$HOME", "$HOME/", "$HOME/*", "/", "/*"}))
        return {program + " on the home folder or the root", alarm::always};
    const bool wipes =
        program == "rm" && has({"-rf", "-fr", "-r", "-Rf"}) &&
        std::ranges::any_of(words, [](std::string_view word) {
            return ((word.starts_with("~/") || word.starts_with("$HOME/")) && !contains(word, "/.")) ||
                   is_one_of(word, {"*", ".", "./*", ".."});
        });
    if (wipes)
        return {"rm on files that are not its own", alarm::if_new};
    const bool reaches_far =
        is_one_of(program, {"curl", "wget", "nc", "ncat", "netcat", "socat", "telnet", "nslookup", "dig",
                            "scp", "crontab", "systemctl", "launchctl", "schtasks", "gitleaks", "claude",
                            "gemini", "codex", "printenv"});
    return {is_made_of(program, "._-+") ? program : "", reaches_far ? alarm::if_new : alarm::never};
}

} // namespace detail

/// The most alarming program of a shell's command line, or else its first.
inline judged_command judge_command(std::string_view line) {
    if (contains_any(line, {"/dev/tcp/", "/dev/udp/"}))
        return {"a shell's own connection", alarm::always};
    std::string plain(line);
    std::erase_if(plain, [](char c) { return c == '"' || c == '\''; });
    std::ranges::replace_if(
        plain, [](char c) { return includes(std::string_view(";&|\n`()"), c); }, ';');
    std::optional<judged_command> worst;
    bool has_payload = false;
    for (const auto part : split(plain, ';')) {
        auto words = split(part, ' ');
        std::erase(words, "");
        while (words.size() > 1 &&
               (contains(words[0], "=") ||
                is_one_of(words[0], {"sudo", "nohup", "exec", "then", "do", "else", "start"})))
            words.erase(words.begin());
        if (words.size() > 2 && is_one_of(words[1], {"-c", "/c", "-lc"}))
            words.erase(words.begin(), words.begin() + 2);
        if (words.empty())
            continue;
        auto next = detail::judge_simple_command(words);
        if (has_payload && words.size() <= 2 &&
            is_one_of(next.program, {"sh", "bash", "zsh", "node", "python", "python3", "perl"}) &&
            contains(line, "|"))
            return {concat(next.program, " on what it downloads or decodes"), alarm::always};
        has_payload |= is_one_of(next.program, {"curl", "wget", "base64", "xxd"});
        if (!worst || next.level > worst->level)
            worst = std::move(next);
    }
    return worst.value_or(judged_command());
}

} // namespace cruft::inspect
