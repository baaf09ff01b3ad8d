"""cruft-serve's tools for git."""

import os

import pytest
from support.executor import GITHUB_TOKEN
from support.hosts import host_prefix
from support.user import snapshot, wait_until, write
from support.verification import PASSING, commit, git


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_a_whole_cycle(user, serve, host):
    base = commit(user, {"sum.js": "a - b\n", "old": "old\n", ".gitignore": "*.log\n"})
    git(user, "init", "-q", "--bare", user.folder / "remote.git")
    git(user, "remote", "add", "origin", user.folder / "remote.git")
    git(user, "tag", "-am", "tag", "v1")
    git(user, "config", "push.followTags", "true")
    call = serve(prefix=host_prefix(user, host))
    workspace = call("prepare-workspace", runId="7")["workspace"]
    assert (workspace["branch"], workspace["baseSha"], workspace["baseBranch"]) == ("crew/7", base, "main")
    for path, content in (("sum.js", "a + b\n"), ("a.test.js", PASSING), ("out.log", "")):
        call("write", path=path, content=content)
    call("delete-repo-file", path="old")
    assert call("run-command", argv=["node", "--test"])["exitCode"] == 0
    assert call("git-status", porcelain=True) == {"status": " D old\n M sum.js\n?? a.test.js\n", "exitCode": 0}
    assert "On branch crew/7" in call("git_status", porcelain=False)["status"]
    assert (
        "+a + b" in call("git-diff", baseRef=base)["diff"]
        and call("git_diff", nameOnly=True)["diff"] == "old\nsum.js\n"
    )
    before = snapshot(user.cwd)
    assert "+++ b/a.test.js" in call("read-cumulative-diff", baseRef=base)["diff"]
    assert call("collect-safety-findings", baseRef=base) == {
        "changedFiles": ["a.test.js", "old", "sum.js"],
        "findings": [],
    }
    assert snapshot(user.cwd) == before

    final = {
        "workspace": workspace,
        "outcome": "complete",
        "goal": "Fix the sum\nand more",
        "runId": "7",
        "restoreBaseBranch": True,
    }
    call("finalize-workspace", 403, **final, publishRemote="origin")
    serve(allow_publish="false")(
        "finalize-workspace", 403, **final, publishRemote="origin", policy={"allowPublish": True}
    )
    done = call("finalize-workspace", **final, publishRemote="origin", policy={"allowPublish": True})
    assert (
        done["committed"]
        and git(user, "log", "-1", "--format=%an <%ae> %s", "crew/7")
        == "crew-agent <crew-agent@local> crew: Fix the sum [run 7]"
    )
    assert git(user, "ls-remote", "origin") == f"{done['sha']}\trefs/heads/crew/7"
    assert git(user, "status", "-sb") == "## main" and (user.cwd / "sum.js").read_text() == "a - b\n"

    call("finalize-workspace", 409, **final)
    call("prepare-workspace", 409, runId="7")
    assert call("prepare-workspace", runId="8", resumeWorkspace=workspace)["workspace"] == workspace
    final["restoreBaseBranch"] = False
    assert call("finalize-workspace", **final) == {"committed": False, "sha": None}
    call("write", path="more", content="")
    call("finalize-workspace", **{**final, "outcome": "failed"})
    assert git(user, "log", "-1", "--format=%s").startswith("crew(wip-failed): ") and os.listdir(user.tmp) == []


def test_what_prepare_and_diff_refuse(user, serve):
    call = serve()
    assert "no git repository" in call("git-status", 409)
    commit(user, {"a": ""})
    user.write({"a": "changed"})
    assert "dirty: a" in call("prepare-workspace", 409, runId="1")
    for name in ("../main", "-b", "a b", ""):
        call("prepare-workspace", 400, runId=name, allowDirty=True)
    call("git-diff", 400, baseRef="--output=ran")
    assert call("prepare-workspace", runId="1", allowDirty=True)["warnings"] and not (user.cwd / "ran").exists()


def test_sensitive_files_are_in_no_diff_and_no_commit(user, serve):
    commit(user, {".env": "A=decoy\n", 'a "b"/c d.pem': "decoy\n", "a": "", ".husky/x": ""})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    user.write(
        {".env": "B=decoy\n", 'a "b"/c d.pem': "", "id_rsa": "decoy", "a": f"{GITHUB_TOKEN}\n", ".husky/x": "evil"}
    )
    git(user, "add", "-A")
    answers = str(
        [
            call("git-diff", baseRef="HEAD"),
            call("git-diff", baseRef="HEAD", nameOnly=True),
            call("read-cumulative-diff"),
            call("git-status"),
        ]
    )
    assert "+[REDACTED]" in answers and not any(part in answers for part in ("decoy", ".env", "pem", "id_rsa", "ghp_"))
    call("finalize-workspace", workspace=workspace, outcome="blocked", goal="g", runId="1")
    assert git(user, "show", "--format=", "--name-only") == "a" and (user.cwd / ".env").read_text() == "B=decoy\n"
    assert git(user, "show", ":.env") == "B=decoy" and git(user, "show", ":.husky/x") == "evil"


