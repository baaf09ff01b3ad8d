"""The speed goals of cruft-inspect, with the archives in its cache."""

import json

import inspect_corpus as corpus
from workbench import Workbench

UPDATES = """axios 1.7.7 1.7.9, chalk 5.3.0 5.4.1, commander 12.0.0 12.1.0, cookie 0.7.1 0.7.2, dayjs 1.11.12 1.11.13,
debug 4.3.7 4.4.0, dotenv 16.4.5 16.4.7, js-yaml 4.1.0 4.1.1, jsonwebtoken 9.0.1 9.0.2, lodash 4.17.20 4.17.21,
marked 15.0.6 15.0.7, minimatch 9.0.4 9.0.5, nanoid 5.0.8 5.0.9, picocolors 1.1.0 1.1.1, qs 6.13.0 6.13.1,
semver 7.6.3 7.7.1, uuid 11.0.4 11.0.5, ws 8.18.0 8.18.1, yaml 2.6.1 2.7.0, zod 3.24.1 3.24.2"""
FORGET = "rm -rf {}/home/.cache/cruft/inspect/results"


def reading(bench: Workbench) -> None:
    labels = corpus.releases("held-out", 100)
    known = [
        label
        for label in labels
        if bench.attempt(f"cruft-inspect --no-run --alone --from none --enforce {label}").returncode in (0, 77)
    ]
    read = f"cruft-inspect --json --offline --no-run --alone --from none {' '.join(known)}"
    folders = [corpus.unpack_for_peer(bench, each["integrity"]) for each in json.loads(bench.run(read))["releases"]]
    own, peer = bench.time(
        [read, corpus.peer_command(bench, folders)], 1, rounds=3, prepare=FORGET.format(bench.folder)
    )
    bench.goal(f"unpacking and reading {len(known)} releases / js-x-ray", own, peer, 0.2)


def update(bench: Workbench) -> None:
    pairs = [each.split() for each in UPDATES.split(",")]
    imports = []
    for place, column in (("old", 1), ("new", 2)):
        folder = bench.make(place)
        if place == "new":
            bench.run(
                "cp -a old/. new && cd new && git init -q && git add package*.json && git -c user.name=a -c user.email=a@b commit -qm old"
            )
        bench.run(f"npm install --prefix . {' '.join(f'{each[0]}@{each[column]}' for each in pairs)}", folder)
        imports += [f"cd {folder} && node -e 'import(\"{each[0]}\")'" for each in pairs]
    (bench.folder / "imports.sh").write_text("set -e\n" + "\n".join(imports))
    since = "cruft-inspect --json --since HEAD"
    changed = len(json.loads(bench.run(since, bench.folder / "new"))["releases"])
    bench.env.pop("NODE_EXTRA_CA_CERTS", None)  # Only the peer's Node would spend time on loading them.
    first, peer = bench.time(
        [since, "sh ../imports.sh"], 1, bench.folder / "new", rounds=7, prepare=FORGET.format(bench.folder)
    )
    bench.goal(f"an update of {changed} packages / importing 40 releases", first, peer, 2)
    bench.run(since, bench.folder / "new")
    bench.goal("that again / the first time", bench.time([since], 10, bench.folder / "new")[0], first, 0.1)


def inspect(bench: Workbench) -> None:
    reading(bench)
    command = "cruft-inspect typescript@5.8.3 --from 5.8.2"
    bench.run(command)
    bench.run(FORGET.format(bench.folder))
    bench.goal("typescript, peak memory of any process", bench.peak_megabytes(command), 300, 1, "MB")
    update(bench)
