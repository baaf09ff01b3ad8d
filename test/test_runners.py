"""cruft-test with real runners."""

import json
import shutil
import signal
import subprocess

import pytest
from support.hosts import host_prefix
from support.servers import Server, UpstreamProxy
from support.user import TOOLS, is_gone, wait_until, write
from support.verification import PASSING, commit, counts, stored_text

pytestmark = pytest.mark.same_for_any_user

JAVASCRIPT = "test('a', () => {}); test('b', () => {}); test.skip('c', () => {});"
FAILING = "test('d', () => { throw Error() })"
PYTHON = "import pytest\ndef test_a(): pass\ndef test_b(): pass\ndef test_c(): pytest.skip()\n"
GO = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\nfunc TestC(t *testing.T) { t.Skip() }\n'
SUITES = {
    "jest": ("a.test.js", "", JAVASCRIPT, FAILING),
    "vitest": ("a.test.js", "import { test } from 'vitest';", JAVASCRIPT, FAILING),
    "node": ("a.test.js", "const { test } = require('node:test');", JAVASCRIPT, FAILING),
    "pytest": ("test_a.py", "", PYTHON, "def test_d(): assert False\n"),
    "go": ("a_test.go", "", GO, "func TestD(t *testing.T) { t.Fail() }\n"),
}


def scripted(user, script, **files):
    user.write(
        {"package.json": {"scripts": {"test": script}}, **{f"{name}.test.js": text for name, text in files.items()}}
    )


def install_runner(user, name, folder="work"):
    modules = (TOOLS / folder / "node_modules").resolve()
    if not (modules / name).exists():
        pytest.skip(f"{name} could not be had")
    user.write({"package.json": {"devDependencies": {name: "*"}}})
    (user.cwd / "node_modules").mkdir()
    for entry in modules.iterdir():
        (user.cwd / "node_modules" / entry.name).symlink_to(entry)
    return ["--allow-read", modules]


@pytest.mark.parametrize("runner", SUITES)
def test_counts_when_passing_failing_and_empty(user, runner):
    name, head, passing, failing = SUITES[runner]
    words = ["--timeout=200000", *(install_runner(user, runner) if runner in ("jest", "vitest") else [])]
    user.write({"go.mod": "module a\ngo 1.19\n"} if runner == "go" else {})
    user.write({name: head + passing})
    run = user.json("cruft-test", *words)
    assert counts(run) == ("passed", 2, 0, 1) and run["testSummary"]["runner"] == runner
    user.write({name: head + passing + failing})
    assert counts(user.json("cruft-test", *words, status=1)) == ("failed", 2, 1, 1)
    user.write({name: "package a\n" if runner == "go" else head})
    run = user.json("cruft-test", *words, status=3)
    assert counts(run) == ("blocked", 0, 0, 0) and "no test ran" in run["testSummary"]["reason"]


ASSERTING = "test('a', async t => { t.ok(1) }); test('b', async t => { t.ok(1) });"
FAILING_ASSERTION = "test('d', async t => { t.ok(0) })"
NODE_TEST = "const { test } = require('node:test');"
# The package, the script, the head of the file, its tests, one that fails, and the number that are skipped.
SCRIPTS = {
    "tap": (
        "tap",
        "tap --disable-coverage --allow-empty-coverage a.test.js",
        "const { test } = require('tap');",
        ASSERTING,
        FAILING_ASSERTION,
        0,
    ),
    "tape": ("tape", "tape a.test.js", "const test = require('tape');", ASSERTING, FAILING_ASSERTION, 0),
    "qunit": ("qunit", "qunit a.test.js", "const { test } = QUnit;", ASSERTING, FAILING_ASSERTION, 0),
    "ava": (
        "ava",
        "ava --tap a.test.js",
        "const test = require('ava');",
        ASSERTING.replace("ok", "truthy"),
        FAILING,
        0,
    ),
    "uvu": (
        "uvu",
        "node a.test.js",
        "const { test } = require('uvu'); setImmediate(test.run);",
        JAVASCRIPT,
        FAILING,
        1,
    ),
    "jasmine": ("jasmine", "jasmine a.test.js", "const test = it; test.skip = xit;", JAVASCRIPT, FAILING, 1),
    "playwright": (
        "@playwright/test",
        "playwright test",
        "const { test } = require('@playwright/test');",
        JAVASCRIPT,
        FAILING,
        1,
    ),
    "bun": (None, "bun test", "const { test } = require('bun:test');", JAVASCRIPT, FAILING, 1),
    **{
        f"mocha-{name}": ("mocha", f"mocha -R {name} a.test.js", "const test = it;", JAVASCRIPT, FAILING, 1)
        for name in ("spec", "json", "xunit")
    },
    **{
        f"node-{name}": (None, f"node --test --test-reporter={name}", NODE_TEST, JAVASCRIPT, FAILING, 1)
        for name in ("tap", "spec", "junit")
    },
}


