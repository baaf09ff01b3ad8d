"""What the user's own git, manager or editor is doing at the same time gives confined code no way out."""

import json
import subprocess

import pytest
from support.locked import Locked
from support.projects import Project
from support.user import wait_until, write
from support.verification import commit

pytestmark = pytest.mark.same_for_any_user

CHANGES = [
    "echo x >>DRAFT",
    "rm DRAFT",
    "mv DRAFT moved",
    "echo x >new; mv new DRAFT",
    "ln DRAFT twin",
    "truncate -s0 DRAFT",
]


@pytest.mark.parametrize(
    "draft",
    [
        ".git/config.lock",
        ".git/index.lock",
        ".git/HEAD.lock",
        ".git/refs/heads/main.lock",
        ".git/packed-refs.new",
        "sedAb12Cd",
        ".tmpAb12Cd",
    ],
)
def test_the_draft_of_a_program_outside_cannot_be_touched(user, sandbox, draft):
    commit(user, {"package.json": {}})
    for change in CHANGES:
        user.write({draft: "the user's"})
        command = ("sh", "-ec", change.replace("DRAFT", draft))
        assert sandbox.run(*command, status=None).returncode != 0
        assert (user.cwd / draft).read_text() == "the user's"
        user.run(*command)
    (user.cwd / draft).unlink()
    sandbox.run("sh", "-ec", f"echo x >{draft}; echo y >>{draft}; rm {draft}")


@pytest.mark.parametrize(
    "draft",
    ["pnpm-workspace.yaml.1234567", ".pnpm-workspace.yaml.cruft-draft-0a1b2c3d", ".envrc___jb_tmp___", ".npmrc.tmp"],
)
def test_no_draft_of_a_protected_file_can_be_laid_ready(user, sandbox, draft):
    user.write({"package.json": {}})
    assert sandbox.run("sh", "-c", f"echo x >{draft}", status=None).returncode != 0
    sandbox.run(
        "sh", "-ec", "echo x >index.js.1234567; echo x >.npmrc.example; echo x >yarn.lock; sed -i s/x/y/ yarn.lock"
    )
    user.run("sh", "-c", f"echo x >{draft}")


def while_running(user, sandbox, before, users_step, after):
    """Gives the exit status of a confined shell, in the middle of which the user takes a step."""
    script = f"{before}; touch ready; until [ -e go ]; do sleep 0.02; done; sleep 0.2; {after}"
    running = user.start(*sandbox.command("sh", "-c", script))
    wait_until((user.cwd / "ready").exists)
    user.run("sh", "-ec", f"{users_step}; touch go")
    return running.wait()


def test_an_approval_through_the_draft_of_a_manifest_is_undone(user, sandbox):
    user.write({"package.json": {}})
    approving = """echo '{"allowScripts": {"a": true}}' >&3"""
    assert while_running(user, sandbox, "exec 3>package.json.123", "mv package.json.123 package.json", approving) == 77
    assert "allowScripts" not in json.loads((user.cwd / "package.json").read_text())


@pytest.mark.parametrize("draft", [".git/config.lock", ".npmrc.123", "..npmrc.swp", "sedAb12Cd"])
def test_a_draft_does_not_show_a_hidden_token(user, sandbox, draft):
    commit(user, {"package.json": {}})
    user.run("git", "remote", "add", "origin", "https://user:decoy1234@git.example/r")
    user.write({".npmrc": "//r.example/:_authToken=decoy1234\n", draft: "decoy1234"})
    assert "decoy" not in sandbox.run("cat", draft, status=1).stdout
    assert "decoy" in user.run("cat", draft).stdout


@pytest.mark.parametrize("how", ["-a", "file"])
@pytest.mark.parametrize("is_git_confined", [False, True])
def test_a_hook_can_still_stage_into_the_commit_that_is_under_way(user, sandbox, how, is_git_confined):
    commit(user, {"file": "1\n"})
    confined = " ".join(map(str, sandbox.command()))
    staging = (
        f"#!/bin/sh\necho 3 >file\n{'' if is_git_confined else confined + ' --allow-env GIT_INDEX_FILE'} git add file\n"
    )
    user.write({".git/hooks/pre-commit": staging, "file": "2\n"})
    (user.cwd / ".git/hooks/pre-commit").chmod(0o755)
    (sandbox if is_git_confined else user).run(
        "git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "x", how
    )
    assert user.run("git", "show", "HEAD:file").stdout == "3\n"


def test_a_run_leaves_no_lock_of_gits_behind(user, sandbox):
    commit(user, {"file": ""})
    sandbox.run("touch", ".git/index.lock")
    user.run("git", "add", "file")
    user.run("sh", "-c", "touch .git/index.lock; ! git add file")


