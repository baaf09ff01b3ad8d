"""Installs real pnpm, yarn and bun projects confined and plain, and exits 1 if the two trees differ."""

import argparse
import hashlib
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from workbench import DATA, Workbench

PROJECTS = {
    "elysiajs-elysia": ["bun1"],
    "unjs-ofetch": ["pnpm10", "pnpm12"],
    "reduxjs-redux": ["yarn4"],
    "yarnpkg-yarn": ["yarn1"],
}
# The managers' own records hold times and settings.
RECORDS = re.compile(
    r"/(\.modules\.yaml|\.pnpm-shared-files|\.pnpm-workspace-state.*|install-state\.gz|\.yarn-state\.yml|\.yarn-integrity)$"
)


def tree_of(project: Path) -> dict[str, str]:
    found = {}
    for folder, folders, files in os.walk(project):
        for path in (Path(folder, name) for name in folders + files):
            if path.is_symlink():
                found[str(path)] = os.readlink(path)
            elif path.is_file() and not RECORDS.search(str(path)):
                found[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def lay_out(bench: Workbench, name: str) -> Path:
    """Always in the same place, since managers write its path into commands."""
    shutil.rmtree(bench.make("project"))
    project = bench.make("project")
    server = bench.run("npm config get registry").strip().rstrip("/")
    for path in (DATA / "data/lockfiles" / name).iterdir():
        text = re.sub("https?://registry.example", server, path.read_text())
        # The version on PATH is the one to try.
        (project / path.name).write_text(re.sub(r'"packageManager": "[^"]*"', '"packageManagerWas": ""', text))
    for local in re.findall(r'"(?:file|link):([^"]*)"', (project / "package.json").read_text()):
        if not (project / local).exists():  # The data has only the root's files.
            (project / local).mkdir(parents=True)
            (project / local / "package.json").write_text('{"name": "local", "version": "0.0.0"}')
    return project


def outcome(bench: Workbench, name: str, manager: str) -> str:
    command = f"{manager} install"
    # pnpm 10 links more commands when it resolves than from a lockfile, so the second install counts.
    plain = bench.attempt(f"{command} && rm -rf node_modules && {command}", project := lay_out(bench, name))
    if plain.returncode != 0:
        print(plain.stdout[-1000:], plain.stderr[-1000:], file=sys.stderr)
        return "fails unconfined too"
    expected = tree_of(project)
    # pnpm 10 resolves a lockfile that is too old anew, and not always alike.
    resolved = {path: path.read_bytes() for path in project.glob("pnpm-lock.yaml")}
    lay_out(bench, name)
    for path, content in resolved.items():
        path.write_bytes(content)
    confined = bench.attempt(f"cruft-trust install --confine -- {command}", project)
    if confined.returncode != 0:
        print(confined.stdout[-2000:], confined.stderr[-4000:], file=sys.stderr)
        return "FAILS"
    different = sorted({path for path, _ in expected.items() ^ tree_of(project).items()})
    return f"DIFFERS in {len(different)}: {different[:10]}" if different else f"the same {len(expected)} files"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help=", ".join(PROJECTS))
    names = parser.parse_args().projects or list(PROJECTS)
    if unknown := set(names) - set(PROJECTS):
        parser.error(f"no such project: {', '.join(sorted(unknown))}")
    results = []
    for name in names:
        for version in PROJECTS[name]:
            with tempfile.TemporaryDirectory(prefix="cruft-projects-") as folder:
                bench = Workbench(Path(folder))
                bench.env["CRUFT_OSV_FIXTURE"] = str(bench.make("no-advisories"))
                # Or the later install would find a build in the store that the earlier one had to make.
                bench.env["npm_config_side_effects_cache"] = "false"
                results.append(outcome(bench, name, bench.use_manager(version)))
            print(f"{name:20} {version:8} {results[-1]}", flush=True)
    return int(any(result[0].isupper() for result in results))


if __name__ == "__main__":
    sys.exit(main())
