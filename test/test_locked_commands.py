"""Commands that install in passing, or by other means than `install` and `add`, under `locked`."""

import json

import pytest
from support.locked import Locked
from support.projects import Project
from support.servers import advisory
from support.user import manager_program, write

WHERE = "node -p process.env.CRUFT_WRAP_SANDBOX"
TELLING = "console.error('in', process.env.CRUFT_WRAP_SANDBOX);"


@pytest.mark.parametrize("setup", ["yarn4", "yarn4-pnp"])
@pytest.mark.parametrize("words", ["set resolution a@npm:1 npm:1.0.0", "link ../lib", "link -r TOP/lib"])
def test_what_yarn_brings_by_a_resolution_or_a_link_is_judged_first(user, registry, setup, words):
    project, locked = Project(user, registry, setup), Locked(user)
    words = words.replace("TOP", str(user.cwd.parent))
    for version in ("1.0.0", "1.1.0"):
        registry.publish("a", version)
    write(user.cwd.parent / "lib", {"package.json": {"name": "b", "dependencies": {"c": "1"}}, "yarn.lock": ""})
    for name in "bc":
        registry.publish(name)
    project.describe(dependencies={"a": "1", "b": "1"})
    locked.run("yarn install")
    before = project.described_by()
    project.plain(*words.split())
    expected = project.described_by()
    user.write(before)
    project.plain("install")
    user.advise(advisory("MAL-1", "c" if "link" in words else "a", "1.0.0"))
    assert "known malware" in locked.run(f"yarn {words}", status=77).stderr and project.described_by() == before
    (user.folder / "advisories/MAL-1.json").unlink()
    locked.run(f"yarn {words}")
    assert project.described_by() == expected != before


def test_npm_installs_nothing_at_the_end_of_init_or_version(user, registry):
    registry.publish("a")
    user.write({"package.json": {"workspaces": ["w"]}, "w/package.json": {"name": "w", "version": "1.0.0"}})
    locked = Locked(user)
    locked.run("npm install")
    user.run("npm", "pkg", "set", "dependencies.a=1", "-w", "w")
    assert "Afterwards, run: npm install" in locked.run("npm init -y -w new").stderr
    locked.run("npm verison patch -w w && npm innit -y -w other && cd w && npm version minor")
    assert user.read("new/package.json")["name"] == "new" and not (user.cwd / "node_modules/a").exists()
    assert user.read("package-lock.json")["packages"]["w"]["version"] == "1.1.0"
    user.run("npm", "version", "patch", "-w", "w")
    assert (user.cwd / "node_modules/a").exists()


@pytest.mark.parametrize("setup", ["npm11", "yarn1"])
def test_a_release_that_is_asked_for_by_its_address_is_judged_as_one(user, registry, setup):
    manager = Project(user, registry, setup).command
    registry.publish("a")
    registry.publish("young", age_days=0)
    user.write({"package.json": {}})
    locked = Locked(user)
    address = {name: user.run("npm", "view", name, "dist.tarball").stdout.strip() for name in ("a", "young")}
    assert "young 1.0.0 is" in locked.run(f"{manager} add {address['young']}", status=77).stderr
    elsewhere = address["a"].replace("127.0.0.1", "localhost")
    assert "comes from a tarball" in locked.run(f"{manager} add {elsewhere}", status=77).stderr
    locked.run(f"{manager} add {address['a']} && {manager} install && node -e 'require(`a/package.json`)'")


def test_pnpm_runs_no_script_in_an_install_that_has_nothing_to_do(user, registry):
    project, locked = Project(user, registry, "pnpm12"), Locked(user)
    registry.publish("a")
    project.describe(dependencies={"a": "1"}, scripts={"preinstall": "echo ran >>log"})
    user.run("cruft-trust", "approve", ".")
    locked.run("pnpm install && pnpm install")
    project.plain("install")
    assert (user.cwd / "log").read_text() == "ran\n"


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_pnpms_option_for_a_build_approves_it_and_later_commands_are_silent(user, registry, setup):
    project, locked = Project(user, registry, setup), Locked(user)
    registry.publish("a", scripts=project.noting)
    registry.publish("b")
    user.write({"package.json": {}})
    locked.run("pnpm add --allow-build=b a", status=77)
    locked.run("pnpm add --allow-build=a a")
    assert (project.folder_of("a") / "noted").exists() and project.ran_unconfined() == []
    assert "install script" not in locked.run("pnpm add b").stderr


