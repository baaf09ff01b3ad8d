"""Confined git deletes and stores what the user's own would, by their global ignore file, attributes and filters."""

import pytest
from support.user import write
from support.verification import commit, git

WORK = "git clean -qf -e a.sec; git add -A; ls; git ls-files; git cat-file -p :a.sec"


@pytest.fixture
def repository(user):
    commit(user, {"package.json": {}})
    write(user.home, {".config/git/ignore": "notes\n", "attributes": "*.sec filter=turn\n"})
    git(user, "config", "--global", "core.attributesFile", "~/attributes")
    for name, value in {"clean": 'tr "a-z" n-za-m', "smudge": "cat", "required": "true"}.items():
        git(user, "config", "--global", f"filter.turn.{name}", value)


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace"])
def test_a_script_gets_the_result_of_the_users_git(user, repository, option):
    results = []
    for prefix in ((), ("cruft-wrap", option, "--quiet", "--")):
        git(user, "reset", "-q")
        user.write({"notes": "mine", "scratch": "", "a.sec": "plain"})
        results.append(user.run(*prefix, "sh", "-ec", WORK))
    assert results[0].stdout.endswith("cynva") and "notes" in results[0].stdout
    assert (results[1].stdout, results[1].stderr) == (results[0].stdout, "")


def test_the_server_stores_no_filtered_file_as_it_is(user, repository, serve):
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    user.write({"a.sec": "plain"})
    assert "turn" in call("finalize-workspace", 409, workspace=workspace, outcome="complete", goal="g", runId="1")
    assert call.sh("git add a.sec; git cat-file -p :a.sec")["stdout"] == "cynva"


def test_a_filter_whose_command_holds_a_token_is_not_skipped(user, repository, sandbox):
    git(user, "config", "--global", "filter.turn.required", "false")
    git(user, "config", "--global", "filter.turn.clean", "API_TOKEN=decoy tr a-z n-za-m")
    user.write({"a.sec": "plain"})
    assert "decoy" not in sandbox.run("sh", "-c", "cat ~/.gitconfig && ! git add a.sec").stdout
    assert user.run("sh", "-c", "git add a.sec; git cat-file -p :a.sec").stdout == "cynva"
