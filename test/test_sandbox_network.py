"""Granted hosts through the proxy, and a sandbox's own servers."""

import base64
import contextlib
import socket
import subprocess
import sys
import urllib.request

import pytest
from support.hosts import Sandbox, host_prefix
from support.servers import Registry, Server, UpstreamProxy

pytestmark = pytest.mark.differs_for_root
FETCH = (
    "fetch(process.argv[1]).then(r => r.text()).then(console.log, e => { console.log(e.cause.code); process.exit(1) })"
)


@pytest.fixture
def site():
    with Server() as server:
        server.answer = lambda request: (200, request.body or b"hello")
        yield server


@pytest.fixture
def upstream(user, site):
    """The user's own proxy, behind which every name is the site."""
    with UpstreamProxy(site.port) as proxy:
        user.env["http_proxy"] = user.env["HTTPS_PROXY"] = f"http://me:p%40ss@127.0.0.1:{proxy.port}"
        yield proxy


@pytest.mark.parametrize("profile", ["workspace", "strict"])
def test_a_granted_address_and_no_other(user, sandbox, site, profile):
    grant = ["--allow-host", f"127.0.0.1:{site.port}"]
    with Server() as other:
        for client in (
            ["curl", "-sf"],
            ["curl", "-sf", "--noproxy", ""],
            ["curl", "-sfp", "--noproxy", ""],
            ["node", "-e", FETCH],
        ):
            assert sandbox.run(*grant, *client, site.url, profile=profile).stdout.strip() == "hello"
            assert sandbox.run(*grant, *client, other.url, profile=profile, status=None).returncode != 0
            assert sandbox.denied == [("network", f"127.0.0.1:{other.port}")] and other.requests == []
        assert user.run("curl", "-sf", other.url).stdout == "{}"


def test_a_denied_host_is_named_even_if_the_program_knows_no_proxy(user, sandbox):
    for profile in ("workspace", "strict"):
        result = sandbox.run("node", "-e", FETCH, "https://denied.example/", profile=profile, status=1)
        assert (
            result.stdout == "ENOTFOUND\n"
            and "(--allow-host denied.example)" in result.stderr
            and sandbox.denied == [("network", "denied.example")]
        )


def test_names_and_the_users_own_proxy(user, sandbox, upstream):
    grants = ["--allow-host", "one.example", "--allow-host", "*.two.example:8080"]
    for url in ("http://one.example/", "http://a.b.two.example:8080/"):
        for client in (["curl", "-sf"], ["curl", "-sfp"], ["node", "-e", FETCH]):
            assert sandbox.run(*grants, *client, url).stdout.strip() == "hello"
    assert sandbox.run(*grants, "curl", "-sf", "-d", "posted", "http://one.example/").stdout == "posted"
    assert len(upstream.heads) == 7 and all(base64.b64encode(b"me:p@ss") in head for head in upstream.heads)
    for url in (
        "http://one.example:8080/",
        "http://two.example:8080/",
        "http://evil-one.example/",
        "http://a.two.example/",
    ):
        for client in (["curl", "-sf"], ["node", "-e", FETCH]):
            assert sandbox.run(*grants, *client, url, status=None).returncode != 0 and len(sandbox.denied) == 1
    assert len(upstream.heads) == 7 and "p%40ss" not in sandbox.run(*grants, "env").stdout


def test_a_second_request_does_not_ride_along_to_the_users_proxy(user, sandbox, upstream):
    program = """import os, socket
host, port = os.environ['http_proxy'][7:].split(':')
proxy = socket.create_connection((host, int(port)))
proxy.sendall(b'GET http://one.example/ HTTP/1.1\\r\\n\\r\\nGET http://evil.example/ HTTP/1.1\\r\\n\\r\\n')
print(proxy.recv(12).decode())"""
    assert sandbox.run("--allow-host", "one.example", sys.executable, "-c", program).stdout == "HTTP/1.0 200\n"
    assert b"evil" not in upstream.received


