# shellcheck shell=sh
# The Debian 12 packages that cruft needs, and a way to get those that are missing.
# Sourced by tools/bootstrap, test/run and the scripts beside it.
# shellcheck disable=SC2034 # The lists are for those scripts.

build_packages='g++ libboost1.81-tools-dev libboost1.81-dev libboost-filesystem1.81-dev libboost-json1.81-dev
libcurl4-openssl-dev libseccomp-dev libsqlite3-dev libyaml-dev libzip-dev libre2-dev libtree-sitter-dev libssl-dev
libboost-url1.81-dev libtomlplusplus-dev libarchive-dev zlib1g-dev ca-certificates'
test_packages='libboost-test1.81-dev python3-pytest python3-pytest-xdist python3-jsonschema bash zsh fish git git-lfs jq make
procps strace util-linux bubblewrap curl golang-go man-db pkgconf python3-yaml systemd patchelf binutils'
lint_packages='clang-14 clang-format clang-tidy shellcheck black pyflakes3 mypy git'
benchmark_packages='hyperfine bubblewrap unzip time python3 ripgrep wrk'
sanitizer_packages='clang libclang-rt-14-dev'
host_packages='qemu-system-x86 busybox-static cpio kmod python3-seccomp'
archive_packages='patchelf binutils'
packaging_packages='build-essential debhelper dpkg-dev lintian'

is_debian_12() {
    # shellcheck disable=SC1091
    [ -r /etc/os-release ] && [ "$(. /etc/os-release && echo "$ID ${VERSION_ID-}")" = 'debian 12' ]
}

# Node may come from anywhere, so it is looked for on PATH and not among the packages.
node_packages() {
    command -v node >/dev/null || echo nodejs
    command -v npm >/dev/null || echo npm
}

# Takes lists of packages. Elsewhere than on Debian 12 it only names them.
install_missing() {
    if ! is_debian_12; then
        # shellcheck disable=SC2048,SC2086
        echo "This is not Debian 12, so nothing is installed for you. You need the equivalents of:" $* >&2
        return 0
    fi
    missing=
    # shellcheck disable=SC2048
    for package in $*; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing" >&2
    as_root=
    if [ "$(id -u)" != 0 ]; then
        as_root=sudo
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install$missing" >&2
            return 1
        fi
    fi
    $as_root apt-get update -qq >&2
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >&2
}

cores() {
    getconf _NPROCESSORS_ONLN
}

# Runs b2 at the top of the tree, which is $1, with its chatter left out.
build() (
    cd "$1" && shift
    mkdir -p bin
    if ! b2 "-j$(cores)" "$@" >bin/build.log 2>&1; then
        cat bin/build.log >&2
        return 1
    fi
)

# For compiling a file without b2, at the top of the tree.
compile_flags() {
    echo -std=c++20 -DBOOST_FILESYSTEM_VERSION=4 -DCRUFT_LINUX -Ibin/generated -Ilibs/core/test
    printf -- '-I%s\n' "$PWD"/libs/*/include
}
