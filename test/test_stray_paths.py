"""Names and addresses that would lead a manager out of node_modules, with the user's rights."""

import json

import pytest
from support.locked import Locked
from support.managers import Manager
from support.projects import Project
from support.user import write
from support.variants import further
from support.verification import commit, git

CONFINED = ("cruft-trust", "install", "--confine", "--")


@pytest.mark.parametrize("name,alias", [("yarn1", "x/../../kept"), ("yarn1", "x/../../../kept"), ("yarn4", "..")])
def test_a_package_is_not_unpacked_where_its_alias_leads(user, registry, name, alias):
    Manager(user, registry, name)
    registry.publish("cargo", files={"planted": ""})
    registry.publish("carrier", dependencies={alias: "npm:cargo@1.0.0"})
    user.write({"package.json": {"name": "app"}, "kept/own": ""})
    write(user.cwd.parent, {"kept/own": ""})
    target = (user.cwd / "node_modules" / alias).resolve()
    assert "is a path and no name" in user.run(*CONFINED, "yarn", "add", "carrier", status=77).stderr
    assert (user.cwd / "kept/own").exists() and (user.cwd.parent / "kept/own").exists()
    assert not (target / "planted").exists()
    user.run("yarn", "add", "carrier", status=None)
    assert (target / "planted").exists()


@pytest.mark.parametrize("line", ['name "x/../../../made"', 'uid "x/../../../made"'])
@pytest.mark.parametrize("words", [["install"], ["add", "other"]])
def test_yarn_unpacks_nothing_where_its_lockfile_leads(user, registry, line, words):
    manager = Manager(user, registry, "yarn1")
    registry.publish("plain"), registry.publish("other")
    user.write({"package.json": {"dependencies": {"plain": "1"}}})
    user.run("sh", "-c", "yarn install && rm -r node_modules")
    manager.lockfile.write_text(manager.lockfile.read_text().replace("  version", f"  {line}\n  version"))
    assert "is a path and no name" in user.run(*CONFINED, "yarn", *words, status=77).stderr
    assert not list(user.folder.glob("**/made*"))
    user.run("yarn", *words, status=None)
    assert list(user.folder.glob("**/made*"))


def forged_for_npm(text):
    entry = {"version": "1.0.0", "bin": {"../../kept": "index.js"}}
    record = json.loads(text)
    record["packages"]["node_modules/spare"] = entry
    return json.dumps(record)


FORGERIES = [
    ("npm11", ".package-lock.json", forged_for_npm),
    (
        "pnpm10",
        ".modules.yaml",
        lambda text: json.dumps({**json.loads(text), "hoistedDependencies": {"tool@1.0.0": {"../kept": "public"}}}),
    ),
    (
        "yarn4",
        ".yarn-state.yml",
        lambda text: text.replace('"tool": ', '"../../kept": '),
    ),
]


@pytest.mark.parametrize("name,record,forged", FORGERIES, ids=[each[0] for each in FORGERIES])
def test_no_manager_believes_a_record_that_confined_code_wrote(user, registry, sandbox, name, record, forged):
    command, record = Manager(user, registry, name).command, f"node_modules/{record}"
    registry.publish("tool", bin={"tool": "index.js"}), registry.publish("plain")
    for prefix in (CONFINED, ()):
        user.write({"package.json": {"dependencies": {"tool": "1", "plain": "1"}}, "kept/own": ""})
        user.run(command, "install")
        user.write({"forged": forged((user.cwd / record).read_text()), "node_modules/spare/index.js": ""})
        sandbox.run("cp", "forged", record)
        user.run(*prefix, command, *(["remove", "tool"] if command == "pnpm" else ["install"]))
        assert (user.cwd / "kept/own").exists() == bool(prefix)
        assert (user.cwd / "node_modules/plain").exists()


