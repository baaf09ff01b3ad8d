"""Times a step through the shims against the same command without them."""

import statistics
from dataclasses import dataclass

from day_desk import Desk


@dataclass
class Timing:
    ratio: float
    plain_seconds: float


def compare(desk: Desk, step: str, rounds: int) -> Timing:
    """Medians over pairs of runs, which take turns in going first. One pair before them fills each side's caches."""
    command = {"build": desk.project.build, "test": desk.project.test}[step]
    pairs = [
        {shims: desk.run(command, shims=shims).seconds for shims in (number % 2 == 0, number % 2 != 0)}
        for number in range(rounds + 1)
    ][1:]
    return Timing(
        statistics.median(pair[True] / pair[False] for pair in pairs), statistics.median(pair[False] for pair in pairs)
    )
