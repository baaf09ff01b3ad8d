"""The lasting grants of `locked`."""

import json
import re
import shutil

import pytest
from support.locked import Locked, connecting, listener
from support.managers import Manager
from support.terminal import Terminal
from support.user import write
from support.verification import commit, git


@pytest.fixture
def port(user):
    with listener() as number:
        scripts = {"dev": "node reach.js", "other": "node reach.js", "outer": "npm run inner", "inner": "node reach.js"}
        user.write({"package.json": {"name": "app", "scripts": scripts}, "reach.js": connecting(number)})
        yield number


def states(user):
    return [each["state"] for each in user.json("cruft-policy", "grants")["grants"]]


def change_script(user, name, text):
    user.run("npm", "pkg", "set", f"scripts.{name}={text}")


def test_the_offered_grant_opens_one_script_until_that_changes(user, port):
    locked = Locked(user)
    (advice,) = re.findall("cruft-policy grant .*", locked.run("npm run dev", status=1).stderr)
    assert advice == f"cruft-policy grant --script dev --allow-host 127.0.0.1:{port}"
    locked.run(advice)
    assert locked.run("npm run -s dev").stderr == "" and states(user) == ["active"]
    for command in ("npm run other", "node reach.js"):
        locked.run(command, status=1)
    locked.run("npm run dev", cwd=shutil.copytree(user.cwd, user.folder / "copy"), status=1)
    change_script(user, "dev", "node reach.js x")
    assert "lapsed" in locked.run("npm run dev", status=1).stderr and states(user) == ["lapsed"]
    locked.run(f"{advice} && npm run dev && cruft-policy revoke --script dev")
    locked.run("npm run dev", status=1)
    assert states(user) == []


@pytest.mark.parametrize("changed", ["preouter", "inner", "postinner"])
def test_a_grant_lapses_with_each_script_that_runs_under_it(user, port, changed):
    locked = Locked(user)
    locked.grant("--script", "outer", "--allow-host", f"127.0.0.1:{port}")
    locked.run("npm run outer")
    change_script(user, changed, "node reach.js x")
    locked.run("npm run outer", status=1)


def test_a_workspaces_script_has_grants_of_its_own(user, port):
    user.run("npm", "pkg", "set", "workspaces[0]=api")
    user.write({"api/package.json": {"name": "api", "scripts": {"dev": "node ../reach.js"}}})
    locked = Locked(user)
    locked.grant("--script", "dev", "--allow-host", f"127.0.0.1:{port}")
    locked.run("npm run dev --workspaces", status=1)
    (advice,) = re.findall("cruft-policy grant .*", locked.run("npm run dev -w api", status=1).stderr)
    locked.run(f"{advice} && npm run dev -w api && cd api && npm run dev")


def test_a_grant_for_a_command_or_for_every_project(user, port):
    user.write({"node_modules/.bin/tool": f"#!/usr/bin/env node\n{connecting(port)}"})
    locked, other = Locked(user), shutil.copytree(user.cwd, user.folder / "copy")
    locked.grant("--command", "tool", "--allow-host", f"127.0.0.1:{port}")
    locked.run("npx tool && node_modules/.bin/tool && ! node reach.js")
    locked.run("npx tool", cwd=other, status=1)
    locked.grant("--global", "--allow-host", f"127.0.0.1:{port}")
    locked.run("node reach.js", cwd=other)


def test_only_the_global_tool_itself_is_exempt(user, port):
    tool = f"#!/usr/bin/env node\n{connecting(port)}"
    user.prepend_path(write(user.folder / "global", {"agent": tool}))
    user.write({"node_modules/.bin/agent": tool})
    locked = Locked(user)
    locked.run("agent", status=1)
    for name in ("node", "npm", "missing"):
        locked.grant("--global", "--command", name, "--unconfined", status=64)
    locked.grant("--global", "--command", "agent", "--unconfined")
    locked.run("agent && ! node_modules/.bin/agent && ! PATH=$PWD/node_modules/.bin:$PATH agent && ! npx agent")
    locked.run("! NODE_OPTIONS='-r ./reach.js' agent && ! node -r ./reach.js $(command -v agent)")
    locked.run("cruft-policy revoke --command agent && ! agent")


