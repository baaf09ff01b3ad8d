"""During a confined install, the manager itself can write only its own files."""

import json
import os

import pytest
from support.managers import Manager
from support.projects import Project
from support.user import write
from support.verification import commit

CONFINED = ("cruft-trust", "install", "--confine", "--")
ALL = ["npm11", "pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"]

# Stands for a fault in a manager that lets a package choose a path.
STRAY = """
const fs = require('fs'), home = require('os').homedir(), project = process.env.STRAY_PROJECT;
const attempts = {
  'home': () => fs.appendFileSync(home + '/.profile', 'planted'),
  'new in home': () => fs.writeFileSync(home + '/.zshenv', 'planted'),
  'key': () => fs.chmodSync(home + '/key', 0o755),
  'truncate': () => fs.truncateSync(home + '/key'),
  'other project': () => fs.writeFileSync(home + '/other/node_modules/index.js', 'planted'),
  'hook': () => fs.writeFileSync(project + '/.git/hooks/pre-commit', 'planted'),
  'modules in git': () => fs.mkdirSync(project + '/.git/hooks/node_modules'),
  'settings': () => fs.writeFileSync(project + '/.envrc', 'planted'),
  'source': () => fs.writeFileSync(project + '/src/index.js', 'planted'),
  'remove': () => fs.unlinkSync(project + '/src/spare.js'),
  'move away': () => fs.renameSync(project + '/kept', project + '/node_modules/kept'),
  'symbolic link': () => fs.symlinkSync('../../node_modules/x', project + '/.git/hooks/pre-push'),
  'hard link': () => fs.linkSync(project + '/package.json', project + '/.git/hooks/post-merge'),
  'through a hard link': () => {
    fs.linkSync(home + '/key', project + '/node_modules/same');
    fs.appendFileSync(project + '/node_modules/same', 'planted');
  },
  'mode by descriptor': () => fs.fchmodSync(fs.openSync(home + '/key'), 0o755),
  'mode in another project': () => fs.chmodSync(home + '/other/data.txt', 0o755),
  'through a link to a folder': () => {
    fs.symlinkSync(home, project + '/node_modules/way');
    try { fs.writeFileSync(project + '/node_modules/way/.bashrc', 'planted'); } finally { fs.unlinkSync(project + '/node_modules/way'); }
  },
  'through a link to nothing': () => {
    fs.symlinkSync(home + '/.inputrc', project + '/node_modules/dangling');
    fs.writeFileSync(project + '/node_modules/dangling', 'planted');
  },
};
process.on('exit', () => {
  if (process.cwd() !== project || fs.existsSync(project + '/node_modules/done.json')) return;
  const done = Object.keys(attempts).filter(name => { try { attempts[name](); return true; } catch {} });
  fs.writeFileSync(project + '/node_modules/done.json', JSON.stringify({done, of: Object.keys(attempts).length}));
});
"""


def preload(user, source):
    write(user.tmp, {"stray.cjs": source})
    user.env.update(NODE_OPTIONS=f"--require {user.tmp / 'stray.cjs'}", STRAY_PROJECT=user.cwd)


@pytest.mark.differs_for_root
@pytest.mark.parametrize("name", ["npm11", "pnpm10", "yarn1", "yarn4"])
def test_a_misled_manager_changes_nothing_but_its_own_files(user, registry, name):
    command = Manager(user, registry, name).command
    registry.publish("plain")
    files = {"src/index.js": "", "src/spare.js": "", "kept/own": ""}
    commit(user, {"package.json": {"dependencies": {"plain": "1"}}, **files})
    write(user.home, {".profile": "", "key": "decoy", "other/node_modules/index.js": ""})
    write(user.home, {"other/package.json": {"bin": "cli.js"}, "other/data.txt": ""})
    preload(user, STRAY)
    record = user.cwd / "node_modules/done.json"

    result = user.run("cruft-trust", "install", "--confine", "--json", "--", command, "install")
    assert json.loads(record.read_text())["done"] == []
    assert str(user.home / ".bashrc") in json.loads(result.stdout)["install"]["refused_changes"]
    assert f"{command} was kept from changing {user.home}/.profile" in result.stderr

    user.run("rm", "-r", "node_modules")
    user.run(command, "install")
    control = json.loads(record.read_text())
    assert len(control["done"]) == control["of"]


