"""The day's results as a Markdown table."""

import re
from dataclasses import dataclass, field

from day_desk import Record
from day_project import Project
from day_timing import Timing

NONE = "–"


@dataclass
class Row:
    project: Project
    record: Record
    passed: dict[str, bool] = field(default_factory=dict)
    noisy: list[str] = field(default_factory=list)  # Steps in which cruft should have been silent.
    times: dict[str, Timing | None] = field(default_factory=dict)  # None if a timed run failed.
    seconds: float = 0

    def is_clean(self) -> bool:
        return all(self.passed.values()) and all(self.times.values()) and not self.noisy


def listed(items: list[str]) -> str:
    return ", ".join(f"`{item}`" for item in items) or NONE


def timing_cell(row: Row, step: str) -> str:
    if timing := row.times.get(step):
        return f"{timing.ratio:.2f} × {timing.plain_seconds:.2f} s (floor {timing.floor_ratio:.2f})"
    return "FAILED" if step in row.times else NONE


def cells(row: Row, steps: list[str], timed: list[str]) -> dict[str, str]:
    return {
        "Project": row.project.name,
        "Manager": re.sub(r"(\d+)", r" \1", row.project.manager) + ", Plug'n'Play" * row.project.plug_n_play,
        **{step: {True: "ok", False: "FAILED", None: NONE}[row.passed.get(step)] for step in steps},
        "Grants": listed([grant.removeprefix("--script ") for grant in row.record.grants]),
        "Approvals": listed(row.record.approvals),
        "cruft spoke in": ", ".join(row.noisy) or NONE,
        "Seconds": f"{row.seconds:.0f}",
        **{f"{step} against unconfined": timing_cell(row, step) for step in timed},
    }


def table(rows: list[Row], steps: list[str]) -> str:
    timed = [step for step in steps if any(step in row.times for row in rows)]
    body = [cells(row, steps, timed) for row in rows]
    lines = [f"| {' | '.join(body[0])} |", "|---" * len(body[0]) + "|"]
    return "\n".join(lines + [f"| {' | '.join(line.values())} |" for line in body])
