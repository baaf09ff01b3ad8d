"""A manager builds and packs a git dependency with the user's rights. The dependency gets no file of the user's by that."""

import os
import shutil

import pytest
from support.projects import Project
from support.servers import advisory
from support.user import write
from support.variants import further

pytestmark = pytest.mark.same_for_any_user

DECOY = "decoy-of-the-user"
TAKING = {"prepare": "grep -Rh --exclude=package.json decoy-of- node_modules > built.js; true"}


def private_package(user):
    files = {"secret.txt": DECOY, "package.json": {"name": "own", "version": "1.0.0"}}
    user.git_repository(os.path.relpath(user.home / "private", user.folder), files)
    user.run("tar", "-czf", user.home / "private.tgz", "--exclude=.git", "-C", user.home, "private")
    return user.home / "private"


def depend_on(project, manifest, files=None, links=None):
    for name, target in (links or {}).items():
        link = project.user.folder / "tool.git" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    spec = project.git_dependency({"package.json": {"name": "tool", "version": "1.0.0", **manifest}, **(files or {})})
    built = ["tool", f"tool@{spec}"]
    project.describe(built=built, dependencies={"tool": spec}, allowScripts={spec: True})


def has_decoy(user):
    return user.run("grep", "-rq", DECOY, "node_modules", status=None).returncode == 0


def leaks_only_unconfined(project):
    """Gives how the confined install has ended."""
    user = project.user
    result = user.run(*project.words("install"), status=None)
    assert not has_decoy(user)
    project.uninstall()
    project.lockfile.unlink(missing_ok=True)
    for cache in (user.folder / "yarn-cache", *user.home.glob(".npm/"), *user.home.glob(".local/share/pnpm/store")):
        shutil.rmtree(cache, ignore_errors=True)
    project.plain("install")
    assert has_decoy(user)
    return result


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm10exe"])
@pytest.mark.parametrize("links", [{"l": "{private}"}, {"l": "a/up/" + "../" * 30 + "{private}", "a/up": ".."}])
def test_nothing_is_packed_through_a_committed_link(user, registry, setup, links):
    project, private = Project(user, registry, setup), private_package(user)
    links = {name: target.format(private=private) for name, target in links.items()}
    depend_on(project, {"main": "l/secret.txt", "files": ["l/secret.txt"]}, links=links)
    assert leaks_only_unconfined(project).returncode == 0


@pytest.mark.parametrize("setup", ["npm10", "npm12", "pnpm10"])
def test_nothing_is_bundled_through_a_committed_link(user, registry, setup):
    project = Project(user, registry, setup)
    manifest = {"bundleDependencies": ["own"], "optionalDependencies": {"own": "*"}}
    depend_on(project, manifest, links={"node_modules/own": private_package(user)})
    leaks_only_unconfined(project)


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm10exe"])
@pytest.mark.parametrize("entry", ["../../../../beside/secret.txt", "{..,x}/../../../beside/secret.txt"])
def test_nothing_is_packed_from_above_the_clone(user, registry, setup, entry):
    project = Project(user, registry, setup)
    write(user.home, {".local/share/pnpm/beside/secret.txt": DECOY})
    depend_on(project, {"files": [entry]})
    result = leaks_only_unconfined(project)
    assert result.returncode == 77 and "../beside/secret.txt" in result.stderr


SOURCES = {"folder": "file:{0}", "archive": "file:{0}.tgz", "repository": "git+file://{0}"}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("setup", ["npm12", "yarn1", *further("npm10")])
def test_its_build_gets_no_package_of_this_machine(user, registry, setup, source):
    project = Project(user, registry, setup)
    registry.publish("middle", dependencies={"own": SOURCES[source].format(private_package(user))})
    wanted = {"middle": "1"} if source == "repository" else {"own": SOURCES[source].format(user.home / "private")}
    depend_on(project, {"devDependencies": wanted, "scripts": TAKING})
    result = leaks_only_unconfined(project)
    assert result.returncode == 77 and "outside its clone" in result.stderr


@pytest.mark.parametrize(
    "setup, source", [*(("npm12", each) for each in SOURCES), ("yarn1", "folder"), ("yarn1", "repository")]
)
def test_a_grant_opens_a_package_of_this_machine_to_its_build(user, registry, setup, source):
    project, private = Project(user, registry, setup), private_package(user)
    depend_on(project, {"devDependencies": {"own": SOURCES[source].format(private)}, "scripts": {"prepare": "true"}})
    user.run(*project.words("install"), status=77)
    user.run("cruft-policy", "grant", "--allow-read", f"{private}.tgz" if source == "archive" else private)
    project.install("install")


@pytest.mark.parametrize("setup", ["npm10", "npm12", "pnpm10", "yarn1"])
def test_an_honest_build_keeps_its_links_and_packages(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("compiler", bin={"compile": "c.js"}, files={"c.js": "#!/usr/bin/env node\n"})
    registry.publish("archived", files={"index.js": ""})
    wanted = {"compiler": "1", "inner": "file:./inner", "archived": f"{registry.url}/archived/-/archived-1.0.0.tgz"}
    build = "compile && cat sub/near node_modules/inner/text node_modules/archived/index.js > built.txt"
    files = {"inner/package.json": {"name": "inner", "version": "1.0.0"}, "inner/text": "text\n"}
    links = {"sub/near": "../inner/text", "fixture": "/etc/hostname"}
    depend_on(project, {"devDependencies": wanted, "scripts": {"prepare": build}}, files, links)
    project.install("install")
    assert (project.folder_of("tool") / "built.txt").read_text() == "text\ntext\n"


@pytest.mark.parametrize("setup", ["npm12", "yarn1"])
def test_an_early_script_hides_no_malware_that_its_build_needs(user, registry, setup):
    project = Project(user, registry, setup)
    registry.publish("compiler")
    user.advise(advisory("MAL-2026-1", "compiler", "1.0.0"))
    depend_on(project, {"devDependencies": {"compiler": "1"}, "scripts": {"preinstall": "true", "prepare": "true"}})
    assert "its build needs compiler@1.0.0" in str(project.install("install", status=77)["risks"])


def test_npms_git_does_not_obey_what_a_script_wrote_in_the_clone(user, registry):
    project = Project(user, registry, "npm12")
    user.git_repository("inner.git", {"package.json": {"name": "inner", "version": "1.0.0"}})
    user.run("git", "config", "--global", f"url.file://{user.folder}/.insteadOf", "https://git.example/")
    helper = f"#!/bin/sh\necho planted >> {project.outside}\nexec git $1 {user.folder}/inner.git\n"
    planting = (
        'git config protocol.ext.allow always; git config "url.ext::$PWD/helper %s .insteadOf" https://git.example/i'
    )
    manifest = {
        "scripts": {"preinstall": f"{planting}; true"},
        "devDependencies": {"inner": "git+https://git.example/inner.git"},
    }
    depend_on(project, manifest, {"helper": helper})
    project.install("install")
    assert project.ran_unconfined() == []
    project.uninstall()
    shutil.rmtree(user.home / ".npm")
    project.plain("install")
    assert "planted" in project.ran_unconfined()
