"""cruft-trust on a project as it stands."""

import json
import os

import pytest
from support.reports import advisories, blocked, check, locked, project, registry_packages, risks
from support.servers import advisory
from support.user import TOP, snapshot


def test_a_clean_project(user):
    before = snapshot(user.write(project({"a": locked("a")})))
    report = user.json("cruft-trust", "--enforce", "-C", "app", cwd=user.cwd.parent)
    assert report["verdict"] == "clean" and report["project"] == {
        "root": str(user.cwd),
        "lockfile": "package-lock.json",
    }
    assert user.run("sh", "-c", "cruft-trust --json | jq -r '.packages[].name'").stdout == "a\n"
    assert snapshot(user.cwd) == before


def test_the_example(user):
    assert "Install scripts" in user.run("cruft", "trust", "-C", TOP / "doc/example").stdout


def test_every_kind_of_risk(user):
    entries = {
        "evil": locked("evil"),
        "weak": locked("weak"),
        "top": locked("top", dependencies={"weak": "^1"}),
        "addon": locked("addon", hasInstallScript=True, dependencies={"nan": "1"}),
        "nan": locked("nan"),
        "cloned": locked("cloned", resolved="git+ssh://git@github.com/user/cloned.git#" + "a" * 40),
        "packed": locked("packed", resolved="https://host.example/packed.tgz"),
    }
    wanted = {
        "evil": "1",
        "top": "*",
        "addon": "1",
        "cloned": "user/cloned",
        "packed": "https://host.example/packed.tgz",
    }
    user.write(project(entries, dependencies=wanted, scripts={"prepare": "echo hi", "test": "exit 1"}))
    user.advise(
        advisory("MAL-1", "evil", "1.0.0"),
        advisory("GHSA-1", "weak", fixed="1.2.0"),
        advisory("MAL-2", "cloned", "1.0.0"),
    )
    report = user.json("cruft-trust")
    assert report["verdict"] == "risks" and blocked(report) == []
    assert [(risk["kind"], risk["subject"]) for risk in report["risks"]] == [
        ("known-malicious-advisory", "evil@1.0.0"),
        ("lifecycle-script", "addon@1.0.0"),
        ("lifecycle-script", "app"),
        ("native-addon", "addon@1.0.0"),
        ("known-vulnerability", "weak@1.0.0"),
        ("git-dependency", "cloned@1.0.0"),
        ("tarball-dependency", "packed@1.0.0"),
        ("novelty-package-risk", "top@*"),
    ]
    weak = risks(report, "known-vulnerability")["weak@1.0.0"]
    assert weak["via"] == ["app", "top@1.0.0"] and weak["fixed_in"] == "1.2.0" and "1.2.0" in weak["next_action"]
    assert (
        '"node_modules/weak"'
        in (user.cwd / weak["location"]["path"]).read_text().splitlines()[weak["location"]["line"] - 1]
    )
    enforced = user.json("cruft-trust", "--enforce", status=77)
    assert enforced["verdict"] == "blocked" and blocked(enforced) == ["addon@1.0.0", "app", "evil@1.0.0"]


