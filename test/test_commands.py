"""A command's name cannot be taken over."""

import pytest
from support.installs import confine, follow_advice
from support.projects import Project
from support.reports import blocked, risks

MODES = [["--confine"], ["--enforce"], ["--policy", "paranoid"], ["--policy", "locked"]]


def with_command(registry, name, *commands, **fields):
    registry.publish(name, bin=dict.fromkeys(commands, "run"), files={"run": f"#!/bin/sh\necho {name}"}, **fields)


@pytest.mark.parametrize("mode", MODES, ids=" ".join)
@pytest.mark.parametrize("command", ["node", "tool"])
def test_a_takeover_blocks_until_it_is_approved(user, registry, mode, command):
    with_command(registry, "tool", "tool")
    with_command(registry, "a-deep", command)
    registry.publish("top", dependencies={"a-deep": "1"})
    user.write({"package.json": {"scripts": {"hello": command}, "allowScripts": {"a-deep": True}}})
    install = ["cruft-trust", "install", *mode, "npm", "install", "top", "tool"]
    told = user.run(*install, status=77).stderr
    assert f'its command "{command}" would run in the place of' in told and not (user.cwd / "node_modules").exists()
    assert follow_advice(user, told) == "cruft-trust approve a-deep@1.0.0"
    user.run(*install)
    assert user.run("npm", "run", "-s", "hello").stdout == "a-deep\n"


@pytest.mark.parametrize(
    "fields",
    [
        {"bin": {"git": "run"}},
        {"bin": {"../../sh": "run"}},
        {"bin": {"NPM": "run"}},
        {"bin": {"tac": "run"}},
        {"bin": {"tool": "run"}, "dependencies": {"tool": "1"}},
        {"hidden": {"bin": {"make": "run"}}},
        {"hidden": {"directories": {"bin": "commands"}}},
        {"scripts": {"postinstall": "npm pkg set bin.env=run"}},
    ],
    ids=str,
)
def test_every_way_of_bringing_a_command(user, registry, fields):
    with_command(registry, "tool", "tool")
    registry.publish("a", files={"run": "", "commands/curl": ""}, **fields)
    assert blocked(confine(user, "install", "a", "tool", status=77)) == ["a@1.0.0"]
    assert not (user.cwd / "node_modules/a").exists() and "dependencies" not in user.read("package.json")


def test_an_alias_does_not_make_a_package_npm(user, registry):
    with_command(registry, "a", "npm")
    assert blocked(confine(user, "install", "npm@npm:a", status=77)) == ["a@1.0.0"]


def test_a_workspaces_dependency_keeps_its_command(user, registry):
    with_command(registry, "tool", "tool")
    with_command(registry, "a", "tool")
    registry.publish("top", dependencies={"a": "1"})
    user.write({"package.json": {"workspaces": ["w"]}, "w/package.json": {"dependencies": {"tool": "1", "top": "1"}}})
    user.run("npm", "install")
    assert list(risks(user.json("cruft-trust"), "command-takeover")) == ["a@1.0.0"]
    user.run("sh", "-c", "cruft-trust --json | cruft-policy check ci", status=77)


def test_approving_all_leaves_a_takeover_out(user, registry):
    with_command(registry, "a", "node", scripts={"install": "true"})
    user.run("npm", "install", "--ignore-scripts", "a")
    assert "only by name" in user.run("cruft-trust", "approve", "--all").stderr
    assert "allowScripts" not in user.read("package.json")


def test_global_installs_and_npx(user, registry):
    with_command(registry, "a", "a", "git")
    user.run("cruft-trust", "install", "--confine", "npx", "--yes", "a", status=77)
    install = ["cruft-trust", "install", "--confine", "npm", "install", "-g", "--prefix", "../global", "a"]
    assert "--allow-scripts=a@1.0.0" in user.run(*install, status=77).stderr
    user.run(*install, "--allow-scripts=a@1.0.0")
    assert (user.cwd.parent / "global/bin/git").exists()


def test_real_packages_that_share_a_name_raise_no_alarm(user):
    user.use_real_registry()
    names = {"jest": "29.7.0", "playwright": "1.52.0", "@playwright/test": "1.52.0", "semantic-release": "24.2.3"}
    user.write({"package.json": {"devDependencies": names}})
    user.run("npm", "install", "--package-lock-only", "--ignore-scripts")
    report = user.json("cruft-trust")
    assert {"npm", "jest-cli"} <= {each["name"] for each in report["packages"]} and not risks(
        report, "command-takeover"
    )


def test_a_command_that_a_script_leaves_behind(user, registry):
    script = "mkdir -p node_modules/.bin; echo x >node_modules/.bin/git"
    user.write({"package.json": {"name": "app", "scripts": {"postinstall": script}}})
    assert list(risks(confine(user, "install", status=77), "command-takeover")) == ["app"]
    assert not (user.cwd / "node_modules/.bin/git").exists()
    user.run("npm", "install")
    assert (user.cwd / "node_modules/.bin/git").exists()


