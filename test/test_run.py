"""cruft-run, with Bun as the other runtime."""

import shutil

import pytest
from support.user import manager_program, records, snapshot, some, write

# The sandbox keeps SHOW out, so a proof does not see the difference that it makes.
MAIN = "console.log(require('./lib'), require('dep'), process.argv.slice(2).join()); if (process.env.SHOW) console.error(typeof Bun)"


@pytest.fixture
def bun(user):
    user.env.update(CRUFT_RUNTIME=manager_program("bun1"), SHOW=1)
    user.write(
        {"package.json": {"scripts": {"start": "node main.js"}}, "main.js": MAIN, "lib.js": "module.exports = 'one'"}
    )
    user.write({"node_modules/dep/index.js": "module.exports = 'dep'", "package-lock.json": {}})
    return user.env["CRUFT_RUNTIME"]


def chosen(user, *words, **options):
    """By what it says, and by what really ran."""
    result = user.run("cruft-run", "--explain", *words, **options)
    really = {"object": "cruft", "undefined": "node"}[result.stderr.split()[-1]]
    assert f"selected={really} " in result.stderr
    return really


@pytest.mark.parametrize("target", ["main.js", "start"])
def test_what_is_proven_is_chosen_and_any_change_sends_it_back(user, bun, target):
    assert chosen(user, target, "a") == "node"
    assert "is proven" in user.run("cruft-run", "--prove", target, "a").stderr
    assert chosen(user, target, "a") == "cruft" and user.run("cruft-run", target, "a").stdout == "one dep a\n"
    assert [chosen(user, *words) for words in ([target, "b"], [target], ["--backend=node", target, "a"])] == [
        "node"
    ] * 3
    for name in ("lib.js", "node_modules/dep/index.js", "package-lock.json"):
        original = (user.cwd / name).read_text()
        user.write({name: original.replace("'one'", "'onE'").replace("'dep'", "'deP'").replace("\n", " ")})
        assert chosen(user, target, "a") == "node"
        user.write({name: original})
        assert chosen(user, target, "a") == "cruft"
    other = shutil.copy(bun, user.folder / "bun")
    assert chosen(user, target, "a", env={"CRUFT_RUNTIME": other}) == "cruft"
    with open(other, "ab") as binary:
        binary.write(b"\0")
    assert chosen(user, target, "a", env={"CRUFT_RUNTIME": other}) == "node"
    (user.folder / "bun").unlink()


@pytest.mark.parametrize(
    "source, cause",
    [
        ("console.log(typeof Bun)", "stdout differs"),
        ("console.error(typeof Bun)", "stderr differs"),
        ("process.exit(typeof Bun === 'object' ? 0 : 3)", "exit status is 3"),
        ("try { require('fs').writeFileSync('out', '') } catch {}", "denied write"),
        ("try { require('../outside.js') } catch {}", "denied read"),
        ("setInterval(() => {}, 99)", "timed out"),
    ],
)
def test_what_differs_or_cannot_be_compared_is_never_proven(user, bun, source, cause):
    user.write({"other.js": source, "../outside.js": ""})
    before = snapshot(user.cwd)
    assert cause in user.run("cruft-run", "--prove", "--timeout-ms=3000", "other.js", status=1).stderr
    assert (
        snapshot(user.cwd) == before
        and "other.js" not in (user.home / ".local/state/cruft/compatibility.json").read_text()
    )


def test_a_damaged_index_means_node(user, bun):
    index = user.env["CRUFT_COMPATIBILITY_INDEX"] = user.folder / "index.json"
    user.run("cruft-run", "--prove", "main.js")
    whole = index.read_text()
    for text in (whole[:-9], "", "[]", whole.replace('"runtime_sha256"', '"x"'), whole.replace(": 1,", ": 2,")):
        index.write_text(text)
        assert chosen(user, "main.js") == "node"
    assert (
        "remove that file" in user.run("cruft-run", "--prove", "main.js", status=65).stderr
        and index.read_text() == text
    )
    index.write_text("\ufeff" + whole.replace("\n", "\r\n"))
    assert [chosen(user, "--audit-log=runs.jsonl", "main.js") for _ in "12"] == ["cruft", "cruft"]
    assert all(
        line["backend"] == "cruft" and line["evidence"] in whole for line in some(records(user.cwd / "runs.jsonl"))
    )


def test_without_a_runtime(user):
    user.write(
        {"a.js": "console.log(process.argv[2]); process.exit(5)", "package.json": {"scripts": {"start": "node a.js"}}}
    )
    for target in ("a.js", "start"):
        assert user.run("cruft", "run", target, "--explain", status=5).stdout == "--explain\n"
    for option in ("--backend=cruft", "--prove"):
        assert "CRUFT_RUNTIME=" in user.run("cruft-run", option, "a.js", status=69).stderr
    assert 'did you mean "start"' in user.run("cruft-run", "strat", status=127).stderr


def test_the_runtime_is_no_way_out_of_locked_shims(user, bun):
    decoy = write(user.home, {"decoy": "decoy"}) / "decoy"
    user.write({"read.js": f"require('fs').readFileSync('{decoy}')"})
    user.run("cruft-run", "--backend=cruft", "read.js")
    user.run("cruft-wrap", "install", "--policy", "locked")
    user.prepend_path(user.home / ".cruft/bin")
    for backend in ("node", "cruft"):
        assert "EACCES" in user.run("cruft-run", f"--backend={backend}", "read.js", status=1).stderr


def test_what_only_the_runtime_loads_is_seen(user, bun):
    user.write({".env": "NAME=value\n", "a.js": "console.log(process.env.NAME || 'none')"})
    assert "stdout differs" in user.run("cruft-run", "--prove", "a.js", status=1).stderr
