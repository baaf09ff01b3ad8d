"""One page in Chromium, driven over the DevTools protocol's pipe."""

import contextlib
import json
import os
import select
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

from day_processes import stop

OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    *(f"--disable-{each}" for each in ("gpu", "quic", "background-networking", "component-update", "sync")),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # It does not start as root otherwise.
]


class Page:
    def __init__(self, commands: int, answers: int) -> None:
        self.commands, self.answers = commands, answers
        self.received, self.last_id = b"", 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)

    def receive(self) -> Any:
        while b"\0" not in self.received:
            if not select.select([self.answers], [], [], 120)[0] or not (data := os.read(self.answers, 65536)):
                raise OSError("Chromium does not answer")
            self.received += data
        message, _, self.received = self.received.partition(b"\0")
        return json.loads(message)

    def call(self, method: str, **parameters: object) -> Any:
        """A call that fails, as while the page is replaced, gives an empty result."""
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        return message.get("result", {})

    def visit(self, address: str) -> bool:
        return "errorText" not in self.call("Page.navigate", url=address)

    def evaluate(self, expression: str) -> object:
        return self.call("Runtime.evaluate", expression=expression).get("result", {}).get("value")

    def text(self) -> str:
        return str(self.evaluate("document.body?.innerText") or "")


@contextlib.contextmanager
def browser() -> Iterator[Page]:
    with tempfile.TemporaryDirectory(prefix="day-chromium-", ignore_cleanup_errors=True) as home:
        with subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *OPTIONS]
            + [f"--user-data-dir={home}/profile"],
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            assert process.stdin and process.stdout
            try:
                yield Page(process.stdin.fileno(), process.stdout.fileno())
            finally:
                stop(process)
