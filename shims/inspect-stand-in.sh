#!/bin/sh
# Stands in for a downloader, a cloud's tool or a build tool while a package is inspected, and notes how it was
# called. A downloader reads the files that it is given, as the real one would, and then fails.
name=${0##*/}
data=
case $name in
curl | wget | nc | ncat)
    for word; do
        case $word in
        @- | *=@-) data=$data$(cat) ;;
        *@/* | --post-file=*) data=$data$(cat "${word#*[@=]}" "${word#*@}" 2>/dev/null) ;;
        /*) [ ! -f "$word" ] || data=$data$(cat "$word") ;;
        esac
    done
    ;;
esac
printf '%s %s %s' "$name" "$*" "$data" | tr '\n\t' '  ' | { cat && echo; } >>"${0%/*}/../commands"
case $name in
node-gyp | make | cmake | cargo) exit 0 ;;
*) exit 6 ;;
esac
