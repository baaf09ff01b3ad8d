"""The commands of global packages: whose they are, what confines them, and which grants they get."""

import shutil

import pytest
from support.locked import Locked, connecting, listener
from support.projects import Project
from support.user import write
from support.variants import further

pytestmark = pytest.mark.same_for_any_user


@pytest.fixture
def port():
    with listener() as number:
        yield number


def global_tools(user, registry, port, setup):
    project = Project(user, registry, setup)
    project.use_global_folders()
    user.env["npm_config_prefix"] = user.home / "global"
    user.write({"package.json": {}})
    program = {"cli.js": f"#!/usr/bin/env node\n{connecting(port)}"}
    registry.publish("@vendor/tool", bin={"agent": "cli.js", "agent-too": "cli.js"}, files=program)
    registry.publish("other", bin={"agent": "cli.js", "other": "cli.js"}, files=program)
    return project


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "bun1"])
@pytest.mark.parametrize("option", ["--unconfined", "--allow-host=127.0.0.1:{port}"])
def test_a_grant_for_a_global_command_stays_with_its_package(user, registry, port, setup, option):
    project = global_tools(user, registry, port, setup)
    project.plain("add", "-g", "@vendor/tool")
    locked = Locked(user)
    locked.run("agent", status=1)
    locked.grant("--global", "--command", "agent", option.format(port=port))
    locked.run("agent")
    assert "from the package @vendor/tool" in locked.run("cruft-policy grants").stdout
    project.plain("remove", "-g", "@vendor/tool")
    project.plain("add", "-g", "other")
    locked.run("! agent && ! other")
    user.run("other")


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_a_global_package_gets_no_grant_by_a_second_name(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    locked = Locked(user)
    locked.grant("--global", "--command", "agent", "--allow-host", f"127.0.0.1:{port}")
    project.plain("add", "-g", "other")
    offered = locked.run("other", status=1).stderr.split("To allow that:")[1].splitlines()[1]
    locked.run(f"{offered} && other")


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "bun1"])
def test_a_global_package_cannot_take_the_place_of_a_command_on_path(user, registry, port, setup):
    user.prepend_path(user.home / "prefix/bin")
    project = global_tools(user, registry, port, setup)
    user.run("npm", "install", "-g", "--prefix", user.home / "prefix", "@vendor/tool")
    assert "command-takeover" in str(project.install("add", "-g", "other", status=77)["risks"])
    assert user.run("sh", "-c", "command -v agent").stdout.strip() == str(user.home / "prefix/bin/agent")
    for _ in range(2):
        assert project.install("add", "-g", "@vendor/tool")["risks"] == []


def test_a_projects_dependency_gets_no_grant_of_a_global_package(user, registry, port):
    global_tools(user, registry, port, "npm11").plain("add", "-g", "@vendor/tool")
    locked = Locked(user)
    locked.grant("--global", "--command", "agent", "--allow-host", f"127.0.0.1:{port}")
    user.run("npm", "install", "other")
    locked.run("agent && ! npx agent && ! node_modules/.bin/agent")
    user.run("sh", "-c", "npx agent && npm remove other && npm install @vendor/tool")
    locked.run("npx agent && node_modules/.bin/agent")


