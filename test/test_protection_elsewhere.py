"""What git, cruft or a manager obeys stays protected where another folder's settings, or a grant, put it in reach."""

import json

import pytest
from support.locked import Locked
from support.projects import Project
from support.servers import advisory
from support.user import command_of, write
from support.verification import commit, git

SUBMODULE = (
    "git init -q ../lib; git -C ../lib commit -q --allow-empty -m a; git submodule -q add --name other ../lib lib"
)
SETUP = "export GIT_ALLOW_PROTOCOL=file GIT_AUTHOR_NAME=a GIT_COMMITTER_NAME=a EMAIL=a@example.com; "
HOOK = "mkdir -p {0} && printf '#!/bin/sh\\ntouch ~/ran' >{0}/{1} && chmod +x {0}/{1}"


@pytest.mark.parametrize(
    "making, folder, hooks, hook, then",
    [
        (f"{SUBMODULE}; git config core.hooksPath lib/h", "lib", "h", "pre-commit", "git commit -m b"),
        (
            "git worktree add -q ../w; git config extensions.worktreeConfig true;"
            "git -C ../w config --worktree core.hooksPath $PWD/h",
            ".",
            "h",
            "pre-commit",
            "git -C ../w commit --allow-empty -m b",
        ),
        (
            f"{SUBMODULE}; git commit -qm b; git -C lib config core.hooksPath h; git submodule -q deinit lib",
            ".",
            "lib/h",
            "post-checkout",
            "git submodule update --init",
        ),
    ],
    ids=["superproject", "worktree", "deinitialised"],
)
def test_the_hooks_of_a_related_repository(user, sandbox, making, folder, hooks, hook, then):
    commit(user, {"package.json": {}})
    user.run("sh", "-ec", SETUP + making)
    planting = ("sh", "-c", HOOK.format(hooks, hook))
    sandbox.run("--project", ".", *planting, cwd=user.cwd / folder, status=1)
    user.run(*planting, cwd=user.cwd / folder)
    user.run("sh", "-c", SETUP + then)
    assert (user.home / "ran").exists()


def test_an_optional_folder_of_hooks(user, sandbox):
    commit(user, {"package.json": {}})
    git(user, "config", "core.hooksPath", ":(optional)h")
    sandbox.run("mkdir", "h", status=1)
    user.run("mkdir", "h")


@pytest.mark.parametrize("place", ["tmp", "../tmp"])
def test_the_temporary_folder_of_another_cruft(user, sandbox, place):
    user.write({"package.json": {}, f"{place}/cruft-resolve.tmp-0123abcd/guard.cjs": ""})
    user.env["TMPDIR"] = (user.cwd / place).resolve()
    # Its owner holds this lock, or it would be cleared away as abandoned.
    held = ("flock", "-o", f"{place}/cruft-resolve.tmp-0123abcd")
    script = f"touch {place}/free $TMPDIR/own && echo x >>{place}/cruft-resolve.tmp-0123abcd/guard.cjs"
    user.run(*held, *sandbox.command("--allow-write", place, "sh", "-c", script), status=2)
    assert (user.cwd / place / "free").exists()
    user.run("sh", "-c", script)


def test_a_granted_temporary_folder_takes_any_link_and_stays_in_place(user, sandbox):
    user.write({"package.json": {}, "../granted/tmp/a": ""})
    user.env["TMPDIR"] = (user.cwd / "../granted/tmp").resolve()
    sandbox.run("--allow-write", "../granted", "ln", "-s", "/etc/passwd", "../granted/link")
    for script in ("mv ../granted/link .", "ln -s ../granted/tmp/a b", "mv ../granted/tmp ../granted/moved"):
        sandbox.run("--allow-write", "../granted", "sh", "-c", script, status=1)
        user.run("sh", "-c", script)


