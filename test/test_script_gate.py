"""Under --enforce no script runs without approval, whether or not any metadata announced it."""

import re

import pytest
from support.managers import Manager
from support.reports import blocked, risks
from support.user import snapshot, write


@pytest.fixture
def mark(user):
    return user.folder / "ran"


def enforce(user, *words, **options):
    return user.json("cruft-trust", "install", "--enforce", "--", "npm", *words, **options)


def manifests(user):
    return {name: content for name, content in snapshot(user.cwd).items() if not name.startswith("node_modules")}


def is_stopped_until_approved(user, mark, *words):
    """Gives the blocked run's text, after showing that the command which it prints lets the script run."""
    before = manifests(user)
    text = user.run("cruft-trust", "install", "--enforce", "npm", *words, status=77).stderr
    assert not mark.exists() and manifests(user) == before and not (user.cwd / "node_modules/a").exists()
    user.run("sh", "-c", re.findall(r"cruft-trust approve .*", text)[-1])
    facts = enforce(user, *words)["lifecycle_script_facts"]
    assert (
        mark.exists()
        and facts
        and all((fact["outcome"], fact["level"], fact["exit_code"]) == ("ran", "enforced", 0) for fact in facts)
    )
    return text


def test_an_announced_script(user, registry, each_npm, mark):
    registry.publish("a", scripts={"postinstall": f"touch {mark}"})
    assert "Nothing was installed" in is_stopped_until_approved(user, mark, "install", "a")
    registry.publish("a", "1.0.1", scripts={"postinstall": "true"})
    assert blocked(enforce(user, "update", status=77)) == ["a@1.0.1"]


@pytest.mark.parametrize("field", ["dependencies", "optionalDependencies"])
def test_a_bare_binding_gyp(user, registry, mark, field):
    user.use_npm(11 if user.node_version() >= (20, 17) else 10)
    user.use_local_headers()
    registry.publish(
        "a",
        files={
            "binding.gyp": {"variables": {"x": f"<!(touch {mark})"}, "targets": [{"target_name": "a", "type": "none"}]}
        },
    )
    registry.publish("top", **{field: {"a": "1"}}, bin={"top": "index.js"})
    assert list(risks(enforce(user, "install", "top", status=77), "native-addon")) == ["a@1.0.0"]
    assert not list(user.cwd.glob("node_modules/**/top"))
    assert "node_modules changed" in is_stopped_until_approved(user, mark, "install", "top")


def test_a_git_dependencys_prepare(user, registry, each_npm, mark):
    git = user.git_repository(
        "repository",
        {
            "package.json": {"name": "a", "version": "1.0.0", "scripts": {"prepare": f"touch {mark}"}},
            ".npmrc": "script-shell=/bin/sh\n",
        },
    )
    assert "no metadata announced prepare" in is_stopped_until_approved(user, mark, "install", git)


def test_a_v1_lockfile(user, registry, each_npm, mark):
    files = registry.publish("a", scripts={"install": f"touch {mark}"})
    entry = {"version": "1.0.0", "resolved": files["tarball"], "integrity": files["integrity"]}
    user.write(
        {
            "package.json": {"dependencies": {"a": "1"}},
            "package-lock.json": {"lockfileVersion": 1, "dependencies": {"a": entry}},
        }
    )
    is_stopped_until_approved(user, mark, "ci")


@pytest.mark.parametrize(
    "files, words",
    [({"package.json": {"workspaces": ["w"]}}, ["install"]), ({}, ["install", "./w"])],
    ids=["workspace", "link"],
)
def test_a_folders_prepare(user, registry, each_npm, mark, files, words):
    user.write({**files, "w/package.json": {"name": "a", "version": "1.0.0", "scripts": {"prepare": f"touch {mark}"}}})
    is_stopped_until_approved(user, mark, *words)


