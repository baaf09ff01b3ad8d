# shellcheck shell=sh
# A fresh Debian 12 in which to try what is built. Sourced by check-packages and check-archive, after packages.sh.

install_missing debootstrap
work=$(mktemp -d) && chmod 755 "$work"
trap 'rm -rf "$work"' EXIT
kit=$work/kit # The one folder that both systems see.
mkdir -p "$kit/homes" && chmod 1777 "$kit/homes"

# With a root of its own and not in a chroot, in which the kernel refuses user namespaces.
in_debian() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount --bind "$0" "$0" && cd "$0" && mount --rbind /dev dev && mount --rbind /proc proc &&
        mkdir -p ".$1" && mount --bind "$1" ".$1" && shift && pivot_root . mnt && exec "$@"' "$work/root" "$kit" "$@"
}

install_in_debian() {
    in_debian env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

debootstrap --variant=minbase bookworm "$work/root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
in_debian apt-get update -qq
