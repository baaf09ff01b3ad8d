"""The ways in which an agent, or git, may spell a path that lies in the root."""

import pytest
from support.user import write
from support.verification import commit, git

pytestmark = pytest.mark.differs_for_root


def test_absolute_paths_through_a_link_to_the_workspace(user, serve):
    user.write({"a.txt": "a", ".env": "A=decoy", "hooks/pre-commit": "", "sub/b": ""})
    write(user.folder, {"outside.txt": "decoy", "work/other/c": "decoy"})
    (user.folder / "link").symlink_to("work")
    root = user.folder / "link/app"
    (user.cwd / "absolute").symlink_to(root / "a.txt")
    (user.cwd / ".husky").symlink_to("hooks")
    (user.folder / "to-file").symlink_to(user.cwd / "a.txt")
    server = serve(workspace_root="link")
    for path in (root / "a.txt", "absolute", f"{user.folder}//work/./app/a.txt", f"{root}/sub/../a.txt"):
        assert server("read-repo-file", path=str(path))["content"] == "a"
    server("write-repo-file", root=root, path=f"{root}/new/file", content="new")
    assert server("run-command", argv=["cat", "file"], cwd=f"{root}/new")["stdout"] == "new"
    for path in (root / ".env", root / "../other/c", root / "../../outside.txt", user.folder / "link/other/c"):
        server("read-repo-file", 403, path=str(path))
    server("write-repo-file", 403, path=f"{root}/.husky/pre-commit", content="x")
    server("delete-repo-file", 403, path=str(user.folder / "to-file"))


@pytest.mark.parametrize(
    "setting", ["core.quotePath=true", "core.quotePath=false", "diff.noprefix=true", "diff.mnemonicPrefix=true"]
)
def test_a_patch_as_git_writes_it(user, serve, setting):
    names = [
        "gr\u00fcn.txt",
        "with space",
        'a "quote"',
        "back\\slash",
        "tab\there",
        "\u65e5\u672c/\u8a9e x",
        "a/b/c",
        "b/d",
    ]
    commit(user, {**{name: "old\n" for name in names}, "g\u00f6ne": "old\n"})
    changed = {name: "new\n" for name in [*names, "a/n\u00e9w"]}
    user.write(changed)
    (user.cwd / "g\u00f6ne").unlink()
    git(user, "add", "-A")
    patch = git(user, "-c", setting, "diff", "--cached", "--no-renames")
    git(user, "reset", "-q", "--hard")
    serve()("patch", patch=patch + "\n")
    assert {name: (user.cwd / name).read_text() for name in changed} == changed and not (
        user.cwd / "g\u00f6ne"
    ).exists()


@pytest.mark.parametrize(
    "name, status", [(r'"b/\056env"', 403), (r'"b/\056\056/x"', 403), (r'"b/a\000"', 400), (r'"b/\q"', 400)]
)
def test_a_quoted_name_is_held_to_the_same_rules(serve, name, status):
    assert serve()("patch", status, patch=f"--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x\n")


def test_no_root_lies_inside_a_bare_repository(user, serve):
    git(user, "init", "-q", "--bare", "store")
    user.write({"plain/hooks/a": ""})
    server = serve()
    server("write", root="app/plain/hooks", path="update", content="x")
    for root in ("app/store/hooks", "app/store/objects/pack"):
        server("write", 403, root=root, path="update", content="x")
        server.sh("true", status=403, root=root)


def test_what_one_project_names_in_another_keeps_its_guard(user, serve):
    shared = write(user.cwd.parent / "shared", {"hooks/a": "", "key": "decoy", "settings": "decoy", "plugin.js": ""})
    commit(user, {"package.json": {}})
    work = "cat key settings; for file in hooks/pre-commit plugin.js free; do echo >>$file && echo $file; done"
    assert serve().sh(work, root="shared")["stdout"].split() == ["decoydecoyhooks/pre-commit", "plugin.js", "free"]
    git(user, "config", "core.hooksPath", "../shared/hooks")
    user.write({".npmrc": f"keyfile={shared}/key", ".yarnrc.yml": "plugins: [../shared/plugin.js]"})
    (user.cwd / ".env").symlink_to("../shared/settings")
    server = serve()
    assert server.sh(work, root="shared")["stdout"].split() == ["free"]
    server("write", 403, root="shared", path="hooks/pre-commit", content="x")
    server("write", 403, root="shared/hooks", path="pre-commit", content="x")
    server("read", 403, root="shared", path="key")
