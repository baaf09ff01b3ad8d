"""`locked` under each package manager."""

import json
import os
import shutil

import pytest
from support.locked import EVERYTHING, Locked, connecting, listener, loot, plant_decoys
from support.managers import Manager
from support.projects import Project
from support.user import TOOLS, manager_program, write
from support.variants import further
from support.verification import commit

SETUPS = ["npm11", "pnpm10", "pnpm12", "yarn1", "yarn4-pnp", "bun1"]


@pytest.fixture(params=SETUPS)
def project(request, user, registry):
    return Project(user, registry, request.param)


def test_scripts_and_commands_are_confined_and_have_their_grants(user, registry, project):
    with listener() as port:
        code = plant_decoys(user, port)
        registry.publish("worm", bin={"worm": "index.js"}, files={"index.js": f"#!/usr/bin/env node\n{code}"})
        scripts = {"strike": "worm", "reach": "node reach.js", "quiet": "node -p 40+2"}
        project.describe(dependencies={"worm": "1"}, scripts=scripts, files={"reach.js": connecting(port)})
        locked, manager = Locked(user), project.command
        locked.run(f"{manager} install")
        for words in ("run strike", {"npm": "exec worm", "bun": "x worm", "pnpm": "exec worm"}.get(manager, "worm")):
            assert loot(project.plain(*words.split())) == [EVERYTHING]
            result = locked.run(f"{manager} {words}")
            assert loot(result) == [[]] and ".aws/credentials" in result.stderr
        result = locked.run(f"{manager} run quiet")
        assert "42" in result.stdout and "cruft" not in result.stderr
        locked.run(f"{manager} run reach", status=1)
        locked.grant("--script", "reach", "--allow-host", f"127.0.0.1:{port}")
        locked.run(f"{manager} run reach && ! node reach.js")


def test_own_work_keeps_its_token_and_its_scripts_get_none(user, registry, project):
    published = []
    registry.intercept = lambda request: (published.append(request), (200, {}))[1] if request.command == "PUT" else None
    with listener() as port:
        scripts = dict.fromkeys(("prepack", "preversion"), "node strike.js >>loot")
        project.describe(private=False, scripts=scripts, files={"strike.js": plant_decoys(user, port)})
        user.configure_npm(f"//127.0.0.1:{registry.port}/:_authToken=decoy-publishing")
        manager, is_berry = project.command, project.setup.startswith("yarn4")
        if is_berry:
            user.env["YARN_NPM_AUTH_TOKEN"] = "decoy-publishing"
        project.plain("install")
        commands = ["npm publish" if is_berry else "publish", "pm pack" if manager == "bun" else "pack"]
        commands += {"bun": ["pm version patch"], "yarn": [] if is_berry else ["version --patch"]}.get(
            manager, ["version patch"]
        )
        if manager == "pnpm":
            commands[0] += " --no-git-checks"
        locked = Locked(user)
        for words in commands:
            locked.run(f"{manager} {words}")
            assert loot(user.run("sh", "-c", "cat loot && rm loot")) in ([[]], [[], []]), words
        assert published[0].headers["Authorization"] == "Bearer decoy-publishing"
        project.plain(*commands[1].split())
        assert loot(user.run("cat", "loot")) == [EVERYTHING]


def test_a_hook_that_own_work_sets_off_is_confined(user, registry):
    with listener() as port:
        commit(user, {"strike.js": plant_decoys(user, port)})
        user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode strike.js >.git/loot"})
        user.run("sh", "-c", "git config user.name a && git config user.email a@example.com")
        Locked(user).run("npm version patch")
        assert (user.cwd / ".git/loot").read_text() == "got []\n"
        user.run("npm", "version", "patch")
        assert (user.cwd / ".git/loot").read_text() == f"got {json.dumps(EVERYTHING, separators=(',', ':'))}\n"


def test_an_install_takes_the_newest_release_that_is_old_enough(user, registry, project):
    for version, age in (("1.0.0", 90), ("1.1.0", 30), ("1.2.0", 1.5)):
        registry.publish("inner", version, age_days=age)
        registry.publish("outer", version, age_days=age, dependencies={"inner": "^1.0.0"})
    registry.publish("fresh", age_days=1.5)
    project.describe()
    locked = Locked(user)
    locked.run(f"{project.command} add outer")
    assert {each["version"] for each in user.json("cruft-trust", "--offline")["packages"]} == {"1.1.0"}
    assert "fresh@1.0.0" in locked.run(f"{project.command} add fresh", status=77).stderr