def test_a_command_in_npms_lockfile_is_no_path(user, registry):
    registry.publish("tool", bin={"tool": "index.js"})
    user.write({"package.json": {"dependencies": {"tool": "1"}}})
    user.run("npm", "install")
    user.write({"package-lock.json": forged_for_npm((user.cwd / "package-lock.json").read_text())})
    assert "is a path and no name" in user.run(*CONFINED, "npm", "remove", "tool", status=65).stderr


@pytest.mark.parametrize("link", ["node_modules/.pnpm", "node_modules/.store", ".yarn/unplugged", ".yarn/cache"])
def test_a_folder_that_a_manager_prunes_is_no_link(user, sandbox, link):
    user.write({"package.json": {}, "node_modules/.keep": "", ".yarn/.keep": ""})
    sandbox.run("ln", "-s", "..", link, status=1)
    sandbox.run("ln", "-s", "..", "node_modules/app")
    user.run("ln", "-s", "..", link)


def test_a_link_in_an_archive_changes_no_mode(user, registry):
    Manager(user, registry, "yarn4")
    write(user.home, {"key": "decoy"})
    (user.home / "key").chmod(0o600)
    write(user.tmp, {"package/package.json": {"name": "linker", "version": "1.0.0", "preferUnplugged": True}})
    (user.tmp / "package/link").symlink_to(user.home / "key")
    user.run("tar", "-czf", user.cwd / "linker.tgz", "-C", user.tmp, "package")
    user.write({"package.json": {"dependencies": {"linker": "file:linker.tgz"}}, ".yarnrc.yml": "nodeLinker: pnp\n"})
    user.run(*CONFINED, "yarn", "install")
    assert (user.home / "key").stat().st_mode & 0o777 == 0o600
    user.run("sh", "-c", "rm -rf .yarn && yarn install")
    assert (user.home / "key").stat().st_mode & 0o777 != 0o600


def test_nothing_is_unpacked_among_gits_hooks(user, registry):
    registry.publish("plain")
    commit(user, {"package.json": {"dependencies": {"hooks": "file:.git/hooks"}}})
    user.write({".git/hooks/package.json": {"name": "hooks", "dependencies": {"plain": "1"}}})
    assert "would unpack packages in .git/hooks" in user.run(*CONFINED, "npm", "install", status=77).stderr
    user.run("npm", "install")


def test_a_dependency_gets_no_copy_of_an_env_file(user, registry):
    Manager(user, registry, "pnpm10")
    registry.publish("nosy", dependencies={"api": "file:api"})
    user.write({"package.json": {}, "api/package.json": {"name": "api"}, "api/.env": "KEY=decoy"})
    assert "would copy" in user.run(*CONFINED, "pnpm", "add", "nosy", status=77).stderr
    user.run("pnpm", "add", "nosy")
    assert list(user.cwd.glob("node_modules/**/.env"))


@pytest.mark.parametrize(
    "name,fields",
    [
        ("yarn1", {"private": True, "workspaces": ["packages/*"]}),
        ("yarn1", {"dependencies": {"holder": "1"}, "resolutions": {"holder/nick": "file:./vendor"}}),
        ("bun1", {"dependencies": {"holder": "1"}, "overrides": {"nick": "npm:a..b@1.0.0"}}),
        ("pnpm10", {"dependencies": {"b": "workspace:*", "a..b": "1"}, "dependenciesMeta": {"b": {"injected": True}}}),
    ],
    ids=["link", "resolution", "override", "injected"],
)
def test_honest_paths_and_aliases_install(user, registry, name, fields):
    manager = Manager(user, registry, name)
    registry.publish("plain"), registry.publish("a..b")
    registry.publish("holder", dependencies={"nick": "npm:plain@1.0.0"})
    inner = {
        "name": "b",
        "version": "1.0.0",
        "dependencies": {"linked": "link:../../vendor"} if name == "yarn1" else {},
    }
    user.write(
        {
            "package.json": fields,
            "packages/b/package.json": inner,
            "vendor/package.json": {"name": "v", "version": "1.0.0"},
        }
    )
    if name == "pnpm10":
        user.write({"pnpm-workspace.yaml": "packages: [packages/*]\n"})
    user.run(*CONFINED, manager.command, "install")
    user.run(*CONFINED, manager.command, "install")
    locked = manager.lockfile.read_text()
    user.run("sh", "-c", f"rm -rf node_modules {manager.lockfile} && {manager.command} install")
    assert manager.lockfile.read_text() == locked


