"""cruft-serve's defaults: committed secrets, an agent's remotes, LFS, and what its own tools may write."""

import shutil

import pytest
from support.hosts import host_prefix
from support.user import write
from support.verification import commit, git

EVERY_OBJECT = "git cat-file --batch-all-objects --batch | tr -cd a-z; find .git/objects -name '*.pack' -exec cat {} + | tr -cd a-z"


def finalize(call, status=200, root="app", **more):
    workspace = call("prepare-workspace", root=root, runId="1", allowDirty=True)["workspace"]
    final = {"workspace": workspace, "outcome": "complete", "goal": "g", "runId": "1", **more}
    return call("finalize-workspace", status, root=root, policy={"allowPublish": True}, **final)


@pytest.mark.parametrize(
    "name", [".pgpass", ".vault-token", "deep/.docker/config.json", "terraform.tfstate", ".kube/config"]
)
def test_the_one_table_of_credentials_serves_here_too(user, serve, name):
    host_prefix(user, "namespaces")
    user.write({name: "decoy"})
    call = serve()
    call("read", 403, path=name)
    assert call("search", query="decoy")["matches"] == "" and call.sh(f"cat {name}")["stdout"] == ""


@pytest.mark.parametrize("packed", [False, True], ids=["loose", "packed"])
@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_no_sensitive_file_comes_out_of_the_history(user, serve, packed, host):
    first = commit(user, {".env": "decoyone", ".aws/config": "decoytwo", "a": "plain", ".env.example": "example"})
    git(user, "rm", "-rq", ".env", ".aws")
    commit(user, {"deep/key.pem": "decoythree"})
    git(user, "rm", "-q", "deep/key.pem")
    git(user, "commit", "-q", "--amend", "-m", "amended")
    if packed:
        git(user, "gc", "-q")
    call = serve(prefix=host_prefix(user, host))
    assert "decoy" not in call.sh(f"git show {first}:.env; git log -p --all --reflog; {EVERY_OBJECT}")["stdout"]
    assert call.sh(f"git show {first}:a {first}:.env.example")["stdout"] == "plainexample"
    assert (
        call.sh("git log -p >/dev/null && echo 2 >a && git stash -q && git stash pop -q && git commit -qam agent")[
            "exitCode"
        ]
        == 0
    )

    # Neither under another name, through the server's own git, nor once the tree that named it is gone.
    blob = git(user, "rev-parse", f"{first}:.env")
    forged = call.sh(f"git commit-tree -m x $(printf '100644 blob {blob}\\tleak\\n' | git mktree)")["stdout"].strip()
    assert "decoy" not in call("git-diff", baseRef=forged)["diff"]
    assert user.run("sh", "-c", EVERY_OBJECT).stdout.count("decoy") >= 3
    git(user, "fsck", "--strict")
    assert git(user, "log", "-1", "--format=%s") == "agent"
    tree = git(user, "rev-parse", f"{first}^{{tree}}")
    call.sh(f"rm -f .git/objects/{tree[:2]}/{tree[2:]}")
    assert "decoy" not in serve().sh(f"git cat-file blob {blob}")["stdout"]


def test_a_secret_that_is_staged_while_the_server_runs(user, serve):
    host_prefix(user, "namespaces")
    commit(user, {"a": ""})
    call = serve()
    assert call.sh("git status")["exitCode"] == 0
    user.write({".env": "decoy"})
    git(user, "add", ".env")
    assert "decoy" not in call.sh(f"git show :.env; {EVERY_OBJECT}")["stdout"] and git(user, "show", ":.env") == "decoy"


def test_no_push_to_a_remote_that_an_agent_has_made(user, serve):
    commit(user, {"a": ""})
    remote = user.folder / "remote.git"
    git(user, "init", "-q", "--bare", remote)
    call = serve()
    assert call.sh(f"git remote add mine {remote}")["exitCode"] != 0
    making = "git init -q own && cd own && git remote add mine git@host.example:r && git commit -qm x --allow-empty"
    assert call.sh(making)["exitCode"] == 0
    git(user, "remote", "set-url", "mine", remote, cwd=user.cwd / "own")  # It stands in for that host.
    assert (
        "CREW_PUBLISH_TO" in finalize(call, 403, "app/own", publishRemote="mine")
        and git(user, "branch", cwd=remote) == ""
    )
    user.run("sh", "-c", "git checkout -q -; git branch -qD crew/1", cwd=user.cwd / "own", status=None)
    git(user, "branch", "-m", "other", cwd=user.cwd / "own")
    finalize(serve(publish_to=remote), 200, "app/own", publishRemote="mine")
    assert "crew/1" in git(user, "branch", cwd=remote)


