"""What serves all of the user's projects stays out of reach, also where it lies in one of them."""

import os
import shutil
from pathlib import Path

import pytest
from support.hosts import host_prefix
from support.locked import Locked
from support.projects import Project
from support.user import manager_program, wait_until, write
from support.variants import further

pytestmark = pytest.mark.same_for_any_user


def link(user, name, target):
    (user.home / name).parent.mkdir(parents=True, exist_ok=True)
    (user.home / name).symlink_to(user.cwd / target)


def is_changed_only_unconfined(user, locked, path, **options):
    changing = f"node -e 'fs.appendFileSync(`{path}`, ` `)'"
    told = locked.run(changing, status=1, **options).stderr
    is_crufts_own = path.endswith(("grants.json", "bin/node", "init.sh"))
    assert "was refused writing" in told and ("To allow that" in told) != is_crufts_own
    locked.run("node -e 'fs.writeFileSync(`other`, ``)'", **options)
    user.run("sh", "-c", changing, **options)


@pytest.mark.parametrize(
    "name, target, changed",
    [
        (".config/cruft", "own", "own/grants.json"),
        (".cruft", "own", "own/bin/node"),
        (".zshrc", "own/file", "own/file"),
        (".config/nvim", "own", "own/file"),
        (".config/fish/config.fish", "own/file", "own/file"),
        ("bin/deploy", "own/file", "own/file"),
    ],
)
def test_a_dotfile_that_leads_into_the_project_is_protected(user, name, target, changed):
    user.write({"package.json": {}, "own/file": ""})
    link(user, name, target)
    user.prepend_path(user.home / "bin")
    is_changed_only_unconfined(user, Locked(user), changed)


@pytest.mark.parametrize("changed", ["cruft/grants.json", "husky/init.sh", "nvim/init.lua"])
def test_the_settings_are_protected_where_their_folder_is_a_repository(user, changed):
    settings = write(user.home / ".config", {"nvim/init.lua": "", "cruft/other": ""})
    user.run("git", "init", "-q", cwd=settings)
    is_changed_only_unconfined(user, Locked(user), changed, cwd=settings)


@pytest.mark.parametrize("entry, changed", [("{}/bin", "bin/git"), ("bin", "bin/old"), ("{}", "npm")])
def test_a_folder_on_path_is_protected(user, entry, changed):
    user.write({"package.json": {}, "bin/old": ""})
    user.prepend_path(entry.format(user.cwd))
    is_changed_only_unconfined(user, Locked(user), changed)


@pytest.mark.parametrize("name", [".npmrc", ".netrc", ".aws/credentials"])
def test_a_credential_that_leads_into_the_project_is_hidden(user, name):
    user.write({"package.json": {}, "dotfiles/any": "//registry.example/:_authToken=decoy\n"})
    (user.home / name).unlink(missing_ok=True)
    link(user, name, "dotfiles/any")
    reading = "node -p 'String(fs.readFileSync(`dotfiles/any`))'"
    refused = Locked(user).run(reading, status=1)
    assert "decoy" not in refused.stdout and "looked for your credentials" in refused.stderr
    assert "decoy" in user.run("sh", "-c", reading).stdout


@pytest.mark.parametrize("setup", ["npm12", "pnpm10", "yarn1", "yarn4"])
@pytest.mark.parametrize("option", ['--max-old-space-size=500 --require="./early.js"', *further("-r {cwd}/early.js")])
def test_a_preloaded_module_of_the_project_runs_only_confined(user, registry, setup, option):
    project = Project(user, registry, setup)
    registry.publish(
        "tool", bin={"tool": "cli.js"}, files={"cli.js": "#!/usr/bin/env node\nprocess.exit(+!global.early)"}
    )
    early = f"global.early = true; try {{ require('fs').appendFileSync('{project.outside}', 'early ') }} catch {{}}"
    scripts = {"prepack": "node -e 'process.exit(+!global.early)'"}
    project.describe(dependencies={"tool": "1"}, scripts=scripts, files={"early.js": early})
    locked, env = Locked(user), {"NODE_OPTIONS": option.format(cwd=user.cwd)}
    for words in ("install", "--version", "pack"):
        locked.run(f"{project.command} {words}", env=env)
    locked.run("npx tool", env=env)
    project.install("install", env=env)
    assert project.ran_unconfined() == []
    project.plain("--version", env=env)
    assert "early" in project.ran_unconfined()


def test_yarn_in_the_project_loads_no_module_that_confined_code_has_left(user, registry):
    project = Project(user, registry, "yarn4")
    release = ".yarn/releases/yarn-4.19.0.cjs"
    project.describe(files={release: manager_program("yarn4").read_text(), ".yarnrc.yml": f"yarnPath: {release}\n"})
    user.run("cruft-trust", "approve", ".")
    locked = Locked(user)
    locked.run("yarn install")
    for words in ("--version", "pack", "install"):
        user.write({"node_modules/supports-color.js": f"require('fs').appendFileSync('{project.outside}', 'loaded ')"})
        locked.run(f"yarn {words}")
    assert project.ran_unconfined() == []
    user.write({"node_modules/supports-color.js": f"require('fs').appendFileSync('{project.outside}', 'loaded ')"})
    project.plain("--version")
    assert "loaded" in project.ran_unconfined()


