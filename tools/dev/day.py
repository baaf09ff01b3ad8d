"""Works for a day on real projects through the shims of `locked`. Prints a table, and exits 1 if a step failed."""

import argparse
import ast
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from day_desk import Desk, Failure
from day_generated import GENERATED
from day_project import Project
from day_steps import MAY_SPEAK, STEPS, has_step
from day_table import Row, table
from day_timing import compare
from day_written import WRITTEN
from workbench import TOP

PROJECTS = {project.name: project for project in GENERATED + WRITTEN}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev/day", description=__doc__, allow_abbrev=False)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"some of {', '.join(PROJECTS)}")
    parser.add_argument("--plain", action="store_true", help="run everything without cruft")
    parser.add_argument("--without-namespaces", action="store_true", help="as on a host without user namespaces")
    parser.add_argument(
        "--steps",
        type=lambda text: text.split(","),
        default=list(STEPS),
        help=f"some of {','.join(STEPS)}; the first two also run if they have not passed before",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep projects, homes and logs there, and reuse them")
    parser.add_argument("--time", action="store_true", help="time build and test against unconfined runs")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="pairs of runs for --time (5)")
    options = parser.parse_args()
    if unknown := (set(options.projects) - set(PROJECTS)) | (set(options.steps) - set(STEPS)):
        parser.error(f"no such project or step: {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def prefix_without_namespaces() -> list[str]:
    """The tests' own. It is read and not imported, which would need pytest."""
    source = (TOP / "test/support/hosts.py").read_text()
    return list(ast.literal_eval(re.findall(r"^WITHOUT_NAMESPACES = (\[.*?\])", source, re.MULTILINE | re.DOTALL)[0]))


def attempt(desk: Desk, name: str, action: Callable[[], object]) -> bool:
    desk.begin(name)
    start, problem = time.monotonic(), ""
    try:
        action()
    except (Failure, OSError, ValueError) as error:
        problem = f"{error}\n(all of it is in {desk.log})"
    outcome = "FAILED" if problem else "ok"
    print(f"{desk.project.name:10} {name:10} {time.monotonic() - start:5.1f} s  {outcome} {problem}", file=sys.stderr)
    return not problem


def take_steps(desk: Desk, chosen: list[str], row: Row) -> None:
    """A step that cannot start, because the project was not made or installed, has failed too."""
    ready = attempt(desk, "shims", desk.install_shims) if desk.confined else True
    for name, step in STEPS.items():
        is_basis = name in ("generate", "install")
        if has_step(desk.project, name) and (name in chosen or is_basis and name not in desk.record.passed):
            row.passed[name] = ready and attempt(desk, name, partial(step, desk))
            if ready and name not in MAY_SPEAK and desk.spoken:
                row.noisy.append(name)
                print(*desk.spoken, sep="\n", file=sys.stderr)
            if ready and is_basis:
                ready = row.passed[name]
                desk.record.passed = [each for each in desk.record.passed if each != name] + [name] * ready


def time_steps(desk: Desk, rounds: int, row: Row) -> None:
    for name in ("build", "test"):
        if row.passed.get(name):
            row.times[name] = None
            attempt(desk, f"time-{name}", lambda: row.times.update({name: compare(desk, name, rounds)}))


def work_on(project: Project, folder: Path, options: argparse.Namespace) -> Row:
    start = time.monotonic()
    prefix = prefix_without_namespaces() if options.without_namespaces else []
    with Desk(project, folder / project.name, not options.plain, prefix) as desk:
        row = Row(project, desk.record)
        take_steps(desk, options.steps, row)
        row.seconds = time.monotonic() - start
        if options.time:
            time_steps(desk, options.rounds, row)
    return row


def main() -> int:
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that servers are stopped.
    with tempfile.TemporaryDirectory(prefix="day-") as temporary:
        folder = Path(options.keep or temporary).resolve()
        rows = [work_on(PROJECTS[name], folder, options) for name in options.projects or PROJECTS]
    print(table(rows, [name for name in STEPS if name in options.steps or any(name in row.passed for row in rows)]))
    return int(not all(row.is_clean() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