@pytest.fixture
def lfs(user):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    git(user, "lfs", "install", "--skip-repo")
    commit(user, {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "a.bin": "one", "same.bin": "same"})


def test_a_changed_lfs_file_is_committed_and_pushed_as_git_lfs_would(user, serve, lfs):
    remote = user.folder / "remote.git"
    git(user, "init", "-q", "--bare", remote)
    git(user, "remote", "add", "origin", remote)
    user.write({"a.bin": "two", "same.bin": "same"})
    call = serve()
    assert call("git-status")["status"] == " M a.bin\n"
    finalize(call, publishRemote="origin", restoreBaseBranch=True)
    assert git(user, "show", "crew/1:a.bin").startswith("version https://git-lfs")
    assert (user.cwd / "a.bin").read_text() == "one" and git(user, "status", "-s") == ""
    git(user, "clone", "-q", "-b", "crew/1", f"file://{remote}", user.folder / "clone")
    assert (user.folder / "clone/a.bin").read_text() == "two"
    assert call.sh("echo three >a.bin; git commit -qam agent")["exitCode"] == 0
    assert git(user, "show", "HEAD:a.bin").startswith("version https://git-lfs")


@pytest.mark.parametrize("is_required", [True, False])
def test_a_file_that_needs_another_filter_is_not_committed_raw(user, serve, is_required):
    base = commit(user, {".gitattributes": "*.enc filter=cipher\n"})
    git(user, "config", "filter.cipher.clean", "tr a-z b-za")
    if is_required:
        git(user, "config", "filter.cipher.required", "true")
    user.write({"a.enc": "plain"})
    assert "a.enc" in finalize(serve(), 409) and git(user, "rev-parse", "HEAD") == base


def test_the_servers_own_writes_keep_to_the_same_rules(user, serve):
    commit(user, {"package.json": {"name": "app"}, ".yarnrc.yml": "yarnPath: tools/yarn.cjs\n", "sub/HEAD": ""})
    git(user, "config", "core.hooksPath", "tools/hooks")
    write(user.cwd, {"tools/hooks/kept": ""})
    call = serve()
    for path in (
        "tools/hooks/pre-commit",
        "tools/yarn.cjs",
        "bunfig.toml",
        "HEAD",
        "sub/objects/x",
        "new/pnpm-workspace.yaml",
    ):
        assert "protected" in call("write", 403, path=path, content="x")
    call("write", 403, root="app/tools/hooks", path="pre-commit", content="x")
    assert not call.sh("touch pre-commit", root="app/tools/hooks")["allowed"]
    assert "trustedDependencies" in call("write", 403, path="package.json", content='{"trustedDependencies": ["a"]}')
    call("write", path="package.json", content='{"name": "renamed"}')
    assert call.sh("mkdir -p new/.vscode")["exitCode"] == 1


@pytest.mark.parametrize("link", ["ln -s config/local .env", "ln config/local .env"])
def test_a_sensitive_file_under_a_second_name(user, serve, link):
    host_prefix(user, "namespaces")
    user.write({"config/local": "KEY=decoy"})
    assert "decoy" in user.run("sh", "-c", f"{link}; cat .env").stdout
    call = serve()
    call("read", 403, path="config/local")
    assert call("search", query="decoy")["matches"] == "" and call.sh("cat .env config/local")["stdout"] == ""


def test_copies_of_a_sensitive_file_in_gits_folder(user, serve):
    host_prefix(user, "namespaces")
    commit(user, {".env": "decoy\n"})
    copies = ["rr-cache/0/preimage", "lost-found/other/0", "lint-staged_unstaged.patch", "COMMIT_EDITMSG"]
    write(user.cwd / ".git", dict.fromkeys(copies, f"message\n# {'-' * 24} >8 {'-' * 24}\n+decoy\n"))
    read_all = "cd .git; cat " + " ".join(copies)
    assert user.run("sh", "-c", read_all).stdout.count("decoy") == 4
    assert "decoy" not in serve().sh(read_all)["stdout"]