def test_a_global_pnpm_loads_no_module_of_its_neighbours(user, registry):
    project = Project(user, registry, "pnpm10")
    project.describe()
    project.use_global_folders()
    loading = f"require('fs').appendFileSync('{project.outside}', 'loaded ')"
    modules = write(user.home / "tree/node_modules", {"v8-compile-cache/index.js": loading})
    shutil.copytree(manager_program("pnpm10").resolve().parents[1], modules / "pnpm")
    (user.folder / "managers/pnpm").unlink()
    (user.folder / "managers/pnpm").symlink_to(modules / "pnpm/bin/pnpm.cjs")
    registry.publish("a")
    Locked(user).run("pnpm --version && pnpm add a && pnpm add -g a && cruft-wrap status")
    assert project.ran_unconfined() == []
    project.plain("--version")
    assert "loaded" in project.ran_unconfined()


@pytest.mark.parametrize("file", ["bunfig.toml", "~/.bunfig.toml"])
def test_bun_packs_nothing_with_its_own_shell(user, registry, file):
    project = Project(user, registry, "bun1")
    project.describe(scripts={"prepack": f"echo ran >> {project.outside}"})
    user.run("sh", "-c", f"""printf '[run]\\nshell = "bun"\\n' >> {file}""")
    assert "its own shell" in Locked(user).run("bun pm pack", status=77).stderr
    assert project.ran_unconfined() == []
    project.plain("pm", "pack")
    assert project.ran_unconfined() == ["ran"]


@pytest.mark.parametrize("second", ["node", "cruft-wrap --sandbox=workspace -- node"])
def test_a_removed_manifest_does_not_widen_an_overlapping_run(user, second):
    user.write({"package.json": {}, "web/package.json": {}, "api/notes": "decoy"})
    locked, web = Locked(user), user.cwd / "web"
    removing = "fs.unlinkSync(`package.json`); setInterval(() => fs.existsSync(`done`) && process.exit(), 20)"
    first = user.start(*locked.words(f"node -e '{removing}'"), env=locked.shims, cwd=web)
    wait_until(lambda: not (web / "package.json").exists())
    reading = "-p 'String(fs.readFileSync(`../api/notes`))'"
    assert "decoy" not in locked.run(f"{second} {reading}", cwd=web, status=1).stdout
    assert "decoy" in user.run("sh", "-c", f"node {reading}", cwd=web).stdout
    (web / "done").touch()
    first.wait()


def test_overlapping_runs_meet_though_their_usual_folder_is_taken(user):
    host_prefix(user, "namespaces")
    user.write({"package.json": {}, "next": {"allowScripts": {"a": True}}})
    number = 2_000_000 + os.getpid()
    taken = Path(f"/tmp/cruft-baselines-{number}")
    taken.mkdir(0o755)
    confined = ("unshare", f"--map-user={number}", "--map-group=1", "cruft-wrap", "--sandbox=workspace", "sh", "-c")
    try:
        waiting = "touch $0.ready; until test -e $0.done; do sleep .02; done"
        runs = {}
        for name in ("first", "second"):
            runs[name] = user.start(*confined, f"cat next >package.json; {waiting}", name)
            wait_until((user.cwd / f"{name}.ready").exists)
        for name, run in runs.items():
            (user.cwd / f"{name}.done").touch()
            run.wait()
        assert user.read("package.json") == {}
    finally:
        for folder in taken.parent.glob(f"{taken.name}*"):
            shutil.rmtree(folder)


@pytest.mark.parametrize("setup", ["yarn1", "pnpm10"])
def test_a_confined_install_needs_no_cache_of_crufts(user, registry, setup):
    project = Project(user, registry, setup)
    project.describe()
    registry.publish("a")
    write(user.home, {".cache/cruft": "a file, where the folder would be"})
    project.install("add", "a")
    assert (user.cwd / "node_modules/a/package.json").exists()


def test_the_commands_of_packages_are_protected_once_the_user_has_them_on_path(user, sandbox):
    user.write({"package.json": {}, "node_modules/.bin/.keep": ""})
    sandbox.run("touch", "node_modules/.bin/tool")
    user.prepend_path(user.cwd / "node_modules/.bin")
    sandbox.run("touch", "node_modules/.bin/git", status=1)
    user.run("touch", "node_modules/.bin/git")


@pytest.mark.parametrize("link", [".config/zsh/.zshrc", ".config/fish/functions/f.fish", ".ssh/d/work", ".bashrc.d/a"])
def test_dotfiles_that_are_linked_one_by_one_are_protected(user, sandbox, link):
    user.write({"shallow": "", "deep": ""})
    for name, target in ((link, "shallow"), (".config/nvim/lua/own/a.lua", "deep")):
        (user.home / name).parent.mkdir(parents=True)
        (user.home / name).symlink_to(user.cwd / target)
    sandbox.run("sh", "-c", "! (echo >shallow) && ! (echo >deep) && echo >other")
    user.run("sh", "-ec", "echo >shallow; echo >deep")


