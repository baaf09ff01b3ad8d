"""A user with a temporary home, who runs the built tools."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest

TOP = Path(__file__).resolve().parents[2]
BIN = TOP / "stage/bin"
TOOLS = TOP / "bin/test-tools"
SHARED = Path(os.environ.get("CRUFT_TEST_SHARED", TOP / "../shared"))
SLOWNESS = int(os.environ.get("CRUFT_TEST_SLOWNESS", 1))  # Of an emulated machine.


def shared(path):
    if not os.access(SHARED / path, os.R_OK):
        pytest.skip("the shared test data is absent")
    return (SHARED / path).resolve()


def command_of(name):
    return re.match("[a-z]+", name)[0]


def manager_program(name):
    """The program of one fetched version, such as pnpm10."""
    modules = TOOLS / name / "node_modules"
    patterns = (f".bin/{command_of(name)}", "@pnpm/*/pnpm", "@oven/*/bin/bun")
    programs = [program for pattern in patterns for program in modules.glob(pattern)]
    return programs[0].resolve() if programs else pytest.skip(f"{name} could not be had")


def validate(document, schema):
    folder = TOP / "doc/schemas"
    store = {path.name: json.loads(path.read_text()) for path in folder.glob("*.json")}
    root = store[f"{schema}.json"]
    jsonschema.Draft7Validator(root, resolver=jsonschema.RefResolver("", root, store)).validate(document)
    return document


def write(folder, files):
    """Each file is text, bytes, or a value to write as JSON."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=2) + "\n"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)
    return folder


def snapshot(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds * SLOWNESS
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def process_state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def is_gone(pid):
    return process_state(pid) == "Z"


def some(items):
    """The items, of which there must be at least one: `all` and `not any` hold for none."""
    items = list(items)
    assert items, "there is nothing to check"
    return items


def records(log):
    return [validate(json.loads(line), "audit-record") for line in log.read_bytes().splitlines()]


class User:
    def __init__(self, folder, home="home"):
        self.folder = folder
        self.home, self.cwd, self.tmp = folder / home, folder / "work/app", folder / "tmp"
        for each in (self.home, self.cwd, self.tmp):
            each.mkdir(parents=True, exist_ok=True)
        node = shutil.which("node") or "/usr/bin/node"
        self.env = {
            "PATH": f"{BIN}:{Path(node).resolve().parent}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "CRUFT_OSV_FIXTURE": str(folder / "advisories"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (folder / "advisories").mkdir(exist_ok=True)

    def environment(self, changes):
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def start(self, *argv, env=None, cwd=None, **options):
        return subprocess.Popen(argv, env=self.environment(env), cwd=cwd or self.cwd, **options)

    def run(self, *argv, status=0, env=None, cwd=None, text=True, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run(
            argv,
            env=self.environment(env),
            cwd=cwd or self.cwd,
            capture_output=True,
            text=text,
            timeout=300 * SLOWNESS,
            **options,
        )
        assert status is None or result.returncode == status, f"{result.returncode}\n{result.stdout}\n{result.stderr}"
        return result

    def json(self, tool, *words, **options):
        """Runs a tool with --json and checks the document against its schema."""
        at = words.index("--") if "--" in words else len(words)
        return validate(json.loads(self.run(tool, *words[:at], "--json", *words[at:], **options).stdout), tool)

    def write(self, files):
        return write(self.cwd, files)

    def read(self, name):
        return json.loads((self.cwd / name).read_text(encoding="utf-8-sig"))

    def advise(self, *advisories):
        write(self.folder / "advisories", {f"{each['id']}.json": each for each in advisories})

    def prepend_path(self, folder):
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def node_version(self):
        return tuple(int(part) for part in self.run("node", "-p", "process.versions.node").stdout.split("."))

    def use_npm(self, major):
        program = TOOLS / f"npm{major}/node_modules/npm/bin/npm-cli.js"
        needs_newer_node = self.node_version() < {10: (18, 17), 11: (20, 17), 12: (24, 15)}[major]
        if not program.exists() or (needs_newer_node and not (TOOLS / "node24/bin/node").exists()):
            pytest.skip(f"npm {major}, or a Node for it, could not be had")
        links = self.folder / "npm-bin"
        links.mkdir()
        (links / "npm").symlink_to(program)
        (links / "npx").symlink_to(program.with_name("npx-cli.js"))
        if needs_newer_node:
            (links / "node").symlink_to(TOOLS / "node24/bin/node")
        self.prepend_path(links)

    def configure_npm(self, *lines):
        with open(self.home / ".npmrc", "a") as settings:
            settings.writelines(f"{line}\n" for line in lines)

    def use_local_headers(self):
        prefix = Path(self.run("node", "-p", "process.execPath").stdout.strip()).parents[1]
        if not (prefix / "include/node/common.gypi").exists():
            pytest.skip("Node's headers are not installed")
        self.env["npm_config_nodedir"] = prefix

    def use_real_registry(self):
        self.configure_npm("audit=false", "fund=false", "update-notifier=false")
        for name in ("registry", "cafile"):
            if os.environ.get(f"CRUFT_TEST_{name.upper()}", "null") != "null":
                self.configure_npm(f"{name}={os.environ[f'CRUFT_TEST_{name.upper()}']}")
        self.env.update({name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")})
        if self.run("npm", "view", "--fetch-retries=0", "is-number@7.0.0", "version", status=None).returncode != 0:
            pytest.skip("the npm registry cannot be reached")

    def git_repository(self, name, files):
        folder = write(self.folder / name, files)
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for words in (("init", "-q", "-b", "main"), ("add", "-A"), (*identity, "commit", "-q", "-m", "commit")):
            self.run("git", *words, cwd=folder)
        return f"git+file://{folder}"

    def use_manager(self, name):
        """Puts one version on PATH, such as pnpm10, and gives its command."""
        name = {"pnpm": "pnpm9", "yarn": "yarn1"}.get(name, name)
        command = command_of(name)
        if command == "npm":
            self.use_npm(int(name[3:]))
            return command
        (self.folder / "managers").mkdir(exist_ok=True)
        (self.folder / "managers" / command).symlink_to(manager_program(name))
        self.prepend_path(self.folder / "managers")
        return command