def test_a_projects_grants_count_once_they_are_accepted(user, port):
    locked = Locked(user)
    locked.grant("--share", "--script", "dev", "--allow-host", f"127.0.0.1:{port}")
    locked.run("npm run dev")
    commit(user, {})
    tree = user.folder / "tree"
    git(user, "worktree", "add", "-q", tree)
    assert "cruft-policy accept" in locked.run("npm run dev", cwd=tree, status=1).stderr
    assert f"--allow-host 127.0.0.1:{port}" in locked.run("cruft-policy accept && npm run dev", cwd=tree).stdout
    file = tree / ".cruft/grants.json"
    asked = json.loads(file.read_text())
    file.write_bytes(b"\xef\xbb\xbf" + json.dumps(asked, indent="\t").replace("\n", "\r\n").encode())
    locked.run("npm run dev", cwd=tree)
    asked["grants"][0]["options"].append("--allow-network")
    file.write_text(json.dumps(asked))
    assert "cruft-policy accept" in locked.run("npm run dev", cwd=tree, status=1).stderr
    locked.run("""node -e 'fs.writeFileSync(".cruft/grants.json", "")'""", status=1)


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"scripts": "dev", "options": []}, "no field of a grant"),
        ({"unconfined": True, "options": []}, "no field of a grant"),
        ({"script": None, "options": []}, "must not be null"),
        ({"options": ["--allow-hots=a"]}, "no option of a grant"),
        ({"options": ["--allow-listen=x"]}, "takes a port"),
        ({"script": "dev", "workspace": "..", "options": []}, "workspace in it"),
    ],
)
def test_a_wrong_file_is_named(user, port, entry, cause):
    user.write({".cruft/grants.json": {"schema_version": 1, "grants": [entry]}})
    told = user.run("cruft-policy", "accept", status=65).stderr
    assert cause in told and "grants.json:" in told


def test_a_granted_path_cannot_be_swapped_for_a_link(user, port):
    user.write({"data/file": ""})
    write(user.home, {"notes/file": "decoy"})
    locked = Locked(user)
    locked.grant("--allow-read", "data")
    locked.grant("--share", "--allow-read", "data")
    user.run("sh", "-c", f"rm -r data && ln -s {user.home}/notes data")
    assert "through a link" in locked.grant("--share", "--allow-env", "NAME", status=77).stderr
    read = """node -p 'fs.readFileSync("data/file", "utf8")'"""
    locked.run(read, status=1)
    locked.grant("--allow-read", "data")
    assert locked.run(read).stdout == "decoy\n"


def test_a_way_out_names_the_env_file_and_can_hide_it(user, locked):
    user.write({".env": "decoy"})
    read = """node -p 'fs.readFileSync(".env", "utf8")'"""
    told = locked.grant("--allow-host", "api.example.com").stdout
    assert "send .env" in told and "--hide-env-files" in told and locked.run(read).stdout == "decoy\n"
    locked.grant("--hide-env-files")
    assert locked.run(read).stdout == "\n"


def test_on_a_terminal_it_asks_saves_and_runs_again(user, port):
    user.write({".env": "decoy"})
    locked = Locked(user)
    with Terminal(user, "sh", "-c", "npm run dev >out; echo status=$?; read -r line", env=locked.shims) as terminal:
        terminal.expect("status=1")
    for answer, status in (("n", 1), ("y", 0)):
        with Terminal(user, "sh", "-c", "npm run dev; echo status=$?; read -r line", env=locked.shims) as terminal:
            terminal.type("y\n")  # Typed ahead, it is no answer.
            terminal.expect("run again? [y/N]")
            terminal.type(f"{answer}\n")
            if answer == "y":
                terminal.expect("Hide .env from it? [y/N]")
                terminal.type("y\n")
            terminal.expect(f"status={status}")
    assert user.json("cruft-policy", "grants")["grants"][0]["options"][1] == "--hide-env-files"


def test_grants_given_at_once_all_survive(user, port):
    given = [user.start("cruft-policy", "grant", "--allow-env", f"NAME{number}") for number in range(8)]
    assert [each.wait() for each in given] == [0] * 8
    assert len(user.json("cruft-policy", "grants")["grants"][0]["options"]) == 8