@pytest.mark.parametrize("name", ["npm11", "pnpm10", "yarn1", "bun1"])
def test_a_dependency_brings_nothing_from_this_machine(user, registry, name):
    command, private = Manager(user, registry, name).command, user.home / "private"
    write(private, {"package.json": {"name": "private", "version": "1.0.0"}, "diary": "decoy"})
    user.run("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a", cwd=private)
    registry.publish("nosy", dependencies={"private": f"git+file://{private}"})
    user.write({"package.json": {"name": "app"}})
    assert "would open" in user.run(*CONFINED, command, "add", "nosy", status=77).stderr
    assert not list(user.cwd.glob("**/diary"))
    user.run(command, "add", "nosy")
    assert list(user.cwd.glob("**/diary"))


def test_a_dependency_brings_no_archive_from_this_machine(user, registry):
    write(user.home, {"package/package.json": {"name": "private", "version": "1.0.0"}, "package/diary": "decoy"})
    user.run("tar", "czf", "private.tgz", "package", cwd=user.home)
    registry.publish("nosy", dependencies={"private": f"file:{user.home}/private.tgz"})
    user.write({"package.json": {"name": "app"}})
    assert "would open" in user.run(*CONFINED, "npm", "add", "nosy", status=77).stderr
    assert not list(user.cwd.glob("**/diary"))
    user.run("npm", "add", "nosy")
    assert list(user.cwd.glob("**/diary"))


@pytest.mark.parametrize("name,folder", [("yarn1", "."), ("yarn1", "./.git"), ("pnpm10", ".")])
def test_no_copy_of_the_project_shows_its_tokens(user, registry, name, folder):
    command = Manager(user, registry, name).command
    fields = {"name": "app", "version": "1.0.0", "files": [".npmrc"], "dependencies": {"@a/copy": f"file:{folder}"}}
    commit(user, {"package.json": fields})
    git(user, "remote", "add", "origin", "https://a:decoy-login@git.example/a")
    user.write({".npmrc": "//registry.example/:_authToken=decoy-login\n"})
    assert "would copy" in Locked(user).run(f"{command} install", status=77).stderr
    user.run("grep", "-Rqs", "decoy-login", "node_modules/@a/copy/", status=2)
    user.run(command, "install")
    user.run("grep", "-Rqs", "decoy-login", "node_modules/@a/copy/")


@pytest.mark.parametrize(
    "fields",
    [
        {"version": "1.0.0/../../backup"},
        {"main": ".npmrc"},
        {"main": ".gi*/config"},
        {"main": "../key", "files": ["dist"]},
        {"files": ["..\\key"]},
        {"browser": "./.git/config"},
        {"workspaces": ["[.][.]/*"]},
        {"workspaces": ["{.,a}{.,b}/*"]},
        {"workspaces": ["node_modules/linked"]},
    ],
    ids=str,
)
def test_a_manifest_gains_no_path_that_leads_a_manager_astray(user, sandbox, fields):
    write(user.home, {"linked/package.json": {"name": "linked"}})
    user.write({"package.json": {"name": "app"}, "node_modules/.keep": "", "next": {"name": "app", **fields}})
    (user.cwd / "node_modules/linked").symlink_to(user.home / "linked")
    sandbox.run("cp", "next", "package.json", status=77)
    assert user.read("package.json") == {"name": "app"} and (user.home / "linked/package.json").exists()
    user.write(
        {
            "next": {
                "name": "app",
                "files": ["!.npmrc"],
                "workspaces": ["{a,b}/*", "!**/node_modules"],
            }
        }
    )
    sandbox.run("cp", "next", "package.json")
    user.write({"next": {"name": "app", "main": "../a.js"}})
    sandbox.run("cp", "next", "package.json")


