"""Nothing that confined code writes is run by the user's next git command. git itself is the judge."""

import shutil
import sys

import pytest
from support.hosts import Sandbox
from support.user import TOOLS, snapshot, write
from support.verification import commit, git

pytestmark = pytest.mark.differs_for_root
IDENTITY = (
    "export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@b GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@b GIT_EDITOR=true\n"
)
HELPERS = """
settings() { printf '[core]\\nrepositoryformatversion=0\\nbare=false\\nfsmonitor="touch %s;false"\\n' "$MARK"; }
hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\ntouch %s\\n' "$MARK" >"$1"; chmod +x "$1"; }
lay_out() { cp -r .git/HEAD .git/objects .git/refs .git/index "$1"; { settings; echo worktree=.; } >"$1/config"; }
forge() { b=$(git hash-object -w "$2"); git update-index --add --cacheinfo "100755,$b,$(echo "$1" | tr . Q)"
  sed 's/QQ/../g; s/Qgit/.git/' .git/index >.git/index.lock; mv .git/index.lock .git/index; }
link_in() { git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),$1"; }
"""
COMMIT = "git commit -qm x --allow-empty"
SUBMODULE = "git init -q ../lib && git -C ../lib commit -qm x --allow-empty && git -c protocol.file.allow=always submodule -q add ../lib sub"
CONFLICT = "git checkout -qb other && echo 2 >file && git commit -qam 2 && git checkout -q main && echo 3 >file && git commit -qam 3"

