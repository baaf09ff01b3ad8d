"""Exits 1 if a package that works under the plain manager does not work confined."""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

from workbench import DATA, Workbench


def loads(bench: Workbench, project: Path) -> bool:
    (name,) = json.loads((project / "package.json").read_text())["dependencies"]
    node = "yarn node" if (project / ".pnp.cjs").exists() else "node"
    # Plug'n'Play hooks into `import` only in a project that has modules.
    script = "const name = process.argv[1]; import(name).catch(() => require(name)).then(() => process.exit())"
    return bench.attempt(f"{node} -e '{script}' {shlex.quote(name)}", project).returncode == 0


def outcome(bench: Workbench, manager: str, spec: str, number: int) -> tuple[str, str]:
    """The result, and what was denied."""
    confined, plain = (bench.make(f"{kind}{number}") for kind in ("confined", "plain"))
    name = spec[0] + spec[1:].partition("@")[0]
    for project in (confined, plain):
        (project / "package.json").write_text(json.dumps({"trustedDependencies": [name]} if manager == "bun" else {}))
    command = f"{manager} add {shlex.quote(spec)}"
    result = bench.attempt(f"cruft-trust install --confine --json --min-age 0 -- {command}", confined)
    facts = json.loads(result.stdout).get("lifecycle_script_facts", [])
    denied = ", ".join(f"{each['kind']} {each['target']}" for fact in facts for each in fact["denied"])
    if result.returncode == 0 and loads(bench, confined):
        return "works", denied
    headers = "npm_config_nodedir=$(node -p 'path.resolve(process.execPath, \"../..\")')"
    if bench.attempt(f"{headers} {command}", plain).returncode == 0 and loads(bench, plain):
        print(result.stderr, file=sys.stderr)
        return "FAILS", denied
    return "fails unconfined too", denied


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--manager", choices=["npm", "pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"], default="npm")
    parser.add_argument("packages", nargs="*")
    args = parser.parse_args()
    specs = args.packages or (DATA / "data/script-packages.txt").read_text().split()
    results = []
    with tempfile.TemporaryDirectory(prefix="cruft-packages-") as folder:
        bench = Workbench(Path(folder))
        bench.env["CRUFT_OSV_FIXTURE"] = str(bench.make("no-advisories"))
        manager = bench.use_manager(args.manager)
        for number, spec in enumerate(specs):
            result, denied = outcome(bench, manager, spec, number)
            results.append(result)
            print(f"{spec:32} {result}{'; denied: ' if denied else ''}{denied}", flush=True)
    print(
        f"{results.count('works')} of {len(specs)} work confined; {results.count('FAILS')} of the rest work unconfined"
    )
    return 1 if "FAILS" in results else 0


if __name__ == "__main__":
    sys.exit(main())
