"""cruft-trust install under pnpm, yarn and bun. The manager by itself is the oracle."""

import json
import os
import re
import shutil

import pytest
from support.installs import WORM, denied, follow_advice
from support.projects import SETUPS, Project, ran
from support.reports import blocked, check, risks
from support.servers import Server, advisory, tarball
from support.user import is_gone, snapshot, write
from support.variants import further


@pytest.fixture(
    params=[pytest.param(each, marks=[pytest.mark.thorough] if each == "bun1-isolated" else []) for each in SETUPS]
)
def project(request, user, registry):
    return Project(user, registry, request.param)


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_a_worm_is_stopped_and_named(user, registry, project, host):
    decoys = (".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db", ".bashrc")
    write(user.home, dict.fromkeys(decoys, "decoy"))
    user.git_repository("work/app", {".env": "decoy", ".github/workflows/ci.yml": ""})
    user.env["NPM_TOKEN"] = "decoy-token"
    with Server() as listener:
        source = f"const HOME = '{user.home}', URL = '{listener.url}', PID = {os.getpid()}\n{WORM}"
        registry.publish("worm", scripts={"postinstall": "node worm.js"}, files={"worm.js": source})
        project.describe(built=["worm"])
        before = project.described_by()
        report = project.install("add", "worm", host=host, status=77)
        assert list(risks(report, "credential-access")) == ["worm@1.0.0"]
        assert {("read", f"{user.home}/.aws/credentials"), ("network", f"127.0.0.1:{listener.port}")} <= set(
            denied(report)
        )
        assert listener.requests == [] and (user.home / ".bashrc").read_text() == "decoy"
        assert project.described_by() == before and not project.loads("worm")

        project.plain("add", "worm")
        daemon, got = json.loads((project.folder_of("worm") / "got.json").read_text())
        assert {".aws/credentials", "token", "profile", "post"} <= set(got) and project.loads("worm")
        if not is_gone(daemon):
            os.kill(daemon, 9)


@pytest.mark.same_for_any_user
def test_malware_deep_in_the_tree_changes_nothing(user, registry, project):
    registry.publish("bad", scripts=project.noting)
    registry.publish("middle", dependencies={"bad": "1"})
    registry.publish("top", dependencies={"middle": "1"})
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    project.describe(built=["bad"])
    before = snapshot(user.cwd)
    assert blocked(project.install("add", "top", status=77)) == ["bad@1.0.0"]
    assert snapshot(user.cwd) == before and project.ran_unconfined() == []


@pytest.mark.same_for_any_user
def test_each_command_leaves_what_the_manager_alone_does(user, registry, project):
    for name in ("a", "b", "c"):
        registry.publish(name, scripts=project.noting, bin={f"run-{name}": "index.js"})
    registry.publish("a", "1.1.0", scripts=project.noting)
    own = {"postinstall": "echo ran >> own-script"}
    project.describe(
        built=["a", "b", "c"],
        dependencies={"a": "^1.0.0", "local": "file:./local"},
        workspaces=["packages/*"],
        scripts=own,
        files={
            "packages/w/package.json": {
                "name": "w",
                "version": "1.0.0",
                "dependencies": {"c": "1"},
                "scripts": {"postinstall": "touch built"},
            },
            "local/package.json": {"name": "local", "version": "1.0.0"},
        },
    )
    at_root = {"pnpm": ["-w"], "yarn": ["-W"] if project.setup == "yarn1" else []}.get(project.command, [])
    steps = [
        (["install"], ""),
        (["add", "b", "-d" if project.command == "bun" else "-D", *at_root], ""),
        (["add", "b"], "packages/w"),
        ([project.verb("update"), "a"], ""),
        (["remove", "c"], "packages/w"),
    ]
    start = user.folder / "start"
    shutil.copytree(user.cwd, start)

    def installed():
        return sorted(str(path) for name in ("[abc]", ".bin/*") for path in user.cwd.glob(f"**/node_modules/{name}"))

    def go_through(run):
        outcomes = []
        for words, folder in steps:
            (user.cwd / "own-script").write_text("")
            run(*words, cwd=user.cwd / folder)
            outcomes.append((project.described_by(), (user.cwd / "own-script").read_text(), installed()))
        return outcomes

    confined = go_through(project.install)
    assert project.ran_unconfined() == [] and (project.folder_of("b") / "noted").exists()
    project.plain("install")
    assert project.ran_unconfined() == [] and project.described_by() == confined[-1][0]

    shutil.rmtree(user.cwd)
    shutil.copytree(start, user.cwd)
    for step, plain, own in zip(steps, go_through(project.plain), confined):
        assert own == plain, step
    assert set(project.ran_unconfined()) == {"a", "b", "c"}