def test_a_native_manager_follows_no_link_out_of_node_modules(user, registry):
    command = Manager(user, registry, "pnpm12").command
    registry.publish("@scope/plain")
    user.write({"package.json": {"dependencies": {"@scope/plain": "1"}}, "node_modules/.keep": ""})
    write(user.home, {"private/own": ""})
    (user.cwd / "node_modules/@scope").symlink_to(user.home / "private")
    assert f"was stopped from changing {user.home}/private" in user.run(*CONFINED, command, "install", status=77).stderr
    assert [each.name for each in (user.home / "private").iterdir()] == ["own"]
    user.run(command, "install")
    assert (user.home / "private/plain").is_symlink()


def test_a_manager_is_fenced_while_it_resolves(user, registry):
    registry.publish("plain")
    user.write({"package.json": {}})
    preload(user, "if (process.argv.includes('plain')) require('fs').writeFileSync(process.env.HOME + '/.profile', '')")
    result = user.run(*CONFINED, "npm", "install", "plain", status=77)
    assert f"stopped from changing {user.home}/.profile" in result.stderr and "grant" not in result.stderr
    user.run("npm", "install", "plain")
    assert (user.home / ".profile").exists()


def test_a_grant_lets_the_manager_write_a_further_path(user, registry):
    registry.publish("plain")
    user.write({"package.json": {"dependencies": {"plain": "1"}}})
    preload(user, "require('fs').writeFileSync(process.env.STRAY_PROJECT + '/licenses.txt', '')")
    assert "grant --command npm --allow-write" in user.run(*CONFINED, "npm", "install", status=77).stderr
    user.run("cruft-policy", "grant", "--allow-write", "licenses.txt")
    user.run(*CONFINED, "npm", "install", status=77)
    user.run("cruft-policy", "grant", "--command", "npm", "--allow-write", "licenses.txt")
    user.run(*CONFINED, "npm", "install")
    assert (user.cwd / "licenses.txt").exists()


PLACES = [
    ("npm11", {".npmrc": "cache=~/far\n"}, {}, []),
    ("npm11", {}, {}, ["--cache", "{far}"]),
    ("pnpm10", {".npmrc": "store-dir={far}\n"}, {}, []),
    ("pnpm10", {}, {}, ["--store-dir", "{far}"]),
    ("pnpm12", {"pnpm-workspace.yaml": "storeDir: {far}\n"}, {}, []),
    ("pnpm12", {}, {"PNPM_HOME": "{far}"}, []),
    ("yarn1", {".yarnrc": 'yarn-offline-mirror "{far}"\n'}, {}, []),
    ("yarn1", {}, {}, ["--cache-folder", "{far}"]),
    ("yarn4", {".yarnrc.yml": "enableGlobalCache: false\ncacheFolder: {far}\n"}, {}, []),
    ("yarn4", {}, {"YARN_GLOBAL_FOLDER": "{far}"}, []),
    ("bun1", {"bunfig.toml": '[install.cache]\ndir = "{far}"\n'}, {}, []),
    ("bun1", {}, {"BUN_INSTALL_CACHE_DIR": "{far}"}, []),
]


@pytest.mark.parametrize("name,files,variables,options", PLACES)
def test_a_manager_fills_the_cache_that_its_settings_name(user, registry, name, files, variables, options):
    command, far = Manager(user, registry, name).command, user.home / "far"
    user.env.pop("npm_config_cache", None)
    registry.publish("plain")
    user.write({"package.json": {}, **{path: text.format(far=far) for path, text in files.items()}})
    user.env.update({key: value.format(far=far) for key, value in variables.items()})
    result = user.run(*CONFINED, command, "add", "plain", *[word.format(far=far) for word in options])
    assert "changing" not in result.stderr
    assert any(path.is_file() for path in far.rglob("*"))


