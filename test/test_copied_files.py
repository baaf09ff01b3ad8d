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


@pytest.mark.parametrize("by_script", [False, True])
@pytest.mark.parametrize(
    "spec, wanted",
    [
        ("file:lib", "file:../../../home/keys.tgz"),
        ("link:lib", "file:../../../home/.ssh"),
        pytest.param("file:lib", "git+file://HOME/.ssh", marks=pytest.mark.thorough),
    ],
)
def test_yarn_takes_nothing_that_its_lockfile_leaves_out(user, registry, spec, wanted, by_script):
    write(user.home, {".ssh/id_rsa": "decoy"})
    user.run("tar", "-czf", "keys.tgz", ".ssh", cwd=user.home)
    user.run(
        "sh", "-c", "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm x", cwd=user.home / ".ssh"
    )
    scripts = {"preinstall": "[ ! -f next.json ] || cp next.json lib/package.json"}
    project = Project(user, registry, "yarn1")
    project.describe(dependencies={"lib": spec}, scripts=scripts, files={"lib/package.json": LIBRARY})
    project.install("install")
    project.uninstall()
    changed = {**LIBRARY, "dependencies": {"keys": wanted.replace("HOME", str(user.home))}}
    user.write({"next.json" if by_script else "lib/package.json": changed})
    user.run("cruft-trust", "approve", ".")
    told = Locked(user).run("yarn install", status=1 if by_script else 77).stderr
    assert ("since it was judged" in told) == by_script and copies_of_decoy(user) == []
    user.run("yarn", "install")
    assert copies_of_decoy(user) != []


def test_yarn_installs_what_a_local_package_has_come_to_need(user, registry):
    registry.publish("a")
    project = Project(user, registry, "yarn1")
    library = {**LIBRARY, "devDependencies": {"unused": "file:../nowhere"}}
    project.describe(dependencies={"lib": "file:lib"}, files={"lib/package.json": library})
    project.install("install")
    user.write({"lib/package.json": {**library, "dependencies": {"a": "npm:a@1"}}})
    assert "a" in [each["name"] for each in project.install("install")["packages"]] and project.loads("a")


@pytest.mark.parametrize("setup", ["pnpm12", *further("pnpm10")])
def test_a_deployment_into_the_project_copies_no_token(user, registry, setup):
    site = {"name": "site", "version": "1.0.0", "dependencies": {"lib": "workspace:*"}}
    files = {
        "site/package.json": site,
        "lib/package.json": LIBRARY,
        "lib/.yarnrc.yml": "npmAuthToken: decoy-0123456789",
        "apart/package.json": {"name": "apart", "version": "1.0.0"},
    }
    Project(user, registry, setup).describe(workspaces=["site", "lib", "apart"], files=files)
    locked, deploy = Locked(user), "pnpm --filter site deploy --legacy "
    locked.run(f"pnpm install && {deploy} ../out && pnpm --filter apart deploy --legacy alone")
    assert user.run("grep", "-r", "decoy", "alone", status=1).stdout == ""
    assert "deploy outside" in locked.run(deploy + "out", status=77).stderr and not (user.cwd / "out").exists()
    user.run("sh", "-c", deploy + "out && grep -r decoy out")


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
        ("pnpm10", {"files": ["dist"], "main": "KEYS/id_rsa"}),
        ("pnpm10", {"files": ["keys/**"]}),
        ("npm11", {"main": ".gi*/config"}),
    ],
)
def test_no_field_has_a_hidden_file_packed(user, registry, setup, fields):
    write(user.home, {".ssh/id_rsa": "decoy"})
    project = Project(user, registry, setup)
    commit(user, {"package.json": {**LIBRARY, **fields}})
    git(user, "remote", "add", "origin", "https://me:decoy@host.example/r.git")
    (user.cwd / "keys").symlink_to(user.home / ".ssh")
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


@pytest.mark.parametrize(
    "naming",
    ["git config core.sshCommand 'ssh -i lib/k'", "ln -s $PWD/lib/k ~/.vault-token", "ln lib/k .env"],
)
def test_no_copy_or_archive_shows_a_hidden_file(user, registry, naming):
    Project(user, registry, "yarn1").describe(dependencies={"lib": "file:lib"}, files={"lib/package.json": LIBRARY})
    git(user, "init", "-q")
    user.write({"lib/k": "decoy"})
    user.run("sh", "-c", naming)
    locked = Locked(user)
    assert "would copy" in locked.run("yarn install", status=77).stderr and copies_of_decoy(user) == []
    if ".env" not in naming:
        locked.run("npm pack", status=None)
        assert "decoy" not in packed(user)
    user.run("sh", "-c", "yarn install && npm pack")
    assert copies_of_decoy(user) != [] and "decoy" in packed(user)
