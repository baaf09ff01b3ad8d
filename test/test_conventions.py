"""What every tool has in common."""

import os
import shutil
import signal
import subprocess

import pytest
from support.reports import locked, project
from support.terminal import Terminal
from support.user import BIN, TOP, write

TOOLS = sorted(path.parent.name for path in TOP.glob("tools/*/Jamfile"))
VERIFIERS = ("scan", "test", "review", "report", "audit", "init")


@pytest.mark.parametrize("tool", TOOLS)
def test_help_version_and_unknown_option(user, tool):
    assert "Examples:" in user.run(tool, "--help").stdout
    assert user.run(tool, "--version").stdout.startswith(f"{tool} 0.")
    assert 'did you mean "--version"' in user.run(tool, "--verison", status=2 if tool[6:] in VERIFIERS else 64).stderr


@pytest.mark.parametrize(
    "words, meant",
    [
        ("cruft turst", "trust"),
        ("cruft-trust isntall", "install"),
        ("cruft-policy paranod", "paranoid"),
        ("cruft-trust db updat", "update"),
    ],
)
def test_misspelt_verb(user, words, meant):
    assert f'did you mean "{meant}"' in user.run(*words.split(), status=64).stderr


def test_a_failure_is_a_json_document_too(user):
    assert user.json("cruft-trust", "--nonsense", status=64)["error"]["code"] == "usage"
    assert user.json("cruft-trust", status=65)["error"]["code"] == "bad-input"


def test_dispatcher_runs_siblings_and_nothing_else(user):
    assert user.run("cruft", "policy", "ci").stdout == user.run("cruft-policy", "ci").stdout
    alone = user.folder / "alone"
    alone.mkdir()
    shutil.copy(BIN / "cruft", alone)
    write(user.cwd, {"cruft-policy": "#!/bin/sh\necho decoy"})
    result = user.run(alone / "cruft", "policy", status=69, env={"PATH": f".:{BIN}"})
    assert "cruft-policy is not installed" in result.stderr and result.stdout == ""


def test_colour(user):
    assert "\x1b[" not in user.run("cruft-policy").stdout
    assert "\x1b[" in user.run("cruft-policy", env={"FORCE_COLOR": 1}).stdout
    assert "\x1b[" not in user.run("cruft-policy", "--no-color", env={"FORCE_COLOR": 1}).stdout
    for env, is_coloured in (({}, True), ({"NO_COLOR": 1}, False)):
        with Terminal(user, "sh", "-c", "cruft-policy; read -r line", env=env) as terminal:
            assert ("\x1b[" in terminal.expect("guaranteed")) == is_coloured


@pytest.mark.parametrize("disposition, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0)])
def test_a_closed_pipe_ends_a_tool_quietly(user, disposition, status):
    reader, writer = os.pipe()
    os.close(reader)
    tool = user.start(
        "cruft-policy",
        stdout=writer,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
    )
    assert tool.communicate() == (None, b"") and tool.returncode == status


def test_a_full_disk_is_an_error(user):
    assert "cannot write" in user.run("sh", "-c", "cruft-policy >/dev/full", status=74).stderr


def test_text_from_a_project_reaches_no_terminal_as_an_escape(user):
    user.write(
        project(
            {"a": locked("a")}, name="x\x1b[2J", scripts={"postinstall": "echo \x1b]0;title\x07 \u202e\nVerdict: clean"}
        )
    )
    output = user.run("cruft-trust").stdout
    assert not set(output) & set("\x1b\x07\u202e") and "\\x1b]0;title" in output and "\nVerdict: clean" not in output


def test_wrap_loads_nothing_that_would_slow_its_start(user):
    libraries = user.run("ldd", BIN / "cruft-wrap").stdout
    assert "libc." in libraries and not any(name in libraries for name in ("curl", "tree-sitter", "sqlite", "yaml"))
    assert "stdc++" not in libraries or "c++" in os.environ.get("CRUFT_TEST_B2", "")
    assert b"tree_sitter" not in (BIN / "cruft-wrap").read_bytes()


def test_a_deleted_folder_is_named_as_the_cause(user):
    ended = user.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; cruft-policy grants", status=None)
    assert ended.returncode != 0 and "current folder has been deleted" in ended.stderr