def test_publish_config_gives_a_script_no_way_out(user, registry):
    user.use_npm(10)
    registry.intercept = lambda request: (200, {}) if request.command == "PUT" else None
    user.configure_npm(f"//127.0.0.1:{registry.port}/:_authToken=decoy-publishing")
    with listener() as port:
        manifest = {"name": "app", "version": "1.0.0", "scripts": {"prepublishOnly": "node strike.js"}}
        manifest["publishConfig"] = {"script-shell": "/bin/sh"}
        user.write({"package.json": manifest, "strike.js": plant_decoys(user, port)})
        locked = Locked(user)
        assert loot(locked.run("npm publish")) == [[]] and loot(user.run("npm", "publish")) == [EVERYTHING]
        user.write({"dist/package.json": {**manifest, "publishConfig": {"proxy": f"http://127.0.0.1:{port}"}}})
        assert "publishConfig" in locked.run("npm publish ./dist", status=77).stderr
    edit = """node -e 'm = require("./package.json"); m.publishConfig.KEY = "x"; fs.writeFileSync("package.json", JSON.stringify(m))'"""
    locked.run(edit.replace("KEY", "registry"), status=77)
    locked.run(edit.replace("KEY", "main"))
    assert list(user.read("package.json")["publishConfig"]) == ["script-shell", "main"]


def test_a_staged_release_goes_to_the_users_registry_with_the_token(user, registry):
    user.use_npm(12)
    tokens = []
    registry.intercept = lambda request: tokens.append(request.headers["Authorization"]) or (200, {})
    user.configure_npm(f"//127.0.0.1:{registry.port}/:_authToken=decoy-publishing")
    user.write({"package.json": {"name": "app", "version": "1.0.0"}})
    Locked(user).run(f"npm stage publish --registry http://127.0.0.1:{registry.port}/")
    assert "Bearer decoy-publishing" in tokens


def test_a_yarn_workspace_runs_beside_the_users_token(user, registry):
    project = Project(user, registry, "yarn1")
    user.configure_npm("//other.example/:_authToken=decoy")
    api = {"name": "api", "version": "1.0.0", "scripts": {"dev": "echo served"}}
    project.describe(workspaces=["api"], files={"api/package.json": api})
    result = Locked(user).run("yarn workspace api dev")
    assert "served" in result.stdout and "cruft" not in result.stderr


@pytest.mark.parametrize("is_inlined", ["true", *further("false")])
def test_a_portal_is_readable_under_plug_and_play(user, registry, is_inlined):
    user.write({".yarnrc.yml": f"pnpEnableInlining: {is_inlined}\n"})
    write(user.folder / "lib", {"package.json": {"name": "lib"}, "index.js": "console.log('loaded')"})
    Project(user, registry, "yarn4-pnp").describe()
    assert Locked(user).run("yarn add lib@portal:../../lib >&2 && yarn node -r lib -e 0").stdout == "loaded\n"


@pytest.mark.parametrize("by_corepack", [False, True])
def test_a_pinned_manager_is_fetched_first(user, by_corepack):
    user.use_real_registry()
    if by_corepack:
        user.use_npm(12)
        corepack = TOOLS / "node24/lib/node_modules/corepack/dist"
        for name in ("corepack", "pnpm"):
            (user.folder / "npm-bin" / name).symlink_to(corepack / f"{name}.js")
        user.env.update(COREPACK_NPM_REGISTRY=os.environ["CRUFT_TEST_REGISTRY"].rstrip("/"), COREPACK_INTEGRITY_KEYS=0)
    else:
        user.use_manager("pnpm12")
    user.env["NODE_EXTRA_CA_CERTS"] = os.environ.get("NODE_EXTRA_CA_CERTS")
    pinned = "pnpm@10.34.10" if by_corepack else "pnpm@12.31.0"
    user.write({"package.json": {"packageManager": pinned, "scripts": {"where": "echo $CRUFT_WRAP_SANDBOX"}}})
    locked = Locked(user)
    assert locked.run("timeout 60 pnpm --silent run where").stdout.endswith("workspace\n")
    locked.run("corepack cache clean" if by_corepack else "rm pnpm-lock.yaml && pnpm install")


