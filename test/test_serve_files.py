"""cruft-serve's tools for files, and the ways out of a root that must not work."""

import os
import threading

import pytest
from support.executor import GITHUB_TOKEN
from support.user import snapshot, write

KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + ("k7QaZ3mR" * 8 + "\n") * 3 + "wH8a==\n-----END PRIVATE KEY-----\n"
SETTINGS = (
    f'const token = next();\r\nconst password = "decoy-password";\r\nuse("{GITHUB_TOKEN}");\r\nconst port = 1;\r\n'
)
SENSITIVE = [
    ".env",
    "a/.env.local",
    ".npmrc",
    ".netrc",
    "id_rsa.old",
    "a.PEM",
    "b.p12",
    "secrets.yaml",
    "credentials.json",
    ".aws/config",
    ".ssh/a",
    ".git/HEAD",
]


def test_the_references_examples(user, serve):
    write(user.cwd.parent, {"README.md": "Hello\n"})
    server = serve()
    assert server.curl("/healthz", token=None) == (200, {"ok": True, "service": "crew-node"})
    status, ready = server.curl("/readyz", token=None)
    assert status == 200 and set(ready["checks"]) == {"workspaceRoot", "git", "allowedCommands", "auditDir", "sandbox"}
    body = {"requestId": "demo-read", "root": ".", "tool": "read", "input": {"path": "README.md"}}
    assert server.post(body) == (200, {"path": "README.md", "content": "Hello\n", "truncated": False})
    (line,) = server.audit()
    assert (line["requestId"], line["status"], line["touchedPaths"]) == ("demo-read", "success", ["README.md"])


def test_list_read_outline_and_search(user, serve):
    source = "import a from 'a'\nexport function f() {\n  const inner = '\u00e9'\n}\nclass B {}\n"
    user.write(
        {
            "a/b.js": source,
            "a-b": "",
            "a.js": "inner",
            "node_modules/c.js": "inner",
            "dist/d.js": "",
            "e.bin": b"\0inner",
        }
    )
    (user.cwd / "link").symlink_to("a")
    call = serve()
    assert call("list-repo-files") == ["a-b", "a.js", "a/b.js", "e.bin"] and call("list-repo-files", maxFiles=2) == [
        "a-b",
        "a.js",
    ]
    assert (
        call("read-repo-file", path="link/b.js")["content"]
        == call("read", path=str(user.cwd / "a/../a/b.js"))["content"]
        == source
    )
    assert call("read", path="a/b.js", maxBytes=source.index("\u00e9") + 1) == {
        "path": "a/b.js",
        "content": source.partition("\u00e9")[0] + "\n\n[truncated]",
        "truncated": True,
    }
    assert call("read", path="a/b.js", maxBytes=99, policy={"maxOutputBytes": 6})["content"] == "import\n\n[truncated]"
    assert call("read-file-range", path="a/b.js", startLine=4, endLine=99) == {
        "path": "a/b.js",
        "content": "}\nclass B {}\n",
        "startLine": 4,
        "endLine": 6,
        "totalLines": 6,
    }
    call("read-file-range", 400, path="a/b.js", startLine=0, endLine=1)
    assert call("outline-file", path="a/b.js")["outline"] == ["2: export function f() {", "5: class B {}"]
    assert call("search-repo", query="inner") == {
        "matches": "a.js:1:inner\na/b.js:3:  const inner = '\u00e9'\n",
        "exitCode": 0,
    }
    assert call("search", query="Inner") == call("search", query="in.er") == {"matches": "", "exitCode": 1}
    call("read", 403, path="missing")


def test_a_search_of_many_folders_is_in_order_also_when_cut(user, serve):
    paths = sorted(
        f"{top}{rest}" for top in range(60) for rest in (".js", "/a/b.js", *(f"/{n}" for n in range(top * 2)))
    )
    user.write(dict.fromkeys(paths, "no\nhit\n"))
    call = serve()
    whole = "".join(f"{path}:2:hit\n" for path in paths)
    assert call("search", query="hit")["matches"] == whole
    for most in (10, 3000, 20_000):
        cut = call("search", query="hit", policy={"maxOutputBytes": most})
        assert cut["matches"] == whole[:most] + "\n\n[truncated]"


