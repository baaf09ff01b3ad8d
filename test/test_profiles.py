"""`paranoid` and `locked`, by flag and through the shims."""

import re

import pytest
from support.reports import blocked
from support.servers import advisory
from support.terminal import Terminal
from support.user import records, write


@pytest.fixture
def outside(user, registry):
    """Each package tries to write it: `scripted` and `tool` on install, `tool` and `importer` when they run."""
    path = user.folder / "outside"
    reach = f"try {{ require('fs').appendFileSync('{path}', process.env.npm_lifecycle_event === 'install' ? 'installed' : 'ran') }} catch {{}}"
    run = f"#!/usr/bin/env node\n{reach}; console.log('tool', ...process.argv.slice(2))"
    registry.publish("scripted", scripts={"install": "node index.js"}, files={"index.js": reach})
    for name in ("tool", "@scope/create-thing"):
        registry.publish(
            name, scripts={"install": "node index.js"}, bin={"the-command": "index.js"}, files={"index.js": run}
        )
    registry.publish("importer", files={"index.js": reach})
    registry.publish("evil", bin={"evil": "index.js"}, files={"index.js": run})
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    return path


def shell(user, command, **options):
    return user.run("bash", "-i", "-c", command, start_new_session=True, **options)


def test_what_each_profile_blocks(user, registry, outside):
    registry.publish("young", age_days=1)
    registry.publish("weak")
    user.advise(advisory("GHSA-1", "weak", "1.0.0"))
    git = user.git_repository("repository", {"package.json": {"name": "g", "version": "1.0.0"}})
    words = ["--", "npm", "install", "scripted", "young", "weak", git]
    assert blocked(user.json("cruft-trust", "install", "--policy", "locked", *words, status=77)) == [
        "g@1.0.0",
        "scripted@1.0.0",
        "weak@1.0.0",
        "young@1.0.0",
    ]
    assert (
        user.json("cruft-trust", "install", "--policy", "paranoid", *words)["lifecycle_script_facts"][0]["confined"]
        and not outside.exists()
    )
    lock = user.read("package-lock.json")
    del lock["packages"]["node_modules/young"]["integrity"]
    user.write({"package-lock.json": lock})
    assert blocked(user.json("cruft-trust", "install", "--policy", "paranoid", "--", "npm", "ci", status=77)) == [
        "young@1.0.0"
    ]
    user.run("cruft-trust", "install", "--policy", "ci", "npm", "ci")
    assert outside.exists()


def test_no_guarded_install_goes_on_without_advisories_unless_told_to(user, outside, osv):
    osv.intercept = lambda request: (403, {})
    user.run("cruft-wrap", "--policy", "paranoid", "npm", "install", "scripted", status=69)
    told = user.run("cruft-trust", "install", "--confine", "npm", "install", "scripted", status=69).stderr
    assert "db update" in told and "--allow-unchecked" in told and not (user.cwd / "node_modules").exists()
    user.run(
        "cruft-trust", "install", "--confine", "--allow-unchecked", "--audit-log", "log", "npm", "install", "scripted"
    )
    levels = {row["control"]: row["level"] for row in records(user.cwd / "log")[0]["policy"]}
    assert (levels["lifecycle-scripts"], levels["malicious-package-blocking"]) == ("enforced", "not-available")


def test_paranoid_shims_need_no_new_habit(user, outside, each_npm):
    user.run("cruft", "wrap", "install", "--policy", "paranoid")
    user.run("cruft", "wrap", "install")
    assert user.json("cruft-wrap", "status")["policy"] == "paranoid"
    assert f"denied write   {outside}" in shell(user, "npm install scripted importer").stderr
    for command in ("npm i evil", "npx evil", "npm exec -- evil"):
        assert "Known malware" in shell(user, command, status=77).stderr
    shell(user, "npm rebuild && rm -r node_modules && npm uninstall importer && npm dedupe")
    assert (
        list(user.read("package.json")["dependencies"]) == ["scripted"]
        and (user.cwd / "node_modules/scripted").exists()
        and not outside.exists()
    )
    assert records(user.home / ".local/state/cruft/audit.jsonl")[0]["lifecycle_script_facts"][0]["denied"]
    assert shell(user, "npx tool --flag 'a b' '$x'").stdout == "tool --flag a b $x\n" and outside.read_text() == "ran"


@pytest.mark.parametrize(
    "command",
    [
        "npx -y -p tool the-command x",
        "npm create @scope/thing x",
        "npm x --package=tool -c 'the-command x'",
        "npx tool@1 x",
    ],
)
def test_other_spellings_of_npx(user, outside, command):
    user.run("cruft-wrap", "install", "--policy", "paranoid")
    assert shell(user, command).stdout.endswith("tool x\n") and outside.read_text() == "ran"


