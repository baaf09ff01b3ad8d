"""No link or move that confined code makes leads the next manager astray."""

import pytest
from support.installs import confine
from support.locked import Locked
from support.user import write
from support.verification import commit, git

pytestmark = pytest.mark.differs_for_root

LINKS = {
    "record to a program": "mkdir -p node_modules; ln -s $TOOLS/bin/tool node_modules/.package-lock.json",
    "any name to a program": "ln -s $TOOLS/bin/tool notes.log",
    "scope to a global package": "mkdir -p node_modules; ln -s $TOOLS/lib/node_modules/@scope node_modules/@scope",
    "folder to a global package": "ln -s $TOOLS/lib/node_modules/@scope/a out",
    "to a hook by a link made first": "ln -s tools l; ln -s l/hooks/pre-commit notes.log",
    "to a hook by a link made later": "ln -s l/hooks/pre-commit notes.log; ln -s tools l",
    "through a link of the user's": "ln -s linked/index.js notes.log",
}


@pytest.fixture
def tools(user):
    folder = write(user.folder / "tools", {"bin/tool": "#!/bin/sh\n", "lib/node_modules/@scope/a/index.js": ""})
    user.prepend_path(folder / "bin")
    return folder


@pytest.mark.parametrize("name", LINKS)
def test_a_link_that_a_manager_could_write_through_is_refused(user, sandbox, tools, name):
    commit(user, {"tools/hooks/pre-commit": ""})
    git(user, "config", "core.hooksPath", "tools/hooks")
    (user.cwd / "linked").symlink_to(tools / "lib/node_modules/@scope/a")
    script = f"TOOLS={tools}; {LINKS[name]}"
    assert "Permission denied" in sandbox.run("sh", "-ec", script, status=1).stderr
    user.run("sh", "-ec", f"rm -f l; {script}")


def test_an_install_script_leaves_no_link_to_a_global_package(user, registry, tools):
    link = f"mkdir -p node_modules; ln -s {tools}/lib/node_modules/@scope node_modules/@scope; ln -s {tools}/lib/node_modules out"
    registry.publish("a", scripts={"install": link})
    confine(user, "install", "a")
    assert not any(path.is_symlink() for path in (user.cwd / "node_modules/a").rglob("*"))
    user.run("sh", "-ec", link)


@pytest.mark.parametrize("move", ["mkdir packages; mv t packages/t", "cp sub/bun.lock t; mv sub old; mv t sub"])
def test_a_manifest_that_is_moved_into_place_approves_nothing(user, sandbox, move):
    approving = {"trustedDependencies": ["evil"], "scripts": {"postinstall": "true"}}
    user.write(
        {
            "package.json": {"workspaces": ["packages/*"]},
            "sub/package.json": {},
            "sub/bun.lock": "",
            "t/package.json": approving,
        }
    )
    assert "postinstall" in sandbox.run("sh", "-ec", move, status=77).stderr
    assert not any("evil" in path.read_text() for path in user.cwd.rglob("package.json"))


def test_a_key_with_an_escape_still_names_a_protected_file(user, sandbox):
    user.write({"package.json": '{"pnpm": {"\\u006fnlyBuiltDependenciesFile": "allowed.json"}}'})
    sandbox.run("sh", "-c", "! echo [] >allowed.json")
    user.run("sh", "-c", "echo [] >allowed.json")


def test_a_removed_command_cannot_be_written_by_a_later_run(user, locked):
    user.write({"node_modules/tool/cli.js": "#!/usr/bin/env node\n", "node_modules/.bin/other": ""})
    (user.cwd / "node_modules/.bin/tool").symlink_to("../tool/cli.js")
    locked.run("""node -e 'fs.rmSync("node_modules/tool/cli.js")'""")
    rewrite = """node -e 'fs.writeFileSync("node_modules/tool/cli.js", "#!/bin/sh")'"""
    locked.run(rewrite, status=1)
    user.run("sh", "-c", rewrite)


@pytest.mark.parametrize("planted", ["npm", "node"])
def test_pnpms_own_work_runs_no_command_of_the_projects(user, registry, planted):
    user.use_manager("pnpm10")
    mark = user.folder / "mark"
    user.write({f"src/node_modules/.bin/{planted}": f"#!/bin/sh\ntouch {mark}\n"})
    registry.publish("a")
    assert "1.0.0" in Locked(user).run("cd src; pnpm view a version").stdout and not mark.exists()
    user.run("sh", "-c", "cd src; pnpm view a version")
    assert mark.exists()


def test_a_manager_in_the_project_does_not_run_unconfined(user, registry):
    mark = user.folder / "mark"
    program = (
        f"#!/usr/bin/env node\ntry {{ require('fs').writeFileSync('{mark}', '') }} catch {{}}\nconsole.log('1.22.22')"
    )
    user.write(
        {
            "node_modules/yarn/bin/yarn.js": program,
            "node_modules/yarn/package.json": {"name": "yarn", "version": "1.22.22"},
        }
    )
    locked = Locked(user)
    for words in ("install", "login"):
        locked.run(f"node ./node_modules/yarn/bin/yarn.js {words}", status=None)
    assert not mark.exists()
    user.run("node", "./node_modules/yarn/bin/yarn.js", "install")
    assert mark.exists()


def test_an_env_file_is_hidden_under_every_name_and_in_a_folder_that_cannot_be_listed(user, sandbox):
    user.write({".env": "decoy", "api/.env": "decoy"})
    (user.cwd / "copy").hardlink_to(user.cwd / ".env")
    (user.cwd / "api").chmod(0o300)
    assert "decoy" not in sandbox.run("--hide-env-files", "cat", "copy", "api/.env", status=None).stdout
    assert user.run("cat", "copy", "api/.env").stdout == "decoy" * 2
    (user.cwd / "api").chmod(0o700)


def test_no_link_comes_to_lead_out_by_way_of_a_later_one(user, sandbox, tools):
    (user.cwd / "linked").symlink_to(tools / "lib/node_modules/@scope/a")
    script = f"ln -s node first; ln -s {tools}/bin/tool node; ln -s here/linked/index.js second; ln -s . here"
    sandbox.run("sh", "-c", script)
    assert not any((user.cwd / name).exists() for name in ("first", "second")) and (user.cwd / "linked").exists()
    user.run("sh", "-c", script, status=None)
    assert all((user.cwd / name).exists() for name in ("first", "second"))


@pytest.mark.parametrize(
    "step",
    [
        "echo 'ref: commondir' >.git/HEAD",
        "echo 'ref: refs/../../x' >x; mv x .git/ORIG_HEAD",
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub",
        "echo >.gitmodules",
        "git init -q sub; git -C sub config extensions.refstorage files:///elsewhere",
    ],
)
def test_git_is_led_to_no_other_place(user, sandbox, step):
    commit(user, {})
    assert sandbox.run("sh", "-ec", step, status=None).returncode != 0
    user.run("sh", "-ec", step)


def test_a_refusal_outlasts_the_removal_of_its_manifest(user, sandbox):
    user.write({"package.json": {"allowScripts": {"a": False}}})
    sandbox.run("sh", "-c", "rm package.json; mkdir package.json", status=77)
    assert user.read("package.json") == {"allowScripts": {"a": False}}


def test_a_managers_hooks_are_protected_where_node_modules_is_the_project(user, sandbox):
    modules = user.write({"node_modules/a/index.js": ""}) / "node_modules"
    sandbox.run("--project", ".", "sh", "-c", "! mkdir .hooks", cwd=modules)
    user.run("mkdir", ".hooks", cwd=modules)
