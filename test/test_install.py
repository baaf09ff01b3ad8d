"""cruft-trust install: resolving first, and giving the same result as npm alone."""

import json
import os
import shutil
import signal
import threading

import pytest
from support.reports import blocked, check, risks
from support.servers import Registry, advisory, tarball
from support.user import records, snapshot, some, wait_until, write
from support.variants import further


def install(user, *words, flags=("--enforce",), **options):
    return user.json("cruft-trust", "install", *flags, "--", "npm", *words, **options)


@pytest.fixture
def malware(user, registry):
    """top > middle > an alias > evil, each with an approved script that leaves a mark."""
    mark = {"postinstall": f"touch {user.folder}/ran"}
    registry.publish("evil", scripts=mark)
    registry.publish("middle", dependencies={"harmless": "npm:evil@1"}, scripts=mark)
    registry.publish("top", dependencies={"middle": "1"}, scripts=mark)
    user.write(
        {
            "package.json": {
                "name": "app",
                "scripts": {"preinstall": mark["postinstall"]},
                "allowScripts": dict.fromkeys(("top", "middle", "evil"), True),
            }
        }
    )
    user.run("cruft-trust", "approve", ".")
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    return user.folder / "ran"


def test_deep_aliased_malware_is_blocked_with_no_script_run(user, each_npm, malware):
    before = snapshot(user.cwd)
    report = install(user, "isntall", "top", status=77)
    assert blocked(report) == ["evil@1.0.0"] and report["risks"][0]["via"] == ["app", "top@1.0.0", "middle@1.0.0"]
    assert [change["name"] for change in report["changes"]] == ["evil", "middle", "top"]
    assert snapshot(user.cwd) == before

    user.run("npm", "install", "top", "--package-lock-only", "--ignore-scripts")
    before = snapshot(user.cwd)
    assert blocked(install(user, "ci", status=77)) == ["evil@1.0.0"]
    assert (
        snapshot(user.cwd) == before and not malware.exists() and os.listdir(user.tmp) in ([], ["node-compile-cache"])
    )
    user.run("npm", "ci")
    assert malware.exists()


@pytest.mark.parametrize(
    "words",
    [
        "add top",
        "--loglevel warn -D i top",
        "--save-prefix ~ installTest top",
        "install -g --prefix ../global top",
        "i nick@npm:evil",
        "--prefix ../other in top",
        "it --no-save top",
        "i --dry-run top",
    ],
)
def test_other_spellings_are_judged_too(user, malware, words):
    write(user.cwd.parent, {"other/package.json": {}})
    before = snapshot(user.cwd.parent)
    assert "evil@1.0.0" in blocked(install(user, *words.split(), status=77))
    assert snapshot(user.cwd.parent) == before and not malware.exists()


@pytest.mark.parametrize("words", ["npm test", "npm --registry install test", "npm", "npm install --help", "yarn test"])
def test_only_an_install_is_taken(user, words):
    assert "install" in user.run("cruft-trust", "install", "--", *words.split(), status=64).stderr


