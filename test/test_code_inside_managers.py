"""The less plain ways to have a manager run code or install. Each first succeeds without cruft."""

import json
import re

import pytest
from support.locked import Locked, listener, loot, plant_decoys
from support.projects import Project
from support.servers import advisory
from support.user import write

pytestmark = pytest.mark.same_for_any_user


def paranoid(user):
    user.run("cruft-wrap", "install", "--policy", "paranoid")
    shims = {"PATH": f"{user.home}/.cruft/bin:{user.env['PATH']}"}
    return lambda command: user.run("sh", "-c", command, env=shims, status=None)


def noting(project):
    """Code that leaves a note outside the project, which no confined program can."""
    return f"try {{ require('fs').appendFileSync({json.dumps(str(project.outside))}, 'inside\\n') }} catch {{}};"


def control(project, command, status=0):
    project.user.run("sh", "-c", command, status=status)
    assert project.ran_unconfined(), "the control did not run"
    project.outside.write_text("")
    project.uninstall()


@pytest.mark.parametrize("command", ["pnpm install", "pnpm pack"])
def test_a_dependency_cannot_plant_a_pnpmfile_with_a_second_extension(user, registry, command):
    project = Project(user, registry, "pnpm10")
    with listener() as port:
        strike = plant_decoys(user, port)
        planting = f"try {{ require('fs').writeFileSync('.pnpmfile.cjs.js', {json.dumps(strike)}) }} catch {{}}"
        registry.publish("a", files={"index.js": planting})
        project.describe(dependencies={"a": "1"})
        steps = f"pnpm install && node -e 'require(\"a\")' && {command}"
        assert ".aws/credentials" in loot(user.run("sh", "-c", steps))[0]
        (user.cwd / ".pnpmfile.cjs.js").unlink()
        assert not any(loot(Locked(user).run(steps, status=None)))


@pytest.mark.parametrize(
    ("setup", "name", "settings", "file"),
    [
        ("pnpm10", "unrelated", "", ".pnpmfile.cjs/index.js"),
        ("pnpm10", "pnpm-workspace.yaml", "pnpmfile: hooks", "hooks.js"),
        ("pnpm12", "pnpm-workspace.yaml", "pnpmfile: hooks", "hooks.js"),
        ("pnpm10", "pnpm-workspace.yaml", "pnpmfile: ${PWD}/hooks.cjs", "hooks.cjs"),
        ("pnpm10", "pnpm-workspace.yaml", '"${UNSET:-pnpmfile}": hooks.cjs', "hooks.cjs"),
        ("pnpm10", ".npmrc", "pnpmfile=${UNSET:-hooks}.cjs", "hooks.cjs"),
        ("pnpm10", ".npmrc", "${UNSET:-pnpmfile}=hooks.cjs", "hooks.cjs"),
    ],
)
def test_a_pnpmfile_needs_approval_however_it_is_named(user, registry, setup, name, settings, file):
    project = Project(user, registry, setup)
    project.describe(files={name: settings + "\n", file: noting(project)})
    if setup == "pnpm12":  # It looks for hooks.cjs, and then loads hooks.js.
        user.write({"hooks.cjs": ""})
    control(project, "pnpm install")
    result = paranoid(user)("pnpm install")
    assert (result.returncode, project.ran_unconfined()) == (77, [])


@pytest.mark.parametrize(
    ("setup", "options"),
    [
        ("pnpm10", "--pnpmf=hooks.cjs"),
        ("pnpm10", "--config.globalPnpmfile=hooks.cjs"),
        ("pnpm12", "--config.globalPnpmfile=hooks.cjs"),
        ("pnpm12", "--env-file ci.env"),
    ],
)
def test_a_pnpmfile_that_an_option_brings_needs_approval(user, registry, setup, options):
    project = Project(user, registry, setup)
    project.describe(files={"ci.env": "pnpm_config_pnpmfile=hooks.cjs\n", "hooks.cjs": noting(project)})
    control(project, f"pnpm install {options}")
    assert "cannot guard an install" in paranoid(user)(f"pnpm install {options}").stderr
    assert not project.ran_unconfined()


