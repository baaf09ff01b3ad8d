"""The speed goals of cruft-scan and cruft-serve."""

import json
import re
import shutil
import statistics
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from workbench import TOP, Workbench

NODE_SERVER = """
const fs = require('fs');
require('http').createServer((request, response) => {
  request.resume().on('end', () => {
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify({ path: 'a.js', content: fs.readFileSync('repos/a.js', 'utf8'), truncated: false }));
  });
}).listen(0, '127.0.0.1', function () { console.error(`http://127.0.0.1:${this.address().port}`) });
"""


def copy_of_npm(folder: Path) -> Path:
    return Path(shutil.copytree(Path(shutil.which("npm") or "").resolve().parents[1], folder, symlinks=True))


def scan(bench: Workbench) -> None:
    peer = TOP / "bin/benchmark-tools/bin/ast-grep"
    if not peer.exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", peer.parents[1], "-c", "conda-forge", "ast-grep"], check=True
        )
    for name in ("once", *(f"tenfold/{number}" for number in range(10))):
        copy_of_npm(bench.folder / name)
    command = "cruft-scan --all --no-store --write-baseline known.json"
    once, other, tenfold = bench.time(
        [
            f"{command} once",
            f"{peer} run -p '$A.exec($$$)' -l js --no-ignore vcs --no-ignore hidden once",
            f"{command} tenfold",
        ],
        1,
        rounds=15,
    )
    bench.goal("cruft-scan, all rules / ast-grep, one pattern", once, other, 0.5)
    bench.goal("ten times the tree / once", tenfold, once, 11)
    bench.goal(
        "its peak memory / 150 MB", float(bench.attempt(f"env time -f %M {command} once").stderr) / 1000, 150, 1, "MB"
    )


@contextmanager
def listening(bench: Workbench, *argv: str) -> Iterator[tuple[str, int]]:
    with subprocess.Popen(
        argv, cwd=bench.folder, env={**bench.env, "CREW_NODE_TOKEN": "token"}, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            yield re.findall(r"http://\S+", server.stderr.readline())[0] + "/v1/tools/execute", server.pid
        finally:
            server.terminate()


def load(bench: Workbench, url: str) -> tuple[int, float]:
    """The requests that were answered in four seconds, and microseconds for each."""
    report = bench.run(f"wrk -t1 -c64 -d4s -s read.lua {url}")
    if "Non-2xx" in report or "errors" in report:
        raise SystemExit(report)
    return int(re.findall(r"(\d+) requests in", report)[0]), 1e6 / float(re.findall(r"Requests/sec: +(\S+)", report)[0])


def resident_megabytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def serve(bench: Workbench) -> None:
    tree = copy_of_npm(bench.make("repos") / "npm")
    (bench.folder / "repos/a.js").write_text(
        (tree / "lib/npm.js").read_text()[:4040] + "\nconst password = 'a-decoy-to-redact'\n".ljust(56)
    )
    body = json.dumps({"requestId": "r", "root": ".", "tool": "read-repo-file", "input": {"path": "a.js"}})
    (bench.folder / "read.lua").write_text(
        f"wrk.method = 'POST'\nwrk.body = '{body}'\nwrk.headers['Authorization'] = 'Bearer token'\n"
    )
    # The server passes over these names, and both sides are to read the whole tree.
    for folder in sorted(
        (path for name in ("node_modules", "dist", "coverage") for path in tree.rglob(name)), reverse=True
    ):
        folder.rename(f"{folder}_")
    words = ("cruft-serve", "--workspace-root=repos", "--port=0", "--audit-max-bytes=4000000000")
    with listening(bench, *words) as (url, pid), listening(bench, "node", "-e", NODE_SERVER) as (node_url, _):
        rounds: list[tuple[int, float, float, float]] = []
        while len(rounds) < 5 or sum(each[0] for each in rounds) < 200_000:
            rounds.append((*load(bench, url), resident_megabytes(pid, "VmHWM"), load(bench, node_url)[1]))
        counts, own, peaks, node = zip(*rounds)
        lines = int(bench.run("wc -l <.crew-audit/crew-node-audit.jsonl"))
        bench.goal(
            "read-repo-file / Node's http, for each request",
            statistics.median(own),
            statistics.median(node),
            round(1 / 1.5, 3),
            "us",
        )
        bench.goal(f"peak memory over {sum(counts)} requests / 50 MB", peaks[-1], 50, 1, "MB")
        bench.goal("at their end / after the first round", peaks[-1], peaks[0], 1.1, "MB")
        # wrk does not count the one request of each connection that is under way when it stops.
        bench.goal(
            "audit lines beyond wrk's count / its connections",
            lines - sum(counts) if lines >= sum(counts) else lines,
            64 * len(rounds),
            1,
            "  ",
        )
        for query in ("npm_config_node_gyp", "require("):
            search = json.dumps({"root": "npm", "tool": "search-repo", "input": {"query": query}})
            own_time, ripgrep = bench.time(
                [
                    f"curl -sf -H 'Authorization: Bearer token' -d '{search}' {url}",
                    f"rg -nF --hidden --no-ignore '{query}' repos/npm",
                ],
                1,
                rounds=101,
            )
            bench.goal(f"search-repo for {query}, with curl / ripgrep", own_time, ripgrep, 2)
