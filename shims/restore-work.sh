# shellcheck shell=sh
# Finishes what lint-staged does when a task fails: it resets the working tree and applies its backup. The reset stops
# it if a protected file has uncommitted changes. This runs in the sandbox, since confined code can forge a backup.
# $1 is the time at which the run began, and the rest are the files of spare-files.sh, which no backup holds.
# Exits 0 if all is put back, 3 if some work is left in the stash.
set -eu
top=$(git rev-parse --show-toplevel)
cd "$top"

started=$1
shift
for file; do printf ':(exclude,literal)%s\0' "$file"; done >"$TMPDIR/spared"

# No changed file of a filter that fails here is in the backup, and git would stop at an unchanged one.
for filter in $(git config --name-only --get-regexp '^filter\.' | sed 's/\.[^.]*$//' | sort -u); do
    if ! git ls-files -z ":(attr:filter=${filter#filter.})" | head -z -n 1 | xargs -0 -r git hash-object -- >/dev/null; then
        printf ':(exclude,attr:filter=%s)\0' "${filter#filter.}" >>"$TMPDIR/spared"
        export GIT_CONFIG_PARAMETERS="${GIT_CONFIG_PARAMETERS:+$GIT_CONFIG_PARAMETERS }'$filter.clean=' '$filter.process=' '$filter.required=false'"
    fi
done

differing() { xargs -0 git diff --name-only --no-renames --ignore-submodules "$@" -- . <"$TMPDIR/spared"; }

# The files of a commit that the working tree has otherwise, whatever is staged.
differing_from() (
    export GIT_INDEX_FILE="$TMPDIR/index"
    git read-tree "$1"
    git update-index -q --refresh || :
    differing
)

backup=$(git log -g -1 --no-show-signature --format='%ct %gs' refs/stash -- || :)
case $backup in *'lint-staged automatic backup'*) made=${backup%% *} ;; *) made=0 ;; esac
# GIT_COMMITTER_DATE can give the commit any time.
if [ "$made" != 0 ]; then
    stored=$(git rev-parse --git-path "objects/$(git rev-parse refs/stash | sed 's|..|&/|')")
    [ ! -f "$stored" ] || made=$(date -r "$stored" +%s)
fi
[ "$made" -ge "$started" ]
trap '[ $? = 0 ] || exit 3' EXIT

# If the reset has not begun, the staged files still have what the tasks made of them.
differing HEAD 'refs/stash^2' >"$TMPDIR/given"
if [ -s "$TMPDIR/given" ] || git diff --quiet --cached HEAD --; then git read-tree 'refs/stash^2'; fi
git update-index -q --refresh || :
# The reset has brought back the files whose deletion was staged. Those that are as committed go again.
differing_from HEAD >"$TMPDIR/edited"
if differing --diff-filter=D HEAD refs/stash | grep -Fxvf "$TMPDIR/edited" >"$TMPDIR/revived"; then
    GIT_INDEX_FILE="$TMPDIR/index" git --literal-pathspecs rm -q --pathspec-from-file="$TMPDIR/revived"
fi
# A file that is neither as committed nor as staged has been edited since, and is kept.
differing HEAD >"$TMPDIR/uncommitted"
differing | grep -Fxf "$TMPDIR/uncommitted" | grep -Fxvf "$TMPDIR/given" >"$TMPDIR/edited" || :
if differing_from refs/stash | grep -Fxvf "$TMPDIR/edited" >"$TMPDIR/lost"; then
    git --literal-pathspecs restore --source=refs/stash --pathspec-from-file="$TMPDIR/lost"
fi
[ -z "$(differing_from refs/stash)" ]
git stash drop -q