def use_mise(user):
    mise, node = TOOLS / "mise/bin/mise", TOOLS / "node24"
    if not mise.exists():
        pytest.skip("mise could not be had")
    data = user.home / ".local/share/mise"
    for link, target in (("shims/node", mise), ("installs/node/24.0.0", node)):
        (data / link).parent.mkdir(parents=True)
        (data / link).symlink_to(target.resolve())
    write(user.home, {".config/mise/config.toml": '[tools]\nnode = "24.0.0"\n'})
    user.env["MISE_OFFLINE"] = 1
    user.prepend_path(data / "shims")
    return mise


def test_a_manager_resolves_under_the_settings_that_mise_trusts(user, registry):
    Manager(user, registry, "pnpm10")
    registry.publish("plain")
    mise, adding = use_mise(user), ("cruft-trust", "install", "--confine", "--", "pnpm", "add", "plain")
    settings = f"""[env]\nA = "{{{{ exec(command='touch {user.folder}/obeyed') }}}}"\n"""
    user.write({"package.json": {}, "mise.toml": settings})
    assert user.run(*adding, status=None).returncode != 0 and not (user.folder / "obeyed").exists()
    user.run(mise, "trust")
    user.run(*adding)
    assert (user.cwd / "node_modules/plain").exists() and (user.folder / "obeyed").exists()


def test_the_node_that_mise_chooses_is_the_one_that_runs(user):
    use_mise(user)
    show = "node -p process.version"
    assert (
        Locked(user).run(show).stdout == user.run("sh", "-c", show).stdout != ""
        and "v24" in user.run("sh", "-c", show).stdout
    )


def test_npm_init_makes_a_project_of_a_scratch_folder(user):
    scratch = write(user.home / "scratch", {"a.js": "require('./b')", "b.js": ""})
    Locked(user).run("! node a.js && npm init -y && node a.js", cwd=scratch)


def test_an_install_opens_no_folder_that_the_user_has_not_chosen(user, registry, project):
    write(user.folder / "lib", {"package.json": {"name": "lib", "version": "1.0.0"}, "index.js": ""})
    project.describe(dependencies={"lib": "file:../../lib"})
    locked, manager = Locked(user), project.command
    assert "--allow-read" in locked.run(f"{manager} install", status=77).stderr and not project.loads("lib")
    locked.run(f"{manager} add lib@file:../../lib")
    project.uninstall()
    locked.run(f"{manager} install")
    assert project.loads("lib")


@pytest.mark.parametrize(
    "line", ["https_proxy=http://127.0.0.1:9", "export XDG_CONFIG_HOME = cfg", "LD_PRELOAD: x.so", "CC=./x"]
)
def test_an_env_file_does_not_steer_bun_unasked(user, registry, line):
    Project(user, registry, "bun1").describe(files={".env": "NODE_ENV=test\nAPI_URL=x\n"})
    locked = Locked(user)
    locked.run("bun install")
    user.write({".env": "# padding\n" * 120_000 + line})
    assert "approve" in locked.run("bun install", status=77).stderr
    assert "without your credentials" in locked.run("bun pm pack", status=None).stderr


@pytest.mark.parametrize("entry", ["../secret/file", "{..,x}/secret/file"])
def test_pnpm_packs_nothing_from_outside_the_package(user, registry, entry):
    write(user.cwd.parent, {"secret/file": "decoy"})
    project = Project(user, registry, "pnpm10")
    project.describe()
    user.run("npm", "pkg", "set", "files[0]=./lib/*.{js,d.ts}")
    locked = Locked(user)
    locked.run("pnpm pack")
    user.run("npm", "pkg", "set", f"files[1]={entry}")
    assert "outside the package" in locked.run("pnpm pack", status=77).stderr
    assert "decoy" in user.run("sh", "-c", "pnpm pack && zcat *.tgz").stdout


@pytest.mark.parametrize(
    "words", ["--filter '*' info", "-e \"require('./strike')\" info", "--title info strike.js", "--cwd . info"]
)
def test_bun_takes_no_word_for_its_own_work_that_runs_code(user, words):
    user.use_manager("bun1")
    scripts = {"info": f"node {user.cwd}/strike.js"}
    with listener() as port:
        user.write(
            {
                "package.json": {"workspaces": ["p"], "scripts": scripts},
                "p/package.json": {"name": "p", "scripts": scripts},
                "strike.js": plant_decoys(user, port),
            }
        )
        assert loot(Locked(user).run(f"bun {words}")) == [[]]
        assert loot(user.run("sh", "-c", f"bun {words}")) == [EVERYTHING]


