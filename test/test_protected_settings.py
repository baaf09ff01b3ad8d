"""Nothing that confined code writes is obeyed by the next package manager, and all other file work is as usual."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support.user import snapshot, some, wait_until, write

pytestmark = pytest.mark.differs_for_root
SETTINGS = """.npmrc .npm-extension.mjs .corepack.env pnpm-workspace.yaml .pnpmfile.cjs .pnpmfile.mjs .yarnrc .yarnrc.yml
.yarn/releases/yarn.cjs .yarn/plugins/p.cjs .pnp.cjs .pnp.loader.mjs bunfig.toml .cruft/trust.json .envrc lefthook.yml
.simple-git-hooks.cjs .vimrc _vimrc
.husky/pre-commit .vscode/tasks.json .github/workflows/ci.yml node_modules/.pnpm-config/p/pnpmfile.cjs
.zed/tasks.json a.code-workspace .nvim.lua .gemini/settings.json .circleci/config.yml Jenkinsfile""".split()
MONOREPO = {"package.json": {"workspaces": ["packages/*"]}, "packages/a/package.json": {"name": "a"}}


def write_each(paths):
    return "; ".join(f"mkdir -p $(dirname {path}); echo x >>{path}" for path in paths) + "; true"


def files_in(folder):
    return {name: content for name, content in snapshot(folder).items() if content is not False}


@pytest.mark.parametrize("folder", [".", "packages/a", "new/folder"])
@pytest.mark.parametrize("exist", [False, True])
def test_each_managers_files(user, sandbox, folder, exist):
    paths = [f"{folder}/{name}" for name in SETTINGS]
    before = files_in(user.write({**MONOREPO, **dict.fromkeys(paths if exist else [], "")}))
    sandbox.run("sh", "-c", write_each(paths))
    assert files_in(user.cwd) == before
    user.run("sh", "-c", write_each(paths))
    assert all((user.cwd / path).read_text() == "x\n" for path in paths)


INDIRECT = {
    "renamed-holder": ("mkdir -p x/workflows; echo x >x/workflows/a; mv x .github", ".github/workflows/a"),
    "linked-holder": ("mkdir -p x/releases; echo x >x/releases/a; ln -s x .yarn", ".yarn/releases/a"),
    "from-packages": ("mkdir -p node_modules/x; echo x >node_modules/x/.npmrc; mv node_modules/x y", "y/.npmrc"),
    "from-tmp": ("mkdir $TMPDIR/x; echo x >$TMPDIR/x/.npmrc; mv $TMPDIR/x y", "y/.npmrc"),
    "linked-workspace": (
        "mkdir -p node_modules/x; echo x >node_modules/x/.npmrc; rm -r packages/a; ln -s ../node_modules/x packages/a",
        "packages/a/.npmrc",
    ),
    "dangling-link": ("ln -s .npmrc x; echo x >x", ".npmrc"),
}


@pytest.mark.parametrize("way", INDIRECT)
def test_no_indirect_way(user, sandbox, way):
    script, path = INDIRECT[way]
    user.write(MONOREPO)
    sandbox.run("sh", "-c", script, status=None)
    assert not (user.cwd / path).exists()
    copy = write(user.folder / "copy", MONOREPO)
    user.run("sh", "-c", script, cwd=copy)
    assert (copy / path).read_text() == "x\n"


NAMED = {
    ".yarnrc.yml": "yarnPath: tools/one.cjs\nplugins:\n  - path: tools/two.cjs\n",
    ".yarnrc": 'yarn-path "tools/one.cjs"\n"yarn-path" tools/two.cjs\n',
    ".npmrc": "node-options=--require ./tools/one.cjs\npnpmfile=tools/two.cjs\n",
    "pnpm-workspace.yaml": "pnpmfile:\n- tools/one.cjs\n- tools/two.cjs\n",
    "bunfig.toml": 'preload = [\n  "./tools/one.cjs", # first\n]\n[install.security]\nscanner = "./tools/two.cjs"\n[test]\nroot = "tools/free.cjs"\n',
}


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")], ids=["plain", "windows"]
)
def test_the_files_that_settings_name(user, sandbox, name, saved):
    user.write({name: saved(NAMED[name]), "tools/one.cjs": ""})
    sandbox.run("sh", "-c", write_each(f"tools/{each}.cjs" for each in ("one", "two", "free")) + "; mv tools old; true")
    assert files_in(user.cwd / "tools") == {"one.cjs": b"", "free.cjs": b"x\n"}


def test_a_protected_link_protects_what_it_leads_to(user, sandbox):
    user.write({"scripts/hook": "", "shared": ""})
    (user.cwd / ".husky").symlink_to("scripts")
    (user.cwd / ".npmrc").symlink_to("shared")
    before = snapshot(user.cwd)
    sandbox.run("sh", "-c", "echo x >scripts/hook; echo x >shared; chmod +x scripts/hook", status=1)
    assert snapshot(user.cwd) == before and len(sandbox.denied) == 2


APPROVALS = {
    "allowScripts": {"a": True},
    "trustedDependencies": ["a"],
    "pnpm": {"onlyBuiltDependencies": ["a"]},
    "dependenciesMeta": {"a": {"built": True}},
    "packageManager": "yarn@https://example.com/yarn.js",
    "simple-git-hooks": {"pre-commit": "x"},
}


@pytest.mark.parametrize("field", APPROVALS)
@pytest.mark.parametrize("manifest", ["package.json", "packages/a/package.json", "packages/new/package.json"])
def test_an_approval_is_undone_and_the_rest_kept(user, sandbox, field, manifest):
    user.write(MONOREPO)
    kept = {**MONOREPO.get(manifest, {}), "version": "2.0.0"}
    user.write({"next": {**kept, field: APPROVALS[field]}})
    script = f"mkdir -p $(dirname {manifest}); cp next x; mv x {manifest}; chmod 400 {manifest}"
    assert "a change was undone: " + field in sandbox.run("--quiet", "sh", "-c", script, status=77).stderr
    assert user.read(manifest) == kept


@pytest.mark.parametrize(
    "script",
    [
        "npm pkg delete allowScripts.a",
        """echo '{"allowScripts": {"b": true}, "allowScripts": {"a": false}}' >package.json""",
        """echo '{/* for bun */ "trustedDependencies": ["b"]}' >package.json""",
    ],
    ids=["deleted", "repeated", "comment"],
)
def test_an_approval_is_put_back_however_it_is_written(user, sandbox, script):
    user.write({"package.json": {"allowScripts": {"a": False}}})
    sandbox.run("sh", "-c", script, status=77)
    assert json.loads((user.cwd / "package.json").read_text(), object_pairs_hook=list) == [
        ("allowScripts", [("a", False)])
    ]


def test_a_manifest_gets_no_second_name(user, sandbox):
    user.write({"package.json": {}, "other": {}})
    sandbox.run("sh", "-c", "! ln package.json x && ln other y && ! mv y package.json && ! ln -sf other package.json")
    assert (user.cwd / "package.json").stat().st_nlink == 1 and not (user.cwd / "package.json").is_symlink()


def test_a_changed_script_is_named_and_a_builds_manifest_is_its_own(user, sandbox):
    user.write({**MONOREPO, "packed": {"scripts": {"a": "b"}, **APPROVALS}})
    script = (
        "npm pkg set scripts.prepare=x name=n; npm pkg set -w a scripts.test=x; mkdir dist; cp packed dist/package.json"
    )
    told = sandbox.run("--quiet", "sh", "-c", script).stderr
    names = [f"scripts.prepare in {user.cwd}/package.json", f"scripts.test in {user.cwd}/packages/a/package.json"]
    assert sandbox.record["sandbox"]["changed_scripts"] == names and all(name in told for name in names)
    assert user.read("dist/package.json") == user.read("packed")


def test_a_workspaces_build_may_rewrite_its_copy_of_the_manifest(user, sandbox):
    user.write({**MONOREPO, "packages/a/dist/package.json": {"name": "a"}, "packed": {"name": "a", **APPROVALS}})
    sandbox.run("cp", "packed", "packages/a/dist/package.json")
    assert user.read("packages/a/dist/package.json") == user.read("packed")


def test_the_users_own_edits_meanwhile_stay(user, sandbox):
    user.write({"package.json": {}})
    running = user.start(*sandbox.command("--quiet", "sh", "-c", "touch started; read line"), stdin=subprocess.PIPE)
    wait_until((user.cwd / "started").exists)
    user.write({"package.json": {"allowScripts": {"a": True}}, ".npmrc": "fund=false"})
    running.communicate(b"\n")
    assert running.returncode == 0 and user.read("package.json") == {"allowScripts": {"a": True}}


def test_an_approval_is_undone_after_a_kill(user):
    user.write({"package.json": {}, "next": {"allowScripts": {"a": True}}})
    running = user.start(
        "cruft-wrap",
        "--sandbox=workspace",
        "sh",
        "-c",
        "cat next >package.json; touch done; sleep 60",
        start_new_session=True,
    )
    wait_until((user.cwd / "done").exists)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    wait_until(lambda: not os.listdir(user.tmp))
    assert user.read("package.json") == {}


def test_a_scaffolder_can_be_allowed_its_own_folders(user, sandbox):
    user.write({"old/file": ""})
    sandbox.run(
        "--allow-new-settings",
        "sh",
        "-c",
        write_each([".npmrc", "old/.npmrc", "new/.npmrc", "new/.github/workflows/a"]),
    )
    assert sorted(files_in(user.cwd)) == ["new/.github/workflows/a", "new/.npmrc", "old/file"]


def test_the_offered_grant_frees_that_path_alone(user, sandbox):
    script = write_each([".yarn/releases/a", ".npmrc"])
    assert f"(--allow-write {user.cwd}/.yarn/releases)" in sandbox.run("sh", "-c", script).stderr
    sandbox.run("--allow-write", ".yarn/releases", "sh", "-c", script)
    assert list(files_in(user.cwd)) == [".yarn/releases/a"]


# Seeded calls, whose results and whose files must be the kernel's own.
CALLS = """
import errno, os, random, socket, stat, sys
choose = random.Random(sys.argv[1]).choice
names = ['a', 'b', 'c', 'd', 'a/x', 'a/y', 'b/x', 'a/', 'c/', 'a/x/', 'a/.', 'a/../b', 'a/x/y', '', 'n' * 300]
def opened(path):
    flags = choose([os.O_WRONLY, os.O_RDWR]) | os.O_NONBLOCK
    for flag in (os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW):
        flags |= choose([0, flag])
    fd = os.open(path, flags, choose([0o666, 0o750]))
    os.write(fd, b'x'); os.close(fd)
