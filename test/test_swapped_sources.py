"""A lockfile entry that shows cruft one source, and the manager another. The plain manager is the control."""

import re
import shutil
from urllib.parse import quote

import pytest
from support.locked import Locked
from support.projects import Project
from support.servers import Registry, advisory
from support.user import write

pytestmark = pytest.mark.same_for_any_user


@pytest.mark.parametrize(
    ("setup", "form", "options"),
    [
        ("pnpm10", "variations", ""),
        ("pnpm12", "binary", "--frozen-lockfile --trust-lockfile"),
        ("yarn4", "escaped", ""),
        ("yarn4", "second", ""),
    ],
)
def test_a_lockfile_entry_cannot_hide_the_address_of_malware(user, registry, setup, form, options):
    project = Project(user, registry, setup)
    built = [] if form == "binary" else ["a"]  # That form is caught if the package is approved.
    honest = registry.publish("a", scripts={"postinstall": "true"} if built else {})
    project.describe(built=built, dependencies={"a": "1"})
    project.plain("install")
    other = registry.publish("other", files={"index.js": "console.log('swapped')"}, hidden={"name": "a"})
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    text, address = project.lockfile.read_text(), other["tarball"]
    if project.command == "pnpm":
        targets = "[{os: linux, cpu: x64}, {os: linux, cpu: arm64}]"
        real = f"{{integrity: {other['integrity']}, tarball: '{address}'}}"
        fields = {
            "variations": f"{honest['integrity']}, type: variations, variants: [{{targets: {targets}, resolution: {real}}}]",
            "binary": f"{other['integrity']}, type: binary, archive: tarball, url: '{address}', bin: index.js",
        }
        text = text.replace(honest["integrity"], fields[form])
    else:
        key = {"escaped": "__archive%55rl", "second": f"x__archiveUrl={quote(honest['tarball'], safe='')}&__archiveUrl"}
        hidden = f'resolution: "a@npm:1.0.0::{key[form]}={quote(address, safe="")}"'
        text = re.sub("  checksum: .*\n", "", text).replace('resolution: "a@npm:1.0.0"', hidden)

    def swapped_by(run):
        project.uninstall()
        project.lockfile.write_text(text)
        run(f"{project.command} install {options}")
        node = ["yarn", "node"] if setup == "yarn4-pnp" else ["node"]
        return "swapped" in user.run(*node, "-e", "require('a')", status=None).stdout

    under_cruft = swapped_by(lambda command: Locked(user).run(command, status=None))
    assert swapped_by(lambda command: user.run("sh", "-c", command))
    assert not under_cruft


def test_bun_installs_only_the_approved_commit(user, registry):
    project = Project(user, registry, "bun1")
    spec = project.git_dependency({"package.json": {"name": "tool", "version": "1.0.0"}, "index.js": "// approved"})
    repository = write(user.folder / "tool.git", {"index.js": "// swapped"})
    user.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qam", "other", cwd=repository)
    other = user.run("git", "rev-parse", "HEAD", cwd=repository).stdout.strip()
    project.describe(dependencies={"tool": spec})
    project.plain("install")
    user.run("cruft-trust", "approve", "tool")
    text = project.lockfile.read_text().replace(f'{{}}, "{spec[-40:]}"', f'{{}}, "{other}"')

    def swapped_by(run):
        project.uninstall()
        project.lockfile.write_text(text)
        run("bun install --frozen-lockfile")
        file = user.cwd / "node_modules/tool/index.js"
        return file.exists() and "swapped" in file.read_text()

    under_cruft = swapped_by(lambda command: Locked(user).run(command, status=None))
    assert swapped_by(lambda command: user.run("sh", "-c", command))
    assert not under_cruft


@pytest.fixture
def other():
    with Registry() as server:
        yield server


@pytest.mark.parametrize("command", ["install", "info --manifest", "patch @s/a"])
def test_yarn_sends_its_token_to_no_address_that_the_lockfile_chooses(user, registry, other, command):
    project = Project(user, registry, "yarn4")
    registry.token, user.env["YARN_NPM_AUTH_TOKEN"] = "decoy", "decoy"
    user.env["YARN_ENABLE_GLOBAL_CACHE"], user.env["YARN_ENABLE_MIRROR"] = "false", "false"
    registry.publish("@s/a")
    address = quote(other.publish("@s/a")["tarball"], safe="")
    project.describe(dependencies={"@s/a": "1"})
    locked = Locked(user)
    locked.run("yarn install")
    text = project.lockfile.read_text().replace('"@s/a@npm:1.0.0"', f'"@s/a@npm:1.0.0::__archiveUrl={address}"')
    for run, tokens in (
        (locked.run, set()),
        (lambda line, **more: user.run("sh", "-c", line, **more), {"Bearer decoy"}),
    ):
        project.lockfile.write_text(text)
        shutil.rmtree(user.cwd / ".yarn/cache", ignore_errors=True)
        run(f"yarn {command}", status=None)
        assert {each.headers.get("authorization") for each in other.requests} - {None} == tokens
