"""The speed goals, by group. Exits 1 if one is missed."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from benchmarks_of_code import scan, serve
from benchmarks_of_inspection import inspect
from workbench import DATA, TOP, Workbench


def wrap(bench: Workbench) -> None:
    real = bench.make("real")
    shutil.copy("/bin/true", real / "node")
    bench.env["PATH"] = f"{real}:{bench.env['PATH']}"
    bench.run("cruft-wrap install")
    commands = ["env /bin/true", "cruft-wrap -- /bin/true", "cruft-wrap --audit-log log -- /bin/true"]
    env, plain, logged, bare, shimmed = bench.time([*commands, "real/node", "home/.cruft/bin/node"], 400)
    bench.goal("cruft-wrap / env", plain, env, 1.1)
    bench.goal("cruft-wrap --audit-log / env", logged, env, 2)
    bench.goal("what a recording shim adds / env", shimmed - bare, env, 3)


def renamed(entry: dict[str, Any], place: str, suffix: str) -> dict[str, Any]:
    """A lockfile's entry, with `suffix` after its own name and after every name that it asks for."""
    moved = dict(entry)
    for field in (
        "dependencies",
        "devDependencies",
        "optionalDependencies",
        "peerDependencies",
        "peerDependenciesMeta",
    ):
        if field in entry:
            moved[field] = {
                name + suffix: re.sub(r"^(npm:.[^@]*)", rf"\1{suffix}", spec) if isinstance(spec, str) else spec
                for name, spec in entry[field].items()
            }
    if "node_modules/" in place and "resolved" in entry and not entry.get("link"):
        moved["name"] = name = entry.get("name", place.rpartition("node_modules/")[2]) + suffix
        moved["resolved"] = f"https://registry.example/{name}/-/{name.split('/')[-1]}-{entry['version']}.tgz"
    return moved


def tenfold(project: Path, folder: Path) -> Path:
    """The lockfile and nine copies of it, each below a folder of its own and with its own names."""
    shutil.copy(project / "package.json", folder)
    lock = json.loads((project / "package-lock.json").read_text())
    for section in ("packages", "dependencies"):
        entries = [(place, entry) for place, entry in lock[section].items() if place]
        for copy in range(9):
            for place, entry in entries:
                moved = renamed(entry, place, f"-{copy}") if section == "packages" else entry
                if entry.get("link"):
                    moved["resolved"] = f"copy{copy}/{entry['resolved']}"
                new_place = re.sub(r"node_modules/(@[^/]+/)?[^/]+", rf"\g<0>-{copy}", place)
                lock[section][f"copy{copy}/{new_place}"] = moved
    (folder / "package-lock.json").write_text(json.dumps(lock, indent=2))
    return folder


def trust(bench: Workbench) -> None:
    bench.run(f"{sys.executable} {DATA}/tools/make-osv-export all.zip")
    importing, unzipping = bench.time(["cruft-trust db import all.zip", "unzip -tq all.zip"], 1, rounds=3)
    bench.goal("db import / unzip -tq", importing, unzipping, 3)
    bench.goal("db import, peak memory", bench.peak_megabytes("cruft-trust db import all.zip"), 200, 1, "MB")
    bench.goal(
        "size of the index", (bench.folder / "home/.cache/cruft/advisories.sqlite").stat().st_size / 1e6, 200, 1, "MB"
    )

    project = DATA / "data/lockfiles/open-telemetry-opentelemetry-js-contrib"
    judge = "cruft-trust --json --offline"
    parse = """node -e 'JSON.parse(fs.readFileSync("package-lock.json"))'"""
    once, node, ten_times = bench.time(
        [judge, parse, f"{judge} -C {tenfold(project, bench.make('tenfold'))}"], 1, project, rounds=51
    )
    bench.goal("judging a 3 MB lockfile / JSON.parse in node", once, node, 0.75)
    bench.goal("judging it, peak memory", bench.peak_megabytes(f"{judge} -C {project}"), 100, 1, "MB")
    bench.goal("ten times that lockfile / once", ten_times, once, 12)


def install(bench: Workbench) -> None:
    bench.run(f"{sys.executable} {DATA}/tools/make-osv-export all.zip && cruft-trust db import all.zip")
    project = bench.make("project")
    bench.run("npm init -y && npm install express@5 esbuild@0.28 eslint@9 && cruft-trust approve --all", project)
    judged, plain = bench.time(["cruft-trust install --enforce -- npm ci", "npm ci"], 1, project, rounds=15)
    bench.goal("install --enforce -- npm ci / npm ci", judged, plain, 1.1)


def sandbox(bench: Workbench) -> None:
    project = bench.make("project")
    bench.run("npm init -y && npm install jest@29.7.0 typescript@5.8.3", project)
    peer = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-all /bin/true"
    commands = [f"cruft-wrap --sandbox={profile} -- /bin/true" for profile in ("strict", "workspace")]
    bwrap, strict, workspace = bench.time([peer, *commands], 200, project)
    bench.goal("--sandbox=strict / bwrap", strict, bwrap, 0.45)
    bench.goal("--sandbox=workspace / bwrap", workspace, bwrap, 0.9)

    for number in range(40):
        (project / f"m{number}.ts").write_text(f"export const add = (a: number): number => a + {number}\n")
        test = f"test('adds', () => expect(require('./out/m{number}').add(1)).toBe({number + 1}))\n"
        (project / f"m{number}.test.js").write_text(test)
    bench.run("npm pkg set scripts.test='tsc --skipLibCheck --outDir out *.ts && jest --no-cache'", project)
    inside, outside = bench.time(["cruft-wrap --sandbox=workspace -- npm test", "npm test"], 1, project, rounds=7)
    bench.goal("tsc and 40 jest suites, in workspace / bare", inside, outside, 1.1)