def test_without_a_lockfile_specs_are_judged_and_nothing_is_called_clean(user):
    user.write(
        {
            "package.json": {"dependencies": {"a": "^1", "evil": "1.0.0", "g": "user/repo", "l": "file:l"}},
            "l/package.json": {"scripts": {"install": "x"}},
        }
    )
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    report = user.json("cruft-trust")
    assert report["verdict"] == "incomplete" and check(report, "lockfile")["status"] == "unavailable"
    assert check(report, "advisories")["status"] == "partial" and advisories(report) == ["evil@1.0.0 MAL-1"]
    assert list(risks(report, "git-dependency")) == ["g"] and list(risks(report, "lifecycle-script")) == ["l"]
    user.write({"package.json": {}})
    assert user.json("cruft-trust", "--enforce")["verdict"] == "clean"


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("package.json", '{\n"a": 1,\n}', "package.json:3: not valid JSON"),
        ("package.json", '{\n"dependencies": {\n"a": 1}}', "package.json:3: the version of"),
        ("package.json", '{\n"allowScripts": {"a": "yes"}}', "package.json:2"),
        ("package.json", "[]", "package.json:1: expected an object"),
        ("package.json", "{}".encode("utf-16"), "UTF-16"),
        ("package-lock.json", "", "package-lock.json:1: the file is empty"),
        ("package-lock.json", "{}", "no npm lockfile"),
        ("package-lock.json", '{"lockfileVersion": 3}', 'no "packages"'),
        ("package-lock.json", '{"packages": {\n"node_modules/a": 3}}', "package-lock.json:2"),
        ("package-lock.json", '{\n<<<<<<< HEAD\n"a": 1\n=======\n}', "package-lock.json:2: merge conflict"),
        ("package-lock.json", '{"a":\n"<<<<<<< =======",\n"b": ">>>>>>>"}', "package-lock.json:2: merge conflict"),
        ("package-lock.json", "[" * 100_000, "nested deeper"),
        (
            "pnpm-lock.yaml",
            "lockfileVersion: '9.0'\n<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> b\n",
            "pnpm-lock.yaml:2: merge conflict",
        ),
        ("pnpm-lock.yaml", "lockfileVersion: 4\n", "lockfileVersion 4 is unknown"),
        ("yarn.lock", 'a@1:\n<<<<<<< HEAD\n  version "1.0.0"\n=======\n', "yarn.lock:2: merge conflict"),
        ("yarn.lock", 'a@1:\n  resolved "x"\n', 'yarn.lock:1: "version" is missing'),
        ("yarn.lock", 'a@1:\n  version "1.0.0" resolved "x"\n', "yarn.lock:2: expected one word"),
        ("yarn.lock", 'a@1:\n  version "1.0.0"\n  "re\\u0073olved" "x"\n', "yarn.lock:3: expected one word"),
        ("yarn.lock", 'a@1:\n  version "1.0.0"\n  resolved: "x"\n', "yarn.lock:3: expected one word"),
        ("bun.lock", '{"lockfileVersion": 1, "workspaces": {},\n"packages": {"a": []}}', "bun.lock:2"),
        ("bun.lockb", b"\0", "bun.lockb is binary"),
        (
            ".cruft/trust.json",
            {"schema_version": 1, "ignored_advisories": {"A-1": {"reason": "r"}}},
            '"expires" is missing',
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_input(user, name, text, message):
    user.write({"package.json": {}, name: text})
    assert message in user.json("cruft-trust", status=65)["error"]["message"]


def test_a_fifo_or_an_oversized_file_is_refused_at_once(user):
    user.write({"package.json": {}})
    os.mkfifo(user.cwd / "package-lock.json")
    assert "not a regular file" in user.run("cruft-trust", status=65).stderr
    os.truncate(user.cwd / "package.json", 300 << 20)
    assert "limit of 256 MiB" in user.run("cruft-trust", status=65).stderr


def test_stale_unknown_and_competing_lockfiles(user):
    files = project({"a": locked("a")})
    for changes, words in (
        ({"package.json": {"dependencies": {"a": "1.0.0", "b": "^2"}}}, "package.json wants b@^2"),
        ({"package.json": {"dependencies": {"a": "^2"}}}, "package.json wants a@^2"),
        ({"package-lock.json": {**files["package-lock.json"], "lockfileVersion": 9}}, "version is unknown"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn.lock, which was not judged"),
    ):
        user.write({**files, **changes})
        found = check(user.json("cruft-trust", "--enforce", status=69), "lockfile")
        assert found["status"] == "partial" and words in found["reason"]
    assert user.json("cruft-trust", "--lockfile", "package-lock.json")["verdict"] == "clean"
    user.write({"package.json": {"packageManager": "yarn@1.22.0"}})
    assert user.json("cruft-trust")["project"]["lockfile"] == "yarn.lock"


def test_shrinkwrap_wins(user):
    user.write(
        {
            **project({"a": locked("a", "1.0.1")}, dependencies={"a": "1"}),
            "npm-shrinkwrap.json": project({"a": locked("a")})["package-lock.json"],
        }
    )
    assert registry_packages(user.json("cruft-trust")) == ["a@1.0.0"]
    assert "package-lock.json, which was not judged" in user.run("cruft-trust").stdout
    user.write({"package-lock.json": project({"a": locked("a")})["package-lock.json"]})
    assert "not judged" not in user.run("cruft-trust").stdout


def test_node_modules_shows_what_flags_do_not(user):
    user.write(
        {
            **project({"a": locked("a")}),
            "node_modules/a/package.json": {"version": "1.0.0"},
            "node_modules/a/binding.gyp": "{}",
        }
    )
    report = user.json("cruft-trust", "--enforce", status=77)
    assert (
        list(risks(report, "native-addon")) == ["a@1.0.0"]
        and report["lifecycle_script_facts"][0]["command"] == "node-gyp rebuild"
    )


PNPM = "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: '1', version: 1.0.0}\npackages:\n  a@1.0.0:\n    resolution: {integrity: x}\n"
BUN = '{"lockfileVersion": 1, "workspaces": {"": {"dependencies": {"a": "1",},},}, "packages": {"a": ["a@1.0.0", "", {}, "x"],},}'
BERRY = '__metadata:\n  version: 8\n"a@npm:1":\n  resolution: "a@npm:1.0.0"\n"app@workspace:.":\n  resolution: "app@workspace:."\n  dependencies:\n    a: "npm:1"\n'


@pytest.mark.parametrize(
    "name, text, folder, approval",
    [
        (
            "package-lock.json",
            {"lockfileVersion": 1, "dependencies": {"a": locked("a")}},
            "a",
            {"package.json": {"allowScripts": {"a": True}}},
        ),
        (
            "pnpm-lock.yaml",
            PNPM,
            ".pnpm/a@1.0.0/node_modules/a",
            {"package.json": {"pnpm": {"onlyBuiltDependencies": ["a"]}}},
        ),
        (
            "pnpm-lock.yaml",
            PNPM,
            ".pnpm/a@1.0.0/node_modules/a",
            {"pnpm-workspace.yaml": "allowBuilds:\n  a@1.0.0: true\n"},
        ),
        (
            "yarn.lock",
            'a@1:\n  version "1.0.0"\n  resolved "https://registry.example/a/-/a-1.0.0.tgz"\n',
            "a",
            {"package.json": {"allowScripts": {"a@1.0.0": True}}},
        ),
        ("yarn.lock", BERRY, "a", {"package.json": {"allowScripts": {"a@1.0.0": True}}}),
        ("bun.lock", BUN, "a", {"package.json": {"trustedDependencies": ["a"]}}),
    ],
    ids=["npm1", "pnpm", "pnpm-workspace", "yarn", "berry", "bun"],
)
def test_formats_without_script_flags(user, name, text, folder, approval):
    manifest = {"dependencies": {"a": "1"}}
    user.write({".npmrc": project({})[".npmrc"], "package.json": manifest, name: text})
    assert check(user.json("cruft-trust", "--enforce", status=69), "lifecycle-scripts")["status"] == "partial"
    user.write({f"node_modules/{folder}/package.json": {"version": "1.0.0", "scripts": {"postinstall": "x"}}})
    assert blocked(user.json("cruft-trust", "--enforce", status=77)) == ["a@1.0.0"]
    user.write({**approval, "package.json": {**manifest, **approval.get("package.json", {})}})
    assert risks(user.json("cruft-trust", "--enforce"), "lifecycle-script")["a@1.0.0"]["waiver"] == "approved"


def test_lockfile_mismatches(user):
    entries = {
        "swapped": locked("swapped", resolved=locked("evil")["resolved"], hasInstallScript=True),
        "older": locked("older", resolved=locked("older", "0.9.0")["resolved"]),
        "cleartext": locked("cleartext", resolved="http://registry.example/cleartext/-/cleartext-1.0.0.tgz"),
        "unhashed": locked("unhashed", integrity=None),
        "@s/mirrored": locked(
            "@s/mirrored", resolved="https://registry.example/api/npm/@s%2fmirrored/-/@s/mirrored-1.0.0.tgz"
        ),
        "addressless": locked("addressless", resolved=None),
    }
    user.write(project(entries, allowScripts={"swapped": True}))
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    report = user.json("cruft-trust", "--enforce", status=77)
    actions = {subject: risk["action"] for subject, risk in risks(report, "lockfile-mismatch").items()}
    assert actions == {
        "swapped@1.0.0": "block",
        "older@1.0.0": "block",
        "cleartext@1.0.0": "proceed",
        "unhashed@1.0.0": "proceed",
    }
    assert risks(report, "lifecycle-script")["swapped@1.0.0"]["waiver"] is None and advisories(report) == [
        "evil@1.0.0 MAL-1"
    ]
    assert "fetches another package" in user.run("cruft-trust", "approve", "swapped", status=77).stderr


@pytest.mark.parametrize(
    "entries, status",
    [
        ({"a": locked("a", resolved="npm:other@1.0.0")}, 77),
        ({"a": locked("a", resolved="https://registry.example/./other/-/other-1.0.0.tgz")}, 77),
        ({"a": locked("a", dependencies={"unlocked": "1"})}, 69),
        ({"a": locked("a"), "./other": locked("other")}, 65),
    ],
)
def test_a_lockfile_that_hides_a_package_is_not_clean(user, entries, status):
    user.write(project(entries, dependencies={"a": "1"}))
    user.run("cruft-trust", "--enforce", status=status)


def test_a_changed_override_or_catalog_makes_the_lockfile_stale(user):
    entries = {"a": locked("a", dependencies={"b": "1"}), "b": locked("b")}
    for version, status in (("1.0.0", "complete"), ("1.0.1", "partial")):
        user.write(project(entries, dependencies={"a": "1"}, overrides={"b": version}))
        assert check(user.json("cruft-trust", "--lockfile", "package-lock.json"), "lockfile")["status"] == status
        user.write(
            {
                "package.json": {"dependencies": {"a": "catalog:"}},
                "pnpm-workspace.yaml": f"catalog:\n  a: {version}\n",
                "pnpm-lock.yaml": PNPM.replace("'1'", "'catalog:'"),
            }
        )
        assert check(user.json("cruft-trust", "--lockfile", "pnpm-lock.yaml"), "lockfile")["status"] == status


def test_credentials_in_a_project_stay_out_of_the_report(user):
    address = "git+https://me:decoy@host.example/a.git#" + "a" * 40
    user.write(
        project(
            {"a": locked("a", resolved=address, hasInstallScript=True)},
            dependencies={"a": address, "b": address},
            scripts={"prepare": "TOKEN=decoy x"},
        )
    )
    for words in (["--json"], []):
        assert "decoy" not in user.run("cruft-trust", *words).stdout


def test_fixture_forms(user):
    user.write(project({"b": locked("b"), "a": locked("a")}))
    record = advisory("MAL-1", "b", "1.0.0")
    for content in (record, [record], {"results": [{}, {"vulns": [{"id": "MAL-1"}]}]}):
        user.write({"fixture.json": content})
        assert list(
            risks(user.json("cruft-trust", env={"CRUFT_OSV_FIXTURE": "fixture.json"}), "known-malicious-advisory")
        ) == ["b@1.0.0"]
    user.write({"fixture.json": {"results": [{}]}})
    assert (
        check(user.json("cruft-trust", env={"CRUFT_OSV_FIXTURE": "fixture.json"}), "advisories")["status"] == "partial"
    )
    assert "gone does not exist" in user.run("cruft-trust", env={"CRUFT_OSV_FIXTURE": "gone"}, status=65).stderr


def test_why(user):
    entries = {
        "a": locked("a", dependencies={"leaf": "1"}),
        "b": locked("b", dependencies={"a": "1", "leaf": "2", "nick": "npm:leaf@1"}),
        "leaf": locked("leaf"),
        "nick": {**locked("leaf"), "name": "leaf"},
        "b/node_modules/leaf": locked("leaf", "2.0.0"),
    }
    user.write(project(entries, dependencies={"b": "1"}))
    found = {each["subject"]: each["chains"] for each in user.json("cruft-trust", "why", "leaf")["why"]}
    assert found == {
        "leaf@1.0.0": [["app", "b@1.0.0"], ["app", "b@1.0.0", "a@1.0.0"]],
        "leaf@2.0.0": [["app", "b@1.0.0"]],
    }
    assert "app > b@1.0.0 > leaf@2.0.0" in user.run("cruft-trust", "why", "leaf@^2").stdout
    assert 'did you mean "leaf"' in user.run("cruft-trust", "why", "laef", status=64).stderr
    assert json.dumps(registry_packages(user.json("cruft-trust"))).count("leaf@1.0.0") == 1


def test_an_absent_optional_package_is_no_gap_unless_it_could_be_installed_here(user):
    user.write({"package.json": {"optionalDependencies": {"a": "1"}}, "node_modules/.keep": ""})
    for name, text, status in (
        ("yarn.lock", 'a@1:\n  version "1.0.0"\n', "complete"),
        ("pnpm-lock.yaml", PNPM + "    optional: true\n    os: [aix]\n", "complete"),
        ("pnpm-lock.yaml", PNPM + "    optional: true\n", "partial"),
    ):
        user.write({name: text})
        assert check(user.json("cruft-trust", "--lockfile", name), "lifecycle-scripts")["status"] == status
