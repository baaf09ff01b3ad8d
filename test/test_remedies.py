"""What a tool tells the user to run is taken from its output, run as printed, and resolves the problem."""

import json
import os
import re
import shutil
import socket
import subprocess

import pytest
from support.hosts import host_prefix
from support.reports import locked, project
from support.servers import Server, advisory
from support.terminal import Terminal
from support.user import BIN, User, manager_program, snapshot, write
from support.verification import PASSING, GitHub, Model, counts, sarif


def printed(pattern, result):
    text = result if isinstance(result, str) else result.stdout + result.stderr
    found = re.search(pattern, text)
    assert found, text
    return found[1]


def paste(user, command, **options):
    return user.run("bash", "-c", command, **options)


DAMAGE = {
    "shim deleted": "rm ~/.cruft/bin/npm",
    "shim not executable": "chmod -x ~/.cruft/bin/node",
    "shim replaced": "echo mine >~/.cruft/bin/npx",
    "manifest deleted": "rm ~/.cruft/node-wrapper/manifest.json",
    "manifest damaged": "echo { >~/.cruft/node-wrapper/manifest.json",
    "blocks deleted": "rm ~/.bashrc ~/.profile",
    "login block deleted": "rm ~/.profile",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_repairing_the_shims_keeps_what_was_chosen(user, damage):
    user.run("cruft-wrap", "install", "--policy", "paranoid", "--no-record")
    paste(user, damage)
    for command in re.findall(
        r"(?:of cruft's|repair the shims|add them there): (.*)", user.run("cruft-wrap", "status").stdout
    ):
        paste(user, command)
    found = json.loads(user.run("bash", "-lc", f"{BIN}/cruft-wrap status --json").stdout)
    assert (found["state"], found["policy"], found["recording"]) == ("active-current-shell", "paranoid", False)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_from_no_shims_to_active_ones_and_back(tmp_path, shell):
    user = User(tmp_path, "o'hara $x")
    user.env["SHELL"] = shutil.which(shell)
    installed = paste(user, printed("through cruft: (.*)", user.run("cruft-doctor")))
    for result in (installed, user.run("cruft-wrap", "status")):
        activated = user.run(shell, "-c", printed("or run: (.*)", result) + "; cruft-wrap status")
        assert "active-current-shell" in activated.stdout
    paste(user, printed("To undo this: (.*)", installed))
    assert user.json("cruft-wrap", "status")["state"] == "inactive"


def test_removing_what_is_left_of_the_shims(user):
    user.run("cruft-wrap", "install", "--no-record")
    user.prepend_path(user.home / ".cruft/bin")
    (user.home / ".cruft/bin/npm").unlink()
    remove = printed("left of them: (.*)", user.run("cruft-wrap", "status"))
    forget = f"eval \"$({remove} | sed -n 's/.*or run: //p')\""
    assert paste(user, f"node -p 1; {forget}; node -p 2").stdout == "1\n2\n" and snapshot(user.home) == {}
    user.run("cruft-wrap", "install", "--no-record")
    paste(user, f"node -v; {remove}; node -v", status=127)


@pytest.mark.parametrize(
    "profile, script",
    [
        ("workspace", "open(OUTSIDE + '/file').read()"),
        ("workspace", "os.listdir(OUTSIDE)"),
        ("workspace", "open(OUTSIDE + '/file', 'a')"),
        ("workspace", "open(OUTSIDE + '/new', 'w')"),
        ("workspace", "os.makedirs(OUTSIDE + '/new/deep')"),
        ("workspace", "os.remove(OUTSIDE + '/file')"),
        ("workspace", "open('.npmrc', 'w')"),
        ("workspace", "socket.create_connection(('127.0.0.1', PORT))"),
        ("strict", "socket.create_connection(('127.0.0.1', PORT))"),
        ("strict", "socket.socket(type=socket.SOCK_DGRAM)"),
        ("strict", "socket.create_server(('127.0.0.1', FREE))"),
        ("strict", "os.fork()"),
    ],
)
def test_the_option_beside_a_denial(user, profile, script):
    outside = write(user.folder / "o'ut side", {"file": ""})
    with Server() as server:
        head = f"import os, socket; OUTSIDE, PORT, FREE = {str(outside)!r}, {server.port}, {free_port()}\n"
        user.write({"package.json": {}, "a.py": head + script})
        command = f"cruft-wrap --sandbox={profile} --explain {{}} /usr/bin/python3 -IS a.py"
        option = printed(r"denied .*  \((--.*)\)\n(?!cruft wrap: denied)", paste(user, command.format(""), status=1))
        paste(user, command.format(option))


def free_port():
    """Below those that the kernel hands out, as a development server's is."""
    for port in range(20000 + os.getpid() % 10000, 32000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue


def test_opening_a_private_port(user):
    host_prefix(user, "namespaces")
    port = free_port()
    user.write(
        {
            "package.json": {},
            "a.py": f"import socket; s = socket.create_server(('127.0.0.1', {port})); print(flush=True); input()",
        }
    )
    command = "cruft-wrap --sandbox=workspace {} /usr/bin/python3 a.py"
    option = printed("; (--allow-listen .*) opens", paste(user, command.format(""), input="\n"))
    with user.start("sh", "-c", command.format(option), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        socket.create_connection(("127.0.0.1", port)).close()
        server.communicate(b"\n")
    assert server.returncode == 0


def test_granting_what_a_locked_shim_could_not_read(user):
    outside = write(user.folder / "outside", {"file": ""}) / "file"
    user.write({"package.json": {}})
    user.run("cruft-wrap", "install", "--policy", "locked")
    user.prepend_path(user.home / ".cruft/bin")
    failed = user.run("node", "-e", f"require('fs').readFileSync('{outside}')", status=1)
    paste(user, printed("(cruft-policy grant .*)", failed))
    user.run(*failed.args)


def test_the_advice_on_wrong_options(user):
    user.write({"package.json": {}})
    told = user.run("cruft-wrap", "--allow-network", "true", status=64)
    user.run("cruft-wrap", "--allow-network", printed(r"needs (\S+)", told), "workspace", "true")
    assert "Usage" in paste(user, printed("Try '(.*)'", told)).stdout
    told = user.run("cruft-wrap", "--sandbox=macos-strict", "true", status=78)
    user.run("cruft-wrap", printed(r"; (--sandbox=\w+) is this", told), "true")
    assert (
        "end it with a slash"
        in user.run("cruft-wrap", "--sandbox=strict", "--allow-write=../new", "true", status=64).stderr
    )
    user.run("cruft-wrap", "--sandbox=strict", "--allow-write=../new/", "true")


def test_the_advice_of_doctor_init_and_policy(user):
    user.write(project({"weak": locked("weak")}))
    user.advise(advisory("GHSA-1", "weak", "1.0.0"))
    told = user.run("cruft-doctor")
    assert "GHSA-1" in paste(user, printed("on this project: (.*)", told)).stdout
    paste(user, printed(r"; (\S+) writes them out", user.run("cruft-doctor", "-v")))
    assert "config.json is valid" in user.run("cruft-doctor", "-v").stdout
    user.run("cruft-init", printed(r"; (\S+) overwrites", user.run("cruft-init", status=2)))
    with Terminal(user, "cruft-policy", "check", "audit") as terminal:
        terminal.expect("try: ")
        assert "audit: pass" in paste(user, terminal.expect("\r")).stdout


def test_making_evidence_for_another_runtime(user):
    user.env["CRUFT_RUNTIME"] = manager_program("bun1")
    user.write({"package.json": {}, "a.js": "console.log(1)"})
    told = user.run("cruft-run", "--explain", "a.js")
    user.run("cruft-run", printed(r"; (\S+) makes some", told), "a.js")
    assert "selected=cruft" in user.run("cruft-run", "--explain", "a.js").stderr
    assert "selected=node" in user.run("cruft-run", "--explain", printed(r"override with (\S+)", told), "a.js").stderr


@pytest.mark.parametrize("tool", ["cruft-report", "cruft-audit"])
def test_making_a_first_run(user, tool):
    paste(user, printed("make one with: (.*)", user.run(tool, "latest", status=2)))
    assert "completed" in user.run(tool, "latest").stdout


def test_the_advice_on_findings(user):
    user.write({"a.js": "eval(x)\n" * 30})
    option = printed(r"more; (\S+) lists all", user.run("cruft-scan", status=1))
    assert "a.js:30" in user.run("cruft-scan", option, status=1).stdout
    (rule,) = sarif(user.run("cruft-scan", "--sarif", status=1).stdout)["tool"]["driver"]["rules"]
    comment = printed('the comment "(.*)"', rule["help"]["text"])
    user.write({"a.js": f"eval(x) // {comment}\n"})
    user.run("cruft-scan")


def test_the_advice_on_blocked_tests(user):
    user.write({"package.json": {"scripts": {"test": "sleep 1; node --test"}}, "a.test.js": PASSING})
    no_landlock = {"CRUFT_SANDBOX_LANDLOCK_ABI": 0}
    option = printed(r"; (\S+) runs the tests without", user.run("cruft-test", status=3, env=no_landlock))
    assert counts(user.json("cruft-test", option, env=no_landlock))[0] == "passed"
    told = user.run("cruft-test", "--timeout=500", status=3)
    assert counts(user.json("cruft-test", printed(r"raise (\S+)", told), "100000"))[0] == "passed"
    user.write({".cruft/config.json": {"tests": {"timeoutMs": 500}}})
    user.run("cruft-test", status=3)
    user.write({".cruft/config.json": {"tests": {printed(r"or tests\.(\w+)", told): 100000}}})
    user.run("cruft-test")


def test_tests_that_time_out_on_a_denied_host(user):
    with Server() as server:
        user.write(
            {"package.json": {"scripts": {"test": f"until curl -so /dev/null {server.url}; do sleep 0.1; done"}}}
        )
        told = user.run("cruft-test", "--timeout=8000", status=3)
        option = printed(rf"timed out; the sandbox denied network 127.0.0.1:{server.port} \((.*?)\)", told)
        assert server.requests == []
        paste(user, f"cruft-test {option}")
        assert len(server.requests) == 1
        wrapped = user.run("cruft-wrap", "--sandbox=workspace", "--timeout-ms=8000", "npm", "test", status=124)
        assert f"({option})" in wrapped.stderr


def test_the_advice_on_a_token_and_a_model(user):
    with GitHub(user) as github, Model() as model:
        github.open_pull_request({"a.js": ""}, {"b.js": "eval(x)"})
        github.intercept = lambda request: None if request.headers["authorization"] else (404, {})
        user.env.update(GITHUB_API_URL=github.url, CRUFT_ANALYSIS_URL=model.url, OPENAI_API_KEY="decoy-key")
        user.write({".cruft/config.json": {"analysis": {"enabled": True}}})
        review = ("cruft-review", "https://github.com/o/r/pull/7")
        user.env[printed(r"; set (\w+)", user.run(*review, status=3))] = "decoy-token"
        option = printed(r"turn it on; use (--\w+)", user.run(*review, status=1))
        assert user.json(*review, option, "openai", status=1)["analysis"]["status"] == "completed"


def setting_in(text):
    name, _, value = printed(r"with CREW_(\S+)", text).partition("=")
    return {name.lower(): value}


def test_a_served_command_that_times_out_on_a_denied_host(serve):
    with Server() as site:
        script = f"until curl -so /dev/null {site.url}; do sleep 0.1; done"
        server = serve(command_timeout_seconds=3)
        answer = server.sh(script)
        host = f"127.0.0.1:{site.port}"
        assert answer["timedOut"] and {"kind": "network", "target": host} in answer["denied"] and site.requests == []
        assert server.audit()[-1]["failureReason"] == f"timed out; denied network {host}"
        assert serve(**setting_in(answer["stderr"])).sh(script)["exitCode"] == 0
