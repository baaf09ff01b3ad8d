"""cruft-inspect on what a lockfile changes, and within a review and an install."""

import pytest
from support.managers import Manager
from support.stand_ins import PAD, READ_KEYS, on_import, post
from support.user import snapshot, write
from support.variants import further
from support.verification import PASSING, commit, git, sarif, stage

pytestmark = pytest.mark.same_for_any_user
QUIET_THEFT = on_import(f"try {{ {post(READ_KEYS)} }} catch {{}}")


def depend_on(user, versions, **fields):
    user.write({"package.json": {"name": "app", "dependencies": versions, **fields}, ".gitignore": "node_modules\n"})


@pytest.mark.parametrize("name", ["npm11", "pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"])
def test_what_a_lockfile_adds_or_changes(user, registry, name):
    manager = Manager(user, registry, name)
    for each in ("padder", "same", "added"):
        registry.publish(each, files={"index.js": PAD})
    registry.publish("padder", "1.0.1", **QUIET_THEFT)
    depend_on(user, {"padder": "1.0.0", "same": "1.0.0"})
    manager.install()
    commit(user, {})
    assert user.json("cruft-inspect", "--since", "HEAD", "--enforce")["releases"] == []
    depend_on(user, {"padder": "1.0.1", "same": "1.0.0", "added": "1.0.0"})
    manager.install()
    report = user.json("cruft-inspect", "--since", "HEAD", "--enforce", status=77)
    assert sorted((each["name"], each["from"]) for each in report["releases"]) == [("added", None), ("padder", "1.0.0")]
    assert [(each["subject"], each["location"]["path"]) for each in report["risks"]] == [
        ("padder@1.0.1", manager.lockfile.name)
    ]


def test_what_a_yarn_workspace_already_used_is_no_change(user, registry):
    manager = Manager(user, registry, "yarn1")
    for each in ("same", "added"):
        registry.publish(each, files={"index.js": PAD})
    depend_on(user, {}, private=True, workspaces=["packages/*"])
    user.write({"packages/a/package.json": {"name": "a", "version": "1.0.0", "dependencies": {"same": "1"}}})
    manager.install()
    commit(user, {"fixture/package.json": "not JSON"})
    user.run("yarn", "add", "-W", "added")
    assert [each["name"] for each in user.json("cruft-inspect", "--since", "HEAD")["releases"]] == ["added"]


def test_what_no_registry_serves_is_a_gap(user, registry):
    commit(user, {})
    user.run(
        "npm", "install", user.git_repository("library", {"package.json": {"name": "library", "version": "1.0.0"}})
    )
    assert "none of your registries" in user.run("cruft-inspect", "--since", "HEAD", "--enforce", status=69).stdout
    assert "no ref" in user.run("cruft-inspect", "--since", "other", status=64).stderr


def test_a_review_names_and_inspects_the_packages_of_a_ref(user, registry):
    registry.publish("padder", files={"index.js": PAD})
    registry.publish("padder", "1.0.1", **QUIET_THEFT)
    write(user.home, {".aws/credentials": "decoy"})
    for version in ("1.0.0", "1.0.1"):
        depend_on(user, {"padder": version}, scripts={"test": "node --test"})
        user.run("npm", "install", "--package-lock-only")
        if version == "1.0.1":
            git(user, "checkout", "-qb", "bump")
            user.run("cruft-inspect", "waive", "padder@1.0.1", "--reason", "the ref's own word")
        commit(user, {"a.test.js": "require('padder')\n" + PASSING})
    git(user, "checkout", "-q", "main")
    run = user.json("cruft-review", "bump", status=1)
    assert {each["ruleId"] for each in run["findings"]} == {"suspicious-behaviour", "credential-access"}
    assert stage(run, "inspection")["status"] == "completed" and run["testSummary"]["status"] == "passed"
    for form in ("terminal", "markdown", "sarif"):
        shown = user.run("cruft-report", "latest", "--format", form).stdout
        assert "padder 1.0.0 -> 1.0.1" in shown and "~/.aws/credentials" in shown
    sarif(shown)


@pytest.mark.parametrize(
    "name, policy", [("npm11", "paranoid"), ("npm11", "locked"), ("pnpm10", "paranoid"), ("bun1", "locked")]
)
def test_an_install_stops_on_a_young_release(user, registry, name, policy):
    manager = Manager(user, registry, name)
    registry.publish("padder", files={"index.js": PAD})
    for version, age in (("1.0.1", 6), ("1.0.2", 5)):
        registry.publish("padder", version, age_days=age, **QUIET_THEFT)
    registry.publish("old", **QUIET_THEFT)
    registry.publish("young", age_days=5, files={"index.js": PAD})
    add = ["cruft-trust", "install", "--policy", policy, "--", manager.command, "add"]
    user.run(*add, "old", "young")
    before = snapshot(user.cwd)
    told = user.run(*add, "padder", status=77).stderr
    assert (
        "reads ~/.aws/credentials" in told
        and "cruft-inspect waive padder@1.0.2" in told
        and snapshot(user.cwd) == before
    )
    user.run("cruft-inspect", "waive", "padder@1.0.2", "--reason", "it is our own")
    user.run(*add, "padder")
    assert (user.cwd / "node_modules/padder").exists()


def test_an_install_does_not_pass_what_could_not_be_inspected(user, registry):
    registry.publish("young", age_days=5)
    registry.intercept = (
        lambda request: (403, {})
        if request.path.endswith(".tgz") and request.headers["user-agent"] == "cruft"
        else None
    )
    add = ["cruft-trust", "install", "--policy", "paranoid", "--", "npm", "add", "young"]
    assert "code-reading" in user.run(*add, status=69).stderr
    user.run(*add[:2], "--allow-unchecked", *add[2:])


@pytest.mark.parametrize("name", ["npm11", "bun1", *further("pnpm10", "yarn1", "yarn4")])
def test_an_update_to_a_release_that_another_package_had_brought(user, registry, name):
    manager = Manager(user, registry, name)
    for version in ("1.0.0", "1.0.1"):
        registry.publish("padder", version, files={"index.js": PAD})
    registry.publish("top", dependencies={"padder": "1.0.1"})
    depend_on(user, {"padder": "1.0.0", "top": "1.0.0"})
    manager.install()
    commit(user, {})
    assert user.json("cruft-inspect", "--since", "HEAD")["releases"] == []
    depend_on(user, {"padder": "1.0.1", "top": "1.0.0"})
    manager.install()
    releases = user.json("cruft-inspect", "--since", "HEAD")["releases"]
    assert [(each["name"], each["from"]) for each in releases] == [("padder", "1.0.0")]


@pytest.mark.parametrize("folder, status", [(".padder", 0), (".other", 77)])
def test_a_package_may_keep_records_in_a_folder_of_its_own_name(user, registry, folder, status):
    writing = f"const fs = require('fs'), folder = process.env.INIT_CWD + '/{folder}'\n"
    writing += "fs.mkdirSync(folder), fs.writeFileSync(folder + '/db', '')"
    scripts = {"postinstall": "node setup.js"}
    registry.publish("padder", scripts=scripts, files={"index.js": PAD, "setup.js": ""})
    registry.publish("padder", "1.0.1", scripts=scripts, files={"index.js": PAD, "setup.js": writing})
    assert "in the project" in user.run("cruft-inspect", "--enforce", "--verbose", "padder@1.0.1", status=status).stdout
