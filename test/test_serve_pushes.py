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