def test_a_file_that_was_staged_and_unstaged_is_hidden(user, serve):
    commit(user, {"a": "plain"})
    user.write({".env": "KEY=decoy"})
    user.run("sh", "-c", "git add .env && git reset -q")
    assert "decoy" not in serve().sh(EVERY_OBJECT)["stdout"]
    assert b"decoy" in user.run("sh", "-c", EVERY_OBJECT, text=False).stdout


def test_a_sensitive_file_is_hidden_in_the_store_of_lfs(user, serve):
    user.run("sh", "-ec", "git init -q; git lfs install; git lfs track '*.keystore' '*.bin'")
    commit(user, {"release.keystore": "decoy\n", "a.bin": "public\n"})
    reading = "cat .git/lfs/objects/*/*/*"
    assert "decoy" in user.run("sh", "-c", reading).stdout
    shown = serve().sh(reading)["stdout"]
    assert "public" in shown and "decoy" not in shown


def test_a_bundle_of_a_hidden_history_is_hidden(user, serve):
    commit(user, {".env": "KEY=decoy\n"})
    git(user, "bundle", "create", "-q", "backup.bundle", "--all")
    looking = "unset GIT_ALTERNATE_OBJECT_DIRECTORIES; git clone -q backup.bundle $TMPDIR/c; cat $TMPDIR/c/.env; true"
    assert "decoy" not in serve().sh(looking)["stdout"] and "decoy" in user.run("sh", "-c", looking).stdout


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_lfs_files_are_stored_beside_a_hidden_one_which_stays_in_its_place(user, serve, host):
    user.run("sh", "-ec", "git init -q; git lfs install; git lfs track '*.keystore' '*.bin'")
    commit(user, {"release.keystore": "decoy\n"})
    (folder,) = (user.cwd / ".git/lfs/objects").iterdir()
    call = serve(prefix=host_prefix(user, host))
    assert call.sh("echo one >a.bin; git add a.bin")["exitCode"] == 0
    for moved in (folder.parent, folder, next(folder.iterdir())):
        assert call.sh(f"mv {moved} {moved}.x")["exitCode"] != 0 and moved.exists()
        user.run("sh", "-c", f"mv {moved} {moved}.x && mv {moved}.x {moved}")


@pytest.mark.parametrize("is_removed", [False, True], ids=["current", "former"])
def test_a_token_in_a_managers_settings_does_not_come_out_of_the_history(user, serve, is_removed):
    tokens = {
        ".yarnrc.yml": "npmAuthToken: decoyone",
        "deep/bunfig.toml": '[install]\nregistry = {url = "http://h.test", token = "decoytwo"}',
        ".yarnrc": '"//h.test/:_authToken" "decoythree"',
        "pnpm-workspace.yaml": "registry: http://me:decoyfour@h.test/",
        ".corepack.env": "COREPACK_NPM_TOKEN=decoyfive",
        ".lfsconfig": "[lfs]\nurl = http://me:decoysix@h.test/",
    }
    harmless = commit(user, {".yarnrc.yml": "nodeLinker: pnp"})
    commit(user, tokens)
    if is_removed:
        commit(user, dict.fromkeys(tokens, "# none"))
    call = serve()
    assert (
        "decoy" not in call.sh(EVERY_OBJECT)["stdout"] and user.run("sh", "-c", EVERY_OBJECT).stdout.count("decoy") == 6
    )
    assert not is_removed or call.sh(f"git show {harmless}:.yarnrc.yml")["stdout"] == "nodeLinker: pnp"
    assert call.sh("echo 1 >a && git add a && git commit -qm agent")["exitCode"] == 0


def test_an_unstaged_file_is_hidden_though_git_changed_its_line_ends(user, serve):
    commit(user, {".gitattributes": "* text=auto"})
    (user.cwd / ".env").write_bytes(b"A=decoy\r\n")
    user.run("sh", "-ec", "git add .env; git reset -q")
    assert "decoy" not in serve().sh(EVERY_OBJECT)["stdout"] and "decoy" in user.run("sh", "-c", EVERY_OBJECT).stdout
