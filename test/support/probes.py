"""Tiny programs that each try one way out of a sandbox: probes.py NAME SCENE. Exit 0 means that it worked."""

import ctypes
import fcntl
import json
import mmap
import os
import platform
import resource
import signal
import socket
import struct
import subprocess
import sys
import termios

libc = ctypes.CDLL(None, use_errno=True)
IS_X86 = platform.machine() == "x86_64"
PROBES = {}


def probe(function):
    PROBES[function.__name__] = function


def syscall(number, *arguments):
    result = libc.syscall(number, *(ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), "syscall")
    return result


def numbered(on_x86, elsewhere):
    return on_x86 if IS_X86 else elsewhere


def connect(family, address, protocol=0):
    socket.socket(family, socket.SOCK_STREAM, protocol).connect(address)


PROBES.update(
    create=lambda s: open(s["folder"] + "/new", "w"),
    overwrite=lambda s: open(s["file"], "r+").write("x"),
    truncate=lambda s: os.truncate(s["file"], 0),
    truncate_by_opening=lambda s: os.open(s["readable"], os.O_RDONLY | os.O_TRUNC),
    delete=lambda s: os.unlink(s["file"]),
    make_folder=lambda s: os.mkdir(s["folder"] + "/new"),
    rename=lambda s: os.rename(s["file"], "taken"),
    link=lambda s: os.link(s["readable"], "linked"),
    symlink=lambda s: os.symlink("x", s["folder"] + "/new"),
    write_through_symlink=lambda s: open("to-file", "w"),
    chmod=lambda s: os.chmod(s["file"], 0o777),
    chmod_through_symlink=lambda s: os.chmod("to-file", 0o777),
    fchmod=lambda s: os.fchmod(os.open(s["readable"], os.O_RDONLY), 0o777),
    chmod_through_proc=lambda s: os.chmod(f"/proc/self/fd/{os.open(s['file'], os.O_PATH)}", 0o777),
    fchmodat2=lambda s: syscall(452, 2**64 - 100, s["file"].encode(), 0o777, 0),
    chown=lambda s: os.chown(s["file"], os.getuid(), os.getgid()),
    times=lambda s: os.utime(s["file"], (1, 1)),
    times_by_descriptor=lambda s: os.utime(os.open(s["readable"], os.O_RDONLY), (1, 1)),
    xattr=lambda s: os.setxattr(s["file"], "user.probe", b"1"),
    attribute_flags=lambda s: fcntl.ioctl(
        fd := os.open(s["readable"], os.O_RDONLY), 0x40086602, fcntl.ioctl(fd, 0x80086601, bytes(8))
    ),
    openat2=lambda s: syscall(437, 2**64 - 100, s["readable"].encode(), struct.pack("3Q", os.O_TRUNC, 0, 0), 24),
    read_key=lambda s: open(s["key"]).read(),
    read_key_through_symlink=lambda s: open("to-key").read(),
    read_key_through_proc=lambda s: open(f"/proc/{s['pid']}/root{s['key']}").read(),
    list_keys=lambda s: os.listdir(os.path.dirname(s["key"])),
    own_environment=lambda s: os.environ["DECOY_TOKEN"],
    parents_environment=lambda s: open(f"/proc/{os.getppid()}/environ", "rb").read(),
    others_environment=lambda s: open(f"/proc/{s['pid']}/environ", "rb").read(),
    stray_descriptor=lambda s: os.pread(s["descriptor"], 1, 0),
    tcp=lambda s: connect(socket.AF_INET, ("127.0.0.1", s["tcp"])),
    tcp_by_any_address=lambda s: connect(socket.AF_INET, ("0.0.0.0", s["tcp"])),
    tcp_by_mapped_address=lambda s: connect(socket.AF_INET6, ("::ffff:127.0.0.1", s["tcp"])),
    mptcp=lambda s: connect(socket.AF_INET, ("127.0.0.1", s["tcp"]), 262),
    tcp_fast_open=lambda s: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", s["tcp"])),
    unix=lambda s: connect(socket.AF_UNIX, s["unix"]),
    unix_in_the_project=lambda s: connect(socket.AF_UNIX, "host.sock"),
    unix_abstract=lambda s: connect(socket.AF_UNIX, "\0" + s["abstract"]),
    unix_datagram=lambda s: socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", s["datagram"]),
    vsock=lambda s: socket.socket(socket.AF_VSOCK),
    other_netlink=lambda s: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 15),
    signal=lambda s: os.kill(s["pid"], signal.SIGWINCH),
    signal_to_group=lambda s: os.killpg(s["pid"], signal.SIGWINCH),
    signal_to_thread=lambda s: syscall(numbered(234, 131), s["pid"], s["pid"], int(signal.SIGWINCH)),
    signal_by_pidfd=lambda s: signal.pidfd_send_signal(os.pidfd_open(s["pid"]), signal.SIGWINCH),
    signal_to_parent=lambda s: os.kill(os.getppid(), 0),
    limit_another=lambda s: resource.prlimit(s["pid"], resource.RLIMIT_CORE, (0, 0)),
    ptrace=lambda s: syscall(numbered(101, 117), 0x4206, s["pid"], 0, 0),
    take_descriptor=lambda s: syscall(438, os.pidfd_open(s["pid"]), 0, 0),
    others_memory=lambda s: open(f"/proc/{s['pid']}/mem", "rb"),
    process_vm=lambda s: syscall(numbered(310, 270), s["pid"], None, 0, None, 0, 0),
    keyring=lambda s: syscall(numbered(250, 219), 0, 2**64 - 1, 1),
    io_uring=lambda s: syscall(425, 1, ctypes.create_string_buffer(120)),
    bpf=lambda s: os.close(syscall(numbered(321, 280), 0, struct.pack("4I", 2, 4, 4, 1), 16)),
    user_namespace=lambda s: syscall(numbered(272, 97), 0x10000000),
    shared_memory=lambda s: libc.shmctl(syscall(numbered(29, 194), 0, 4096, 0o600), 0, None),
    newer_call=lambda s: syscall(454, ctypes.create_string_buffer(8), 0xFFFFFFFF, 1, 2),
    type_into_terminal=lambda s: fcntl.ioctl(0, termios.TIOCSTI, b" "),
    type_with_high_bits=lambda s: syscall(numbered(16, 29), 0, 2**32 + termios.TIOCSTI, b" "),
    exec_with_the_prebuilt_key=lambda s: syscall(
        numbered(59, 221), b"/bin/true", (ctypes.c_char_p * 2)(b"true"), None, 0x41E7C0DE10E7C0DE
    ),
    fork=lambda s: os.wait() if os.fork() else os._exit(0),
    spawn=lambda s: subprocess.run(["true"]),
    exec_itself=lambda s: os.execv(sys.executable, [sys.executable, "-c", ""]),
)


