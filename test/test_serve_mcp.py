"""cruft-serve over stdio, and the files that deploy it."""

import json
import re
import subprocess

import pytest
import yaml
from support.user import BIN, TOOLS, TOP, is_gone, wait_until

CONNECT = """
const [library, options] = process.argv.slice(1);
const { Client } = require(library.includes('sdk') ? `${library}/client/index.js` : library);
const { StdioClientTransport } = require(library.includes('sdk') ? `${library}/client/stdio.js` : `${library}/stdio`);
(async () => {
  const client = new Client({ name: 'test', version: '1' }, JSON.parse(options));
  await client.connect(new StdioClientTransport({ command: 'cruft-serve', args: ['--mcp', '--workspace-root=..', '--allowed-commands=cat'] }));
  const call = (name, input) => client.callTool({ name, arguments: { root: 'app', ...input } });
"""
CLIENT = (
    CONNECT
    + """
  console.log(JSON.stringify([
    (await client.listTools()).tools,
    await call('write-repo-file', { path: 'a', content: 'text' }),
    await call('run-command', { argv: ['cat', 'a'] }),
    await call('list-repo-files'),
    await call('read-repo-file', { path: '.env' }),
    client.getNegotiatedProtocolVersion?.(),
  ]));
  await client.close();
})();
"""
)


@pytest.mark.parametrize(
    "library, options, revision",
    [
        ("sdk", {}, None),
        ("client", {}, "2025-11-25"),
        ("client", {"versionNegotiation": {"mode": "auto"}}, "2026-07-28"),
    ],
)
def test_the_official_clients(user, library, options, revision):
    modules = TOOLS / "mcp/node_modules"
    if not modules.exists() or user.node_version() < (20,):
        pytest.skip("the MCP SDK, or a Node for it, could not be had")
    output = user.run(
        "node", "-e", CLIENT, f"@modelcontextprotocol/{library}", json.dumps(options), env={"NODE_PATH": modules}
    ).stdout
    tools, written, ran, listed, refused, negotiated = json.loads(output)
    assert len(tools) == 15 and next(each for each in tools if each["name"] == "read-file-range")["inputSchema"][
        "required"
    ] == ["path", "startLine", "endLine"]
    assert (
        not written["isError"]
        and ran["structuredContent"]["stdout"] == "text"
        and listed["content"][0]["text"] == '["a"]'
    )
    assert refused["isError"] and negotiated == revision
    assert len((user.home / ".local/state/cruft/executor/crew-node-audit.jsonl").read_text().splitlines()) == 4


AWKWARD_CLIENT = (
    CONNECT
    + r"""
  const outcome = (content) => call('write-repo-file', { path: 'a', content }).then(() => 'answered', (error) => error.message);
  console.log(JSON.stringify([await outcome('"id": 77, }'.repeat(200000)), await outcome('half \ud83d'), await outcome('')]));
  await client.close();
})();
"""
)


@pytest.mark.parametrize("library", ["sdk", "client"])
def test_the_official_clients_are_not_left_waiting(user, library):
    modules = TOOLS / "mcp/node_modules"
    if not modules.exists() or user.node_version() < (20,):
        pytest.skip("the MCP SDK, or a Node for it, could not be had")
    words = ("node", "-e", AWKWARD_CLIENT, f"@modelcontextprotocol/{library}", "{}")
    large, half, plain = json.loads(user.run(*words, env={"NODE_PATH": modules}).stdout)
    assert "larger than the limit" in large and "timed out" not in half and plain == "answered"


@pytest.mark.parametrize("id", [0, 2**63, 1.5, 'a,"}\u00fc'])
def test_a_refused_message_is_answered_with_its_id(user, id):
    params = [{"id": 9, "padding": "x" * 3000}, {"nested": json.loads("[" * 600 + "]" * 600)}, {"id": float("nan")}]
    lines = [json.dumps({"jsonrpc": "2.0", "method": "sing", "params": each, "id": id}) for each in params]
    words = ("--mcp", "--workspace-root=.", "--request-max-bytes=2000")
    answers = user.run("cruft-serve", *words, input="\n".join(lines)).stdout.splitlines()
    assert [json.loads(each)["id"] for each in answers] == [id] * 3


def test_wrong_messages_and_cancellation(user):
    words = ("--mcp", "--workspace-root=.", "--allowed-commands=sh", "--audit-dir=../audit", "--request-max-bytes=2000")
    server = user.start("cruft-serve", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def send(id, method, **params):
        print(
            json.dumps({"jsonrpc": "2.0", **({"id": id} if id else {}), "method": method, "params": params}),
            file=server.stdin,
        )

    send("slow", "tools/call", name="run-command", arguments={"argv": ["sh", "-c", "echo $$ >pid; sleep 300"]})
    pid = wait_until(lambda: (user.cwd / "pid").exists() and (user.cwd / "pid").read_text().strip())
    print("{", file=server.stdin)
    send(1, "sing")
    send(2, "tools/call", name="sing")
    send(3, "tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "1999-01-01"})
    send(4, "ping", padding="x" * 3000)
    send(None, "notifications/cancelled", requestId="slow")
    wait_until(lambda: is_gone(pid))
    answers = [json.loads(line) for line in server.communicate()[0].splitlines()]
    assert [(each["id"], each["error"]["code"]) for each in answers] == [
        (None, -32700),
        (1, -32601),
        (2, -32602),
        (3, -32022),
        (4, -32600),
    ]


def test_the_deployment_files_agree_with_the_server(user, serve):
    folder = TOP / "doc/deploy"
    options = set(re.findall(r"--([a-z-]+)", user.run("cruft-serve", "--help").stdout)) | {"node-token"}
    for file in folder.iterdir():
        assert {name.lower().replace("_", "-") for name in re.findall(r"CREW_([A-Z_]+)", file.read_text())} <= options
    user.write(
        {"cruft-serve.service": (folder / "cruft-serve.service").read_text().replace("/usr/bin/cruft", f"{BIN}/cruft")}
    )
    assert "cruft-serve" not in user.run("systemd-analyze", "verify", "--man=no", "./cruft-serve.service").stderr
    deployment = next(
        each for each in yaml.safe_load_all((folder / "kubernetes.yaml").read_text()) if each["kind"] == "Deployment"
    )
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    server = serve()
    assert [
        server.curl(container[probe]["httpGet"]["path"], token=None)[0] for probe in ("livenessProbe", "readinessProbe")
    ] == [200, 200]
    (service,) = yaml.safe_load((folder / "compose.yaml").read_text())["services"].values()
    assert (folder / service["build"]["context"] / service["build"]["dockerfile"]).is_file()