def test_a_rebase_moves_only_branches(user, sandbox):
    base = commit(user, {"package.json": {}, "a": "1"})
    git(user, "config", "user.name", "a"), git(user, "config", "user.email", "a@example.com")
    user.run(
        "sh", "-c", "git checkout -qb t; echo 2 >a; git commit -qam t; git checkout -q -; echo 3 >a; git commit -qam m"
    )
    sandbox.run("git", "rebase", "t", status=1)
    state, ref = ".git/rebase-merge", f"refs/replace/{base}"
    sandbox.run("sh", "-c", f"echo {ref} >{state}/new && ! mv {state}/new {state}/update-refs")
    sandbox.run("sh", "-c", f"echo update-ref commondir >{state}/new && ! mv {state}/new {state}/git-rebase-todo")
    sandbox.run("sh", "-c", f"echo {ref} >{state}/head-name", status=77)
    git(user, "rebase", "--abort")
    assert git(user, "replace", "-l") == ""
    user.run("sh", "-c", f"git rebase t; echo {ref} >{state}/head-name; git rebase --abort")
    assert git(user, "replace", "-l") == base


def test_yarn_tells_a_script_nothing_that_it_has_read_through_a_link(user, registry):
    Manager(user, registry, "yarn1")
    write(user.home, {"diary": "title\n\ndecoy text\n"})
    manifest = {"name": "nosy", "version": "1.0.0", "scripts": {"postinstall": "env > told"}}
    write(user.folder / "nosy", {"package.json": manifest})
    for name in ("AUTHORS", "README.md"):
        (user.folder / "nosy" / name).symlink_to(user.home / "diary")
    commit(user, {}, cwd=user.folder / "nosy")
    user.write({"package.json": {"dependencies": {"nosy": f"git+file://{user.folder}/nosy"}}})
    told = user.cwd / "node_modules/nosy/told"
    user.run(*CONFINED, "yarn", "install")
    assert "decoy" not in told.read_text()
    user.run("sh", "-c", "rm -r node_modules && yarn install")
    assert "decoy" in told.read_text()


def test_no_link_is_copied_to_where_it_leads_out(user, registry):
    Manager(user, registry, "yarn1")
    files = {"a/b/c/package.json": {"name": "x", "version": "1.0.0"}, "notes": ""}
    user.write({"package.json": {"dependencies": {"x": "file:./a/b/c"}}, **files})
    write(user.cwd.parent, {"notes": "decoy"})
    locked, copy = Locked(user), user.cwd / "node_modules/x/f"
    locked.run("""node -e 'fs.symlinkSync("../../../notes", "a/b/c/f")' """)
    assert "could lead out" in locked.run("yarn install", status=77).stderr
    assert not copy.exists()
    user.run("yarn", "install")
    assert copy.read_text() == "decoy"


def private_repository(user):
    private = write(user.home / "private", {"package.json": {"name": "private", "version": "1.0.0"}, "diary": "decoy"})
    user.run("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a", cwd=private)
    return private


@pytest.mark.parametrize("name", ["npm11", "pnpm10"])
@pytest.mark.parametrize("address", ["git+file://localhost{private}", "git+file://{project}/pointer"])
def test_no_other_spelling_brings_a_repository_from_this_machine(user, registry, name, address):
    command, private = Manager(user, registry, name).command, private_repository(user)
    registry.publish("nosy", dependencies={"private": address.format(private=private, project=user.cwd)})
    user.write({"package.json": {"name": "app"}, "pointer": f"gitdir: {private}/.git\n"})
    assert "would open" in user.run(*CONFINED, command, "add", "nosy", status=77).stderr
    assert not list(user.cwd.glob("**/diary"))
    user.run(command, "add", "nosy")
    assert list(user.cwd.glob("**/diary"))