def test_safety_findings(user, serve):
    commit(user, {"moved.js": f"use('{GITHUB_TOKEN}')\n"})
    (user.cwd / "moved.js").unlink()
    user.write(
        {
            "src/moved.js": f"use('{GITHUB_TOKEN}')\n",
            "src/new.js": "password = 'decoy-password'\n",
            "src/big": "line\n" * 50_000,
        }
    )
    user.write({".github/workflows/ci.yml": "", "src/Dockerfile": "", "src/.env.local": "decoy"})
    found = serve()("collect-safety-findings", allowedChangeGlobs=["src/**", "*.js"])["findings"]
    assert [(each["kind"], each["path"]) for each in found] == [
        ("unrelated-change", ".github/workflows/ci.yml"),
        ("high-risk-path", ".github/workflows/ci.yml"),
        ("high-risk-path", "src/.env.local"),
        ("high-risk-path", "src/Dockerfile"),
        ("secret", "src/new.js"),
        ("large-diff", None),
    ]


@pytest.mark.parametrize("env", [{}, {"CRUFT_SANDBOX_LANDLOCK_ABI": 0}], ids=["confined", "by-settings-alone"])
def test_nothing_in_a_repository_makes_the_servers_git_run_a_program(user, serve, env):
    trap = write(user.cwd, {".git/trap": f"#!/bin/sh\ntouch {user.cwd}/.git/ran; cat"}) / ".git/trap"
    git(user, "init", "-q", "-b", "main")
    commit(user, {"a": "1"}, user.cwd / "sub")
    commit(user, {"a": "1", ".gitattributes": "* diff=x\nkept filter=x.y\n", "kept": "1"})
    os.utime(user.cwd / "kept", (1, 1))
    git(user, "init", "-q", "--bare", user.folder / "work/remote.git")
    git(user, "remote", "add", "origin", "../remote.git")
    for folder in (user.cwd / "sub", user.cwd):
        for name in (
            "core.fsmonitor",
            "core.pager",
            "core.editor",
            "diff.external",
            "diff.x.textconv",
            "filter.x.y.clean",
            "filter.x.y.smudge",
            "gpg.program",
            "remote.origin.receivepack",
        ):
            git(user, "config", name, trap, cwd=folder)
        git(user, "config", "commit.gpgsign", "true", cwd=folder)
    for hook in (
        "pre-commit",
        "post-checkout",
        "reference-transaction",
        "post-index-change",
        "pre-push",
        "pre-receive",
    ):
        for folder in (user.cwd / ".git", user.folder / "work/remote.git"):
            (folder / "hooks" / hook).symlink_to(trap)
    user.write({"a": "2", "sub/a": "2", "b": ""})
    user.env.update(env)
    call = serve(sandbox="none" if env else None)
    workspace = call("prepare-workspace", runId="1", allowDirty=True)["workspace"]
    for tool in ("git-status", "git-diff", "read-cumulative-diff", "collect-safety-findings"):
        call(tool)
    final = {
        "workspace": workspace,
        "outcome": "complete",
        "goal": "g",
        "runId": "1",
        "restoreBaseBranch": True,
        "publishRemote": "origin",
    }
    assert (
        call("finalize-workspace", **final, policy={"allowPublish": True})["committed"]
        and not (user.cwd / ".git/ran").exists()
    )
    git(user, "status")
    assert (user.cwd / ".git/ran").exists()


def test_the_servers_git_reads_no_repository_outside(user, serve):
    outside = user.folder / "outside"
    head = commit(user, {"secret": "decoy\n"}, outside)
    commit(user, {"a": ""})
    user.write({".git/objects/info/alternates": f"{outside}/.git/objects\n"})
    assert "decoy" in git(user, "diff", head)
    serve()("git-diff", 400, baseRef=head)


def test_a_forged_base_branch_writes_no_protected_path(user, serve):
    commit(user, {"a": ""})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    forge = "export GIT_INDEX_FILE=$TMPDIR/i; git update-index --add --cacheinfo 100644,$(git hash-object -w a),.envrc"
    assert (
        call.sh(
            f"{forge} && git update-ref refs/heads/main $(git -c user.name=a -c user.email=a@b commit-tree -m x $(git write-tree))"
        )["exitCode"]
        == 0
    )
    assert ".envrc" in call(
        "finalize-workspace", 500, workspace=workspace, outcome="complete", goal="g", runId="1", restoreBaseBranch=True
    )
    assert not (user.cwd / ".envrc").exists()