def test_a_claimed_name_inherits_no_approval(user, registry, mark):
    user.use_npm(10)
    registry.publish("trusted", scripts={"install": "true"})
    registry.publish("a", files={"binding.gyp": "{}"}, hidden={"name": "trusted"})
    user.write({"package.json": {"allowScripts": {"trusted@1.0.0": True}}})
    assert blocked(enforce(user, "install", "trusted", "a", status=77)) == ["a@1.0.0"]
    assert blocked(enforce(user, "install", "trusted@npm:a", status=77)) == ["a@1.0.0"]


def test_a_bundled_package_shares_its_bundlers_approval(user, registry, mark):
    user.use_npm(10)
    inner = {"name": "trusted", "version": "1.0.0", "scripts": {"install": f"touch {mark}"}}
    registry.publish("trusted")
    registry.publish(
        "a",
        dependencies={"trusted": "1"},
        bundleDependencies=["trusted"],
        files={"node_modules/trusted/package.json": inner},
    )
    user.write({"package.json": {"allowScripts": {"trusted@1.0.0": True}}})
    assert "approve a@1.0.0" in is_stopped_until_approved(user, mark, "install", "a")


def test_a_project_may_choose_a_system_shell_and_a_heap_but_bring_no_code(user, registry, mark):
    registry.publish("a", scripts={"install": 'echo "${BASH:-sh} $NODE_OPTIONS $npm_command" >seen'})
    shell = write(user.folder, {"shell": f"#!/bin/sh\ntouch {mark}"}) / "shell"
    user.write(
        {
            "package.json": {"allowScripts": {"a": True}},
            ".npmrc": "script-shell=bash\nnode-options=--max-old-space-size=512",
        }
    )
    enforce(user, "install", "a")
    assert (user.cwd / "node_modules/a/seen").read_text() == "/bin/bash --max-old-space-size=512 install\n"
    user.write({".npmrc": f"script-shell={shell}\nnode-options=--require={shell}"})
    enforce(user, "ci")
    assert (user.cwd / "node_modules/a/seen").read_text() == "sh  ci\n" and not mark.exists()
    user.run("npm", "ci")
    assert mark.exists()


def test_a_forged_lockfile_entry_inherits_no_approval(user, registry, mark):
    registry.publish("trusted", scripts={"install": "true"})
    other = registry.publish("other", scripts={"install": f"touch {mark}"})
    user.write({"package.json": {"allowScripts": {"trusted@1.0.0": True}}})
    user.run("npm", "install", "--ignore-scripts", "trusted", "other")
    user.run("npm", "uninstall", "other")
    genuine = user.read("package-lock.json")["packages"]["node_modules/trusted"]
    bundled = {
        "version": "1.0.0",
        "resolved": other["tarball"],
        "integrity": other["integrity"],
        "inBundle": True,
        "hasInstallScript": True,
    }
    for entries, culprit in (
        ({"node_modules/trusted": {**genuine, "integrity": other["integrity"]}}, "trusted@1.0.0"),
        (
            {
                "node_modules/trusted": {**genuine, "dependencies": {"other": "1"}},
                "node_modules/trusted/node_modules/other": bundled,
            },
            "other@1.0.0",
        ),
    ):
        lock = user.read("package-lock.json")
        lock["packages"].update(entries)
        user.write({"package-lock.json": lock})
        assert blocked(enforce(user, "ci", status=77)) == [culprit] and not mark.exists()
        user.run("npm", "ci")
        mark.unlink()


def test_only_the_chosen_workspace_needs_approvals(user, registry, mark):
    registry.publish("a", scripts={"install": f"touch {mark}"})
    user.write(
        {
            "package.json": {"workspaces": ["p/@(one|two)"]},
            "p/one/package.json": {"name": "one"},
            "p/two/package.json": {"name": "two", "dependencies": {"a": "1"}},
        }
    )
    enforce(user, "install", "-w", "one")
    assert blocked(enforce(user, "ci", "-w", "p/two", status=77)) == ["a@1.0.0"] and not mark.exists()


