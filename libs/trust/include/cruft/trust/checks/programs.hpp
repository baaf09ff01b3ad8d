#pragma once

#include <cruft/manager_traits/traits.hpp>

#include <set>

// The programs that scripts call by name, and the packages that rightly bring a command of such a name.
namespace cruft::trust {

namespace detail {

inline std::set<std::string_view> words_in(std::string_view text) {
    const auto words = split(text, ' ');
    return {words.begin(), words.end()};
}

} // namespace detail

/// Those that a script or a hook may call on any machine, whether or not this one has them.
inline bool is_well_known_program(std::string_view name) {
    static const auto names = detail::words_in("node nodejs node-gyp deno nvm cruft cruft-wrap cruft-trust "
                                               "sh bash dash zsh fish ksh env sudo su doas xargs nohup nice "
                                               "timeout time test [ true false echo printf sleep "
                                               "git git-lfs gh ssh scp ssh-add ssh-agent gpg curl wget nc "
                                               "rsync openssl docker podman kubectl aws gcloud az "
                                               "make gmake cmake ninja cc c++ gcc g++ clang clang++ ld as ar "
                                               "strip pkg-config python python2 python3 pip pip3 "
                                               "perl ruby go cargo rustc java ls cat cp mv rm ln mkdir rmdir "
                                               "touch chmod chown install mktemp find grep egrep "
                                               "sed awk tr cut sort uniq head tail tee wc diff patch cmp "
                                               "less more vi vim nano code basename dirname readlink "
                                               "realpath pwd uname id whoami hostname date ps kill tar gzip "
                                               "gunzip xz zip unzip base64 sha256sum jq");
    return names.contains(name) || manager_traits::has<&manager_traits::traits::commands>(name) ||
           name.starts_with("git-remote-") || name.starts_with("git-credential-");
}

/// As tools/dev/pack-archive names it.
inline bool is_own_command(std::string_view package, std::string_view command) {
    return package == "cruft-tools" && (command == "cruft" || command.starts_with("cruft-"));
}

/// `package` is a name in the registry.
inline bool is_rightful_provider(std::string_view package, std::string_view command) {
    constexpr auto rightful =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"node", "node"},
                                                                      {"node-gyp", "node-gyp"},
                                                                      {"@electron/node-gyp", "node-gyp"},
                                                                      {"deno", "deno"},
                                                                      {"typescript", "tsc tsserver"},
                                                                      {"coffeescript", "coffee cake"},
                                                                      {"coffee-script", "coffee cake"},
                                                                      {"jest", "jest"},
                                                                      {"jest-cli", "jest"},
                                                                      {"playwright", "playwright"},
                                                                      {"playwright-core", "playwright"},
                                                                      {"playwright-chromium", "playwright"},
                                                                      {"playwright-firefox", "playwright"},
                                                                      {"playwright-webkit", "playwright"},
                                                                      {"@playwright/test", "playwright"}});
    const auto is_this_manager = [&](const manager_traits::traits& each) {
        return includes(each.providers, package) && includes(each.commands, command);
    };
    return std::ranges::any_of(manager_traits::known(), is_this_manager) ||
           std::ranges::any_of(rightful, [&](const auto& entry) {
               return entry.first == package && includes(split(entry.second, ' '), command);
           });
}

} // namespace cruft::trust