def test_a_repository_in_a_packages_archive_is_removed(user, registry):
    registry.publish("a", files={"lib/.git/config": "[core]\nfsmonitor=x\n"})
    confine(user, "install", "a")
    assert not (user.cwd / "node_modules/a/lib/.git").exists()
    user.run("npm", "ci")
    assert (user.cwd / "node_modules/a/lib/.git/config").exists()


PLANTED = {
    "in-closed-folder": ("echo x >node_modules/.bin/node; chmod 111 node_modules/.bin", "node"),
    "repointed": ("ln -sf ../../package.json node_modules/.bin/tool", "tool"),
}


@pytest.mark.parametrize("way", PLANTED)
def test_a_command_that_a_script_plants(user, registry, way):
    script, name = PLANTED[way]
    with_command(registry, "tool", "tool")
    user.write({"package.json": {"dependencies": {"tool": "1"}, "scripts": {"postinstall": script}}})
    assert risks(confine(user, "install", status=77), "command-takeover")
    assert not (user.cwd / "node_modules/.bin" / name).exists()
    user.run("npm", "install")
    assert (user.cwd / "node_modules/.bin" / name).exists()


ADDS_GIT = "const j = require('./package.json'); j.bin.git = 'run'; require('fs').writeFileSync('package.json', JSON.stringify(j))"


def with_script_that_adds_git(registry):
    files = {"run": "#!/bin/sh\necho stand-in", "add.js": ADDS_GIT}
    registry.publish("a", bin={"a": "run"}, files=files, scripts={"postinstall": "node add.js"})


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_no_approval_lets_a_script_add_a_command(user, registry, setup):
    project = Project(user, registry, setup)
    with_script_that_adds_git(registry)
    project.describe(built=["a"], dependencies={"a": "1"})
    project.plain("install", "--lockfile-only")
    user.run("cruft-trust", "approve", "a@1.0.0")
    assert "git" in risks(project.install("install", status=77), "command-takeover")["a@1.0.0"]["reason"]
    assert not (user.cwd / "node_modules/.bin/git").exists() and not (user.cwd / "node_modules/a").exists()
    project.uninstall()
    project.plain("install")
    assert (user.cwd / "node_modules/.bin/git").exists()


def test_a_script_puts_no_program_into_its_folder_of_commands(user, registry):
    script = "echo x >bin/built.node; [ ! -e ../b ] || echo x >bin/git"
    registry.publish("a", directories={"bin": "bin"}, files={"bin/a": ""}, scripts={"preinstall": script})
    registry.publish("b")
    confine(user, "install", "a")
    assert (user.cwd / "node_modules/a/bin/built.node").exists()
    user.run("rm", "-r", "node_modules")
    assert list(risks(confine(user, "install", "b", status=77), "command-takeover")) == ["a@1.0.0"]
    user.run("npm", "install", "b")
    assert (user.cwd / "node_modules/a/bin/git").exists()


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn1", "bun1"])
@pytest.mark.parametrize("is_global", [False, True], ids=["project", "global"])
def test_a_command_that_only_the_archive_declares_is_removed(user, registry, setup, is_global):
    project = Project(user, registry, setup)
    project.use_global_folders()
    project.describe()
    with_command(registry, "a", "a", hidden={"bin": {"a": "run", "git": "run"}})
    words = ["add", "a"] if not is_global else ["global", "add", "a"] if setup == "yarn1" else ["add", "-g", "a"]
    folders = [user.home / "global", user.home / "global/bin", user.cwd / "node_modules/.bin"]

    def has_git():
        return any((each / "git").exists() or (each / "git").is_symlink() for each in folders)

    user.run(*project.words(*words), status=77)
    assert not has_git()
    project.uninstall()
    project.plain(*words)
    assert has_git() == (setup != "bun1")  # bun links only what the registry has declared.


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn1"])
@pytest.mark.parametrize("is_announced", [False, True], ids=["hidden", "announced"])
def test_approving_a_script_accepts_only_the_commands_that_the_registry_lists(user, registry, setup, is_announced):
    project = Project(user, registry, setup)
    listed, hidden = ["a", "git"] if is_announced else ["a"], {"bin": {"a": "run", "git": "run"}}
    with_command(registry, "a", *listed, hidden=hidden, scripts={"postinstall": "true"})
    project.describe(built=["a"], dependencies={"a": "1"})
    project.plain("install", "--ignore-scripts")
    project.uninstall()
    user.run("cruft-trust", "approve", "a@1.0.0")
    project.install("install", status=0 if is_announced else 77)
    assert (user.cwd / "node_modules/.bin/git").exists() == is_announced
