# Written by `cruft-wrap install`; `cruft-unwrap` removes it. When the shell starts and before each prompt, it gives a
# package manager that has been installed meanwhile its shim, and puts the shims first on PATH again.
# `fish_add_path` counts as a prompt, since mise uses it just before a command.
function cruft_refresh --on-event fish_prompt --on-variable fish_user_paths
    set -l wrap @WRAP@
    test -x $wrap; or set wrap $HOME/.cruft/tools/bin/cruft-wrap
    set -l state new-path
    test "$cruft_last_path" = "$PATH"; and set state same-path
    if test -x $wrap; and $wrap refresh $state | string match -q passed-over
        set -l shims $HOME/.cruft/bin
        set -l at (contains -i -- $shims $PATH); and set -e PATH[$at]
        set -gx PATH $shims $PATH
    end
    set -g cruft_last_path "$PATH"
end
# mise puts its tools first for its tasks and for `mise exec`. The machine's own settings for it must stay.
if test -z "$MISE_SYSTEM_CONFIG_FILE$MISE_SYSTEM_CONFIG_DIR$MISE_SYSTEM_DIR"; and not test -e /etc/mise
    set -gx MISE_SYSTEM_CONFIG_FILE $HOME/.cruft/node-wrapper/mise.toml
end
cruft_refresh