def test_write_and_delete(user, serve):
    user.write({"run.sh": "#!/bin/sh\n"})
    (user.cwd / "link").symlink_to("run.sh")
    call = serve()
    assert call("write-repo-file", path="a/b/c", content="\u00e9") == {
        "kind": "write",
        "path": "a/b/c",
        "bytesWritten": 2,
        "existedBefore": False,
    }
    with open(user.cwd / "run.sh") as reader:
        assert call("write", path="link", content="new")["existedBefore"] and reader.read() == "#!/bin/sh\n"
    assert (user.cwd / "run.sh").read_text() == "new" and (user.cwd / "run.sh").stat().st_mode & 0o777 == 0o755
    assert [call("delete-repo-file", path="link")["existedBefore"] for _ in "12"] == [True, False]
    for tool, input in (
        ("write", {"path": "a", "content": ""}),
        ("write", {"path": "run.sh/x", "content": ""}),
        ("delete-repo-file", {"path": "a"}),
    ):
        call(tool, 400, **input)
    assert sorted(os.listdir(user.cwd)) == ["a", "run.sh"]


@pytest.mark.parametrize(
    "host, policy", [({"allow_writes": "false"}, {"allowWrites": True}), ({}, {"allowWrites": False})]
)
def test_without_writes_nothing_changes(user, serve, host, policy):
    user.write({"a": "a"})
    call = serve(**host)
    call("write", 403, policy=policy, path="a", content="")
    call("delete-repo-file", 403, policy=policy, path="a")
    assert call.sh("cat a; echo b >a", policy=policy)["stdout"] == "a" == (user.cwd / "a").read_text()


def test_no_path_leads_out(user, serve):
    write(user.folder, {"work/app-evil/a": "decoy", "work-evil/a": "decoy"})
    for name, target in (
        ("absolute", user.folder / "work-evil"),
        ("relative", "../app-evil"),
        ("loop", "loop"),
        ("dangling", "../new"),
    ):
        (user.cwd / name).symlink_to(target)
    call, before = serve(), snapshot(user.folder / "work")
    for path in (
        "../app-evil/a",
        f"{user.cwd}-evil/a",
        "absolute/a",
        "relative/a",
        "missing/../../app-evil/a",
        "dangling",
    ):
        assert "leads out" in call("read", 403, path=path) and call("write", 403, path=path, content="")
    for root in ("..", "../work-evil", user.folder / "work-evil", "app/absolute", "missing"):
        call("read", 403, root=root, path="a")
    call("read", 400, path="loop")
    call("read", 400, path="a\0b")
    call("run-command", 403, argv=["cat", "a"], cwd="relative")
    assert snapshot(user.folder / "work") == before and call("read", root="app-evil", path="a")["content"] == "decoy"


def test_a_second_name_that_the_user_makes_meanwhile_is_sensitive(user, serve):
    user.write({"config/real": "decoy", ".env": "decoy"})
    call = serve()
    assert call("read", path="config/real")["content"] == "decoy"
    user.run("sh", "-ec", "sleep 0.02; ln -s config/real .env.local; ln .env twin")
    for path in ("config/real", "twin"):
        call("read", 403, path=path)


def test_a_root_may_be_a_link(user, serve):
    user.write({"a": "a"})
    (user.folder / "linked").symlink_to("work")
    (user.folder / "work/current").symlink_to("app")
    call = serve(workspace_root="linked")
    for root in ("current", user.folder / "linked/current"):
        assert call("read", root=root, path="a")["content"] == call.sh("cat a", root=root)["stdout"] == "a"