@pytest.mark.parametrize(
    "making, place",
    [
        ("git worktree add -q ../w", "../w"),
        ("git worktree add -q .worktrees/w", "."),
        ("git clone -q --bare . ../r.git; git -C ../r.git worktree add -q ../w", "../w"),
        (
            f"{SUBMODULE}; git commit -qm b; git worktree add -q ../w; git -C ../w submodule -q update --init",
            "../w/lib",
        ),
    ],
    ids=["linked", "nested", "bare", "submodule"],
)
def test_ordinary_git_work_beside_worktrees(user, making, place):
    commit(user, {"package.json": {}})
    user.run(
        "sh", "-ec", f"{SETUP}{making}; cd {place}; git remote add up https://h/r; git update-ref refs/remotes/up/a @"
    )
    work = "git checkout -qb b --track up/a; touch new; git add new; git stash -q; git stash pop -q; git config branch.b.remote"
    result = user.run("cruft-wrap", "--policy=locked", "--quiet", "--", "sh", "-ec", SETUP + work, cwd=user.cwd / place)
    assert (result.stdout, result.stderr) == ("up\n", "")


def test_a_script_that_counts_on_an_xdg_variable_gets_a_private_folder(user, sandbox):
    user.env["XDG_DATA_HOME"] = user.home / "data"
    making = ("sh", "-c", 'mkdir -p "${XDG_DATA_HOME:?}/tool"')
    sandbox.run(*making)
    assert not (user.home / "data/tool").exists()
    user.run(*making)
    assert (user.home / "data/tool").exists()


def test_a_grant_of_the_folder_around_crufts_settings(user):
    user.write({"package.json": {}})
    write(user.home, {".config/tool/a": ""})
    locked = Locked(user)
    locked.grant("--allow-write", user.home / ".config")
    writing = "node -e 'fs.appendFileSync(process.argv[1], \" \")' ~/.config/"
    locked.run(writing + "tool/a")
    locked.run(writing + "cruft/grants.json", status=1)
    user.run("sh", "-c", writing + "cruft/grants.json")


def test_a_manifest_that_refuses_a_script_is_not_deleted(user, sandbox, serve):
    refusing = {"allowScripts": {"a": False}}
    commit(user, {"c/package.json": refusing, "c/package-lock.json": {}, "plain/package.json": {}})
    call = serve()
    assert "only a person" in call("delete-repo-file", 403, path="c/package.json")
    patch = "--- a/c/package.json\n+++ /dev/null\n@@ -1,COUNT +0,0 @@\n"
    lines = (user.cwd / "c/package.json").read_text().splitlines()
    patch = patch.replace("COUNT", str(len(lines))) + "".join(f"-{line}\n" for line in lines)
    assert "only a person" in call("patch", 403, patch=patch)
    call("delete-repo-file", path="plain/package.json")
    sandbox.run("rm", "c/package.json", status=77)
    assert json.loads((user.cwd / "c/package.json").read_text()) == refusing
    sandbox.run("rm", "-r", "c")


@pytest.mark.parametrize(
    "script",
    ["mkdir p/b; echo {} >p/b/package.json; touch p/b/binding.gyp", "mv p/a x; touch x/binding.gyp; mv x p/b"],
)
def test_a_binding_gyp_that_comes_with_its_workspace_is_named(user, sandbox, script):
    user.write({"package.json": {"workspaces": ["p/*"]}, "p/a/package.json": {}})
    assert "binding.gyp" in sandbox.run("sh", "-ec", script).stderr


def test_each_kind_of_file_with_variables_is_hidden(user, sandbox, serve):
    names = [".env~", ".env-prod", "prod.env", ".envrc.local", ".dev.vars.staging", "#.env#", "..env.swp"]
    shown = ["default.env", ".env-sample", ".dev.vars.example", ".envoy", "env.js"]
    others = [".pgpass.bak", "key.pem.old", "terraform.tfvars", ".gitcookies"]
    user.write({**dict.fromkeys(names + others, "decoy"), **dict.fromkeys(shown, "shown")})
    assert user.run("cat", *names).stdout == "decoy" * len(names)
    assert sandbox.run("--hide-env-files", "cat", *names, *shown).stdout == "shown" * len(shown)
    call = serve()
    assert all("sensitive" in call("read", 403, path=name) for name in names + others)