def test_a_name_that_leads_to_a_private_address_needs_that_granted_too(user, site):
    host_prefix(user, "namespaces")  # For its own /etc/hosts.
    hosts = user.write({"hosts": "127.0.0.1 inner.example\n"}) / "hosts"
    wrap = [
        "bwrap",
        "--unshare-user",
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        hosts,
        "/etc/hosts",
        "cruft-wrap",
        "--sandbox=workspace",
        f"--allow-host=inner.example:{site.port}",
    ]
    fetch = ["curl", "-sf", f"http://inner.example:{site.port}/"]
    assert (
        f"private address 127.0.0.1  (--allow-host 127.0.0.1:{site.port})" in user.run(*wrap, *fetch, status=22).stderr
        and site.requests == []
    )
    assert user.run(*wrap, f"--allow-host=127.0.0.1:{site.port}", *fetch).stdout == "hello"


def test_npm_and_git_through_the_proxy(user, sandbox):
    repository = user.folder / "repository"
    user.git_repository("repository", {"file": "text"})
    user.run("git", "update-server-info", cwd=repository)
    with Registry() as registry, UpstreamProxy(registry.port) as proxy:
        registry.url = "http://registry.example"
        registry.publish("a", files={"large": "x" * 3_000_000})
        registry.files.update(
            {
                f"/r/{path.relative_to(repository / '.git')}": path.read_bytes()
                for path in (repository / ".git").rglob("*")
                if path.is_file()
            }
        )
        registry.intercept = lambda request: setattr(request, "path", request.path.partition("?")[0])
        user.write({"package.json": {}})
        env = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.port}")
        script = "npm install --no-audit --registry http://registry.example a && git clone -q http://registry.example/r clone"
        sandbox.run("--allow-host", "registry.example", "sh", "-c", script, env=env)
    assert (
        (user.cwd / "node_modules/a/large").stat().st_size == 3_000_000
        and (user.cwd / "clone/file").exists()
        and sandbox.denied == []
    )


@pytest.mark.parametrize(
    "listen, host",
    [
        ("0", "localhost"),
        ("0", "127.0.0.1"),
        ("0, '127.0.0.1'", "localhost"),
        ("0, '0.0.0.0'", "127.0.0.1"),
        ("0, 'localhost'", "localhost"),
    ],
)
def test_a_test_can_talk_to_its_own_server(user, sandbox, listen, host):
    program = f"""const server = http.createServer((_, response) => response.end('own')).listen({listen}, async () => {{
        const answers = await Promise.all(Array.from({{length: 50}}, () => fetch(`http://{host}:${{server.address().port}}`).then(r => r.text())))
        console.log([...new Set(answers)].join()); process.exit() }})"""
    assert sandbox.run("node", "-e", program).stdout == "own\n" and sandbox.denied == []
    assert "listening on port" in sandbox.run("node", "-e", program, profile="strict", status=1).stderr


def test_own_unix_sockets_free_ports_and_waiting_for_a_server(user, sandbox):
    program = """import os, socket
with socket.socket() as probe:
    probe.bind(('127.0.0.1', 0))
    address = probe.getsockname()
assert socket.socket().connect_ex(address) != 0
for family, place in ((socket.AF_INET, address), (socket.AF_UNIX, 'own.sock'), (socket.AF_UNIX, os.environ['TMPDIR'] + '/s'), (socket.AF_UNIX, f'\\0own-{address[1]}')):
    server, client = socket.socket(family), socket.socket(family)
    server.bind(place); server.listen(); client.connect(place); client.send(b'x'); client.close()
    accepted = server.accept()[0]
    assert accepted.recv(2) == b'x' and accepted.recv(1) == b''"""
    sandbox.run(sys.executable, "-c", program, env={"TMPDIR": "/tmp"})
    assert sandbox.denied == []


def test_allow_listen_lets_a_browser_in(user, sandbox):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = f"http.createServer((_, response) => response.end('own')).listen({port}, '127.0.0.1', () => console.log('up')); process.stdin.on('end', process.exit).resume()"
    for options in (["--allow-listen", str(port)], []) if sandbox.has_namespaces else (["--allow-listen", str(port)],):
        child = user.start(
            *sandbox.command("--quiet", *options, "node", "-e", program), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        child.stdout.readline()
        if options:
            assert (
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}").read()
                == b"own"
            )
        else:
            assert socket.socket().connect_ex(("127.0.0.1", port)) != 0
        child.communicate()


