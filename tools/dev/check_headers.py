"""Compiles each header alone. The arguments are the compiler's flags.

One run of the compiler for each header would take ten minutes, so this uses two facts. A header that is the first
thing which another includes is compiled alone as part of that one. And a header may start from a precompiled one
that it includes anyway.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Optional

TOP = Path(__file__).resolve().parents[2]
COMPILER = ["clang++-14", *sys.argv[1:], "-w", "-x", "c++-header"]
PRECOMPILED_COUNT = 18
HEADERS = sorted(path for pattern in ("libs/**/*.hpp", "tools/**/*.hpp") for path in TOP.glob(pattern))
BY_NAME = {str(path).partition("/include/")[2]: path for path in HEADERS}


@cache
def includes_of(header: Path) -> list[str]:
    """What it includes before any condition."""
    return re.findall(r'^#include [<"](.*)[>"]', header.read_text().partition("\n#if")[0], re.MULTILINE)


@cache
def closure_of(header: Path) -> frozenset[str]:
    names = includes_of(header)
    return frozenset(names).union(*(closure_of(BY_NAME[name]) for name in names if name in BY_NAME))


def base_for(header: Path, bases: list[str]) -> Optional[str]:
    usable = [name for name in bases if name in closure_of(header)]
    return max(usable, key=lambda name: len(closure_of(BY_NAME[name]))) if usable else None


def choose_bases(headers: list[Path]) -> list[str]:
    """Those that spare the most includes."""
    spared = dict.fromkeys(headers, 0)
    users = {name: [each for each in headers if name in closure_of(each)] for name in BY_NAME if name}
    size = {name: len(closure_of(BY_NAME[name])) for name in users}
    chosen = []
    for _ in range(PRECOMPILED_COUNT):
        chosen.append(
            best := max(users, key=lambda name: sum(max(size[name] - spared[each], 0) for each in users[name]))
        )
        spared.update({each: max(spared[each], size[best]) for each in users.pop(best)})
    return chosen


def precompiled(base: str) -> str:
    return str(TOP / "bin/lint" / f"{base.replace('/', '-')}.pch")


def compile_on(base: Optional[str], words: list[str], header: Path, ready: dict[str, Future[int]]) -> int:
    if base and ready[base].result() != 0:
        return 1
    start = ["-include-pch", precompiled(base)] if base else []
    return subprocess.run([*COMPILER, *start, *words, "-"], input=f'#include "{header}"'.encode()).returncode


def is_compiled_with(first: Path, other: Path, bases: list[str]) -> bool:
    """Whether compiling `other` shows `first` to stand alone. Its precompiled header must bring `first` nothing new."""
    is_first = [BY_NAME.get(name) for name in includes_of(other)[:1]] == [first]
    return is_first and base_for(other, bases) == base_for(first, bases)


def main() -> int:
    bases = choose_bases(HEADERS)
    headers = [each for each in HEADERS if not any(is_compiled_with(each, other, bases) for other in HEADERS)]
    ready: dict[str, Future[int]] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name in bases:
            words = ["-fpch-instantiate-templates", "-o", precompiled(name)]
            ready[name] = pool.submit(compile_on, None, words, BY_NAME[name], ready)
        rest = [each for each in headers if each not in {BY_NAME[name] for name in bases}]
        jobs = [pool.submit(compile_on, base_for(each, bases), ["-fsyntax-only"], each, ready) for each in rest]
        return int(any([job.result() for job in [*ready.values(), *jobs]]))


if __name__ == "__main__":
    sys.exit(main())
