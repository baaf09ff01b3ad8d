"""Ordinary work is unharmed under `workspace`."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.user import TOOLS, snapshot, write

TESTS = {
    "node-test": ("node --test", {"a.test.js": "require('node:test')('adds', () => {})"}, "pass 1"),
    "jest": (
        "jest -w 2 2>&1",
        {name: "test('adds', () => expect(1).toBe(1))" for name in ("a.test.js", "b.test.js")},
        "2 passed",
    ),
    "vitest": ("vitest run", {"a.test.mjs": "import {test} from 'vitest'; test('adds', () => {})"}, "1 passed"),
    "tsc": ("tsc --skipLibCheck a.ts; cat a.js", {"a.ts": "const typed: number = 1"}, "var typed = 1"),
    "vite": ("vite build", {"index.html": "<script type=module src=a.js></script>", "a.js": "alert(1)"}, "built in"),
}


@pytest.mark.parametrize("name", TESTS)
def test_npm_test(user, sandbox, name):
    script, files, expected = TESTS[name]
    if not (TOOLS / "work/node_modules").exists():
        pytest.skip("jest, vitest, TypeScript and vite could not be had")
    user.run("cp", "-a", TOOLS / "work/node_modules", ".")
    user.write({"package.json": {"scripts": {"test": script}}, **files})
    assert expected in sandbox.run("--explain", "npm", "test", env={"NO_COLOR": 1}).stdout
    assert [each for each in sandbox.denied if each[0] != "read"] == []
    shutil.rmtree(user.cwd / "node_modules")


def test_node_gyp_compiles_with_the_headers_beside_node(user, sandbox):
    user.use_local_headers()
    source = "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value v; napi_create_int32(env, 7, &v); return v; }"
    user.write(
        {"package.json": {}, "binding.gyp": {"targets": [{"target_name": "a", "sources": ["a.c"]}]}, "a.c": source}
    )
    user.use_npm(10)
    sandbox.run("npm", "install", "--no-audit")
    assert user.run("node", "-p", "require('./build/Release/a.node')").stdout == "7\n" and sandbox.denied == []


def test_git_in_a_repository_and_in_a_worktree(user, sandbox):
    user.git_repository("work/app", {"file": "one"})
    user.run("git", "worktree", "add", "-q", "../tree")
    for folder in (user.cwd, user.cwd.parent / "tree"):
        before = write(folder, {"file": "two"})
        assert sandbox.run("git", "status", "--short", cwd=folder).stdout == " M file\n"
        assert sorted(os.listdir(before)) == [".git", "file"]
    assert sandbox.run("sh", "-c", "echo gitdir: x >.git", cwd=folder, status=None).returncode != 0
    sandbox.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qam", "two")


def test_a_git_file_cannot_open_another_folder(user, sandbox):
    write(user.home, {".ssh/HEAD": "decoy"})
    user.write({".git": f"gitdir: {user.home}/.ssh"})
    assert sandbox.run("cat", user.home / ".ssh/HEAD", status=1).stdout == ""


def test_pytest(user, sandbox):
    user.write({"test_a.py": "import shutil\ndef test_a(tmp_path):\n    shutil.copy2(__file__, tmp_path)"})
    assert "1 passed" in sandbox.run(sys.executable, "-m", "pytest", "-q").stdout and sandbox.denied == []


def test_node_and_python_under_the_home_without_the_credentials_beside_them(user, sandbox):
    node = write(
        user.home / ".nvm/versions/node/v1",
        {
            "etc/npmrc": "decoy",
            "lib/module.js": "console.log(process.execPath)",
            "bin/tool": "#!/usr/bin/env node\nrequire('../lib/module.js')",
        },
    )
    shutil.copy(Path(user.run("node", "-p", "process.execPath").stdout.strip()), node / "bin")
    python = user.home / ".pyenv/versions/3"
    user.run(sys.executable, "-m", "venv", "--copies", "--without-pip", python)
    write(
        user.home,
        {
            ".pyenv/shims/python3": f'#!/bin/sh\nexec {python}/bin/python3 "$@"',
            ".cargo/bin/x": "",
            ".cargo/credentials.toml": "decoy",
            ".local/bin/x": "",
            ".local/share/keyrings/k": "decoy",
        },
    )
    for folder in (node / "bin", ".pyenv/shims", ".cargo/bin", ".local/bin"):
        user.prepend_path(user.home / folder)
    assert (
        sandbox.run("sh", "-c", "tool; python3 -c 'import sys; print(sys.prefix)'").stdout
        == f"{node}/bin/node\n{python}\n"
    )
    secrets = [node / "etc/npmrc", user.home / ".cargo/credentials.toml", user.home / ".local/share/keyrings/k"]
    assert user.run("cat", *secrets).stdout == "decoy" * 3 and sandbox.run("cat", *secrets, status=1).stdout == ""
    (node / "bin/node").unlink()


def test_a_projects_own_path_entry_opens_nothing(user, sandbox):
    write(user.home, {"private/bin/tool": "#!/bin/sh\n", "private/lib/decoy": "decoy"})
    (user.cwd / "node_modules").mkdir()
    (user.cwd / "node_modules/.bin").symlink_to(user.home / "private/bin")
    user.prepend_path(user.cwd / "node_modules/.bin")
    assert sandbox.run("cat", user.home / "private/lib/decoy", status=1).stdout == ""


@pytest.mark.parametrize(
    "program, output",
    [
        ("child_process.execSync('echo piped').toString().trim()", "piped"),
        ("child_process.spawnSync('no-such-program').error.code", "ENOENT"),
        ("fs.writeFileSync('/dev/null', 'x')", "undefined"),
        ("fs.copyFileSync('/usr/bin/true', 'copy'), fs.statSync('copy').mode.toString(8)", "100755"),
        (
            "fs.writeFileSync('f', 'abc'), fs.truncateSync('f', 1), fs.utimesSync('f', 5, 7.5), fs.statSync('f').mtimeMs",
            "7500",
        ),
        ("fs.symlinkSync('f', 'l'), fs.lutimesSync('l', 5, 5), fs.lstatSync('l').mtimeMs", "5000"),
        (
            "fs.mkdirSync('a'), fs.writeFileSync('f', ''), fs.renameSync('f', os.tmpdir() + '/f'), fs.readdirSync(os.tmpdir())[0]",
            "f",
        ),
        ("os.networkInterfaces().lo[0].address", "127.0.0.1"),
        ("os.userInfo().uid === process.getuid()", "true"),
    ],
    ids=lambda text: text[:24],
)
def test_everyday_calls(user, sandbox, program, output):
    assert sandbox.run("node", "-p", program).stdout == output + "\n" and sandbox.denied == []


def test_npms_cache_and_no_placeholder_files(user, sandbox):
    before = snapshot(user.write({"package.json": {}}))
    assert (
        "Cache verified" in sandbox.run("npm", "cache", "verify").stdout
        and snapshot(user.cwd) == before
        and snapshot(user.home) == {}
    )


def test_dev_stdout_when_it_is_a_file(user, sandbox):
    with open(user.folder / "output", "w") as output:
        user.start(*sandbox.command("--quiet", "sh", "-c", "echo text >/dev/stdout"), stdout=output).wait()
    assert (user.folder / "output").read_text() == "text\n" and sandbox.denied == []


def test_node_through_the_shims(user, sandbox):
    user.run("cruft-wrap", "install", "--policy", "locked")
    user.prepend_path(user.home / ".cruft/bin")
    user.write({"package.json": {"scripts": {"test": "node -p 6+1"}}})
    assert sandbox.run("sh", "-c", "npm -s test").stdout == "7\n" and sandbox.denied == []


def test_git_status_from_a_package_inside_a_repository(user, sandbox):
    user.git_repository("work", {"app/package.json": {}, "other/file": "decoy"})
    user.write({"new": ""})
    assert sandbox.run("sh", "-c", "git status --short .; cat ../other/file", status=1).stdout == "?? new\n"