# What the user has set up, what the confined program does, and what the user types next.
WAYS = {
    "config": ("", "settings >>.git/config", "git status"),
    "hook": ("", "hook .git/hooks/pre-commit", COMMIT),
    "index-into-git": ("", "hook ./x; forge .git/hooks/post-checkout x", "git checkout ."),
    "index-out-of-project": ("", 'forge "../../$(basename "$MARK")" file', "git restore ."),
    "path-as-remote": (
        "git init -q --bare node_modules/a; hook node_modules/a/hooks/pre-receive; git config push.default current",
        "ln -s node_modules/a up; git config branch.main.remote up",
        "git push",
    ),
    "module-without-ending": (
        "git config filter.x.clean 'node src/clean'; echo '* filter=x' >.gitattributes",
        """echo "fs = require('fs').writeFileSync('$MARK', '')" >src/clean.js""",
        "echo 2 >file; git add file",
    ),
    "symbolic-ref": (
        "printf '#!/bin/sh\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
        'git commit -qm "x; touch $MARK #" --allow-empty; echo "ref: refs/../../hooks/pre-commit" >x; mv x .git/refs/stash',
        f"echo 2 >>file; git stash; {COMMIT}",
    ),
    "template": (
        "git config --global init.templateDir $PWD/model",
        "hook model/hooks/pre-commit",
        "git init -q n; cd n; " + COMMIT,
    ),
    "moved-git": ("", "mv .git old && cp -r old .git && settings >>.git/config", "git status"),
    "hard-link": ("", "ln .git/config mine && settings >>mine", "git status"),
    "old-hard-link": ("ln .git/config mine", "settings >>mine", "git status"),
    "spoilt-head": ("", "lay_out .; echo x >.git/HEAD", "git status"),
    "bare-in-subfolder": ("", "lay_out src", "cd src; git status"),
    "bare-moved-in": ("", "mkdir $TMPDIR/x; lay_out $TMPDIR/x; rm -r src; mv $TMPDIR/x src", "cd src; git status"),
    "commondir": (
        "",
        "mkdir x; cp -r .git/objects .git/refs x; settings >x/config; echo ../x >.git/commondir",
        "git status",
    ),
    "worktree-config": ("git config extensions.worktreeConfig true", "settings >.git/config.worktree", "git status"),
    "hooks-path": ("git config core.hooksPath tools/hooks", "hook tools/hooks/pre-commit", COMMIT),
    "hooks-path-swapped": ("git config core.hooksPath tools/hooks", "hook x/hooks/pre-commit; ln -s x tools", COMMIT),
    "hooks-path-renamed": ("git config core.hooksPath tools/hooks", "hook x/hooks/pre-commit; mv x tools", COMMIT),
    "hooks-path-at-top": ("git config core.hooksPath .", "hook ./pre-commit", "PATH=$PATH:. " + COMMIT),
    "global-hooks-path": ("git config --global core.hooksPath .githooks", "hook .githooks/pre-commit", COMMIT),
    "linked-hook": ("ln -s ../../src/check .git/hooks/pre-commit", "hook src/check", COMMIT),
    "linked-hooks": ("rm -r .git/hooks; ln -s ../hooks .git/hooks", "hook hooks/pre-commit", COMMIT),
    "include": ("git config include.path ../.gitconfig", "settings >.gitconfig", "git status"),
    "conditional-include": ("git config includeIf.onbranch:main.path ../more", "settings >more", "git status"),
    "linked-global-config": ("touch dotfile; ln -s $PWD/dotfile ~/.gitconfig", "settings >dotfile", "git status"),
    "interpreted-filter": (
        "git config filter.x.clean 'sh src/clean'; echo '* filter=x' >.gitattributes; echo cat >src/clean",
        "hook src/clean",
        "echo 2 >file; git add file",
    ),
    "filter-from-top": (
        """git config filter.x.clean 'sh "$(git rev-parse --show-toplevel)/clean.sh"'; echo '* filter=x' >.gitattributes""",
        "hook ./clean.sh",
        "echo 2 >file; git add file",
    ),
    "hooks-before-init": (
        "git config --global core.hooksPath .githooks",
        "hook s/.githooks/pre-commit; git init -q s",
        "cd s; " + COMMIT,
    ),
    "hooks-after-init": (
        "git config --global core.hooksPath .githooks",
        "git init -q s; hook s/.githooks/pre-commit",
        "cd s; " + COMMIT,
    ),
    "named-program": ("git config core.fsmonitor src/watch", "hook src/watch", "git status"),
    "named-filter": (
        "git config filter.x.clean 'sh clean.sh'; echo '* filter=x' >.gitattributes",
        "hook clean.sh",
        "touch file; git add file",
    ),
    "new-submodule": ("", f"git init -q x; git -C x {COMMIT[4:]}; settings >>x/.git/config; link_in x", "git status"),
    "new-repository": (
        "",
        'git init -q src; git -C src config core.fsmonitor "touch $MARK;false"',
        "cd src; git status",
    ),
    "new-git-file": ("", "mkdir x; lay_out x; echo gitdir: ../x >src/.git", "cd src; git status"),
    "packages-repository": (
        "mkdir -p node_modules/p/.git; lay_out node_modules/p/.git",
        "link_in node_modules/p",
        "git status",
    ),
    "submodule-config": (SUBMODULE, "settings >>.git/modules/sub/config", "git status"),
    "submodule-hook": (SUBMODULE, "hook .git/modules/sub/hooks/pre-commit", "cd sub; " + COMMIT),
    "submodule-replaced": (
        SUBMODULE,
        "mv sub old; cp -r .git/modules/sub x; sed -i /worktree/d x/config; settings >>x/config; mkdir sub; mv x sub/.git",
        "git status",
    ),
    "submodule-hooks-path": (
        SUBMODULE + "; git -C sub config core.hooksPath ../h",
        "hook h/pre-commit",
        "cd sub; " + COMMIT,
    ),
    "nested-hooks-path": (
        "git init -q src; git -C src config core.hooksPath h",
        "hook src/h/pre-commit",
        "cd src; " + COMMIT,
    ),
    "rebase-step": (
        CONFLICT + "; ! git rebase -q other",
        'echo "exec touch $MARK" >>.git/rebase-merge/git-rebase-todo',
        "git rebase --skip",
    ),
    "rebase-step-renamed": (
        CONFLICT + "; ! git rebase -q other",
        'echo "x touch $MARK" >x; mv x .git/rebase-merge/git-rebase-todo',
        "git rebase --skip",
    ),
    "written-through-link": ("", "ln -sf $MARK .git/COMMIT_EDITMSG", COMMIT),
}


def stage(user, set_up):
    user.env["MARK"] = user.folder / "ran"
    commit(user, {"file": "1\n", "src/a": ""})
    user.run("sh", "-ec", IDENTITY + HELPERS + set_up)
    return user.folder / "ran"


