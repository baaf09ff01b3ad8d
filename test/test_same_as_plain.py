"""Everyday commands under `locked` leave what the manager alone leaves, and run the same scripts of the project."""

import shutil

import pytest
from support.installs import follow_advice
from support.locked import Locked
from support.projects import Project
from support.servers import tarball
from support.variants import further

pytestmark = pytest.mark.same_for_any_user
EVENTS = ("preinstall", "postinstall", "prepare")


def member(name, **fields):
    scripts = {event: f"echo {event} >> ran" for event in EVENTS}
    return {"name": name, "version": "1.0.0", "scripts": scripts, **fields}


def monorepo(user, registry, setup, lib=None, files=None, **root):
    for name in ("a", "b"):
        registry.publish(name)
    project = Project(user, registry, setup)
    files = {"packages/lib/package.json": member("lib", **(lib or {})), **(files or {})}
    project.describe(workspaces=["packages/*"], scripts=member("app")["scripts"], files=files, **root)
    project.plain("install")
    user.run("cruft-trust", "approve", ".", "packages/lib")
    return project


def compare(project, *commands):
    user = project.user

    def go_through(run):
        outcomes = []
        for command in commands:
            for log in user.cwd.glob("**/ran"):
                log.unlink()
            run(command)
            ran = {str(log.parent): log.read_text() for log in user.cwd.glob("**/ran")}
            installed = sorted(str(path) for path in user.cwd.glob("**/node_modules/[a-z]*"))
            outcomes.append({"files": project.described_by(), "ran": ran, "installed": installed})
        return outcomes

    start = user.folder / "start"
    user.run("cp", "-a", user.cwd, start)
    plain = go_through(lambda command: user.run("sh", "-c", command))
    shutil.rmtree(user.cwd)
    user.run("cp", "-a", start, user.cwd, cwd=user.folder)
    for command, expected, confined in zip(commands, plain, go_through(Locked(user).run)):
        for part in expected:
            assert confined[part] == expected[part], command


@pytest.mark.parametrize("setup", ["npm12", *further("npm10", "npm11")])
def test_npm_removes_and_adds_in_a_workspace(user, registry, setup):
    project = monorepo(user, registry, setup, lib={"dependencies": {"a": "1", "b": "1"}})
    compare(project, "npm rm a -w lib", "cd packages/lib && npm rm b", "npm i a -w lib")


@pytest.mark.parametrize("setup", ["npm12", *further("npm10")])
@pytest.mark.parametrize("command", ["npm install", *further("npm install --package-lock-only", "npm install b")])
def test_npm_mends_a_lockfile_after_a_merge(user, registry, setup, command):
    project = monorepo(user, registry, setup, dependencies={"a": "1"})
    line = '      "name": "app",\n'
    conflict = f'<<<<<<< HEAD\n{line}=======\n      "name": "other",\n>>>>>>> theirs\n'
    assert line in project.lockfile.read_text()
    project.lockfile.write_text(project.lockfile.read_text().replace(line, conflict))
    compare(project, command)


@pytest.mark.parametrize("setup", ["yarn1", "yarn4", "pnpm10", "pnpm12"])
def test_the_other_managers_mend_a_lockfile_after_a_merge(user, registry, setup):
    project = monorepo(user, registry, setup, dependencies={"a": "1"}, files={".gitignore": "node_modules\n.yarn\nran"})
    user.run("sh", "-ec", "git init -qb main; git config user.name A; git config user.email a@example.com; git add .")
    for start, name in (("git commit -qm 1; git checkout -qb other", "c"), ("git checkout -q main", "d")):
        registry.publish(name)
        user.run("sh", "-ec", f"{start}; cd packages/lib; {project.command} add {name}; git commit -qam {name}")
    user.run("git", "merge", "other", status=1)
    user.run("git", "checkout", "--theirs", "packages/lib/package.json")
    assert "<<<<<<<" in project.lockfile.read_text()
    compare(project, f"{project.command} install")


def test_yarn_1_works_in_a_workspace(user, registry):
    archive = {"vendor/v.tgz": tarball({"package.json": {"name": "v", "version": "1.0.0"}})}
    project = monorepo(user, registry, "yarn1", files=archive, dependencies={"a": "1"})
    adding = "cd packages/lib && yarn add v@file:../../vendor/v.tgz"
    follow_advice(user, Locked(user).run(adding, status=77).stderr)
    compare(project, "yarn workspace lib add b", "yarn upgrade", "yarn workspace lib remove b", adding)


def test_yarn_1_installs_a_peer_that_is_added(user, registry):
    registry.publish("a")
    project = Project(user, registry, "yarn1")
    project.describe()
    compare(project, "yarn add --peer a", "yarn")


def test_either_copy_of_a_release_may_give_its_command(user, registry):
    for number in ("6.0.0", "7.0.0"):
        registry.publish("versions", number, bin={"versions": "index.js"})
    wanted = {"o": "6", "p": "6", "q": "6", "core": "7", "d": "7"}
    for name, major in wanted.items():
        registry.publish(name, dependencies={"versions": major})
    project = Project(user, registry, "yarn1")
    registry.publish("top", dependencies=dict.fromkeys(wanted, "1"))
    project.describe(dependencies={"top": "1"})
    compare(project, "yarn")
    assert user.cwd / "node_modules/versions" not in (user.cwd / "node_modules/.bin/versions").resolve().parents