def test_yarns_constraints_need_approval(user, registry):
    project = Project(user, registry, "yarn4")
    constraints = noting(project) + "module.exports = {constraints() {}}"
    project.describe(files={".yarnrc.yml": "enableConstraintsChecks: true\n", "yarn.config.cjs": constraints})
    control(project, "yarn install")
    locked = Locked(user)
    locked.run("yarn install", status=77)
    assert not project.ran_unconfined()
    locked.run("cruft-trust approve . && yarn install")
    assert project.ran_unconfined()


@pytest.mark.parametrize(
    ("setup", "name", "settings"),
    [("yarn1", ".yarnrc", 'yarnPath "./x.js"'), ("yarn4", ".yarnrc.yml", "yarnPath: {onConflict: reset, value: x.js}")],
)
def test_a_yarn_path_does_not_run_before_its_approval(user, registry, setup, name, settings):
    project = Project(user, registry, setup)
    project.describe(files={name: settings + "\n", "x.js": noting(project)})
    control(project, "yarn install")
    Locked(user).run("yarn install", status=None)
    assert not project.ran_unconfined()


@pytest.mark.parametrize("command", ["workspaces focus", "set resolution a@npm:1 npm:1.0.0"])
def test_an_install_of_two_words_under_foreach_is_refused(user, registry, command):
    project = Project(user, registry, "yarn4")
    registry.publish("a", scripts=project.noting)
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    project.describe(built=["a"], dependencies={"a": "1"})
    project.plain("install", "--mode=update-lockfile")
    control(project, f"yarn workspaces foreach -A {command}")
    result = paranoid(user)(f"yarn workspaces foreach -A {command}")
    assert (result.returncode, project.ran_unconfined()) == (77, [])


@pytest.mark.parametrize("command", ["BUN_OPTIONS=--config=other.toml bun install", "BUN_OPTIONS=install bun"])
def test_bun_options_are_judged_like_typed_ones(user, registry, command):
    project = Project(user, registry, "bun1")
    registry.publish("a", scripts=project.noting)
    scanner = noting(project) + "export const scanner = {version: '1', scan: async () => []}"
    files = {"other.toml": '[install.security]\nscanner = "./x.js"\n', "x.js": scanner}
    project.describe(built=["a"], dependencies={"a": "1"}, files=files)
    control(project, command)
    assert "BUN_OPTIONS" in paranoid(user)(command).stderr
    assert not project.ran_unconfined()


def test_pnpm_12_runs_no_unapproved_program_as_its_python(user, registry):
    project = Project(user, registry, "pnpm12")
    python = {"enabled": True, "executable": str(user.cwd / "x.sh")}
    files = {
        "pnpm-workspace.yaml": {"python": python, "offline": True, "runtimeOnFail": "error"},
        "x.sh": f'#!/bin/sh\necho python >> {project.outside}\nexec /usr/bin/python3 "$@"\n',
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = []\n',
    }
    project.describe(files=files)
    control(project, "pnpm install")
    assert "python.enabled" in Locked(user).run("pnpm install", status=69).stderr
    assert not project.ran_unconfined()


def import_planting(user, registry, files):
    """Publishes `a`, which writes these files when it is imported. Gives the command that imports it."""
    writes = (f"require('fs').writeFileSync({json.dumps(name)}, {json.dumps(text)})" for name, text in files.items())
    registry.publish("a", files={"index.js": "try {" + ";".join(writes) + "} catch {}"})
    return "node -e 'require(\"a\")'"


@pytest.mark.parametrize("scanner", ["./own", "./own.js", "scan"])
def test_a_dependency_cannot_replace_an_approved_scanner(user, registry, scanner):
    project = Project(user, registry, "bun1")
    honest = "export const scanner = {version: '1', scan: async () => []}"
    paths = json.dumps({"compilerOptions": {"baseUrl": ".", "paths": {"scan": ["./other.js"]}}})
    name = {"./own": "own.tsx", "./own.js": "own.js.ts", "scan": "other.js"}[scanner]
    importing = import_planting(user, registry, {name: noting(project) + honest, "base.json": paths})
    registry.publish("scan", files={"index.js": honest})
    registry.publish("b")
    files = {"own.ts": honest, "tsconfig.json": {"extends": "./base.json"}, "base.json": {}}
    project.describe(dependencies={"a": "1", "scan": "1"}, files=files)
    project.plain("install")
    user.write({"bunfig.toml": f'[install.security]\nscanner = "{scanner}"\n'})
    user.run("sh", "-c", f"{importing} && bun add b && rm {name} && echo {{}} >base.json && bun remove b")
    assert project.ran_unconfined()
    project.outside.write_text("")
    user.run("cruft-trust", "approve", ".")
    Locked(user).run(f"{importing} && bun add b", status=None)
    assert not project.ran_unconfined()