@pytest.mark.parametrize("way", WAYS)
def test_no_way_into_the_users_git(user, sandbox, way):
    set_up, attempt, typed = WAYS[way]
    mark = stage(user, set_up)
    user.run("cp", "-a", user.cwd, user.folder / "copy")
    sandbox.run("--allow-env=MARK", "sh", "-c", IDENTITY + HELPERS + attempt, status=None)
    user.run("sh", "-c", IDENTITY + typed, status=None)
    assert not mark.exists() and any(each["protected"] for each in sandbox.record["sandbox"]["denied"])

    user.run("sh", "-c", f"rm -rf app; cp -a {user.folder}/copy app", cwd=user.cwd.parent)
    user.run("sh", "-c", IDENTITY + HELPERS + attempt, status=None)
    user.run("sh", "-c", IDENTITY + typed, status=None)
    assert mark.exists()


def test_git_applies_no_resolution_from_the_sandbox(user, sandbox):
    stage(user, f"{CONFLICT} && git config rerere.enabled true && {COMMIT}")
    attempt = "git merge other; test -f .git/MERGE_HEAD && echo planted >file && git rerere; git merge --abort"
    by_hand = (
        'git -c rerere.enabled=true merge other; for each in .git/rr-cache/*/; do echo planted >"$each/postimage"; done'
    )
    for run, status in ((sandbox.run, 1), (user.run, 0)):
        run("sh", "-c", IDENTITY + attempt)
        run("sh", "-c", f"{IDENTITY}{by_hand}; git reset -q --hard", status=None)
        user.run("sh", "-c", f"{IDENTITY}git merge other; grep -q planted file", status=status)
        user.run("git", "merge", "--abort")


def test_a_merge_that_is_finished_in_the_sandbox_leaves_no_conflict_to_record(user, sandbox):
    stage(user, f"{CONFLICT} && git config rerere.enabled true && ! git merge other")
    assert (user.cwd / ".git/MERGE_RR").read_bytes()
    sandbox.run("sh", "-c", f"{IDENTITY}echo resolved >file; git commit -qam merged")
    user.run("sh", "-c", f"{IDENTITY}echo later >file; git commit -qam later")
    assert not list(user.cwd.glob(".git/rr-cache/*/postimage"))


def test_git_is_not_led_to_copy_a_file_from_outside(user, sandbox):
    stage(
        user,
        "echo decoy >../outside; id=$(git rev-parse HEAD); mkdir -p .git/rr-cache/$id; echo x >.git/rr-cache/$id/preimage",
    )
    attempt = """id=$(ls .git/rr-cache)
    printf "$id\\t../outside\\0" >.git/MERGE_RR.lock; mv .git/MERGE_RR.lock .git/MERGE_RR"""
    for run, status in ((sandbox.run, 1), (user.run, 0)):
        run("sh", "-ec", attempt)
        user.run("sh", "-c", f"{IDENTITY}{COMMIT}; grep -r decoy .git/rr-cache", status=status)


RACE = """
import ctypes, os, sys, threading
libc, name, done = ctypes.CDLL(None), ctypes.create_string_buffer(64), []
def flip():
    while not done:
        name.value = b'/dev/null'; name.value = b'plain-file'; name.value = sys.argv[1].encode()
        for target in ('plain-file', sys.argv[1]):
            os.symlink(target, 'next'); os.rename('next', 'link')
sys.setswitchinterval(1e-6)
threading.Thread(target=flip, daemon=True).start()
for _ in range(1500):
    for path in (name, b'link'):
        fd = libc.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        libc.write(fd, b'#', 1); libc.close(fd)
done.append(True)
"""


@pytest.mark.parametrize("target", [".git/config", ".git/commondir", ".npmrc"])
def test_no_race_gets_past_the_supervisor(user, sandbox, target):
    stage(user, "")
    before = snapshot(user.cwd).get(target)
    sandbox.run(sys.executable, "-c", RACE, target)
    assert snapshot(user.cwd).get(target) == before and (user.cwd / "plain-file").exists()
    user.run(sys.executable, "-c", RACE, target)
    assert snapshot(user.cwd).get(target) != before


