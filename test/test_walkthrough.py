"""From cruft-init to cruft-audit, and what is stored on the way."""

import json
import os
import random
import signal
import subprocess
import time

import jsonschema
import pytest
from support.reports import locked, project
from support.servers import Server, advisory
from support.user import TOP, snapshot, some, validate, write
from support.verification import DEMO, PASSWORD, commit, counts, git, places, sarif, stage, stored_text

pytestmark = pytest.mark.differs_for_root
FOUND = [("NF-NET", "src/db.js", 7), ("NF-SECRET", "src/db.js", 4), ("NF-SHELL", "src/db.js", 11)]


def test_the_walkthrough(user):
    commit(user, DEMO)
    printed = []

    def cruft(*words, status=0):
        result = user.run("cruft", *words, status=status)
        printed.append(result.stdout + result.stderr)
        return result.stdout

    assert "tests.timeoutMs" in cruft("init")
    cruft("init", status=2)
    cruft("init", "--force")
    assert "runner pytest" in cruft("doctor", "-v")
    assert all(rule in cruft("scan", ".", status=1) for rule, _, _ in FOUND)
    assert "1 passed" in cruft("test", ".")
    before = snapshot(user.cwd)
    assert "npm test: would run" in cruft("review", ".", "--dry-run") and snapshot(user.cwd) == before
    assert "completed_with_findings" in cruft("review", ".", status=1)
    run = validate(json.loads(cruft("report", "latest", "--format", "json")), "cruft-report")
    assert places(run) == FOUND and counts(run) == ("passed", 1, 0, 0)
    assert run["testSummary"]["networkEnforcement"] == "enforced"
    assert len(sarif(cruft("report", "latest", "--format", "sarif"))["results"]) == 3
    assert "`src/db.js:11`" in cruft("report", run["id"], "--json", "--markdown")
    events = [each["event"] for each in user.json("cruft-audit", "latest")["events"]]
    expected = ["run.created", "scan.completed", "tests.completed", "run.persisted"]
    assert [name for name in events if name in expected] == expected
    assert len(cruft("audit", "latest", "--limit", "2").splitlines()) == 2

    folder = user.cwd / ".cruft/runs" / run["id"]
    assert {
        "run.json",
        "findings.json",
        "tests.json",
        "evidence.json",
        "stages.json",
        "artifacts",
        "audit.jsonl",
    } == set(os.listdir(folder))
    assert json.loads((folder / "run.json").read_text()) == run and folder.stat().st_mode & 0o77 == 0
    known = {each["id"] for each in run["evidence"]}
    assert all(
        each["evidenceIds"] and set(each["evidenceIds"]) <= known for each in [*run["findings"], run["testSummary"]]
    )
    assert "# pass 1" in (folder / run["artifacts"][-1]).read_text().replace("\u2139", "#")
    assert places(json.loads(cruft("review", "main", "--json", status=1))) == FOUND
    assert "runs" not in git(user, "status", "--porcelain", "-uall")

    user.write(
        {
            "tests/basic.test.js": "console.log(require('../src/db').config.password); require('node:test')('x', () => { throw 1 })"
        }
    )
    assert "1 failed" in cruft("test", ".", "-v", status=1) and "[REDACTED]" in printed[-1]
    cruft("review", ".", "--sarif", status=1)
    assert counts(user.json("cruft-test", ".", status=3, env={"PATH": TOP / "stage/bin"}))[0] == "blocked"
    assert PASSWORD not in "".join(printed) + stored_text(user)


def test_the_settings_match_their_schema(user):
    user.json("cruft-init")
    schema = user.read(".cruft/config.schema.json")
    jsonschema.validate(user.read(".cruft/config.json"), schema)
    assert schema == json.loads((TOP / "doc/schemas/config.json").read_text())


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"scan": {"maxFiles": "many"}}, 'config.json:3: "maxFiles" must be a whole number'),
        ({"scan": {"maxFiles": 0}}, "above 0"),
        ({"tests": {"network": "open"}}, "one of denied, allowed"),
        ({"tests": {"commandOverride": []}}, "must not be empty"),
        ({"tests": []}, '"tests" must be an object'),
        ({"storage": {"dir": "../elsewhere"}}, "only in a folder of its own"),
        ("{", "not valid JSON"),
    ],
)
def test_wrong_settings(user, settings, cause):
    user.write({".cruft/config.json": settings})
    assert cause in user.json("cruft-scan", status=2)["error"]["message"]
    assert any(cause in each["detail"] for each in user.json("cruft-doctor", status=2)["verification"])


def test_a_nodeforge_file_and_where_runs_go(user):
    old = {"unknown": 1, "storage": {"backend": "fs", "dir": ".nodeforge/runs"}, "report": {"artifacts": False}}
    user.write({**DEMO, "old.json": b"\xef\xbb\xbf" + json.dumps(old, indent="\t").replace("\n", "\r\n").encode()})
    run = user.json("cruft-review", "--config", "old.json", status=1)
    assert run["artifacts"] == [] and user.json("cruft-report", "latest", "--config", "old.json") == run
    assert "no run is stored" in user.run("cruft-report", "latest", status=2).stderr
    user.write({".cruft/config.json": {"storage": {"backend": "memory"}}})
    user.run("cruft-scan", status=1)
    assert not (user.cwd / ".cruft/runs").exists()
    user.write({".cruft/config.json": {}, ".cruft/runs": "a file"})
    assert user.json("cruft-scan", status=4)["error"]["code"] == "cannot-write"
    (user.cwd / ".cruft/runs").unlink()
    (user.cwd / ".cruft/runs").symlink_to(user.home)
    user.run("cruft-scan", status=2)