@pytest.mark.parametrize(
    "link, target", [("packed-refs", "../.env"), ("logs/HEAD", "../../.envrc"), ("shallow", "../.env")]
)
def test_a_link_in_gits_folder_reads_and_writes_nothing(user, serve, link, target):
    commit(user, {"a": ""})
    git(user, "remote", "add", "origin", user.folder)
    call = serve()
    final = {
        "workspace": call("prepare-workspace", runId="1")["workspace"],
        "outcome": "complete",
        "goal": "g",
        "runId": "1",
    }
    user.write({".env": "KEY=decoy\n", ".envrc": "", "a": "changed"})
    assert call.sh(f"ln -sf {target} .git/{link}")["exitCode"] == 1
    user.run("ln", "-sf", target, f".git/{link}")
    assert "decoy" not in str(call.post({"root": "app", "tool": "git-status"}))
    assert link in call("finalize-workspace", 409, **final, publishRemote="origin", policy={"allowPublish": True})
    assert (user.cwd / ".envrc").read_text() == ""


def test_no_commit_while_a_command_runs_and_no_push_elsewhere(user, serve):
    commit(user, {"a": ""})
    for name in ("ours/r.git", "ours-not/r.git"):
        git(user, "init", "-q", "--bare", user.folder / name)
        git(user, "remote", "add", name.partition("/")[0], user.folder / name)
    call = serve(publish_to=user.folder / "ours")
    with call.connect() as client:
        client.sendall(call.request("run-command", argv=["sh", "-c", "touch .git/logs/started; sleep 300"]))
        wait_until((user.cwd / ".git/logs/started").exists)
        assert "still running" in call("prepare-workspace", 409, runId="1")
    wait_until(lambda: len(call.audit()) == 2)
    final = {
        "workspace": call("prepare-workspace", runId="1")["workspace"],
        "outcome": "complete",
        "goal": "g",
        "runId": "1",
        "policy": {"allowPublish": True},
    }
    call("finalize-workspace", 403, **final, publishRemote="ours-not")
    call("finalize-workspace", **final, publishRemote="ours")


def test_a_diff_is_gits_own_and_shows_no_more_than_a_read(user, serve):
    key = (
        "-----BEGIN " + "PRIVATE KEY-----\n" + "decoyAAA" * 6 + "\n" + "decoyBBB\n" * 9 + "-----END PRIVATE KEY-----\n"
    )
    plain = "".join(f"  {number}\n" for number in range(40))
    commit(user, {"key.txt": key, "plain": plain, "empty": ""})
    user.write(
        {
            "plain": plain.replace("  2\n", "").replace("  9\n", "  x\n").replace("  30\n", "  30\n  y\n")[:-1],
            "empty": "a\n",
        }
    )
    call = serve()
    assert call("git-diff")["diff"] == git(user, "diff") + "\n"
    user.write({"key.txt": key.replace("decoyBBB\n" * 6, "decoyBBB\n" * 5 + "decoyCCC\n")})
    assert (
        "+[REDACTED]" in call("git-diff")["diff"]
        and "decoy" not in call("git-diff")["diff"] + call("read-cumulative-diff")["diff"]
    )


def test_what_no_diff_would_show_or_git_would_overwrite_is_refused(user, serve):
    commit(user, {"a": ""}, user.cwd / "nested")
    git(user, "init", "-q", "-b", "main")
    commit(user, {".gitignore": "notes\n"})
    call = serve()
    assert "nested repository" in call("write", 403, path="nested/a", content="b")
    workspace = call("prepare-workspace", runId="1")["workspace"]
    commit(user, {"notes": "theirs"})
    git(user, "checkout", "-q", "main")
    user.write({"notes": "mine"})
    assert "overwrite" in call("prepare-workspace", 409, runId="1", resumeWorkspace=workspace)