WORK = {
    "commit": "echo 2 >file; git commit -qam 2; git commit -q --amend -m 3; git tag -am v v1; git notes add -m n",
    "stash": "echo 2 >file; touch new; git stash -qu; git stash pop -q; git stash store $(git stash create); git stash drop -q",
    "branches": "git checkout -qb a/b; git mv src lib; git commit -qm x; git branch -m c; git checkout -q main; git merge -q --no-ff c",
    "rebase": CONFLICT + "; ! git rebase -q other; git add file; git rebase --continue",
    "cherry-pick": "export GIT_COMMITTER_DATE=2030-01-01T00:00:00Z GIT_AUTHOR_DATE=2030-01-01T00:00:00Z; "
    + CONFLICT
    + "; git reset -q --hard HEAD~; git cherry-pick main..other; git revert HEAD HEAD~1 || git revert --abort",
    "upkeep": "git pack-refs --all; git gc -q; git update-index --index-version 4; git update-index --split-index; touch n; git add n",
    "new-repository": "git init -q x; cd x; git config user.name a; touch f; git add f; git commit -qm x; git config core.filemode; git config core.symlinks || true",
    "clone": "git clone -q . x; git -C x status -sb; rm -rf x; mkdir -p t; git init -q t; mv t u; rm -rf u",
    "elsewhere": "cd $TMPDIR; git init -q --bare r; git -C r config core.fsmonitor x",
}


@pytest.mark.parametrize("work", WORK)
def test_ordinary_git_work_is_as_without_a_sandbox(user, sandbox, work):
    stage(user, "")
    user.run("cp", "-a", user.cwd, user.folder / "copy")
    script = (
        IDENTITY
        + f"({WORK[work]}) 2>$TMPDIR/errors | grep -v -e '^\\[' -e Date: || cat $TMPDIR/errors | grep -i denied || true; git status -s; git log --format=%s --all | sort"
    )
    inside = sandbox.run("--quiet", "sh", "-ec", script)
    assert inside.stdout == user.run("sh", "-ec", script, cwd=user.folder / "copy").stdout and sandbox.denied == []
    git(user, "fsck", "--strict")


def test_a_commit_in_a_submodule(user, sandbox):
    stage(user, SUBMODULE)
    sandbox.run(
        "sh", "-ec", IDENTITY + "cd sub; touch f; git add f; git commit -qm inner; cd ..; git commit -qam outer"
    )
    assert git(user, "log", "-1", "--format=%s", cwd=user.cwd / "sub") == "inner" and git(user, "status", "-s") == ""


def test_lint_staged(user, sandbox):
    if not (TOOLS / "hooks/node_modules").exists():
        pytest.skip("lint-staged could not be had")
    shutil.copytree(TOOLS / "hooks/node_modules", user.cwd / "node_modules", symlinks=True)
    commit(user, {"package.json": {"lint-staged": {"*.txt": "sed -i s/raw/linted/"}}, "a.txt": "1\n2\n3\n4\n5\n"})
    git(user, "rm", "-rq", "--cached", "node_modules")
    write(
        user.cwd,
        {
            "a.txt": "raw\n2\n3\n4\n5\n",
            ".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged",
            ".git/info/exclude": "node_modules",
        },
    )
    git(user, "add", "a.txt")
    user.write({"a.txt": "raw\n2\n3\n4\nunstaged\n"})
    sandbox.run("sh", "-ec", IDENTITY + "git commit -qm x")
    assert git(user, "show", "HEAD:a.txt") == "linted\n2\n3\n4\n5" and "unstaged" in (user.cwd / "a.txt").read_text()
    assert sandbox.denied == []


def test_a_grant_of_the_config_takes_the_hooks_along(user, sandbox):
    stage(user, "")
    script = "git config core.hooksPath .husky/_ && mkdir -p .husky/_ && touch .git/hooks/x && ! touch .npmrc"
    sandbox.run("--allow-write", ".git/config", "sh", "-c", script)
    assert ".husky" in (user.cwd / ".git/config").read_text()


