"""How many real releases and updates cruft-inspect flags, beside js-x-ray. Exits 1 above 0.5%."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import inspect_corpus as corpus
from workbench import Workbench

Release = dict[str, Any]


def inspect(bench: Workbench, words: str) -> list[Release]:
    """What the registry no longer has is left out."""
    report = json.loads(bench.attempt(f"cruft-inspect --json --alone {words}").stdout)
    if "error" in report and len(labels := words.split()) > 3:
        return [each for label in labels[2:] for each in inspect(bench, f"--from none {label}")]
    if "error" in report:
        print(f"left out: {report['error']['message']}", file=sys.stderr)
    return [each for each in report.get("releases", []) if each["read"]]


def tell(what: str, found: list[Release], peer: list[set[str]] | None) -> bool:
    flagged = [each for each in found if each["suspicious"]]
    for each in flagged:
        print(f"  {each['name']} {each['from'] or ''} {each['version']}: {'; '.join(each['suspicious'][:3])}")
    threw = sum(1 for each in found if each["notes"])
    print(f"{what}: {len(flagged)} of {len(found)} flagged; in {threw} an entry point threw", flush=True)
    if peer is not None:
        critical = sum(any(kind.startswith("Critical") for kind in each) for each in peer)
        warned = sum(any(not kind.startswith("Information") for kind in each) for each in peer)
        print(f"js-x-ray: {critical} with a critical warning, {warned} with any above information", flush=True)
    return len(flagged) <= 0.005 * len(found)


def measure(bench: Workbench, options: argparse.Namespace) -> bool:
    labels = corpus.releases(options.half, options.releases)
    batches = [" ".join(labels[start : start + 50]) for start in range(0, len(labels), 50)]
    alone = [each for batch in batches for each in inspect(bench, f"--from none {batch}")]
    peer = corpus.peer_warnings(bench, [each["integrity"] for each in alone]) if options.peer else None
    holds = tell("releases, with nothing to compare with", alone, peer)

    with ThreadPoolExecutor(3) as pool:
        pairs = corpus.updates(options.half, options.updates)
        reports = pool.map(lambda pair: inspect(bench, f"--from {pair[1]} {pair[0]}@{pair[2]}"), pairs)
        updated = [each for report in reports for each in report]
    if options.peer:
        earlier = [inspect(bench, f"--no-run {each['name']}@{each['from']}")[0]["integrity"] for each in updated]
        later = corpus.peer_warnings(bench, [each["integrity"] for each in updated])
        peer = [new - old for new, old in zip(later, corpus.peer_warnings(bench, earlier))]
    return tell("updates", updated, peer) and holds


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev/inspect-accuracy", description=__doc__)
    parser.add_argument(
        "--half", choices=["tuning", "held-out"], default="held-out", help="change rules on the first only"
    )
    parser.add_argument("--releases", type=int, default=1000)
    parser.add_argument("--updates", type=int, default=300)
    parser.add_argument("--no-peer", dest="peer", action="store_false")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the archives there, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cruft-accuracy-") as folder:
        bench = Workbench(options.keep or Path(folder))
        bench.run("rm -rf home/.cache/cruft/inspect/results")
        return 0 if measure(bench, options) else 1


if __name__ == "__main__":
    sys.exit(main())
