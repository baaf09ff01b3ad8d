"""The shims of pnpm, yarn and bun."""

import re
import shutil

import pytest
from support.projects import Project
from support.servers import advisory
from support.terminal import Terminal
from support.user import manager_program, snapshot, validate, write

SETUPS = ["pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"]


def turn_on(user, policy="paranoid"):
    user.run("cruft-wrap", "install", "--policy", policy)
    user.prepend_path(user.home / ".cruft/bin")


def only_managers_of_the_test(user):
    """The machine may have some beside its Node."""
    links = user.folder / "system"
    links.mkdir()
    for name in ("node", "npm", "sh", "bash", "zsh", "fish", "env", "ln", "rm", "cruft-wrap", "cruft-unwrap"):
        (links / name).symlink_to(user.run("sh", "-c", f"command -v {name}").stdout.strip())
    user.env["PATH"] = str(links)
    return links


def found(user, name):
    return user.run("sh", "-c", f"command -v {name}", status=None).stdout.strip()


def install_blocking(report):
    return next(each["level"] for each in report["policy"] if each["control"] == "install-blocking")


@pytest.mark.parametrize("setup", SETUPS)
def test_what_is_typed_is_guarded_and_other_commands_are_left_alone(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("a", scripts=project.noting)
    registry.publish("bad")
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    # To one yarn or the other, these names are verbs that install.
    script = "dedupe" if setup == "yarn1" else "upgrade" if setup == "yarn4" else "hello"
    project.describe(built=["a"], dependencies={"a": "1"}, scripts={script: "echo hello from $npm_package_name"})
    version = project.plain("--version").stdout
    turn_on(user)
    project.plain(*([] if project.command == "yarn" else ["i"]))
    assert (project.folder_of("a") / "noted").exists() and project.ran_unconfined() == []
    project.plain("add", "bad", status=77)
    assert project.plain("--version").stdout == version
    assert "hello from app" in project.plain(*(["run"] if setup == "yarn1" else []), script).stdout
    status = validate(user.json("cruft-wrap", "status"), "cruft-wrap")
    assert status["project_manager"] == {"name": project.command, "installs_guarded": True, "installs_refused": None}
    project.uninstall()
    user.run("cruft-unwrap")
    project.plain("install")
    assert project.ran_unconfined() == ["a"] and not (user.home / ".cruft").exists()


@pytest.mark.parametrize("setup", ["pnpm10", "yarn1"])
def test_a_manager_on_node_is_guarded_by_its_full_path_too(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    turn_on(user)
    user.run(manager_program(setup), "install")
    assert (project.folder_of("a") / "noted").exists() and project.ran_unconfined() == []


def test_pnpm_starts_no_install_of_its_own_before_a_script(user, registry):
    project = Project(user, registry, "pnpm12")
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"}, scripts={"hello": "true"})
    turn_on(user)
    result = project.plain("hello")
    assert project.ran_unconfined() == [] and "out of sync" in result.stdout + result.stderr
    user.run("cruft-unwrap")
    project.plain("hello")
    assert project.ran_unconfined() == ["a"]


def test_an_install_that_may_hide_behind_an_unknown_option_is_refused(user, registry):
    project = Project(user, registry, "pnpm10")
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    turn_on(user)
    assert "--name=value" in project.plain("--fetch-retries", "1", "install", status=77).stderr
    project.plain("--fetch-retries=1", "install")
    assert (project.folder_of("a") / "noted").exists() and project.ran_unconfined() == []


def test_a_shim_comes_and_goes_with_its_manager(user):
    links = only_managers_of_the_test(user)
    turn_on(user, "audit")
    assert found(user, "bun") == found(user, "yarn") == ""
    (links / "bun").symlink_to(manager_program("bun1"))
    user.run("node", "--version")
    assert found(user, "bun") == str(user.home / ".cruft/bin/bun") and found(user, "yarn") == ""
    (links / "bun").unlink()
    user.run("node", "--version")
    assert found(user, "bun") == ""


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_an_open_shell_guards_a_manager_from_the_next_prompt_on(user, shell):
    user.env.update(SHELL=shell, TERM="dumb")
    only_managers_of_the_test(user)
    before = snapshot(user.home)
    user.run("cruft-wrap", "install", "--policy", "paranoid", "--no-record")
    folder = manager_program("bun1").parent
    with Terminal(user, shell, "-i") as terminal:
        terminal.type(f"set -gx PATH {folder} $PATH\n" if shell == "fish" else f"PATH={folder}:$PATH\n")
        terminal.type("sh -c 'exit 3'\n")
        terminal.type(f"echo was ${'status' if shell == 'fish' else '?'}; command -v bun\n")
        terminal.expect("was 3")
        terminal.expect(".cruft/bin/bun")
    user.run("cruft-unwrap")
    assert {
        name for name in snapshot(user.home) if not name.startswith((".local", ".cache", ".config", ".bash_h"))
    } == set(before)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_command_on_the_same_line_as_nvm_is_guarded(user, shell):
    user.env.update(SHELL=shell, TERM="dumb")
    folder = write(user.folder / "v22", {"node": "#!/bin/sh\n"})
    write(user.home, {f".{shell}rc": f'nvm() {{ PATH={folder}:$PATH; return "$2"; }}\n'})
    line = "nvm use 0; nvm use 3; echo $?; command -v node"
    assert user.run(shell, "-ic", line).stdout.split() == ["3", f"{folder}/node"]
    user.run("cruft-wrap", "install", "--policy", "locked", "--no-record")
    assert user.run(shell, "-ic", line).stdout.split() == ["3", f"{user.home}/.cruft/bin/node"]


def test_the_doctor_claims_nothing_for_a_manager_that_passes_the_shims_by(user, registry):
    project = Project(user, registry, "bun1")
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    turn_on(user)
    project.plain("install")
    assert install_blocking(user.json("cruft-doctor", status=None)) == "enforced"
    user.prepend_path(user.folder / "managers")
    report = user.json("cruft-doctor", status=None)
    assert install_blocking(report) == "not-available"
    project.uninstall()
    user.run("sh", "-c", re.findall(r"Use: (.*)", "\n".join(report["next_steps"]))[0])
    assert project.ran_unconfined() == [] and project.loads("a")


@pytest.mark.parametrize("setup", ["yarn1", "yarn4"])
def test_a_yarn_that_a_script_starts_is_guarded(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("bad")
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    project.describe(scripts={"get": "yarn add bad", "outer": "yarn show", "show": "node -p process.env.NODE_OPTIONS"})
    turn_on(user)
    project.plain("install")
    assert "MAL-2026-1" in project.plain("get", status=77).stderr and not project.loads("bad")
    assert "guard" not in project.plain("outer").stdout
    user.run("cruft-unwrap")
    project.plain("get")
    assert project.loads("bad")


@pytest.mark.parametrize("setup, words", [("yarn1", "licenses list"), ("yarn4", "info --manifest")])
def test_no_other_command_builds_a_git_dependency(user, registry, setup, words):
    project = Project(user, registry, setup)
    scripts = dict.fromkeys(("prepare", "prepack"), f"echo built >> {project.outside}")
    project.describe(
        dependencies={
            "tool": project.git_dependency({"package.json": {"name": "tool", "version": "1.0.0", "scripts": scripts}})
        }
    )
    project.plain("install")
    for cache in (user.folder / "yarn-cache", user.home / ".yarn"):
        shutil.rmtree(cache, ignore_errors=True)
    project.outside.write_text("")
    turn_on(user)
    assert "Install first" in project.plain(*words.split(), status=77).stderr and project.ran_unconfined() == []
    user.run("cruft-unwrap")
    project.plain(*words.split())
    assert "built" in project.ran_unconfined()


@pytest.mark.parametrize("words", ["use pnpm@10", "yarn@1.22.22 install"])
def test_an_install_by_corepack_itself_is_refused(user, words):
    user.write({"bin/corepack": "#!/usr/bin/env node\nconsole.log('ran')"})
    assert user.run(user.cwd / "bin/corepack", *words.split()).stdout == "ran\n"
    turn_on(user)
    assert "packageManager" in user.run(user.cwd / "bin/corepack", *words.split(), status=77).stderr


def test_under_locked_a_script_that_is_named_like_a_verb_is_confined(user, registry):
    project = Project(user, registry, "yarn4")
    project.describe(scripts={"check": f"sh -c 'echo check >> {project.outside}'"})
    project.plain("install")
    result = user.run("cruft-wrap", "--policy=locked", "--", "yarn", "check", status=None)
    assert "was refused writing" in result.stderr and project.ran_unconfined() == []
    project.plain("check")
    assert project.ran_unconfined() == ["check"]


@pytest.mark.parametrize("words", ["a.js", "run a.js", "run start", "--bun run on-node"])
def test_bun_fetches_nothing_while_it_runs_a_program(user, registry, words):
    project = Project(user, registry, "bun1")
    registry.publish("bad", files={"index.js": "console.log('ran')"})
    project.describe(scripts={"start": "bun a.js", "on-node": "node a.js"}, files={"a.js": "require('bad')"})
    turn_on(user)
    assert "ran" not in project.plain(*words.split(), status=1).stdout and registry.requests == []
    user.write({"bunfig.toml": '[install]\nauto = "force"\n'})
    assert "install.auto" in project.plain(*words.split(), status=77).stderr
    user.run("cruft-unwrap")
    assert "ran" in project.plain(*words.split()).stdout


@pytest.mark.parametrize("words", ["run --cwd sub a.js", "--cwd=sub a.js", "run --config=sub/bunfig.toml sub/a.js"])
def test_bun_fetches_nothing_by_the_settings_of_another_folder(user, registry, words):
    project = Project(user, registry, "bun1")
    registry.publish("bad", files={"index.js": "console.log('ran')"})
    project.describe(files={"sub/a.js": "require('bad')", "sub/bunfig.toml": '[install]\nauto = "force"\n'})
    turn_on(user)
    assert "install.auto" in project.plain(*words.split(), status=77).stderr and registry.requests == []
    user.run("cruft-unwrap")
    assert "ran" in project.plain(*words.split()).stdout


@pytest.mark.parametrize("mode", [None, "development", "test"])
def test_bun_gets_copies_of_the_env_files_that_it_would_load(user, registry, mode):
    project = Project(user, registry, "bun1")
    names = [
        ".env",
        ".env.local",
        *(f".env.{each}{end}" for each in ("production", "development", "test") for end in ("", ".local")),
    ]
    files = {name: f"LAST={name}\nSEEN_{number}=1\n" for number, name in enumerate(names)}
    project.describe(scripts={"postinstall": "env | grep -E '^(LAST|SEEN)' | sort >seen"}, files=files)
    user.env["NODE_ENV"] = mode
    project.plain("install")
    expected = (user.cwd / "seen").read_text()
    (user.cwd / "seen").unlink()
    user.run("cruft-trust", "install", "--", "bun", "install")
    assert (user.cwd / "seen").read_text() == expected and "LAST" in expected


def test_bun_init_leaves_its_install_to_the_user(user, registry):
    project = Project(user, registry, "bun1")
    (user.cwd / "package.json").unlink()
    registry.publish("typescript", "7.0.0")
    registry.publish("@types/bun")
    user.advise(advisory("MAL-2026-1", "@types/bun", "1.0.0"))
    turn_on(user)
    assert "bun install" in project.plain("init", "-y").stderr and not project.loads("@types/bun")
    project.plain("install", status=77)


def test_status_tells_of_a_version_that_is_refused(user, registry):
    Project(user, registry, "pnpm10").describe(packageManager="pnpm@9.15.9")
    turn_on(user)
    assert "is 9.15.9" in user.json("cruft-wrap", "status")["project_manager"]["installs_refused"]
    assert "is 9.15.9" in "".join(user.json("cruft-doctor", status=None)["next_steps"])
