"""Real releases and updates from the shared lockfiles, and js-x-ray as a peer on them."""

import base64
import hashlib
import json
import os
import re
import tarfile
from pathlib import Path

from workbench import DATA, TOP, Workbench

XRAY = """
import { AstAnalyser } from '@nodesecure/js-x-ray'
import fs from 'node:fs'
for (const folder of process.argv.slice(2)) {
  const warnings = []
  for (const file of fs.readFileSync(`${folder}.files`, 'utf8').split('\\n').filter(Boolean))
    try { warnings.push(...(await new AstAnalyser().analyseFile(file)).warnings) } catch {}
  console.log(JSON.stringify([...new Set(warnings.map((each) => `${each.severity} ${each.kind}`))]))
}
"""
ASIDE = re.compile(
    r"(^|/)(tests?|__tests__|spec|fixtures|__fixtures__|examples?|demo|docs?|bench|benchmarks?|coverage|scripts|gulpfile"
    r"|Gruntfile)[./]|\.(test|spec|config)\.[^/]*$"
)


def rank(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def versions_by_name() -> dict[str, list[str]]:
    versions: dict[str, set[str]] = {}
    for listing in DATA.glob("data/lockfiles/*/expected-packages.txt"):
        for label in listing.read_text().split():
            name, _, version = label.rpartition("@")
            if re.fullmatch(r"\d+\.\d+\.\d+", version):
                versions.setdefault(name, set()).add(version)
    return {
        name: sorted(versions[name], key=lambda text: [*map(int, text.split("."))])
        for name in sorted(versions, key=rank)
    }


def is_in(half: str, name: str) -> bool:
    """A name lies in one half, with all of its versions."""
    return (int(rank(name)[-1], 16) % 2 == 0) == (half == "tuning")


def releases(half: str, count: int) -> list[str]:
    return [f"{name}@{versions[-1]}" for name, versions in versions_by_name().items() if is_in(half, name)][:count]


def updates(half: str, count: int) -> list[tuple[str, str, str]]:
    """Each is a name, a version that some lockfile has, and the next that another has."""
    pairs = [(name, *versions[-2:]) for name, versions in versions_by_name().items() if len(versions) > 1]
    return [(name, old, new) for name, old, new in pairs if is_in(half, name)][:count]


def unpack_for_peer(bench: Workbench, integrity: str) -> Path:
    """From cruft's cache. Beside the folder lies a list of the files that cruft reads whatever loads them."""
    folder = bench.folder / "unpacked" / base64.urlsafe_b64encode(integrity.encode()).decode()[:40]
    if not folder.exists():
        with tarfile.open(bench.folder / "home/.cache/cruft/inspect/archives" / rank(integrity)) as archive:
            files = [each for each in archive if each.isfile() and ".." not in each.name.split("/")]
            for each in files:
                each.mode = 0o644
            archive.extractall(folder, files)
        scripts = [each.name for each in files if re.search(r"\.[cm]?js$", each.name)]
        chosen = [str(folder / name) for name in scripts if not ASIDE.search(name.partition("/")[2])]
        Path(f"{folder}.files").write_text("\n".join(chosen))
    return folder


def peer_command(bench: Workbench, folders: list[Path]) -> str:
    place = bench.make("peer")
    if not (place / "node_modules").exists():
        bench.run("npm install --ignore-scripts --prefix . @nodesecure/js-x-ray@16.0.0", place)
        (place / "analyse.mjs").write_text(XRAY)
    node = TOP / "bin/test-tools/node24/bin/node"
    return f"{node} {place}/analyse.mjs {' '.join(os.fspath(each) for each in folders)}"


def peer_warnings(bench: Workbench, integrities: list[str]) -> list[set[str]]:
    found: list[set[str]] = []
    for start in range(0, len(integrities), 100):
        folders = [unpack_for_peer(bench, each) for each in integrities[start : start + 100]]
        found += [set(json.loads(line)) for line in bench.run(peer_command(bench, folders)).splitlines()]
    return found
