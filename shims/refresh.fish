# Written by `cruft-wrap install`; `cruft-unwrap` removes it. When the shell starts and before each prompt, it gives a
# package manager that has been installed meanwhile its shim, and puts the shims before that manager on PATH.
function cruft_refresh --on-event fish_prompt
    if test -x @WRAP@; and @WRAP@ refresh | string match -q passed-over
        set -gx PATH $HOME/.cruft/bin $PATH
    end
end
cruft_refresh