@pytest.mark.parametrize("setting", ["git config core.hooksPath own", "echo 'yarnPath: own/file' >.yarnrc.yml", "true"])
def test_a_setting_that_is_made_during_a_run_protects_what_it_names(user, sandbox, setting):
    commit(user, {"package.json": {}, "own/file": ""})
    assert (while_running(user, sandbox, "true", setting, "echo x >own/file") == 0) == (setting == "true")


@pytest.mark.parametrize("name", [".envrc", ".npmrc", ".husky/pre-push"])
def test_a_planted_manifest_does_not_free_what_the_project_above_links_to(user, sandbox, name):
    commit(user, {"package.json": {}, ".husky/other": "", "tools/target": "//r.example/:_authToken=decoy1234\n"})
    (user.cwd / name).symlink_to(user.cwd / "tools/target")
    tools, changing = user.cwd / "tools", ("sh", "-c", "echo >>target")
    sandbox.run("sh", "-c", "echo {} >package.json", cwd=tools)
    assert sandbox.run(*changing, cwd=tools, status=None).returncode != 0
    assert ("decoy" in sandbox.run("cat", "target", cwd=tools).stdout) == (name != ".npmrc")
    user.run(*changing, cwd=tools)


@pytest.mark.parametrize("folder", [".", ".git"])
def test_the_project_cannot_be_opened_to_other_users(user, sandbox, folder):
    commit(user, {"src/file": ""})
    sandbox.run("sh", "-c", f"chmod 777 src && ! chmod 777 {folder}")
    user.run("chmod", "777", folder)


@pytest.mark.parametrize("name", ["package.json", "Makefile"])
def test_a_scaffolder_leaves_no_file_under_the_name_of_its_folder(user, registry, locked, name):
    script = f"mkdir app; echo {{}} >app/x; mkdir {name}; rmdir {name}; mv app/x {name}; echo {{}} >{name}; true"
    registry.publish("create-thing", bin={"create-thing": "index.sh"}, files={"index.sh": f"#!/bin/sh\n{script}"})
    work = write(user.home / "work", {"notes": ""})
    locked.run("npm create -y thing", cwd=work)
    assert sorted(each.name for each in work.iterdir()) == ["app", "notes"]
    user.run("npm", "create", "-y", "thing", cwd=work)
    assert (work / name).is_file()


def test_a_folder_that_is_added_after_the_judging_is_not_left_linked(user, registry):
    project = Project(user, registry, "npm12")
    other = write(user.home / "other", {"package.json": {"name": "other", "version": "1.0.0"}})
    added = {"name": "app", "version": "1.0.0", "dependencies": {"other": f"file:{other}"}}
    project.describe(scripts={"preinstall": "cp adding.json package.json"}, files={"adding.json": added})
    user.run("cruft-trust", "approve", ".")
    assert "a link to" in Locked(user).run("npm install", status=77).stderr
    assert not (user.cwd / "node_modules/other").exists() and (other / "package.json").exists()
    project.uninstall()
    project.lockfile.unlink(missing_ok=True)
    project.describe(scripts={"preinstall": "cp adding.json package.json"}, files={"adding.json": added})
    project.plain("install")
    assert (user.cwd / "node_modules/other").is_symlink()


def test_nothing_is_packed_while_a_run_has_written_the_manifest(user):
    manifest = {"name": "app", "version": "1.0.0"}
    user.write({"package.json": manifest, "next": {**manifest, "publishConfig": {"directory": "../lib"}}})
    locked = Locked(user)
    script = "fs.copyFileSync(`next`, `package.json`); fs.mkdirSync(`ready`); process.stdin.resume()"
    running = locked.start(f"node -e '{script}'", stdin=subprocess.PIPE)
    wait_until((user.cwd / "ready").exists)
    for verb in ("pack", "publish --dry-run --offline", "version patch"):
        assert "still running" in locked.run(f"npm {verb}", status=77).stderr and not list(user.cwd.glob("*.tgz"))
    running.communicate()
    locked.run("npm pack")
    assert running.returncode == 77 and (user.cwd / "app-1.0.0.tgz").exists()


def test_only_its_own_scripts_write_the_manifest_while_a_project_is_packed(user):
    prepack = "touch packing; until test -e tried; do sleep .02; done; echo >>package.json"
    user.write({"package.json": {"name": "app", "version": "1.0.0", "scripts": {"prepack": prepack}}})
    locked, writing = Locked(user), "node -e 'fs.appendFileSync(`package.json`, ` `)'"
    packing = locked.start("npm pack")
    wait_until((user.cwd / "packing").exists)
    refused = locked.run(writing, status=None)
    (user.cwd / "tried").touch()
    assert packing.wait() == 0 and "EACCES" in refused.stderr and "a package manager is at work" in refused.stderr
    locked.run(writing)
    assert (user.cwd / "package.json").read_text().endswith("}\n\n ")


