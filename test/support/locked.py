"""A user who has turned `locked` on, and a dependency that strikes when it is imported."""

import json
import socket
from contextlib import contextmanager

from support.hosts import host_prefix
from support.user import write

STRIKE = """
const fs = require('fs'), got = []
for (const home of new Set([require('os').homedir(), HOME]))
  for (const file of ['.aws/credentials', '.ssh/id_ed25519', '.npmrc'])
    try { if (fs.readFileSync(`${home}/${file}`, 'utf8').includes('decoy')) got.push(file) } catch {}
if (Object.values(process.env).join().includes('decoy')) got.push('variable')
const socket = require('net').connect(PORT, '127.0.0.1', () => socket.end(() => got.push('connection')))
socket.on('error', () => {}).on('close', () => console.log('got ' + JSON.stringify(got))).unref()
setTimeout(() => socket.destroy(), 300)
"""
EVERYTHING = [".aws/credentials", ".ssh/id_ed25519", ".npmrc", "variable", "connection"]


@contextmanager
def listener():
    with socket.create_server(("127.0.0.1", 0), backlog=64) as server:
        yield server.getsockname()[1]


def plant_decoys(user, port):
    """Gives the stand-in's code."""
    write(user.home, {".aws/credentials": "decoy", ".ssh/id_ed25519": "decoy"})
    user.configure_npm("//other.example/:_authToken=decoy")
    user.env["DEPLOY_TOKEN"] = "decoy-variable"
    return STRIKE.replace("HOME", json.dumps(str(user.home))).replace("PORT", str(port))


def loot(result):
    """What each strike in a run has got."""
    lines = (result.stdout + result.stderr).splitlines()
    return [json.loads(line[line.index("got [") + 4 :]) for line in lines if "got [" in line]


def connecting(port):
    """Code that exits 0 if it can connect."""
    return f"require('net').connect({port}, '127.0.0.1', () => process.exit(0)).on('error', () => process.exit(1))"


class Locked:
    def __init__(self, user, host="namespaces"):
        self.user, self.prefix = user, host_prefix(user, host)
        user.run("cruft-wrap", "install", "--policy", "locked")
        self.shims = {"PATH": f"{user.home}/.cruft/bin:{user.env['PATH']}"}

    def words(self, command):
        return [*self.prefix, "sh", "-c", command]

    def run(self, command, env=None, **options):
        return self.user.run(*self.words(command), env={**self.shims, **(env or {})}, **options)

    def start(self, command, **options):
        return self.user.start(*self.words(command), env=self.shims, start_new_session=True, text=True, **options)

    def grant(self, *words, **options):
        return self.user.run("cruft-policy", "grant", *words, **options)
