"""Approvals are read and written as each version of each manager obeys them. The manager is the judge."""

import pytest
from support.managers import MANAGERS, Manager, logging_script
from support.reports import locked, project, risks

pytestmark = pytest.mark.same_for_any_user

WORKSPACE = "pnpm-workspace.yaml"
SETTINGS = {
    "allowScripts": {"package.json": {"allowScripts": {"a@1.0.0": True, "b": False}}},
    "only-built": {"package.json": {"pnpm": {"onlyBuiltDependencies": ["a"]}}},
    "never-built": {"package.json": {"pnpm": {"neverBuiltDependencies": ["b"]}}},
    "ignored-built": {"package.json": {"pnpm": {"ignoredBuiltDependencies": ["b"]}}},
    "workspace-list": {WORKSPACE: "packages: []\nonlyBuiltDependencies:\n- a\n"},
    "workspace-map": {WORKSPACE: "packages: []\nallowBuilds: {a@1.0.0: true, b: false}\n"},
    "both-files": {
        "package.json": {"pnpm": {"onlyBuiltDependencies": ["a"]}},
        WORKSPACE: "packages: []\nallowBuilds: {b: true}\n",
    },
    "all-and-ignored": {WORKSPACE: "packages: []\ndangerouslyAllowAllBuilds: true\nignoredBuiltDependencies: [b]\n"},
    "never-and-ignored": {"package.json": {"pnpm": {"neverBuiltDependencies": [], "ignoredBuiltDependencies": ["b"]}}},
    "capital": {WORKSPACE: "packages: []\nallowBuilds: {a: True, b: False}\n"},
    "built": {"package.json": {"dependenciesMeta": {"a": {"built": True}, "b@1.0.0": {"built": False}}}},
    "enabled": {"package.json": {"allowScripts": {"a": True, "b": False}}, ".yarnrc.yml": "enableScripts: true\n"},
    "trusted": {"package.json": {"trustedDependencies": ["a"], "allowScripts": {"b": True}}},
}
OWN_SETTINGS = {
    "npm": ["allowScripts"],
    "pnpm": [
        "allowScripts",
        "only-built",
        "never-built",
        "ignored-built",
        "workspace-list",
        "workspace-map",
        "both-files",
        "all-and-ignored",
        "never-and-ignored",
        "capital",
    ],
    "yarn": ["allowScripts", "built", "enabled"],
    "bun": ["trusted"],
}
CASES = [(name, each) for name in MANAGERS if name != "pnpm7" for each in OWN_SETTINGS[name.rstrip("0123456789")]]


def start(user, registry, name, files):
    manager = Manager(user, registry, name)
    for each in "ab":
        registry.publish(each, scripts=logging_script(f"{each}@1.0.0"))
    user.write(
        {
            **files,
            "package.json": {"name": "app", "dependencies": {"a": "1", "b": "1"}, **files.get("package.json", {})},
        }
    )
    return manager


def waivers(user):
    return {subject: risk["waiver"] for subject, risk in risks(user.json("cruft-trust"), "lifecycle-script").items()}


@pytest.mark.parametrize("name, settings", CASES)
def test_a_waiver_says_what_the_manager_does(user, registry, name, settings):
    manager = start(user, registry, name, SETTINGS[settings])
    ran = manager.install()
    found = waivers(user)
    assert len(found) == 2
    for subject, waiver in found.items():
        assert waiver is None or (waiver == "approved") == (subject in ran), (subject, waiver, ran)
    user.run("cruft-trust", "approve", "a")
    assert waivers(user)["a@1.0.0"] == "approved" and manager.install() >= ran | {"a@1.0.0"}


@pytest.mark.parametrize("name", ["npm10", "yarn1"])
def test_a_false_that_the_manager_passes_over_blocks(user, registry, name):
    manager = start(user, registry, name, SETTINGS["allowScripts"])
    assert "b@1.0.0" in manager.install()
    assert "runs it all the same" in user.run("cruft-trust", "--enforce", status=77).stdout