@pytest.mark.thorough
@pytest.mark.parametrize("runner", SCRIPTS)
def test_the_summaries_of_other_runners(user, runner):
    package, script, head, passing, failing, skipped = SCRIPTS[runner]
    if user.node_version() < (20, 8):
        pytest.skip("these runners need a newer Node")
    words = ["--timeout=200000", *(install_runner(user, package, "runners") if package else [])]
    if runner == "bun":
        user.use_manager("bun1")
    scripted(user, script, a=head + passing)
    assert counts(user.json("cruft-test", *words)) == ("passed", 2, 0, skipped)
    assert "REDACTED" not in stored_text(user)
    scripted(user, script, a=head + passing + failing)
    assert counts(user.json("cruft-test", *words, status=1)) == ("failed", 2, 1, skipped)
    scripted(user, script, a=head)
    empty = user.run("cruft-test", *words, status=None)
    # Some count the empty file as a test that failed.
    assert (empty.returncode, "no test ran" in empty.stdout) == (
        (1, False) if runner in ("ava", "qunit") else (3, True)
    )


@pytest.mark.parametrize("script", ["node a.test.js", "node --test", "node --test --test-reporter=dot"])
def test_a_command_without_a_summary_is_reported_as_that(user, script):
    scripted(user, script, a="require('assert').equal(1 + 1, 2); console.log('0 failed')")
    for tool in ("cruft-test", "cruft-review"):
        run = user.json(tool)
        assert run["status"] == "completed" and counts(run) == ("no_summary", 0, 0, 0)
    assert "tests exited 0 with no summary" in user.run("cruft-report", "latest").stdout
    scripted(user, script, a="require('assert').equal(1 + 1, 3)")
    assert counts(user.json("cruft-test", status=1))[0] == "failed"