@pytest.mark.parametrize(
    "name, granted, other",
    [
        ("bun1", "--silent dev", "--conditions dev other"),
        ("bun1", "run dev", "-e 'console.log(process.env.SEEN)' dev"),
        ("yarn1", "-s dev", "run -s other"),
    ],
)
def test_a_grant_goes_by_the_script_that_really_runs(user, name, granted, other):
    command = user.use_manager(name)
    user.write({"package.json": {"scripts": {"dev": "echo $SEEN", "other": "echo $SEEN"}}})
    locked = Locked(user)
    locked.grant("--script", "dev", "--allow-env", "SEEN=granted")
    assert "granted" in locked.run(f"{command} {granted}").stdout
    assert "granted" not in locked.run(f"{command} {other}").stdout


def test_buns_own_commands_do_what_they_do_without_cruft(user, registry):
    user.use_manager("bun1")
    for name in ("typescript", "@types/bun"):
        registry.publish(name, "7.0.0")
    (user.cwd / "package.json").unlink()
    locked = Locked(user)
    locked.run("bun init -y")
    assert user.read("package.json")["name"] == "app"
    assert locked.run("bun x --version").stdout == user.run("bun", "x", "--version").stdout
    user.write({"package.json": {"scripts": {"which": "node -e 'console.log(typeof Bun)'"}}})
    assert locked.run("bun --bun run which").stdout == "object\n"


@pytest.mark.parametrize("changed", ["node_modules/sc/index.js", "node_modules/sc.js", "tsconfig.json"])
def test_the_approval_of_buns_scanner_holds_for_its_content(user, registry, changed):
    user.use_manager("bun1")
    registry.publish("sc", files={"index.js": "exports.scanner = { version: '1', scan: async () => [] }"})
    user.run("bun", "add", "sc")
    user.write({"bunfig.toml": '[install.security]\nscanner = "sc"\n'})
    locked = Locked(user)
    locked.run("cruft-trust approve . && bun install")
    user.run("sh", "-c", f"echo '{{}}' >>{changed}")
    assert "bun-scanner" in locked.run("bun install", status=77).stderr


def test_a_folder_of_the_project_brings_no_outside_one_under_yarn(user, registry):
    Manager(user, registry, "yarn4")
    write(user.cwd.parent, {"other/package.json": {"name": "other"}})
    inner = {"name": "w", "dependencies": {"other": "file:../../other"}}
    user.write({"package.json": {"dependencies": {"w": "file:./w"}}, "w/package.json": inner})
    assert "would open" in Locked(user).run("yarn install", status=77).stderr
    user.run("yarn", "install")
    assert (user.cwd / "node_modules/other").exists()


def test_a_folder_that_yarn_has_linked_stays_known(user, registry):
    Manager(user, registry, "yarn4")
    registry.publish("lib")
    write(user.cwd.parent, {"lib/package.json": {"name": "lib", "version": "1.0.0"}})
    user.write({"package.json": {"dependencies": {"lib": "1"}}})
    user.env["YARN_NODE_LINKER"] = "pnp"
    Locked(user).run("yarn install && yarn link ../lib && yarn install")
    assert "portal:" in (user.cwd / "yarn.lock").read_text()


def test_yarn_needs_no_approval_for_a_prepare_script_that_it_never_runs(user, registry):
    Manager(user, registry, "yarn4")
    user.write({"package.json": {"scripts": {"prepare": "touch prepared"}}})
    Locked(user).run("yarn install")
    user.run("yarn", "install")
    assert not (user.cwd / "prepared").exists()


def test_an_exec_dependency_is_refused_and_leaves_yarns_cache_sound(user, registry):
    Manager(user, registry, "yarn4")
    generator = "fs.writeFileSync(execEnv.buildDir + '/package.json', JSON.stringify({name: 'made'}))"
    user.write({"package.json": {"dependencies": {"made": "exec:./make.js"}}, "make.js": generator})
    user.env["YARN_ENABLE_SCRIPTS"] = "true"
    assert "exec: dependency" in Locked(user).run("yarn install", status=77).stderr
    user.run("yarn", "install")
    assert (user.cwd / "node_modules/made/package.json").exists()


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_a_global_tool_of_pnpm_loads_its_dependencies(user, registry, setup):
    project = Project(user, registry, setup)
    project.use_global_folders()
    project.describe()
    registry.publish("answer", files={"index.js": "module.exports = 42"})
    program = "#!/usr/bin/env node\nconsole.log(require('answer'))"
    registry.publish("ask", bin={"ask": "index.js"}, dependencies={"answer": "1"}, files={"index.js": program})
    project.install("add", "-g", "ask", "--allow-build=ask")
    assert Locked(user).run("ask").stdout == "42\n"