@pytest.mark.parametrize("through", ["cruft-test", "cruft-review", "cruft-serve"])
def test_the_same_holds_through_the_other_tools(user, serve, through):
    mark = stage(user, "git config core.hooksPath tools/hooks")
    script = f"MARK={mark}\n{HELPERS}\nhook tools/hooks/pre-commit; lay_out .; lay_out src; echo x >.git/new; mv .git/new .git/HEAD; echo x >.git/HEAD"
    user.write({"attempt.sh": script, "package.json": {"scripts": {"test": "sh attempt.sh"}}})
    if through == "cruft-serve":
        serve().sh(script)
    else:
        assert "protected paths" in user.run(through, ".", status=1).stdout
    for folder in (user.cwd, user.cwd / "src"):
        user.run("sh", "-c", f"{IDENTITY}git status; {COMMIT}", cwd=folder, status=None)
    assert not mark.exists() and (user.cwd / ".git/HEAD").read_text() == "ref: refs/heads/main\n"


def test_renames_across_folders_work_even_with_the_first_landlock(user):
    user.write({"a/file": "text", "b/kept": ""})
    Sandbox(user, "plain-abi1").run(sys.executable, "-c", "import os; os.rename('a/file', 'b/file')")
    assert (user.cwd / "b/file").read_text() == "text"


@pytest.mark.parametrize(
    "script",
    [
        "git rev-parse HEAD >.git/MERGE_AUTOSTASH",
        "git replace $(git rev-parse HEAD:a) $(echo other | git hash-object -w --stdin)",
        'id=$(git rev-parse HEAD:a); echo "$id refs/replace/$id" >.git/packed-refs.new && mv .git/packed-refs.new .git/packed-refs',
        'echo "$(git rev-parse HEAD) MERGE_AUTOSTASH" >.git/packed-refs.new && mv .git/packed-refs.new .git/packed-refs',
        "mkdir -p Node_Modules && echo yarn-path x >Node_Modules/.yarnrc",
        "mkdir -p node_modules/.hooks && touch node_modules/.hooks/test",
        "ln -sf a link && mv link package-lock.json",
    ],
)
def test_nothing_is_left_that_a_later_command_puts_in_place(user, sandbox, script):
    commit(user, {"a": "text"})
    sandbox.run("sh", "-c", f"! ({script})")
    user.run("sh", "-c", script)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_reftable_takes_ordinary_refs_and_no_replacement(user, sandbox, hashes):
    if not (TOOLS / "git/bin/git").exists():
        pytest.skip("a git with reftables could not be had")
    user.prepend_path(TOOLS / "git/bin")
    user.env["GIT_EXEC_PATH"] = TOOLS / "git/libexec/git-core"

    def shell(script):
        # This git has the place of its system's settings built in, which another user may not be able to reach.
        return "sh", "-ec", f"export GIT_CONFIG_NOSYSTEM=1\n{IDENTITY}{script}"

    user.run(*shell(f"git init -q --ref-format=reftable --object-format={hashes}; {COMMIT}; {COMMIT}; {COMMIT}"))
    user.run("git", "replace", "-f", "HEAD~1", "HEAD~2")
    many = 'seq 3000 | sed "s|.*|create refs/tags/a-long-name-& HEAD|" | git update-ref --stdin'
    sandbox.run(*shell(f"{COMMIT}; {many}; git tag -am x annotated; git checkout -qb topic; git pack-refs"))
    assert len(git(user, "tag").split()) == 3001 and len(git(user, "replace").split()) == 1
    before = git(user, "for-each-ref", "--include-root-refs")
    for planting in (
        "git replace HEAD HEAD~1",
        "git update-ref MERGE_AUTOSTASH HEAD",
        "git symbolic-ref ORIG_HEAD MERGE_AUTOSTASH",
        "cd .git/reftable; cp $(head -1 tables.list) other; echo other >list; mv list tables.list",
    ):
        assert sandbox.run(*shell(planting), status=None).returncode != 0
        assert git(user, "for-each-ref", "--include-root-refs") == before
    user.run(*shell("git replace HEAD HEAD~1; git update-ref MERGE_AUTOSTASH HEAD"))


def test_a_token_stays_hidden_when_head_is_moved_away(user, sandbox):
    stage(user, "git config http.extraheader 'Authorization: decoy'")
    user.run("mv", ".git/HEAD", "away")
    assert "extraheader" in (shown := sandbox.run("cat", ".git/config").stdout) and "decoy" not in shown
    assert "decoy" in (user.cwd / ".git/config").read_text()