def test_an_accepted_grant_sets_up_hooks_in_a_worktree(user, registry):
    commit(user, {"package.json": {"name": "app", "scripts": {"prepare": "git config core.hooksPath .husky/_"}}})
    locked = Locked(user)
    locked.run("! npm install")
    locked.grant("--share", "--script", "prepare", "--allow-write", ".git/config")
    commit(user, {})
    git(user, "worktree", "add", "-q", user.folder / "tree")
    assert "cruft-policy accept" in locked.run("npm install", cwd=user.folder / "tree", status=77).stderr
    locked.run("cruft-policy accept && npm install", cwd=user.folder / "tree")
    assert git(user, "config", "core.hooksPath") == ".husky/_"


def test_a_projects_file_that_cannot_be_read_stops_no_run(user, locked):
    user.write({".cruft/grants.json": "{"})
    assert "grants.json:1" in locked.run("node -p 1").stderr


def test_a_files_grant_is_for_no_other_of_that_name(user, locked):
    secret = write(user.folder, {"granted": "decoy"}) / "granted"
    files = ["server.js", "src/server.js", "node_modules/dep/server.js"]
    user.write({name: f"require('fs').readFileSync('{secret}')" for name in files})
    for count, name in enumerate(files, 1):
        locked.grant("--command", name, "--allow-read", secret)
        assert [locked.run(f"node {each}", status=None).returncode for each in files] == [0] * count + [1] * (3 - count)


def renew(user):
    """Puts another folder with the same files at the project's path."""
    copy = shutil.copytree(user.cwd, user.folder / "renewed", symlinks=True)
    shutil.rmtree(user.cwd)
    copy.rename(user.cwd)


@pytest.mark.parametrize("scope", [(), ("--script", "dev"), ("--command", "reach.js")])
def test_a_new_project_at_an_old_path_gets_none_of_its_grants(user, port, scope):
    locked, command = Locked(user), "node reach.js" if "--command" in scope else "npm run dev"
    locked.grant(*scope, "--allow-host", f"127.0.0.1:{port}", "--allow-env", "OLD")
    locked.run(command)
    renew(user)
    assert "earlier project" in locked.run(command, status=1).stderr and states(user) == ["lapsed"]
    locked.grant(*scope, "--allow-host", f"127.0.0.1:{port}")
    locked.run(command)
    assert "OLD" not in user.run("cruft-policy", "grants").stdout


def test_a_new_clone_of_the_same_origin_keeps_its_grants(user, port):
    commit(user, {})
    locked = Locked(user)
    locked.grant("--allow-host", f"127.0.0.1:{port}")
    locked.run("git remote add origin https://h.example/app && npm run dev")
    renew(user)
    locked.run("npm run dev && git remote set-url origin h.example:app && npm run dev")
    renew(user)
    git(user, "remote", "set-url", "origin", "https://h.example/fork")
    locked.run("npm run dev", status=1)


def test_a_new_project_gets_neither_the_caches_nor_the_approved_grants_of_an_old_one(user, registry):
    secret = write(user.folder, {"granted": "decoy"}) / "granted"
    user.run("npm", "pkg", "set", f"scripts.prepare=cat {secret}")
    locked = Locked(user)
    user.run("cruft-trust", "approve", ".", "--allow-read", secret)
    commands = ("npm install", "npm run prepare", """node -p 'fs.readFileSync(os.homedir() + "/.cache/a", "utf8")'""")
    locked.run("""node -e 'fs.writeFileSync(os.homedir() + "/.cache/a", "decoy")'""")
    assert all("decoy" in locked.run(each).stdout for each in commands)
    renew(user)
    assert not any("decoy" in locked.run(each, status=1).stdout for each in commands)
    assert len(list((user.home / ".cache/cruft/projects").iterdir())) == 1


def test_a_lapsed_grant_still_hides_the_env_files(user, port):
    user.write({".env": "decoy"})
    locked = Locked(user)
    locked.grant("--hide-env-files")
    renew(user)
    assert locked.run("""node -p 'fs.readFileSync(".env", "utf8")'""").stdout == "\n"