def test_two_versions_of_pnpm_fetch_one_tool(user, registry):
    Project(user, registry, "pnpm12").describe()
    registry.publish("tool", bin={"tool": "i.js"}, files={"i.js": "#!/usr/bin/env node\nconsole.log('hi')"})
    locked = Locked(user)
    assert locked.run("pnpm dlx tool").stdout == "hi\n"
    (user.folder / "managers/pnpm").unlink()
    (user.folder / "managers/pnpm").symlink_to(manager_program("pnpm10"))
    assert locked.run("pnpm dlx tool").stdout == "hi\n"


def test_what_a_global_tool_leaves_in_its_private_home_is_told_once(user, registry):
    code = "#!/bin/sh\nmkdir -p ~/.config/keeper ~/.empty && echo 1 >>~/.config/keeper/state"
    registry.publish("keeper", bin={"keeper": "k"}, files={"k": code})
    user.configure_npm(f"prefix={user.home}/global")
    user.prepend_path(user.home / "global/bin")
    user.write({"package.json": {}})
    locked = Locked(user)
    locked.run("npm install -g keeper")
    assert "keeper wrote ~/.config/keeper in a private home" in locked.run("keeper").stderr
    assert locked.run("keeper").stderr == "" and not (user.home / ".config/keeper").exists()
    locked.grant("--global", "--command", "keeper", "--allow-write", f"{user.home}/.config/keeper/")
    assert locked.run("keeper").stderr == "" and (user.home / ".config/keeper/state").read_text() == "1\n"


def test_the_way_round_an_incomplete_check_works_as_it_is_printed(user, registry):
    registry.publish("a")
    user.write({"package.json": {}})
    locked = Locked(user)
    registry.intercept = lambda request: (404, {}) if request.headers["user-agent"] == "cruft" else None
    told = locked.run("npm install a", status=69).stderr
    assert "try again" in told
    locked.run(told.split("To go on unchecked, run: ")[1])
    assert json.loads((user.cwd / "node_modules/a/package.json").read_text())["name"] == "a"


def test_the_scripts_of_a_staged_publish_are_confined(user, registry):
    Project(user, registry, "npm12").describe(private=False, scripts={"prepack": f"{WHERE} >log"})
    Locked(user).run("npm stage publish --dry-run")
    assert (user.cwd / "log").read_text() == "workspace\n"


@pytest.mark.parametrize("words", ["query '*'", "sbom --sbom-format=spdx"])
def test_npm_loads_no_unapproved_extension_outside_the_sandbox(user, registry, words):
    Project(user, registry, "npm12").describe(
        files={".npm-extension.cjs": TELLING + "exports.transformManifest = x => x"}
    )
    locked = Locked(user)
    assert "in workspace" in locked.run(f"npm {words}").stderr
    user.run("cruft-trust", "approve", ".")
    assert "in undefined" in locked.run(f"npm {words}").stderr


@pytest.mark.parametrize("words", ["test -v --no-version", "test --help --usage=false", "--otp --tag test"])
def test_no_option_has_npm_run_a_script_unconfined(user, words):
    user.write({"package.json": {"scripts": {"test": WHERE}}})
    assert "undefined" in user.run("npm", *words.split()).stdout
    assert "workspace" in Locked(user).run(f"npm {words}").stdout


@pytest.mark.parametrize(
    "setup, words, files",
    [
        ("pnpm10", "ls -g --no-global", {".pnpmfile.cjs": TELLING}),
        ("yarn1", "global bin", {".yarnrc": 'yarn-path "./y.js"', "y.js": TELLING}),
        ("yarn1", "global bin", {".yarnrc": 'yarn-path "./yarn-1.22.0.js"', "yarn-1.22.0.js": TELLING}),
        ("yarn1", "global add a", {".yarnrc": 'yarn-path "./yarn-1.22.0.js"', "yarn-1.22.0.js": TELLING}),
    ],
)
def test_a_global_command_runs_no_code_of_the_project_around_it(user, registry, setup, words, files):
    registry.publish("a")
    project = Project(user, registry, setup)
    project.use_global_folders()
    project.describe(files=files)
    assert "in undefined" in project.plain(*words.split()).stderr
    assert "in undefined" not in Locked(user).run(f"{project.command} {words}", status=None).stderr


@pytest.mark.parametrize("words", ["--help false", "--help --no-help"])
def test_an_install_whose_help_is_cancelled_is_judged(user, registry, words):
    registry.publish("a")
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    project = Project(user, registry, "yarn1")
    project.describe()
    Locked(user).run(f"yarn add a {words}", status=77)
    project.plain("add", "a", *words.split())
    assert project.loads("a")


def test_yarn_does_not_install_in_the_course_of_packing(user, registry):
    Project(user, registry, "yarn4").describe()
    locked = Locked(user)
    assert "--install-if-needed" in locked.run("yarn install && yarn pack --install-if-needed", status=64).stderr
    locked.run("yarn pack && test -f package.tgz")
