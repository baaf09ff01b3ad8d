# shellcheck shell=sh
# Written by `cruft-wrap install`; `cruft-unwrap` removes it. When the shell starts and before each prompt, it gives a
# package manager that has been installed meanwhile its shim, and puts the shims before that manager on PATH.
cruft_refresh() {
    set -- "$?" @WRAP@
    if [ -x "$2" ] && [ "$("$2" refresh)" = passed-over ]; then
        PATH=$HOME/.cruft/bin:$PATH
    fi
    return "$1"
}
cruft_refresh || :
if [ -n "${ZSH_VERSION-}" ]; then
    eval 'precmd_functions=(${precmd_functions:#cruft_refresh} cruft_refresh)'
elif [ -n "${BASH_VERSION-}" ]; then
    case ${PROMPT_COMMAND-} in
    *cruft_refresh*) ;;
    *) PROMPT_COMMAND="cruft_refresh${PROMPT_COMMAND:+;$PROMPT_COMMAND}" ;;
    esac
fi