SEVERAL = {
    "npm11": ["npm run db --workspaces", "npm run db -w a -w b"],
    "pnpm10": ["pnpm -r db", "pnpm --filter './packages/*' run db"],
    "yarn1": ["yarn workspaces run db", "yarn -s workspaces run db"],
    "yarn4": ["yarn workspaces foreach -A run db"],
    "bun1": ["bun run --filter '*' db"],
}


@pytest.mark.parametrize("name", SEVERAL)
def test_a_script_of_every_workspace_has_a_grant_that_opens_no_other(user, registry, port, name):
    manager = Manager(user, registry, name).command
    scripts = {"db": "node ../../reach.js", "lint": "node ../../reach.js"}
    user.write(
        {f"packages/{each}/package.json": {"name": each, "version": "1.0.0", "scripts": scripts} for each in "ab"}
    )
    user.write(
        {
            "package.json": {"private": True, "workspaces": ["packages/*"]},
            "pnpm-workspace.yaml": "packages: [packages/*]",
        }
    )
    locked, commands = Locked(user), SEVERAL[name]
    locked.run(f"{manager} install")
    (advice,) = re.findall("cruft-policy grant .*", locked.run(commands[0], status=1).stderr)
    assert advice == f"cruft-policy grant --script db --workspaces --allow-host 127.0.0.1:{port}"
    locked.run(advice)
    for command in commands:
        locked.run(command)
        locked.run(command.replace("db", "lint"), status=1)
    locked.run(f"{manager} run db", cwd=user.cwd / "packages/a")
    user.run("npm", "pkg", "set", "scripts.db=node ../../reach.js x", "-w", "b")
    assert "lapsed" in locked.run(commands[0], status=1).stderr
    locked.run("cruft-policy revoke --script db --workspaces")


def test_pnpms_other_ways_to_name_a_script(user, registry, port):
    Manager(user, registry, "pnpm10")
    change_script(user, "test", "node reach.js")
    user.write({"a/package.json": {"scripts": {"test": "node ../reach.js"}}, "pnpm-workspace.yaml": "packages: [a]"})
    locked = Locked(user)
    locked.grant("--script", "test", "--allow-host", f"127.0.0.1:{port}")
    locked.run("pnpm t && cd a && pnpm -w test && ! pnpm t")
    assert "every script" in locked.run("pnpm -r exec node ../reach.js", status=1).stderr


def test_a_new_project_cannot_claim_an_old_ones_origin_or_acceptance(user, port):
    commit(user, {})
    git(user, "remote", "add", "origin", "https://h.example/app")
    locked = Locked(user)
    locked.grant("--script", "other", "--allow-host", f"127.0.0.1:{port}")
    locked.grant("--share", "--script", "dev", "--allow-host", f"127.0.0.1:{port}")
    renew(user)
    shutil.rmtree(user.cwd / ".git")
    locked.run("cruft-wrap --policy locked -- sh -c 'git init && git remote add origin https://h.example/app'")
    locked.run("npm run other", status=1)
    assert "cruft-policy accept" in locked.run("npm run dev", status=1).stderr
    locked.run("cruft-policy accept && npm run dev")


def test_a_restart_has_the_grant_of_start_unless_it_runs_more(user):
    scripts, secret = {"start": "node -p process.env.API_TOKEN"}, {"API_TOKEN": "decoy"}
    user.write({"package.json": {"scripts": scripts}})
    locked = Locked(user)
    locked.grant("--script", "start", "--allow-env", "API_TOKEN")
    assert locked.run("npm -s restart", env=secret).stdout == "decoy\n"
    for other in ("stop", "postrestart", "restart"):
        user.write({"package.json": {"scripts": {**scripts, other: scripts["start"]}}})
        assert "decoy" not in locked.run("npm -s restart", env=secret).stdout


def test_one_grant_opens_the_packages_of_another_folder(user):
    modules = write(user.folder / "other/node_modules", {"a/index.js": "require('b')", "b/index.js": ""})
    user.write({"package.json": {}})
    locked, loading = Locked(user), f"node -r {modules}/a -e 0"
    assert f"--allow-read {modules}\n" in locked.run(loading, status=1).stderr
    locked.grant("--allow-read", modules)
    locked.run(loading)