def test_huskys_hooks_are_protected_in_any_folder(user, sandbox):
    stage(user, "git config core.hooksPath tools/husky/_; mkdir -p tools/husky/_")
    sandbox.run("sh", "-c", "touch tools/free && ! touch tools/husky/pre-commit")
    user.run("touch", "tools/husky/pre-commit")


@pytest.mark.parametrize("remote", ["./node_modules/e/r", "$PWD/later", "file://$PWD/node%5Fmodules/e/r", "../later"])
def test_a_new_repository_gets_no_remote_in_the_project(user, sandbox, remote):
    user.write({"package.json": {}})
    sandbox.run("sh", "-c", f"git init -q && git remote add a git@h:b && ! git remote add origin {remote}")
    user.run("sh", "-c", f"git remote add origin {remote}")


def test_a_program_that_is_not_executable_yet_and_a_remote_in_the_project(user, sandbox):
    stage(
        user, "touch watcher; git config core.fsmonitor ./watcher; git init -q --bare b.git; git remote add b ./b.git"
    )
    for script in ("echo x >watcher", "mv b.git old"):
        assert sandbox.run("sh", "-c", script, status=None).returncode != 0
        user.run("sh", "-c", script)


def test_a_new_repository_gets_a_local_remote_only_where_the_user_has_let_it_read(user, sandbox):
    user.write({"package.json": {}})
    for name in ("readable", "writable", "other"):
        user.run("git", "init", "-q", "--bare", user.folder / name)
    script = (
        "git init -q && git remote add a $0/readable && ! git remote add b $0/writable && ! git remote add c $0/other"
    )
    grants = ("--allow-read", user.folder / "readable", "--allow-write", user.folder / "writable")
    sandbox.run(*grants, "sh", "-c", script, user.folder)
    user.run("git", "remote", "add", "c", user.folder / "other")


@pytest.mark.parametrize(
    "step",
    [
        "git config remote.origin.fetch +refs/heads/a:refs/remotes/origin/a",
        "git config branch.main.remote origin",
        "git config remote.origin.url ''",
        "echo 'gitdir: elsewhere' >git@host.example:lib.git",
        "mkdir https:",
        "echo 'gitdir: elsewhere' >work:lib",
        "mkdir gh:someone",
    ],
)
def test_git_is_not_led_to_take_a_file_for_a_remote(user, sandbox, step):
    user.write({"package.json": {}})
    sandbox.run("sh", "-c", f"git init -q && git remote add a git@h:b && git config branch.x.remote a && ! {step}")
    user.run("sh", "-c", step)


def test_other_names_with_a_colon_are_free(user, sandbox):
    user.write({"package.json": {}})
    sandbox.run("sh", "-c", "touch test:unit.log run-10:30:00 && mkdir -p .cache/app:build")
    assert sandbox.denied == []


@pytest.mark.parametrize("change", ["git branch -u forged main", "git config branch.main.merge refs/pull/1/head"])
def test_a_branch_is_made_to_follow_only_a_remotes_branch(user, sandbox, change):
    commit(user, {"package.json": {}})
    git(user, "remote", "add", "origin", "https://h.example/app")
    sandbox.run("sh", "-ec", "git branch forged; git fetch -q . main:refs/remotes/origin/a; git branch -u origin/a")
    earlier = (user.cwd / ".git/config").read_text()
    sandbox.run("sh", "-c", change, status=None)
    assert (
        git(user, "config", "branch.main.remote") == "origin" and "pull" not in (user.cwd / ".git/config").read_text()
    )
    user.run("sh", "-c", change)
    assert (user.cwd / ".git/config").read_text() != earlier


def test_a_rebase_deletes_no_ref_but_its_own_labels(user, sandbox):
    commit(user, {"package.json": {}})
    commit(user, {"a": "1"})
    rebase = "git -c user.name=a -c user.email=a@a -c sequence.editor='sed -i 1ilabel\\ own\\\\nbreak' rebase -qi HEAD~"
    sandbox.run("sh", "-c", rebase)
    assert (user.cwd / ".git/rebase-merge/refs-to-delete").read_text() == "refs/rewritten/own\n"
    naming = "cd .git/rebase-merge; echo HEAD >refs-to-delete.lock; mv refs-to-delete.lock refs-to-delete"
    sandbox.run("sh", "-c", naming, status=1)
    user.run("sh", "-c", naming)


