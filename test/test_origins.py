"""Where a package comes from, whatever its address looks like, and how old it is."""

import json

import pytest
from support.managers import Manager
from support.reports import advisories, check, locked, project, risks
from support.servers import advisory, tarball
from support.verification import GitHub

pytestmark = pytest.mark.same_for_any_user

PATHS = {
    "download": "/a/download/a-1.0.0.tgz",
    "opaque": "/files/0f3a9c",
    "by-version": "/archives/a/1.0.0/package.tar.gz",
}


def lock_from(user, registry, host, swapped, count=3):
    """A lockfile of the registry's own hashes, in which the first `swapped` entries have another host."""
    entries = {}
    for index in range(count):
        files = registry.publish(f"p{index}")
        address = files["tarball"].replace(registry.url, host) if index < swapped else files["tarball"]
        entries[f"p{index}"] = locked(f"p{index}", resolved=address, integrity=files["integrity"])
    user.write({**project(entries), ".npmrc": ""})
    return entries


@pytest.mark.parametrize("form", PATHS)
def test_a_mirror_with_addresses_of_its_own(user, registry, form):
    registry.publish("a", path=PATHS[form])
    user.run("cruft-trust", "install", "--enforce", "--", "npm", "install", "a")
    report = user.json("cruft-trust", "--enforce")
    assert report["verdict"] == "clean" and check(report, "advisories")["checked"] == 1
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    assert advisories(user.json("cruft-trust", "--enforce", status=77)) == ["a@1.0.0 MAL-1"]
    user.run("cruft-trust", "install", "--enforce", "--", "npm", "ci", status=77)


def test_an_opaque_address_of_another_package(user, registry):
    registry.publish("a", path="/files/1")
    other = registry.publish("other", path="/files/2")
    user.write({**project({"a": locked("a", resolved=other["tarball"], integrity=other["integrity"])}), ".npmrc": ""})
    assert list(risks(user.json("cruft-trust", "--enforce", status=77), "lockfile-mismatch")) == ["a@1.0.0"]


@pytest.mark.parametrize("swapped", [1, 3])
def test_another_host_is_said_once_and_the_hash_settles_it(user, registry, swapped):
    entries = lock_from(user, registry, "https://mirror.example", swapped)
    (risk,) = user.json("cruft-trust", "--enforce")["risks"]
    assert risk["waiver"] == "confirmed" and "mirror.example" in risk["reason"]
    user.run("sh", "-c", "cruft-trust --json --offline | cruft-policy check locked")

    entries["p0"]["integrity"] = entries["p1"]["integrity"]
    user.write({**project(entries), ".npmrc": ""})
    (risk,) = user.json("cruft-trust", "--enforce", status=77)["risks"]
    assert risk["severity"] == "critical" and "p0@1.0.0" in risk["reason"]
    user.run("sh", "-c", "cruft-trust --json | cruft-policy check ci", status=77)


def test_another_host_when_the_registry_is_not_asked(user, registry):
    lock_from(user, registry, "https://mirror.example", 3)
    assert user.json("cruft-trust", "--enforce", "--offline")["risks"][0]["severity"] == "medium"
    registry.intercept = lambda request: (403, {})
    assert check(user.json("cruft-trust", "--enforce", status=69), "integrity")["unchecked"] == 3
    lock_from(user, registry, "https://mirror.example", 1)
    assert user.json("cruft-trust", "--enforce", "--offline", status=77)["risks"][0]["severity"] == "high"


def test_naming_the_host_as_a_registry_resolves_it(user, registry):
    user.write({**project({"@s/a": locked("@s/a")}), ".npmrc": ""})
    assert "name it as the registry" in user.run("cruft-trust", "--enforce", status=77).stdout
    user.configure_npm("@s:registry=https://registry.example:443/")
    assert user.json("cruft-trust", "--enforce")["verdict"] == "clean"


@pytest.mark.parametrize(
    "entry",
    [
        locked("a", resolved="git+https://other.example/a.git#" + "a" * 40),
        locked("a", resolved="file:a.tgz"),
        {**locked("other"), "name": "other"},
    ],
    ids=["git", "file", "renamed"],
)
def test_a_range_is_not_answered_by_something_else(user, entry):
    user.write(project({"top": locked("top", dependencies={"a": "^1"}), "a": entry}, dependencies={"top": "1"}))
    assert risks(user.json("cruft-trust", "--enforce", status=77), "lockfile-mismatch")


def test_a_lockfile_without_any_hash_is_not_clean(user):
    user.write(project({name: locked(name, integrity=None) for name in "ab"}))
    assert list(risks(user.json("cruft-trust"), "lockfile-mismatch")) == ["package-lock.json"]


def test_an_entry_outside_its_range_is_a_gap(user):
    user.write(project({"a": locked("a", dependencies={"b": "2"}), "b": locked("b")}, dependencies={"a": "1"}))
    assert "b@2 for a@1.0.0" in check(user.json("cruft-trust", "--enforce", status=69), "lockfile")["reason"]


