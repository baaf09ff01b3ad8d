import os
import resource
import signal
import stat
import subprocess
import sys

import pytest
from support.user import is_gone, records, wait_until

TOKEN = "npm_" + "a1B2" * 9


@pytest.fixture
def log(user):
    return user.folder / "audit.jsonl"


def test_record(user, log):
    version = user.run("cruft-wrap", "--audit-log", log, "npm", "--version").stdout.strip()
    (record,) = records(log)
    assert record["argv"] == ["npm", "--version"] and record["cwd"] == str(user.cwd)
    assert record["package_manager"] == {"name": "npm", "version": version}
    assert record["outcome"] == {"exit_code": 0} and os.path.isabs(record["resolved_binary"])
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_every_ending_is_recorded(user, log):
    user.write({"plain": ""})
    for words in (["sh", "-c", "kill $$"], ["nowhere", b"\xff"], ["./plain"], ["--timeout-ms", "50", "sleep", "60"]):
        user.run("cruft-wrap", "--audit-log", log, *words, status=None)
    assert [record["outcome"] for record in records(log)] == [
        {"exit_code": None, "signal": 15},
        {"exit_code": 127, "error": "No such file or directory"},
        {"exit_code": 126, "error": "Permission denied"},
        {"exit_code": 124, "error": "timed out"},
    ]


def test_a_killed_wrapper_is_recorded_and_takes_grandchildren_along(user, log):
    child = user.start("cruft-wrap", "--audit-log", log, "sh", "-c", "sleep 60 & echo $!; wait", stdout=subprocess.PIPE)
    grandchild = int(child.stdout.readline())
    child.kill()
    wait_until(lambda: log.stat().st_size and is_gone(grandchild))
    assert records(log)[0]["outcome"]["signal"] == signal.SIGKILL


def test_200_writers(user, log):
    reader, writer = os.pipe()
    command = ["cruft-wrap", "--audit-log", log, "sh", "-c", "cat"]
    children = [user.start(*command, str(number), "x" * 20_000, stdin=reader) for number in range(200)]
    os.close(writer)
    assert [child.wait() for child in children] == [0] * 200
    assert sorted(int(record["argv"][3]) for record in records(log)) == list(range(200))


def test_no_token_is_stored_or_shown(user, log):
    words = [TOKEN, "https://me:decoy1@host/x", "--//host/:_authToken=decoy2", "--otp", "decoy3", "a decoy4-from-env"]
    result = user.run(
        "cruft-wrap", "--explain", "--audit-log", log, "echo", *words, env={"MY_API_KEY": "decoy4-from-env"}
    )
    assert result.stdout == " ".join(words) + "\n"
    assert not any(secret in log.read_text() + result.stderr for secret in (TOKEN, "decoy"))
    assert records(log)[0]["argv"][2] == "https://[REDACTED]@host/x"


def test_a_log_that_cannot_be_opened_stops_the_run(user):
    os.mkfifo(user.cwd / "fifo")
    for path in ("missing/log", ".", "fifo"):
        assert path in user.run("cruft-wrap", "--audit-log", path, "touch", "ran", status=74).stderr
    assert not (user.cwd / "ran").exists()


def test_a_record_that_does_not_fit_is_taken_back(user, log):
    user.run("cruft-wrap", "--audit-log", log, "true")
    limit = log.stat().st_size + 100
    result = user.run(
        "cruft-wrap",
        "--audit-log",
        log,
        "true",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "cannot write" in result.stderr and len(records(log)) == 1


def test_the_end_of_a_log_that_is_larger_than_memory(user, log):
    user.run("cruft-wrap", "--audit-log", log, "true", "x" * 4000)
    record = log.read_text()
    with open(log, "a") as file:
        file.writelines([record] * ((300 << 20) // len(record)))
        file.write("torn\n")
    user.run("cruft-wrap", "--audit-log", log, "echo", "last")
    # A sanitizer reserves far more address space than it uses, so the peak is measured and not limited.
    measure = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    words = (sys.executable, "-c", measure, "cruft-audit", "log", log, "--limit", "2")
    result = user.run(*words, env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    log.unlink()
    _, last, kilobytes = result.stdout.splitlines()
    assert "echo last" in last and int(kilobytes) < 150_000 and "left out what is no whole record" in result.stderr
