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


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace"])
@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_a_filter_that_fails_only_when_confined_stores_nothing(user, option, scope):
    commit(user, {"package.json": {}, ".gitattributes": "*.sec filter=turn\n*.up filter=up\n"})
    write(user.home, {"letters": "n-za-m"})
    git(user, "config", scope, "filter.turn.clean", f'to=$(cat {user.home}/letters) && tr a-z "$to"')
    git(user, "config", scope, "filter.up.clean", "tr a-z A-Z")
    user.write({"a.sec": "plain", "a.up": "plain"})
    work = "! git add a.sec; git add a.up; rm a.up; git checkout -q a.up; cat a.up"
    assert user.run("cruft-wrap", option, "--quiet", "--", "sh", "-ec", work).stdout == "PLAIN"
    assert git(user, "ls-files", "a.sec") == ""
    assert user.run("sh", "-c", "git add a.sec; git cat-file -p :a.sec").stdout == "cynva"


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace"])
def test_conditional_rules_apply_where_git_applies_them(user, option):
    commit(user, {"package.json": {}})
    user.env["GIT_CONFIG_GLOBAL"] = settings = user.folder / "settings"
    below_top = user.cwd.relative_to(user.folder)
    included = {
        "shared": '[core]\nexcludesFile = ~/one\n[includeIf "onbranch:main"]\npath = inner\n',
        "inner": '[core]\nattributesFile = ~/attributes\n[filter "up"]\nclean = tr a-z A-Z\n',
    }
    write(user.home, {**included, "one": "one\n", ".config/git/ignore": "two\n", "attributes": "a filter=up\n"})
    user.write({"one": "", "two": "", "a": "plain"})
    work = ("sh", "-ec", "git add -A; git ls-files; git cat-file -p :a; git reset -q")
    results = set()
    conditions = ["gitdir:/elsewhere/", f"gitdir:./{below_top}/", f"gitdir/i:{str(user.cwd).upper()}/", "onbranch:x"]
    for condition in [*conditions, "gitdir:~/", f"gitdir:{user.cwd.name}/"]:
        settings.write_text("".join(f'[includeIf "{each}"]\npath = ~/shared\n' for each in ("gitdir:/no/", condition)))
        results.add(plain := user.run(*work).stdout)
        assert user.run("cruft-wrap", option, "--quiet", "--", *work).stdout == plain, condition
    assert results == {"a\none\npackage.json\nplain", "a\npackage.json\ntwo\nPLAIN"}


RULES = '[core]\nexcludesFile = ~/ignored\nattributesFile = ~/kinds\n[filter "up"]\nclean = tr a-z A-Z\n'


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace"])
@pytest.mark.parametrize("source", ["included", "local", "system", "variables", "remote"])
def test_rules_count_wherever_git_finds_them(user, option, source):
    commit(user, {"package.json": {}})
    write(user.home, {"rules": RULES, "ignored": "notes\n", "kinds": "\n" * 1_500_000 + "a filter=up\n"})
    git(user, "remote", "add", "origin", "https://me:decoy@host.example/a.git")
    if source == "included":
        git(user, "config", "include.path", "~/rules")
    elif source == "local":
        user.write({".git/config": (user.cwd / ".git/config").read_text() + RULES})
    elif source == "system":
        user.env["GIT_CONFIG_SYSTEM"] = user.home / "rules"
        user.env["GIT_CONFIG_NOSYSTEM"] = None
    elif source == "variables":
        user.env.update(GIT_CONFIG_COUNT=1, GIT_CONFIG_KEY_0="include.path", GIT_CONFIG_VALUE_0=user.home / "rules")
    else:
        git(
            user,
            "config",
            "--global",
            "includeIf.hasconfig:remote.*.url:https://me:decoy@host.example/**.path",
            "rules",
        )
    user.write({"notes": "", "a": "plain"})
    work = ("sh", "-ec", "git add -A; git ls-files; git cat-file -p :a; git reset -q")
    assert user.run(*work).stdout == "a\npackage.json\nPLAIN"
    result = user.run("cruft-wrap", option, "--quiet", "--", *work)
    assert (result.stdout, result.stderr) == ("a\npackage.json\nPLAIN", "")
    assert "decoy" not in user.run("cruft-wrap", option, "--", "git", "config", "-l").stdout