def test_a_young_release_that_is_locked_already(user, registry):
    registry.publish("old")
    registry.publish("fresh", age_days=0.1)
    user.write({"package.json": {"dependencies": {"old": "1", "fresh": "1"}}})
    user.run("npm", "install", "--package-lock-only")
    locked_install = ("cruft-trust", "install", "--policy", "locked", "--", "npm", "ci")
    assert list(risks(user.json(*locked_install, status=77), "young-release")) == ["fresh@1.0.0"]
    assert list(risks(user.json("cruft-trust", "--min-age", "3d"), "young-release")) == ["fresh@1.0.0"]

    registry.requests.clear()
    user.run(*locked_install, status=77)
    assert registry.requests == []
    user.run("npm", "ci")
    assert user.json(*locked_install)["risks"] == []


def test_a_long_unchanged_package_needs_only_the_short_document(user, registry):
    registry.publish("a", age_days=None)
    registry.packuments["a"]["modified"] = "2020-01-01T00:00:00Z"
    user.run("npm", "install", "--package-lock-only", "a")
    registry.requests.clear()
    assert check(user.json("cruft-trust", "--min-age", "3d"), "release-age")["checked"] == 1
    assert ["install-v1" in each.headers["accept"] for each in registry.requests] == [True]


def test_an_update_bots_pull_request(user, registry):
    def locking(**versions):
        entries = {}
        for name, version in versions.items():
            files = registry.packuments[name]["versions"][version]["dist"]
            entries[name] = locked(name, version, resolved=files["tarball"], integrity=files["integrity"])
        files = project(entries)
        return {name: files[name] for name in ("package.json", "package-lock.json")}

    for name, version, age in (("a", "1.0.0", 100), ("a", "1.0.1", 0.1), ("known", "1.0.0", 0.1)):
        registry.publish(name, version, age_days=age)
    with GitHub(user) as github:
        user.env["GITHUB_API_URL"] = github.url
        github.open_pull_request(locking(a="1.0.0", known="1.0.0"), locking(a="1.0.1", known="1.0.0"))
        run = json.loads(user.run("cruft-review", "--json", "https://github.com/o/r/pull/7", status=None).stdout)
    assert [(each["ruleId"], each["message"][:8]) for each in run["findings"]] == [("young-release", "a@1.0.1:")]


def test_a_shrinkwrap_cannot_put_another_archive_in_a_judged_place(user, registry):
    user.use_npm(11)
    registry.publish("inner")
    other = registry.publish("other", hidden={"name": "inner"}, files={"swapped": ""})
    entry = {"node_modules/inner": {"version": "1.0.0", "resolved": other["tarball"]}}
    wrapped = {"lockfileVersion": 3, "packages": {"": {"dependencies": {"inner": "1"}}, **entry}}
    files = {"npm-shrinkwrap.json": wrapped}
    registry.publish("outer", dependencies={"inner": "1"}, files=files, _hasShrinkwrap=True)
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    user.run("cruft-trust", "install", "--confine", "--", "npm", "install", "outer", status=77)
    assert not list(user.cwd.glob("**/swapped"))
    user.run("npm", "install", "outer")
    assert list(user.cwd.glob("**/swapped"))


def test_npm_takes_no_other_archive_from_the_address_in_a_yarn_lockfile(user, registry):
    registry.publish("a")
    other = registry.publish("other", hidden={"name": "a"}, files={"swapped": ""})
    entry = {"version": "1.0.0", "integrity": other["integrity"]}
    yarns = f'a@1.0.0:\n  version "1.0.0"\n  resolved "{other["tarball"]}"\n  integrity {other["integrity"]}\n'
    user.write({**project({"a": entry}), ".npmrc": "", "yarn.lock": f"# yarn lockfile v1\n\n{yarns}"})
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    user.run("cruft-trust", "install", "--confine", "--", "npm", "ci", status=77)
    assert not list(user.cwd.glob("**/swapped"))
    user.run("npm", "ci")
    assert list(user.cwd.glob("**/swapped"))


@pytest.mark.parametrize("name", ["npm11", "pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"])
@pytest.mark.parametrize("asked_as", ["bad", "other"])
def test_an_archive_of_known_malware(user, registry, name, asked_as):
    address = registry.publish("bad", path="/files/download.tgz")["tarball"]
    manager = Manager(user, registry, name)
    user.write({"package.json": {"name": "app", "dependencies": {asked_as: address}}})
    install = ("cruft-trust", "install", "--confine", "--", manager.command, "install")
    user.advise(advisory("MAL-1", "bad", "1.0.0"), advisory("GHSA-1", "bad", "1.0.0"))
    assert "MAL-1" in user.run(*install, status=77).stderr
    assert not (user.cwd / "node_modules" / asked_as).exists()
    user.run("cruft-trust", "ignore", "MAL-1", "--reason", "a squatter", "--expires", "2099-01-01")
    assert "GHSA-1" not in user.run(*install).stderr and (user.cwd / "node_modules" / asked_as).exists()


@pytest.mark.parametrize("name", ["npm11", "bun1"])
def test_an_archive_of_known_malware_that_gives_no_version(user, registry, name):
    manager = Manager(user, registry, name).command
    user.write(
        {"package.json": {"dependencies": {"a": "file:a.tgz"}}, "a.tgz": tarball({"package.json": {"name": "bad"}})}
    )
    user.advise(advisory("MAL-1", "bad", fixed="9.0.0"))
    assert "MAL-1" in user.run("cruft-trust", "install", "--confine", "--", manager, "install", status=77).stderr
    user.run(manager, "install")