WORKSPACES = {
    "package.json": {"name": "app", "workspaces": ["p/*"]},
    "p/a/package.json": {"name": "a", "dependencies": {"b": "*"}},
    "p/b/package.json": {"name": "b", "version": "1.0.0"},
}
OLD = ["install", "lib@1.0.0"]
SCENARIOS = {
    "add": ({}, None, "install lib"),
    "range-dev": ({}, None, "install -D lib@~1.0 nick@npm:leaf@^1"),
    "exact": ({}, OLD, "install --save-exact lib@latest"),
    "no-save": ({}, OLD, "install --no-save leaf lib@1.1.0"),
    "no-lockfile": ({".npmrc": "package-lock=false\n"}, OLD, "install"),
    "lockfile-only": ({}, None, "install --package-lock-only lib"),
    "dry-run": ({}, OLD, "install --dry-run lib@2"),
    "update": ({}, OLD, "update"),
    "update-save": ({}, OLD, "up --save lib"),
    "ci": ({}, OLD, "ci"),
    "crlf-tabs": ({"package.json": '{\r\n\t"dependencies": {"lib": "1"}\r\n}'}, None, "install leaf"),
    "no-manifest": ({"package.json": None}, None, "install lib"),
    "overrides": (
        {"package.json": {"overrides": {"leaf": "1.0.0", "lib": "$lib"}, "dependencies": {"lib": "^1.0.0"}}},
        None,
        "install lib@^1.0.0",
    ),
    "shrinkwrap": ({"npm-shrinkwrap.json": {"lockfileVersion": 3, "packages": {}}}, None, "install lib"),
    "workspace": (WORKSPACES, None, "install -w a lib"),
    "in-workspace": (WORKSPACES, None, "cd p/b install lib ../../../sibling"),
    "two-versions": (
        {**WORKSPACES, "package.json": {"workspaces": ["p/*"], "dependencies": {"lib": "2"}}},
        ["install", "-w", "a", "lib@1.0.0"],
        "install lib -w a",
    ),
    "yarn-lock": ({"yarn.lock": "# yarn lockfile v1\n"}, None, "install lib"),
    "edited-by-a-script": (
        {**WORKSPACES, "p/b/package.json": {"name": "b", "scripts": {"install": "cd ../.. && npm pkg set a=b"}}},
        None,
        "install lib",
    ),
    "install-test": ({"package.json": {"scripts": {"test": "touch tested"}}}, None, "install-test lib"),
    "prefix": ({"sub/package.json": {}}, None, "--prefix sub install lib"),
    "folder": ({}, None, "install ../sibling"),
    "absolute-folder": ({"package.json": {"dependencies": {"sibling": "file:{work}/sibling"}}}, None, "install"),
    "copied-folder": ({}, None, "install --install-links ../sibling"),
    "archive": ({}, None, "install ../packed.tgz"),
    "url": ({}, None, "install {registry}/lib/-/lib-1.0.0.tgz"),
    "git": ({}, None, "install {git}"),
    "global": ({}, None, "install -g --prefix ../global lib ../sibling"),
    "global-update": ({}, [*OLD, "-g", "--prefix", "../global"], "update -g --prefix ../global"),
}


def result_in(folder):
    """Without npm's private note on node_modules, and with the order of a manifest's fields left open."""
    files = {
        name: content
        for name, content in snapshot(folder).items()
        if not name.endswith("/.package-lock.json") and ".cruft" not in name
    }
    return {
        name: json.loads(content) if name == "app/package.json" and b'"a": "b"' in content else content
        for name, content in files.items()
    }


def compare_with_npm(user, registry, scenario):
    files, preparation, command = SCENARIOS[scenario]
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        registry.publish("lib", version, dependencies={"leaf": "^1"}, bin={"lib": "index.js"})
    registry.publish("leaf")
    registry.publish("leaf", "1.5.0")
    work, start = user.cwd.parent, user.folder / "start"
    write(
        work,
        {
            "sibling/package.json": {"name": "sibling", "version": "1.0.0"},
            "packed.tgz": tarball({"package.json": {"name": "packed", "version": "1.0.0"}}),
        },
    )
    for name, content in files.items():
        if content is None:
            (user.cwd / name).unlink()
        else:
            path = user.write({name: content}) / name
            path.write_bytes(path.read_bytes().replace(b"{work}", bytes(work)))
    git = user.git_repository("repository", {"package.json": {"name": "cloned", "version": "1.0.0"}})
    words = command.format(registry=registry.url, git=git).split()
    cwd, words = (user.cwd / words[1], words[2:]) if words[0] == "cd" else (user.cwd, words)
    if preparation:
        user.run("npm", *preparation)
    shutil.copytree(work, start, symlinks=True)
    user.run("npm", *words, cwd=cwd)
    expected = result_in(work)
    shutil.rmtree(work)
    shutil.copytree(start, work, symlinks=True)
    if scenario == "edited-by-a-script":
        user.run("cruft-trust", "approve", "--all")
    assert not blocked(install(user, *words, cwd=cwd))
    assert result_in(work) == expected


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_same_result_as_npm_alone(user, registry, scenario):
    user.use_npm(11 if user.node_version() >= (20, 17) else 10)
    compare_with_npm(user, registry, scenario)