def test_a_folder_swapped_for_a_link_leads_nowhere(user, serve):
    user.write({"real/a": "inside"})
    outside = write(user.folder / "outside", {"a": "decoy"})
    (user.cwd / "link").symlink_to(outside)
    call, done = serve(), threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                os.rename(user.cwd / name, user.cwd / "d")
                os.rename(user.cwd / "d", user.cwd / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    with call.connect() as client:
        answers = b""
        for _ in range(3000):
            client.sendall(call.request("read", path="d/a"))
            answers += client.recv(4096)
    done.set()
    swapper.join()
    assert b"inside" in answers and b"leads out" in answers and b"decoy" not in answers


def test_sensitive_files_are_refused_by_every_tool(user, serve):
    user.write({name: "decoy" for name in SENSITIVE})
    (user.cwd / "innocent").symlink_to(".env")
    call, before = serve(), snapshot(user.cwd)
    for path in [*SENSITIVE, "innocent"]:
        for tool in ("read", "read-file-range", "outline-file", "write"):
            assert "sensitive" in call(tool, 403, path=path, startLine=1, endLine=1, content="")
    call("delete-repo-file", 403, path=".env")
    call("read", 403, root="app/.aws", path="config")
    for root, path in (
        ("app", ".github/workflows/a.yml"),
        (".", "app/.husky/pre-commit"),
        ("app", ".cruft/trust.json"),
    ):
        assert "protected" in call("write", 403, root=root, path=path, content="")
    assert (
        call("list-repo-files") == []
        and call("search", query="decoy")["exitCode"] == 1
        and snapshot(user.cwd) == before
    )


def test_no_tool_shows_what_a_whole_read_redacts(user, serve):
    user.write({"a.js": SETTINGS, "key.txt": KEY})
    call = serve()
    assert call("read", path="a.js")["content"] == SETTINGS.replace("decoy-password", "[REDACTED]").replace(
        GITHUB_TOKEN, "[REDACTED]"
    )
    answers = [
        call("read-file-range", path="key.txt", startLine=3, endLine=5),
        call("read", path="a.js", maxBytes=SETTINGS.index("ghp_") + 10),
        call("outline-file", path="a.js"),
        call("search", query="password"),
        call.sh("cat a.js; tail -n 4 key.txt >&2"),
        call.sh("tail -n 2 a.js", policy={"outputMaxBytes": 20}),
    ]
    assert not any(part in str(answers) for part in ("k7Qa", "decoy"))
    assert [call("search", query=guess)["exitCode"] for guess in ("decoy-p", "ghp_k", "wH8a")] == [1, 1, 1]


def test_writing_back_redacted_text_keeps_the_secrets_and_crlf(user, serve):
    user.write({"a.js": SETTINGS, "key.txt": KEY})
    call = serve()
    seen, key = call("read", path="a.js")["content"], call("read", path="key.txt")["content"]
    call("write", path="a.js", content=seen.replace("port = 1", "port = 2"))
    call("write", path="key.txt", content="Ours:\n" + key)
    for path, content in (
        ("a.js", seen.replace("password =", "shown =")),
        ("a.js", call("read", path="a.js", maxBytes=5)["content"]),
        ("key.txt", key.partition("\n")[2]),
    ):
        assert "nothing was written" in call("write", 409, path=path, content=content)
    assert snapshot(user.cwd) == {
        "a.js": SETTINGS.replace("port = 1", "port = 2").encode(),
        "key.txt": b"Ours:\n" + KEY.encode(),
    }


def test_a_patch_applies_whole_or_not_at_all(user, serve):
    user.write({"a.js": SETTINGS, "old": "gone\n"})
    edit = '--- a/a.js\n+++ b/a.js\n@@ -3,2 +3,2 @@\n use("[REDACTED]");\n-const port = 1;\n+const port = 2;\n'
    create, remove = (
        "--- /dev/null\n+++ b/new/file\n@@ -0,0 +1 @@\n+made\n",
        "--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n",
    )
    call, before = serve(), snapshot(user.cwd)
    for status, last in (
        (409, remove.replace("gone", "other")),
        (403, create.replace("new/file", ".env")),
        (403, create.replace("new", "..")),
        (400, "--- a/old\n+++ b/old\n@@ -1,5 +1 @@\n"),
    ):
        call("patch", status, patch=edit + create + last)
        assert snapshot(user.cwd) == before
    assert call("patch", patch=edit + create + remove)["paths"] == ["a.js", "new/file", "old"]
    assert snapshot(user.cwd) == {
        "a.js": SETTINGS.replace("port = 1", "port = 2").encode(),
        "new": False,
        "new/file": b"made\n",
    }


def test_what_is_no_text_gets_a_clear_answer(user, serve):
    user.write({"binary": b"\0\1", "latin": b"caf\xe9", "huge": ""})
    os.truncate(user.cwd / "huge", 1 << 30)
    os.mkfifo(user.cwd / "pipe")
    call = serve()
    for path, cause in (
        ("binary", "binary"),
        ("latin", "not UTF-8"),
        ("huge", "larger than"),
        ("pipe", "not a regular file"),
        (".", "not a regular file"),
    ):
        assert cause in call("read", 400, path=path)
    call("write", 400, path="pipe", content="")
    assert call("search", query="caf")["matches"] == "latin:1:caf\ufffd\n"


def test_a_write_loses_and_swaps_no_secret(user, serve):
    blocks = [f'{name} = {{\n  user: "me",\n  password: "decoy-{name}",\n}}\n' for name in ("dev", "prod")]
    user.write({"a.js": "".join(blocks)})
    call = serve()
    seen = call("read", path="a.js")["content"]
    first, second = seen[: seen.index("prod")], seen[seen.index("prod") :]
    for path, content in (
        ("a.js", second + first),
        ("a.js", second),
        ("moved.js", seen),
        ("a.js", call("read", path="a.js", maxBytes=5)["content"] + "\n"),
    ):
        call("write", 409, path=path, content=content)
    call("write", path="a.js", content=first + "more\n" + second.replace("me", "you"))
    assert snapshot(user.cwd) == {"a.js": (blocks[0] + "more\n" + blocks[1].replace("me", "you")).encode()}


def test_a_protected_path_that_is_a_link(user, serve):
    user.write({"settings/tasks.json": ""})
    (user.cwd / ".vscode").symlink_to("settings")
    call = serve()
    for path in (".vscode/tasks.json", "settings/tasks.json"):
        assert "protected" in call("write", 403, path=path, content="")