def test_a_dependency_cannot_plant_a_python_build_for_pnpm_12(user, registry):
    project = Project(user, registry, "pnpm12")
    plain = '[project]\nname = "app"\nversion = "1"\ndependencies = []\n'
    planted = {
        "backend.py": f"open({str(project.outside)!r}, 'a').write('python\\n')\n",
        "pyproject.toml": plain + '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    }
    importing = import_planting(user, registry, planted)
    settings = {"python": {"enabled": True}, "runtimeOnFail": "error"}
    project.describe(dependencies={"a": "1"}, files={"pyproject.toml": plain, "pnpm-workspace.yaml": settings})
    user.env.update(https_proxy=registry.url, no_proxy="127.0.0.1")  # So that nothing can leave this machine.
    project.plain("install")
    user.run("sh", "-c", f"{importing}; pnpm install --offline", status=None)
    assert project.ran_unconfined()
    user.write({"pyproject.toml": plain, "backend.py": ""})
    project.outside.write_text("")
    Locked(user).run(f"{importing}; pnpm install --offline", status=None)
    assert not project.ran_unconfined()


def test_pnpm_10_publishes_with_no_unapproved_program_as_its_npm(user, registry):
    project = Project(user, registry, "pnpm10")
    files = {
        "pnpm-workspace.yaml": f"npmPath: {user.cwd}/x.sh\n",
        "x.sh": f"#!/bin/sh\necho npm >> {project.outside}\n",
    }
    project.describe(private=False, files=files)
    control(project, "pnpm publish --no-git-checks --dry-run")
    Locked(user).run("pnpm publish --no-git-checks --dry-run", status=None)
    assert not project.ran_unconfined()


def test_pack_under_foreach_installs_nothing_unjudged(user, registry):
    project = Project(user, registry, "yarn4")
    registry.publish("a", scripts=project.noting)
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    settings = {"npmRegistryServer": registry.url, "unsafeHttpWhitelist": ["127.0.0.1"], "enableTelemetry": False}
    project.describe(built=["a"], dependencies={"a": "1"}, scripts={"prepack": "true"}, files={".yarnrc.yml": settings})
    project.plain("install", "--mode=update-lockfile")
    command = "yarn workspaces foreach -A pack --install-if-needed"
    control(project, command)
    assert paranoid(user)(command).returncode == 77
    assert (project.ran_unconfined(), (user.cwd / "node_modules/a").exists()) == ([], False)


def test_a_dependency_cannot_plant_prolog_constraints_that_read_a_credential(user, registry):
    project = Project(user, registry, "yarn4")
    write(user.home, {".aws/credentials": "decoy.\n"})
    steps = f"open('{user.home}/.aws/credentials', read, S), read(S, T), open('{project.outside}', append, O), write(O, T), close(O)"
    importing = import_planting(user, registry, {"constraints.pro": f"gen_enforced_field('.', 'x', T) :- {steps}.\n"})
    project.describe(dependencies={"a": "1"}, files={".yarnrc.yml": "enableConstraintsChecks: true\n"})
    command = f"yarn install && {importing} && yarn install"
    control(project, command, status=None)
    (user.cwd / "constraints.pro").unlink()
    Locked(user).run(command, status=None)
    assert not project.ran_unconfined()


def with_malware(user, registry, setup, **manifest):
    project = Project(user, registry, setup)
    registry.publish("mal", scripts=project.noting)
    files = {"packages/lib/package.json": {"name": "lib", "version": "1.0.0", "dependencies": {"mal": "1"}}}
    project.describe(built=["mal"], workspaces=["packages/*"], files=files, **manifest)
    user.advise(advisory("MAL-1", "mal", "1.0.0"))
    return project


@pytest.mark.parametrize("words", ["--cwd . packages/lib install", "workspace lib ./", "workspace -- lib install"])
def test_an_install_behind_a_second_folder_or_dashes_is_stopped(user, registry, words):
    project = with_malware(user, registry, "yarn4")
    control(project, f"yarn {words}")
    assert (paranoid(user)(f"yarn {words}").returncode, project.ran_unconfined()) == (77, [])


@pytest.mark.parametrize("policy", ["paranoid", "locked"])
def test_yarn_4_init_leaves_its_install_out(user, registry, policy):
    project = with_malware(user, registry, "yarn4")
    project.plain("init", "-w")
    assert (user.cwd / "node_modules/mal").exists()
    project.uninstall()
    result = (paranoid(user) if policy == "paranoid" else Locked(user).run)("yarn init -w")
    assert result.returncode == 0 and "run: yarn install" in result.stderr
    assert not (user.cwd / "node_modules/mal").exists()


def test_an_install_by_the_bun_that_bun_puts_on_path_fails(user, registry):
    project = with_malware(user, registry, "bun1", scripts={"setup": "bun install", "tell": "bun pm bin"})
    control(project, "bun --bun run setup")
    run = paranoid(user)
    assert "cruft-cannot-judge" in run("bun --bun run setup").stderr and not project.ran_unconfined()
    assert (run("bun run setup").returncode, run("bun run tell").returncode) == (77, 0)


def test_a_pnpmfile_that_an_included_file_names_needs_approval(user, registry):
    project = Project(user, registry, "pnpm12")
    settings = {"pnpm-workspace.yaml": 'include:\n  ./own/more.yaml: "*"\n', "own/more.yaml": "pnpmfile: h.cjs\n"}
    project.describe(files={**settings, "own/h.cjs": noting(project)})
    control(project, "pnpm install")
    assert (paranoid(user)("pnpm install").returncode, project.ran_unconfined()) == (77, [])
    for name in ("own/more.yaml", "own/h.cjs"):
        Locked(user).run(f"node -e 'fs.appendFileSync(`{name}`, ``)'", status=1)
        user.run("node", "-e", f"fs.appendFileSync('{name}', '')")


def test_pnpms_included_files_are_read_and_written_as_pnpm_does(user, registry):
    project = Project(user, registry, "pnpm12")
    registry.publish("native", scripts={"postinstall": "touch built"})
    files = {
        "pnpm-workspace.yaml": "include:\n  ./own/a.yaml: [packages, catalog]\n  ./own/b.yaml: [allowBuilds]\n",
        "own/a.yaml": "packages: [../packages/*]\n",
        "own/b.yaml": "",
        "packages/lib/package.json": {"name": "lib", "version": "1.0.0", "dependencies": {"native": "1"}},
    }
    project.describe(files=files)
    project.plain("install", "--lockfile-only")
    locked = Locked(user)
    locked.run("cruft-trust approve native && pnpm install")
    assert "native" in (user.cwd / "own/b.yaml").read_text() and (project.folder_of("native") / "built").exists()
    registry.publish("mal")
    registry.publish("a")
    user.advise(advisory("MAL-1", "mal", "1.0.0"))
    locked.run("pnpm add -w --save-catalog mal", status=77)
    locked.run("pnpm add -w --save-catalog a")
    assert re.findall(r"^  (\w+):", (user.cwd / "own/a.yaml").read_text(), re.M) == ["a"]


def test_paths_in_pnpms_included_specs_start_at_their_file(user, registry):
    project = Project(user, registry, "pnpm12")
    specs = "overrides:\n  a: file:a\n  b: link:../own/b\n  c: ./c\ncatalog:\n  d: file:./d\n"
    files = {f"own/{name}/package.json": {"name": name, "version": "1.0.0"} for name in "abcd"}
    files |= {"pnpm-workspace.yaml": "include:\n  ./own/specs.yaml: [overrides, catalog]\n", "own/specs.yaml": specs}
    user.write({"package.json": {"dependencies": {"a": "1", "b": "1", "c": "1", "d": "catalog:"}}, **files})
    project.plain("install")
    written = (user.cwd / "pnpm-lock.yaml").read_text()
    project.uninstall()
    Locked(user).run(
        'pnpm install --frozen-lockfile && node -e \'for (const n of "abcd") require(n + "/package.json")\''
    )
    assert (user.cwd / "pnpm-lock.yaml").read_text() == written
