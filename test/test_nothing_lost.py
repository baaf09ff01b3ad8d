"""Runs at the same time, kills, full disks and unreadable folders."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest
from support.hosts import host_prefix
from support.projects import Project
from support.reports import locked, project
from support.user import is_gone, snapshot, wait_until, write

pytestmark = pytest.mark.differs_for_root


def test_approvals_made_at_once_all_survive(user):
    names = [f"p{number}" for number in range(8)]
    user.write(project({name: locked(name, hasInstallScript=True) for name in names}))
    grants = ["--allow-host", "example.com", "--allow-env", "A"]
    running = [
        user.start("cruft-trust", "approve", "--offline", name, *grants, stdout=subprocess.DEVNULL) for name in names
    ]
    assert [each.wait() for each in running] == [0] * 8
    own = user.read(user.home / ".config/cruft/trust.json")["grants"][str(user.cwd)]
    assert (
        len(user.read("package.json")["allowScripts"]) == len(user.read(".cruft/trust.json")["grants"]) == len(own) == 8
    )


def test_an_approval_during_a_blocked_install_survives(user, registry):
    write(user.home, {".pgpass": ""})
    registry.publish("a", scripts={"install": "touch started; until [ -e go ]; do sleep .05; done; cat ~/.pgpass"})
    running = user.start("cruft-trust", "install", "--confine", "npm", "install", "a")
    wait_until((user.cwd / "node_modules/a/started").exists)
    user.run("cruft-trust", "approve", "b@1.0.0")
    user.write({"node_modules/a/go": ""})
    assert running.wait() == 77
    assert user.read("package.json") == {"name": "app", "version": "1.0.0", "allowScripts": {"b@1.0.0": True}}


def kill_tree(pid):
    """As a container's end or a power cut would: no helper is left to tidy up."""
    pids = [pid]
    for each in pids:
        with suppress(OSError):
            os.kill(each, signal.SIGSTOP)
            for thread in os.listdir(f"/proc/{each}/task"):
                pids += map(int, subprocess.run(["pgrep", "-P", thread], capture_output=True).stdout.split())
    for each in pids:
        with suppress(OSError):
            os.kill(each, signal.SIGKILL)
    # A process holds its locks until the kernel has got round to ending it.
    wait_until(lambda: all(map(is_gone, pids)))


@pytest.mark.parametrize("words", ["install a@1", "install", "install a@2", "install -g --prefix ../global a@1"])
def test_a_killed_install_is_completed_and_cleared_away(user, registry, words):
    for version in ("1.0.0", "2.0.0"):
        registry.publish("a", version, scripts={"install": 'touch started; [ -z "$CC" ] || sleep 60; touch built'})
    if "@1" not in words:
        user.run("npm", "install", "a@1", *(["--package-lock-only"] if words == "install" else []))
        (user.cwd / "node_modules/a/started").unlink(missing_ok=True)
    package = user.cwd / ("../global/lib/node_modules/a" if "-g" in words else "node_modules/a")
    command = ["cruft-trust", "install", "--confine", "npm", *words.split()]
    running = user.start(*command, env={"CC": "slow"})
    wait_until((package / "started").exists)
    kill_tree(running.pid)
    running.wait()
    assert list(user.tmp.glob("cruft*")) and not (package / "built").exists()
    user.run(*command)
    assert (package / "built").exists() and not list(user.tmp.glob("cruft*"))
    assert not list(user.home.glob(".local/state/cruft/unfinished/*"))
    assert "-g" in words or "a" in user.read("package.json")["dependencies"]


def test_a_killed_install_is_completed_while_its_processes_are_still_ending(user, registry):
    registry.publish("a", scripts={"install": 'touch started; [ -z "$CC" ] || sleep 60; touch built'})
    user.write({"package.json": {}})
    command = ["cruft-trust", "install", "--confine", "npm", "install", "a"]
    running = user.start(*command, env={"CC": "slow"})
    wait_until((user.cwd / "node_modules/a/started").exists)
    kill_tree(running.pid)
    running.wait()
    [note] = user.home.glob(".local/state/cruft/unfinished/*")
    lingering = user.start("flock", note, "sh", "-c", "touch held; sleep 0.5")
    wait_until((user.cwd / "held").exists)
    user.run(*command)
    assert lingering.wait() == 0 and (user.cwd / "node_modules/a/built").exists()


