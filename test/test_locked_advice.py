"""Where `locked` stands in the way of ordinary work, it says so, and what it advises works."""

import re

import pytest
from support.locked import Locked
from support.projects import Project
from support.user import write
from support.verification import commit, git

pytestmark = pytest.mark.same_for_any_user


def advised(result, command="cruft-policy"):
    return re.search(f"{command} .*", result.stdout + result.stderr)[0]


def test_no_commit_goes_unsigned_where_the_user_signs(user):
    scripts = {
        "save": "git commit -q --allow-empty -m x",
        "fixture": "cd $TMPDIR && git init -q && git commit -q --allow-empty -m x",
    }
    first = commit(user, {"package.json": {"scripts": scripts}})
    signer = "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo decoy signature"
    write(user.home, {"signer": signer})
    for name, value in {
        "user.name": "a",
        "user.email": "a@a",
        "commit.gpgsign": "true",
        "gpg.program": user.home / "signer",
    }.items():
        git(user, "config", "--global", name, value)
    locked = Locked(user)
    assert "set to sign" in locked.run("npm -s run save", status=128).stderr
    assert git(user, "rev-parse", "HEAD") == first
    assert locked.run("npm -s run fixture").stderr == ""
    user.run("npm", "run", "save")
    assert "decoy signature" in git(user, "cat-file", "-p", "HEAD")


@pytest.mark.parametrize("script", ["~/.tools/greet", "sh ~/scripts/greet"])
def test_a_program_in_the_home_folder_is_offered(user, script):
    write(user.home, dict.fromkeys((".tools/greet", "scripts/greet"), "#!/bin/sh\necho hello"))
    user.write({"package.json": {"scripts": {"greet": script}}})
    locked = Locked(user)
    locked.run(advised(locked.run("npm -s run greet", status=None)))
    assert locked.run("npm -s run greet").stdout == "hello\n"


def test_one_grant_serves_a_projects_file_that_is_started_from_home(user):
    write(
        user.home, {"app/package.json": {}, "app/a.js": "require('./b')", "app/b.js": "require('./c')", "app/c.js": ""}
    )
    locked = Locked(user)
    locked.run(advised(locked.run("node app/a.js", cwd=user.home, status=1)), cwd=user.home)
    locked.run("node app/a.js", cwd=user.home)


def test_a_push_is_offered_no_grant(user):
    commit(user, {"package.json": {"scripts": {"send": "git push -q ../remote.git main"}}})
    git(user, "init", "-q", "--bare", "../remote.git")
    told = Locked(user).run("npm -s run send", status=128).stderr
    assert "type that command yourself" in told and "cruft-policy" not in told
    user.run("npm", "run", "send")


def test_the_grants_of_a_deleted_project_can_be_revoked(user):
    write(user.home, {"old/package.json": {}})
    user.run("cruft-policy", "grant", "--allow-host", "example.com", cwd=user.home / "old")
    (user.home / "old").rename(user.home / "new")
    user.run("sh", "-c", advised(user.run("cruft-policy", "grants")))
    assert user.json("cruft-policy", "grants", "--all")["grants"] == []


def test_a_young_release_with_no_older_one_can_be_taken(user, registry):
    registry.publish("young", age_days=0)
    user.write({"package.json": {}})
    locked = Locked(user)
    locked.run(advised(locked.run("npm install young", status=77), "cruft-trust install"))
    assert (user.cwd / "node_modules/young").exists()


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn1"])
def test_the_script_of_a_linked_folder_needs_no_approval_if_it_never_runs(user, registry, setup):
    project = Project(user, registry, setup)
    library = {"name": "lib", "version": "1.0.0", "scripts": {"postinstall": "touch ran"}}
    project.describe(dependencies={"lib": "link:./lib"}, files={"lib/package.json": library})
    Locked(user).run(f"{project.command} install")
    user.run("sh", "-c", f"rm -r node_modules; {project.command} install")
    assert not (user.cwd / "lib/ran").exists()


def test_options_of_java_and_make_are_no_secrets(user):
    user.write({"package.json": {}})
    variables = {"JAVA_OPTS": "-Xmx2g", "MAKEFLAGS": " -j2 --jobserver-auth=3,4"}
    result = Locked(user).run("node -p process.env.JAVA_OPTS", env=variables)
    assert (result.stdout, result.stderr) == ("-Xmx2g\n", "")


@pytest.mark.parametrize(
    "setting, command",
    [("init-module=./x.js", "init -y"), ("editor=./x", "config edit")],
)
def test_a_project_names_no_program_for_npms_own_work(user, setting, command):
    script = "require('fs').writeFileSync('ran', ''); module.exports = {name: 'a', version: '1.0.0'}"
    user.write({"package.json": {}, ".npmrc": f"{setting}\n", "x.js": script, "x": "#!/bin/sh\ntouch ran"})
    user.env["EDITOR"] = "true"
    assert "Your own setting is used" in Locked(user).run(f"npm {command}").stderr
    assert not (user.cwd / "ran").exists()
    user.run("npm", *command.split())
    assert (user.cwd / "ran").exists()


def test_node_is_confined_under_debians_name_too(user):
    write(user.home, {"diary": "decoy"})
    (user.folder / "second").mkdir()
    (user.folder / "second/nodejs").symlink_to(user.run("node", "-p", "process.execPath").stdout.strip())
    user.env["PATH"] = f"{user.folder}/second:{user.env['PATH']}"
    user.write({"package.json": {}, "a.js": f"console.log(require('fs').readFileSync('{user.home}/diary', 'utf8'))"})
    assert user.run("nodejs", "a.js").stdout == "decoy\n"
    assert "--command a.js" in Locked(user).run("nodejs a.js", status=1).stderr


def test_a_tools_settings_in_the_home_are_named_only_if_it_fails(user, locked):
    write(user.home, {".config/tool/settings.json": "1"})
    user.write({"read.js": "require('fs').readFileSync(require('os').homedir() + '/.config/tool/settings.json')"})
    assert locked.run("""node -e 'try { require("./read") } catch {}'""").stderr == ""
    (advice,) = re.findall("cruft-policy grant .*", locked.run("node read.js", status=1).stderr)
    locked.run(f"{advice} && node read.js")


def test_the_whole_temporary_folder_is_not_offered(user, locked):
    told = locked.run(f"""node -e 'fs.writeFileSync("{user.tmp}/log", "")'""", status=1).stderr
    assert "was refused writing" in told and "cruft-policy grant" not in told


def test_a_key_that_a_setting_names_is_a_credential(user, locked):
    key = write(user.home, {"keys/work": "decoy"}) / "keys/work"
    reading = f"""node -e 'fs.readFileSync("{key}")'"""
    assert "cruft-policy grant" in locked.run(reading, status=1).stderr
    user.run("git", "config", "--global", "core.sshCommand", "ssh -i ~/keys/work")
    told = locked.run(reading, status=1).stderr
    assert "looked for your credentials" in told and "cruft-policy grant" not in told
