"""A manager copies and packs with the user's rights, so it must take nothing that confined code could not read."""

import pytest
from support.locked import Locked
from support.projects import Project
from support.user import write
from support.variants import further
from support.verification import commit, git

pytestmark = pytest.mark.same_for_any_user
LIBRARY = {"name": "lib", "version": "1.0.0"}


def copies_of_decoy(user):
    return user.run("grep", "-rl", "decoy", "node_modules", status=None).stdout.split()


def packed(user):
    return user.run("sh", "-c", "zcat *.tgz; rm -f *.tgz").stdout


@pytest.mark.parametrize("spec", ["file:lib", "link:lib"])
def test_yarn_copies_no_folder_that_its_lockfile_leaves_out(user, registry, spec):
    write(user.home, {".ssh/id_rsa": "decoy"})
    Project(user, registry, "yarn1").describe(dependencies={"lib": spec}, files={"lib/package.json": LIBRARY})
    locked = Locked(user)
    locked.run("yarn install && rm -r node_modules")
    user.write({"lib/package.json": {**LIBRARY, "dependencies": {"keys": "file:../../../home/.ssh"}}})
    assert "is not copied" in locked.run("yarn install", status=1).stderr and copies_of_decoy(user) == []
    user.run("yarn", "install")
    assert copies_of_decoy(user) != []


@pytest.mark.parametrize("is_workspace", [False, True])
def test_pnpm_copies_nothing_from_beyond_a_local_package(user, registry, is_workspace):
    write(user.home, {".ssh/id_rsa": "decoy"})
    files = {"lib/package.json": {**LIBRARY, "files": ["x"], "main": "../../../home/.ssh/id_rsa"}}
    injected = {"workspaces": ["lib"], "dependenciesMeta": {"lib": {"injected": True}}} if is_workspace else {}
    dependencies = {"lib": "workspace:*" if is_workspace else "file:lib"}
    Project(user, registry, "pnpm10").describe(dependencies=dependencies, files=files, **injected)
    user.env["npm_config_dedupe_injected_deps"] = "false"
    result = Locked(user).run("pnpm install", status=None)
    assert result.returncode != 0 and "id_rsa" in result.stdout + result.stderr and copies_of_decoy(user) == []
    user.run("sh", "-c", "rm -rf node_modules && pnpm install")
    assert copies_of_decoy(user) != []


@pytest.mark.parametrize(
    "setup, fields",
    [
        ("pnpm10", {"files": ["dist"], "main": "../../home/.ssh/id_rsa"}),
        ("pnpm10", {"files": ["..\\..\\home\\.ssh\\id_rsa"]}),
        ("npm11", {"main": ".gi*/config"}),
    ],
)
def test_no_field_has_a_hidden_file_packed(user, registry, setup, fields):
    write(user.home, {".ssh/id_rsa": "decoy"})
    project = Project(user, registry, setup)
    commit(user, {"package.json": {**LIBRARY, **fields}})
    git(user, "remote", "add", "origin", "https://me:decoy@host.example/r.git")
    assert "would pack" in Locked(user).run(f"{project.command} pack", status=77).stderr and packed(user) == ""
    project.plain("pack")
    assert "decoy" in packed(user)


@pytest.mark.parametrize("step", ["npm pack", "pnpm install"])
def test_a_store_of_logins_that_git_names_is_neither_packed_nor_copied(user, registry, step):
    Project(user, registry, "pnpm10")
    commit(user, {"package.json": {**LIBRARY, "dependencies": {"ci": "file:ci"}}, "ci/package.json": {"name": "ci"}})
    user.write({"ci/logins": "https://me:decoy-0123456789@host.example\n"})
    git(user, "config", "credential.helper", "store --file ci/logins")
    Locked(user).run(step, status=0 if step == "npm pack" else 77)
    assert "decoy" not in packed(user) and copies_of_decoy(user) == []
    user.run(*step.split())
    assert "decoy" in packed(user) or copies_of_decoy(user) != []


@pytest.mark.parametrize("is_bundled", [False, True])
def test_another_folders_token_is_not_packed_into_the_project(user, is_bundled):
    write(user.folder / "work/lib", {"package.json": LIBRARY, ".yarnrc.yml": "npmAuthToken: decoy-0123456789\n"})
    bundle = {"dependencies": {"lib": "*"}, "bundleDependencies": ["lib"]} if is_bundled else {}
    user.write({"package.json": {"name": "app", "version": "1.0.0", **bundle}, "node_modules/.keep": ""})
    (user.cwd / "node_modules/lib").symlink_to("../../lib")
    step = "npm pack" if is_bundled else "npm pack ../lib"
    Locked(user).run(step, status=None)
    assert "decoy" not in packed(user)
    user.run(*step.split())
    assert "decoy" in packed(user)


@pytest.mark.parametrize("setup", ["pnpm12", *further("pnpm10")])
def test_the_env_file_of_an_injected_workspace_is_not_copied(user, registry, setup):
    files = {"lib/package.json": LIBRARY, "lib/.env": "KEY=decoy\n"}
    injected = {"workspaces": ["lib"], "dependenciesMeta": {"lib": {"injected": True}}}
    Project(user, registry, setup).describe(dependencies={"lib": "workspace:*"}, files=files, **injected)
    user.env["npm_config_dedupe_injected_deps"] = user.env["pnpm_config_dedupe_injected_deps"] = "false"
    locked = Locked(user)
    assert "injected" in locked.run("pnpm install", status=77).stderr and copies_of_decoy(user) == []
    locked.run("mv lib/.env . && pnpm install && mv .env lib && rm -r node_modules")
    user.run("pnpm", "install")
    assert copies_of_decoy(user) != []
