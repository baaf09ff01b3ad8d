"""What release 0.1.0 stored still opens. released/0.1.0.json holds a home folder, /home/me, as that release left it."""

import json
from pathlib import Path

import pytest
from support.user import BIN, manager_program, write

FILES = json.loads((Path(__file__).parent / "released/0.1.0.json").read_text())
RUNS = sorted({Path(name).parts[3] for name in FILES if "/runs/" in name})


@pytest.fixture(autouse=True)
def old_home(user):
    """A stored run is left as it is, since it has the hashes of its files."""
    for name, text in FILES.items():
        moved = text.replace("/home/me", str(user.home)).replace("/opt/cruft/bin", str(BIN))
        write(user.home, {name: text if "/runs/" in name else moved})
    user.cwd = user.home / "app"


def test_the_shims_keep_their_policy_and_both_trust_files_their_grants(user):
    assert user.json("cruft-wrap", "status")["policy"] == "paranoid"
    user.run(user.home / ".cruft/bin/npm", "ci", "--no-audit", env={"SWITCH": "on"})
    assert (user.cwd / "dep/seen").read_text() == "on\n"
    user.run("cruft-trust", "--enforce")
    user.run("cruft-unwrap")
    assert not (user.home / ".cruft").exists() and not (user.home / ".bashrc").exists()


def test_the_audit_log(user):
    assert "node main.js" in user.run("cruft-audit", "log").stdout
    assert user.json("cruft-audit", "log")["damaged"] == []


@pytest.mark.parametrize("run", RUNS)
def test_runs(user, run):
    stored = json.loads(FILES[f"app/.cruft/runs/{run}/run.json"])
    read = json.loads(user.run("cruft-report", "--format=json", run).stdout)
    assert read["status"] == stored["status"] and stored["findings"]
    assert [each["fingerprint"] for each in read["findings"]] == [each["fingerprint"] for each in stored["findings"]]
    assert run in user.run("cruft-audit", run).stdout


def test_the_settings_and_a_baseline(user):
    user.run("cruft-scan", status=1)
    assert "1 existing" in user.run("cruft-scan", "--baseline", "known.json").stdout


def test_compatibility_evidence_outlasts_new_evidence(user):
    user.env["CRUFT_RUNTIME"] = manager_program("bun1")
    user.write({"other.js": "console.log(1)"})
    user.run("cruft-run", "--prove", "other.js")
    name = ".local/state/cruft/compatibility.json"
    assert json.loads(FILES[name])["evidence"][0] in json.loads((user.home / name).read_text())["evidence"]