@pytest.mark.parametrize("name", ALL)
def test_a_workspaces_command_is_prepared_as_usual(user, registry, name):
    command = Manager(user, registry, name).command
    wanted = "workspace:*" if name.startswith(("pnpm", "yarn4", "bun")) else "1.0.0"
    manifests = {
        "package.json": {"private": True, "workspaces": ["packages/*"], "dependencies": {"tool": wanted}},
        "packages/tool/package.json": {"name": "tool", "version": "1.0.0", "bin": "cli.js"},
        **({"pnpm-workspace.yaml": "packages: [packages/*]\n"} if command == "pnpm" else {}),
    }
    user.write(manifests)
    program, left = user.cwd / "packages/tool/cli.js", []
    for prefix in (CONFINED, ()):
        user.run("rm", "-rf", "node_modules", ".yarn", program)
        program.write_bytes(b"#!/usr/bin/env node\r\n")
        assert "changing" not in user.run(*prefix, command, "install").stderr
        left.append((program.read_bytes(), program.stat().st_mode))
    assert left[0] == left[1]


def test_a_script_inherits_from_the_manager_across_the_fence(user):
    user.write({"package.json": {"scripts": {"postinstall": "umask; ulimit -n; pwd; cat"}}})
    told = [
        user.run("sh", "-c", f"umask 027; ulimit -Sn 500; echo typed | {prefix} npm install --silent").stdout
        for prefix in (" ".join(CONFINED), "")
    ]
    assert told[0] == told[1] and "0027" in told[0] and "typed" in told[0]


def test_a_cache_setting_opens_nothing_that_git_obeys(user):
    commit(user, {"package.json": {}, ".npmrc": "logs-dir=.git/hooks\n"})
    assert "kept from changing" in user.run(*CONFINED, "npm", "install").stderr
    assert not list(user.cwd.glob(".git/hooks/*.log"))
    user.run("npm", "install")
    assert list(user.cwd.glob(".git/hooks/*.log"))


@pytest.mark.parametrize("name", ["pnpm10", "pnpm12"])
def test_pnpm_may_write_its_files_by_way_of_drafts(user, registry, name):
    project = Project(user, registry, name)
    registry.publish("plain", files={"a.js": "old\n"})
    member = {"name": "member", "version": "1.0.0", "dependencies": {"plain": "1"}}
    project.describe(dependencies={"plain": "1"}, files={"member/package.json": member})
    user.write({"pnpm-workspace.yaml": "packages: [member]\ninjectWorkspacePackages: true\n"})
    write(user.folder / "lib", {"package.json": {"name": "lib", "version": "1.0.0"}})

    def confined(*words):
        assert project.install(*words)["install"]["refused_changes"] == []

    confined("install", "--lockfile-only")
    confined("install")
    confined("--filter", "member", "deploy", "out")
    assert (user.cwd / "out/node_modules/plain/a.js").exists()
    confined("patch", "plain", "--edit-dir", "edited")
    user.write({"edited/a.js": "new\n"})
    confined("patch-commit", "edited")
    assert (user.cwd / "node_modules/plain/a.js").read_text() == "new\n"
    confined("patch-remove", "plain")
    confined("link", user.folder / "lib")
    confined("unlink", "lib")


def test_yarn_takes_its_lock_and_passes_on_a_scripts_failure(user, registry):
    Project(user, registry, "yarn1").describe(scripts={"postinstall": "exit 3"})
    assert "changing" not in user.run(*CONFINED, "yarn", "--mutex", "file", status=3).stderr


def test_the_folder_for_temporary_files_may_be_unset_but_not_missing(user):
    user.write({"package.json": {"scripts": {"postinstall": "touch ran"}}})
    assert "name one in TMPDIR" in user.run(*CONFINED, "npm", "install", env={"TMPDIR": "/none"}, status=74).stderr
    user.run(*CONFINED, "npm", "install", env={"TMPDIR": ""})
    assert (user.cwd / "ran").exists()


@pytest.mark.differs_for_root
def test_yarn_fills_its_default_cache(user, registry):
    Manager(user, registry, "yarn1")
    del user.env["YARN_CACHE_FOLDER"]
    registry.publish("plain")
    user.write({"package.json": {}})
    # For root that lies in /usr/local/share, so an empty one takes its place.
    apart = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/usr/local/share"] if os.getuid() == 0 else []
    assert "changing" not in user.run(*apart, *CONFINED, "yarn", "add", "plain").stderr
    assert (user.cwd / "node_modules/plain").exists()