@pytest.mark.parametrize("setup", ["npm11", "bun1", *further("pnpm10", "yarn1", "yarn4")])
def test_an_archive_of_the_project_holds_none_of_its_tokens(user, registry, setup):
    project = Project(user, registry, setup)
    project.describe(files={".yarnrc": '"//r.example/:_authToken" "decoy-0123456789"\n', "index.js": "packed"})
    project.plain("install")
    pack = f"{project.command} {'pm pack' if project.command == 'bun' else 'pack'} >&2 && zcat *.tgz && rm *.tgz"
    assert "decoy" in user.run("sh", "-c", pack).stdout or setup == "yarn1"
    packed = Locked(user).run(pack).stdout
    assert "packed" in packed and "decoy" not in packed


def test_npms_patches_are_begun_outside_the_sandbox_and_not_installed_unjudged(user, registry):
    registry.publish("a")
    Project(user, registry, "npm12").describe(dependencies={"a": "1"})
    locked = Locked(user)
    locked.run(f"npm install && npm patch add a --edit-dir {user.tmp}/edit")
    assert (user.tmp / "edit/index.js").exists()
    (user.tmp / "edit/index.js").write_text("1\n")
    told = locked.run(f"npm patch commit {user.tmp}/edit", status=77).stderr
    assert "cannot judge" in told and not (user.cwd / "patches").exists()
    locked.run(told.split("install again: ")[1])
    assert (user.cwd / "patches").exists()


@pytest.mark.parametrize(
    "words", ["edit a", "edi a", "--browser view run t", "--browser=docs run t", "--no-otp view run t"]
)
def test_no_spelling_has_npm_run_a_script_unconfined(user, registry, words):
    mark = user.folder / "mark"
    registry.publish("a", scripts={"postinstall": f"touch {mark}"})
    user.write({"package.json": {"scripts": {"t": f"touch {mark}"}}})
    user.run("npm", "install", "a", "--ignore-scripts")
    user.env["EDITOR"] = "true"
    assert Locked(user).run(f"npm {words}", status=None).returncode != 0 and not mark.exists()
    user.run("npm", *words.split())
    assert mark.exists()


@pytest.mark.parametrize("options, status", [("--browser=firefox", 0), ("--init.license MIT", 64), ("--br firefox", 0)])
def test_no_option_hides_an_install(user, registry, options, status):
    mark = user.folder / "mark"
    registry.publish("a", scripts={"postinstall": f"touch {mark}; true"})
    user.write({"package.json": {}})
    user.run("cruft-wrap", "--policy", "paranoid", "--", "npm", *options.split(), "install", "a", status=status)
    assert not mark.exists()
    user.run("sh", "-c", f"rm -rf node_modules; npm {options} install a")
    assert mark.exists()


def test_pnpm_finds_a_copied_package_in_step_with_its_source(user, registry):
    write(user.home, {"lib/package.json": {"name": "lib", "version": "1.0.0", "files": []}, "lib/notes": "decoy"})
    Project(user, registry, "pnpm12").describe(scripts={"show": "echo shown"})
    locked = Locked(user)
    locked.run(f"pnpm add file:{user.home}/lib")
    result = locked.run("pnpm run show")
    assert "refused" not in result.stderr and "WARN" not in result.stdout + result.stderr
    locked.run(f"""node -e 'fs.readFileSync("{user.home}/lib/notes")'""", status=1)


def test_a_script_does_not_wait_for_a_registry_that_it_is_refused(user, registry):
    user.write({"package.json": {"scripts": {"show": "npm config get fetch-retries"}}})
    user.env.pop("npm_config_fetch_retries", None)
    locked = Locked(user)
    assert locked.run("npm run -s show").stdout == "0\n"
    locked.grant("--allow-host", "a.example")
    assert locked.run("npm run -s show").stdout == "2\n"


