# shellcheck shell=sh disable=SC2089,SC2090
# lint-staged takes the unstaged changes out of each partly staged file, and reads every changed file for its backup.
# The sandbox allows neither for some files, nor may their filter work there, so this has git assume those unchanged,
# and prints them with a NUL after each. Exits 3 if lint-staged's backup would fail all the same, since it then goes
# on without one.
set -eu
top=$(git rev-parse --show-toplevel)
cd "$top"

filters=$(git config --name-only --get-regexp '^filter\.' | sed 's/\.[^.]*$//' | sort -u | grep -vx filter.lfs || :)
unfiltered=${GIT_CONFIG_PARAMETERS-}
for filter in $filters; do
    unfiltered="${unfiltered:+$unfiltered }'$filter.clean=' '$filter.process=' '$filter.required=false'"
done
export unfiltered filters GIT_LITERAL_PATHSPECS=1

# shellcheck disable=SC2016
{
    GIT_CONFIG_PARAMETERS=$unfiltered git diff-files -z --name-only --diff-filter=M --ignore-submodules
    [ -z "$filters" ] || git diff -z --cached --name-only --no-renames --diff-filter=AM --ignore-submodules
} | sort -zu | xargs -0 sh -c '
    is_filtered() { [ -n "$filters" ] && ! git check-attr filter -- "$1" | grep -q ": \(unspecified\|lfs\)$"; }
    for file; do
        if [ -L "$file" ] || [ ! -f "$file" ]; then continue; fi
        if ! is_filtered "$file" || { git hash-object -- "$file" && git cat-file --filters ":0:$file"; } >/dev/null; then
            if true >>"$file"; then continue; fi
            if git hash-object -- "$file" >/dev/null; then
                if git diff --quiet --cached -- "$file" || git diff --quiet -- "$file"; then continue; fi
            fi
        fi
        GIT_CONFIG_PARAMETERS=$unfiltered git update-index --assume-unchanged -- "$file" && printf "%s\0" "$file"
    done' sh

has_partly_staged_file() {
    git diff --cached --name-only --no-renames >"$TMPDIR/staged"
    GIT_CONFIG_PARAMETERS=$unfiltered git diff-files --name-only | grep -Fxqf "$TMPDIR/staged"
}

git rev-parse -q --verify HEAD >/dev/null || exit 0
if [ -n "$filters" ] && ! git stash create >/dev/null; then
    # git reads a file anew until the index is younger than it.
    sleep 1
    GIT_CONFIG_PARAMETERS=$unfiltered git update-index --force-write-index
fi
if has_partly_staged_file && [ -z "$(git ls-files --unmerged)" ]; then git stash create >/dev/null || exit 3; fi