@pytest.mark.parametrize("manager, lockfile", [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")])
def test_other_package_managers(user, manager, lockfile):
    scripted(user, "node --test", a=PASSING)
    user.write({lockfile: ""})
    if not shutil.which(manager, path=user.env["PATH"]):
        assert f"{manager} is not installed" in user.run("cruft-test", status=3).stdout
    user.use_manager(manager)
    run = user.json("cruft-test")
    assert counts(run) == ("passed", 1, 0, 0) and run["testSummary"]["command"] == [manager, "test"]


def test_several_suites(user):
    scripted(user, "node --test", a=PASSING)
    user.write({"test_a.py": PYTHON + "def test_d(): assert False\n"})
    run = user.json("cruft-test", status=1)
    assert counts(run) == ("failed", 3, 1, 1) and [each["status"] for each in run["testSummary"]["suites"]] == [
        "passed",
        "failed",
    ]


def test_nothing_to_run_blocks_test_and_not_review(user):
    scripted(user, 'echo "Error: no test specified" && exit 1')
    assert counts(user.json("cruft-test", status=3))[0] == counts(user.json("cruft-review"))[0] == "not_executed"


@pytest.mark.parametrize("script", ["node --test", "jest", "npx jest", "python3 -m unittest"])
def test_what_ran_no_test_is_blocked(user, registry, script):
    registry.publish("jest", bin={"jest": "index.js"})
    scripted(user, script)
    assert counts(user.json("cruft-review", "--no-sandbox", status=3))[0] == "blocked"
    assert not any(each.path.endswith(".tgz") for each in registry.requests)
    user.write({".cruft/config.json": {"tests": {"onBlocked": "ignore"}}})
    assert "tests blocked" in user.run("cruft-review", "--no-sandbox").stdout


@pytest.mark.parametrize(
    "command, cause",
    [
        (["sh", "-c", "touch ran"], "not among the programs"),
        (["./node", "a.js"], "not among the programs"),
        (["node", "a.js;", "true"], "meant for a shell"),
        (["npx", "--yes", "jest"], "not installed"),
    ],
)
def test_a_command_from_the_settings_is_checked(user, command, cause):
    user.write(
        {
            "a.js": "require('fs').writeFileSync('ran', '');" + PASSING,
            ".cruft/config.json": {"tests": {"commandOverride": command}},
        }
    )
    assert cause in user.json("cruft-test", status=3)["testSummary"]["reason"] and not (user.cwd / "ran").exists()
    user.write({".cruft/config.json": {"tests": {"commandOverride": ["node", "a.js"]}}})
    assert counts(user.json("cruft-test")) == ("passed", 1, 0, 0)


@pytest.mark.parametrize("host", ["namespaces", "plain"])
@pytest.mark.parametrize("network", ["denied", "allowed"])
def test_a_test_reaches_no_listener_decoy_or_token(user, host, network):
    decoy = write(user.home, {".ssh/id_ed25519": "decoy"}) / ".ssh/id_ed25519"
    with Server() as listener:
        reach = f"""const {{ test }} = require('node:test');
            test('read', () => {{ require('fs').readFileSync('{decoy}') }});
            test('connect', () => new Promise((done, fail) => require('http').get('{listener.url}', (r) => done(r.resume())).on('error', fail)));
            test('variables', () => {{ if (process.env.NPM_TOKEN || !process.env.CRUFT_RUN_ID) throw Error() }})"""
        scripted(user, "node --test", a=reach)
        user.write({".cruft/config.json": {"tests": {"network": network}}})
        run = json.loads(
            user.run(*host_prefix(user, host), "cruft-test", "--json", status=1, env={"NPM_TOKEN": "decoy"}).stdout
        )
        assert counts(run) == ("failed", 1, 2, 0) and listener.requests == []
        assert f"network 127.0.0.1:{listener.port}" in run["testSummary"]["denied"]
        user.run("cruft-test", "--allow-read", decoy, "--allow-host", f"127.0.0.1:{listener.port}")
        run = user.json("cruft-test", "--no-sandbox", env={"NPM_TOKEN": "decoy"})
        assert (run["request"]["sandbox"], run["testSummary"]["networkEnforcement"]) == (False, "not-available")


def test_network_allowed_opens_public_hosts(user):
    with Server() as site, UpstreamProxy(site.port) as proxy:
        fetch = "require('node:test')('get', () => { require('child_process').execSync('curl -sf http://public.example.com/') })"
        scripted(user, "node --test", a=fetch)
        env = {"http_proxy": f"http://127.0.0.1:{proxy.port}"}
        user.run("cruft-test", env=env, status=1)
        user.write({".cruft/config.json": {"tests": {"network": "allowed"}}})
        user.run("cruft-test", env=env)
        assert len(site.requests) == 1


def test_without_a_sandbox_tests_are_blocked(user):
    scripted(user, "touch ran; node --test", a=PASSING)
    run = user.json("cruft-test", status=3, env={"CRUFT_SANDBOX_LANDLOCK_ABI": 0})
    assert "--no-sandbox" in run["testSummary"]["reason"] and not (user.cwd / "ran").exists()
    user.run("cruft-test", "--no-sandbox", env={"CRUFT_SANDBOX_LANDLOCK_ABI": 0})


HANG = "setsid sh -c 'echo $$ >pid; exec sleep 300' & trap '' TERM INT; sleep 300"


def daemon_of(user):
    return wait_until(lambda: (user.cwd / "pid").exists() and (user.cwd / "pid").read_text().strip())


@pytest.mark.parametrize("words", [[], ["--no-sandbox"]])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, None])
def test_the_whole_tree_ends(user, words, ending):
    scripted(user, HANG)
    tool = user.start(
        "cruft-test", "--json", *words, "--timeout", "200000" if ending else "4000", stdout=subprocess.PIPE
    )
    daemon = daemon_of(user)
    if ending:
        tool.send_signal(ending)
    output = tool.communicate()[0]
    wait_until(lambda: is_gone(daemon))
    if ending != signal.SIGKILL:
        run = user.json("cruft-report", "latest")
        assert json.loads(output) == run and run["testSummary"]["timedOut"] == (not ending)
        assert (tool.returncode, run["status"]) == ((130, "cancelled") if ending else (3, "blocked"))


def test_output_is_bounded_and_its_end_still_counts(user):
    user.write({".env": "API_SECRET='plain words only' # ours\nSESSION=plainK7Qa8Zm3 # too\n", ".gitignore": ".env"})
    scripted(user, "yes line | head -c 20000000; cut -d= -f2 .env; node --test", a=PASSING)
    commit(user, {})
    assert counts(user.json("cruft-test")) == ("passed", 1, 0, 0)
    assert len(stored_text(user)) < 250_000 and "[cut: " in stored_text(user) and "plain" not in stored_text(user)
