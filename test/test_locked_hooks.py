"""husky and lint-staged under `locked`."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from support.installs import follow_advice
from support.locked import Locked
from support.projects import Project
from support.user import TOOLS, snapshot, wait_until
from support.variants import further
from support.verification import commit, git

pytestmark = pytest.mark.same_for_any_user
NAMED = "git -c user.name=a -c user.email=a@example.com"
BACKING_UP = f"{NAMED} stash store -m 'lint-staged automatic backup' $({NAMED} stash create)"


def tool(name):
    if not (TOOLS / name / "node_modules").exists():
        pytest.skip(f"{name} could not be had")
    return TOOLS / name / "node_modules"


def state_of(user):
    files = {name: text for name, text in snapshot(user.cwd).items() if not name.startswith((".git/", "node_modules"))}
    return files, git(user, "diff", "--cached"), git(user, "status", "-s"), git(user, "stash", "list")


@pytest.mark.parametrize("saving", ["commit", "commit -a"])
@pytest.mark.parametrize("settings", ["partly staged", *further("unstaged", "staged")])
def test_a_failed_task_leaves_the_work_as_it_was(user, settings, saving):
    odd = 'we"ird *é.md'
    files = {
        "a.txt": "1\n2\n3\n4\n5\n",
        "other.md": "1\n",
        odd: "1\n",
        "gone.md": "1\n",
        "dropped.md": "1\n",
        ".npmrc": "a=1\n",
    }
    manifest = {"lint-staged": {"*.txt": ["sed -i s/raw/linted/", "false"]}}
    commit(user, {"package.json": manifest, ".gitignore": "node_modules\n", **files})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged"})
    user.write({"a.txt": "raw\n2\n3\n4\n5\n", "new.txt": "raw\n", ".npmrc": "a=2\n"})
    git(user, "add", "a.txt", "new.txt", *([] if settings == "unstaged" else [".npmrc"]))
    user.write({"a.txt": "raw\n2\n3\n4\nunstaged\n", "other.md": "2\n", odd: "2\n", "untracked.md": "1\n"})
    user.write({".npmrc": "a=3\n"} if settings == "partly staged" else {})
    (user.cwd / "gone.md").unlink()
    git(user, "rm", "-q", "--cached", "dropped.md")
    before = state_of(user)
    told = Locked(user).run(f"{NAMED} {saving} -m x", status=1).stderr
    assert "put your files back" in told and "cruft-policy grant" not in told
    assert state_of(user) == before


def test_a_failed_task_leaves_a_new_submodule_staged(user):
    commit(user, {"package.json": {"lint-staged": {"*.txt": "false"}}, ".gitignore": "node_modules\n", "b": "1"})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.run("sh", "-ec", "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib")
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged", "a.txt": "", "b": "2"})
    git(user, "add", "a.txt")
    before = state_of(user)
    Locked(user).run(f"{NAMED} commit -m x", status=1)
    assert state_of(user) == before


@pytest.mark.parametrize("change", ["ln -s ../shared new; git add new", "git rm -q old"])
def test_a_failed_task_leaves_links_that_lead_out_as_they_were(user, change):
    (user.folder / "work/shared").mkdir()
    (user.cwd / "old").symlink_to("../shared")
    commit(user, {"package.json": {"lint-staged": {"*.txt": "false"}}, ".gitignore": "node_modules\n", "b": "1"})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged", "a.txt": "1", "b": "2"})
    user.run("sh", "-ec", f"git add a.txt; {change}")
    before = state_of(user)
    Locked(user).run(f"{NAMED} commit -m x", status=1)
    assert state_of(user) == before


@pytest.mark.parametrize("direction", ["clean", "smudge"])
@pytest.mark.parametrize("task", ["true", "false"])
def test_a_filter_that_fails_in_the_sandbox_costs_no_work(user, direction, task):
    (user.home / "letters").write_text("")
    files = {"a.txt": "1\n2\n3\n4\n5\n", "b.sec": "1\n", ".gitattributes": "*.sec filter=turn\n"}
    commit(user, {"package.json": {"lint-staged": {"*.txt": task}}, ".gitignore": "node_modules\n", **files})
    for name, command in {"clean": "cat", "smudge": "cat", direction: f"cat {user.home}/letters && cat"}.items():
        git(user, "config", f"filter.turn.{name}", command)
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged", "a.txt": "staged\n2\n3\n4\n5\n"})
    git(user, "add", "a.txt")
    user.write({"a.txt": "staged\n2\n3\n4\nunstaged\n", "b.sec": "2\n"})
    before = state_of(user)[0]
    Locked(user).run(f"{NAMED} commit -m x", status=int(task == "false"))
    assert state_of(user)[0] == before and git(user, "ls-files", "-v", "b.sec") == "H b.sec"


def test_lint_staged_is_not_started_without_a_backup(user):
    commit(user, {"package.json": {"lint-staged": {"*.txt": "true"}}, ".gitignore": "node_modules\n", "a.txt": "1\n"})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode_modules/.bin/lint-staged"})
    user.run("sh", "-ec", "echo 2 >>a.txt; git add a.txt; echo 3 >>a.txt; echo 1 >new; git add -N new")
    before = state_of(user)
    assert "is not started" in Locked(user).run(f"{NAMED} commit -m x", status=1).stderr
    assert state_of(user) == before


def test_a_backup_is_put_back_whatever_its_date(user):
    commit(user, {"package.json": {}, ".npmrc": "", "a": "1"})
    user.write({".npmrc": "a=2\n", "a": "2"})
    user.write({"run.sh": f"export GIT_COMMITTER_DATE=2020-01-01T00:00:00; {BACKING_UP}; git reset -q --hard; exit 1"})
    assert "put your files back" in Locked(user).run("cruft-wrap --policy locked -- sh run.sh", status=1).stderr
    assert user.read("a") == 2


def test_a_hook_that_runs_lint_staged_in_a_subfolder(user):
    files = {
        "web/package.json": {"lint-staged": {"*.txt": "true"}},
        "web/.husky/pre-commit": "cd web && npx lint-staged",
    }
    commit(user, {**files, ".gitignore": "node_modules\n", ".nvmrc": "1"})
    shutil.copytree(tool("hooks"), user.cwd / "web/node_modules", symlinks=True)
    user.run("node", tool("husky") / "husky/bin.js", "web/.husky")
    user.run("sh", "-ec", "echo 2 >.nvmrc; touch web/a.txt; git add -A; echo 3 >.nvmrc")
    Locked(user).run(f"{NAMED} commit -m x")
    assert (git(user, "show", "HEAD:.nvmrc").strip(), user.read(".nvmrc")) == ("2", 3)


def test_a_backup_is_put_back_only_over_what_git_holds_and_only_in_its_own_run(user):
    commit(user, {"package.json": {}, ".npmrc": "", "a": "1", "b": "1"})
    user.write({".npmrc": "a=2\n", "a": "2", "b": "2"})
    user.write({"run.sh": f"{BACKING_UP}; git reset -q --hard; printf 3 >b; exit 1"})
    locked = Locked(user)
    assert "only in git's stash" in locked.run("cruft-wrap --policy locked -- sh run.sh", status=1).stderr
    assert (user.read("a"), user.read("b"), git(user, "show", "stash:b")) == (2, 3, "2")
    user.run("sh", "-c", f"{BACKING_UP}; git checkout -q a; find .git/objects -exec touch -d 2020-01-01 {{}} +")
    assert "stash" not in locked.run("node -e 'fs.writeFileSync(`.npmrc`, ``)'", status=1).stderr
    assert user.read("a") == 1


def test_a_forged_backup_changes_no_protected_file(user):
    commit(user, {"package.json": {}, ".npmrc": "a=1\n"})
    forging = f"""git update-index --cacheinfo 100644,$(echo forged | git hash-object -w --stdin),.npmrc
        git update-index --skip-worktree .npmrc; stash=$({NAMED} stash create); git read-tree HEAD
        {NAMED} stash store -m 'lint-staged automatic backup' $stash; echo >.npmrc"""
    result = user.run("cruft-wrap", "--policy", "locked", "--", "sh", "-c", forging, status=2)
    assert "only in git's stash" in result.stderr and (user.cwd / ".npmrc").read_text() == "a=1\n"
    git(user, "restore", "--source=stash", ".npmrc")
    assert (user.cwd / ".npmrc").read_text() == "forged\n"


@pytest.mark.parametrize("setup", ["yarn1", *further("npm11", "pnpm10")])
def test_one_command_sets_husky_up_in_a_fresh_clone(user, registry, setup):
    husky = tool("husky") / "husky"
    files = {name: (husky / name).read_text() for name in ("bin.js", "index.js", "husky")}
    registry.publish("husky", type="module", bin={"husky": "bin.js"}, files=files)
    project = Project(user, registry, setup)
    project.describe(devDependencies={"husky": "1"}, scripts={"prepare": "husky"})
    commit(user, {".gitignore": "node_modules\n"})
    locked = Locked(user)
    advice = follow_advice(user, locked.run(f"{project.command} install", status=77).stderr)
    assert setup != "yarn1" or "npm" not in user.run("sh", "-c", advice).stdout
    locked.run(f"{project.command} install")
    assert git(user, "config", "core.hooksPath") == ".husky/_"

    spoiling = "echo 'c.execSync(`git config a.b c`)' >>node_modules/husky/index.js"
    if (user.cwd / "node_modules/husky").exists():
        user.run("cruft-wrap", "--policy=locked", "sh", "-c", spoiling, status=2)
        shutil.copy(user.cwd / "node_modules/husky/index.js", user.folder)
        user.run("sh", "-ec", f"cp --remove-destination {user.folder}/index.js node_modules/husky; {spoiling}")
        locked.run("npm run prepare")
        git(user, "config", "--unset", "a.b")
        shutil.copy(user.folder / "index.js", user.cwd / "node_modules/husky")

    locked.run("npm run prepare")
    manifest = user.read("package.json")
    user.write({"package.json": {**manifest, "scripts": {"prepare": "husky", "postprepare": "git config a.b c"}}})
    assert "refused" in locked.run("npm run prepare", status=1).stderr
    user.write({"package.json": manifest})

    commit(user, {".husky/pre-commit": "true"})
    tree = user.folder / "tree"
    git(user, "worktree", "add", "-q", tree)
    advice = re.search("cruft-trust approve .*", locked.run(f"{project.command} install", cwd=tree).stderr)[0]
    locked.run(f"{advice} && {project.command} install", cwd=tree)
    assert (tree / ".husky/_/pre-commit").exists()

    shutil.rmtree(user.cwd / ".husky/_")
    (user.home / ".config/cruft/trust.json").unlink()
    advice = re.search("cruft-policy grant .*", locked.run(f"{project.command} run prepare", status=1).stderr)[0]
    locked.run(f"{advice} && {project.command} run prepare")


def test_cruft_lays_its_files_out_as_prettier_does(user, registry):
    prettier = tool("prettier") / ".bin/prettier"
    registry.publish("built", scripts={"postinstall": "true"})
    project = Project(user, registry, "bun1")
    project.describe(dependencies={"built": "1"}, scripts={"dev": "true"})
    project.plain("install")
    hosts = [f"--allow-host=host-{number}.example" for number in range(6)]
    for count in (1, 6):
        user.run("cruft-trust", "approve", "built", *hosts[:count])
        user.run("cruft-policy", "grant", "--share", "--script", "dev", *hosts[:count])
        user.run(prettier, "--check", ".cruft/trust.json", ".cruft/grants.json", "package.json")
    user.run("cruft-init")
    user.run(prettier, "--check", ".cruft")


@pytest.mark.parametrize("changes", [{}, {".npmrc": "a=2\n"}, {".nvmrc": "3"}])
def test_an_interrupted_hook_leaves_the_work_as_it_was(user, changes):
    manifest = {"lint-staged": {"*.txt": "sh -c 'echo linted >>a.txt; touch node_modules/started; exec sleep 60'"}}
    files = {"a.txt": "1\n", "b.md": "1\n", ".npmrc": "a=1\n", ".nvmrc": "1", ".husky/pre-commit": "lint-staged"}
    commit(user, {"package.json": manifest, ".gitignore": "node_modules\n", **files})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.run("node", tool("husky") / "husky/bin.js")
    user.write({"a.txt": "1\nstaged\n", **({".nvmrc": "2"} if ".nvmrc" in changes else {})})
    git(user, "add", ".")
    user.write({"a.txt": "1\nstaged\nunstaged\n", "b.md": "2\n", **changes})
    before = state_of(user)
    saving = Locked(user).start(f"exec {NAMED} commit -m x", stderr=subprocess.PIPE)
    wait_until((user.cwd / "node_modules/started").exists)
    os.killpg(saving.pid, signal.SIGINT)
    saving.communicate(timeout=60)
    assert saving.returncode != 0 and state_of(user) == before


@pytest.mark.parametrize("task", ["true", "false"])
@pytest.mark.parametrize(
    "name, staged, unstaged",
    [
        (".github/workflows/a *.yml", "a=2\n", "a=3\n"),
        (".npmrc", "a=1\n", "//r.example/:_authToken=decoy\n"),
        pytest.param("docs/.nvmrc", "a=2\n", "a=3\n", marks=pytest.mark.thorough),
        pytest.param(".npmrc", "a=2\n", "//r.example/:_authToken=decoy\n", marks=pytest.mark.thorough),
    ],
)
def test_lint_staged_ends_as_without_cruft_beside_a_file_that_it_cannot_touch(user, name, staged, unstaged, task):
    manifest = {"lint-staged": {"*.txt": "sed -i s/raw/linted/", "*": task}}
    files = {"a.txt": "1\n2\n3\n4\n5\n", name: "a=1\n", ".husky/pre-commit": "lint-staged -p false"}
    commit(user, {"package.json": manifest, ".gitignore": "node_modules\n", **files})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.run("node", tool("husky") / "husky/bin.js")
    user.write({"a.txt": "raw\n2\n3\n4\n5\n", name: staged})
    git(user, "add", ".")
    user.write({"a.txt": "raw\n2\n3\n4\nunstaged\n", name: unstaged})
    outcome = "git ls-files -vs; git ls-tree -r HEAD; git diff; git stash list"
    status = int(task == "false")
    plain = user.run("sh", "-c", f"cp -a . ../plain; cd ../plain; {NAMED} commit -qm x >&2; echo $?; {outcome}").stdout
    assert "cannot set aside" in Locked(user).run(f"{NAMED} commit -m x", status=status).stderr
    assert f"{status}\n" + user.run("sh", "-c", outcome).stdout == plain


def test_git_deletes_no_file_that_it_could_not_write_again(user):
    commit(user, {"package.json": {}, "docs/.nvmrc": "1"})
    user.write({"docs/.nvmrc": "2"})
    confined = ["cruft-wrap", "--sandbox=workspace", "--"]
    assert user.run(*confined, "git", "checkout", "docs", status=None).returncode != 0 and user.read("docs/.nvmrc") == 2
    git(user, "checkout", "docs")
    assert user.read("docs/.nvmrc") == 1
    user.run(*confined, "rm", "-r", "docs")


@pytest.mark.parametrize("script, status", [("npm run staged", 0), ("sh check.sh", 0), ("sh <check", 1)])
def test_a_script_that_starts_lint_staged_loses_no_work_beside_a_token(user, script, status):
    manifest = {"lint-staged": {"*.txt": "true"}, "scripts": {"check": script, "staged": "lint-staged"}}
    files = {"a *.txt": "1\n", ".npmrc": "a=1\n", ".nvmrc": "1\n", "check.sh": "lint-staged", "check": "lint-staged"}
    commit(user, {"package.json": manifest, ".gitignore": "node_modules\n", **files})
    shutil.copytree(tool("hooks"), user.cwd / "node_modules", symlinks=True)
    user.write({"a *.txt": "staged\n", ".nvmrc": "2\n"})
    git(user, "add", ".")
    user.write({"a *.txt": "staged\nunstaged\n", ".nvmrc": "3\n", ".npmrc": "//r.example/:_authToken=decoy\n"})
    before = state_of(user)
    Locked(user).run("npm run check", status=status)
    assert state_of(user) == before
    user.run("cruft-wrap", "--sandbox=workspace", "--", "node_modules/.bin/lint-staged", status=1)
    assert state_of(user) == before


def test_the_mark_of_a_killed_run_goes_with_the_next(user):
    commit(user, {"package.json": {}, ".nvmrc": "1"})
    user.write({".nvmrc": "2"})
    git(user, "add", ".")
    user.write({".nvmrc": "3"})
    command = ["cruft-wrap", "--policy", "locked", "--", "sh", "-c"]
    killed = Locked(user).start("exec " + shlex.join([*command, ": lint-staged; touch started; sleep 60"]))
    wait_until((user.cwd / "started").exists)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    assert git(user, "diff", "--name-only") == ""
    user.run(*command, ": lint-staged")
    assert git(user, "diff", "--name-only") == ".nvmrc"


@pytest.mark.parametrize("indent, style", [("\t", "--use-tabs"), ("    ", "--tab-width=4")])
def test_cruft_indents_its_files_as_the_project_does(user, indent, style):
    user.write({"package.json": json.dumps({"scripts": {"prepare": "true"}}, indent=indent) + "\n"})
    user.run("cruft-trust", "approve", ".")
    user.run("cruft-policy", "grant", "--share", "--allow-host", "a.example")
    prettier = tool("prettier") / ".bin/prettier"
    user.run(prettier, style, "--check", ".cruft", "package.json")
    user.run(prettier, "--check", ".cruft", status=1)
