"""Names and addresses that would lead a manager out of node_modules, with the user's rights."""

import json

import pytest
from support.locked import Locked
from support.managers import Manager
from support.user import write
from support.verification import commit, git

CONFINED = ("cruft-trust", "install", "--confine", "--")


@pytest.mark.parametrize("name,alias", [("yarn1", "x/../../kept"), ("yarn1", "x/../../../kept"), ("yarn4", "..")])
def test_a_package_is_not_unpacked_where_its_alias_leads(user, registry, name, alias):
    Manager(user, registry, name)
    registry.publish("cargo", files={"planted": ""})
    registry.publish("carrier", dependencies={alias: "npm:cargo@1.0.0"})
    user.write({"package.json": {"name": "app"}, "kept/own": ""})
    write(user.cwd.parent, {"kept/own": ""})
    target = (user.cwd / "node_modules" / alias).resolve()
    assert "is a path and no name" in user.run(*CONFINED, "yarn", "add", "carrier", status=77).stderr
    assert (user.cwd / "kept/own").exists() and (user.cwd.parent / "kept/own").exists()
    assert not (target / "planted").exists()
    user.run("yarn", "add", "carrier", status=None)
    assert (target / "planted").exists()


@pytest.mark.parametrize("line", ['name "x/../../../made"', 'uid "x/../../../made"'])
@pytest.mark.parametrize("words", [["install"], ["add", "other"]])
def test_yarn_unpacks_nothing_where_its_lockfile_leads(user, registry, line, words):
    manager = Manager(user, registry, "yarn1")
    registry.publish("plain"), registry.publish("other")
    user.write({"package.json": {"dependencies": {"plain": "1"}}})
    user.run("sh", "-c", "yarn install && rm -r node_modules")
    manager.lockfile.write_text(manager.lockfile.read_text().replace("  version", f"  {line}\n  version"))
    assert "is a path and no name" in user.run(*CONFINED, "yarn", *words, status=77).stderr
    assert not list(user.folder.glob("**/made*"))
    user.run("yarn", *words, status=None)
    assert list(user.folder.glob("**/made*"))


def test_pnpm_deletes_nothing_that_its_records_name(user, registry):
    Manager(user, registry, "pnpm10")
    registry.publish("plain")
    user.write({"package.json": {"dependencies": {"plain": "1"}}, "kept/own": ""})
    user.run(*CONFINED, "pnpm", "install")
    record = user.cwd / "node_modules/.modules.yaml"
    sound = json.loads(record.read_text())
    record.write_text(json.dumps({**sound, "hoistedDependencies": {"plain@1.0.0": {"../kept": "public"}}}))
    assert "../kept" in user.run(*CONFINED, "pnpm", "remove", "plain", status=77).stderr
    record.write_text(json.dumps(sound))
    record = user.cwd / "node_modules/.pnpm/lock.yaml"
    entry = "      ../kept:\n        specifier: 1.0.0\n        version: plain@1.0.0\n"
    record.write_text(record.read_text().replace("    dependencies:\n", f"    dependencies:\n{entry}"))
    assert "../kept" in user.run(*CONFINED, "pnpm", "install", status=77).stderr and (user.cwd / "kept/own").exists()
    user.run("pnpm", "install")
    assert not (user.cwd / "kept").exists()


@pytest.mark.parametrize("name", ["npm11", "pnpm10", "yarn1", "bun1"])
def test_a_dependency_brings_nothing_from_this_machine(user, registry, name):
    command, private = Manager(user, registry, name).command, user.home / "private"
    write(private, {"package.json": {"name": "private", "version": "1.0.0"}, "diary": "decoy"})
    user.run("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a", cwd=private)
    registry.publish("nosy", dependencies={"private": f"git+file://{private}"})
    user.write({"package.json": {"name": "app"}})
    assert "would open" in user.run(*CONFINED, command, "add", "nosy", status=77).stderr
    assert not list(user.cwd.glob("**/diary"))
    user.run(command, "add", "nosy")
    assert list(user.cwd.glob("**/diary"))


@pytest.mark.parametrize("name,folder", [("yarn1", "."), ("yarn1", "./.git"), ("pnpm10", ".")])
def test_no_copy_of_the_project_shows_its_tokens(user, registry, name, folder):
    command = Manager(user, registry, name).command
    fields = {"name": "app", "version": "1.0.0", "files": [".npmrc"], "dependencies": {"@a/copy": f"file:{folder}"}}
    commit(user, {"package.json": fields})
    git(user, "remote", "add", "origin", "https://a:decoy-login@git.example/a")
    user.write({".npmrc": "//registry.example/:_authToken=decoy-login\n"})
    assert "would copy" in Locked(user).run(f"{command} install", status=77).stderr
    user.run("grep", "-Rqs", "decoy-login", "node_modules/@a/copy/", status=2)
    user.run(command, "install")
    user.run("grep", "-Rqs", "decoy-login", "node_modules/@a/copy/")


@pytest.mark.parametrize(
    "fields",
    [
        {"version": "1.0.0/../../backup"},
        {"main": ".npmrc"},
        {"browser": "./.git/config"},
        {"workspaces": ["[.][.]/*"]},
        {"workspaces": ["{.,a}{.,b}/*"]},
        {"workspaces": ["node_modules/linked"]},
    ],
    ids=str,
)
def test_a_manifest_gains_no_path_that_leads_a_manager_astray(user, sandbox, fields):
    write(user.home, {"linked/package.json": {"name": "linked"}})
    user.write({"package.json": {"name": "app"}, "node_modules/.keep": "", "next": {"name": "app", **fields}})
    (user.cwd / "node_modules/linked").symlink_to(user.home / "linked")
    sandbox.run("cp", "next", "package.json", status=77)
    assert user.read("package.json") == {"name": "app"} and (user.home / "linked/package.json").exists()
    user.write(
        {
            "next": {
                "name": "app",
                "main": "../a.js",
                "files": ["!.npmrc"],
                "workspaces": ["{a,b}/*", "!**/node_modules"],
            }
        }
    )
    sandbox.run("cp", "next", "package.json")


def test_a_rebase_moves_only_branches(user, sandbox):
    base = commit(user, {"package.json": {}, "a": "1"})
    git(user, "config", "user.name", "a"), git(user, "config", "user.email", "a@example.com")
    user.run(
        "sh", "-c", "git checkout -qb t; echo 2 >a; git commit -qam t; git checkout -q -; echo 3 >a; git commit -qam m"
    )
    sandbox.run("git", "rebase", "t", status=1)
    state, ref = ".git/rebase-merge", f"refs/replace/{base}"
    sandbox.run("sh", "-c", f"echo {ref} >{state}/new && ! mv {state}/new {state}/update-refs")
    sandbox.run("sh", "-c", f"echo {ref} >{state}/head-name", status=77)
    git(user, "rebase", "--abort")
    assert git(user, "replace", "-l") == ""
    user.run("sh", "-c", f"git rebase t; echo {ref} >{state}/head-name; git rebase --abort")
    assert git(user, "replace", "-l") == base