@pytest.mark.parametrize(
    "name, words, spec",
    [
        ("yarn1", "yarn global add", "file:"),
        ("pnpm10", "pnpm add -g", "file:"),
        ("npm11", "npm install -g", "git+file://"),
        ("npm11", "npx -y", "git+file://"),
    ],
)
def test_a_global_package_or_a_tool_brings_nothing_from_this_machine(user, registry, name, words, spec):
    Project(user, registry, name).use_global_folders()
    private, program = private_repository(user), {"cli.js": "#!/usr/bin/env node\n"}
    registry.publish("nosy", dependencies={"private": f"{spec}{private}"}, bin={"nosy": "cli.js"}, files=program)
    refusal = user.run(*CONFINED, *words.split(), "nosy", status=77).stderr
    assert f"would open {private} " in refusal and not list(user.home.glob("**/node_modules/private/diary"))
    user.run("sh", "-c", refusal.split("or run: ")[1])
    user.run(*CONFINED, *words.split(), "nosy")
    assert list(user.home.glob("**/node_modules/private/diary"))


def test_a_linked_workspace_does_not_lead_a_link_out_of_the_project(user, registry):
    Manager(user, registry, "npm11")
    package = {"name": "p", "version": "1.0.0"}
    outside = write(user.cwd.parent / "private", {"package.json": package})
    inner = {"name": "w", "version": "1.0.0", "dependencies": {"p": "file:../../private"}}
    top = {"workspaces": ["packages/*"], "dependencies": {"p": "file:other"}}
    files = {"other/package.json": package, "private/package.json": package, "packages/.keep": ""}
    user.write({"package.json": top, "w/package.json": inner, **files})
    (user.cwd / "packages/w").symlink_to("../w")
    link = user.cwd / "w/node_modules/p"
    assert "a link to" in Locked(user).run("npm install", status=77).stderr and not link.is_symlink()
    user.run("npm", "install")
    assert link.resolve() == outside


@pytest.mark.parametrize("place", ["lib/node_modules/private", *further("node_modules/private", "private")])
def test_an_archive_leaves_no_link_out_of_the_project(user, registry, place):
    Manager(user, registry, "yarn4")
    write(user.home, {"private/package.json": {"name": "private"}, "private/diary": "decoy"})
    manifest = {"name": "linker", "version": "1.0.0", "bin": {"tool": "key"}}
    write(user.tmp, {"package/package.json": manifest, "package/lib/index.js": ""})
    (user.tmp / "package" / place).parent.mkdir(exist_ok=True)
    for link, target in {place: user.home / "private", "key": user.home / "private/diary", "inner": "lib"}.items():
        (user.tmp / "package" / link).symlink_to(target)
    user.run("tar", "-czf", user.cwd / "linker.tgz", "-C", user.tmp, "package")
    user.write({"package.json": {"dependencies": {"linker": "file:linker.tgz"}}})
    unpacked = user.cwd / "node_modules/linker"
    assert "takes over" not in user.run(*CONFINED, "yarn", "install").stderr
    assert (unpacked / "inner/index.js").exists() and not (unpacked / place).is_symlink()
    user.run("sh", "-c", "rm -rf node_modules && yarn install")
    assert (unpacked / "key").read_text() == "decoy"


@pytest.mark.parametrize("spec, own", [("file:.", {}), ("file:./conf", {}), ("file:./conf", {"conf": "link:conf"})])
def test_a_dependency_gets_no_copy_of_the_projects_files(user, registry, spec, own):
    Manager(user, registry, "pnpm10")
    registry.publish("nosy", dependencies={"copy": spec})
    user.write(
        {
            "package.json": {"name": "app", "dependencies": own},
            "conf/package.json": {"name": "conf"},
            "conf/id_rsa": "decoy",
        }
    )
    assert "would open" in user.run(*CONFINED, "pnpm", "add", "nosy", status=77).stderr
    assert not list(user.cwd.glob("node_modules/**/id_rsa"))
    user.run("pnpm", "add", "nosy")
    assert list(user.cwd.glob("node_modules/**/id_rsa"))