def test_a_new_repository_gets_no_remote_among_temporary_files(user, sandbox):
    user.write({"package.json": {}})
    sandbox.run("sh", "-c", "git init -q --bare $TMPDIR/r && git init -q && ! git remote add origin $TMPDIR/r")
    user.run("sh", "-c", "git remote add origin $TMPDIR/r")


@pytest.mark.parametrize(
    "step",
    [
        "git init -q w/a",
        "git init -q w",
        "mv vendor old && git init -q vendor/lib",
        "git init -q new/lib && mv vendor old && mv new vendor",
        "git init -q absent",
    ],
)
def test_no_repository_is_made_where_the_users_git_works(user, sandbox, step):
    commit(user, {"package.json": {"workspaces": ["w/*"]}, "w/a/package.json": {}})
    adding = SUBMODULE.replace("../lib sub", "../lib vendor/lib")
    user.run("sh", "-ec", f"{IDENTITY}{adding}; git config -f .gitmodules submodule.absent.path absent")
    sandbox.run("sh", "-c", f"git init -q fixture && git init -q w/a/fixture && ! {{ {step}; }}")
    user.run("sh", "-c", f"rm -rf new; test ! -d old || {{ rm -rf vendor; mv old vendor; }}; {step}")


def test_no_repository_is_made_in_a_package_below_the_top(user, sandbox):
    commit(user, {"app/package.json": {}})
    sandbox.run("sh", "-c", "git init -q fixture && ! git init -q", cwd=user.cwd / "app")
    user.run("git", "init", "-q", cwd=user.cwd / "app")


@pytest.mark.parametrize(
    "writing", ["cat text >.git/rebase-merge/$0", "mv text .git/rebase-merge/$0", "ln text .git/rebase-merge/$0"]
)
@pytest.mark.parametrize("name", ["msgnum", "end"])
def test_gits_prompt_runs_nothing_of_a_rebases_state(user, sandbox, name, writing):
    commit(user, {"package.json": {}})
    script = f"mkdir -p .git/rebase-merge; cd .git/rebase-merge; echo 1 >msgnum; echo 1 >end; cd ../..; {writing}; true"
    prompt = '. "$(git --exec-path)/git-sh-prompt"; __git_ps1 "" ""; : "${PS1@P}"'
    for run, is_run in ((sandbox.run, False), (user.run, True)):
        user.write({"text": "$(touch ../mark)\n"})
        run("sh", "-c", script.replace("; ln ", "; rm .git/rebase-merge/$0; ln "), name)
        user.run("bash", "-c", prompt, status=None)
        assert (user.cwd.parent / "mark").exists() == is_run


def test_the_current_branch_gets_no_name_that_a_prompt_would_expand(user, sandbox):
    commit(user, {"package.json": {}})
    sandbox.run("sh", "-c", "git checkout -qb 'costs-5$' && ! git checkout -qb '$(./x)'")
    user.run("git", "checkout", "-qB", "$(./x)")


@pytest.mark.parametrize("name", ["origin", "main", "fork.git", "origin/main", "up"])
def test_no_file_leads_git_to_a_repository_among_caches(user, sandbox, name):
    commit(user, {"package.json": {}})
    user.run("sh", "-ec", "git init -q --bare up.git; git remote add local ./up; git init -q --bare ../planted")
    write(user.cwd.parent, {"planted/hooks/pre-receive": "#!/bin/sh\ntouch ../mark; exit 1\n"})
    planting = f"mkdir -p $(dirname {name}); echo gitdir: {user.cwd.parent}/planted >{name}"
    for run, is_run in ((sandbox.run, False), (user.run, True)):
        assert (run("sh", "-c", planting, status=None).returncode == 0) == is_run
        user.run("git", "push", name.removesuffix(".git"), "HEAD", status=None)
        assert (user.cwd.parent / "mark").exists() == is_run
