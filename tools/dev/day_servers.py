"""The day's servers on loopback: a registry to publish to, and PostgreSQL."""

import contextlib
import glob
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from day_home import DECOY


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Registry(ThreadingHTTPServer):
    """It has no packages, and takes any that comes with the decoy token."""

    def __init__(self) -> None:
        published: list[str] = []

        class Handler(BaseHTTPRequestHandler):
            def answer(self, status: int) -> None:
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", "2")
                self.end_headers()
                self.wfile.write(b"{}")

            def do_GET(self) -> None:
                self.answer(404)

            def do_PUT(self) -> None:
                package = json.loads(self.rfile.read(int(self.headers["content-length"])))
                is_welcome = self.headers["authorization"] == f"Bearer {DECOY}" and package.get("_attachments")
                published.extend([package["name"]] if is_welcome else [])
                self.answer(200 if is_welcome else 401)

            def log_message(self, format: str, *words: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.published, self.url = published, f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


@contextlib.contextmanager
def postgres(port: int, sql: str) -> Iterator[str]:
    """A new database in which `sql` has run. Gives its address."""
    initdb = shutil.which("initdb") or (glob.glob("/usr/lib/postgresql/*/bin/initdb") + [""])[0]
    if not initdb:
        raise OSError("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    password = secrets.token_hex(12)
    address = f"postgres://day:{password}@127.0.0.1:{port}/postgres"
    with tempfile.TemporaryDirectory(prefix="day-postgres-") as folder:

        def run(name: str, *words: str) -> None:
            argv = [str(Path(initdb).resolve().with_name(name)), *words]
            result = subprocess.run(argv, cwd=folder, env={"LANG": "C"}, user=user, capture_output=True, text=True)
            if result.returncode != 0:
                raise OSError(f"{name} failed: {result.stdout}{result.stderr}")

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(f"{folder}/password", user)
        run("initdb", "--no-sync", "--username=day", "--auth=scram-sha-256", "--pwfile=password", "data")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            run("psql", "--no-psqlrc", "--command", sql, address)
            yield address
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
