# Written by `cruft-wrap install`; `cruft-unwrap` removes it. When the shell starts and before each prompt, it gives a
# package manager that has been installed meanwhile its shim, and puts the shims first on PATH again.
function cruft_refresh --on-event fish_prompt
    set -l wrap @WRAP@
    test -x $wrap; or set wrap $HOME/.cruft/tools/bin/cruft-wrap
    if test -x $wrap; and $wrap refresh | string match -q passed-over
        set -l shims $HOME/.cruft/bin
        set -l at (contains -i -- $shims $PATH); and set -e PATH[$at]
        set -gx PATH $shims $PATH
    end
end
cruft_refresh