def test_an_approval_in_a_field_that_pnpm_does_not_read_is_offered_again(user, registry):
    manager = start(user, registry, "pnpm10", {"package.json": {"allowScripts": {"a@1.0.0": True, "b@1.0.0": True}}})
    assert manager.install() == set()
    assert "cruft-trust approve a@1.0.0 b@1.0.0" in user.run("cruft-trust", "--enforce").stdout
    user.run("cruft-trust", "approve", "--all")
    assert manager.install() == {"a@1.0.0", "b@1.0.0"}


def test_a_name_that_cruft_had_to_write_does_not_approve_the_next_release(user, registry):
    manager = start(user, registry, "bun1", {})
    manager.install()
    assert "can only be told the name" in user.run("cruft-trust", "approve", "--all").stdout
    user.run("cruft-trust", "--enforce")
    registry.publish("a", "1.1.0", scripts=logging_script("a@1.1.0"))
    user.run("bun", "add", "--no-cache", "a@1.1.0")
    assert waivers(user) == {"a@1.1.0": None, "b@1.0.0": "approved"}


@pytest.mark.parametrize(
    "path, setting",
    [
        ("/@s/a/-/@s/a-1.0.0.tgz", ""),
        ("/download/@s/a/1.0.0/" + "f" * 40, ""),
        (None, "omit-lockfile-registry-resolved=true"),
    ],
)
@pytest.mark.parametrize("is_locked", [True, False])
def test_npm_12_runs_what_is_approved_whatever_the_address(user, registry, path, setting, is_locked):
    manager = Manager(user, registry, "npm12")
    user.configure_npm(setting)
    registry.publish("@s/a", scripts=logging_script("a"), path=path)
    user.write({"package.json": {"dependencies": {"@s/a": "1"}}})
    assert not is_locked or manager.install() == set()
    user.run("cruft-trust", "approve", "@s/a@1.0.0")
    assert manager.install() == {"a"} and waivers(user) == {"@s/a@1.0.0": "approved"}


@pytest.mark.parametrize(
    "before, after",
    [
        ("", 'allowBuilds:\n  "a@1.0.0": true\n'),
        ("# note\r\npackages: []", '# note\r\npackages: []\r\nallowBuilds:\r\n  "a@1.0.0": true\r\n'),
        ("allowBuilds: {}\n", 'allowBuilds: {"a@1.0.0": true}\n'),
        ("allowBuilds: # why\n    x: true\n", 'allowBuilds: # why\n    "a@1.0.0": true\n    x: true\n'),
        ("allowBuilds:\n  a@1.0.0: set this to true or false\n", 'allowBuilds:\n  "a@1.0.0": true\n'),
        ("\ufeffonlyBuiltDependencies:\n- x\n", '\ufeffonlyBuiltDependencies:\n- "a@1.0.0"\n- x\n'),
        ("onlyBuiltDependencies: [x]\n", 'onlyBuiltDependencies: ["a@1.0.0", x]\n'),
        ("other: &list [x]\nonlyBuiltDependencies: *list\n", None),
    ],
)
def test_pnpms_file_keeps_its_layout(user, before, after):
    user.write({"package.json": {"packageManager": "pnpm@10.30.0"}, WORKSPACE: before})
    result = user.run("cruft-trust", "approve", "--offline", "a@1.0.0", status=0 if after else 65)
    assert (user.cwd / WORKSPACE).read_bytes().decode() == (after or before)
    assert after or "add this yourself" in result.stderr


def test_approving_thousands_at_once(user):
    user.write(project({f"p{index}": locked(f"p{index}", hasInstallScript=True) for index in range(3000)}))
    user.run("cruft-trust", "approve", "--all", "--offline")
    assert len(user.read("package.json")["allowScripts"]) == 3000
    user.run("cruft-trust", "--enforce")