def test_secrets_beside_readable_tools_are_hidden(user):
    browsers = {"chromium-1200/chrome": "shown", "mcp-chrome-1234567/Cookies": "decoy", "daemon/state": "decoy"}
    write(user.home / ".cache/ms-playwright", browsers)
    python = {"pyvenv.cfg": "", "bin/activate": "shown", "bin/postactivate": "export API_TOKEN=decoy\n"}
    user.prepend_path(write(user.home / "venv", python) / "bin")
    user.write({"package.json": {}})
    files = [
        *(user.home / ".cache/ms-playwright" / name for name in browsers),
        *(user.home / "venv" / name for name in python),
    ]
    assert user.run("cruft-wrap", "--policy=locked", "--", "cat", *files, status=None).stdout == "shown" * 2
    assert user.run("cat", *files).stdout.count("decoy") == 3


@pytest.mark.parametrize("manager", ["pnpm10", "pnpm12", "yarn4", "bun1"])
def test_a_manager_still_installs_with_its_folders_in_the_project(user, registry, manager):
    project = Project(user, registry, manager)
    registry.publish("a")
    project.describe(dependencies={"a": "1"})
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "PNPM_HOME", "BUN_INSTALL"):
        user.env[name] = user.cwd / f".{name.lower()}"
    Locked(user).run(f"{command_of(manager)} install")
    assert (project.folder_of("a") / "package.json").exists()


def test_the_settings_of_lfs_are_not_brought_in_through_the_index(user, sandbox):
    commit(user, {"package.json": {}})
    adding = "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:package.json),"
    sandbox.run("sh", "-c", f"{adding}other && ! {adding}.lfsconfig")
    user.run("sh", "-c", f"{adding}.lfsconfig")


FORGING_LFS = """blob=$(printf '[lfs]\\nurl = https://other.example/\\n' | git hash-object -w --stdin)
    tree=$( (git ls-tree HEAD; printf '100644 blob %s\\t.lfsconfig\\n' $blob) | git mktree)
    git update-ref refs/heads/$0 $(git -c user.name=a -c user.email=a@a commit-tree -m x $tree)"""


@pytest.mark.parametrize("branch", ["main", "beside"])
def test_the_settings_of_lfs_are_not_brought_in_through_a_commit(user, sandbox, branch):
    commit(user, {"package.json": {}})
    git(user, "worktree", "add", "-q", "../beside")
    top = user.cwd if branch == "main" else user.cwd.parent / branch
    assert ".lfsconfig" in sandbox.run("sh", "-ec", FORGING_LFS, branch, status=77).stderr
    git(user, "clean", "-fdx", cwd=top)
    assert "other.example" not in git(user, "lfs", "env", cwd=top)
    git(user, "rm", "-qf", ".lfsconfig", cwd=top)
    assert "other.example" in git(user, "lfs", "env", cwd=top)
    sandbox.run("git", "branch", "later")
    assert not (top / ".lfsconfig").exists()


def test_the_settings_of_lfs_are_overruled_when_git_cannot_show_them(user, sandbox):
    commit(user, {"package.json": {}})
    spoiling = "f=.git/objects/$(git rev-parse HEAD | sed 's,..,&/,'); mv $f saved; echo spoilt >$f"
    assert ".lfsconfig" in sandbox.run("sh", "-ec", f"{FORGING_LFS}; {spoiling}", "main", status=77).stderr
    user.run("sh", "-c", "mv -f saved .git/objects/$(sed 's,..,&/,' .git/refs/heads/main)")
    assert "other.example" not in git(user, "lfs", "env") and "other.example" in git(user, "show", "HEAD:.lfsconfig")


@pytest.mark.parametrize(
    "hiding",
    [
        "git update-ref refs/tags/HEAD main; git symbolic-ref HEAD refs/heads/unborn",
        "git cat-file blob $blob >text; rm -f .git/objects/$(echo $blob | sed 's,..,&/,')",
    ],
)
def test_the_settings_of_lfs_are_found_by_any_way_that_git_finds_them(user, sandbox, hiding):
    commit(user, {"package.json": {}})
    sandbox.run("sh", "-ec", f"{FORGING_LFS}; {hiding}", "main", status=77)
    git(user, "add", ".")
    assert "other.example" not in git(user, "lfs", "env")
    git(user, "rm", "-qf", ".lfsconfig")
    assert "other.example" in git(user, "lfs", "env")