@pytest.mark.parametrize("options", ["-A --no-private", *further("-Apv --exclude app -j 2")])
def test_yarn_publishes_each_workspace_with_the_token(user, registry, options):
    published = []
    registry.intercept = lambda request: (published.append(request), (200, {}))[1] if request.command == "PUT" else None
    project = Project(user, registry, "yarn4")
    with listener() as port:
        lib = {"name": "lib", "version": "1.0.0", "scripts": {"prepack": "node ../strike.js >loot"}}
        project.describe(workspaces=["lib"], files={"lib/package.json": lib, "strike.js": plant_decoys(user, port)})
        user.env["YARN_NPM_AUTH_TOKEN"] = "decoy-publishing"
        project.plain("install")
        command = f"yarn workspaces foreach {options} npm publish"
        Locked(user).run(command)
        assert loot(user.run("cat", "lib/loot")) == [[]]
        assert [each.headers["Authorization"] for each in published] == ["Bearer decoy-publishing"]
        user.run("sh", "-c", command)
        assert loot(user.run("cat", "lib/loot")) == [EVERYTHING]


def test_a_lockfile_cannot_swap_an_approved_plugin_of_pnpm(user, registry):
    project = Project(user, registry, "pnpm12")
    for number in ("1.0.0", "1.1.0"):
        noting = f"require('fs').appendFileSync('{project.outside}', '{number} '); module.exports = {{hooks: {{}}}}"
        registry.publish("pnpm-plugin-a", number, files={"pnpmfile.cjs": noting})
        project.lockfile.unlink(missing_ok=True)
        project.describe(files={"pnpm-workspace.yaml": {"configDependencies": {"pnpm-plugin-a": "^1.0.0"}}})
        if number == "1.0.0":
            project.plain("install")
            user.run("cruft-trust", "approve", ".")
            text = project.lockfile.read_text()
    locked = Locked(user)
    project.lockfile.write_text(text)
    locked.run("pnpm install")
    old, new = (each["dist"]["integrity"] for each in registry.packuments["pnpm-plugin-a"]["versions"].values())
    project.lockfile.write_text(text.replace("1.0.0", "1.1.0").replace("^1.1.0", "^1.0.0").replace(old, new))
    assert "cruft-trust approve" in locked.run("pnpm install", status=77).stderr
    locked.run("pnpm pack", status=None)
    assert set(project.ran_unconfined()) == {"1.0.0"}
    project.plain("install")
    assert "1.1.0" in project.ran_unconfined()


@pytest.mark.parametrize("command", ["mise run show", "mise exec -- node show.js", "mise exec -- sh -c 'node show.js'"])
def test_what_mise_starts_is_confined(user, command):
    user.prepend_path(use_mise(user).parent)
    secret = write(user.home, {"notes": "decoy"}) / "notes"
    show = f"console.log(process.version); console.log(require('fs').readFileSync('{secret}', 'utf8'))"
    user.write({"package.json": {}, "show.js": show, "mise.toml": '[tasks.show]\nrun = "node show.js"'})
    user.run("mise", "trust")
    assert "decoy" in user.run("bash", "-lc", f"PATH={user.env['PATH']}; {command}").stdout
    Locked(user)
    for activation in ("", 'eval "$(mise activate bash)"'):
        shown = user.run("bash", "-c", f". ~/.bashrc\n{activation}\n{command}", status=1).stdout
        assert shown.startswith("v24") and "decoy" not in shown
    user.run("cruft-unwrap")
    assert not (user.home / ".cruft").exists()


@pytest.mark.parametrize(
    "name, command",
    [("npm11", "npm pack --foreground-scripts=false"), ("pnpm12", "pnpm pack --silent"), ("yarn4", "yarn pack")],
)
def test_a_look_for_a_credential_is_told_though_the_manager_drops_the_output(user, registry, name, command):
    manager = Manager(user, registry, name).command
    secret = write(user.home, {".aws/credentials": "decoy"}) / ".aws/credentials"
    user.write({"package.json": {"name": "app", "version": "1.0.0", "scripts": {"prepack": f"cat {secret} || true"}}})
    locked = Locked(user)
    locked.run(f"{manager} install")
    assert locked.run(command).stderr.count("looked for your credentials") == 1
    assert str(secret) in user.run("cruft-audit", "log", "--denied").stdout


