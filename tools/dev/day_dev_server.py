"""Starts a project's dev server, edits a source, and watches the edit arrive in Chromium."""

from day_browser import Page, browser
from day_desk import Desk, Failure, require
from day_processes import wait_until
from day_project import DevServer
from day_servers import free_port


def shows(page: Page, text: str, address: str = "") -> bool:
    """With an address, the page is loaded anew first."""
    return (not address or page.visit(address)) and wait_until(lambda: text in page.text(), 1)


def edit_until_seen(desk: Desk, server: DevServer, page: Page, address: str) -> None:
    """The first edit may come before the page listens, or meet the reload after a bundler's first pass."""
    source = desk.root / server.source
    original = source.read_text()
    try:
        for number in range(3):
            text = f"Edit number {number}"
            page.evaluate("window.sameAsBefore = true")
            source.write_text(original.replace(server.text, text))
            seen = wait_until(lambda: shows(page, text, address if server.update == "restart" else ""), 5 + 10 * number)
            if seen and (server.update != "hot" or page.evaluate("window.sameAsBefore")):
                return
        raise Failure("the page was reloaded, not updated" if seen else f"no edit arrived: {page.text()[:200]!r}")
    finally:
        source.write_text(original)


def watch_reload(desk: Desk, server: DevServer) -> None:
    port = free_port()
    address = f"http://localhost:{port}/"
    with desk.running(server.command, variables={"PORT": str(port)}) as run, browser() as page:
        answers = wait_until(lambda: run.process.poll() is not None or page.visit(address), 45)
        require(run.process.poll() is None, f"`{server.command}` exited {run.process.returncode}")
        require(answers, f"nothing answers at {address}")
        require(wait_until(lambda: shows(page, server.text), 30), f"{address} shows {page.text()[:200]!r}")
        edit_until_seen(desk, server, page, address)