def test_yarn_patches_an_alias_that_has_a_known_name(user, registry):
    registry.publish("other")
    registry.publish("a", dependencies={"fsevents": "2"})
    project = Project(user, registry, "yarn4")
    project.describe(dependencies={"a": "1", "typescript": "npm:other@1"}, resolutions={"fsevents": "npm:other@1"})
    compare(project, "yarn")


def test_bun_clears_a_deleted_workspace_away(user, registry):
    project = monorepo(user, registry, "bun1-isolated", lib={"dependencies": {"a": "1"}}, dependencies={"b": "1"})
    compare(project, "rm -r packages/lib && bun install")


@pytest.mark.parametrize("setup", ["pnpm12", *further("pnpm10")])
def test_pnpm_updates_a_project_without_workspaces(user, registry, setup):
    registry.publish("a")
    project = Project(user, registry, setup)
    project.describe(dependencies={"a": "^1.0.0"}, scripts=member("app")["scripts"])
    project.plain("install")
    user.run("cruft-trust", "approve", ".")
    compare(project, "pnpm update", "pnpm update", "pnpm update a", "pnpm up -L", "pnpm install --fix-lockfile")


@pytest.mark.parametrize(
    "setup, files",
    [
        ("yarn4", {".yarnrc.yml": 'npmAlwaysAuth: true\nnpmAuthToken: "${NPM_TOKEN}"\n'}),
        ("yarn4", {".yarnrc.yml": 'npmAlwaysAuth: true\nnpmAuthToken: "${OWN}"\n', ".env.yarn": "OWN=decoy12345"}),
        ("yarn4", {".yarnrc.yml": 'npmRegistries:\n  "URL": {npmAlwaysAuth: true, npmAuthToken: decoy12345}\n'}),
        ("bun1", {"bunfig.toml": '[install]\nregistry = { url = "URL/", token = "$NPM_TOKEN" }\n'}),
    ],
)
def test_an_install_uses_the_login_in_the_projects_settings(user, registry, setup, files):
    registry.publish("a")
    registry.token = user.env["NPM_TOKEN"] = "decoy12345"
    project = Project(user, registry, setup)
    project.describe(files={name: text.replace("URL", registry.url) for name, text in files.items()})
    compare(project, f"{project.command} add a")


def test_yarn_4_runs_a_tool_whatever_linker_a_variable_names(user, registry):
    registry.publish("tool", bin={"tool": "cli.js"}, files={"cli.js": "#!/usr/bin/env node\nconsole.log('ran')"})
    project = Project(user, registry, "yarn4-pnp")
    project.describe()
    project.plain("install")
    assert Locked(user).run("yarn dlx -q tool").stdout.endswith(project.plain("dlx", "-q", "tool").stdout)


def test_pnpm_10_runs_more_of_the_projects_scripts_with_the_hoisted_linker(user, registry):
    for name in "ab":
        registry.publish(name)
    project = Project(user, registry, "pnpm10")
    project.describe(dependencies={"a": "1"}, scripts=member("app")["scripts"], files={".npmrc": "node-linker=hoisted"})
    project.plain("install")
    user.run("cruft-trust", "approve", ".")
    compare(project, "pnpm add b", "pnpm update a")


@pytest.mark.parametrize("setup", ["yarn4", *further("pnpm12", "bun1")])
def test_the_projects_script_gets_the_variables_that_are_no_secret(user, registry, setup):
    user.env.update(NEXT_PUBLIC_API="/api", APP_ENV="staging", DEPLOY_TOKEN="decoy12345")
    script = "echo $NEXT_PUBLIC_API $APP_ENV $PROJECT_CWD >ran; echo $DEPLOY_TOKEN >$INIT_CWD/token"
    project = Project(user, registry, setup)
    project.describe(scripts={"postinstall": script})
    user.run("cruft-trust", "approve", ".")
    compare(project, f"{project.command} install")
    assert "staging" in (user.cwd / "ran").read_text() and (user.cwd / "token").read_text() == "\n"


def test_bun_fails_as_it_does_alone_while_other_scripts_run(user, registry):
    names = [f"slow{number}" for number in range(4)]
    registry.publish("bad", scripts={"postinstall": "exit 3"})
    for name in names:
        registry.publish(name, scripts={"postinstall": "sleep 0.1"})
    project = Project(user, registry, "bun1")
    project.describe(built=["bad", *names], dependencies=dict.fromkeys(["bad", *names], "1"))
    project.plain("install", status=3)
    for _ in range(10):
        project.uninstall()
        project.install("install", status=3)


def test_bun_builds_a_global_package_that_is_approved(user, registry):
    registry.publish("native", scripts={"postinstall": "touch built"})
    Project(user, registry, "bun1").use_global_folders()
    locked = Locked(user)
    assert "--allow-scripts=native@1.0.0" in locked.run("bun add -g native", status=77).stderr
    locked.run("bun add -g native --allow-scripts=native@1.0.0")
    assert list(user.home.glob("global/**/native/built"))


@pytest.mark.parametrize("event", ["postinstall", *further("preinstall", "prepare")])
def test_bun_keeps_its_files_if_the_projects_script_fails(user, registry, event):
    for name in "ab":
        registry.publish(name)
    project = Project(user, registry, "bun1")
    project.describe(dependencies={"a": "1"}, scripts={event: "exit 4"})
    user.run("cruft-trust", "approve", ".")
    compare(project, "bun install; test $? = 4", "bun add b; true")