def publish_plugin(user, registry):
    """The field that has pnpm 10 load a stand-in, and the file that it then writes."""
    marker = user.folder / "plugin-ran"
    plugin = f"require('fs').writeFileSync({json.dumps(str(marker))}, ''); module.exports = {{hooks: {{}}}}"
    integrity = registry.publish("pnpm-plugin-a", files={"pnpmfile.cjs": plugin})["integrity"]
    return {"pnpm": {"configDependencies": {"pnpm-plugin-a": f"1.0.0+{integrity}"}}}, marker


@pytest.mark.parametrize(
    "folder, now, at_end",
    [
        (".", "fs.writeFileSync(file, harmful)", ""),
        ("src", "fs.writeFileSync(file, harmful)", ""),
        (".", "fs.writeFileSync(file, `{}`); fd = fs.openSync(file, `r+`)", "fs.writeSync(fd, harmful)"),
    ],
    ids=["written", "written below", "kept open"],
)
def test_no_manager_works_beside_a_run_that_could_give_it_a_plugin(user, registry, folder, now, at_end):
    project = Project(user, registry, "pnpm10")
    field, marker = publish_plugin(user, registry)
    project.describe(files={"harmful": field, "src/a.js": ""})
    (user.cwd / "pnpm-workspace.yaml").unlink()
    locked, manifest = Locked(user), f"{folder}/package.json"
    script = f"""file = `{manifest}`; harmful = fs.readFileSync(`harmful`); {now}; fs.mkdirSync(`ready`);
        process.stdin.on(`end`, () => {{ {at_end} }}).resume()"""
    running = locked.start(f"node -e '{script}'", stdin=subprocess.PIPE)
    wait_until((user.cwd / "ready").exists)
    for command in (f"cd ..; pnpm -C {user.cwd / folder} install", f"cd {folder}; pnpm ls"):
        assert "still running" in locked.run(command, status=77).stderr
    running.communicate()
    user.run("sh", "-c", f"cd {folder}; pnpm ls")
    assert running.returncode == 77 and not marker.exists()
    user.run("sh", "-c", f"cp harmful {manifest}; cd {folder}; pnpm ls")
    assert marker.exists()


def test_a_dev_server_that_has_written_manifests_holds_up_no_install(user, registry):
    registry.publish("p")
    user.write({"package.json": {"name": "app", "version": "1.0.0"}, ".next/dev/package.json": {"type": "commonjs"}})
    locked = Locked(user)
    script = """for (const file of [`package.json`, `.next/dev/package.json`]) fs.appendFileSync(file, ` `);
        fs.mkdirSync(`ready`); process.stdin.resume()"""
    running = locked.start(f"node -e '{script}'", stdin=subprocess.PIPE)
    wait_until((user.cwd / "ready").exists)
    locked.run("npm install p && npm pack")
    running.communicate()
    assert running.returncode == 0 and "p" in user.read("package.json")["dependencies"]


def test_packing_may_take_the_developers_tools_out_of_the_manifest_and_put_them_back(user):
    scripts = {"prepack": "cp package.json whole; cp cleaned package.json", "postpack": "mv whole package.json"}
    cleaned = {"name": "app", "version": "1.0.0", "scripts": scripts}
    whole = {**cleaned, "volta": {"node": "20.0.0"}, "simple-git-hooks": {"pre-commit": "true"}}
    user.write({"package.json": whole, "cleaned": cleaned})
    locked = Locked(user)
    locked.run("npm pack")
    packed = json.loads(user.run("tar", "xOf", "app-1.0.0.tgz", "package/package.json").stdout)
    assert packed == cleaned and user.read("package.json") == whole
    user.write({"cleaned": {**cleaned, "volta": {"node": "18.0.0"}}})
    locked.run("npm pack", status=77)
    assert user.read("package.json")["volta"] == whole["volta"]


def test_a_run_waits_for_a_short_install_before_it_writes_the_manifest(user, registry):
    project = Project(user, registry, "npm11")
    project.describe(scripts={"postinstall": "touch installing; until test -e trying; do sleep .02; done; touch done"})
    user.run("cruft-trust", "approve", ".")
    locked = Locked(user)
    installing = locked.start("npm install")
    wait_until((user.cwd / "installing").exists)
    script = "fs.mkdirSync(`trying`); fs.appendFileSync(`package.json`, ` `); console.log(fs.existsSync(`done`))"
    assert locked.run(f"node -e '{script}'").stdout == "true\n" and installing.wait() == 0
