"""What cruft-serve pushes of the commits that an agent has made with its own git."""

import pytest
from support.verification import commit, git

WORKFLOW = ".github/workflows/ci.yml"
STAGING = "git update-index --add --cacheinfo 100644,$(echo forged | git hash-object -w --stdin),"


@pytest.fixture
def remote(user):
    commit(user, {"a": "1", WORKFLOW: "mine\n"})
    git(user, "init", "-q", "--bare", user.folder / "remote.git")
    git(user, "remote", "add", "origin", user.folder / "remote.git")
    return user.folder / "remote.git"


def publish(call, workspace, status=200):
    final = {"outcome": "complete", "goal": "g", "runId": "1", "policy": {"allowPublish": True}}
    return call("finalize-workspace", status, workspace=workspace, publishRemote="origin", **final)


@pytest.mark.parametrize(
    "change",
    [
        STAGING + WORKFLOW,
        STAGING + ".github/workflows/new.yml",
        STAGING + ".npmrc",
        f"git rm -q --cached {WORKFLOW}",
        f"{STAGING}{WORKFLOW}; git update-index --assume-unchanged {WORKFLOW}",
    ],
)
@pytest.mark.parametrize("is_remote_empty", [True, False])
def test_a_protected_file_that_an_agent_has_committed_is_not_pushed(user, serve, remote, change, is_remote_empty):
    if not is_remote_empty:
        git(user, "push", "-q", "origin", "main")
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    assert call.sh(f"{change}; git commit -qm x")["exitCode"] == 0
    assert "nothing was pushed" in publish(call, {**workspace, "baseSha": git(user, "rev-parse", "HEAD")}, 500)
    assert "crew" not in git(user, "ls-remote", remote)
    git(user, "push", "-q", "origin", "crew/1")


def test_the_users_own_protected_files_are_pushed(user, serve, remote):
    git(user, "push", "-q", "origin", "main")
    commit(user, {".nvmrc": "20\n"})
    user.write({WORKFLOW: "a draft\n"})
    call = serve()
    workspace = call("prepare-workspace", runId="1", allowDirty=True)["workspace"]
    assert call.sh("echo 2 >a; git commit -qm x a")["exitCode"] == 0
    publish(call, workspace)
    assert git(user, "rev-parse", "HEAD") in git(user, "ls-remote", remote)


HIDDEN = "$(git rev-parse private:.env)"


@pytest.mark.parametrize(
    "change",
    [
        f"git update-index --add --cacheinfo 100644,{HIDDEN},notes; git commit -qm x; git rm -q --cached notes",
        "git update-ref HEAD $(git commit-tree -m x -p HEAD -p private HEAD^{tree})",
    ],
)
def test_a_hidden_text_is_not_pushed_under_any_name(user, serve, remote, change):
    git(user, "checkout", "-qb", "private")
    commit(user, {".env": "KEY=decoy\n"})
    git(user, "checkout", "-q", "main")
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    assert call.sh(change)["exitCode"] == 0
    assert "sensitive" in publish(call, workspace, 500) and "crew" not in git(user, "ls-remote", remote)
    git(user, "push", "-q", "origin", "crew/1")
    assert "decoy" in git(user, "log", "-p", "crew/1", cwd=remote)


@pytest.mark.parametrize("step, status", [("true", 403), ("git commit -qm x", 500)])
def test_an_approval_that_only_git_has_is_not_pushed(user, serve, remote, step, status):
    commit(user, {"package.json": {}})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    staging = STAGING.replace("forged", """'{"allowScripts": {"a": true}}'""")
    assert call.sh(f"{staging}package.json; git update-index --assume-unchanged package.json; {step}")["exitCode"] == 0
    assert "approvals" in publish(call, workspace, status) and "crew" not in git(user, "ls-remote", remote)


def test_a_link_does_not_vouch_for_a_protected_file(user, serve, remote):
    commit(user, {".gitignore": "node_modules\n"})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    planting = f"""mkdir -p node_modules/x; echo forged >node_modules/x/.npmrc; {STAGING}lib/.npmrc; git commit -qm x
        git update-index --skip-worktree lib/.npmrc; echo lib >>.gitignore; ln -s node_modules/x lib"""
    assert call.sh(planting)["exitCode"] == 0
    assert "nothing was pushed" in publish(call, workspace, 500)


def test_a_placeholder_is_not_committed(user, serve, remote):
    commit(user, {".env": "PORT=1\n"})
    git(user, "mv", ".env", "sample")
    commit(user, {})
    user.write({"sample": "PORT=2\n"})
    call = serve()
    workspace = call("prepare-workspace", runId="1", allowDirty=True)["workspace"]
    call.sh("git checkout sample; touch -d tomorrow sample")
    assert "placeholder" in publish(call, workspace, 409)


def test_a_pointer_to_a_hidden_lfs_object_is_not_pushed(user, serve, remote):
    git(user, "lfs", "install", "--local")
    commit(user, {".gitattributes": ".env filter=lfs\n", ".env": "TOKEN=decoy\n"})
    git(user, "push", "-q", "--no-verify", "origin", "main")
    user.run("touch", "-d", "yesterday", ".env")
    pointer = git(user, "cat-file", "-p", "HEAD:.env")
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    user.write({"copy": pointer + "\n\n"})
    assert (
        call.sh("git add copy; git update-ref HEAD $(git commit-tree -p HEAD -m x $(git write-tree))")["exitCode"] == 0
    )
    assert "LFS file" in publish(call, workspace, 500) and "crew" not in git(user, "ls-remote", remote)
    git(user, "push", "-q", "--no-verify", "origin", "crew/1")


def test_the_server_does_not_switch_to_a_placeholder(user, serve, remote):
    commit(user, {".env": "PORT=1\n"})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    commit(user, {"sample": "PORT=1\n"})
    git(user, "checkout", "-q", "main")
    assert "once had" in call("prepare-workspace", 409, runId="1", resumeWorkspace=workspace)
    assert not (user.cwd / "sample").exists()
    git(user, "checkout", "-q", "crew/1")