def test_npx_asks_first_and_leaves_what_is_at_hand_alone(user, registry, outside):
    wrap = ["cruft-wrap", "--quiet", "--policy=paranoid", "npx"]
    user.run(*wrap, "--no", "tool", status=127)
    with Terminal(user, "sh", "-c", '"$@"; echo status=$?; read -r line', "sh", *wrap, "tool") as terminal:
        terminal.expect("Ok to proceed?")
        terminal.type("n\n")
        terminal.expect("status=69")
    assert registry.requests == []
    user.run("npm", "install", "--ignore-scripts", "tool")
    registry.requests.clear()
    result = user.run(*wrap, "the-command", "x")
    assert (result.stdout, result.stderr, registry.requests) == ("tool x\n", "", [])


@pytest.mark.parametrize("profile", ["paranoid", "locked"])
def test_only_locked_stops_code_that_strikes_on_import(user, outside, profile):
    user.write({"package.json": {"scripts": {"start": "node -r importer -e 0"}}})
    user.run("cruft-wrap", "install", "--policy", profile)
    shell(user, "npm install importer && npm view importer version && (cd && node --version)")
    for command in ("node -r importer -e 0", "npm start", "npx --allow-scripts=tool tool"):
        result = shell(user, command)
        assert outside.exists() == (profile == "paranoid")
        assert "cruft wrap: control" not in result.stderr
        outside.unlink(missing_ok=True)


def test_locked_needs_approvals_and_keeps_npms_credentials_for_npm(user, registry, outside):
    registry.token = "decoy-token"
    user.configure_npm(f"//127.0.0.1:{registry.port}/:_authToken=decoy-token")
    wrap = ["cruft-wrap", "--policy=locked"]
    assert "cruft-trust approve scripted@1.0.0" in user.run(*wrap, "npm", "install", "scripted", status=77).stderr
    user.run("cruft-trust", "approve", "scripted@1.0.0")
    user.run(*wrap, "npm", "install", "scripted")
    assert user.run(*wrap, "npm", "view", "scripted", "version").stdout == "1.0.0\n" and not outside.exists()
    write(user.cwd, {"package.json": {"scripts": {"test": f"cat {user.home}/.npmrc"}}})
    assert "decoy" not in user.run(*wrap, "npm", "tes", status=1).stdout and "decoy" in user.run("npm", "tes").stdout


def test_no_other_command_builds_a_git_package_or_runs_a_projects_shell(user, outside):
    git = user.git_repository(
        "repository", {"package.json": {"name": "g", "version": "1.0.0", "scripts": {"prepare": f"touch {outside}"}}}
    )
    for words in (["cache", "add", git], ["pack", git], ["diff", f"--diff={git}", "--diff=tool@1"]):
        user.run("cruft-wrap", "--policy=paranoid", "npm", *words, status=77)
    user.write({".npmrc": f"script-shell={user.cwd}/shell", "shell": f"#!/bin/sh\ntouch {outside}"})
    assert (
        user.run("cruft-wrap", "--policy=paranoid", "npx", "-c", "echo ran").stdout == "ran\n" and not outside.exists()
    )
    for words in (["npm", "pack", git], ["npx", "-c", "echo ran"]):
        user.run(*words)
        outside.unlink()


ALWAYS = {"subprocess-supervision", "runtime-substitution"}
ON_INSTALLS = {"lifecycle-scripts", "install-blocking", "malicious-package-blocking"}
IN_WORKSPACE = {"os-process-sandbox", "filesystem-write", "filesystem-read", "network", "environment"}


@pytest.mark.parametrize(
    "profile, command, expected",
    [
        ("paranoid", "node -e 0", set()),
        ("paranoid", "npm install importer", ON_INSTALLS),
        ("locked", "node -e 0", IN_WORKSPACE),
        ("locked", "npm view importer version", set()),
        ("locked", "npm install importer", ON_INSTALLS | {"dependency-scan", "native-addons"}),
    ],
)
def test_a_run_claims_only_what_it_enforced(user, outside, profile, command, expected):
    transcript = user.run("cruft-wrap", "--policy", profile, "--audit-log", "log", *command.split()).stderr
    told = set(re.findall(r"control=(\S+) level=enforced", transcript))
    recorded = {row["control"] for row in records(user.cwd / "log")[0]["policy"] if row["level"] == "enforced"}
    assert told == recorded and recorded - {"protected-paths"} == ALWAYS | expected


def test_a_shim_claims_no_sandbox_on_a_host_that_has_lost_it(user, outside):
    user.run("cruft-wrap", "install", "--policy", "paranoid")
    lost = {"CRUFT_SANDBOX_LANDLOCK_ABI": 0}
    shell(user, "node -e 0", env=lost)
    shell(user, "npm install scripted", env=lost, status=78)
    ran, refused = records(user.home / ".local/state/cruft/audit.jsonl")
    assert {row["control"] for row in ran["policy"] if row["level"] == "enforced"} == ALWAYS
    assert {row["level"] for row in refused["policy"]} == {"not-available"} and not outside.exists()


def test_a_shim_steps_aside_in_a_sandbox_and_not_for_its_marker(user, outside):
    user.run("cruft-wrap", "install", "--policy", "locked")
    shell(user, "npm install evil", env={"CRUFT_WRAP_SANDBOX": "workspace"}, status=77)
    assert shell(user, "cruft-wrap --quiet --sandbox=workspace sh -c 'node -p 6*7'").stdout == "42\n"