def test_kill_at_any_moment_leaves_only_whole_runs(user):
    user.write({f"src/{number}.js": "eval(x)\n" * 20 for number in range(20)})
    start = time.monotonic()
    user.run("cruft-scan", status=1)
    duration, dice = time.monotonic() - start, random.Random(1)
    for _ in range(40):
        scan = user.start("cruft-scan", stdout=subprocess.DEVNULL)
        time.sleep(dice.uniform(0, duration))
        scan.send_signal(signal.SIGKILL)
        scan.wait()
        assert len(json.loads(user.run("cruft-report", "latest", "--json").stdout)["findings"]) == 400
    for call in ("fsync", "rename"):
        for number in range(1, 8):
            user.run("strace", "-qo/dev/null", f"-einject={call}:signal=KILL:when={number}", "cruft-scan", status=None)
            assert user.json("cruft-audit", "latest")["events"][-1]["event"] == "run.persisted"
    user.run("cruft-scan", status=1)
    assert all(
        path.name == ".gitignore" or len(os.listdir(path)) == 7 for path in some((user.cwd / ".cruft/runs").iterdir())
    )


def test_dependencies_are_findings_and_a_gap_hides_nothing(user, osv):
    user.write(project({"weak": locked("weak")}))
    osv.add(advisory("GHSA-1", "weak", "1.0.0"))
    run = user.json("cruft-review", status=1)
    assert [(each["ruleId"], each["filePath"]) for each in run["findings"]] == [
        ("known-vulnerability", "package-lock.json")
    ]
    piped = sarif(user.run("sh", "-c", "cruft-trust --json | cruft-report --format sarif").stdout)
    assert piped["results"][0]["partialFingerprints"]["cruft/v1"] == run["findings"][0]["fingerprint"]
    osv.intercept = lambda request: (403, {})
    assert stage(user.json("cruft-review", status=3), "dependencies")["status"] == "unavailable"
    (invocation,) = sarif(user.run("cruft-report", "latest", "--sarif").stdout)["invocations"]
    assert invocation["executionSuccessful"] and "dependencies unavailable" in str(
        invocation["toolExecutionNotifications"]
    )
    user.write({"a.js": "eval(x)"})
    assert "1 finding; dependencies unavailable" in user.run("cruft-review", status=1).stdout


def test_report_takes_only_a_whole_document(user):
    for text in ("", "{}", '{"schema_version": 2}', user.run("cruft-scan", "missing", "--json", status=2).stdout):
        user.run("cruft-report", input=text, status=2)
    user.run("cruft-report", "../..", status=2)


def test_a_files_name_stays_text_in_every_format(user):
    name = "a b/`[x](y)` <img> @all\n# \x1b[2J\u00e9.js"
    user.write({name: "eval(x)"})
    assert "\x1b" not in user.run("cruft-scan", status=1).stdout
    markdown = user.run("cruft-report", "latest", "--markdown").stdout
    assert "`` a b/`[x](y)` <img> @all\\n# \\x1b[2J\u00e9.js:1 ``" in markdown
    location = sarif(user.run("cruft-report", "latest", "--sarif").stdout)["results"][0]["locations"][0]
    assert location["physicalLocation"]["artifactLocation"]["uri"].startswith("a%20b/%60%5Bx")


def test_the_front_doors_log(user):
    secret = write(user.home, {".ssh/id_ed25519": "decoy"}) / ".ssh/id_ed25519"
    user.run("cruft-wrap", "--audit-log", "log", "true")
    user.run("cruft-wrap", "--audit-log", "log", "--sandbox=workspace", "--explain", "cat", secret, status=1)
    with open(user.cwd / "log", "a") as log:
        log.write('{"schema_version": 1, "torn')
    shown = user.json("cruft-audit", "log", "log")
    assert [each["argv"][0] for each in shown["runs"]] == ["true", "cat"] and shown["damaged"] == ["log:3"]
    text = user.run("cruft-audit", "log", "log", "--denied").stdout
    assert f"denied read    {secret}  CREDENTIAL" in text and str(user.cwd) in text and " true " not in text
    write(user.home, {".local/state/cruft/audit.jsonl.1": (user.cwd / "log").read_text()})
    assert len(user.json("cruft-audit", "log", "--limit", "1")["runs"]) == 1


def test_doctor_tells_of_tokens_and_servers_and_gives_none_away(user):
    with Server() as server:
        env = {"GITHUB_TOKEN": "decoy-token", "GITHUB_API_URL": server.url}
        report = user.json("cruft-doctor", "--connectivity", env=env)
        details = {each["check"]: each["detail"] for each in report["verification"]}
        assert details["token GITHUB_TOKEN"] == "present" and details["github"].endswith("answers")
        assert "decoy-token" not in json.dumps(report) + str(server.requests[0].headers)