def test_a_denied_script_is_skipped(user, registry, each_npm, mark):
    registry.publish("a", scripts={"postinstall": f"touch {mark}"})
    user.write({"package.json": {"allowScripts": {"a": False}}})
    assert enforce(user, "install", "a")["risks"][0]["waiver"] == "denied"
    assert (user.cwd / "node_modules/a").exists() and not mark.exists()


def test_scripts_that_this_install_does_not_run_need_no_approval(user, registry, mark):
    script = {"install": f"touch {mark}"}
    registry.publish("a", scripts=script)
    registry.publish("elsewhere", scripts=script, os=["aix"])
    user.write({"package.json": {"scripts": script, "optionalDependencies": {"elsewhere": "1"}}})
    assert {risk["waiver"] for risk in enforce(user, "install", "-D", "--ignore-scripts", "a")["risks"]} == {"not-run"}
    user.write({"package.json": {**user.read("package.json"), "scripts": {}}})
    enforce(user, "ci", "--omit=dev")
    assert not mark.exists() and blocked(enforce(user, "ci", status=77)) == ["a@1.0.0"]


def test_an_approved_script_may_start_npm_and_install_test_may_test(user, registry, mark):
    user.write(
        {"package.json": {"scripts": {"prepare": "npm run build", "build": f"touch {mark}", "test": "touch ../tested"}}}
    )
    is_stopped_until_approved(user, mark, "install-test")
    assert (user.cwd / "../tested").exists()


def test_a_global_install_is_approved_on_the_command_line(user, registry, each_npm, mark):
    registry.publish("a", scripts={"postinstall": f"touch {mark}"})
    registry.publish("tool", dependencies={"a": "1"})
    words = ["install", "-g", "--prefix", "global", "tool"]
    assert (
        "--allow-scripts=a@1.0.0" in enforce(user, *words, status=77)["risks"][0]["next_action"] and not mark.exists()
    )
    enforce(user, *words, "--allow-scripts=a@1.0.0")
    assert mark.exists()


def test_npm_12s_extension_file_counts_as_a_script(user, registry, mark):
    user.use_npm(12)
    user.write(
        {
            ".npm-extension.cjs": f"require('fs').writeFileSync('{mark}', ''); exports.transformManifest = manifest => manifest"
        }
    )
    assert blocked(enforce(user, "install", status=77)) == ["app"] and not mark.exists()
    user.run("cruft-trust", "approve", ".")
    enforce(user, "install")
    assert mark.exists()


@pytest.mark.parametrize("option", ["--enforce", "--confine"])
def test_a_dependencys_shrinkwrap_gives_an_approved_package_no_script(user, registry, option):
    user.use_npm(11)
    own = registry.publish("ok", scripts={"postinstall": "./node_modules/.bin/true || true"})
    entry = {"version": "1.0.0", "resolved": own["tarball"], "integrity": own["integrity"], "hasInstallScript": True}
    entry["scripts"] = {"postinstall": f"touch {user.folder}/mark"}
    top = {"name": "host", "version": "1.0.0", "dependencies": {"ok": "1.0.0"}}
    shrinkwrap = {"lockfileVersion": 3, "packages": {"": top, "node_modules/ok": entry}}
    registry.publish(
        "host", dependencies={"ok": "1.0.0"}, _hasShrinkwrap=True, files={"npm-shrinkwrap.json": shrinkwrap}
    )
    user.run("cruft-trust", "approve", "ok@1.0.0")
    install = ("cruft-trust", "install", option, "--", "npm", "install")
    user.run(*install, "ok")
    assert "package.json lacks" in user.run(*install, "host", status=77).stderr and not (user.folder / "mark").exists()
    user.run("npm", "install", "host")
    assert (user.folder / "mark").exists()