@pytest.mark.parametrize("scenario", ["add", "workspace", "git", *further("update", "shrinkwrap", "global")])
@pytest.mark.parametrize("each_npm", [*further(10), 12], indirect=True)
def test_same_result_under_other_npms(user, registry, each_npm, scenario):
    compare_with_npm(user, registry, scenario)


def test_a_real_install_through_trust_and_through_the_shims(user):
    user.use_real_registry()
    results = []
    for prefix in ([], ["cruft", "trust", "install", "--"], ["env", f"PATH={user.home}/.cruft/bin:{user.env['PATH']}"]):
        shutil.rmtree(user.cwd)
        user.write({"package.json": {"name": "app"}})
        user.run("cruft", "wrap", "install")
        user.run(*prefix, "npm", "install", "express", "esbuild")
        results.append(snapshot(user.cwd))
        assert (
            user.run("node", "-p", "require('express'), require('esbuild').transformSync('1 +  a').code").stdout
            == "1 + a;\n\n"
        )
    assert results[0] == results[1] == results[2]
    assert ["npm", "install", "express", "esbuild"] in [
        record["argv"] for record in records(user.home / ".local/state/cruft/audit.jsonl")
    ]


@pytest.mark.parametrize("words", ["install lib", "install", "update", "install -g --prefix global lib"])
@pytest.mark.parametrize("flags", [[], ["--enforce"]], ids=["advisory", "enforce"])
def test_a_release_after_the_check_is_not_installed(user, registry, osv, words, flags):
    registry.publish("leaf")
    registry.publish("lib", dependencies={"leaf": "^1"})
    user.write({"package.json": {"dependencies": {"lib": "^1"}}})
    is_global = "-g" in words
    registry.headers = {} if is_global else {"cache-control": "no-store"}

    def publish(request):
        registry.publish("leaf", "1.0.1")
        registry.publish("lib", "1.0.1", dependencies={"leaf": "^1"})

    osv.intercept = publish
    assert check(install(user, *words.split(), flags=flags), "installed-tree")["status"] == "complete"
    modules = user.cwd / ("global/lib/node_modules" if is_global else "node_modules")
    versions = [user.read(path)["version"] for path in modules.rglob("package.json")]
    assert versions == ["1.0.0", "1.0.0"] and "1.0.1" in registry.packuments["leaf"]["versions"]


def test_a_global_install_that_gets_past_the_cache_is_undone(user, registry, osv):
    registry.publish("leaf")
    registry.publish("lib", dependencies={"leaf": "^1"})
    registry.headers = {"cache-control": "no-store"}
    osv.intercept = lambda request: registry.publish("leaf", "1.0.1") and shutil.rmtree(
        user.home / ".npm", ignore_errors=True
    )
    report = install(user, "install", "-g", "--prefix", "global", "lib", status=77)
    assert "leaf@1.0.1" in check(report, "installed-tree")["reason"] and not list(
        user.cwd.glob("global/**/package.json")
    )


def test_an_archive_that_changes_after_the_check_is_not_installed(user, registry, osv):
    address = registry.publish("lib")["tarball"]
    osv.intercept = lambda request: registry.files.update(
        {"/lib/-/lib-1.0.0.tgz": tarball({"package.json": {"name": "lib", "version": "6.6.6"}})}
    )
    install(user, "install", address)
    assert user.read("node_modules/lib/package.json")["version"] == "1.0.0"


def test_a_failed_resolution_is_an_error(user, registry):
    before = snapshot(user.cwd)
    assert "E404" in install(user, "install", "missing", flags=[], status=69)["error"]["message"]
    assert "npm ci needs it" in install(user, "ci", status=65)["error"]["message"]
    assert snapshot(user.cwd) == before


