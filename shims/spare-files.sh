# shellcheck shell=sh
# lint-staged takes the unstaged changes out of each partly staged file, and reads every changed file for its backup.
# The sandbox allows neither for some files, so this has git assume those unchanged, and prints them with a NUL after each.
set -eu
top=$(git rev-parse --show-toplevel)
cd "$top"

# shellcheck disable=SC2016
git diff-files -z --name-only --diff-filter=M --ignore-submodules | GIT_LITERAL_PATHSPECS=1 xargs -0 sh -c '
    for file; do
        if [ -L "$file" ] || [ ! -f "$file" ] || true >>"$file"; then continue; fi
        if git hash-object -- "$file" >/dev/null; then
            if git diff --quiet --cached -- "$file" || git diff --quiet -- "$file"; then continue; fi
        fi
        git update-index --assume-unchanged -- "$file" && printf "%s\0" "$file"
    done' sh