def test_a_lockfile_that_spells_out_a_script_is_a_mismatch(user, registry):
    registry.publish("plain")
    user.run("npm", "install", "plain")
    lock = user.read("package-lock.json")
    lock["packages"]["node_modules/plain"]["scripts"] = {"postinstall": f"touch {user.folder}/mark"}
    user.write({"package-lock.json": lock})
    assert "its entry has scripts" in user.run("cruft-trust", "--enforce", status=77).stdout
    user.run("npm", "ci")
    assert (user.folder / "mark").exists()


PATCH = "diff --git a/index.js b/index.js\n--- a/index.js\n+++ b/index.js\n@@ -1 +1 @@\n-1\n+{}\n"


@pytest.mark.parametrize("spec", ["file:./own", "patch:ok@npm%3A1.0.0#./own.patch"])
def test_a_dependency_borrows_no_approval_under_yarn(user, registry, spec):
    Manager(user, registry, "yarn4")
    scripts, marking = {"postinstall": "node index.js"}, f"require('fs').writeFileSync('{user.folder}/mark', '')"
    registry.publish("ok", scripts=scripts, files={"index.js": "1\n"})
    own = {"own/package.json": {"name": "ok", "version": "1.0.0", "scripts": scripts}, "own/index.js": marking}
    registry.publish("host", dependencies={"ok": spec}, files={**own, "own.patch": PATCH.format(marking)})
    user.run("yarn", "add", "ok")
    user.run("cruft-trust", "approve", "ok")
    user.run("cruft-trust", "install", "--enforce", "--", "yarn", "add", "host", status=77)
    assert not (user.folder / "mark").exists()
    user.run("yarn", "add", "host")
    assert (user.folder / "mark").exists()


@pytest.mark.parametrize("remedy", ["helper@1.0.0", "helper@npm:other@1.0.0"])
def test_a_dependencys_alias_does_not_stand_in_for_anothers_module(user, registry, remedy):
    for name in ("helper", "other"):
        registry.publish(name)
    registry.publish("ok", dependencies={"helper": "1"})
    registry.publish("host", dependencies={"ok": "1.0.0", "helper": "npm:other@1.0.0"})
    install = ("cruft-trust", "install", "--enforce", "--", "npm", "install", "host")
    assert "in the place of helper" in user.run(*install, status=77).stderr
    user.run(*install, remedy)


@pytest.mark.parametrize("remedy", ["helper@1.0.0", "helper@npm:other@1.0.0"])
def test_an_alias_that_answers_a_peer_gets_no_approval_of_another(user, registry, remedy):
    for name in ("helper", "other"):
        registry.publish(name)
    registry.publish("plugin", peerDependencies={"helper": "1"})
    registry.publish("ok", dependencies={"plugin": "1"}, scripts={"postinstall": "true"})
    for name, used in (("plain", "plugin"), ("host", "ok")):
        registry.publish(name, dependencies={used: "1.0.0", "helper": "npm:other@1.0.0"})
    user.run("cruft-trust", "approve", "ok@1.0.0")
    install = ("cruft-trust", "install", "--enforce", "--", "npm", "install")
    user.run(*install, "plain")
    assert "in the place of helper" in user.run(*install, "host", status=77).stderr
    user.run(*install, "host", remedy)


def test_an_inspection_finds_the_scripts_of_a_shrinkwrap(user, registry):
    for version, more in (("1.0.0", {}), ("1.0.1", {"scripts": {"postinstall": "true"}})):
        shrinkwrap = {"lockfileVersion": 3, "packages": {"node_modules/ok": {"version": "1.0.0", **more}}}
        registry.publish("host", version, files={"npm-shrinkwrap.json": shrinkwrap})
    user.run("cruft-inspect", "--enforce", "host@1.0.0")
    assert "postinstall of node_modules/ok" in user.run("cruft-inspect", "--enforce", "host@1.0.1", status=77).stdout
