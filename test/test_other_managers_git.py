"""Git dependencies that pnpm, yarn or bun builds."""

import shutil

import pytest
from support.installs import denied
from support.projects import Project
from support.reports import blocked
from support.servers import Server, advisory
from support.user import snapshot

BUILDERS = ["pnpm10", "pnpm12", "yarn1", "yarn4"]


def depend_on_tool(project, build, files=None, **manifest):
    scripts = dict.fromkeys(("prepare", "prepack"), f"{build}; sh -c 'echo built >> {project.outside}' || true")
    manifest = {"name": "tool", "version": "1.0.0", "main": "built.js", "scripts": scripts, **manifest}
    spec = project.git_dependency({"package.json": manifest, **(files or {})})
    project.describe(
        built=["tool", *([f"tool@{spec}"] if project.command == "pnpm" else [])], dependencies={"tool": spec}
    )


def publish_compiler(project):
    source = "#!/usr/bin/env node\nrequire('fs').writeFileSync('built.js', '')"
    project.registry.publish("compiler", bin={"compile": "c.js"}, files={"c.js": source}, scripts=project.noting)


def forget_everything(project):
    project.uninstall()
    project.lockfile.write_text("") if project.setup == "yarn4" else project.lockfile.unlink()
    for store in (project.user.folder / "yarn-cache", *project.user.home.glob(".[lyb]*/")):
        shutil.rmtree(store, ignore_errors=True)


@pytest.mark.parametrize("setup", BUILDERS)
def test_it_is_built_in_a_sandbox_as_the_manager_would(user, registry, setup):
    project = Project(user, registry, setup)
    publish_compiler(project)
    depend_on_tool(project, "compile", devDependencies={"compiler": "1"})
    report = project.install("install")
    assert ("write", str(project.outside)) in denied(report)
    assert project.ran_unconfined() == [] and project.loads("tool")
    confined = project.described_by()
    project.plain("install")
    assert project.ran_unconfined() == []
    forget_everything(project)
    project.plain("install")
    assert "built" in project.ran_unconfined() and project.described_by() == confined


@pytest.mark.same_for_any_user
@pytest.mark.parametrize(
    "setup, lockfile",
    [("yarn4", "package-lock.json"), ("pnpm12", "pnpm-lock.yaml"), ("pnpm10", "pnpm-lock.yaml"), ("bun1", "")],
)
def test_it_is_built_by_the_manager_of_its_own_lockfile(user, registry, setup, lockfile):
    project = Project(user, registry, setup)
    content = {
        "package-lock.json": {"lockfileVersion": 3},
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .: {}\n",
    }
    depend_on_tool(project, "touch built.js", {lockfile: content[lockfile]} if lockfile else {})
    assert ("write", str(project.outside)) in denied(project.install("install"))
    assert project.ran_unconfined() == [] and project.loads("tool")


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", BUILDERS)
def test_nothing_of_it_runs_or_is_kept_if_the_tree_is_blocked(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("bad")
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    depend_on_tool(project, "touch built.js", dependencies={"bad": "1"})
    before = snapshot(user.cwd)
    assert blocked(project.install("install", status=77)) == ["bad@1.0.0"]
    assert snapshot(user.cwd) == before and project.ran_unconfined() == []
    project.plain("install")
    assert project.loads("tool")


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", BUILDERS)
def test_malware_that_its_build_needs_stops_it(user, registry, setup):
    project = Project(user, registry, setup)
    publish_compiler(project)
    user.advise(advisory("MAL-2026-1", "compiler", "1.0.0"))
    depend_on_tool(project, "compile", devDependencies={"compiler": "1"})
    report = project.install("install", status=77)
    assert "its build needs compiler@1.0.0" in str(report["risks"]) and denied(report) == []
    assert project.ran_unconfined() == [] and not project.loads("tool")


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", [*BUILDERS, "pnpm10exe"])
def test_its_own_settings_and_commands_get_nothing(user, registry, setup):
    project = Project(user, registry, setup)
    user.env["NPM_TOKEN"] = "decoy-token"
    registry.publish("helper")
    with Server() as listener:
        planted = f"#!/bin/sh\necho planted >> {project.outside}\n"
        files = {
            ".npmrc": f"@own:registry={listener.url}/${{NPM_TOKEN}}/\n",
            ".yarnrc.yml": {
                "npmScopes": {"own": {"npmRegistryServer": f"{listener.url}/${{NPM_TOKEN}}/"}},
                "unsafeHttpWhitelist": ["127.0.0.1"],
            },
            **(
                {"node_modules/.bin/npm": planted, "node_modules/.bin/sh": planted} if project.command == "pnpm" else {}
            ),
        }
        depend_on_tool(project, "touch built.js", files, devDependencies={"@own/secret": "1"})
        user.run(*project.words("install"), status=None)
        assert project.ran_unconfined() == [] and listener.requests == []
        for store in (user.folder / "yarn-cache", *user.home.glob(".[lyb]*/")):
            shutil.rmtree(store, ignore_errors=True)
        project.plain("install", status=None)
        assert "planted" in project.ran_unconfined() or "decoy-token" in listener.requests[0].path


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", BUILDERS)
def test_a_build_that_lacked_the_network_is_not_kept(user, registry, setup):
    project = Project(user, registry, setup)
    with Server() as site:
        fetch = f"require('http').get('{site.url}', r => fs.writeFileSync('built.js', '') || r.resume()).on('error', () => {{}})"
        depend_on_tool(project, f'node -e "{fetch}"')
        result = user.run(*project.words("install"), status=None)
        assert result.returncode != 0 and f"--allow-host 127.0.0.1:{site.port}" in result.stderr
        project.plain("install")
        assert project.loads("tool")


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_a_package_in_a_monorepo_is_built_with_the_rest_of_its_clone(user, registry, setup):
    project = Project(user, registry, setup)
    publish_compiler(project)
    scripts = {"prepare": f"compile && cp ../../shared.txt . && sh -c 'echo built >> {project.outside}' || true"}
    inner = {"name": "tool", "version": "1.0.0", "scripts": scripts, "devDependencies": {"compiler": "1"}}
    files = {"package.json": {"private": True}, "shared.txt": "shared", "packages/tool/package.json": inner}
    files["pnpm-workspace.yaml"] = {"packages": ["packages/*"], "allowBuilds": {"compiler": False}}
    files["pnpm-lock.yaml"] = "lockfileVersion: '9.0'\n"
    user.write({"package.json": {"dependencies": {"tool": project.git_dependency(files) + "&path:/packages/tool"}}})
    (risk,) = project.install("install", status=1)["risks"]
    user.run("sh", "-c", risk["next_action"].split("commit: ")[-1])
    project.install("install", flags=("--confine", "--enforce"))
    assert (project.folder_of("tool") / "shared.txt").read_text() == "shared" and project.ran_unconfined() == []


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["yarn1", "npm12"])
def test_a_script_may_call_yarn_though_the_user_has_settings(user, registry, setup):
    project = Project(user, registry, setup)
    if setup != "yarn1":
        user.use_manager("yarn1")
    (user.home / ".yarnrc").write_text('"//registry.example/:_authToken" decoy\n')
    user.write({".npmrc": "//registry.example/:_authToken=decoy\n"})
    registry.publish("calling", scripts={"postinstall": "yarn run build", "build": "(yarn config list; env) > built"})
    project.describe(dependencies={"calling": "1"}, allowScripts={"calling": True})
    project.install("install")
    assert "decoy" not in (project.folder_of("calling") / "built").read_text()
    project.uninstall()
    project.plain("install")
    assert "decoy" in (project.folder_of("calling") / "built").read_text()
