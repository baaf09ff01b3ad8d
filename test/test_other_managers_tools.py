"""Tools that pnpm, yarn or bun fetches and runs, and their global installs."""

import pytest
from support.projects import Project, ran
from support.reports import blocked
from support.servers import advisory
from support.user import snapshot

RUNNERS = {"pnpm10": ["pnpm", "dlx"], "pnpm12": ["pnpm", "dlx"], "yarn4": ["yarn", "dlx", "-q"], "bun1": ["bun", "x"]}
GLOBALS = {"pnpm10": ["add", "-g"], "pnpm12": ["add", "-g"], "yarn1": ["global", "add"], "bun1": ["add", "-g"]}
SHOW = "#!/usr/bin/env node\nconsole.log(process.argv.slice(2).join(), process.cwd(), process.env.npm_config_user_agent?.split('/')[0])"


def publish_tool(project, name="tool", command="tool", **fields):
    project.registry.publish(name, bin={command: "t.js"}, files={"t.js": SHOW}, **fields)


def through_cruft(project, *words, **options):
    return project.user.run("cruft-trust", "install", "--confine", "--", *words, **options)


@pytest.mark.parametrize("setup", RUNNERS)
def test_a_tool_is_judged_built_in_a_sandbox_and_run(user, registry, setup):
    project = Project(user, registry, setup)
    user.env["YARN_ENABLE_SCRIPTS"] = "true"
    publish_tool(project, command="its-command", scripts=project.noting)
    command = [*RUNNERS[setup], *(["--trust"] if setup == "bun1" else []), "tool", "--help", "-p", "a b"]
    before = snapshot(user.cwd)
    result = through_cruft(project, *command)
    assert result.stdout == f"--help,-p,a b {user.cwd} {project.command}\n" and str(project.outside) in result.stderr
    assert project.ran_unconfined() == [] and snapshot(user.cwd) == before
    assert through_cruft(project, *RUNNERS[setup], "--package", "tool", "its-command", "x").stdout.startswith("x ")
    assert user.run(*command).stdout.endswith(result.stdout) and project.ran_unconfined() == ["tool"]


@pytest.mark.parametrize("setup", [*RUNNERS, "yarn1"])
def test_a_starter_kit_is_a_tool_and_malware_in_it_never_runs(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("inner")
    publish_tool(project, "create-kit", "create-kit", dependencies={"inner": "1"})
    user.advise(advisory("MAL-2026-1", "inner", "1.0.0"))
    assert through_cruft(project, project.command, "create", "kit", "here", status=77).stdout == ""
    (user.folder / "advisories/MAL-2026-1.json").unlink()
    assert through_cruft(project, project.command, "create", "kit", "here").stdout.startswith("here ")


def test_bunx_takes_the_projects_own_tool(user, registry):
    project = Project(user, registry, "bun1")
    publish_tool(project)
    project.plain("add", "tool")
    registry.requests.clear()
    assert through_cruft(project, "bun", "x", "--bun", "tool", "a").stdout.startswith("a ") and registry.requests == []


@pytest.mark.parametrize("setup", GLOBALS)
def test_a_global_install_is_judged_and_confined(user, registry, setup):
    project = Project(user, registry, setup)
    project.use_global_folders()
    registry.publish("bad")
    publish_tool(project, "carrier", "carrier", dependencies={"bad": "1"})
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    assert blocked(project.install(*GLOBALS[setup], "carrier", status=77)) == ["bad@1.0.0"]
    assert not list(user.home.glob("global/**/carrier"))

    publish_tool(project, scripts=project.noting)
    user.env.update(npm_config_dangerously_allow_all_builds="true", pnpm_config_dangerously_allow_all_builds="true")
    allowing = ["--trust"] if project.command == "bun" else []
    before = snapshot(user.cwd)
    assert ran(project.install(*GLOBALS[setup], "tool", *allowing)) == [("tool@1.0.0", "postinstall")]
    assert user.run("tool", "a").stdout.startswith("a ") and snapshot(user.cwd) == before

    def command(verb):
        return [verb if word == "add" else word for word in GLOBALS[setup]]

    publish_tool(project, scripts=project.noting, version="1.1.0")
    assert ran(project.install(*command(project.verb("update")), "tool")) == [("tool@1.1.0", "postinstall")]
    user.advise(advisory("MAL-2026-2", "tool", "1.1.0"))
    project.install(*command("remove"), "tool")
    assert user.run("sh", "-c", "command -v tool", status=None).stdout == "" and project.ran_unconfined() == []
    publish_tool(project, scripts=project.noting, version="1.2.0")
    project.plain(*GLOBALS[setup], "tool", *allowing)
    assert project.ran_unconfined() == ["tool"]


def test_a_global_install_takes_its_approvals_from_an_option(user, registry):
    project = Project(user, registry, "yarn1")
    project.use_global_folders()
    publish_tool(project, scripts=project.noting)
    words = project.words("global", "add", "tool", flags=["--enforce"])
    assert "--allow-scripts=tool@1.0.0" in user.run(*words, status=77).stderr and project.ran_unconfined() == []
    user.run(*words, "--allow-scripts=tool@1.0.0")
    assert project.ran_unconfined() == ["tool"]