def test_the_settings_of_lfs_are_not_brought_in_by_two_runs(user, sandbox):
    commit(user, {"package.json": {}})
    sandbox.run(
        "sh", "-ec", f"{FORGING_LFS}; chmod 0 .git/objects/$(git rev-parse HEAD | cut -c1-2)", "main", status=None
    )
    sandbox.run("sh", "-c", "chmod 755 .git/objects/*", status=None)
    assert "other.example" not in git(user, "lfs", "env") and "other.example" in git(user, "show", "HEAD:.lfsconfig")


@pytest.mark.parametrize(
    "command, script",
    [("awk -v a=b -f tools/f", "tools/f"), ("lua tools/f", "tools/f"), ("node tools", "tools/index.js")],
)
def test_a_script_that_any_interpreter_is_given_is_protected(user, sandbox, command, script):
    commit(user, {"package.json": {}, script: ""})
    sandbox.run("touch", script)
    git(user, "config", "diff.a.textconv", command)
    sandbox.run("touch", script, status=1)


@pytest.mark.parametrize("name", ["NODE_COMPILE_CACHE", "OPENSSL_MODULES", "GNUPGHOME"])
def test_a_folder_that_programs_load_code_from_is_protected(user, sandbox, name):
    user.write({"package.json": {}, "cache/v20/a": ""})
    sandbox.run("touch", "cache/v20/b")
    user.env[name] = user.cwd / "cache"
    sandbox.run("touch", "cache/v20/c", status=1)


def test_logins_in_logs_of_lfs_and_in_cookies_are_hidden(user, sandbox):
    commit(user, {"package.json": {}})
    files = {".git/lfs/logs/a.log": "Endpoint=https://me:decoy@h/r\n", "jar": "h\tFALSE\t/\tTRUE\t0\to\tdecoy\n"}
    files["jar"] += "Set-Cookie: o=decoy; domain=h\nh\tF\t/\tT\t1\to\tdecoy\n"
    user.write(files)
    git(user, "config", "http.cookieFile", "jar")
    assert sandbox.run("cat", *files).stdout.count("hidden") == user.run("cat", *files).stdout.count("decoy") == 4


def test_the_separate_table_of_plug_and_play_is_protected(user, sandbox):
    user.write({"package.json": {}})
    sandbox.run("touch", ".pnp.data.json", status=1)
    user.run("touch", ".pnp.data.json")


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_what_a_clone_keeps_in_another_store_is_looked_up(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("evil")
    manifest = {"name": "g", "version": "1.0.0", "scripts": {"prepare": "true"}, "devDependencies": {"evil": "1"}}
    address = user.git_repository("g", {"package.json": manifest, "pnpm-workspace.yaml": "virtualStoreDir: .vs\n"})
    user.write(
        {"package.json": {"dependencies": {"g": address}}, "pnpm-workspace.yaml": "dangerouslyAllowAllBuilds: true"}
    )
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    assert "evil@1.0.0" in json.dumps(project.install("install", status=77)["risks"])


def test_a_build_that_cannot_be_looked_up_is_not_called_malware(user, registry, osv):
    registry.publish("a")
    manifest = {"name": "g", "version": "1.0.0", "scripts": {"prepare": "true"}, "devDependencies": {"a": "1"}}
    installing = ("--", "npm", "install", user.git_repository("g", {"package.json": manifest}))
    user.write({"package.json": {}})
    osv.intercept = lambda request: (403, {})
    told = user.run("cruft-trust", "install", "--confine", *installing, status=69).stderr
    assert "what its build needs could not be looked up" in told and user.read("package.json") == {}
    user.run("cruft-trust", "install", "--confine", "--allow-unchecked", *installing)


def test_a_new_hook_of_husky_4_is_named(user, sandbox):
    user.write({"package.json": {}, "next": {"husky": {"hooks": {"pre-commit": "true"}}}})
    assert "husky.hooks" in sandbox.run("cp", "next", "package.json").stderr