FILE_ROUNDS = """const fs = require('fs')
for (let i = 0; i < 20000; i++) fs.writeFileSync('f', 'x'), fs.chmodSync('f', 0o600), fs.unlinkSync('f')"""
CONNECTIONS = """const net = require('net'), server = net.createServer((socket) => socket.end())
const next = (left) => left ? net.connect(server.address().port, '127.0.0.1').on('close', () => next(left - 1)).resume() : server.close()
server.listen(0, '127.0.0.1', () => next(2000))"""


def locked(bench: Workbench) -> None:
    project = bench.make("project")
    for name, text in {"package.json": "{}", "files.js": FILE_ROUNDS, "connections.js": CONNECTIONS}.items():
        (project / name).write_text(text)
    bench.run("cruft-wrap install --policy locked")
    bench.run(f"c++ -O2 {TOP}/tools/dev/supervision_floor.cpp -lseccomp -o floor")
    bench.env.pop("NODE_EXTRA_CA_CERTS", None)  # Only the bare Node would spend time on loading them.
    for name, words, runs, rounds, most in (
        ("node -e 0", "-e 0", 10, 31, 1.25),
        ("20,000 rounds of write, chmod and unlink", "files.js", 1, 3, 1.5),
        ("2,000 loopback connections", "connections.js", 1, 15, 1.3),
    ):
        commands = [f"{bench.folder}/home/.cruft/bin/node", f"{bench.folder}/floor node", "node"]
        shimmed, floor, bare = bench.time([f"{command} {words}" for command in commands], runs, project, rounds)
        bench.goal(f"{name}, locked / bare", shimmed, bare, most)
        print(f"       a supervisor that checks nothing would give {floor / bare:.2f}")


def confine(bench: Workbench) -> None:
    bench.run(f"{sys.executable} {DATA}/tools/make-osv-export all.zip && cruft-trust db import all.zip")
    project = bench.make("project")
    packages = (DATA / "data/script-packages.txt").read_text().split()
    bench.run(f"npm init -y && npm install --ignore-scripts {' '.join(packages)}", project)
    # Plain npm is given the headers beside Node too, so that it downloads nothing either.
    bench.env["npm_config_nodedir"] = bench.run("node -p 'path.resolve(process.execPath, \"../..\")'").strip()
    confined, plain = bench.time(["cruft-trust install --confine -- npm ci", "npm ci"], 1, project, rounds=15)
    bench.goal("install --confine -- npm ci / npm ci, 20 packages", confined, plain, 1.1)


def scripts(bench: Workbench) -> None:
    bench.env["CRUFT_OSV_FIXTURE"] = str(bench.make("no-advisories"))
    project = bench.make("project")
    for number in range(400):
        content = {"name": f"p{number}", "version": "1.0.0", "scripts": {"postinstall": "true"}}
        (bench.make("package") / "package.json").write_text(json.dumps(content))
        bench.run(f"tar -czf project/p{number}.tgz package")
    bench.run("npm init -y && npm install ./*.tgz", project)
    confined, plain = bench.time(["cruft-trust install --confine -- npm ci", "npm ci"], 1, project, rounds=7)
    bench.goal("install --confine -- npm ci / npm ci, 400 trivial scripts", confined, plain, 1.5)
    sandboxed = f"cruft-wrap --quiet --sandbox=install-script --project={project} -- /bin/sh -c true"
    inside, outside = bench.time([sandboxed, "/bin/sh -c true"], 100, project / "node_modules/p0")
    print(f"       the 400 sandboxes alone would give {1 + 400 * (inside - outside) / plain:.2f}")


def managers(bench: Workbench) -> None:
    bench.run(f"{sys.executable} {DATA}/tools/make-osv-export all.zip && cruft-trust db import all.zip")
    bench.run(f"c++ -O2 {TOP}/tools/dev/supervision_floor.cpp -lseccomp -o floor")
    for name in ("pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"):
        own, project = bench.env.copy(), bench.make(name)
        manager = bench.use_manager(name)
        (project / "package.json").write_text("{}")
        bench.run(f"cruft-trust install --confine -- {manager} add express@5 esbuild@0.28 eslint@9", project)
        frozen = f"{manager} install {'--immutable' if name == 'yarn4' else '--frozen-lockfile'}"
        least = f"{bench.folder}/floor --entries cruft-trust install -- {frozen}"
        commands = [f"cruft-trust install --confine -- {frozen}", least, frozen]
        clear = "rm -rf node_modules .yarn .pnp.cjs"
        confined, floor, plain = bench.time(commands, 1, project, rounds=15, prepare=clear)
        goal = round(max(1.1, 1 + 100 / plain), 2)
        bench.goal(f"install --confine / plain, {name} with a frozen lockfile", confined, plain, goal)
        print(f"       judging alone, behind a fence that checks nothing, would give {floor / plain:.2f}")
        bench.env = own


GROUPS: dict[str, Callable[[Workbench], None]] = {
    group.__name__: group
    for group in (wrap, trust, install, sandbox, locked, confine, scripts, managers, inspect, scan, serve)
}


def main() -> int:
    if not set(sys.argv[1:]) <= set(GROUPS):
        raise SystemExit(f"usage: tools/dev/benchmark [{'] ['.join(GROUPS)}]")
    missed = 0
    for name in sys.argv[1:] or GROUPS:
        if name in ("trust", "install", "confine", "managers", "inspect") and not DATA.is_dir():
            raise SystemExit(f"the group {name} needs the outside test data; name its folder in CRUFT_TEST_SHARED")
        with tempfile.TemporaryDirectory(prefix="cruft-benchmark-") as folder:
            bench = Workbench(Path(folder))
            GROUPS[name](bench)
            missed += bench.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
