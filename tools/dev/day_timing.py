"""Times a step through the shims against the same command without them, and under a supervisor that does nothing."""

import shlex
import statistics
import subprocess
from dataclasses import dataclass

from day_desk import Desk
from workbench import TOP


@dataclass
class Timing:
    ratio: float
    floor_ratio: float
    plain_seconds: float


def compare(desk: Desk, step: str, rounds: int) -> Timing:
    """Medians over rounds in which the three take turns in going first. One round before them fills the caches."""
    floor = desk.folder / "floor"
    subprocess.run(["c++", "-O2", TOP / "tools/dev/supervision_floor.cpp", "-lseccomp", "-o", floor], check=True)
    command = {"build": desk.project.build, "test": desk.project.test}[step]
    ways = [
        ("plain", command, False),
        ("locked", command, True),
        ("floor", f"{floor} bash -c {shlex.quote(command)}", False),
    ]
    times = [
        {name: desk.run(line, shims=shims).seconds for name, line, shims in ways[number % 3 :] + ways[: number % 3]}
        for number in range(rounds + 1)
    ][1:]
    return Timing(
        statistics.median(each["locked"] / each["plain"] for each in times),
        statistics.median(each["floor"] / each["plain"] for each in times),
        statistics.median(each["plain"] for each in times),
    )
