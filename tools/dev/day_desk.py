"""Where one project is worked on: runs its commands, logs them, and keeps count of what cruft was told."""

import contextlib
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from day_home import furnish, write
from day_processes import stop, wait_for_exit
from day_project import Project
from day_servers import Registry, free_port

COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
TIME_LIMIT = 600


class Failure(Exception):
    pass


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


@dataclass
class Record:
    """What a later run needs to know of a kept project."""

    passed: list[str] = field(default_factory=list)
    grants: list[str] = field(default_factory=list)
    approvals: list[str] = field(default_factory=list)
    database_port: int = field(default_factory=free_port)


@dataclass
class Run:
    command: str
    process: "subprocess.Popen[bytes]"
    seconds: float = 0
    out: str = ""
    err: str = ""

    def require_success(self) -> None:
        last_lines = "\n".join(self.out.splitlines()[-12:] + self.err.splitlines()[-12:])
        require(self.process.returncode == 0, f"`{self.command}` exited {self.process.returncode}:\n{last_lines}")


class Desk(contextlib.ExitStack):
    def __init__(self, project: Project, folder: Path, confined: bool, prefix: list[str]) -> None:
        super().__init__()
        self.project, self.folder, self.confined, self.prefix = project, folder, confined, prefix
        self.home = folder / "home"
        self.root = self.home / "work" / project.name
        self.registry = self.enter_context(Registry())
        self.env = furnish(folder, project, self.registry.url)
        self.has_database = False
        kept = folder / "record.json"
        self.record = Record(**json.loads(kept.read_text())) if kept.exists() else Record()
        self.callback(lambda: write(folder, {kept.name: asdict(self.record)}))
        self.begin("start")

    def begin(self, step: str) -> None:
        self.log = self.folder / "logs" / f"{step}.log"
        self.log.parent.mkdir(exist_ok=True)
        self.log.unlink(missing_ok=True)
        self.spoken: list[str] = []  # What cruft has printed in this step.

    @contextlib.contextmanager
    def running(
        self, command: str, cwd: Path | None = None, shims: bool = True, variables: dict[str, str] | None = None
    ) -> Iterator[Run]:
        """Afterwards the command has ended, and the run has its output."""
        env = self.env | (variables or {})
        if shims and self.confined:
            env["PATH"] = f"{self.home}/.cruft/bin:{env['PATH']}"
        with tempfile.TemporaryFile("a+", errors="replace") as out, tempfile.TemporaryFile(
            "a+", errors="replace"
        ) as err:
            argv, start = [*self.prefix, "bash", "-c", command], time.monotonic()
            # stdin stays open, since a dev server takes its end for a sign to stop.
            with subprocess.Popen(
                argv,
                cwd=cwd or self.root,
                env=env,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            ) as process:
                run = Run(command, process)
                try:
                    yield run
                finally:
                    run.seconds = time.monotonic() - start
                    stop(process)
                    out.seek(0)
                    err.seek(0)
                    run.out, run.err = COLOUR.sub("", out.read()), COLOUR.sub("", err.read())
                    self.note(run, shims)

    def note(self, run: Run, shims: bool) -> None:
        self.spoken += re.findall(r"^cruft.*", f"{run.out}\n{run.err}", re.MULTILINE) if shims else []
        with self.log.open("a") as log:
            log.write(f"$ {run.command}{'' if shims else '  # without the shims'}\n{run.out}")
            log.write(f"[stderr]\n{run.err}" if run.err else "")
            log.write(f"[exit {run.process.returncode} after {run.seconds:.1f} s]\n\n")

    def attempt(
        self, command: str, cwd: Path | None = None, shims: bool = True, variables: dict[str, str] | None = None
    ) -> Run:
        with self.running(command, cwd, shims, variables) as run:
            assert run.process.stdin
            run.process.stdin.close()
            wait_for_exit(run.process, TIME_LIMIT)
        return run

    def run(self, command: str, cwd: Path | None = None, shims: bool = True) -> Run:
        run = self.attempt(command, cwd, shims)
        run.require_success()
        return run

    def install_shims(self) -> None:
        self.run("cruft-wrap install --policy locked", self.home, shims=False)

    def grant(self, script: str, option: str) -> None:
        words = f"--script {script} {option}"
        if self.confined:
            self.run(f"cruft-policy grant {words}", shims=False)
            self.record.grants += [words] * (words not in self.record.grants)
