"""Ending a command together with all that it has started."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def wait_for_exit(process: "subprocess.Popen[bytes]", seconds: float) -> None:
    """Popen's own wait with a limit polls, which would add up to 50 ms to a timed run."""
    handle = os.pidfd_open(process.pid)
    select.select([handle], [], [], seconds)
    os.close(handle)


def living_parents() -> dict[int, int]:
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent, *_ = path.read_bytes().rpartition(b") ")[2].split()
            if state != b"Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


def family_of(pid: int) -> set[int]:
    parents, family = living_parents(), {pid}
    while more := {child for child, parent in parents.items() if parent in family} - family:
        family |= more
    return family


def stop(process: "subprocess.Popen[bytes]") -> None:
    """As by Ctrl-C, and then by force. The process leads a group, but task runners put their tasks into others."""
    if process.poll() is not None:
        return
    family = family_of(process.pid)
    os.killpg(process.pid, signal.SIGINT)
    wait_until(lambda: not family & living_parents().keys(), 5)
    for pid in family & living_parents().keys():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()
