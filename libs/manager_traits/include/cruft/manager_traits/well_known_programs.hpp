#pragma once

#include <cruft/manager_traits/traits.hpp>

#include <set>

// The programs that scripts call by name, which no package's command may take over.
namespace cruft::manager_traits {

namespace detail {

inline std::set<std::string_view> words_in(std::string_view text) {
    const auto words = split(text, ' ');
    return {words.begin(), words.end()};
}

} // namespace detail

/// Those that a script or a hook may call on any machine, whether or not this one has them.
inline bool is_well_known_program(std::string_view name) {
    static const auto programs =
        detail::words_in("node nodejs node-gyp deno nvm cruft cruft-wrap cruft-trust "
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
    return programs.contains(name) || has<&traits::commands>(name) || name.starts_with("git-remote-") ||
           name.starts_with("git-credential-");
}

} // namespace cruft::manager_traits
