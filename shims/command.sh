#!@INTERPRETER@
# BEGIN CRUFT MANAGED NODE WRAPPER
# shellcheck shell=sh
# Written by `cruft-wrap install`; `cruft-unwrap` removes it.
cruft_wrap=@WRAP@
cruft_prior=@PRIOR@

# The usual case comes first, since the shell parses only as far as it gets.
[ -x "$cruft_wrap" ] && [ -x "$cruft_prior" ] && exec "$cruft_wrap" shim @OPTIONS@ -- "$0" "$cruft_prior" "$@"

cruft_name=@NAME@
cruft_policy=@POLICY@
cruft_home=@HOME@

# If the home folder has moved, what lay in it has come along.
case $0 in
/*/.cruft/bin/"$cruft_name")
    case $cruft_wrap in
    "$cruft_home"/*) [ -x "$cruft_wrap" ] || cruft_wrap=${0%/.cruft/bin/*}${cruft_wrap#"$cruft_home"} ;;
    esac
    case $cruft_prior in
    "$cruft_home"/*) [ -x "$cruft_prior" ] || cruft_prior=${0%/.cruft/bin/*}${cruft_prior#"$cruft_home"} ;;
    esac
    ;;
esac

if [ -x "$cruft_wrap" ]; then
    exec "$cruft_wrap" shim @OPTIONS@ -- "$0" "$cruft_prior" "$@"
fi

# cruft has moved. What a project or a package puts on PATH does not count.
cruft_rest=$PATH:
while [ -n "$cruft_rest" ]; do
    cruft_folder=${cruft_rest%%:*}
    cruft_rest=${cruft_rest#*:}
    case $cruft_folder in
    */node_modules/* | */.cruft/tools/bin) ;;
    /*) [ ! -x "$cruft_folder/cruft-wrap" ] || exec "$cruft_folder/cruft-wrap" shim @OPTIONS@ -- "$0" "$cruft_prior" "$@" ;;
    esac
done

# A cruft that came as a global package has left a copy, since it goes with its version of Node.
cruft_kept=${0%/*}/../tools/bin/cruft-wrap
if [ -x "$cruft_kept" ]; then
    [ ! -d "${cruft_wrap%/*}/../lib/node_modules" ] ||
        echo "cruft: its package has been removed, and a copy still serves the shims. To remove them too: cruft-unwrap" >&2
    exec "$cruft_kept" shim @OPTIONS@ -- "$0" "$cruft_prior" "$@"
fi

if [ -n "$cruft_policy" ]; then
    printf '%s\n' "cruft: $cruft_name runs WITHOUT the policy $cruft_policy, since $cruft_wrap is gone." \
        "cruft: install cruft again and run \`cruft-wrap install\`, or delete the shims in ${0%/*}." >&2
fi

# cruft has been deleted: run the next real one on PATH, else the one that this shim first shadowed.
cruft_is_shim() {
    [ -f "$1" ] && { read -r cruft_line && [ "${cruft_line#??}" != "$cruft_line" ] && read -r cruft_line &&
        [ "$cruft_line" = '# BEGIN CRUFT MANAGED NODE WRAPPER' ]; } 2>/dev/null <"$1"
}

cruft_is_real() {
    [ -f "$1" ] && [ -x "$1" ] && ! cruft_is_shim "$1"
}

cruft_order=$PATH:
case :$cruft_order in
*:"${0%/*}":*) cruft_order=${cruft_order#*"${0%/*}":}$PATH: ;;
esac

# The shims leave PATH, or a version manager's shim would call them back without end.
cruft_rest=$PATH:
cruft_path=
while [ -n "$cruft_rest" ]; do
    cruft_folder=${cruft_rest%%:*}
    cruft_rest=${cruft_rest#*:}
    cruft_is_shim "${cruft_folder:-.}/$cruft_name" || cruft_path=$cruft_path:$cruft_folder
done
[ -z "$cruft_path" ] || PATH=${cruft_path#:}

while [ -n "$cruft_order" ]; do
    cruft_folder=${cruft_order%%:*}
    cruft_order=${cruft_order#*:}
    if cruft_is_real "${cruft_folder:-.}/$cruft_name"; then
        exec "${cruft_folder:-.}/$cruft_name" "$@"
    fi
done
if cruft_is_real "$cruft_prior"; then
    exec "$cruft_prior" "$@"
fi
echo "$cruft_name: not found" >&2
exit 127
# END CRUFT MANAGED NODE WRAPPER
