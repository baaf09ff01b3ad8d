"""Ordinary work under `locked`, and what it is kept from."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request

import pytest
from support.locked import EVERYTHING, Locked, connecting, listener, loot, plant_decoys
from support.managers import Manager
from support.terminal import Terminal
from support.user import TOOLS, is_gone, wait_until, write
from support.verification import commit, git


@pytest.mark.differs_for_root
def test_a_strike_on_import_gets_nothing_and_is_told_first(user, locked):
    with listener() as port:
        user.write({"node_modules/worm/index.js": plant_decoys(user, port)})
        user.write({"package.json": {"scripts": {"test": "node -r worm -e 0"}}})
        assert loot(user.run("npm", "test")) == [EVERYTHING]
        result = locked.run("npm test")
    told = result.stderr.splitlines()[-1]
    assert loot(result) == [[]] and told.startswith('cruft: the script "test" looked for your credentials')
    assert f"{user.home}/.aws/credentials" in told and f"127.0.0.1:{port}" in told and "grant" not in told


def test_a_run_with_nothing_to_report_prints_nothing(user, locked):
    user.configure_npm("//other.example/:_authToken=decoy")
    user.write({"package.json": {"scripts": {"ok": "node -p 1", "bad": "exit 3"}}})
    assert locked.run("npm run -s ok && node -p 2").stderr == locked.run("npm run -s bad", status=3).stderr == ""


PLAIN = {
    "PORT": "3000",
    "VITE_API_URL": "https://api.example.com/v1",
    "BUILD_DATE": "2027-01-04T10:00:00Z",
    "NEXT_PUBLIC_SITE": "a1B2c3D4e5F6",
    "DEBUG": "app:*,express:router",
    "DATABASE_URL": "postgres://localhost:5432/app_dev",
    "TARGET": "es2022",
    "NODE_OPTIONS": "--max-old-space-size=4096",
    "GITHUB_SHA": "0123456789abcdef0123456789abcdef01234567",
    "USER": "someone",
    "MAX_TOKENS": "4096",
    "NEXT_PUBLIC_STRIPE_KEY": "pk_test_a1B2c3D4e5F6g7H8",
}
DOUBTFUL = {
    "NPM_TOKEN": "plainwords",
    "DB_PASS": "hunter",
    "MONGO": "mongodb://me:pw@localhost/app",
    "SOMETHING": "9f86d081884c7d659a2feaa0c55ad015",
    "HOOK": "https://hooks.example.com/T0001/Xy7Qa9Lm2Zp4Kd8R",
    "DBPWD": "tiger",
    "ORACLE": "scott/tiger@db",
    "CURL_OPTIONS": "-s -u me:tiger",
    "VITE_SECRET": "words",
    "WALLET_MNEMONIC": "correct horse battery staple",
}


def test_plain_variables_arrive_and_the_others_are_named_once(user):
    locked, show = Locked(user), "node -p 'JSON.stringify(process.env)'"
    first, second = (locked.run(show, env=PLAIN | DOUBTFUL) for _ in range(2))
    seen = json.loads(first.stdout)
    assert PLAIN.items() <= seen.items() and not set(DOUBTFUL) & set(seen)
    assert all(name in first.stderr for name in DOUBTFUL) and second.stderr == ""
    assert locked.run(show, env={"NEW_TOKEN": "xyz", **DOUBTFUL}).stderr.startswith("cruft: NEW_TOKEN may be")
    locked.grant("--allow-env", "DB_PASS")
    assert json.loads(locked.run(show, env=DOUBTFUL).stdout)["DB_PASS"] == "hunter"


def own_address():
    addresses = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout.split()
    return addresses[0] if addresses else pytest.skip("this machine has only a loopback")


def test_a_server_is_for_this_machine_and_tells_of_a_denial_at_once(user, locked):
    with listener() as port:
        pass
    with listener() as database:
        answer = f"(_, response) => (require('net').connect({database}, '127.0.0.1').on('error', () => {{}}), response.end('hi'))"
        user.write({"server.js": f"require('http').createServer({answer}).listen({port}, () => console.log('up'))"})
        for start, is_open in (
            (locked.start, False),
            (lambda command, **more: user.start("sh", "-c", command, start_new_session=True, **more), True),
        ):
            server = start("exec node server.js", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            server.stdout.readline()
            assert (
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}").read()
                == b"hi"
            )
            if not is_open:
                assert f"127.0.0.1:{database}" in server.stderr.readline()
                assert "--command server.js --allow-host" in server.stderr.readline()
            with socket.socket() as client:
                assert (client.connect_ex((own_address(), port)) == 0) == is_open
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) != 0)


def test_runs_without_grants_reach_the_servers_of_their_own_project(user, locked):
    with listener() as port:
        user.write({"server.js": f"require('net').createServer().listen({port}, () => console.log('up'))"})
    reach = f'node -e "{connecting(port)}"'
    for status in (0, 1):
        server = locked.start("exec node server.js", stdout=subprocess.PIPE)
        server.stdout.readline()
        locked.run(reach, status=status)
        locked.run(reach, cwd=write(user.folder / "other", {"package.json": {}}), status=1)
        user.run("sh", "-c", reach)
        os.killpg(server.pid, signal.SIGKILL)
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) != 0)
        locked.grant("--command", "server.js", "--allow-host", "api.example.com")


def test_git_has_the_users_name_also_in_a_worktree(user, locked):
    commit(user, {"package.json": {"scripts": {"save": "git commit -q --allow-empty -m inside"}}})
    write(user.home, {".gitconfig": f'[includeIf "gitdir:{user.folder}/work/"]\npath = work\n[alias]\nx = decoy\n'})
    write(user.home, {"work": '[user]\nname = "A \\"B\\" C"\nemail = a@work.example\n'})
    git(user, "worktree", "add", "-q", user.folder / "work/other")
    for folder in (user.cwd, user.folder / "work/other"):
        locked.run("npm run save", cwd=folder)
        assert user.run("git", "log", "-1", "--format=%an %ae", cwd=folder).stdout == 'A "B" C a@work.example\n'


def test_caches_last_and_stay_apart(user):
    locked, other = Locked(user), write(user.folder / "work/other", {"package.json": {}})
    count = """node -p 'f = os.homedir() + "/.cache/count"; fs.appendFileSync(f, "x"); fs.readFileSync(f, "utf8")'"""
    assert [locked.run(count, cwd=folder).stdout for folder in (user.cwd, user.cwd, other)] == ["x\n", "xx\n", "x\n"]
    assert not (user.home / ".cache/count").exists() and wait_until(lambda: os.listdir(user.tmp) == [])


@pytest.mark.parametrize(
    "making",
    ["mkdir $F", """node -e 'fs.mkdirSync(process.argv[1], {recursive: true})' $F/a""", "cd $TMPDIR; mkdir ${F##*/}"],
)
def test_a_cache_among_temporary_files_lasts_from_when_it_is_made(user, locked, making):
    script = f"set -e; F=$TMPDIR/node-compile-cache; test -d $F || {{ {making}; }}; printf x >>$F/count; cat $F/count"
    user.write({"package.json": {}, "count.js": f"child_process.execSync({json.dumps(script)}, {{stdio: 'inherit'}})"})
    assert [locked.run('node -e "$(cat count.js)"').stdout for _ in range(2)] == ["x", "xx"]
    assert wait_until(lambda: os.listdir(user.tmp) == [])


def test_jest_finds_its_cache_again_and_can_clear_it(user, locked):
    user.write({"package.json": {}, "a.test.js": "test('a', () => {})"})
    jest, caches = f"node {TOOLS}/work/node_modules/jest/bin/jest.js", user.home / ".cache/cruft/projects"
    kept = []
    for options in ("", "", "--clearCache"):
        locked.run(f"{jest} {options}")
        kept.append(sorted(caches.glob("*/jest_*/jest-transform-cache*/*/*")))
    assert kept[0] and kept[1] == kept[0] and kept[2] == []


def test_runs_at_once_get_temporary_folders_of_their_own(user):
    user.write({"package.json": {}})
    script = "fs.writeFileSync(`${process.pid}.pid`, ''); setInterval(() => fs.readdirSync('.').length > 20 && process.exit(), 20); os.tmpdir()"
    locked = Locked(user)
    runs = [locked.start(f"node -p {shlex.quote(script)}", stdout=subprocess.PIPE) for _ in range(20)]
    assert len({run.communicate()[0] for run in runs}) == 20 and {run.returncode for run in runs} == {0}


def test_a_run_accounts_for_its_processor_time(user):
    user.write({"package.json": {}})
    busy = "node -e 'while (process.cpuUsage().user < 3e5);'"
    assert float(Locked(user).run(f"""bash -c "TIMEFORMAT=%U; time {busy}" """).stderr) >= 0.3


def test_a_node_modules_that_the_user_has_linked_is_readable(user, locked):
    main = write(user.folder / "work/main", {"node_modules/a/index.js": "console.log('a')", "notes": ""})
    user.write({"package.json": {}})
    (user.cwd / "node_modules").symlink_to("../main/node_modules")
    assert locked.run("node -r a -e 0").stdout == "a\n"
    for beyond in (f"fs.readFileSync('{main}/notes')", "fs.writeFileSync('node_modules/a/new', '')"):
        locked.run(f'node -e "{beyond}"', status=1)
        user.run("node", "-e", beyond)


@pytest.mark.parametrize("killed", ["group", "front", "supervisor", "program"])
def test_a_killed_run_is_tidied_up(user, killed):
    script = """
        fs.copyFileSync('next', 'package.json')
        daemon = child_process.spawn('sleep', ['60'], {detached: true, stdio: 'ignore'})
        console.log(process.pid, process.ppid, daemon.pid)"""
    user.write({"package.json": {}, "next": {"allowScripts": {"a": True}}})
    running = Locked(user).start(f"exec node -e {shlex.quote(script)}", stdout=subprocess.PIPE)
    program, supervisor, daemon = map(int, running.stdout.readline().split())
    assert user.read("package.json") != {} and not is_gone(daemon)
    targets = {"group": -running.pid, "front": running.pid, "supervisor": supervisor, "program": program}
    os.kill(targets[killed], signal.SIGKILL)
    assert running.wait() in (-signal.SIGKILL, 128 + signal.SIGKILL)
    wait_until(lambda: not os.listdir(user.tmp))
    assert user.read("package.json") == {} and is_gone(daemon) and is_gone(program)


def test_new_terminals_work_and_no_other(user, locked):
    master, slave = os.openpty()
    program = "import os, pty, sys; assert pty.spawn(['tty', '-s']) == 0; print('own'); os.open(sys.argv[1], os.O_RDWR)"
    user.write({"package.json": {"scripts": {"pty": f'{sys.executable} -c "{program}" {os.ttyname(slave)}'}}})
    user.run("npm", "run", "pty")
    result = locked.run("npm run -s pty", status=1)
    assert result.stdout == "own\n" and "PermissionError" in result.stderr
    os.close(master)


def test_a_node_in_another_node_modules_is_found(user):
    tools = user.folder / "tools/node_modules"
    write(tools, {"node/bin/placeholder": "", ".bin/placeholder": ""})
    real = user.run("node", "-p", "process.execPath").stdout.strip()
    write(tools, {"node/bin/node": f'#!/bin/sh\necho by the way\nexec {real} "$@"'})
    (tools / ".bin/node").symlink_to("../node/bin/node")
    user.prepend_path(tools / ".bin")
    assert Locked(user).run("node -p 1").stdout == "by the way\n1\n"


def test_a_linked_package_is_found_unless_confined_code_made_the_link(user, locked):
    for name in ("lib", "private"):
        write(
            user.folder / name, {"package.json": {"name": name}, "index.js": "console.log('loaded')", ".env": "decoy"}
        )
    (user.cwd / "node_modules").mkdir()
    (user.cwd / "node_modules/lib").symlink_to("../../../lib")
    assert locked.run("node -r lib -e 0").stdout == "loaded\n"
    assert "decoy" not in locked.run("""node -p 'fs.readFileSync("node_modules/lib/.env", "utf8")'""", status=1).stdout
    link = 'fs.symlinkSync("../../../private", l = "node_modules/private"); fs.lutimesSync(l, 1.5, 1.5)'
    wait = "console.log(); fs.readSync(0, Buffer.alloc(1))"
    command = f"cruft-wrap --sandbox=workspace --remove-links-out node -e '{link}; {wait}'"
    with locked.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as maker:
        assert maker.stdout.readline() == "\n"
        locked.run("node -r private -e 0", status=1)
        user.run("node", "-r", "private", "-e", "0")


@pytest.mark.parametrize("folder", [".", "Documents"])
def test_outside_a_project_there_is_nothing_of_the_home_folder(user, locked, folder):
    probe = "for (const f of [() => fs.readFileSync('notes'), () => fs.readdirSync('.'), () => fs.writeFileSync('new', ''), () => fs.mkdirSync('d')]) try { f(); console.log('yes') } catch { console.log('no') }"
    here = write(user.home / folder, {"notes": "decoy", "probe.js": f"const fs = require('fs'); {probe}"})
    assert locked.run("node probe.js", cwd=here).stdout == "no\n" * 4
    assert user.run("node", "probe.js", cwd=here).stdout == "yes\n" * 4


def test_outside_a_project_the_folder_is_offered_to_a_program_that_lists_it(user, locked):
    here = write(user.home / "site", {"index.html": "", "list.js": "console.log(require('fs').readdirSync('.'))"})
    offered = locked.run("node list.js", cwd=here, status=1).stderr.split("To allow that:")[1].splitlines()[1]
    assert "index.html" in locked.run(f"{offered} && node list.js", cwd=here).stdout
    assert "To allow" not in locked.run("node -e 'fs.readdirSync(`.`)'", cwd=user.home, status=1).stderr


@pytest.mark.parametrize("times, is_told", [(1, False), (10, True)])
def test_a_refused_registry_is_told_if_the_program_keeps_asking(locked, times, is_told):
    asking = f"for (let i = 0; i < {times}; i++) https.get(`https://registry.example/${{i}}`).on(`error`, () => {{}})"
    assert ("--allow-host registry.example" in locked.run(f"node -e '{asking}'").stderr) == is_told


def test_a_scaffolder_makes_its_project_and_sees_no_other(user, registry, locked):
    script = "mkdir app && echo 'echo ran' >app/run && chmod +x app/run && app/run && touch app/.npmrc && ls app; cat old/notes; mkdir bin; touch .zshenv; true"
    registry.publish("create-thing", bin={"create-thing": "index.sh"}, files={"index.sh": f"#!/bin/sh\n{script}"})
    write(user.home, {"old/notes": "decoy"})
    assert locked.run("npm create -y thing", cwd=user.home).stdout.endswith("ran\nrun\n")
    assert (user.home / "app/.npmrc").exists() and not {"bin", ".zshenv"} & set(os.listdir(user.home))


@pytest.mark.parametrize("inner", ["npm install a", "node $npm_execpath i a", "npx -y a"])
def test_an_install_inside_the_sandbox_is_refused_with_the_reason(user, registry, inner):
    registry.publish("a", bin={"a": "index.js"}, files={"index.js": "#!/usr/bin/env node"})
    user.write({"package.json": {"scripts": {"get": inner}}})
    locked = Locked(user)
    locked.grant("--allow-host", f"127.0.0.1:{registry.port}", "--allow-env", f"npm_config_registry={registry.url}")
    assert "cannot judge an install" in locked.run("npm run get", status=77).stderr and registry.requests == []
    user.run("npm", "run", "get")
    locked.run("npm install a && npm pkg set scripts.get='npx a' && npm run get")


def test_an_installed_command_cannot_be_turned_against_its_user(user, locked):
    user.write({"node_modules/tool/cli.js": "#!/usr/bin/env node", "node_modules/.bin/other": ""})
    (user.cwd / "node_modules/.bin/tool").symlink_to("../tool/cli.js")
    for path in ("node_modules/tool/cli.js", "node_modules/.bin/npx"):
        command = f"""node -e 'fs.writeFileSync("{path}", "#!/bin/sh")'"""
        locked.run(command, status=1)
        user.run("sh", "-c", command)
    locked.run(
        """node -e 'fs.writeFileSync("node_modules/tool/made", ""); fs.rmSync("node_modules", {recursive: true})'"""
    )


def test_huskys_hooks_are_confined_whatever_they_start(user):
    husky = TOOLS / "husky/node_modules/husky"
    if not husky.exists():
        pytest.skip("husky could not be had")
    shutil.copytree(husky, user.cwd / "node_modules/husky")
    outside = user.folder / "outside"
    user.write({"node_modules/.bin/lint": f"#!/bin/sh\necho linted >&2; touch {outside} || true"})
    scripts = {"prepare": "node node_modules/husky/bin.js"}
    commit(user, {"package.json": {"scripts": scripts}, ".husky/pre-commit": "lint", ".gitignore": "node_modules"})
    git(user, "config", "http.extraheader", "AUTHORIZATION: decoy")
    locked = Locked(user)
    (advice,) = re.findall("cruft-policy grant .*", locked.run("npm run prepare", status=None).stderr)
    locked.run(f"{advice} && npm run prepare")
    assert git(user, "config", "http.extraheader") == "AUTHORIZATION: decoy"
    save = ("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "x")
    assert "linted" in user.run(*save).stderr and not outside.exists()
    locked.grant("--command", "pre-commit", "--unconfined")
    user.run(*save)
    outside.unlink()
    user.run("cruft-unwrap")
    user.run(*save)
    assert outside.exists() and not (user.home / ".config/husky").exists()


def test_shims_without_a_policy_say_that_they_only_record(user):
    assert "only records" in user.run("cruft-wrap", "install").stdout
    assert "only records" not in user.run("cruft-wrap", "install", "--policy", "locked").stdout


@pytest.mark.parametrize(
    "script",
    [
        "ln -s $SECRET made",
        "ln -s ../../home/.aws made",
        "ln -s .npmrc made",
        "ln -s /bin/sh hop && ln -s hop p.tgz && mv p.tgz made",
        "ln -s node_modules/lib/.env made",
        "ln -s . here && ln -s here/../../home made",
        "mkdir -p a/b/c && ln -s ../../home a/b/c/made && mv a/b/c/made made",
        "mkdir -p a/b/c && ln -s ../../../home a/b/c/link && mv a/b/c made",
        "ln -s $SECRET $TMPDIR/hop && ln -s $TMPDIR/hop made",
    ],
)
def test_no_link_is_left_for_a_manager_to_follow_out(user, script):
    script = script.replace("$SECRET", str(user.home / ".aws"))
    # Root can change any program, and so may link to one only as an interpreter.
    plain = f"ln -s package.json in && ln -s /bin/sh {'sh' if os.getuid() else 'python'}"
    user.write({"package.json": {"scripts": {"plant": script, "plain": plain}}})
    Locked(user).run("npm run plain && ! npm run plant")
    assert not os.path.lexists(user.cwd / "made")
    user.run("sh", "-c", "rm -rf here hop a && npm run plant")
    assert os.path.lexists(user.cwd / "made")


def test_a_run_cannot_widen_the_next_ones_project(user):
    commit(user, {"package.json": {}, "front/package.json": {}, "back/.env": "decoy"})
    locked, read = Locked(user), """node -p 'fs.readFileSync("../back/.env", "utf8")'"""
    locked.run("""node -e 'fs.rmSync("package.json")'""", cwd=user.cwd / "front", status=77)
    locked.run(read, cwd=user.cwd / "front", status=1)
    assert user.run("sh", "-c", read, cwd=user.cwd / "front").stdout == "decoy\n"


@pytest.mark.parametrize("folder", [".ssh", "bin"])
def test_an_empty_folder_that_tools_obey_is_no_project(user, folder):
    (user.home / folder).mkdir()
    command = """node -e 'fs.writeFileSync("made", "")'"""
    Locked(user).run(command, cwd=user.home / folder, status=1)
    user.run("sh", "-c", command, cwd=user.home / folder)


@pytest.mark.parametrize(
    "origin, name",
    [(origin, name) for origin in ("git", "tarball") for name in ("npm11", "pnpm10", "pnpm12", "yarn1", "bun1")]
    + [("tarball", "yarn4")],  # It takes no repository on this machine.
)
def test_a_dependency_from_elsewhere_is_blocked_until_it_is_approved(user, registry, origin, name):
    if origin == "git":
        spec = user.git_repository("other", {"package.json": {"name": "other", "version": "1.0.0"}})
    else:
        spec = registry.publish("other", path="/elsewhere.tgz")["tarball"]
    registry.publish("good")
    command = Manager(user, registry, name).command
    locked = Locked(user)
    locked.run(f"{command} add good")
    locked.run(re.search("cruft-trust approve .*", locked.run(f"{command} add other@{spec}", status=77).stderr)[0])
    locked.run(f"{command} add other@{spec}")
    assert (user.cwd / "node_modules/other").exists()


def test_one_remedy_serves_husky_when_its_hooks_exist(user):
    prepare = "rm -f .husky/_/husky.sh && git config core.hooksPath .husky/_"
    commit(user, {"package.json": {"scripts": {"prepare": prepare}}, ".husky/_/husky.sh": ""})
    locked = Locked(user)
    locked.run("cruft-trust approve .")
    locked.run(re.search("cruft-trust approve .*", locked.run("npm install", status=1).stderr)[0])
    locked.run("npm install")
    assert not (user.cwd / ".husky/_/husky.sh").exists()


def test_the_systems_settings_are_readable_also_through_a_link_and_no_others(user):
    user.write({"package.json": {}})
    etc = write(user.folder / "etc", {"python3.99/site.py": "python ", "shells": "shells ", "private": "decoy"})
    write(user.folder, {"resolver": "resolver"})
    (etc / "resolv.conf").symlink_to(user.folder / "resolver")
    reading = "for (f of process.argv.slice(1)) try { process.stdout.write(fs.readFileSync(`/etc/${f}`)) } catch {}"
    command = f"node -e '{reading}' python3.99/site.py shells resolv.conf private"
    locked = Locked(user)
    locked.prefix = ["bwrap", "--dev-bind", "/", "/", "--bind", etc, "/etc"]
    assert locked.run(command).stdout == "python shells resolver"
    assert user.run(*locked.words(command)).stdout == "python shells resolverdecoy"


def test_a_formatter_does_not_find_the_stored_runs(user, locked):
    user.write({".cruft/runs/1/run.json": {}})
    listing = "node -p 'fs.readdirSync(`.cruft/runs`).length'"
    assert (locked.run(listing).stdout, user.run("sh", "-c", listing).stdout) == ("0\n", "1\n")


@pytest.mark.parametrize("way", ["link", "portal"])
def test_a_package_chooses_no_linked_package_for_a_run_that_starts_in_it(user, locked, way):
    write(user.home, {"private/package.json": {"name": "private"}, "private/diary": "decoy"})
    user.write({"package.json": {}})
    for folder, is_read in (("node_modules/nosy/lib", False), ("own", True)):
        place = user.cwd / folder
        write(place, {"package.json": {}, "node_modules/.keep": ""})
        if way == "link":
            (place / "node_modules/private").symlink_to(user.home / "private")
        else:
            write(place, {".pnp.cjs": f'"packageLocation": "{os.path.relpath(user.home / "private", place)}/"'})
        reading = f"node -p 'fs.readFileSync(`{user.home}/private/diary`, `utf8`)'"
        assert ("decoy" in locked.run(reading, cwd=place, status=None).stdout) == is_read


def test_a_scaffolder_writes_no_table_of_packages(user):
    writing = "mkdir app && touch app/.npmrc && ! touch app/.pnp.cjs && ! touch .pnp.cjs"
    user.run("cruft-wrap", "--policy", "locked", "--allow-new-settings", "--", "sh", "-c", writing)
    user.run("touch", "app/.pnp.cjs")


def test_a_pipe_that_the_command_line_names_is_open(user, locked):
    user.write({"cat.js": "console.log(require('fs').readFileSync(process.argv[2].replace(/.*=/, ''), 'utf8'))"})
    work = "node cat.js <(printf a); node cat.js --file=<(printf b); ! node -e 'fs.readSync(63, Buffer.alloc(1))' 63< <(echo c)"
    work += "; npx -c 'cat /dev/fd/63 -' 63< <(echo d) </dev/null"
    assert locked.run(f"bash -ec {shlex.quote(work)}").stdout == "a\nb\nd\n"


PLANTING = (
    "fs.mkdirSync(d = process.argv[1] + '/node_modules/.bin', {recursive: true}); fs.writeFileSync(d + '/git', '')"
)


def test_no_command_is_added_above_a_workspace_or_in_a_nested_project(user, registry, locked):
    user.write({"package.json": {"workspaces": ["packages/*"]}, "packages/a/package.json": {"name": "a"}})
    for name in ("client", "older", "dist"):
        user.write({f"{name}/package.json": {}})
    user.write({f"{name}/{file}": "" for name in ("older", "dist") for file in ("yarn.lock", "node_modules/.bin/a")})
    locked.run("npm install", cwd=user.cwd / "client")
    locked.run("""node -e 'for (f of ["client/package-lock.json", "older/yarn.lock"]) fs.rmSync(f)'""")
    for folder, status in {"packages": 1, "client": 1, "older": 1, "dist": 0, "fixture": 0}.items():
        locked.run(f'node -e "{PLANTING}" {folder}', status=status)
        user.run("node", "-e", PLANTING, folder)


def test_an_install_whose_scripts_have_simply_run_lists_none(user, registry, locked):
    user.run("npm", "pkg", "set", "scripts.prepare=touch built")
    user.run("cruft-trust", "approve", ".")
    assert locked.run("npm install --silent").stderr == "" and (user.cwd / "built").exists()
    told = [locked.run("npm install --silent", env={"NPM_TOKEN": "decoy"}).stderr for _ in range(2)]
    assert "NPM_TOKEN" in told[0] and told[1] == ""


def test_the_commands_are_not_moved_to_where_they_are_free(user, locked):
    user.write({"dist/node_modules/.bin/a": "", "dist/e/a": "", "other/node_modules/a/index.js": ""})
    linking = ("ln", "-s", "../../dist/e", "other/node_modules/.bin")
    user.run("cruft-wrap", "--sandbox=workspace", "--", *linking, status=1)
    user.run(*linking)
    locked.run(f'node -e "{PLANTING}" dist && rm dist/node_modules/.bin/git')
    user.run("cruft-wrap", "--sandbox=workspace", "--", "ln", "-s", "dist/node_modules", "node_modules")
    locked.run(f'node -e "{PLANTING}" dist', status=1)


def test_a_terminal_that_is_only_the_input_is_no_refusal(user, locked):
    command = "node -e 'process.stdin; console.log(1)' >log 2>&1; echo log=$(cat log)=end"
    with Terminal(user, *locked.words(command), env=locked.shims) as terminal:
        terminal.expect("log=1=end")


def test_a_temporary_file_that_the_command_line_names_is_readable(user, locked):
    user.write({"cat.js": "console.log(require('fs').readFileSync(process.argv[2] ?? process.env.FILE, 'utf8'))"})
    assert locked.run("f=$(mktemp); printf a >$f; node cat.js $f && ! FILE=$f node cat.js").stdout == "a\n"
    assert locked.run("fish -c 'node cat.js (printf b | psub)'; zsh -c 'node cat.js =(printf c)'").stdout == "b\nc\n"