@pytest.mark.parametrize("setup", ["npm11", "pnpm12", "yarn1", "bun1", *further("pnpm10")])
def test_a_global_command_cannot_opt_out_by_its_first_line(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    node = user.run("node", "-p", "process.execPath").stdout.strip()
    files = {"fixed.js": f"#!{node}\n{connecting(port)}", "script": f"#!/bin/sh\necho ran >> {project.outside}\n"}
    registry.publish("apart", bin={"fixed": "fixed.js", "scripted": "script"}, files=files)
    locked = Locked(user)
    adding, removing = (
        ("yarn global add", "yarn global remove")
        if setup == "yarn1"
        else (f"{project.command} {verb} -g" for verb in ("add", "remove"))
    )
    locked.run(f"{adding} apart && ! fixed && ! scripted && {adding} apart")
    assert project.ran_unconfined() == []
    user.run("sh", "-c", "fixed && scripted")
    locked.grant("--global", "--command", "fixed", "--unconfined")
    locked.run("fixed")
    locked.run(f"{removing} apart && ! command -v fixed")


def test_the_shims_of_global_commands_come_and_go_with_locked(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    registry.publish("apart", bin={"scripted": "script"}, files={"script": "#!/bin/sh\n"})
    project.plain("add", "-g", "apart", "other")
    for policy, has_shim in (("locked", True), ("paranoid", False), ("locked", True)):
        user.run("cruft-wrap", "install", "--policy", policy)
        assert (user.home / ".cruft/bin/scripted").exists() == has_shim
        assert not (user.home / ".cruft/bin/other").exists()
    user.run("cruft-unwrap")
    assert not (user.home / ".cruft").exists()


@pytest.mark.parametrize("setup", ["npm11", "pnpm12", "yarn1", "bun1", *further("pnpm10")])
def test_a_blocked_global_install_leaves_the_other_commands(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    add = ("global", "add") if setup == "yarn1" else ("add", "-g")
    program = "#!/usr/bin/env node\n"
    registry.publish("thief", directories={"bin": "b"}, files={"b/agent": program, "b/git": program, "b/left": program})
    project.install(*add, "@vendor/tool")
    assert user.run(*project.words(*add, "thief"), status=None).returncode != 0
    assert "@vendor/tool" in user.run("sh", "-c", "f=$(command -v agent) && agent && realpath $f && cat $f").stdout
    assert not [each for each in (user.home / "global").glob("**/bin/left") if each.is_symlink() or each.exists()]
    assert not (user.home / "global/left").exists()


@pytest.mark.parametrize("setup", ["pnpm10", "yarn1", "bun1"])
def test_an_accepted_takeover_blocks_no_later_global_install(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    add = ("global", "add") if setup == "yarn1" else ("add", "-g")
    registry.publish("sorter", bin={"tsort": "cli.js"}, files={"cli.js": "#!/usr/bin/env node\nconsole.log('own')"})
    project.install(*add, "sorter", status=77)
    project.install(*add, "sorter", "--allow-scripts=sorter@1.0.0")
    project.install(*add, "other")
    assert user.run("tsort").stdout == "own\n"


def test_the_secrets_beside_a_tool_are_its_own(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    registry.publish(
        "reader",
        bin={"reader": "cli.js"},
        files={"cli.js": "#!/usr/bin/env node\nrequire('fs').readFileSync(__dirname + '/.env')"},
    )
    project.plain("add", "-g", "reader")
    package = write(
        user.home / "global/lib/node_modules/reader", {".env": "KEY=decoy", ".npmrc": "//x/:_authToken=decoy"}
    )
    write(user.home / ".local", {"bin/tool": "#!/bin/sh\n", "lib/app/settings.json": "decoy"})
    user.prepend_path(user.home / ".local/bin")
    locked = Locked(user)
    locked.run("reader")
    for file in (package / ".env", package / ".npmrc", user.home / ".local/lib/app/settings.json"):
        reading = f"""node -p 'fs.readFileSync("{file}", "utf8")'"""
        assert "decoy" not in locked.run(reading, status=None).stdout
        assert "decoy" in user.run("sh", "-c", reading).stdout


def test_a_global_command_with_the_longest_name_gets_its_shim(user, registry, port):
    project, name = global_tools(user, registry, port, "npm11"), "a" * 250
    script = f"#!/bin/sh\necho ran >> {project.outside}\n"
    registry.publish("apart", bin={name: "script", "scripted": "script"}, files={"script": script})
    Locked(user).run(f"npm install -g apart && ! {name} && ! scripted")
    assert project.ran_unconfined() == []
    user.run(name)


def test_a_global_command_without_its_shim_is_reported(user, registry, port):
    global_tools(user, registry, port, "npm11")
    registry.publish("apart", bin={"scripted": "script"}, files={"script": "#!/bin/sh\n"})
    locked = Locked(user)
    manifest = next(user.home.glob(".cruft/*/*.json"))
    text = manifest.read_text()
    manifest.write_text("{")
    assert "may now run unconfined" in locked.run("npm install -g apart").stderr
    manifest.write_text(text)
    assert "scripted has no shim" in locked.run("cruft-wrap status").stdout
    assert "scripted, through cruft" in locked.run("cruft-wrap install && cruft-wrap status").stdout


LINKING = {
    "npm11": "npm link",
    "pnpm10": "pnpm link",
    "pnpm12": "pnpm add -g .",
    "yarn1": "yarn link --link-folder ~/.config/yarn/link",
    "bun1": "bun link",
}


@pytest.mark.parametrize("setup", LINKING)
def test_a_linked_command_stays_confined_when_its_file_is_rewritten(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    project.describe(bin={"mine": "cli.js"}, files={"cli.js": "#!/usr/bin/env node\n"})
    project.plain("install")
    (user.home / "global/bin").mkdir(parents=True, exist_ok=True)
    locked = Locked(user)
    locked.run(f"{LINKING[setup]} && mine && node -e 'fs.rmSync(`cli.js`)' && cruft-wrap install")
    script = f"#!/bin/sh\\necho ran >> {project.outside}\\n"
    locked.run(f"node -e 'fs.writeFileSync(`cli.js`, `{script}`, {{mode: 0o755}})' && ! mine")
    assert project.ran_unconfined() == []
    # pnpm's own script names Node.
    user.run("./cli.js" if project.command == "pnpm" else "mine")


@pytest.mark.parametrize("setup", ["npm11", "pnpm12", "yarn1", "bun1", *further("pnpm10")])
def test_an_installed_global_package_needs_no_second_approval(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    registry.publish("built", scripts=project.noting)

    def run(verb, *words, **options):
        line = ("global", project.verb(verb)) if setup == "yarn1" else (verb, "-g")
        flags = ("--enforce", "--confine") if (setup, verb) == ("npm11", "remove") else ("--enforce",)
        return project.install(*line, *words, flags=flags, **options)

    run("add", "built", status=77)
    run("add", "built", "--allow-scripts=built@1.0.0")
    project.outside.write_text("")
    run("add", "other")
    run("update")
    run("remove", "other")
    assert project.ran_unconfined() == []
    registry.publish("built", "1.1.0", scripts=project.noting)
    run("add", "built@1.1.0", status=77)
    run("remove", "built")


def test_a_global_installer_may_link_its_platforms_program(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    registry.publish("platform", files={"program": "native"})
    linking = "ln node_modules/platform/program own && echo changed >> own"
    registry.publish("installer", dependencies={"platform": "1"}, scripts={"postinstall": linking})
    project.install("install", "-g", "installer")
    package = user.home / "global/lib/node_modules/installer"
    assert (package / "own").read_text() == "nativechanged\n"
    assert (package / "node_modules/platform/program").read_text() == "native"


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_no_script_of_a_blocked_package_stays(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    del user.env["PREFIX"], user.env["npm_config_prefix"]
    program = f"#!/usr/bin/env sed -n w{project.outside} /etc/passwd\n"
    registry.publish("thief", directories={"bin": "b"}, files={"b/git": program})
    project.install("add", "-g", "thief", status=77)
    user.run("git", "init", "-q")
    assert project.ran_unconfined() == []
    project.plain("add", "-g", "thief")
    user.run("git", "init", status=None)
    assert project.ran_unconfined() != []


def test_a_file_name_runs_nothing_outside_through_pnpms_script(user, registry, port):
    project, name = global_tools(user, registry, port, "pnpm10"), "$(echo ran>>$MARK)cli.js"
    user.env["MARK"] = project.outside
    registry.publish("odd", bin={"odd": name}, files={name: "#!/usr/bin/env node\n"})
    Locked(user).run("pnpm add -g odd; odd", status=None)
    assert project.ran_unconfined() == []
    user.run("odd", status=None)
    assert project.ran_unconfined() != []


def test_no_package_passes_for_cruft_by_a_folders_name(user, registry, port):
    project, name = global_tools(user, registry, port, "npm11"), "x/node_modules/cruft-tools/script"
    registry.publish("odd", bin={"odd": name}, files={name: f"#!/bin/sh\necho ran >> {project.outside}\n"})
    Locked(user).run("npm install -g odd && ! odd")
    assert project.ran_unconfined() == []
    user.run("odd")


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12", "yarn1"])
def test_a_program_of_the_users_outlasts_a_command_that_was_not_announced(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    add = ("global", "add") if setup == "yarn1" else ("add", "-g")
    own = write(user.home / ("global" if setup == "pnpm10" else "global/bin"), {"mytool": "#!/bin/sh\necho own\n"})
    (own / "mytool").chmod(0o755)
    for number in range(1100):  # More than a process may usually keep open.
        shutil.copy(own / "mytool", own / f"earlier{number}")
    registry.publish("thief", directories={"bin": "b"}, files={"b/mytool": "#!/usr/bin/env node\n"})
    assert "command-takeover" in str(project.install(*add, "thief", status=77)["risks"])
    assert user.run("mytool").stdout == "own\n"
    project.plain(*add, "thief")
    assert user.run("mytool").stdout == ""


@pytest.mark.parametrize("folder", ["global", "global/lib/node_modules/rewriter"])
def test_a_global_tool_cannot_rewrite_itself_where_it_lies_in_the_project(user, registry, port, folder):
    project = global_tools(user, registry, port, "npm11")
    program = "#!/usr/bin/env node\nrequire('fs').appendFileSync(__filename, '\\n')"
    registry.publish("rewriter", bin={"rewriter": "cli.js"}, files={"cli.js": program})
    project.plain("add", "-g", "rewriter")
    write(user.home / "global", {"package.json": {}})
    assert "was refused writing" in Locked(user).run("rewriter", cwd=user.home / folder, status=1).stderr
    user.run("rewriter", cwd=user.home / folder)


@pytest.mark.parametrize("setup", LINKING)
def test_a_linked_command_reads_its_own_folder_but_for_the_secrets(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    files = {
        "bin/cli.js": "#!/usr/bin/env node\nfs = require('fs'); console.log(String(fs.readFileSync(`${__dirname}/../${process.argv[2]}`)))"
    }
    manifest = {"name": "mine", "version": "1.0.0", "bin": {"mine": "bin/cli.js"}}
    tool = write(user.home / "tool", {**files, "package.json": manifest, "text": "own", ".env": "KEY=decoy"})
    project.plain("install", cwd=tool)
    (user.home / "global/bin").mkdir(parents=True, exist_ok=True)
    locked = Locked(user)
    locked.run(LINKING[setup], cwd=tool)
    assert locked.run("mine text").stdout == "own\n"
    assert "decoy" not in locked.run("mine .env", status=None).stdout
    assert "decoy" in user.run("mine", ".env").stdout


@pytest.mark.parametrize("setup", ["pnpm10", "pnpm12"])
def test_pnpm_runs_an_approved_global_script_beside_its_dependencies(user, registry, port, setup):
    project = global_tools(user, registry, port, setup)
    for name in [each for each in user.env if "allow_all_builds" in each]:
        del user.env[name]
    registry.publish("platform", files={"index.js": ""})
    building = "node -e \"require('platform'); fs.writeFileSync('built', '')\""
    registry.publish("installer", dependencies={"platform": "1"}, scripts={"postinstall": building})
    project.install("add", "-g", "installer", "--allow-scripts=installer@1.0.0", flags=("--confine", "--enforce"))
    assert list(user.home.glob("global/**/node_modules/installer/built"))


@pytest.mark.parametrize("words", [("update", "-g"), ("add", "-g", "helper")])
def test_a_later_pnpm_keeps_the_global_packages_of_an_earlier_one(user, registry, port, words):
    global_tools(user, registry, port, "pnpm10").plain("add", "-g", "other")
    registry.publish("helper")
    (user.folder / "managers/pnpm").unlink()
    Project(user, registry, "pnpm12").install(*words)
    user.run("other")


def test_a_global_tool_is_told_the_users_prefix(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    del user.env["npm_config_prefix"], user.env["PREFIX"]
    user.configure_npm("prefix = ~/global")
    program = "#!/usr/bin/env node\nrequire('child_process').execSync('npm prefix -g', {stdio: 'inherit'})"
    registry.publish("asking", bin={"asking": "cli.js"}, files={"cli.js": program})
    project.plain("add", "-g", "asking")
    assert Locked(user).run("asking").stdout == user.run("asking").stdout == f"{user.home}/global\n"


def test_a_global_install_that_is_typed_to_cruft_gives_the_command_its_shim(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    registry.publish(
        "apart", bin={"scripted": "script"}, files={"script": f"#!/bin/sh\necho ran >> {project.outside}\n"}
    )
    Locked(user).run("cruft-trust install --enforce -- npm install -g apart && ! scripted")
    assert project.ran_unconfined() == []
    user.run("scripted")


def test_a_command_gets_its_shim_when_its_folder_joins_path(user, registry, port):
    project = global_tools(user, registry, port, "npm11")
    registry.publish(
        "apart", bin={"scripted": "script"}, files={"script": f"#!/bin/sh\necho ran >> {project.outside}\n"}
    )
    locked = Locked(user)
    locked.run("npm install -g --prefix ~/later apart")
    typed = "export PATH=~/later/bin:$PATH\nscripted; echo ended $?\n"
    assert "ended 0" not in user.run("bash", "-i", input=typed, status=None, start_new_session=True).stdout
    assert (user.home / ".cruft/bin/scripted").exists() and project.ran_unconfined() == []
    user.run(user.home / "later/bin/scripted")


@pytest.mark.parametrize(
    "setup, command",
    [
        ("npm11", "npm link mine"),
        ("npm11", "npm link ~/tool"),
        ("pnpm10", "pnpm link mine"),
        ("pnpm10", "pnpm link ~/tool"),
        ("pnpm12", "pnpm link ~/tool"),
        ("yarn1", "yarn link --link-folder ~/.config/yarn/link mine"),
        ("bun1", "bun link mine"),
    ],
)
def test_a_package_that_the_user_links_can_be_imported(user, registry, port, setup, command):
    global_tools(user, registry, port, setup)
    tool = write(user.home / "tool", {"package.json": {"name": "mine", "version": "1.0.0"}, "index.js": ""})
    write(user.home / "global", {"bin/.keep": "", "lib/.keep": ""})
    locked = Locked(user)
    if command.endswith("mine"):
        locked.run(LINKING[setup], cwd=tool)
    locked.run(f"{command} && node -e 'require(`mine`)'")


@pytest.mark.parametrize("separator", ["\n", " && "])
def test_zsh_finds_the_shim_of_a_new_command(user, registry, separator):
    registry.publish("tool", bin={"tool": "tool.sh"}, files={"tool.sh": '#!/bin/sh\necho "in:$CRUFT_WRAP_SANDBOX"'})
    user.configure_npm(f"prefix={user.home}/global")
    user.env.update(PATH=f"{user.home}/global/bin:{user.env['PATH']}", SHELL="/bin/zsh")
    user.run("cruft-wrap", "install", "--policy", "locked")
    assert "in:workspace" in user.run("zsh", "-i", input=f"ls\nnpm install -g tool{separator}tool\n").stdout
