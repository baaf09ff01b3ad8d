"""Exits 1 if a package that works under plain npm does not work confined."""

import json
import shlex
import sys
import tempfile
from pathlib import Path

from workbench import DATA, Workbench


def loads(bench: Workbench, project: Path) -> bool:
    (name,) = json.loads((project / "package.json").read_text())["dependencies"]
    return (
        bench.attempt(
            f"node -e 'import(process.argv[1]).then(() => process.exit())' {shlex.quote(name)}", project
        ).returncode
        == 0
    )


def outcome(bench: Workbench, spec: str, number: int) -> tuple[str, str]:
    """The result, and what was denied."""
    confined, plain = (bench.make(f"{kind}{number}") for kind in ("confined", "plain"))
    for project in (confined, plain):
        (project / "package.json").write_text("{}")
    result = bench.attempt(
        f"cruft-trust install --confine --json --min-age 0 -- npm install {shlex.quote(spec)}", confined
    )
    facts = json.loads(result.stdout).get("lifecycle_script_facts", [])
    denied = ", ".join(f"{each['kind']} {each['target']}" for fact in facts for each in fact["denied"])
    if result.returncode == 0 and loads(bench, confined):
        return "works", denied
    headers = "npm_config_nodedir=$(node -p 'path.resolve(process.execPath, \"../..\")')"
    if bench.attempt(f"{headers} npm install {shlex.quote(spec)}", plain).returncode == 0 and loads(bench, plain):
        return "FAILS", denied
    return "fails under plain npm too", denied


def main() -> int:
    specs = sys.argv[1:] or (DATA / "data/script-packages.txt").read_text().split()
    results = []
    with tempfile.TemporaryDirectory(prefix="cruft-packages-") as folder:
        bench = Workbench(Path(folder))
        bench.env["CRUFT_OSV_FIXTURE"] = str(bench.make("no-advisories"))
        for number, spec in enumerate(specs):
            result, denied = outcome(bench, spec, number)
            results.append(result)
            print(f"{spec:32} {result}{'; denied: ' if denied else ''}{denied}", flush=True)
    print(
        f"{results.count('works')} of {len(specs)} work confined; {results.count('FAILS')} of the rest work under plain npm"
    )
    return 1 if "FAILS" in results else 0


if __name__ == "__main__":
    sys.exit(main())