@pytest.mark.parametrize("scope", ["--global", "--local"])
@pytest.mark.parametrize(
    "command", ['cat; printf "$(git config turn.password)"', 'cat; printf "$MY_KEY"', "sh turn.sh"]
)
def test_a_filter_is_not_run_with_another_secret_than_the_users(user, sandbox, scope, command):
    commit(user, {"package.json": {}, ".gitattributes": "a filter=turn\n", "turn.sh": "cat; printenv MY_KEY; true"})
    user.env["MY_KEY"] = "decoy"
    for name, value in {"filter.turn.clean": command, "turn.password": "decoy"}.items():
        git(user, "config", scope, name, value)
    user.write({"a": "plain"})
    assert "withholds" in sandbox.run("git", "add", "a", status=128).stderr
    assert user.run("sh", "-c", "git add a; git cat-file -p :a").stdout.strip() == "plaindecoy"


def test_no_secret_of_a_filter_is_shown(user, sandbox):
    commit(user, {"package.json": {}})
    user.write({".git/git-crypt/keys/default": "decoy"})
    for name, value in {"a.clean": "openssl enc -k decoy", "b.clean": "cat", "b.password": "decoy"}.items():
        git(user, "config", "--global", f"filter.{name}", value)
    looking = ("sh", "-c", "git config -l; cat .git/git-crypt/keys/default; true")
    assert user.run(*looking).stdout.count("decoy") == 3 and "decoy" not in sandbox.run(*looking).stdout


@pytest.mark.parametrize("setting", ["core.excludesFile", "core.attributesFile"])
def test_a_repository_cannot_have_any_file_copied_into_the_sandbox(user, sandbox, setting):
    commit(user, {"package.json": {}})
    write(user.home, {"diary": "decoy\n"})
    git(user, "config", setting, "~/diary")
    looking = ("sh", "-c", f'cat ~/.gitconfig* "$(git config --type=path {setting})"; true')
    assert "decoy" in user.run(*looking).stdout and "decoy" not in sandbox.run(*looking).stdout


def test_a_condition_may_start_at_the_home_folder(user):
    project = user.home / "work/app"
    commit(user, {"package.json": {}}, project)
    write(user.home, {"more": "[core]\nexcludesFile = ~/ignored\n", "ignored": "notes\n", "work/app/notes": ""})
    for folder, listed in {"work": "", "play": "?? notes\n"}.items():
        write(user.home, {".gitconfig": f'[includeIf "gitdir:~/{folder}/"]\npath = more\n'})
        for prefix in ((), ("cruft-wrap", "--policy=locked", "--")):
            assert user.run(*prefix, "git", "status", "-s", cwd=project).stdout == listed


@pytest.mark.parametrize("option", ["--policy=locked", "--sandbox=workspace"])
def test_git_does_not_go_on_without_the_rules(user, repository, option):
    real = user.run("sh", "-c", "command -v git").stdout.strip()
    failing = f'#!/bin/sh\ncase "$*" in *--show-scope*) exit 129; esac\nexec {real} "$@"'
    user.prepend_path(write(user.folder / "old", {"git": failing}))
    user.write({"a.sec": "plain"})
    work = "git init -q $TMPDIR/own && git -C $TMPDIR/own status && git add a.sec"
    assert "git-config-failed" in user.run("cruft-wrap", option, "--", "sh", "-c", work, status=128).stderr
    assert user.run("sh", "-c", "git add a.sec; git cat-file -p :a.sec").stdout == "cynva"
