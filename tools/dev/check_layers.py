"""Checks the rules of doc/development.md on which code may know of which."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
WITHOUT_MANAGERS = ("trust", "verify", "shim", "sandbox")
MANAGER = re.compile(r"(?<![a-z])(p?npm|p?npx|yarn|bunx?(?![a-z])|corepack)(?!_exit_code)", re.IGNORECASE)
ONLY_IN = {
    "<boost/process": "libs/process/include/cruft/process/impl/collect.hpp",
    "json::value to_json(": "libs/core/include/cruft/core/json/write.hpp",
    '"cruft-wrap", "--': "libs/sandbox/include/cruft/sandbox/client.hpp",
    '"--sandbox=': "libs/sandbox/include/cruft/sandbox/client.hpp",
}


def words_of(declaration: str) -> list[str]:
    return [word.removesuffix("-inline") for word in declaration.split()]


def declared_libraries() -> dict[str, set[str]]:
    """For each library, itself and all below it. The Jamroot must declare those first, so there is no cycle."""
    below: dict[str, set[str]] = {}
    for name, listed in re.findall(r"^library (\w+) :(.*);", (TOP / "Jamroot").read_text(), re.MULTILINE):
        below[name] = {name}.union(*(below[each] for each in words_of(listed) if each in below))
    return below


def faults_in(path: Path, allowed: set[str]) -> Iterator[str]:
    name = path.relative_to(TOP)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        included = re.match(r"#include <cruft/(\w+)/", line)
        if included and included[1] not in allowed | {"generated"}:
            yield f"{name}:{number}: {included[1]} is not declared to lie below this"
        code = re.sub(r"(^|\s)//.*", "", line)
        if name.parts[1] in WITHOUT_MANAGERS and (named := MANAGER.search(code)):
            yield f"{name}:{number}: this library must name no manager, and names {named[0]}"
        for text, owner in ONLY_IN.items():
            if text in code and str(name) != owner:
                yield f"{name}:{number}: {text} belongs in {owner} alone"


def all_faults() -> Iterator[str]:
    below = declared_libraries()
    for header in sorted(TOP.glob("libs/*/include/**/*.hpp")):
        yield from faults_in(header, below[header.relative_to(TOP).parts[1]])
    for jamfile in sorted(TOP.glob("tools/*/Jamfile")):
        allowed = set[str]().union(*(below[each] for each in words_of(jamfile.read_text()) if each in below))
        for source in sorted(jamfile.parent.glob("*pp")):
            yield from faults_in(source, allowed)


if faults := list(all_faults()):
    sys.exit("\n".join(faults))
