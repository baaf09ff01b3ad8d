"""Each command that cruft-trust prints as a remedy is run here, and resolves its problem."""

import re
import shlex

import pytest
from support.managers import Manager
from support.reports import check, locked, project
from support.servers import advisory

CONFINE = ("cruft-trust", "install", "--confine", "--", "npm")


def printed(result, lead):
    """What follows `lead` on its line."""
    return re.search(re.escape(lead) + r"(.*)", result.stdout + result.stderr)[1].strip()


def test_a_grant_for_the_projects_own_hooks(user, registry):
    prepare = "git config core.hooksPath .hooks || true"
    user.git_repository("work/app", {"package.json": {"name": "app", "scripts": {"prepare": prepare}}})
    granted = user.run("sh", "-c", printed(user.run(*CONFINE, "install"), "If it needs that:"))
    user.run("git", "config", "core.hooksPath", status=1)
    user.run("sh", "-c", printed(granted, "own scripts again:"))
    assert user.run("git", "config", "core.hooksPath").stdout == ".hooks\n"


@pytest.mark.parametrize("words", [["install", "a"], ["install", "-g", "a"]])
def test_a_grant_for_an_installed_dependency(user, registry, words):
    (user.folder / "wanted").write_text("text")
    user.configure_npm(f"prefix={user.folder}/global")
    registry.publish("a", scripts={"postinstall": f"cat {user.folder}/wanted >copy || true"})
    granted = user.run("sh", "-c", printed(user.run(*CONFINE, *words), "If it needs that:"))
    user.run("sh", "-c", printed(granted, "installed already:"))
    assert [path.read_text() for path in user.folder.rglob("a/copy")] == ["text"]


def test_a_grant_for_a_fetched_tool(user, registry):
    (user.folder / "wanted").write_text("text")
    scripts = {"postinstall": f"cat {user.folder}/wanted >copy || true"}
    tool = '#!/usr/bin/env node\nconsole.log(require("fs").readFileSync(__dirname + "/copy", "utf8"))'
    registry.publish("tool", scripts=scripts, bin={"tool": "tool.js"}, files={"tool.js": tool})
    npx = ("cruft-trust", "install", "--confine", "--", "npx", "tool")
    user.run("sh", "-c", printed(user.run(*npx), "If it needs that:"))
    assert user.run(*npx).stdout == "text\n"


def test_an_approval_for_a_fetched_tool_says_where_it_goes(user, registry):
    files = {"tool.js": "#!/usr/bin/env node\nconsole.log('ran')"}
    registry.publish("tool", scripts={"postinstall": "true"}, bin={"tool": "tool.js"}, files=files)
    npx = ("cruft-trust", "install", "--enforce", "--confine", "--", "npx")
    option = printed(user.run(*npx, "tool", status=77), "before the tool's name:")
    assert user.run(*npx, *shlex.split(option), "tool").stdout == "ran\n"


@pytest.mark.parametrize("words", [["install", "a"], ["install", "-g", "a"]])
def test_an_approval(user, registry, words):
    user.configure_npm(f"prefix={user.folder}/global")
    registry.publish("a", scripts={"postinstall": "true"})
    enforce = ["cruft-trust", "install", "--enforce", "--", "npm", *words]
    blocked = user.run(*enforce, status=77)
    if "-g" in words:
        enforce += shlex.split(printed(blocked, "add to the npm command:"))
    else:
        user.run("sh", "-c", printed(blocked, "If you trust these scripts:"))
    user.run(*enforce)


def test_a_takeover_that_is_rightful(user, registry):
    registry.publish("a", bin={"git": "index.js"})
    user.run("sh", "-c", printed(user.run(*CONFINE, "install", "a", status=77), "rightly has that name:"))
    user.run(*CONFINE, "install", "a")


def test_a_young_release(user, registry):
    registry.publish("a")
    registry.publish("a", "1.1.0", age_days=0.1)
    install = ("cruft-trust", "install", "--enforce", "--", "npm", "install", "a")
    user.run(*install, printed(user.run(*install, "--dry-run"), "add to the npm command:"))
    assert user.read("node_modules/a/package.json")["version"] == "1.0.0"


@pytest.mark.parametrize("name", ["npm11", "pnpm10", "yarn1", "yarn4", "bun1"])
def test_a_missing_lockfile(user, registry, name):
    manager = Manager(user, registry, name)
    registry.publish("a", scripts={"postinstall": "echo a >>$RAN"})
    version = user.run(manager.command, "--version").stdout.strip()
    manager.lockfile.unlink(missing_ok=True)
    user.write({"package.json": {"dependencies": {"a": "1"}, "packageManager": f"{manager.command}@{version}"}})
    user.run("sh", "-c", printed(user.run("cruft-trust"), "write one with:"))
    assert check(user.json("cruft-trust"), "lockfile")["status"] == "complete" and not manager.log.exists()


def test_a_lockfile_with_conflict_markers(user, registry):
    registry.publish("a")
    user.run("npm", "install", "a")
    text = (user.cwd / "package-lock.json").read_text()
    conflict = '<<<<<<< ours\n  "requires": true,\n=======\n  "requires": false,\n>>>>>>> theirs\n'
    user.write({"package-lock.json": text.replace('  "requires": true,\n', conflict)})
    user.run("sh", "-c", printed(user.run(*CONFINE, "ci", status=65), "runs nothing, with:"))
    user.run(*CONFINE, "install")


def test_no_advisories_offline(user, osv):
    osv.add(advisory("MAL-1", "other", "1.0.0"))
    user.write(project({"a": locked("a")}))
    user.run("sh", "-c", printed(user.run("cruft-trust", "--enforce", "--offline", status=69), "make one with:"))
    user.run("cruft-trust", "--enforce", "--offline")


@pytest.mark.parametrize("is_at_hand", [True, False])
def test_a_tool_can_run_npx_itself(user, registry, each_npm, is_at_hand):
    runner = (
        '#!/usr/bin/env node\nrequire("child_process").execSync(process.argv.slice(2).join(" "), {stdio: "inherit"})'
    )
    registry.publish("outer", bin={"outer": "run.js"}, files={"run.js": runner})
    registry.publish(
        "inner", bin={"inner": "run.js"}, files={"run.js": '#!/usr/bin/env node\nconsole.log("inner ran")'}
    )
    if is_at_hand:
        user.run("npm", "install", "outer")
    user.run("cruft-wrap", "install", "--policy", "paranoid")
    line = ". ~/.bashrc; . ~/.profile; npx --yes outer npx inner"
    assert user.run("bash", "-c", line).stdout == "inner ran\n"
