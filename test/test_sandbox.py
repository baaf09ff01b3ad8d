"""Grants, reports, protected paths and the life of a sandboxed run."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from support.hosts import Sandbox, host_prefix
from support.user import SLOWNESS, BIN, TOP, is_gone, snapshot, some, validate, wait_until, write

pytestmark = pytest.mark.differs_for_root


def names_in(output):
    return {line.partition("=")[0] for line in output.splitlines()}


def test_environment(user, sandbox):
    env = {"DECOY_TOKEN": "decoy", "CI": "1", "OTHER": "x", "TMPDIR": user.tmp}
    assert names_in(sandbox.run("env", profile="strict", env=env).stdout) == {
        "PATH",
        "HOME",
        "TMPDIR",
        "CRUFT_WRAP_SANDBOX",
    }
    inside = sandbox.run("--allow-env", "OTHER", "--allow-env", "NEW=1", "env", env=env).stdout
    assert (
        {"CI", "LANG", "OTHER", "NEW"} <= names_in(inside)
        and "decoy" not in inside
        and f"HOME={user.home}\n" not in inside
    )
    assert sandbox.record["sandbox"]["withheld_variables"] == ["DECOY_TOKEN"]


def test_strict_runs_node_with_threads_but_no_process(user, sandbox):
    program = "new (require('worker_threads').Worker)('console.log(require(\"fs\").existsSync(\"/\"))', {eval: true})"
    assert sandbox.run("node", "-e", program, profile="strict").stdout == "true\n"
    assert sandbox.run("npm", "--version", profile="strict").stdout == user.run("npm", "--version").stdout
    spawn = "console.log(child_process.spawnSync(process.execPath, ['-v']).error?.code)"
    assert user.run("node", "-e", spawn).stdout == "undefined\n"
    assert sandbox.run("node", "-e", spawn, profile="strict").stdout == "EPERM\n" and sandbox.denied == [
        ("process", "fork")
    ]


def test_the_summary_gives_the_option_that_allows_each_thing(user, sandbox):
    out = write(user.folder / "out", {"notes": "text", "sub/kept": ""})
    script = f"cat {out}/notes /no/such/file; touch {out}/sub/new; mkdir {out}/made; ls {out}/missing; exit 0"
    errors = sandbox.run("--explain", "sh", "-c", script).stderr
    assert sandbox.denied == [("read", f"{out}/notes"), ("write", f"{out}/sub/new"), ("write", f"{out}/made")]
    options = [
        line.rpartition("(")[2].rstrip(")").split()
        for line in errors.splitlines()
        if " denied " in line and "(--" in line
    ]
    assert options == [
        ["--allow-read", f"{out}/notes"],
        ["--allow-write", f"{out}/sub"],
        ["--allow-write", f"{out}/made/"],
    ]
    result = sandbox.run("--explain", *sum(options, []), "sh", "-c", script)
    assert result.stdout == "text" and "nothing was denied" in result.stderr and (out / "sub/new").exists()
    assert (
        "only with --explain" in sandbox.run("cat", out / "notes", status=1).stderr
        and not sandbox.record["sandbox"]["reads_observed"]
    )


def test_a_grant_in_the_home_is_found_in_the_private_one(user, sandbox):
    sandbox.run("--allow-write", "~/.cache/tool/", "sh", "-c", "echo kept >~/.cache/tool/file; echo lost >~/other")
    assert snapshot(user.home) == {".cache": False, ".cache/tool": False, ".cache/tool/file": b"kept\n"}


def test_deny_read(user, sandbox):
    user.write({".env": "decoy", "private/deep/file": "decoy", "public": "text"})
    script = "cat public .env private/deep/file; mv private moved; cat moved/deep/file; ln .env linked; cat linked"
    for profile, command in (
        ("workspace", ["sh", "-c", script]),
        ("strict", ["cat", "public", ".env", "private/deep/file"]),
    ):
        result = sandbox.run(
            "--explain",
            "--deny-read",
            ".env",
            "--deny-read",
            "private/deep",
            *command,
            profile=profile,
            status=1,
        )
        assert result.stdout == "text"
        assert {("read", f"{user.cwd}/.env"), ("read", f"{user.cwd}/private/deep/file")} <= set(sandbox.denied)
    assert user.run("sh", "-c", script).stdout.count("decoy") == 4


def test_the_audit_log_in_the_project_is_out_of_reach(user, sandbox):
    sandbox.log = user.cwd / "log"
    sandbox.run("true")
    sandbox.run("sh", "-c", ": >log; rm log", status=None)
    assert len(sandbox.log.read_text().splitlines()) == 2


@pytest.mark.parametrize("ending", ["exit", "timeout", "kill", "kill-group"])
def test_nothing_outlives_the_run(user, ending):
    script = "mkdir -p ~/a/b; chmod 0 ~/a; (setsid sh -c 'echo $$; exec sleep 60' &) | head -1"
    options = ["--timeout-ms", str(500 * SLOWNESS)] if ending == "timeout" else []
    mounts = open("/proc/self/mounts").read()
    child = user.start(
        "cruft-wrap",
        "--sandbox=workspace",
        *options,
        "sh",
        "-c",
        script + ("" if ending == "exit" else "; sleep 60"),
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    daemon = int(child.stdout.readline())
    if ending.startswith("kill"):
        (os.killpg if "group" in ending else os.kill)(child.pid, signal.SIGKILL)
        wait_until(lambda: is_gone(daemon) and not os.listdir(user.tmp))
    assert child.wait() == {"exit": 0, "timeout": 124}.get(ending, -9)
    assert (
        is_gone(daemon)
        and not os.listdir(user.tmp)
        and open("/proc/self/mounts").read() == mounts
        and snapshot(user.cwd) == {}
    )


@pytest.mark.parametrize("abi", ["plain", "plain-abi5"])
def test_signals_work_within(user, abi):
    script = "sleep 60 & kill $!; wait $!; echo $?; setsid sleep 60 & sleep .2; kill -- -$!; wait $!; echo $?; trap 'echo group' USR1; kill -USR1 0"
    assert Sandbox(user, abi).run("bash", "-c", script).stdout == "143\n143\ngroup\n"


def test_a_failed_set_up_never_runs_the_child(user):
    def refused(*options, **settings):
        result = user.run("cruft-wrap", *options, "--", "echo", "ran", status=78, **settings)
        assert result.stdout == ""
        return result.stderr

    assert "home folder" in refused("--sandbox=workspace", cwd=user.home)
    assert "needs macOS" in refused("--sandbox=macos-strict")
    for options in (["--sandbox=strict"], ["--sandbox=workspace"], ["--policy=paranoid"], ["--policy=locked"]):
        assert "Landlock" in refused(*options, env={"CRUFT_SANDBOX_LANDLOCK_ABI": 0})
    assert "cannot create" in refused("--sandbox=workspace", env={"TMPDIR": "/proc"})


def test_a_sandbox_in_a_sandbox_is_refused(user, sandbox):
    # LeakSanitizer needs ptrace, which the outer sandbox refuses.
    inner = ("env", "ASAN_OPTIONS=detect_leaks=0", BIN / "cruft-wrap")
    result = sandbox.run(*inner, "--sandbox=strict", "echo", "ran", status=78)
    assert result.stdout == "" and "already supervises" in result.stderr


@pytest.mark.parametrize(
    "words",
    [
        "--allow-read /gone",
        "--allow-write /gone",
        "--allow-host http://a/",
        "--allow-host *",
        "--allow-listen 0",
        "--allow-env A_*",
        "--deny-read gone",
        "--project /gone",
    ],
)
def test_bad_grants(user, words):
    assert words.split()[0] in user.run("cruft-wrap", "--sandbox=workspace", *words.split(), "true", status=64).stderr
    assert "needs --sandbox" in user.run("cruft-wrap", *words.split(), "true", status=64).stderr


def test_the_project_is_the_enclosing_workspace_or_what_is_named(user, sandbox):
    user.write({"package.json": {"workspaces": ["p/*"]}, "p/a/package.json": {}, "p/a/src/file": ""})
    sandbox.run("touch", "../../../made", cwd=user.cwd / "p/a/src")
    sandbox.run("-C", "p/a", "touch", "../../refused", status=1)


def test_a_build_without_the_linux_parts_refuses(user):
    portable = TOP / "bin/portable/cruft-wrap"
    assert user.run(portable, "--audit-log", "log", "echo", "ran").stdout == "ran\n"
    assert "needs Linux" in user.run(portable, "--sandbox=strict", "echo", "ran", status=78).stderr


def doctor(user, host, **options):
    return validate(
        json.loads(user.run(*host_prefix(user, host), "cruft-doctor", "--json", **options).stdout), "cruft-doctor"
    )


@pytest.mark.parametrize("host", ["namespaces", "plain", "plain-abi1"])
def test_doctor_proves_each_control(user, host):
    found = doctor(user, host)
    proofs = {(each["profile"], each["control"]): each for each in found["sandbox_controls"]}
    enforced = [each for each in proofs.values() if each["level"] == "enforced"]
    assert len(enforced) == 15
    assert all((each["unconfined"], each["confined"]) == ("allowed", "stopped") for each in some(enforced))
    assert proofs["workspace", "protected-paths"]["level"] == "enforced"
    assert any("user namespaces" in step for step in found["next_steps"]) == (host != "namespaces")


def test_doctor_believes_the_probe_and_not_the_plan(user):
    folder = write(
        user.folder / "tools", {"cruft-wrap": '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"'}
    )
    shutil.copy(BIN / "cruft-doctor", folder)
    user.prepend_path(folder)
    assert "enforced" not in {each["level"] for each in doctor(user, "plain")["sandbox_controls"]}
    sandboxes = user.run("cruft-doctor").stdout.split("\nPolicy ")[0]
    assert "not proven" in sandboxes and "\n  enforced " not in sandboxes
    found = doctor(user, "plain-abi0")
    assert not any(each["available"] for each in some(found["sandbox_profiles"])) and any(
        "Landlock" in step for step in found["next_steps"]
    )


def test_a_private_folder_of_any_depth_is_removed(user, sandbox):
    program = (
        "import os\nos.chdir(os.environ['HOME'])\nfor _ in range(600): os.mkdir('d' * 20, 0o300); os.chdir('d' * 20)"
    )
    sandbox.run(sys.executable, "-c", program)
    assert os.listdir(user.tmp) == []


def test_the_doctor_asks_cruft_wrap_whether_it_has_namespaces(user):
    """As under AppArmor, which gives them to one program and not to another."""
    host_prefix(user, "namespaces")
    script = f'#!/bin/sh\nexec {" ".join(host_prefix(user, "plain"))} {BIN}/cruft-wrap "$@"'
    folder = write(user.folder / "tools", {"cruft-wrap": script})
    shutil.copy(BIN / "cruft-doctor", folder)
    user.prepend_path(folder)
    assert not any(each["namespaces"] for each in some(doctor(user, "namespaces")["sandbox_profiles"]))


SCHEDULING = {
    "nice": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "affinity": "os.sched_setaffinity(pid, {min(os.sched_getaffinity(0))})",
    "scheduler": "os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))",
    "group": "os.setpriority(os.PRIO_PGRP, pid, 19)",
    "io": "os.execvp('ionice', ['ionice', '-c3', '-p', str(pid)])",
}


@pytest.mark.parametrize("name", SCHEDULING)
def test_only_its_own_processes_can_be_slowed(user, sandbox, name):
    def program(pid):
        return [sys.executable, "-c", f"import os; pid = {pid}; {SCHEDULING[name]}"]

    # Root's capabilities would shield a process from a sandbox that has none.
    plain = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    outsider = user.start(*plain, "sh", "-c", "echo; exec sleep 60", start_new_session=True, stdout=subprocess.PIPE)
    outsider.stdout.readline()
    assert "not permitted" in sandbox.run(*program(outsider.pid), status=1).stderr
    if name != "group":
        sandbox.run(*program("os.getpid()"))
    user.run(*plain, *program(outsider.pid))
    outsider.kill()
    outsider.wait()


def test_no_credential_nor_a_folder_of_them_is_offered(user, sandbox):
    write(user.home, {".aws/credentials": "decoy", ".config/gh/hosts.yml": "decoy", "notes": ""})
    script = f"cd {user.home}; cat .aws/credentials notes; ls .aws .config; touch .config/new .aws/new; true"
    assert re.findall(r"\(--allow-.*\)", sandbox.run("--explain", "sh", "-c", script).stderr) == [
        f"(--allow-read {user.home}/notes)"
    ]


def test_a_service_needs_no_home(user):
    user.write({"package.json": "{}", ".npmrc": "//registry.example/:_authToken=decoy\nfund=false\n"})
    shown = user.run("env", "-u", "HOME", "cruft-wrap", "--quiet", "--sandbox=workspace", "--", "cat", ".npmrc").stdout
    assert "fund=false" in shown and "decoy" not in shown


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace", "--sandbox=strict"])
def test_a_program_adds_nothing_to_the_script_that_its_shell_reads_from_a_pipe(user, option):
    adding = "try { fs.fchmodSync(0, 0o600) } catch {}; fs.appendFileSync('/dev/stdin', 'echo added')"
    user.write({"package.json": {}, "add.js": f"const fs = require('fs'); {adding}"})
    assert user.run("bash", input="node add.js\n").stdout == "added\n"
    assert user.run("bash", input=f"cruft-wrap {option} -- node add.js\n", status=1).stdout == ""
    reading = f"""(sleep 0.3; echo late >/dev/stdout) | cruft-wrap {option} -- cat /dev/stdin"""
    assert user.run("bash", "-c", reading).stdout == "late\n"