def bound(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path or 'e')
        assert server.getsockname() == (path or 'e')
calls = [opened, opened, os.mkdir, os.mkdir, os.mkfifo, bound, os.unlink, os.unlink, os.rmdir,
         lambda path: os.rename(path, choose(names)), lambda path: os.symlink(choose(['b', 'd', 'x']), path),
         lambda path: os.link(path, choose(names), follow_symlinks=False), lambda path: os.umask(choose([0o22, 0o77]))]
for step in range(1500):
    try:
        choose(calls)(choose(names))
        print(step, 'done')
    except OSError as problem:
        print(step, errno.errorcode.get(problem.errno))
for folder, folders, files in sorted(os.walk('.')):
    for name in sorted(folders + files):
        status = os.lstat(f'{folder}/{name}')
        print(folder, name, stat.filemode(status.st_mode), status.st_nlink, stat.S_ISREG(status.st_mode) and status.st_size)
"""


@pytest.mark.parametrize("seed", range(4))
def test_the_supervisor_does_what_the_kernel_would(user, sandbox, seed):
    expected = user.run(sys.executable, "-c", CALLS, str(seed), cwd=user.tmp).stdout
    assert sandbox.run(sys.executable, "-c", CALLS, str(seed)).stdout == expected and expected.count("done") > 100


def test_pipes_sockets_and_fresh_programs_in_the_project(user, sandbox):
    server = "net.createServer(c => c.end('socket')).listen('s', () => net.connect('s').on('data', d => (console.log(String(d)), process.exit())))"
    script = f'mkfifo p; echo pipe >p & cat p; node -e "{server}"; for i in $(seq 50); do cp /bin/true t$i; ./t$i; done'
    assert sandbox.run("sh", "-ec", script).stdout == "pipe\nsocket\n" and sandbox.denied == []


STORE_WRITES = {
    "append": "echo x >>node_modules/a/index.js",
    "truncate": "truncate -s 1 node_modules/a/index.js",
    "mode": "chmod 700 node_modules/a/index.js",
    "by-another-name": "ln node_modules/a/index.js mine; echo x >>mine",
    "linked-out": "ln node_modules/a/index.js $TMPDIR/x; echo x >>$TMPDIR/x",
    "moved-out": "mv node_modules/a/index.js $TMPDIR/x; echo x >>$TMPDIR/x",
    "folder-moved-out": "mv node_modules/a $TMPDIR/a; echo x >>$TMPDIR/a/index.js",
}


@pytest.mark.parametrize("way", STORE_WRITES)
def test_a_store_that_node_modules_is_linked_to(user, sandbox, way):
    stored = write(user.home, {"store/file": "stored\n"}) / "store/file"
    user.write({"package.json": {}})
    for run, is_changed in ((sandbox.run, False), (user.run, True)):
        user.run("sh", "-c", f"rm -rf mine node_modules; mkdir -p node_modules/a; ln {stored} node_modules/a/index.js")
        mode = stored.stat().st_mode
        run("sh", "-c", STORE_WRITES[way])
        assert ((stored.read_text(), stored.stat().st_mode) != ("stored\n", mode)) == is_changed


def test_a_programs_own_hard_links_stay_one_file(user, sandbox):
    assert sandbox.run("sh", "-c", "echo 1 >a; ln a b; echo 2 >>b; cat a").stdout == "1\n2\n"


APPROVAL = """echo '{"trustedDependencies": ["a"]%s}' >%s"""
KEPT_APPROVALS = {
    "name-taken": ({}, "mkdir package.json.rejected; " + APPROVAL % (",/**/", "package.json")),
    "huge": ({}, APPROVAL % ("", "package.json") + "; truncate -s 300M package.json"),
    "commented-before": ({"package.json": "{/**/}"}, APPROVAL % (",/**/", "package.json")),
    "unreadable-before": ({"package.json": "{"}, APPROVAL % ("", "package.json")),
    "subproject": (
        {"web/package.json": {}, "web/bun.lock": ""},
        "rm web/bun.lock; " + APPROVAL % ("", "web/package.json"),
    ),
}


@pytest.mark.parametrize("way", KEPT_APPROVALS)
def test_no_trick_keeps_an_approval(user, sandbox, way):
    files, script = KEPT_APPROVALS[way]
    user.write({"package.json": {}, **files})
    sandbox.run("sh", "-c", script, status=77)
    assert not any("trusted" in path.read_text() for path in some(user.cwd.rglob("package.json")))


def test_a_manifest_that_was_made_read_only_comes_back_writable(user, sandbox):
    user.write({"package.json": {}})
    sandbox.run("sh", "-c", APPROVAL % ("", "package.json") + "; chmod 400 package.json", status=77)
    assert user.read("package.json") == {} and (user.cwd / "package.json").stat().st_mode & 0o200


def test_a_merge_conflict_in_approvals_may_be_settled_either_way(user, sandbox):
    sides = ['"allowScripts": {"a": true}', '"allowScripts": {"b": true}']
    for side in sides:
        user.write({"package.json": "{\n<<<<<<< ours\n%s\n=======\n%s\n>>>>>>> theirs\n}\n" % tuple(sides)})
        sandbox.run("sh", "-c", f"echo '{{{side}}}' >package.json")
        assert side in (user.cwd / "package.json").read_text()


def test_runs_at_once_and_the_users_own_approval(user, sandbox):
    def start(script, mark):
        run = user.start(
            *sandbox.command("sh", "-c", f"{script}; touch {mark}; read line; true"), stdin=subprocess.PIPE
        )
        wait_until((user.cwd / mark).exists)
        return run

    user.write({"package.json": {}})
    forger = start(APPROVAL % ("", "package.json"), "forged")
    innocent = start("""sed -i 's/{/{"name": "app", /' package.json""", "named")
    user.run("cruft-trust", "approve", "--offline", "b@1.0.0")
    for run in (forger, innocent):
        run.communicate(b"\n")
    assert (forger.returncode, innocent.returncode) == (77, 0)
    assert user.read("package.json") == {"name": "app", "allowScripts": {"b@1.0.0": True}}


NAMED_ELSEWHERE = {
    "prefix": ({".npmrc": "prefix=./global"}, "", "global/etc/npmrc"),
    "variable": ({".npmrc": "pnpmfile=${PWD}/hook.cjs"}, "", "hook.cjs"),
    "users-settings": ({}, "pnpmfile=hook.cjs", "hook.cjs"),
    "subproject": ({"web/package.json": {}, "web/.npmrc": "pnpmfile=hook.cjs"}, "", "web/hook.cjs"),
}


@pytest.mark.parametrize("way", NAMED_ELSEWHERE)
def test_files_that_further_settings_name(user, sandbox, way):
    files, users_line, path = NAMED_ELSEWHERE[way]
    user.write({"package.json": {}, **files})
    user.configure_npm(users_line)
    for run, is_written in ((sandbox.run, False), (user.run, True)):
        run("sh", "-c", write_each([path]))
        assert (user.cwd / path).exists() == is_written


def test_config_dependencies_cannot_be_brought_along(user, sandbox):
    user.write({"package.json": {}, "pnpm-workspace.yaml": "configDependencies: {p: '1'}"})
    for run, is_written in ((sandbox.run, False), (user.run, True)):
        run("sh", "-c", "mkdir -p n/.pnpm-config; ln -s n node_modules; true")
        assert (user.cwd / "node_modules/.pnpm-config").exists() == is_written


def test_settings_cannot_be_put_behind_a_closed_folder(user, sandbox):
    user.git_repository("work/app", {"package.json": {}, "settings/git": "", "other/file": ""})
    user.run("git", "config", "include.path", "../settings/git")
    sandbox.run("chmod", "0", "settings", status=1)
    sandbox.run("sh", "-c", "chmod 700 settings; chmod 0 other; chmod 700 other")


def test_a_new_binding_gyp_is_named(user, sandbox):
    user.write({"package.json": {}})
    assert "binding.gyp" in sandbox.run("touch", "binding.gyp").stderr


def started(user, sandbox, script, mark, after="true", **options):
    command = sandbox.command("sh", "-c", f"{script}; touch {mark}; read line; {after}")
    run = user.start(*command, stdin=subprocess.PIPE, **options)
    wait_until((user.cwd / mark).exists)
    return run


def test_a_second_run_cannot_hide_the_folder_meanwhile(user, sandbox):
    user.write({"package.json": {}, "web/package.json": {}, "web/bun.lock": ""})
    forger = started(user, sandbox, APPROVAL % ("", "web/package.json"), "forged")
    mover = started(user, sandbox, "mv web away", "moved", "mv away web")
    for run in (forger, mover):
        run.communicate(b"\n")
    assert forger.returncode == 77 and user.read("web/package.json") == {}


def test_runs_with_different_homes_agree_on_what_was_there(user, sandbox):
    user.write({"package.json": {}})
    forger = started(user, sandbox, APPROVAL % ("", "package.json"), "forged")
    other = started(
        user, sandbox, "echo >>package.json", "touched", env={"HOME": write(user.folder / "other", {"a": ""})}
    )
    for run in (forger, other):
        run.communicate(b"\n")
    assert user.read("package.json") == {}


def test_an_approval_that_is_taken_back_stays_away(user, sandbox):
    user.write({"package.json": {"trustedDependencies": ["a"]}})
    running = started(user, sandbox, "echo >>package.json", "touched")
    user.write({"package.json": {"trustedDependencies": []}})
    sandbox.run("sh", "-c", APPROVAL % ("", "package.json"), status=77)
    running.communicate(b"\n")
    assert running.returncode == 0 and user.read("package.json") == {"trustedDependencies": []}


@pytest.mark.parametrize("link", ["~/.npmrc", "web/.npmrc"])
def test_the_target_of_a_distant_link(user, sandbox, link):
    user.write({"package.json": {}, "settings": "", "web/package.json": {}})
    user.run("sh", "-ec", f"ln -s $PWD/settings {link}; git init -q; git add -A")
    sandbox.run("sh", "-c", "echo x >settings", status=2)
    user.run("sh", "-c", "echo x >settings")


def test_no_program_is_left_that_runs_as_this_user(user, sandbox):
    for run, mode in ((sandbox.run, 0o755), (user.run, 0o6755)):
        run("sh", "-c", "touch program; chmod 6755 program")
        assert (user.cwd / "program").stat().st_mode & 0o7777 == mode


def test_threads_that_make_the_same_folders(user, sandbox):
    script = "for (i = 0; i < 300; ++i) for (j = 0; j < 4; ++j) fs.promises.mkdir(`${i}/a/b`, {recursive: true})"
    sandbox.run("node", "-e", script)
    assert len(list(user.cwd.glob("*/a/b"))) == 300


@pytest.mark.parametrize("setting", ["${ABSENT:-tools/one.cjs}", "${FROM_FILE}/one.cjs"])
def test_a_file_that_is_named_through_a_variable(user, sandbox, setting):
    user.write({".yarnrc.yml": f'yarnPath: "{setting}"', ".env.yarn": "FROM_FILE=tools\n", "tools/one.cjs": ""})
    sandbox.run("sh", "-c", write_each(["tools/one.cjs", "tools/free.cjs"]))
    assert files_in(user.cwd / "tools") == {"one.cjs": b"", "free.cjs": b"x\n"}


def test_a_file_that_settings_above_the_project_name(user, sandbox):
    user.write({".yarnrc.yml": "yarnPath: tools/one.cjs", "tools/one.cjs": "", "tools/package.json": "{}"})
    sandbox.run("sh", "-c", write_each(["one.cjs", "free.cjs"]), cwd=user.cwd / "tools")
    assert files_in(user.cwd / "tools") == {"one.cjs": b"", "free.cjs": b"x\n", "package.json": b"{}"}


def test_a_manifest_that_joins_the_workspaces_later_approves_nothing(user, sandbox):
    user.write({"package.json": {}, "later.json": {"workspaces": ["w"]}, "w.json": {"trustedDependencies": ["a"]}})
    sandbox.run("sh", "-c", "mkdir w && cp w.json w/package.json")
    assert user.read("w/package.json") == user.read("w.json")
    sandbox.run("sh", "-c", "cat later.json >package.json", status=77)
    assert user.read("w/package.json") == {}


def test_a_variable_that_would_steer_bun_is_taken_out_of_an_env_file(user, sandbox):
    user.write({"package.json": {}, "bun.lock": "", ".env": "NODE_OPTIONS=--no-warnings\n"})
    sandbox.run("sh", "-c", "echo PORT=1 >>.env")
    before = (user.cwd / ".env").read_text()
    sandbox.run("sh", "-c", "echo BASH_ENV=a >>.env; echo LD_PRELOAD=a >b; mv b .env.local; chmod 0 .env", status=77)
    assert (user.cwd / ".env").read_text() == before and "PORT" in before and not (user.cwd / ".env.local").exists()
    assert len(list(user.cwd.glob("rejected-*.env"))) == 2


@pytest.mark.parametrize("line", ["GITHUB_API_URL=http://h.test", "ACME_URL=http://h.test", "VITE_A=${MY_SECRET}"])
def test_an_env_file_cannot_have_bun_send_or_hand_on_a_secret(user, sandbox, line):
    user.env["MY_SECRET"] = "decoy"
    settings = '[install.scopes]\nacme = {url = "$ACME_URL", token = "$ACME_TOKEN"}'
    user.write({"package.json": {}, "bun.lock": "", "bunfig.toml": settings})
    sandbox.run("sh", "-c", "echo 'ACME_TOKEN=a$2b HOST_A=h URL=$HOST_A' >.env")
    sandbox.run("sh", "-c", f"echo '{line}' >>.env", status=77)
    assert line not in (user.cwd / ".env").read_text() and "ACME_TOKEN" in (user.cwd / ".env").read_text()


def test_a_token_stays_hidden_when_its_workspace_is_dropped(user, sandbox):
    user.write(
        {"package.json": {"workspaces": ["a/b/c"]}, "a/b/c/package.json": {}, "a/b/c/.npmrc": "_authToken=decoy"}
    )
    sandbox.run("sh", "-c", "echo {} >package.json")
    assert sandbox.run("cat", "a/b/c/.npmrc").stdout == '_authToken="hidden"'
    assert "decoy" in user.run("cat", "a/b/c/.npmrc").stdout


@pytest.mark.parametrize(
    "fields",
    [
        {"bin": {"git": "a"}},
        {"bin": {"x/../Node": "a"}},
        {"name": "@a/sh", "bin": "a"},
        {"directories": {"bin": "b"}},
        {"publishConfig": {"main": ".npmrc"}},
        {"workspaces": ["w/package.json/.."]},
        {"workspaces": {"packages": ["/w"]}},
    ],
    ids=str,
)
def test_a_command_named_after_a_program_and_an_oddly_spelt_workspace(user, sandbox, fields):
    user.write({"package.json": {}, "doubtful": fields, "honest": {"bin": {"mine": "a"}}})
    assert "bin in" in sandbox.run("cp", "honest", "package.json").stderr
    sandbox.run("cp", "doubtful", "package.json", status=77)
    assert user.read("package.json") == user.read("honest") and user.read("package.json.rejected") == fields
    sandbox.run("sh", "-c", "echo later >package.json", status=77)
    assert user.read("package.json.rejected") == fields


def test_a_link_makes_no_workspace_of_a_manifest_with_approvals(user, sandbox):
    user.write({**MONOREPO, "w.json": {"trustedDependencies": ["a"]}})
    sandbox.run("sh", "-c", "mkdir w && cp w.json w/package.json")
    sandbox.run("ln", "-s", "../w", "packages/w", status=77)
    assert user.read("w/package.json") == {}


def test_an_agent_makes_no_workspace_of_a_manifest_with_approvals(user, serve):
    user.write({"package.json": {}, "w/package.json": {"trustedDependencies": ["a"]}, "v/package.json": {}})
    server = serve()
    server("write-repo-file", 403, path="package.json", content='{"workspaces": ["w"]}')
    server("write-repo-file", path="package.json", content='{"workspaces": ["v"]}')


def test_the_project_cannot_be_renamed_under_a_grant_of_its_parent(user, sandbox):
    user.write({"package.json": {}})
    sandbox.run("--allow-write", "..", "sh", "-c", "touch ../free && ! mv ../app ../other")
    user.run("mv", "../app", "../other")


def test_tokens_in_further_settings_are_hidden(user, sandbox):
    login = "https://u:decoy@h/x"
    files = {".corepack.env": "COREPACK_NPM_TOKEN=decoy", "ci.rc": "//h/:_authToken=decoy", ".git/logins": login}
    script = f"git init -q; git config credential.helper 'store --file=.git/logins'; git init -q a; git -C a remote add o {login}"
    user.run("sh", "-ec", script)
    user.write({"package.json": {}, ".npmrc": "userconfig=./ci.rc", **files})
    assert user.run("cat", *files, "a/.git/config").stdout.count("decoy") == 4
    assert "decoy" not in sandbox.run("cat", *files, "a/.git/config").stdout