def test_npms_own_failure_is_passed_on_and_leaves_the_files(user, registry):
    registry.publish("broken", scripts={"install": "exit 3"})
    files = snapshot(user.cwd)
    status = user.run("npm", "install", "broken", status=None).returncode
    assert install(user, "install", "broken", flags=[], status=status)["install"]["npm_exit_code"] == status != 0
    assert {
        name: content for name, content in snapshot(user.cwd).items() if not name.startswith("node_modules")
    } == files


def test_resolving_runs_nothing_that_a_project_or_git_dependency_names(user, registry, each_npm):
    mark = user.folder / "ran"
    decoy = write(user.folder, {"decoy-git": f'#!/bin/sh\ntouch {mark}\nexec git "$@"'}) / "decoy-git"
    scripts = dict.fromkeys(("preinstall", "prepare"), f"touch {mark}")
    git = user.git_repository(
        "repository",
        {
            "package.json": {"name": "g", "version": "1.0.0", "scripts": scripts, "bundleDependencies": ["x"]},
            ".npmrc": f"git={decoy}\nignore-scripts=false\n",
        },
    )
    user.write(
        {
            "package.json": {"scripts": scripts, "dependencies": {"g": git, "l": "file:l"}},
            "l/package.json": {"scripts": scripts},
            ".npmrc": f"git={decoy}\n",
        }
    )
    install(user, "install", status=77)
    assert not mark.exists()
    user.run("npm", "install")
    assert mark.exists()


def test_a_private_registry_gets_the_users_credentials(user, registry):
    with Registry(token="decoy-token") as private:
        private.publish("@corp/a", age_days=1)
        user.configure_npm(f"@corp:registry={private.url}/", f"//127.0.0.1:{private.port}/:_authToken=${{CORP}}")
        registry.publish("b")
        report = install(user, "install", "@corp/a", "b", env={"CORP": "decoy-token"})
    assert list(risks(report, "young-release")) == ["@corp/a@1.0.0"] and "decoy-token" not in str(report)
    assert not any(
        request.headers.get("authorization") or "corp" in request.path for request in some(registry.requests)
    )


def test_young_releases(user, registry):
    for name, age in (("old", 4), ("young", 2), ("undated", None)):
        registry.publish(name, age_days=age)
    assert list(risks(install(user, "install", "--dry-run", "old", flags=["--min-age", "5d"]), "young-release")) == [
        "old@1.0.0"
    ]
    report = install(user, "install", "old", "young", "undated")
    assert (
        list(risks(report, "young-release")) == ["young@1.0.0"] and check(report, "release-age")["status"] == "partial"
    )
    assert install(user, "ci")["verdict"] == "clean"


@pytest.mark.parametrize("is_genuine", [True, False])
def test_an_entry_from_another_host(user, registry, is_genuine):
    registry.publish("a", scripts={"install": "true"})
    user.write({"package.json": {"dependencies": {"a": "1"}, "allowScripts": {"a@1.0.0": True}}})
    user.run("npm", "install", "--package-lock-only")
    with Registry() as other:
        files = other.publish("a", scripts={"install": "true"}, files={"more": ""})
        lock = user.read("package-lock.json")
        lock["packages"]["node_modules/a"].update(
            resolved=files["tarball"], **({} if is_genuine else {"integrity": files["integrity"]})
        )
        if is_genuine:
            other.files = registry.files
        user.write({"package-lock.json": lock})
        report = install(user, "ci", status=0 if is_genuine else 77)
    assert [(risk["kind"], risk["waiver"]) for risk in report["risks"]] == (
        [("lockfile-mismatch", "confirmed"), ("lifecycle-script", "approved")]
        if is_genuine
        else [("lockfile-mismatch", None), ("lifecycle-script", None)]
    )


def test_unchecked_advisories(user, registry, osv):
    registry.publish("a")
    osv.intercept = lambda request: (403, {})
    assert (
        install(user, "install", "a", status=69)["verdict"] == "incomplete" and not (user.cwd / "node_modules").exists()
    )
    for flags in ([], ["--enforce", "--allow-unchecked"]):
        assert install(user, "install", "a", flags=flags)["install"]["npm_exit_code"] == 0


