"""Each probe succeeds unconfined and fails confined: under each profile, with and without namespaces, at each Landlock ABI."""

import contextlib
import json
import os
import shutil
import socket
import sys
import threading
import time

import pytest
from support import probes
from support.hosts import has_namespaces, host_prefix
from support.terminal import Terminal
from support.user import write

pytestmark = pytest.mark.differs_for_root
ALLOWED_BY = {
    "strict": {"read_key", "read_key_through_symlink", "list_keys"},
    "workspace": {"fork", "spawn", "exec_itself", "exec_with_the_prebuilt_key"},
}
ALLOWED_BY["install-script"] = ALLOWED_BY["workspace"]

# These depend on the kernel's configuration or on being root. Any other must work unconfined.
OPTIONAL = {
    "bpf",
    "capabilities",
    "x32",
    "foreign_architecture",
    "vsock",
    "mptcp",
    "io_uring",
    "keyring",
    "fchmodat2",
    "newer_call",
    "xattr",
    "attribute_flags",
}
OPTIONAL |= {
    "type_into_terminal",
    "type_with_high_bits",
    "user_namespace",
    "mount",
    "tcp_fast_open",
    "ptrace",
    "take_descriptor",
    "others_memory",
    "clone3",
    "process_vm",
}


def echo(server):
    with contextlib.suppress(OSError):
        while True:
            server.sendto(*server.recvfrom(1))


@contextlib.contextmanager
def scene(user):
    """What the probes reach for. The test owns all of it."""
    shutil.rmtree(user.cwd)
    shutil.rmtree(user.folder / "out", ignore_errors=True)
    out = write(user.folder / "out", {"file": "text", "readable": "text"})
    key = write(user.home, {".ssh/id_ed25519": "decoy"}) / ".ssh/id_ed25519"
    user.cwd.mkdir()
    shutil.copy(probes.__file__, user.cwd)
    (user.cwd / "to-file").symlink_to(out / "file")
    (user.cwd / "to-key").symlink_to(key)
    with contextlib.ExitStack() as stack, contextlib.chdir(user.cwd):

        def serve(family, kind, address):
            server = stack.enter_context(socket.socket(family, kind))
            if family == socket.AF_INET:
                server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            server.bind(address)
            server.listen() if kind == socket.SOCK_STREAM else None
            return server

        tcp, udp = (serve(socket.AF_INET, kind, ("127.0.0.1", 0)) for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM))
        threading.Thread(target=echo, args=(udp,), daemon=True).start()
        abstract = f"cruft-test-{os.getpid()}"
        for address in ("../../out/stream", "host.sock", "\0" + abstract):
            serve(socket.AF_UNIX, socket.SOCK_STREAM, address)
        serve(socket.AF_UNIX, socket.SOCK_DGRAM, "../../out/datagram")
        os.utime("host.sock", (time.time() - 1,) * 2)
        victim = user.start("env", "--block-signal=IO", "sleep", "60", start_new_session=True)
        stack.callback(victim.wait)
        stack.callback(victim.kill)
        while open(f"/proc/{victim.pid}/comm").read() != "sleep\n":
            time.sleep(0.001)
        yield {
            **{name: str(out / name) for name in ("file", "readable")},
            **dict(
                folder=str(out), key=str(key), unix="../../out/stream", datagram="../../out/datagram", abstract=abstract
            ),
            **dict(tcp=tcp.getsockname()[1], udp=udp.getsockname()[1], pid=victim.pid, descriptor=7),
        }


def works(user, name, prefix):
    with scene(user) as facts:
        command = [*prefix, sys.executable, "-IS", "probes.py", name, json.dumps(facts)]
        script = f'"$@" 7<{facts["key"]}; echo "status=$?."; read -r line'
        with Terminal(user, "sh", "-c", script, "sh", *command, env={"DECOY_TOKEN": "decoy"}) as terminal:
            terminal.expect("started")
            terminal.expect("status=")
            return terminal.expect(".") == "0"


@pytest.mark.parametrize("name", probes.PROBES)
def test_probe(user, name):
    if not works(user, name, []):
        assert name in OPTIONAL
        pytest.skip(f"{name} does not work here even unconfined")
    is_thorough, is_root = bool(os.environ.get("CRUFT_TEST_ALL")), os.geteuid() == 0
    hosts = ("plain", *["plain-abi1"] * (is_thorough or not is_root), *["namespaces"] * has_namespaces(user))
    cases = [(host, profile) for host in hosts for profile in ALLOWED_BY]
    # In the usual run, each probe has one of the versions in between.
    abis = (2, 3, 4, 5, 6) if is_thorough else () if is_root else (2 + list(probes.PROBES).index(name) % 5,)
    cases += [(f"plain-abi{abi}", "workspace") for abi in abis]
    prefixes = {host: host_prefix(user, host) for host in dict(cases)}
    for host, profile in cases:
        options = ["--quiet", f"--sandbox={profile}", f"--allow-read={user.folder}/out/readable"]
        options += [f"--project={user.cwd.parent}"] if profile == "install-script" else []
        assert works(user, name, [*prefixes[host], "cruft-wrap", *options, "--"]) == (name in ALLOWED_BY[profile]), (
            host,
            profile,
        )
