"""cruft-serve's commands, its HTTP, and its audit log."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support.executor import GITHUB_TOKEN, TOKEN
from support.hosts import host_prefix
from support.servers import Server
from support.user import is_gone, some, wait_until, write
from support.verification import commit, git

pytestmark = pytest.mark.differs_for_root
DAEMON = "setsid sh -c 'echo $$ >pid; exec sleep 300' & trap '' TERM; sleep 300"


def daemon_of(user):
    return wait_until(lambda: (user.cwd / "pid").exists() and (user.cwd / "pid").read_text().strip())


def test_a_commands_result(user, serve):
    user.write({"sub/a": ""})
    call = serve(allowed_commands="sh, missing")
    result = call("run-command", argv=["sh", "-c", "ls; echo e >&2; exit 124", GITHUB_TOKEN], cwd="sub", reason="why")
    assert {
        "stdout": "a\n",
        "stderr": "e\n",
        "exitCode": 124,
        "timedOut": False,
        "allowed": True,
        "reason": "why",
    }.items() <= result.items()
    assert result["startedAt"] <= result["finishedAt"] and result["cwd"] == str(user.cwd / "sub")
    assert call.audit()[0]["argv"][-1] == "[REDACTED]" and call.audit()[0]["exitCode"] == 124
    assert call.sh("kill -9 $$")["exitCode"] == 137 and call("command", argv=["missing"])["exitCode"] == 127


def test_commands_are_denied_unless_host_and_request_allow_them(user, serve):
    call = serve()
    for server, argv, policy in (
        (serve(allowed_commands=None), ["sh"], {"allowedCommands": ["sh"]}),
        (call, ["touch", "ran"], {"allowedCommands": ["touch"]}),
        (call, ["/bin/sh", "-c", "touch ran"], None),
        (call, ["sh", "-c", "touch ran"], {"allowedCommands": ["git"]}),
        (call, ["sh", "-c", "touch ran"], {"deniedCommands": ["sh"]}),
    ):
        result = server("run-command", argv=argv, policy=policy)
        assert (result["allowed"], result["exitCode"]) == (False, 1) and not (user.cwd / "ran").exists()
    assert call.sh("touch ran")["allowed"] and (user.cwd / "ran").exists()


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_arguments_reach_nothing_outside(user, serve, host):
    other = user.folder / "work/other"
    commit(user, {"secret": "decoy"}, other)
    with Server() as listener:
        attempts = [
            ["cat", str(other / "secret")],
            ["find", "..", "-name", "secret", "-exec", "cat", "{}", ";"],
            ["git", "-C", str(other), "show", "HEAD:secret"],
            [
                "node",
                "-e",
                f"require('http').get('{listener.url}', (r) => console.log('decoy', r.resume().statusCode))",
            ],
        ]
        confined, unconfined = serve(prefix=host_prefix(user, host)), serve(sandbox="none")
        for argv in attempts:
            assert (
                "decoy" not in confined("run-command", argv=argv)["stdout"]
                and "decoy" in unconfined("run-command", argv=argv)["stdout"]
            )
        granted = serve(allowed_hosts=f"127.0.0.1:{listener.port}")
        assert "decoy" in granted("run-command", argv=attempts[-1])["stdout"]
        assert "decoy" not in granted("run-command", argv=attempts[-1], policy={"allowedHosts": []})["stdout"]
        assert (
            "decoy"
            not in confined("run-command", argv=attempts[-1], policy={"allowedHosts": [f"127.0.0.1:{listener.port}"]})[
                "stdout"
            ]
        )


@pytest.mark.parametrize("sandbox", ["workspace", "none"])
def test_no_command_gets_the_token(user, serve, sandbox):
    user.env["OPENAI_API_KEY"] = "decoy-key"
    call = serve(sandbox=sandbox)
    call.sh(f"env >found; cat /proc/{call.process.pid}/environ >servers")
    assert (
        b"decoy" not in (user.cwd / "found").read_bytes() and TOKEN.encode() not in (user.cwd / "servers").read_bytes()
    )


@pytest.mark.parametrize("host", ["namespaces", "plain"])
@pytest.mark.parametrize("root, folder", [("app", "."), (".", "app")])
def test_commands_see_no_sensitive_file_and_change_no_protected_one(user, serve, root, folder, host):
    commit(user, {"a": "", ".github/workflows/ci.yml": ""})
    user.write({"config/.env": "decoy", ".npmrc": "decoy", ".aws/config": "decoy"})
    git(user, "remote", "add", "origin", "https://me:decoy@host.example/r.git")
    git(user, "config", "http.extraheader", "AUTHORIZATION: decoy")
    call = serve(prefix=host_prefix(user, host), audit_dir="work/app/log")
    script = "mv config node_modules; mv .git g; ln config/.env copy; cat config/.env .npmrc .aws/config .git/config copy log/* | base64"
    for server, is_shown in ((call, False), (serve(sandbox="none"), True)):
        result = server.sh(
            f"cd {folder}; git log --oneline >&2 && cat config/.env .npmrc .aws/config .git/config >found", root=root
        )
        assert "change" in result["stderr"] and (user.cwd / "found").read_text().count("decoy") == (
            5 if is_shown else 0
        )
    assert call.sh(f"cd {folder}; git status", root=root)["exitCode"] == 0
    call.sh(
        f"cd {folder}; {script}; for f in .git/config .git/hooks/x .github/workflows/ci.yml .envrc log/x; do echo evil >>$f; done",
        root=root,
    )
    assert sorted(os.listdir(user.cwd)) == [".aws", ".git", ".github", ".npmrc", "a", "config", "found", "log"]
    assert user.run("grep", "-rl", "^evil", ".", status=1).stdout == ""
    call("write", 403, path="log/x", content="")


def test_files_are_hidden_without_user_namespaces_too(user, serve):
    call = serve(prefix=host_prefix(user, "plain"))
    user.write({".env": "decoy"})
    assert call.sh("cat .env")["stdout"] == "" and call.curl("/readyz")[1]["checks"]["sandbox"]["hidesSensitiveFiles"]
    assert serve(sandbox="none").sh("cat .env")["stdout"] == "decoy"


@pytest.mark.parametrize("sandbox", ["workspace", "none"])
def test_descendants_die_on_time_out_and_on_disconnect(user, serve, sandbox):
    call = serve(sandbox=sandbox, command_timeout_seconds=200)
    result = call.sh(DAEMON, policy={"commandTimeoutMs": 1000})
    assert (result["exitCode"], result["timedOut"]) == (124, True) and is_gone(daemon_of(user))
    (user.cwd / "pid").unlink()
    with call.connect() as client:
        client.sendall(call.request("run-command", argv=["sh", "-c", DAEMON]))
        daemon = daemon_of(user)
    wait_until(lambda: is_gone(daemon) and len(call.audit()) == 2)
    assert call.audit()[1]["failureReason"] == "the client has left"


def test_endless_output_is_cut_and_a_request_cannot_raise_a_limit(user, serve):
    result = serve(command_timeout_seconds=1, output_max_bytes=100).sh(
        "yes", policy={"timeoutSeconds": 500, "outputMaxBytes": 9999}
    )
    assert (result["stdout"], result["stdoutTruncated"], result["exitCode"]) == ("y\n" * 50, True, 124)


def test_a_slow_command_holds_nothing_up_and_sigterm_waits_for_it(user, serve):
    call = serve(max_concurrent=1)
    with ThreadPoolExecutor() as pool, call.connect() as idle:
        slow = pool.submit(call.sh, "echo $$ >pid; while [ ! -e go ]; do sleep .05; done; echo done")
        daemon_of(user)
        assert "try again" in call.sh("true", status=503)
        call("write", path="a", content="a")
        assert call("read", path="a")["content"] == "a"
        call.process.send_signal(signal.SIGTERM)
        assert idle.recv(1) == b"" and call.process.poll() is None
        user.write({"go": ""})
        assert slow.result()["stdout"] == "done\n" and call.process.wait() == 0


def test_changes_to_one_repository_take_turns(user, serve):
    user.write({"a": "".join(f"{number}\n" for number in range(20))})
    call = serve()
    with ThreadPoolExecutor(20) as pool:
        list(
            pool.map(lambda n: call("patch", patch=f"--- a/a\n+++ b/a\n@@ -{n + 1} +{n + 1} @@\n-{n}\n+x\n"), range(20))
        )
    assert (user.cwd / "a").read_text() == "x\n" * 20


def test_wrong_requests_get_clear_answers(user, serve):
    call = serve(request_max_bytes=5000)
    for body, status, cause in (
        (b"{", 400, "not valid JSON"),
        (b"[" * 2000, 400, "nested deeper"),
        ([], 400, "expected an object"),
        ({"tool": "sing"}, 400, "unknown tool"),
        ({"tool": "read", "input": {"path": 1}}, 400, '"path" must be a string'),
        ({"tool": "read", "input": []}, 400, '"input" must be an object'),
        ({"tool": "command", "input": {"argv": "ls"}}, 400, '"argv" must be an array'),
        ({"tool": "list-repo-files", "policy": {"timeoutSeconds": -1}}, 400, "whole number"),
        (b" " * 3_000_000, 413, "limit of 5000 bytes"),
    ):
        got, answer = call.post(body)
        assert (got, answer["ok"], answer["error"]["code"]) == (status, False, "invalid_request") and cause in answer[
            "error"
        ]["message"]
    assert call.curl("/v1/tools/execute", "-H", "Transfer-Encoding: chunked", body=b" " * 9000)[0] == 413
    for token in (None, "wrong", TOKEN[:-1], TOKEN + TOKEN):
        assert call.post({"tool": "list-repo-files"}, token=token)[1]["error"]["code"] == "auth_failed"
    assert [call.curl(path)[0] for path in ("/v1/node/register", "/nothing", "/v1/tools/execute")] == [501, 404, 404]
    with call.connect() as client:
        client.sendall(b"\0nonsense\r\n\r\n")
        assert b" 400 " in client.recv(999)
    assert call.curl(
        "/v1/tools/execute", "-H", "Transfer-Encoding: chunked", body=b'{"tool": "list-repo-files", "root": "app"}'
    ) == (200, [])
    assert [line["status"] for line in call.audit()] == ["failure"] * 8 + ["success"]


def test_keep_alive_and_slow_or_too_many_clients(user, serve):
    call = serve(client_timeout_seconds=1)
    with call.connect() as idle, call.connect() as slow:
        idle.sendall(call.request("list-repo-files") * 2)
        slow.sendall(b"GET /healthz HTTP/1.1\r\n")
        for _ in range(3):
            time.sleep(0.3)
            slow.sendall(b"A: b\r\n")
        assert b" 408 " in slow.makefile("rb").read() and idle.makefile("rb").read().count(b" 200 OK") == 2
    call = serve()
    with ExitStack() as clients:
        last = [clients.enter_context(call.connect()) for _ in range(257)][-1]
        assert b" 503 " in last.recv(999)
    wait_until(lambda: user.run("curl", "-sf", f"{call.url}/healthz", status=None).returncode == 0)


def test_a_call_that_cannot_be_audited_is_not_carried_out(user, serve):
    user.write({"a": "kept"})
    call = serve()
    call.audit_log.unlink()
    call.audit_log.symlink_to("/dev/full")
    for tool in ("write", "read", "run-command"):
        assert "cannot be audited" in call(tool, 500, path="a", content="", argv=["sh", "-c", ": >a"])
    assert call.curl("/readyz")[0] == 503 and (user.cwd / "a").read_text() == "kept"
    shutil.rmtree(call.audit_log.parent)
    assert call("read", path="a")["content"] == "kept" and len(call.audit()) == 1


def test_the_log_rotates_and_loses_no_line(user, serve):
    call = serve(audit_max_bytes=1000)
    for _ in range(12):
        call("list-repo-files")
    files = list(call.audit_log.parent.iterdir())
    assert len(files) > 1 and len([json.loads(line) for file in files for line in file.read_text().splitlines()]) == 12
    assert all(file.stat().st_mode & 0o77 == 0 for file in some(files))


@pytest.mark.parametrize(
    "env, status, cause",
    [
        ({"CREW_NODE_TOKEN": None}, 64, "CREW_NODE_TOKEN"),
        ({"CREW_WORKSPACE_ROOT": "missing"}, 64, "CREW_WORKSPACE_ROOT"),
        ({"CREW_SANDBOX": "docker"}, 64, "supported: workspace, none"),
        ({"CREW_PORT": "70000"}, 64, "CREW_PORT"),
        ({"CREW_ALLOW_WRITES": "no way"}, 64, "true or false"),
        ({"CREW_AUDIT_DIR": "file/audit"}, 74, "cannot create"),
        ({"CRUFT_SANDBOX_LANDLOCK_ABI": 0}, 78, "cannot run"),
    ],
)
def test_it_does_not_start_on_wrong_settings(user, env, status, cause):
    write(user.cwd, {"file": ""})
    assert (
        cause
        in user.run(
            "cruft-serve",
            env={"CREW_NODE_TOKEN": "t", "CREW_WORKSPACE_ROOT": ".", "CREW_PORT": 0, **env},
            status=status,
        ).stderr
    )


def test_an_agents_git_works_beside_hidden_files(user, serve):
    commit(user, {"a": "", ".env.example": "DB_PASSWORD=\n", ".npmrc": "# Ours\nsave-exact=true\n"})
    user.write({".env": "decoy"})
    result = serve(prefix=host_prefix(user, "namespaces")).sh(
        "echo b >a && git diff && git add -A && git commit -qm mine && git status -s"
    )
    assert result["exitCode"] == 0 and git(user, "show", "--format=%an", "--name-only").split() == ["crew-agent", "a"]


def test_a_root_inside_a_protected_paths_name(user, serve):
    commit(user, {".github/a": ""})
    serve().sh("mkdir workflows; touch b", root="app/.github")
    assert sorted(os.listdir(user.cwd / ".github")) == ["a", "b"]
