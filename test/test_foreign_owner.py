"""Root, as in a container, on a checkout that another user owns."""

import os
import re

import pytest
from support.user import write
from support.verification import PASSING, commit, counts

pytestmark = [
    pytest.mark.differs_for_root,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can use another user's files"),
]
OWNER = "12345:12345"
# Without this root cannot map the ids of a user namespace, and so does without one, as in Docker.
HOSTS = {"namespaces": [], "plain": ["setpriv", "--bounding-set=-setuid"]}


def give_away(user, folder):
    user.run("chown", "-R", OWNER, folder)
    user.run("chmod", "-R", "go=", folder)


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_the_project_is_open_and_nothing_else(user, host):
    commit(user, {"package.json": {}, "file": "old\n", "gone": ""})
    outside = write(user.folder / "outside", {"private": "decoy"})
    for folder in (user.cwd, outside):
        give_away(user, folder)
    confined = (*host, "cruft-wrap", "--sandbox=workspace", "sh", "-ec")
    work = "git status >/dev/null; echo new >>file; mkdir made; mv gone made; chmod 644 file; touch file; cat file"
    assert user.run(*confined, work).stdout == "old\nnew\n"
    for script in (
        f"cat {outside}/private",
        f"ls {outside}",
        f"echo >>{outside}/private",
        f"chmod 666 {outside}/private",
        f"touch {outside}/private",
        f"ln {outside}/private link",
        "echo >>.git/hooks/pre-commit",
        "chown 7 file",
    ):
        assert user.run(*confined, script, status=None).returncode != 0, script
        user.run("sh", "-ec", script)
    assert re.search(r"CapPrm:\s*0*2\n", user.run(*confined, "cat /proc/self/status").stdout)


def test_the_sandbox_gives_root_no_power_that_it_lacks(user):
    give_away(user, user.write({"package.json": {}}))
    user.cwd.chmod(0o755)
    weak = ("setpriv", "--bounding-set=-dac_override")
    for prefix in ((), ("cruft-wrap", "--sandbox=workspace")):
        user.run(*weak, *prefix, "touch", "made", status=1)


def test_strict_names_the_cause_and_its_remedy_works(user):
    give_away(user, user.write({"file": "text"}))
    user.run("cat", "file")
    told = user.run("cruft-wrap", "--sandbox=strict", "cat", "file", status=1).stderr
    assert f"{user.cwd} belongs to user 12345" in told
    assert (
        user.run("sh", "-c", f"cruft-wrap --sandbox=strict {re.search('or add: (.*)', told)[1]} cat file").stdout
        == "text"
    )


def test_a_confined_install(user, registry):
    registry.publish("built", scripts={"install": "touch made"})
    user.run("npm", "install", "--ignore-scripts", "built")
    user.run("cruft-trust", "approve", "built")
    give_away(user, user.cwd)
    for command in ("rebuild", "ci"):
        user.run("cruft-trust", "install", "--confine", "--", "npm", command)
        assert (user.cwd / "node_modules/built/made").exists()


def test_review_and_serve(user, serve):
    script = {"scripts": {"test": "touch ran && node --test"}}
    commit(user, {"package.json": script, "a.test.js": PASSING})
    give_away(user, user.cwd.parent)
    for words in (["cruft-test"], ["cruft-review"], ["cruft-review", "main"]):
        assert counts(user.json(*words)) == ("passed", 1, 0, 0)
    server = serve()
    assert server.sh("echo // >>a.test.js && git status")["exitCode"] == 0
    assert "a.test.js" in server("git-status")["status"]
