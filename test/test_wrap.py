"""Neither a program nor its caller can tell cruft-wrap from a bare run."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support.terminal import Terminal
from support.user import is_gone, process_state, some, wait_until, write

pytestmark = pytest.mark.differs_for_root
# Prints each signal as it takes it from the queue, so that none is merged with the next.
LISTENER = """
import os, signal
wanted = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGWINCH, signal.SIGRTMIN, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", os.getpid(), flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGUSR2:
    print("got", int(number), *(os.get_terminal_size() if number == signal.SIGWINCH else ()), flush=True)
print("done", flush=True)
"""


OPTIONS = {"exec": [], "audit-log": ["--audit-log", "../log"], "timeout": ["--timeout-ms", "600000"]}


@pytest.fixture(params=OPTIONS)
def wrap(request):
    return ["cruft-wrap", *OPTIONS[request.param], "--"]


@pytest.fixture(params=["exec", "audit-log", "timeout", "strict", "workspace"])
def any_wrap(request):
    """What holds in a sandbox too."""
    options = {**OPTIONS, **{name: ["--quiet", f"--sandbox={name}"] for name in ("strict", "workspace")}}
    return ["cruft-wrap", *options[request.param], "--"]


def listen(user, wrap):
    child = user.start(*wrap, sys.executable, "-c", LISTENER, stdout=subprocess.PIPE, text=True, start_new_session=True)
    return child, int(child.stdout.readline().split()[1])


def test_arguments_environment_cwd_and_stdin(user, wrap):
    command = ["cat", "/proc/self/cmdline", "/proc/self/environ", "-", "", b"\xff\xfe", "--", "--json", "a b\n"]
    options = dict(env={"odd.name-@:": "1", "BYTES": "\udcff"}, input=b"\0in\xff", text=False, status=None)
    bare, wrapped = user.run(*command[:1], "--", *command[1:], **options), user.run(
        *wrap, *command[:1], "--", *command[1:], **options
    )
    assert (wrapped.stdout, wrapped.stderr, wrapped.returncode) == (bare.stdout, bare.stderr, bare.returncode)
    assert b"\0in\xff" in bare.stdout and user.run(*wrap, "pwd").stdout == f"{user.cwd}\n"


def test_masks_ignored_signals_and_descriptors(user, wrap):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1, signal.SIGTERM})
        for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE):
            signal.signal(number, signal.SIG_IGN)
        os.dup2(1, 7)
        os.close(0)
        os.umask(0o027)

    for command in (
        ["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Umask|NS(pgid|sid))", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
    ):
        bare, wrapped = (
            user.run(*words, preexec_fn=prepare, close_fds=False).stdout for words in (command, wrap + command)
        )
        assert wrapped == bare != ""


@pytest.mark.parametrize("status", [0, 1, 15, 77, 255])
def test_exit_status(user, any_wrap, status):
    assert user.run(*any_wrap, "sh", "-c", f"exit {status}", status=status).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGSEGV, signal.SIGPIPE])
def test_death_by_signal(user, any_wrap, number):
    assert user.run(*any_wrap, "sh", "-c", f"kill -{int(number)} $$", status=-number).stderr == ""


def test_programs_that_cannot_start(user, wrap):
    user.write({"plain": "echo plain", "script": "echo no shebang"})
    (user.cwd / "script").chmod(0o755)
    assert "nowhere: not found" in user.run(*wrap, "nowhere", status=127).stderr
    assert "Permission denied" in user.run(*wrap, "./plain", status=126).stderr
    assert user.run(*wrap, "./script").stdout == "no shebang\n"


def test_nodes_fork_channel(user, any_wrap):
    user.write({"child.js": "process.on('message', m => { process.send(m + 1); process.disconnect() })"})
    parent = f"""const child = require('child_process').fork('child.js', {{execPath: 'cruft-wrap', execArgv: {any_wrap[1:] + ['node']}}})
        child.on('message', m => console.log(m)).send(41)"""
    user.write({"parent.js": parent})
    assert user.run("node", "parent.js").stdout == "42\n"


def test_makes_jobserver(user, wrap):
    # Each job waits for the other, so they end only if the inner make got a token.
    jobs = "".join(
        f"{one}:\n\t@touch {one}.on; timeout 20 sh -c 'until [ -e {other}.on ]; do sleep .01; done'\n"
        for one, other in ("ab", "ba")
    )
    user.write({"Makefile": f"top:\n\t+@{' '.join(wrap)} make -s a b\n{jobs}"})
    assert user.run("make", "-j2").stderr == ""


def test_the_reader_sees_the_end_when_the_child_closes_its_output(user, any_wrap):
    child = user.start(
        *any_wrap, "sh", "-c", "echo hi; exec >&-; read -r line", stdout=subprocess.PIPE, stdin=subprocess.PIPE
    )
    assert child.stdout.read() == b"hi\n" and child.poll() is None
    child.communicate(b"\n")


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["process", "group"])
def test_each_signal_arrives_once(user, any_wrap, send):
    child, _ = listen(user, any_wrap)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGRTMIN, signal.SIGTERM):
        send(child.pid, number)
        assert child.stdout.readline() == f"got {int(number)}\n"
        time.sleep(0.05)
    child.send_signal(signal.SIGUSR2)
    assert child.stdout.read() == "done\n" and child.wait() == 0


def test_killing_the_wrapper_leaves_no_child(user, any_wrap):
    child, pid = listen(user, any_wrap)
    child.kill()
    child.wait()
    wait_until(lambda: is_gone(pid))


def test_a_child_that_is_stopped_and_woken_alone(user, any_wrap):
    child, pid = listen(user, any_wrap)
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process_state(child.pid) == "T")
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: process_state(child.pid) != "T")
    child.send_signal(signal.SIGUSR2)
    assert child.wait() == 0


def test_ctrl_c_ctrl_z_fg_and_resizing(user, any_wrap):
    user.write({"listener.py": LISTENER})
    with Terminal(user, "bash", "--norc", "-i", env={"PS1": "prompt> "}) as terminal:
        terminal.expect("prompt> ")
        terminal.type(f"{' '.join(any_wrap)} {sys.executable} listener.py\n")
        terminal.expect("ready ")
        pid = int(terminal.expect("\n"))
        terminal.type("\x03")
        terminal.expect("got 2")
        terminal.type("\x1a")
        assert "got" not in terminal.expect("Stopped")
        terminal.type("echo status=$?\n")
        terminal.expect("status=148")
        assert process_state(pid) == "T"
        terminal.type("fg\n")
        wait_until(lambda: process_state(pid) != "T")
        terminal.resize(31, 99)
        terminal.expect("got 28 99 31")
        time.sleep(0.1)
        os.kill(pid, signal.SIGUSR2)
        assert "got" not in terminal.expect("done")
        terminal.type("echo status=$?\n")
        terminal.expect("status=0")


def test_a_hangup_reaches_the_child_of_a_session_leader(user, wrap):
    with Terminal(user, *wrap, "sh", "-c", "echo ready; exec sleep 60") as terminal:
        terminal.expect("ready")
        terminal.hang_up()
        assert terminal.process.wait(20) == -signal.SIGHUP


def test_timeout_ends_descendants_that_hide_or_resist(user):
    script = (
        "(setsid sh -c 'trap \"\" TERM; echo $$ >daemon; exec sleep 60' &); trap '' TERM; sleep 60 & echo $! >job; wait"
    )
    assert "after 1000 ms" in user.run("cruft-wrap", "--timeout-ms", "1000", "sh", "-c", script, status=124).stderr
    assert all(is_gone(int((user.cwd / name).read_text())) for name in ("daemon", "job"))


def test_cruft_node_applies_to_node_alone(user):
    other = write(user.folder / "other", {"node": '#!/bin/sh\necho "other $*"'}) / "node"
    assert user.run("cruft-wrap", "node", "a", env={"CRUFT_NODE": other}).stdout == "other a\n"
    assert user.run("cruft-wrap", "echo", "a", env={"CRUFT_NODE": other}).stdout == "a\n"
    assert "/gone: not found" in user.run("cruft-wrap", "node", status=127, env={"CRUFT_NODE": "/gone"}).stderr


def test_transcript(user):
    for options in (["--explain"], ["--audit"], ["--policy", "ci"], ["--policy=audit"]):
        result = user.run("cruft", "wrap", *options, "echo", "--explain")
        assert result.stdout == "--explain\n" and "control=subprocess-supervision level=enforced" in result.stderr
        assert all(line.startswith("cruft wrap: ") for line in some(result.stderr.splitlines()))
        assert (f"cwd={user.cwd} argc=2" in result.stderr) == (options == ["--audit"])
    assert user.run("cruft-wrap", "--quiet", "--policy", "ci", "true").stderr == ""


@pytest.mark.parametrize(
    "words",
    [
        "",
        "--policy nonsense true",
        "--sandbox nonsense true",
        "--timeout-ms 0 true",
        "--timeout-ms 1s true",
        "--audit-log",
    ],
)
def test_usage_errors(user, words):
    assert "--help" in user.run("cruft-wrap", *words.split(), status=64).stderr
