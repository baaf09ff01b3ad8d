"""Settings that change what a manager installs or runs are seen, and what it accepts is complete."""

import json
import shutil

import pytest
from support.managers import Manager, logging_script
from support.reports import advisories, check, risks
from support.servers import advisory

WORKSPACE, BERRY = "pnpm-workspace.yaml", ".yarnrc.yml"
EXTENSION = {"packageExtensions": {"a@*": {"dependencies": {"other": "1.0.0"}}}}
OTHER = "npm:other@1.0.0"
EDITS = [
    *[(name, {"package.json": {"peerDependencies": {"other": "1.0.0"}}}) for name in ("npm10", "pnpm10", "bun1")],
    ("bun1", {"package.json": {"overrides": {"b": OTHER}}}),
    ("pnpm10", {"package.json": {"pnpm": {"overrides": {"a>b": OTHER}}}}),
    ("pnpm12", {WORKSPACE: {"overrides": {"b": OTHER}}}),
    ("yarn4", {"package.json": {"resolutions": {"a/b": OTHER}}}),
    ("yarn1", {"package.json": {"resolutions": {"**/b": "ADDRESS"}}}),
    ("pnpm10", {WORKSPACE: EXTENSION}),
    ("yarn4", {BERRY: EXTENSION}),
    ("pnpm10", {WORKSPACE: {"packages": ["p/*"]}, "p/x/package.yaml": "dependencies: {other: 1.0.0}"}),
]
CODE = [
    ("pnpm10", {".pnpmfile.cjs": "MARK"}),
    ("pnpm10", {"package.json": {"scripts": {"pnpm:devPreinstall": "echo code >>$RAN"}}}),
    ("yarn1", {".yarnrc": 'yarn-path "./y.js"', "y.js": "MARK"}),
    ("yarn4", {BERRY: {"plugins": ["./p.cjs"]}, "p.cjs": "MARK; module.exports = {name: 'p', factory: () => ({})}"}),
]
MANIFEST = {"name": "app", "dependencies": {"a": "1.0.0"}}


def installed(user, registry, name):
    manager = Manager(user, registry, name)
    user.env["CI"] = None
    registry.publish("a", dependencies={"b": "^1.0.0"})
    registry.publish("b")
    user.write({"package.json": MANIFEST})
    manager.install()
    assert user.json("cruft-trust", "--enforce")["verdict"] == "clean"
    return manager


def edit(user, files, **words):
    text = json.dumps({**files, "package.json": {**MANIFEST, **files.get("package.json", {})}})
    for word, value in words.items():
        text = text.replace(word, value)
    user.write(json.loads(text))


@pytest.mark.parametrize("name, files", EDITS)
def test_an_edit_that_brings_another_package(user, registry, name, files):
    manager = installed(user, registry, name)
    edit(user, files, ADDRESS=registry.publish("other")["tarball"])
    assert check(user.json("cruft-trust", "--enforce", status=69), "lockfile")["status"] == "partial"
    manager.install()
    assert any("other" in each.path for each in registry.requests)
    assert check(user.json("cruft-trust"), "lockfile")["status"] == "complete"


@pytest.mark.parametrize("name, files", CODE)
def test_a_projects_code_inside_its_manager(user, registry, name, files):
    manager = installed(user, registry, name)
    edit(user, files, MARK="require('fs').appendFileSync(process.env.RAN, 'code ')")
    assert list(risks(user.json("cruft-trust", "--enforce", status=77), "lifecycle-script")) == ["app"]
    user.run("cruft-trust", "approve", ".")
    user.run("cruft-trust", "--enforce")
    assert manager.install() == {"code"}


def test_pnpms_config_dependencies(user, registry):
    installed(user, registry, "pnpm10")
    user.write({WORKSPACE: {"configDependencies": {"other": "1.0.0+" + registry.publish("other")["integrity"]}}})
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    assert advisories(user.json("cruft-trust", "--enforce", status=77)) == ["other@1.0.0 MAL-1"]


def test_a_config_dependency_of_pnpm_12_may_have_a_range(user, registry):
    installed(user, registry, "pnpm12")
    registry.publish("other")
    user.run("pnpm", "add", "--config", "other@^1")
    user.run("cruft-trust", "approve", ".")
    user.run("cruft-trust", "--enforce")
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    assert advisories(user.json("cruft-trust", "--enforce", status=77)) == ["other@1.0.0 MAL-1"]


def test_pnpm_12_reads_no_override_in_package_json(user, registry):
    installed(user, registry, "pnpm12")
    edit(user, {"package.json": {"resolutions": {"b": "2.0.0"}}})
    user.run("pnpm", "install", "--frozen-lockfile")
    user.run("cruft-trust", "--enforce")


@pytest.mark.parametrize("linker", ["pnp", "pnpm"])
def test_yarns_other_linkers(user, registry, linker):
    manager = Manager(user, registry, "yarn4")
    registry.publish("a", scripts=logging_script("a"), dependencies={"b": "1"})
    registry.publish("b")
    user.write({"package.json": MANIFEST, BERRY: {"nodeLinker": linker}})
    manager.install()
    report = user.json("cruft-trust")
    assert report["verdict"] == "risks" and list(risks(report, "lifecycle-script")) == ["a@1.0.0"]


@pytest.mark.parametrize(
    "name, file, text", [("bun1", "package.json", '{/**/ "name": "app",}'), ("yarn1", "yarn.lock", "")]
)
def test_odd_files_that_a_manager_takes(user, registry, name, file, text):
    manager = installed(user, registry, name)
    user.write({"package.json": {}, file: text})
    user.run("cruft-trust")
    manager.install()


def test_malware_that_was_installed_and_not_saved(user, registry):
    installed(user, registry, "npm10")
    registry.publish("other")
    user.run("npm", "install", "--no-save", "other")
    user.advise(advisory("MAL-1", "other", "1.0.0"))
    assert advisories(user.json("cruft-trust", "--enforce", status=77)) == ["other@1.0.0 MAL-1"]


def test_malware_that_a_stranger_has_committed(user):
    user.write({"package.json": {}, "node_modules/bad/package.json": {"name": "bad", "version": "1.0.0"}})
    user.advise(advisory("MAL-1", "bad", "1.0.0"))
    assert advisories(user.json("cruft-trust", "--decisions-from", user.home, status=None)) == ["bad@1.0.0 MAL-1"]


def test_the_hash_of_another_package_in_the_cache(user, registry):
    installed(user, registry, "npm10")
    lock = user.read("package-lock.json")
    lock["packages"]["node_modules/b"]["integrity"] = registry.publish("other")["integrity"]
    user.write({"package-lock.json": lock})
    user.run("npm", "cache", "add", "other")
    user.run("npm", "ci")
    assert user.read("node_modules/b/package.json")["name"] == "other"
    shutil.rmtree(user.cwd / "node_modules")
    user.run("cruft-trust", "install", "--enforce", "--", "npm", "ci", status=77)
    assert not (user.cwd / "node_modules/b").exists()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_committed_copy_does_not_make_a_release_old(user, registry, is_committed):
    registry.publish("a", age_days=0)
    user.write({"package.json": MANIFEST})
    user.run("sh", "-ec", "npm install; git init -q; git add " + ("-A" if is_committed else "package.json"))
    assert bool(risks(user.json("cruft-trust", "--min-age", "3d"), "young-release")) == is_committed


def test_a_toml_key_of_many_parts(user, registry):
    user.write({"bunfig.toml": "a." * 50_000 + "a = 1"})
    assert "more dots than the limit" in user.run("cruft-trust", status=65).stderr
