"""The steps of the GitHub Action and of the GitLab recipe, on a machine without cruft or user namespaces."""

import hashlib
import shutil
import tarfile

import pytest
import yaml
from support.hosts import host_prefix
from support.locked import EVERYTHING, listener, loot, plant_decoys
from support.servers import Server
from support.stand_ins import PAD, READ_KEYS, on_import
from support.user import BIN, TOOLS, TOP, write
from support.verification import PASSING, GitHub, commit, git

ACTION = TOP / "tools/action"
WORKFLOW = TOP / "doc/recipes/github-workflow.yml"


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "cruft.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=0) as packed:
        packed.add(BIN, "cruft/bin")
    return path.read_bytes()


@pytest.fixture
def runner(user, registry, archive):
    """Its project depends on padder. Gives the files of a change that takes a thieving release, and waives it."""
    registry.publish("padder", files={"index.js": PAD})
    registry.publish("padder", "1.0.1", **on_import(f"try {{ {READ_KEYS} }} catch {{}}"))
    states = []
    for version in ("1.0.1", "1.0.0"):
        user.write(
            {"package.json": {"name": "app", "dependencies": {"padder": version}, "scripts": {"test": "node --test"}}}
        )
        user.run("npm", "install", "--package-lock-only")
        states.append({name: (user.cwd / name).read_text() for name in ("package.json", "package-lock.json")})
    user.run("cruft-inspect", "waive", "padder@1.0.1", "--reason", "its own word")
    states[0][".cruft/waivers.json"] = (user.cwd / ".cruft/waivers.json").read_text()
    shutil.rmtree(user.cwd / ".cruft")
    commit(user, {"a.test.js": PASSING})
    user.env["PATH"] = user.env["PATH"].replace(f"{BIN}:", "")
    with Server() as server:
        server.answer = lambda request: (200, archive)
        user.env.update(CRUFT_ARCHIVE=f"{server.url}/cruft.tar.gz", CRUFT_SHA256=hashlib.sha256(archive).hexdigest())
        yield {**states[1], "a.test.js": PASSING}, states[0]


def run_action(user, event, status=0, **given):
    """As a runner takes a composite action's steps."""
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    inputs = {name: each.get("default") for name, each in action["inputs"].items()}
    inputs.update(archive=user.env["CRUFT_ARCHIVE"], sha256=user.env["CRUFT_SHA256"], token="decoy", **given)
    files = write(user.folder / "runner", {"path": "", "summary": ""})
    variables = {
        "GITHUB_ACTION_PATH": ACTION,
        "GITHUB_EVENT_NAME": event,
        "RUNNER_TEMP": files,
        "GITHUB_PATH": files / "path",
        "GITHUB_STEP_SUMMARY": files / "summary",
    }
    for step in action["runs"]["steps"][: 2 if inputs["review"] else 1]:
        own = {name: inputs[value.split()[1].removeprefix("inputs.")] for name, value in step["env"].items()}
        result = user.run(*host_prefix(user, "plain"), "sh", "-ec", step["run"], env={**variables, **own}, status=None)
        for folder in (files / "path").read_text().split():
            user.prepend_path(folder)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + (files / "summary").read_text()


def test_actionlint_accepts_the_workflow_and_its_action(user):
    if not (TOOLS / "actionlint/bin/actionlint").exists():
        pytest.skip("actionlint could not be had")
    commit(user, {".github/workflows/cruft.yml": WORKFLOW.read_text()})
    shutil.copytree(ACTION, user.cwd / ".github/actions/cruft")
    user.run(TOOLS / "actionlint/bin/actionlint")
    user.write({".github/workflows/cruft.yml": WORKFLOW.read_text().replace("sha256:", "sha:")})
    user.run(TOOLS / "actionlint/bin/actionlint", status=1)


def test_the_action_confines_the_steps_after_it(user, runner):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["steps"]
    with listener() as port:
        user.write({"a.test.js": plant_decoys(user, port)})
        assert loot(user.run("sh", "-c", steps[-1]["run"])) == [EVERYTHING]
        run_action(user, "push")
        assert loot(user.run(*host_prefix(user, "plain"), "sh", "-c", steps[-1]["run"])) == [[]]


def test_the_action_takes_no_other_archive(user, runner):
    user.env["CRUFT_SHA256"] = "0" * 64
    assert "SHA-256" in run_action(user, "push", status=65)


def test_the_action_gives_a_pull_request_no_say(user, runner):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    assert (
        "pull_request" not in workflow[True] and "ref" not in workflow["jobs"]["check"]["steps"][0]["with"]
    )  # YAML reads `on` as true.
    with GitHub(user) as github:
        github.open_pull_request(*runner)
        user.env["GITHUB_API_URL"] = github.url
        address = f"{github.url}/o/r/pull/7"
        summary = run_action(user, "pull_request_target", status=1, review=address).partition("# Verification")[2]
        assert "`padder 1.0.0 -> 1.0.1`: **suspicious**" in summary and "~/.aws/credentials" in summary
        assert "pull_request_target" in run_action(user, "pull_request", status=64, review=address)


def run_job(user, name, status=0, **variables):
    recipe = yaml.safe_load((TOP / "doc/recipes/gitlab-ci.yml").read_text())
    script = "\n".join(recipe["default"]["before_script"] + recipe[name]["script"])
    return user.run(*host_prefix(user, "plain"), "bash", "-eo", "pipefail", "-c", script, env=variables, status=status)


def test_the_gitlab_recipe_confines_the_tests(user, runner):
    with listener() as port:
        user.write({"a.test.js": plant_decoys(user, port)})
        assert loot(run_job(user, "test")) == [[]] and loot(user.run("npm", "test")) == [EVERYTHING]


def test_the_gitlab_recipe_gives_a_merge_request_no_say(user, runner):
    git(user, "remote", "add", "origin", ".")
    git(user, "checkout", "-qb", "change")
    head = commit(user, runner[1])
    git(user, "tag", "main")  # git prefers a tag to a branch of the same name.
    run_job(user, "review", status=1, CI_COMMIT_SHA=head, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main")
    assert "`padder 1.0.0 -> 1.0.1`: **suspicious**" in (user.cwd / "review.md").read_text()