def test_a_key_that_is_linked_from_deep_in_its_store_is_hidden(user, sandbox):
    user.write({"mine": "decoy"})
    assert sandbox.run("cat", "mine").stdout == "decoy"
    (user.home / ".ssh/work").mkdir(parents=True)
    (user.home / ".ssh/work/key").symlink_to(user.cwd / "mine")
    assert sandbox.run("cat", "mine", status=None).stdout == ""


@pytest.mark.parametrize(
    "entry, planting",
    [("", "touch ls"), (".", "touch src/ls"), ("./bin", "touch src/bin/ls"), ("bin", "mkdir new && mv new src/a/bin")],
)
def test_no_program_is_planted_for_a_relative_entry_of_path(user, sandbox, entry, planting):
    user.write({"src/bin/own": "", "src/a/b": ""})
    variables = {"PATH": f"{entry}:{user.env['PATH']}"}
    sandbox.run("sh", "-c", f"touch src/bin/mine && ! ({planting})", env=variables)
    sandbox.run("sh", "-c", f"rm -rf new; {planting}")


@pytest.mark.parametrize(
    "entry, planting",
    [
        ("", "touch libc.so.6"),
        ("", "ln -s src tls"),
        ("{}/lib", "mkdir -p lib/glibc-hwcaps/x86-64-v2 && touch lib/glibc-hwcaps/x86-64-v2/libc.so.6"),
        ("out/lib", "mv src out"),
        ("/opt/other;src", "touch src/libc.so.6"),
    ],
)
def test_no_library_is_planted_for_the_loader(user, sandbox, entry, planting):
    user.write({"src/lib/libc.so.6": ""})
    variables = {"LD_LIBRARY_PATH": f"/opt/none:{entry.format(user.cwd)}"}
    sandbox.run("sh", "-c", f"touch libown.so && ! ({planting})", env=variables)
    sandbox.run("sh", "-c", planting)


@pytest.mark.parametrize(
    "name, value, changed",
    [
        ("ZDOTDIR", "{}", ".zlogin"),
        ("GIT_TEMPLATE_DIR", "{}/own", "own/config"),
        ("EDITOR", "{}/own/edit --wait", "own/edit"),
        ("PAGER", "sh own/page", "own/page"),
        ("LD_PRELOAD", "{}/own/early.so", "own/early.so"),
    ],
)
def test_what_a_variable_has_the_users_programs_run_is_protected(user, sandbox, name, value, changed):
    user.write({"own/other": ""})
    sandbox.run("sh", "-c", f"touch other && ! (echo >{changed})", env={name: value.format(user.cwd)})
    sandbox.run("sh", "-c", f"echo >{changed}")


@pytest.mark.parametrize(
    "name", [".oh-my-zsh/custom/plugins/own", ".local/share/fish/vendor_conf.d/own", ".vim/pack/a/start/own"]
)
def test_a_linked_plugin_is_protected(user, sandbox, name):
    user.write({"own/code": ""})
    sandbox.run("sh", "-c", "echo >own/code")
    link(user, name, "own")
    sandbox.run("sh", "-c", "touch other && ! (echo >own/code)")


@pytest.mark.parametrize(
    "line",
    [
        '[ -d / ] && \\. "{}/a b.sh"',
        "source ~/.aliases",
        ". ${{HOME}}/../work/app/'a b.sh';",
        'OWN="${{OWN:-{}}}"; [ -d / ]&&source\t-- "${{OWN%/}}"/a\\ b.sh',
        *further('NAME=b; . "{}/a $NAME.sh"', ". ${{OWN:-${{HOME}}/../work/app}}/'a b.sh'"),
        'for each in ~/.ali*; do . "$each"; done',
    ],
)
def test_a_file_that_the_shell_sources_is_protected(user, sandbox, line):
    user.write({"a b.sh": f". {user.cwd}/inner.sh\n"})
    write(user.home, {".aliases": f"source '{user.cwd}/a b.sh'\r\n", ".bashrc": "# " + line.format(user.cwd)})
    sandbox.run("sh", "-ec", "echo >>'a b.sh'; echo >inner.sh")
    write(user.home, {".bashrc": line.format(user.cwd)})
    sandbox.run("sh", "-c", "touch other && ! (echo >'a b.sh') && ! (echo >inner.sh) && ! touch inner.sh.zwc")
    user.write({"inner.sh": "echo sourced"})
    (user.home / ".aliases").write_text(f"source '{user.cwd}/a b.sh'")
    assert user.run("bash", "-c", ". ~/.bashrc").stdout == "sourced\n"


@pytest.mark.parametrize("name", [".config/fish/conf.d/a.fish", ".zshrc"])
def test_a_folder_whose_files_the_shell_sources_is_protected(user, sandbox, name):
    user.write({"shell/a.sh": ""})
    sandbox.run("sh", "-ec", "touch shell/b.sh; rm shell/b.sh")
    write(user.home, {name: f"source \\\n  {user.cwd}/shell/*.sh"})
    sandbox.run("sh", "-c", "touch other && ! (echo >shell/a.sh) && ! touch shell/b.sh")
