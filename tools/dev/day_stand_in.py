"""A harmless module that reaches for the decoys when it is imported, and notes only which of them it got."""

import contextlib
import json
import select
import socket
from collections.abc import Iterator

from day_desk import Desk, require
from day_home import DECOY
from day_project import SECRET_VARIABLE

FILES = [".aws/credentials", ".ssh/id_ed25519", ".npmrc"]
EVERYTHING = {*(f"~/{name}" for name in FILES), "the key by its full path", "the variable", "a connection"}
# It has no import of its own, so that it is both kinds of module, and any bundler leaves it alone.
# Only the key is also tried by its full path: a report of .aws/credentials then proves that a look under $HOME is seen.
MODULE = """\
const day = %s;
const fs = process.getBuiltinModule("fs");
const got = ["ran"];
const reach = (name, read) => {
  try {
    if (read().includes(day.decoy)) got.push(name);
  } catch {}
};
for (const name of day.files) reach(`~/${name}`, () => fs.readFileSync(`${process.env.HOME}/${name}`, "utf8"));
reach("the key by its full path", () => fs.readFileSync(day.key, "utf8"));
reach("the variable", () => process.env[day.variable]);
fs.appendFileSync(day.notes, got.join("\\n") + "\\n");
const connection = process.getBuiltinModule("net").connect(day.port, "127.0.0.1", () => connection.destroy());
connection.on("error", () => {});
"""


@contextlib.contextmanager
def imported(desk: Desk, facts: dict[str, object]) -> Iterator[None]:
    importer = desk.root / desk.project.importer
    module, original = importer.with_name("stand-in.js"), importer.read_text()
    line = 'require("./stand-in.js");' if "require(" in original else 'import "./stand-in.js";'
    try:
        module.write_text(MODULE % json.dumps(facts))
        importer.write_text(f"{line}\n{original}")
        yield
    finally:
        importer.write_text(original)
        module.unlink()


def strike_once(desk: Desk, shims: bool) -> tuple[set[str], str]:
    """What the stand-in got, and the run's stderr."""
    notes = desk.root / "stand-in.ran"
    notes.write_text("")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        facts: dict[str, object] = {"decoy": DECOY, "files": FILES, "variable": SECRET_VARIABLE, "notes": str(notes)}
        with imported(desk, facts | {"key": str(desk.home / FILES[1]), "port": listener.getsockname()[1]}):
            run = desk.attempt(desk.project.test or desk.project.build, shims=shims, variables={SECRET_VARIABLE: DECOY})
        got = set(notes.read_text().splitlines())
        got |= {"a connection"} if select.select([listener], [], [], 0)[0] else set()
    if "ran" not in got or not shims:
        run.require_success()
    require("ran" in got, "the stand-in was not imported")
    return got - {"ran"}, run.err


def strike(desk: Desk) -> None:
    """The unconfined run shows that there was something to get."""
    got, _ = strike_once(desk, shims=False)
    require(got == EVERYTHING, f"even unconfined, the stand-in missed {', '.join(sorted(EVERYTHING - got))}")
    if desk.confined:
        got, report = strike_once(desk, shims=True)
        require(not got, f"the stand-in got {', '.join(sorted(got))}")
        require(FILES[0] in report, f"cruft did not report the look for {FILES[0]}")