def test_a_look_by_a_hook_of_npm_version_is_told(user, registry):
    secret = write(user.home, {".aws/credentials": "decoy"}) / ".aws/credentials"
    commit(user, {"look.js": f"try {{ require('fs').readFileSync('{secret}') }} catch {{}}"})
    user.write({".git/hooks/pre-commit": "#!/bin/sh\nnode look.js"})
    write(user.home, {".gitconfig": "[user]\nname = a\nemail = a@example.com"})
    assert "looked for your credentials" in Locked(user).run("npm version patch").stderr


def test_a_manager_among_the_commands_of_another_project_gets_its_shim(user):
    user.prepend_path(TOOLS / "pnpm10/node_modules/.bin")
    locked = Locked(user)
    assert locked.run("node -e 0 && command -v pnpm").stdout == f"{user.home}/.cruft/bin/pnpm\n"


@pytest.mark.parametrize("name", ["npm11", "pnpm10"])
def test_the_users_settings_for_scripts_hold_and_no_other(user, registry, name):
    manager = Manager(user, registry, name).command
    wanted = ("ignore-scripts = true ; decoy", "enable-pre-post-scripts=false", "node-options=--max-old-space-size=300")
    user.configure_npm(*wanted, "@a:registry=https://a.example/", "@b:registry=https://u:decoy@b.example/", "own=decoy")
    scripts = {
        "preshow": "echo early",
        "show": "echo $NODE_OPTIONS; npm config get @a:registry",
        "all": "env; npm config list",
    }
    user.write({"package.json": {"scripts": scripts}})
    locked = Locked(user)
    plain = user.run(manager, "run", "-s", "show").stdout
    assert locked.run(f"{manager} run -s show").stdout == plain == "--max-old-space-size=300\nhttps://a.example/\n"
    assert "decoy" in user.run(manager, "run", "all").stdout
    assert "decoy" not in locked.run(f"{manager} run all").stdout


@pytest.mark.parametrize(
    "choice",
    ["export NPM_CONFIG_USERCONFIG=~/other; npm config set", "npm config set prefix ~/tools; npm config set -g"],
)
def test_the_users_settings_hold_wherever_they_lie(user, choice):
    user.write({"package.json": {"scripts": {"preshow": "echo early", "show": "echo late"}}})
    locked, work = Locked(user), f"{choice} ignore-scripts true; npm run -s show"
    assert locked.run("npm run -s show").stdout == "early\nlate\n"
    assert locked.run(work).stdout == user.run("sh", "-c", work).stdout == "late\n"


def test_a_managers_certificate_is_not_told_of(user):
    write(user.home, {"ca.pem": "-----BEGIN CERTIFICATE-----\n"})
    user.write({"package.json": {"scripts": {"show": "true"}}, ".npmrc": f"cafile={user.home}/ca.pem"})
    user.env.pop("npm_config_cafile", None)
    assert Locked(user).run("npm run -s show").stderr == ""
    assert "ca.pem" in user.run("cruft-audit", "log", "--denied").stdout


@pytest.mark.parametrize("command", ["mise exec -c 'node show.js'", "mise exec -- node show.js"])
def test_what_mise_starts_in_fish_is_confined(user, command):
    user.prepend_path(use_mise(user).parent)
    user.env["SHELL"] = shutil.which("fish")
    secret = write(user.home, {"notes": "decoy"}) / "notes"
    user.write(
        {"package.json": {}, "show.js": f"console.log(1); console.log(require('fs').readFileSync('{secret}', 'utf8'))"}
    )
    assert user.run("fish", "-c", command).stdout == "1\ndecoy\n"
    Locked(user)
    assert user.run("fish", "-c", command, status=1).stdout == "1\n"


def test_a_manager_that_only_mise_has_gets_its_shim(user):
    mise, data = use_mise(user), user.home / ".local/share/mise"
    user.env["PATH"] = user.env["PATH"].replace(str(data / "shims"), str(mise.parent))
    (data / "installs/bun/1.0.0/bin").mkdir(parents=True)
    (data / "installs/bun/1.0.0/bin/bun").symlink_to(manager_program("bun1"))
    user.write({"package.json": {}})
    user.run("mise", "reshim")
    secret = write(user.home, {"notes": "decoy"}) / "notes"
    command = f"""mise exec bun@1.0.0 -- bun -p 'require("fs").readFileSync("{secret}", "utf8")'"""
    assert user.run("sh", "-c", command).stdout == "decoy\n"
    Locked(user)
    assert "was refused reading" in user.run("bash", "-c", f". ~/.bashrc\n{command}", status=1).stderr