def test_only_what_was_abandoned_is_cleared(user):
    user.write(project({"a": locked("a", hasInstallScript=True)}))
    user.write({".package.json.cruft-draft-0123abcd": "half"})
    write(user.tmp, {"cruft-notes-abcdef/file": "mine"})
    running = user.start(
        "cruft-wrap",
        "--quiet",
        "--sandbox=workspace",
        "sh",
        "-c",
        "echo kept >~/f; touch started; read line; cat ~/f",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    wait_until((user.cwd / "started").exists)
    user.run("cruft-wrap", "--sandbox=workspace", "true")
    user.run("cruft-trust", "approve", "--offline", "a")
    assert running.communicate(b"\n")[0] == b"kept\n" and os.listdir(user.tmp) == ["cruft-notes-abcdef"]
    assert not list(user.cwd.glob("*draft*"))


def on_small_disk(user, script, free_pages):
    host_prefix(user, "namespaces")
    disk = user.folder / "disk"
    disk.mkdir(exist_ok=True)
    fill = f"cat /dev/zero >{disk}/fill 2>&-; truncate -s -{free_pages * 4096} {disk}/fill"
    return user.run(
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "1000000",
        "--tmpfs",
        disk,
        "sh",
        "-c",
        script.replace("FILL", fill),
        status=None,
        env={"DISK": disk},
    )


@pytest.mark.parametrize("pages", range(8))
def test_a_full_disk_is_no_verdict(user, registry, pages):
    registry.publish("a", scripts={"install": "true"})
    before = snapshot(user.cwd)
    script = "FILL; TMPDIR=$DISK NODE_DISABLE_COMPILE_CACHE=1 cruft-trust install --confine npm install a"
    result = on_small_disk(user, script, pages)
    assert result.returncode in ((74,) if pages < 2 else (0, 74)), result.stderr
    assert result.returncode == 0 or before["package.json"] == (user.cwd / "package.json").read_bytes()


@pytest.mark.parametrize("pages", range(8))
def test_a_hard_linked_profile_survives_a_full_disk(user, pages):
    script = "export HOME=$DISK; printf '%4090s\\n' >~/.bashrc; ln ~/.bashrc ~/rc; FILL; cruft-wrap install >&2; rm ~/fill; cruft-unwrap >&2; cat ~/rc"
    assert on_small_disk(user, script, pages).stdout == " " * 4090 + "\n"


@pytest.mark.parametrize("folder", ["packages", "node_modules"])
def test_an_unreadable_folder_is_not_an_empty_one(user, folder):
    user.write(
        {
            "package.json": {"workspaces": ["packages/*"]},
            "packages/a/package.json": {},
            "node_modules/a/index.js": "",
            "yarn.lock": "# yarn lockfile v1\n",
        }
    )
    without_rights = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    user.run(*without_rights, "cruft-trust")
    (user.cwd / folder).chmod(0o300)
    assert f"cannot read the folder {user.cwd}/{folder}" in user.run(*without_rights, "cruft-trust", status=65).stderr


@pytest.mark.parametrize("length", [1, 20000])
def test_an_approval_is_undone_on_a_disk_that_the_program_has_filled(user, length):
    user.write({"package.json": {"description": "x" * length}})
    user.write({"change.sh": """sed -i 's/{/{"allowScripts":{"a":true},/' package.json; cat /dev/zero >fill"""})
    running = "cruft-wrap --sandbox=workspace --quiet -- sh change.sh; echo $?; cat package.json"
    result = on_small_disk(user, f"cp package.json change.sh $DISK; cd $DISK; {running}", 0)
    status, manifest = result.stdout.split("\n", 1)
    assert status == "77" and json.loads(manifest) == {"description": "x" * length}


@pytest.mark.parametrize("setup, settings", [("npm11", "package.json"), ("pnpm10", "pnpm-workspace.yaml")])
def test_an_approval_made_during_a_failing_install_survives_it(user, registry, setup, settings):
    registry.publish("other", scripts={"install": "true"})
    registry.publish("a", scripts={"install": "touch started; until [ -e go ]; do sleep 0.1; done; false"})
    project = Project(user, registry, setup)
    project.describe(
        dependencies={"other": "1"},
        files={"pnpm-workspace.yaml": "onlyBuiltDependencies: [a]\n"} if setup == "pnpm10" else {},
    )
    project.plain("install", "--ignore-scripts")
    running = user.start("cruft-trust", "install", "--confine", "--", project.command, "add", "a")
    wait_until((user.cwd / "node_modules/a/started").exists)
    user.run("cruft-trust", "approve", "other")
    approved = (user.cwd / settings).read_text()
    user.write({"node_modules/a/go": ""})
    assert running.wait() != 0 and list(user.read("package.json")["dependencies"]) == ["other"]
    assert (user.cwd / settings).read_text().count("other") == approved.count("other") == (2 if setup == "npm11" else 1)


def test_a_package_with_a_private_grant_is_confined_in_a_clone_too(user, registry):
    write(user.home, {"diary": "decoy", "cache/kept": ""})
    registry.publish("a", scripts={"install": f"cat {user.home}/diary >got; true"})
    user.run("npm", "install", "a")
    assert (user.cwd / "node_modules/a/got").read_text() == "decoy"
    user.run("cruft-trust", "approve", "a", "--allow-write", user.home / "cache")
    clone = shutil.copytree(user.cwd, user.folder / "clone", ignore=shutil.ignore_patterns("node_modules"))
    user.run("cruft-trust", "install", "--enforce", "--", "npm", "ci", cwd=clone)
    assert (clone / "node_modules/a/got").read_text() == ""