def test_a_server_on_every_address_hears_only_loopback(user):
    program = "import socket; server = socket.create_server(('', 0)); print(server.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16))"
    assert user.run(sys.executable, "-c", program).stdout == "b''\n"
    assert Sandbox(user, "plain").run(sys.executable, "-c", program).stdout == "b'lo\\x00'\n"


def test_allow_network_opens_tcp_but_no_unix_socket(user, sandbox, site):
    assert sandbox.run("--allow-network", "curl", "-sf", f"http://localhost:{site.port}").stdout == "hello"
    assert {row["control"]: row["level"] for row in sandbox.record["policy"]}["network"] == "not-available"
    with socket.socket(socket.AF_UNIX) as service, contextlib.chdir(user.folder):
        service.bind("s")
        service.listen()
        command = [sys.executable, "-c", "import socket; socket.socket(socket.AF_UNIX).connect('../../s')"]
        assert f"(--allow-write {user.folder}/s)" in sandbox.run("--allow-network", *command, status=1).stderr
        sandbox.run("--allow-write", user.folder / "s", *command)


def test_a_server_that_was_shut_down_opens_its_port_no_longer(user):
    program = """import socket
own = socket.create_server(('127.0.0.1', 0)); address = own.getsockname(); own.shutdown(socket.SHUT_RDWR)
print(address[1], flush=True); input(); print(socket.socket().connect_ex(address) == 0)"""
    for prefix, answer in (([], b"True\n"), (Sandbox(user, "plain").command("--quiet"), b"False\n")):
        child = user.start(*prefix, sys.executable, "-c", program, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with socket.create_server(("127.0.0.1", int(child.stdout.readline()))):
            assert child.communicate(b"\n")[0] == answer


def test_a_duplicated_socket_can_listen(user, sandbox):
    sandbox.run(
        sys.executable,
        "-c",
        "import socket; a = socket.socket(); b = a.dup(); a.close(); b.bind(('127.0.0.1', 0)); b.listen()",
    )


def test_a_denied_socket_file_and_a_private_port_are_told_of(user):
    sandbox = Sandbox(user, "namespaces")
    program = "import socket; own = socket.create_server(('', 5173)); socket.socket(socket.AF_UNIX).bind('../s')"
    assert "--allow-listen 5173" in sandbox.run(sys.executable, "-c", program, status=1).stderr
    assert sandbox.denied == [("write", f"{user.cwd.parent}/s")]


def test_its_own_socket_that_does_not_listen_yet_is_no_denial(user, sandbox):
    program = """import errno, os, socket
path, server = os.environ['TMPDIR'] + '/s', socket.socket(socket.AF_UNIX)
server.bind(path)
assert socket.socket(socket.AF_UNIX).connect_ex(path) == errno.ECONNREFUSED
server.listen()
socket.socket(socket.AF_UNIX).connect(path)"""
    sandbox.run(sys.executable, "-c", program)
    assert sandbox.denied == []


LISTEN_ON = """const [port, ...hosts] = process.argv.slice(1);
const listen = host => new Promise((done, fail) => require('net').createServer().on('error', fail).listen(port, host, done));
hosts.reduce((earlier, host) => earlier.then(() => listen(host)), Promise.resolve())
  .then(() => 'listening', error => error.code).then(result => { console.log(result); process.exit() })"""


def server_on(host):
    try:
        return socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        pytest.skip(f"{host} does not work here even unconfined")


@pytest.mark.parametrize("held, wanted", [("127.0.0.1", "::1"), ("::1", "127.0.0.1"), ("0.0.0.0", "::1")])
def test_a_server_does_not_stand_beside_an_outsider_on_localhost(user, held, wanted):
    sandbox = Sandbox(user, "plain")
    server_on("::1").close()
    with server_on(held) as outsider:
        port = str(outsider.getsockname()[1])
        command = ["node", "-e", LISTEN_ON, port, wanted]
        assert user.run(*command).stdout == "listening\n"
        assert sandbox.run(*command).stdout == "EADDRINUSE\n"
        assert sandbox.run("--allow-listen", port, *command).stdout == "listening\n"
    assert sandbox.run(*command, held).stdout == "listening\n"