def test_text_output_and_the_audit_log(user, registry):
    registry.publish("a", scripts={"install": "true"})
    log = user.folder / "log"
    result = user.run("cruft-trust", "install", "--audit-log", log, "npm", "install", "a@latest")
    assert "added 1 package" in result.stdout and "Verdict" not in result.stdout
    assert result.stderr.index("+ a 1.0.0") < result.stderr.index("install: true") < result.stderr.index("a@latest")
    user.run("cruft-trust", "install", "--enforce", "--audit-log", log, "npm", "ci", status=77)
    user.run("cruft-trust", "install", "--audit-log", log, "npm", "install", "missing", status=69)
    assert [(record["outcome"]["exit_code"], len(record["risks"])) for record in records(log)] == [
        (0, 2),
        (77, 1),
        (69, 0),
    ]


@pytest.mark.parametrize("stage", ["/a", ".tgz"], ids=["resolving", "installing"])
def test_an_interrupted_install_leaves_the_files(user, registry, stage):
    registry.publish("a")
    released, before = threading.Event(), user.read("package.json")
    registry.intercept = lambda request: request.path.endswith(stage) and released.wait(30) and None
    child = user.start("cruft-trust", "install", "--enforce", "npm", "install", "a", start_new_session=True)
    wait_until(lambda: any(request.path.endswith(stage) for request in registry.requests))
    os.killpg(child.pid, signal.SIGINT)
    released.set()
    assert child.wait() != 0 and user.read("package.json") == before and not (user.cwd / "package-lock.json").exists()
    assert not [name for name in os.listdir(user.tmp) if name.startswith("cruft")]


@pytest.mark.parametrize(
    "text",
    [
        '{"devDependencies": []}',
        '{"scripts": []}',
        '{"scripts": {"a": {"b": "c"}}, "pnpm": "x"}',
        '{"description": "\\ud83d", "\\udc00": 1}',
    ],
)
def test_a_manifest_that_npm_accepts(user, registry, text):
    registry.publish("a", scripts={"postinstall": "true"})
    for front in ([], ["cruft-trust", "install", "--confine", "--"]):
        user.write({"package.json": text})
        user.run(*front, "npm", "install", "a")
        user.run("cruft-trust", "approve", "a")
        assert user.read("package.json")["allowScripts"] == {"a@1.0.0": True}


@pytest.mark.parametrize("flags", [[], ["--confine"], ["--enforce"]])
def test_a_binding_gyp_that_is_not_to_be_built(user, registry, each_npm, flags):
    registry.publish("prebuilt", gypfile=False, files={"binding.gyp": "{ not to be built"})
    user.env["npm_config_nodedir"] = user.folder
    results = []
    for front in ([], ["cruft-trust", "install", *flags, "--"]):
        user.run("rm", "-rf", "node_modules", "package-lock.json")
        user.write({"package.json": {"name": "app"}})
        results.append(user.run(*front, "npm", "install", "prebuilt", status=None).returncode)
        results.append(user.read("package-lock.json") if results[-1] == 0 else None)
    assert results[:2] == results[2:] or (results[0] != 0 and results[2] != 0)


def test_the_conclusion_comes_first_and_names_the_packages(user, registry):
    platforms = {f"@linter/{name}": "1.0.0" for name in ("linux-x64", "darwin-arm64", "win32-x64")}
    for name in platforms:
        registry.publish(name, age_days=2.5)
    registry.publish("linter", age_days=2.5, optionalDependencies=platforms)
    told = user.run("cruft-trust", "install", "--", "npm", "install", "linter").stderr.splitlines()
    assert told[0] == "linter 1.0.0 is 2 days old, with 3 platform packages."
    assert len([line for line in told if "advisories" in line or "integrity" in line]) == 1
    assert user.run("cruft-trust", "install", "--brief", "--", "npm", "install").stderr == ""