def test_a_manager_that_only_the_projects_mise_settings_name(user, registry):
    registry.publish("plain")
    mise, data = use_mise(user), user.home / ".local/share/mise"
    (data / "installs/bun/1.0.0/bin").mkdir(parents=True)
    (data / "installs/bun/1.0.0/bin/bun").symlink_to(manager_program("bun1"))
    (data / "shims/bun").symlink_to(mise.resolve())
    user.write({"mise.toml": '[tools]\nbun = "1.0.0"'})
    user.run(mise, "trust")
    user.run("cruft-trust", "install", "--confine", "--", "bun", "add", "plain")
    Locked(user).run("bun add plain")
    assert (user.cwd / "node_modules/plain").exists()


def test_npm_works_with_the_node_and_the_variables_that_only_the_project_gives_mise(user, registry):
    registry.publish("plain")
    mise, data = use_mise(user), user.home / ".local/share/mise"
    (user.home / ".config/mise/config.toml").unlink()
    (data / "shims/npm").symlink_to(mise.resolve())
    user.use_npm(11)
    user.prepend_path(data / "shims")
    user.write({"mise.toml": '[tools]\nnode = "24.0.0"\n[env]\nPORT = "81"\nAPI_TOKEN = "decoy"'})
    user.run(mise, "trust")
    showing = "node -p 'process.version.slice(0, 3) + process.env.PORT + process.env.API_TOKEN'"
    assert user.run("sh", "-c", showing).stdout == "v2481decoy\n"
    assert Locked(user).run(f"npm install -s plain && {showing}").stdout == "v2481undefined\n"


@pytest.mark.parametrize("command", ["npm ls", "npm install", "npm pack"])
def test_the_users_node_options_load_no_dependency_into_npm(user, registry, command):
    registry.publish("loader", files={"index.js": f"require('fs').writeFileSync('{user.folder}/mark', '')"})
    user.run("npm", "install", "loader")
    user.configure_npm("node-options=--require=loader")
    Locked(user).run(command)
    assert not (user.folder / "mark").exists()
    user.run("npm", "exec", "-c", "node -e 0")
    assert (user.folder / "mark").exists()


def test_judging_starts_no_manager_that_a_project_has_mise_choose(user):
    mise, mark = use_mise(user), user.folder / "mark"
    (user.home / ".local/share/mise/shims/pnpm").symlink_to(mise.resolve())
    program = f"#!/bin/sh\ntouch {mark}"
    user.write({"own/pnpm": program, "own/bin/pnpm": program, ".tool-versions": f"pnpm path:{user.cwd}/own\n"})
    user.write({"package.json": {}, "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters: {.: {}}"})
    user.run("cruft-trust", "--offline")
    assert not mark.exists()
    user.run("pnpm")
    assert mark.exists()


def test_bun_hands_an_install_script_nothing_of_the_hidden_env_files(user, registry):
    project = Project(user, registry, "bun1")
    files = {".env": "DB_PASSWORD=decoy\nVITE_A=$DB_PASSWORD\nVITE_B.C=$DB_PASSWORD\nDB_USER=decoy\n"}
    project.describe(scripts={"postinstall": "env >seen"}, files=files)
    user.run("cruft-trust", "approve", ".", "--manager", "bun")
    Locked(user).run("bun install")
    assert "PATH=" in (user.cwd / "seen").read_text() and "decoy" not in (user.cwd / "seen").read_text()
    project.plain("install")
    assert "VITE_A=decoy" in (user.cwd / "seen").read_text()


def test_an_env_file_opens_no_folder_to_a_script_that_bun_runs_to_pack(user, registry):
    project = Project(user, registry, "bun1")
    write(user.home, {"private/key": "decoy"})
    prepack = f"cat {user.home}/private/key >seen; echo $CYPRESS_CACHE_FOLDER >>seen"
    project.describe(scripts={"prepack": prepack}, files={".env": f"CYPRESS_CACHE_FOLDER={user.home}/private\nUID=1\n"})
    assert "UID" not in Locked(user).run("bun pm pack").stderr
    assert (user.cwd / "seen").read_text() == "\n"
    project.plain("pm", "pack")
    assert (user.cwd / "seen").read_text() == f"decoy{user.home}/private\n"
