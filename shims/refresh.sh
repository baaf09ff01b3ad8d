# shellcheck shell=sh
# Written by `cruft-wrap install`; `cruft-unwrap` removes it. When the shell starts and before each prompt, it gives a
# package manager that has been installed meanwhile its shim, and puts the shims first on PATH again. Global
# commands take longer to check, and so wait for a change of PATH.
cruft_refresh() {
    set -- "$?" @WRAP@
    [ -x "$2" ] || set -- "$1" "$HOME/.cruft/tools/bin/cruft-wrap"
    if [ "${cruft_last_path-}" = "$PATH" ]; then set -- "$1" "$2" same-path; else set -- "$1" "$2" new-path; fi
    if [ -x "$2" ] && [ "$("$2" refresh "$3")" = passed-over ]; then
        set -- "$1" "$HOME/.cruft/bin" ":$PATH:"
        case $3 in *":$2:"*) set -- "$1" "$2" "${3%%":$2:"*}:${3#*":$2:"}" ;; esac
        PATH=$2${3%:}
    fi
    [ -z "${BASH_VERSION-}${ZSH_VERSION-}" ] || cruft_follow_nvm
    [ ! -e "$HOME/.cruft/bin/node" ] || cruft_forget_commands "$HOME"/.cruft/bin/*
    cruft_last_path=$PATH
    return "$1"
}
# A shell remembers where it has found a command, and would pass a new shim by.
cruft_forget_commands() {
    [ "${cruft_last_shims-}" = "$*" ] || hash -r 2>/dev/null
    cruft_last_shims=$*
}
# No prompt comes between the two commands of `nvm use && npm test`.
cruft_follow_nvm() {
    # shellcheck disable=SC3044 # Only bash and zsh get here.
    set -- "$(typeset -f nvm || :)"
    case $1 in '' | *cruft_refresh*) return ;; esac
    eval "cruft_$1"
    # shellcheck disable=SC2317
    nvm() {
        cruft_nvm "$@"
        cruft_refresh
    }
}
# mise puts its tools first for its tasks and for `mise exec`. The machine's own settings for it must stay.
if [ -z "${MISE_SYSTEM_CONFIG_FILE-}${MISE_SYSTEM_CONFIG_DIR-}${MISE_SYSTEM_DIR-}" ] && [ ! -e /etc/mise ]; then
    export MISE_SYSTEM_CONFIG_FILE="$HOME/.cruft/node-wrapper/mise.toml"
fi
cruft_refresh || :
if [ -n "${ZSH_VERSION-}" ]; then
    unsetopt hash_dirs # Or it never looks into a folder twice.
    eval 'precmd_functions=(${precmd_functions:#cruft_refresh} cruft_refresh)'
elif [ -n "${BASH_VERSION-}" ]; then
    case ${PROMPT_COMMAND-} in
    *cruft_refresh*) ;;
    # Last, since a version manager's hook may change PATH.
    *) PROMPT_COMMAND="${PROMPT_COMMAND:+$PROMPT_COMMAND
}cruft_refresh" ;;
    esac
fi