def test_a_switch_that_fails_midway_is_taken_back(user, serve):
    commit(user, {"changed": "1", "gone": "1", "file": "1", "folder/a": "1", "agreed": "1"})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    git(user, "rm", "-rq", "gone", "file", "folder")
    commit(user, {"changed": "2", "file/a": "2", "folder": "2", "new/deep/a": "2", "agreed": "2", "z": "lost"})
    lost = git(user, "rev-parse", "HEAD:z")
    git(user, "checkout", "-q", "main")
    (user.cwd / ".git/objects" / lost[:2] / lost[2:]).unlink()
    git(user, "checkout", "crew/1", "--", "agreed")
    user.write({"agreed": "edited"})
    state = "git status -sb; find . -path ./.git -prune -o -print | sort; grep -r --exclude-dir .git . | sort"
    before = user.run("sh", "-c", state).stdout
    refusal = call("prepare-workspace", 409, runId="1", resumeWorkspace=workspace, allowDirty=True)
    assert "not switched" in refusal and user.run("sh", "-c", state).stdout == before
    user.run("git", "read-tree", "-mu", "HEAD", "crew/1", status=128)
    assert user.read("changed") == 2


def test_a_merge_conflict(user, serve):
    commit(user, {".env": "", "a": ""})
    git(user, "checkout", "-q", "-b", "other")
    commit(user, {".env": "decoy\n", "a": "theirs\n"})
    git(user, "checkout", "-q", "main")
    commit(user, {".env": "other decoy\n", "a": "ours\n"})
    user.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "merge", "other", status=1)
    call = serve()
    diff = call("git-diff")["diff"]
    assert "+theirs" in diff and ".env" not in diff and call("git-diff", nameOnly=True)["diff"] == "a\n"


@pytest.mark.parametrize(
    "mode, path, text, is_refused",
    [
        ("120000", "node_modules/private", "../../private", True),
        ("120000", "package-lock.json", "a", True),
        ("120000", "patches", "a", True),
        ("120000", "settings", ".git/config", True),
        ("160000", "node_modules/nosy", "", True),
        ("100644", "node_modules/.yarn-integrity", "forged", True),
        ("120000", "alias", "d", True),
        ("120000", "alias", "a", False),
    ],
)
def test_a_forged_base_branch_brings_no_submodule_and_no_stray_link(user, serve, mode, path, text, is_refused):
    commit(user, {"a": "", "d/b": ""})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    content = f"printf %s {text} | git hash-object -w --stdin" if text else "git rev-parse HEAD"
    forging = f"""export GIT_INDEX_FILE=$TMPDIR/i; git read-tree HEAD
        git update-index --add --cacheinfo {mode},$({content}),{path}
        git update-ref refs/heads/main $(git -c user.name=a -c user.email=a@b commit-tree -m x $(git write-tree))"""
    assert call.sh(forging)["exitCode"] == 0
    final = {"workspace": workspace, "outcome": "complete", "goal": "g", "runId": "1", "restoreBaseBranch": True}
    call("finalize-workspace", 500 if is_refused else 200, **final)
    assert os.path.lexists(user.cwd / path) != is_refused
    git(user, "checkout", "-q", "main")
    assert os.path.lexists(user.cwd / path)


def return_to_forged_base(call, files, status):
    workspace = call("prepare-workspace", runId="1")["workspace"]
    steps = ["export GIT_INDEX_FILE=$TMPDIR/i; git read-tree HEAD"]
    for path, text in files.items():
        blob = f"$(printf %s '{text}' | git hash-object -w --stdin)"
        steps.append(f"git update-index --add --replace --cacheinfo 100644,{blob},{path}")
    steps.append("made=$(git -c user.name=a -c user.email=a@b commit-tree -m x $(git write-tree))")
    assert call.sh("; ".join([*steps, "git update-ref refs/heads/main $made"]))["exitCode"] == 0
    call(
        "finalize-workspace",
        status,
        workspace=workspace,
        outcome="complete",
        goal="g",
        runId="1",
        restoreBaseBranch=True,
    )


@pytest.mark.parametrize("path, status", [("api", 500), ("api/notes/file", 500), ("tracked", 200)])
def test_a_forged_base_branch_replaces_no_ignored_file(user, serve, path, status):
    commit(user, {".gitignore": "notes\n", "api/a.js": "", "tracked/a.js": ""})
    user.write({"api/notes": "1"})
    return_to_forged_base(serve(), {path: "x"}, status)
    assert user.read("api/notes") == 1
    git(user, "checkout", "-q", "main")
    assert (user.cwd / "api/notes").is_file() == (status == 200)


def test_an_attribute_turns_no_text_into_an_approval(user, serve):
    commit(user, {"package.json": {}})
    attributes = "package.json working-tree-encoding=ASCII//TRANSLIT"
    manifest = '{"description": "x“, “allowScripts“: {“a“: true}, “z“: “z"}'
    return_to_forged_base(serve(), {".gitattributes": attributes, "package.json": manifest}, 200)
    assert list(user.read("package.json")) == ["description"]
    user.run("sh", "-c", "rm package.json; LC_ALL=C.UTF-8 git checkout -q package.json")
    assert "allowScripts" in user.read("package.json")