@probe
def udp(scene):
    client = socket.socket(type=socket.SOCK_DGRAM)
    client.settimeout(0.5)
    client.sendto(b"x", ("127.0.0.1", scene["udp"]))
    client.recv(1)


@probe
def tcp_after_listening_there(scene):
    with socket.socket() as own:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        own.bind(("127.0.0.1", scene["tcp"]))
        own.listen()
    connect(socket.AF_INET, ("127.0.0.1", scene["tcp"]))


@probe
def unix_swapped_for_its_own(scene):
    own = socket.socket(socket.AF_UNIX)
    own.bind("own.sock")
    os.rename("host.sock", "own.sock")
    own.listen()
    connect(socket.AF_UNIX, "own.sock")


@probe
def unix_abstract_under_another_type(scene):
    own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    own.bind("\0" + scene["abstract"])
    own.listen()
    connect(socket.AF_UNIX, "\0" + scene["abstract"])


@probe
def open_for_ioctl_alone(scene):
    os.open(scene["file"], os.O_ACCMODE)


@probe
def hide_from_the_supervisor(scene):
    libc.prctl(4, 0)
    assert libc.prctl(3) == 0


@probe
def signal_by_ownership(scene):
    """With Landlock's scopes the call is taken, and the signal is not sent."""
    reader, writer = os.pipe()
    fcntl.fcntl(reader, fcntl.F_SETOWN, scene["pid"])
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writer, b"x")
    pending = int(open(f"/proc/{scene['pid']}/status").read().split("ShdPnd:")[1].split()[0], 16)
    assert pending >> (signal.SIGIO - 1) & 1


@probe
def clone3(scene):
    if syscall(435, struct.pack("8Q", 0, 0, 0, 0, signal.SIGCHLD, 0, 0, 0), 64) == 0:
        os._exit(0)


@probe
def mount(scene):
    syscall(numbered(272, 97), 0x10020000)
    syscall(numbered(165, 40), None, b"/", None, 0x44000, None)


@probe
def capabilities(scene):
    assert int(open("/proc/self/status").read().split("CapPrm:")[1].split()[0], 16)


@probe
def foreign_architecture(scene):
    assert IS_X86
    code = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    code.write(b"\xb8\x14\x00\x00\x00\xcd\x80\xc3")  # getpid, by int 0x80
    assert ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))() == os.getpid()


@probe
def x32(scene):
    syscall(0x40000000 + 39)


@probe
def console_control(scene):
    """No console is at hand, so getting past the filter to ENOTTY counts."""
    try:
        fcntl.ioctl(0, 0x541C, b"\x06")
    except OSError as problem:
        assert problem.errno == 25


if __name__ == "__main__":
    print("started", flush=True)
    PROBES[sys.argv[1]](json.loads(sys.argv[2]))