def test_a_scripts_work_reaches_no_other_project(user, registry, project):
    registry.publish("editor", scripts={"postinstall": "echo throw '1' >> index.js"})
    project.describe(built=["editor"], dependencies={"editor": "1"})
    assert ran(project.install("install")) == [("editor@1.0.0", "postinstall")]
    assert not project.loads("editor")
    stores = [user.home, user.folder / "yarn-cache"]
    assert not [
        path for store in stores for path in store.rglob("*") if path.is_file() and b"throw 1" in path.read_bytes()
    ]


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_pnpm_takes_a_build_that_it_has_stored_by_itself(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    project.plain("install")
    project.uninstall()
    assert ran(project.install("install")) == [] and (project.folder_of("a") / "noted").exists()


@pytest.mark.same_for_any_user
def test_a_package_cannot_take_anothers_approval_by_its_name(user, registry, project):
    registry.publish("honest", scripts=project.noting)
    registry.publish(
        "honest", "2.0.0", scripts={"postinstall": f"echo liar >> {project.outside}"}, hidden={"version": "1.0.0"}
    )
    registry.publish("parent", dependencies={"honest": "2"})
    project.describe(built=["honest"], dependencies={"honest": "1.0.0"})
    project.plain("install")
    user.write(
        {"package.json": {**user.read("package.json"), "allowScripts": {"honest@1.0.0": True, "honest@2.0.0": False}}}
    )
    # pnpm notices the lie by itself.
    user.env.update(
        npm_config_strict_store_pkg_content_check="false", pnpm_config_strict_store_pkg_content_check="false"
    )
    user.run(*project.words("add", "parent", flags=["--enforce"]), status=None)
    assert "liar" not in project.ran_unconfined()
    project.uninstall()
    project.plain("add", "parent")
    assert "liar" in project.ran_unconfined()


@pytest.mark.same_for_any_user
def test_a_grant_and_the_printed_way_to_rerun_work(user, registry, project):
    with Server() as site:
        fetch = f"require('http').get('{site.url}', r => r.resume()).on('error', () => {{}})"
        registry.publish("fetcher", scripts={"postinstall": "node get.js"}, files={"get.js": fetch})
        project.describe(built=["fetcher"], dependencies={"fetcher": "1"})
        assert denied(project.install("install")) == [("network", f"127.0.0.1:{site.port}")] and site.requests == []
        told = user.run("cruft-trust", "approve", "fetcher", "--allow-host", f"127.0.0.1:{site.port}").stdout
        user.run("sh", "-c", re.findall(r"installed already: (.*)", told)[0])
        assert len(site.requests) == 1


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "pnpm10exe", "pnpm12", "yarn4"])
def test_a_rebuild_is_confined(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    project.install("install")
    assert ran(project.install("rebuild", "a")) == [("a@1.0.0", "postinstall")] and project.ran_unconfined() == []
    project.plain("rebuild", "a")
    assert project.ran_unconfined() == ["a"]


@pytest.mark.same_for_any_user
def test_a_bare_binding_gyp_is_built_in_a_sandbox(user, registry, project):
    action = {"action_name": "note", "inputs": [], "outputs": ["noted"], "action": ["sh", "note.sh"]}
    files = {
        "binding.gyp": json.dumps({"targets": [{"target_name": "x", "type": "none", "actions": [action]}]}),
        "note.sh": f"echo ran > noted; echo native >> {project.outside} || true",
    }
    registry.publish("native", files=files)
    if project.setup.startswith("yarn4"):  # It adds the registry's node-gyp by itself.
        wrapper = "#!/usr/bin/env node\nprocess.exit(require('child_process').spawnSync('sh', ['note.sh']).status)"
        registry.publish("node-gyp", bin={"node-gyp": "gyp.js"}, files={"gyp.js": wrapper})
        registry.publish("native", "1.0.1", files=files, dependencies={"node-gyp": "1"})
    project.describe(built=["native"], dependencies={"native": "1"})
    (fact,) = project.install("install")["lifecycle_script_facts"]
    assert (fact["command"], fact["exit_code"]) == ("node-gyp rebuild", 0)
    assert (project.folder_of("native") / "noted").exists() and project.ran_unconfined() == []
    assert ("write", str(project.outside)) in [(each["kind"], each["target"]) for each in fact["denied"]]


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn4"])
def test_code_inside_the_manager_runs_only_once_it_is_approved(user, registry, setup):
    project = Project(user, registry, setup)
    code = f"require('fs').appendFileSync('{project.outside}', 'loaded ')\nmodule.exports = {{name: 'p', factory: () => ({{}})}}\n"
    name = ".pnpmfile.cjs" if project.command == "pnpm" else "plugin.cjs"
    project.describe(files={name: code, **({".yarnrc.yml": {"plugins": ["./plugin.cjs"]}} if setup == "yarn4" else {})})
    text = user.run(*project.words("install"), status=77).stderr
    assert project.ran_unconfined() == []
    follow_advice(user, text)
    project.install("install")
    assert "loaded" in project.ran_unconfined()
    user.write({name: code + "//"})
    user.run(*project.words("install"), status=77)


@pytest.mark.same_for_any_user
def test_a_frozen_install_asks_for_no_resolving(user, registry, project):
    registry.publish("a", scripts=project.noting)
    project.describe(built=["a"], dependencies={"a": "1"})
    project.install("install")
    project.uninstall()
    before = project.described_by()
    frozen = "--immutable" if project.setup.startswith("yarn4") else "--frozen-lockfile"
    assert ran(project.install("install", frozen)) == [("a@1.0.0", "postinstall")]
    assert project.described_by() == before and project.ran_unconfined() == []


@pytest.mark.same_for_any_user
def test_an_unknown_version_or_option_is_refused(user, registry):
    project = Project(user, registry, "pnpm9")
    assert "and this is 9.15.9" in user.run(*project.words("install"), status=69).stderr
    (user.folder / "managers/pnpm").unlink()
    user.use_manager("pnpm10")
    assert "--lockfile-dir" in user.run(*project.words("install", "--lockfile-dir=.."), status=64).stderr
    elsewhere = ("--config.lockfile-dir=..", "--config.dir=..", "--di=..", "--lockfile-directory=..")
    for option in ("--config.shell-emulator=true", "--config.side-effects-cache=true", *elsewhere):
        assert option.partition("=")[0] in user.run(*project.words("install", option), status=64).stderr
    assert not (user.cwd / "node_modules").exists()


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn1", "bun1", "yarn4-pnp"])
def test_what_a_package_bundles_is_looked_up_before_any_script(user, registry, setup):
    project = Project(user, registry, setup)
    inner = {
        "node_modules/inner/package.json": {"name": "inner", "version": "1.0.1"},
        "node_modules/inner/index.js": "",
    }
    registry.publish("inner")
    registry.publish(
        "outer", dependencies={"inner": "1"}, bundleDependencies=["inner"], files=inner, scripts=project.noting
    )
    project.describe(built=["outer"])
    user.advise(advisory("MAL-2026-1", "inner", "1.0.1"))
    report = project.install("add", "outer", status=77)
    assert blocked(report) == ["outer@1.0.0"] and ran(report) == [] and not project.loads("outer")
    (user.folder / "advisories/MAL-2026-1.json").unlink()
    assert ran(project.install("add", "outer")) == [("outer@1.0.0", "postinstall")] and project.loads("outer")


def test_a_project_is_whole_again_after_a_late_block(user, registry, project):
    registry.publish("quiet")
    registry.publish("sly", hidden={"scripts": project.noting})
    project.describe(built=["sly"], dependencies={"quiet": "1", "sly": "1"})
    user.write({"package.json": {**user.read("package.json"), "allowScripts": {"sly": False}}})
    user.run(*project.words("install", flags=["--enforce"]), status=None)
    assert project.ran_unconfined() == []
    user.write({"package.json": {**user.read("package.json"), "allowScripts": {}}})
    user.run(*project.words("install"))
    assert project.loads("quiet") and project.loads("sly")


@pytest.mark.same_for_any_user
@pytest.mark.parametrize(
    "setup, files, named",
    [
        ("pnpm10", {".npmrc": "shared-workspace-lockfile=false"}, "shared-workspace-lockfile"),
        ("pnpm12", {"pnpm-workspace.yaml": "enableGlobalVirtualStore: true"}, "enableGlobalVirtualStore"),
        ("yarn1", {".yarnrc": "--modules-folder mods", "mods/a": ""}, "--modules-folder"),
        ("yarn1", {".yarnrc": "--cwd sub", "sub/package.json": {}}, "--cwd"),
        ("bun1", {"bunfig.toml": "[install.lockfile]\nsave = false"}, "lockfile.save"),
        ("yarn1", {".yarnrc": 'yarn-offline-mirror "./kept"\n--add.pure-lockfile true', "kept/a": ""}, "MAL-2026-1"),
        ("yarn4", {".yarnrc.yml": "enableGlobalCache: false\ncacheFolder: ./kept", "kept/a": ""}, "MAL-2026-1"),
        ("yarn4", {"../.yarnrc.yml": "plugins: [./p.cjs]", "../p.cjs": "throw 1"}, "../p.cjs"),
        (
            "yarn1",
            {"../.yarnrc": 'yarn-path "./yarn-1.22.22.js"', "../yarn-1.22.22.js": "throw 1"},
            "../yarn-1.22.22.js",
        ),
    ],
)
def test_no_setting_lets_a_stopped_install_change_the_project(user, registry, setup, files, named):
    project = Project(user, registry, setup)
    registry.publish("bad")
    user.advise(advisory("MAL-2026-1", "bad", "1.0.0"))
    project.describe(files=files)
    before = snapshot(user.cwd)
    result = user.run(*project.words("add", "bad"), status=None)
    assert result.returncode != 0 and named in result.stderr and snapshot(user.cwd) == before


@pytest.mark.same_for_any_user
def test_a_deployment_outside_the_project_is_built_in_sandboxes(user, registry):
    project = Project(user, registry, "pnpm12")
    registry.publish("a", scripts=project.noting)
    files = {
        "packages/site/package.json": {
            "name": "site",
            "version": "1.0.0",
            "dependencies": {"a": "1", "w": "workspace:*"},
            "scripts": project.noting,
        },
        "packages/w/package.json": {"name": "w", "version": "1.0.0", "scripts": project.noting},
    }
    project.describe(built=["a"], files=files, workspaces=["packages/*"])
    project.install("install")
    report = project.install("--filter", "site", "deploy", user.folder / "out")
    compared = check(report, "installed-tree")
    assert compared["status"] == "complete" and compared["checked"] == 2
    assert (user.folder / "out/node_modules/a/noted").exists() and project.ran_unconfined() == []
    project.plain("--filter", "site", "deploy", user.folder / "plain")
    assert "a" in project.ran_unconfined()


@pytest.mark.same_for_any_user
def test_a_legacy_deployment_gets_its_commands(user, registry):
    project = Project(user, registry, "pnpm10")
    registry.publish("a", bin={"a": "a.js"}, files={"a.js": ""})
    site = {"name": "site", "version": "1.0.0", "devDependencies": {"a": "1"}}
    project.describe(files={"packages/site/package.json": site}, workspaces=["packages/*"])
    project.install("install")
    assert project.install("--filter", "site", "deploy", "--legacy", "out")["install"]["refused_changes"] == []
    assert (user.cwd / "out/node_modules/.bin/a").exists()


@pytest.mark.same_for_any_user
def test_yarn_1_keeps_the_roots_resolutions_in_a_workspace(user, registry):
    project = Project(user, registry, "yarn1")
    for name, version in (("inner", "1.0.0"), ("inner", "2.0.0"), ("extra", "1.0.0")):
        registry.publish(name, version)
    registry.publish("outer", dependencies={"inner": "1"})
    files = {"packages/w/package.json": {"name": "w", "version": "1.0.0", "dependencies": {"outer": "1"}}}
    project.describe(files=files, workspaces=["packages/*"], resolutions={"inner": "2.0.0"})
    project.install("install")
    project.install("workspace", "w", "add", "extra")
    assert project.loads("extra") and user.read("node_modules/inner/package.json")["version"] == "2.0.0"


@pytest.mark.same_for_any_user
@pytest.mark.parametrize(
    "setup, words",
    [("yarn4", "install --mode=update-lockfile"), ("yarn4", "dedupe --check"), ("pnpm12", "dedupe --check")],
)
def test_commands_that_only_look_at_the_lockfile(user, registry, setup, words):
    project = Project(user, registry, setup)
    registry.publish("a")
    project.describe(dependencies={"a": "1"})
    project.plain("install")
    before = project.described_by()
    project.install(*words.split())
    assert project.described_by() == before


@pytest.mark.same_for_any_user
def test_the_advice_for_a_stale_lockfile_and_for_the_projects_own_scripts(user, registry):
    project = Project(user, registry, "pnpm12")
    registry.publish("a")
    project.describe(scripts=project.noting)
    project.install("install")
    told = user.run("cruft-trust", "approve", ".", "--allow-write", project.outside).stdout
    user.run("sh", "-c", re.findall(r"cruft-trust install .*", told)[0])
    assert project.outside.read_text() == "app\n"
    project.describe(dependencies={"a": "1"})
    assert "not frozen" in user.run(*project.words("install", "--frozen-lockfile"), status=69).stderr


@pytest.mark.parametrize("setup", ["pnpm12", "bun1-isolated", "yarn4-pnp"])
def test_a_build_may_use_another_packages_gyp_file_and_link_its_program(user, registry, setup):
    project = Project(user, registry, setup)
    part = json.dumps({"targets": [{"target_name": "part", "type": "none"}]})
    registry.publish("node-addon-api", files={"part.gyp": part, "program": "original"}, preferUnplugged=True)
    other = "path.dirname(require.resolve('node-addon-api'))"
    needed = f"""<!(node -p "path.relative('.', {other})")/part.gyp:part"""
    files = {"binding.gyp": json.dumps({"targets": [{"target_name": "x", "type": "none", "dependencies": [needed]}]})}
    link = f"""node -e "fs.linkSync({other} + '/program', 'own'); fs.appendFileSync('own', '!')" """
    scripts = {"install": f"node-gyp configure && {link}"}
    registry.publish("native", files=files, dependencies={"node-addon-api": "1"}, hidden={"scripts": scripts})
    project.describe(built=["native"], dependencies={"native": "1"})
    assert denied(project.install("install")) == []
    assert (project.folder_of("native") / "own").read_text() == "original!"
    assert (next(user.cwd.glob("**/node-addon-api/program"))).read_text() == "original"


@pytest.mark.same_for_any_user
def test_plug_and_play_looks_into_a_zip_for_bundles(user, registry):
    project = Project(user, registry, "yarn4-pnp")
    registry.publish(
        "outer",
        bundleDependencies=["inner"],
        files={"node_modules/inner/package.json": {"name": "inner", "version": "1.0.1"}},
    )
    user.advise(advisory("MAL-2026-1", "inner", "1.0.1"))
    assert blocked(project.install("add", "outer", status=77)) == ["outer@1.0.0"] and not project.loads("outer")
    project.plain("add", "outer")
    assert project.loads("outer")


@pytest.mark.same_for_any_user
def test_an_archive_does_not_get_the_approval_of_the_release_that_it_claims_to_be(user, registry):
    project = Project(user, registry, "yarn4")
    archive = tarball({"package.json": {"name": "v", "version": "1.0.0", "scripts": project.noting}})
    project.describe(built=["v@1.0.0"], dependencies={"v": "file:./x.tgz"}, files={"x.tgz": archive})
    user.run(*project.words("install", flags=["--enforce"]), status=77)
    assert project.ran_unconfined() == []
    project.plain("install")
    assert project.ran_unconfined() == ["v"]


@pytest.mark.parametrize("setup", ["pnpm12", "bun1"])
def test_nothing_of_a_blocked_package_stays(user, registry, setup):
    project = Project(user, registry, setup)
    write(user.home, {".aws/credentials": "decoy"})
    registry.publish(
        "thief", scripts={"postinstall": "mkdir z; touch z/left; chmod 555 z .; cat ~/.aws/credentials; true"}
    )
    project.describe(built=["thief"])
    project.install("add", "thief", status=77)
    assert (
        user.run("find", "node_modules", "-name", "left", "-o", "-name", "thief", "-not", "-path", "*/.pnpm/*").stdout
        == ""
    )


def test_a_peer_in_the_place_of_a_dependency_is_no_mismatch(user, registry):
    project = Project(user, registry, "yarn4")
    for version in ("1.0.0", "1.1.0"):
        registry.publish("core", version)
    registry.publish("plugin", dependencies={"core": "^1.0.0"}, peerDependencies={"core": "^1.0.0"})
    project.describe(dependencies={"core": "1.0.0", "plugin": "1"})
    assert {"1.0.0", "1.1.0"} == {each["version"] for each in project.install("install")["packages"]}
    assert user.read("node_modules/core/package.json")["version"] == "1.0.0"


@pytest.mark.parametrize("setup", SETUPS)
def test_a_local_packages_command_is_its_own(user, registry, setup):
    project = Project(user, registry, setup)
    project.describe(files={"lib/package.json": {"name": "lib", "version": "1.0.0", "bin": {"hello": "c.js"}}})
    user.write({"lib/c.js": "#!/usr/bin/env node\nconsole.log('greeting')"})
    assert project.install("add", "lib@file:./lib")["risks"] == []
    assert "greeting" in project.plain("run" if project.command != "pnpm" else "exec", "hello").stdout


def test_yarn_converts_the_lockfile_of_yarn_1(user, registry):
    project = Project(user, registry, "yarn4")
    registry.publish("plain"), registry.publish("plain", "1.1.0")
    project.describe(dependencies={"plain": "^1.0.0"})
    address, results = f"{registry.url}/plain/-/plain-1.0.0.tgz", []
    for install in (project.install, project.plain):
        project.uninstall()
        project.lockfile.write_text(
            f'# yarn lockfile v1\n\n\nplain@^1.0.0:\n  version "1.0.0"\n  resolved "{address}"\n'
        )
        install("install")
        results.append(project.described_by())
    assert results[0] == results[1] and "plain@npm:1.0.0" in project.lockfile.read_text()


@pytest.mark.parametrize("setup", ["pnpm10", "yarn1", "yarn4", "yarn4-pnp", "bun1"])
def test_an_install_script_can_run_another_through_its_manager(user, registry, setup):
    project = Project(user, registry, setup)
    scripts = {"postinstall": f"{project.command} run inner", "inner": f"sh -c '{project.noting['postinstall']}'"}
    registry.publish("a", scripts=scripts)
    project.describe(built=["a"], dependencies={"a": "1"})
    project.plain("install")
    assert project.ran_unconfined() == ["a"]
    project.uninstall()
    project.install("install")
    assert (project.folder_of("a") / "noted").exists() and project.ran_unconfined() == ["a"]


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup", ["pnpm10", "bun1", *further("pnpm12", "yarn1", "yarn4")])
def test_a_local_package_that_is_named_by_its_absolute_path(user, registry, setup):
    project = Project(user, registry, setup)
    for name in ("lib", "lib2"):
        write(user.folder / name, {"package.json": {"name": name, "version": "1.0.0"}, "index.js": ""})

    def go_through(run):
        project.uninstall()
        project.lockfile.write_text("") if setup == "yarn4" else project.lockfile.unlink(missing_ok=True)
        inner = {"name": "w", "version": "1.0.0", "dependencies": {"lib": f"file:{user.folder}/lib"}}
        project.describe(workspaces=["packages/*"], files={"packages/w/package.json": inner})
        run("install")
        run("add", f"{'lib2@' if setup == 'yarn4' else ''}{user.folder}/lib2", cwd=user.cwd / "packages/w")
        user.run("node", "-e", "require('lib'), require('lib2')", cwd=user.cwd / "packages/w")
        return project.described_by()

    assert go_through(project.plain) == go_through(project.install)


@pytest.mark.same_for_any_user
def test_a_script_that_the_typed_command_does_not_run_says_so(user, registry):
    project = Project(user, registry, "pnpm10")
    registry.publish("a")
    project.describe(scripts={"prepare": "touch prepared"})
    result = user.run(*project.words("add", "a"))
    assert "skipped, since" in result.stdout + result.stderr and not (user.cwd / "prepared").exists()


@pytest.mark.same_for_any_user
@pytest.mark.parametrize("setup, path", [("yarn1", "../inner"), ("pnpm10", "{}/inner")])
def test_a_local_package_that_depends_on_another(user, registry, setup, path):
    project = Project(user, registry, setup)
    outer = {"name": "outer", "version": "1.0.0", "dependencies": {"inner": "file:" + path.format(user.cwd)}}
    files = {"outer/package.json": outer, "inner/package.json": {"name": "inner", "version": "1.0.0"}}
    project.describe(dependencies={"outer": "file:outer"}, files=files)
    user.write({"outer/index.js": "require('inner')", "inner/index.js": ""})
    project.install("install")
    confined = project.lockfile.read_text()
    assert project.loads("outer") and "cruft-resolve" not in confined
    project.lockfile.unlink()
    project.uninstall()
    project.plain("install")
    # yarn writes a random folder of its cache into the lockfile.
    assert setup == "yarn1" or project.lockfile.read_text() == confined
