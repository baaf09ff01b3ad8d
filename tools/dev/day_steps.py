"""The steps of the day, in their order. Each raises Failure, and leaves the project fit for any other."""

import re
import shlex
import time
from collections.abc import Callable

from day_desk import Desk, Run, require
from day_dev_server import watch_reload
from day_generate import generate
from day_home import write
from day_project import Project
from day_servers import postgres
from day_stand_in import strike

# In any other step, cruft has nothing to report.
MAY_SPEAK = ("generate", "install", "strike")
UNAPPROVED = 77
# One that carries an --allow- option is a grant, which the day does not give.
APPROVAL = re.compile(r"cruft-trust approve (?!.*--allow-)([^`#\n]+)")


def provide_database(desk: Desk) -> None:
    if desk.project.database_scripts and not desk.has_database:
        port = desk.record.database_port
        address = desk.enter_context(postgres(port, "create table users as select 'Ada' as name"))
        write(desk.root, {".env": f"DATABASE_URL={address}\n"})
        for script in desk.project.database_scripts:
            desk.grant(script, f"--allow-host 127.0.0.1:{port}")
        desk.has_database = True


def write_untidy(desk: Desk) -> None:
    """It differs each time, so that there is something to commit."""
    write(desk.root, {desk.project.untidy: f'let written = "{time.time()}";\nconsole.log(written);\n'})


def approval_asked(run: Run) -> list[str]:
    """The words of the last `cruft-trust approve` that a refused install printed, which sums up the others."""
    commands = APPROVAL.findall(f"{run.out}\n{run.err}") if run.process.returncode == UNAPPROVED else []
    return shlex.split(commands[-1]) if commands else []


def install(desk: Desk) -> None:
    desk.grant("prepare", "--allow-write .git/config")
    given: list[list[str]] = []
    while (words := approval_asked(run := desk.attempt(f"{desk.project.command} install"))) and words not in given:
        desk.run(f"cruft-trust approve {shlex.join(words)}", shims=False)
        desk.record.approvals += [word for word in words if word not in desk.record.approvals]
        given.append(words)
    run.require_success()


def build(desk: Desk) -> None:
    desk.run(desk.project.build)


def test(desk: Desk) -> None:
    provide_database(desk)
    desk.run(desk.project.test)


def lint(desk: Desk) -> None:
    write_untidy(desk)
    desk.run(desk.project.lint)
    require("const written" in (desk.root / desk.project.untidy).read_text(), "the linter fixed nothing")


def dev(desk: Desk) -> None:
    assert desk.project.dev
    provide_database(desk)
    watch_reload(desk, desk.project.dev)


def commit(desk: Desk) -> None:
    if desk.project.manager == "yarn4":  # Its install does not run this script.
        desk.run("yarn run prepare")
    write_untidy(desk)
    desk.run("git add -A && git commit -m 'Do some work'")
    require("const written" in desk.run(f"git show HEAD:{desk.project.untidy}").out, "the hook fixed nothing")


def publish(desk: Desk) -> None:
    package = desk.root / desk.project.package
    trace = package / "publish.ran"
    trace.unlink(missing_ok=True)
    desk.run(desk.project.publish, package)
    require(desk.registry.published, "no package reached the registry with the token")
    require(trace.exists(), "the script before publishing did not run")
    require(trace.read_text() or not desk.confined, "the script before publishing ran outside a sandbox")


def import_stand_in(desk: Desk) -> None:
    provide_database(desk)
    strike(desk)


STEPS: dict[str, Callable[[Desk], None]] = {
    "generate": generate,
    "install": install,
    "build": build,
    "test": test,
    "lint": lint,
    "dev": dev,
    "commit": commit,
    "publish": publish,
    "strike": import_stand_in,
}


def has_step(project: Project, name: str) -> bool:
    optional = {"build": project.build, "test": project.test, "dev": project.dev, "publish": project.publish}
    return bool(optional.get(name, True))
