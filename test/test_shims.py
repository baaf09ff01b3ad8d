"""cruft-wrap install and status, cruft-unwrap, and the shims themselves."""

import os
import shutil
import signal

import pytest
from support.servers import advisory
from support.user import BIN, TOOLS, User, records, snapshot, write

pytestmark = pytest.mark.differs_for_root
BEGIN, END = "# BEGIN CRUFT MANAGED NODE WRAPPER", "# END CRUFT MANAGED NODE WRAPPER"
PROFILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


def activate(user):
    user.prepend_path(user.home / ".cruft/bin")


def default_log(user):
    return user.home / ".local/state/cruft/audit.jsonl"


def state(user):
    return user.json("cruft-wrap", "status")["state"]


def fake_node(user, name):
    return write(user.folder / name, {"node": f'#!/bin/sh\necho "{name} $*"'})


@pytest.mark.parametrize("home", ["home", 'o\'hara "q" $x `y` \\ @NAME@'], ids=["plain", "awkward"])
@pytest.mark.parametrize("shell", PROFILES)
def test_a_new_shell_runs_node_through_cruft(tmp_path, shell, home):
    user = User(tmp_path, home)
    user.env["SHELL"] = shutil.which(shell)
    user.run("cruft", "wrap", "install")
    assert BEGIN in (user.home / PROFILES[shell]).read_text()
    output = user.run(shell, "-i", "-c", "node -p 6+1; cruft-wrap status", start_new_session=True).stdout
    assert "7\n" in output and "active-current-shell" in output
    assert [record["argv"] for record in records(default_log(user))] == [["node", "-p", "6+1"]]
    assert str(default_log(user)) in user.run("cruft", "unwrap").stdout
    assert (
        not (user.home / PROFILES[shell]).exists()
        and not (user.home / ".cruft").exists()
        and default_log(user).exists()
    )


@pytest.mark.parametrize(
    "env, profile",
    [
        ({"SHELL": None}, ".zshrc"),
        ({"SHELL": "/bin/zsh", "ZDOTDIR": "z"}, "z/.zshrc"),
        ({"CRUFT_WRAP_PROFILE": "a/b/rc"}, "a/b/rc"),
        ({"SHELL": "/bin/fish"}, PROFILES["fish"]),
    ],
)
def test_which_profile_and_that_nothing_is_left(user, env, profile):
    user.run("cruft-wrap", "install", env=env, cwd=user.home)
    assert (user.home / profile).exists()
    user.run("cruft-unwrap", "--all")
    assert snapshot(user.home) == {}


@pytest.mark.parametrize(
    "content", [b"", b"a\n", b"no final newline", b"a\r\nb\r\n", b"\xef\xbb\xbfa\xff\n\n\n", b"a\r\nb"]
)
def test_install_twice_and_unwrap_once(user, content):
    profile = write(user.home, {".bashrc": content}) / ".bashrc"
    profile.chmod(0o640)
    before = snapshot(user.home)
    user.run("cruft-wrap", "install")
    assert user.json("cruft-wrap", "install")["changes"] == []
    assert profile.read_bytes().startswith(content) and profile.read_bytes().count(BEGIN.encode()) == 1
    user.json("cruft-unwrap")
    assert snapshot(user.home) == before and profile.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_profile_linked_into_a_dotfiles_repository(user, link):
    target = write(user.home / "dotfiles", {"bashrc": "alias a=b\n"}) / "bashrc"
    link(target, user.home / ".bashrc")
    before = snapshot(user.home)
    user.run("cruft-wrap", "install")
    assert BEGIN in target.read_text() and (user.home / ".bashrc").samefile(target)
    user.run("cruft-unwrap")
    assert snapshot(user.home) == before


def test_edits_made_since_are_kept(user):
    profile = write(user.home, {".bashrc": "one"}) / ".bashrc"
    user.run("cruft-wrap", "install")
    profile.write_text(f"zero\n{profile.read_text()}two\n")
    write(user.home, {".cruft/bin/mine": "x", ".cruft/bin/npx": "#!/bin/sh\nmy own"})
    user.run("cruft-unwrap")
    assert profile.read_text() == "zero\none\ntwo\n" and sorted(os.listdir(user.home / ".cruft/bin")) == ["mine", "npx"]
    assert "not a shim of cruft's" in user.run("cruft-wrap", "install", status=74).stderr


def test_dry_runs_show_the_real_plan(user):
    for command in (["cruft-wrap", "install"], ["cruft-unwrap"]):
        before = snapshot(user.home)
        planned = user.json(*command, "--dry-run")["changes"]
        assert snapshot(user.home) == before and user.json(*command)["changes"] == planned != []


@pytest.mark.parametrize("marker", [BEGIN, END])
def test_a_lone_marker_changes_nothing(user, marker):
    user.run("cruft-wrap", "install")
    before = snapshot(write(user.home, {".bashrc": f"a\n{marker}\nb\n"}))
    for command in (["cruft-wrap", "install"], ["cruft-unwrap"]):
        assert ".bashrc:2" in user.run(*command, status=65).stderr
    assert snapshot(user.home) == before and state(user) == "partial"


def test_an_unwritable_profile_changes_nothing(user):
    profile = write(user.home, {".bashrc": "a\n"}) / ".bashrc"
    for command in (["cruft-wrap", "install"], ["cruft-unwrap"]):
        profile.chmod(0o444)
        before = snapshot(user.home)
        assert ".bashrc is not writable" in user.run(*command, status=74).stderr
        assert snapshot(user.home) == before
        profile.chmod(0o644)
        user.run(*command)


@pytest.mark.parametrize("victim", ["install", "unwrap"])
@pytest.mark.parametrize("profile", [".bashrc", "new/folder/rc"])
def test_killed_at_any_step(user, victim, profile):
    write(user.home, {".bashrc": "mine"})
    user.env["CRUFT_WRAP_PROFILE"] = user.home / profile
    commands = {"install": ["cruft-wrap", "install"], "unwrap": ["cruft-unwrap"]}
    clean = snapshot(user.home)
    user.run(*commands["install"])
    installed = snapshot(user.home)
    kills = 0
    for call in ("write", "?rename,?renameat", "?mkdir,?mkdirat", "?unlink,?unlinkat", "?rmdir"):
        for count in range(1, 20):
            for then, expected in (("install", installed), ("unwrap", clean)):
                user.run(*commands["unwrap" if victim == "install" else "install"])
                killed = user.run(
                    "strace",
                    "-o",
                    "/dev/null",
                    f"--inject={call}:signal=KILL:when={count}",
                    *commands[victim],
                    status=None,
                )
                assert (user.home / ".bashrc").read_text().startswith("mine")
                user.run(*commands[then])
                assert snapshot(user.home) == expected
            if killed.returncode != -signal.SIGKILL:
                break
            kills += 1
    assert kills >= 8


def test_the_four_states(user):
    assert state(user) == "inactive"
    user.run("cruft-wrap", "install")
    assert state(user) == "active-next-shell" and "export PATH=" in user.run("cruft-wrap", "status").stdout
    activate(user)
    assert state(user) == "active-current-shell"
    (user.home / ".cruft/bin/npm").unlink()
    assert state(user) == "partial" and "bin/npm is missing" in user.run("cruft-wrap", "status").stdout
    write(user.home, {".cruft/node-wrapper/manifest.json": "{"})
    user.run("cruft-wrap", "install")
    assert state(user) == "active-current-shell"


@pytest.fixture(params=["present", "deleted"])
def shims(request, user):
    """Shims that first shadowed the node called "first", from a cruft that may since have been deleted."""
    (user.folder / "cruft").mkdir()
    wrap = shutil.copy(BIN / "cruft-wrap", user.folder / "cruft")
    user.run(wrap, "install", env={"PATH": fake_node(user, "first")})
    if request.param == "deleted":
        os.unlink(wrap)
    return user.home / ".cruft/bin"


def test_shims_follow_a_switch_of_node(user, shims):
    assert (
        user.run("node", "a", "", "b", env={"PATH": f"{shims}:{fake_node(user, 'second')}"}).stdout == "second a  b\n"
    )
    assert user.run("node", env={"PATH": shims}).stdout == "first \n"
    shutil.rmtree(user.folder / "first")
    assert "node: not found" in user.run("node", env={"PATH": shims}, status=127).stderr


def recorded_runs(user):
    return len(records(default_log(user))) if default_log(user).exists() else 0


def test_shims_call_no_shim(user, shims):
    copy = shutil.copytree(shims, user.folder / "copy")
    (user.folder / "link").symlink_to(shims)
    path = f"{shims}:{copy}:{user.folder / 'link'}:{shims}:{fake_node(user, 'real')}"
    assert user.run("node", env={"PATH": path}).stdout == "real \n"
    assert recorded_runs(user) == int((user.folder / "cruft/cruft-wrap").exists())  # A deleted cruft records nothing.


def test_shims_do_not_call_back_a_wrapper_that_called_them(user, shims):
    outer = write(user.folder / "outer", {"node": f'#!/bin/sh\n[ -z "$SEEN" ] && SEEN=1 exec "{shims}/node"'})
    assert user.run("node", env={"PATH": f"{outer}:{shims}:{fake_node(user, 'real')}"}).stdout == "real \n"


def test_shims_pass_on_the_environment_and_signal_state(user, shims):
    for name, program in (("environment", "env"), ("signals", "grep")):
        (user.folder / name).mkdir()
        shutil.copy(shutil.which(program), user.folder / name / "node")
    odd = {"npm_config_@scope:registry": "x", "INPUT_A-B": "y", "BASH_FUNC_f%%": "() { :; }", "BASH_ENV": "/gone"}
    seen = user.run("node", env={"PATH": f"{shims}:{user.folder}/environment", **odd}).stdout.splitlines()
    assert {f"{name}={value}" for name, value in odd.items()} <= set(seen) and not any(
        "cruft_" in line for line in seen
    )

    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})

    paths = (f"{user.folder}/signals", f"{shims}:{user.folder}/signals")
    bare, shimmed = (
        user.run("node", "-E", "Sig(Ign|Blk)", "/proc/self/status", env={"PATH": path}, preexec_fn=prepare).stdout
        for path in paths
    )
    assert shimmed == bare


def test_reinstalling_through_the_shims_remembers_the_real_node(user):
    user.prepend_path(fake_node(user, "real"))
    user.run("cruft-wrap", "install")
    activate(user)
    user.run("cruft-wrap", "install")
    assert user.run("node", env={"PATH": user.home / ".cruft/bin"}).stdout == "real \n"


def test_a_failing_default_log_never_stops_node(user):
    user.run("cruft-wrap", "install")
    activate(user)
    default_log(user).parent.mkdir(parents=True)
    os.mkfifo(default_log(user))
    for env in ({}, {"XDG_STATE_HOME": "/dev/null/state"}, {"HOME": None}):
        assert user.run("node", "-e", "process.exit(3)", status=3, env=env).stderr == ""
    assert any("record nothing" in step for step in user.json("cruft-doctor")["next_steps"])


def test_no_record(user):
    user.run("cruft-wrap", "install", "--no-record")
    activate(user)
    assert user.run("node", "-p", "1").stdout == "1\n" and not default_log(user).exists()


def test_the_default_log_is_capped(user):
    user.prepend_path(fake_node(user, "real"))
    user.run("cruft-wrap", "install")
    activate(user)
    for generation in range(5):
        write(default_log(user).parent, {"audit.jsonl": str(generation) * (10 << 20) + "\n"})
        user.run("node")
    assert {path.name: path.read_text()[0] for path in default_log(user).parent.iterdir()} == {
        "audit.jsonl.1": "4",
        "audit.jsonl.2": "3",
        "audit.jsonl.3": "2",
    }


def upgrade(prefix, version):
    """As a package manager does that keeps each version in a folder of its own."""
    shutil.rmtree(prefix, ignore_errors=True)
    for folder in ("bin", version):
        (prefix / folder).mkdir(parents=True)
    for name in ("cruft", "cruft-wrap", "cruft-trust"):
        shutil.copy(BIN / name, prefix / version)
        (prefix / "bin" / name).symlink_to(prefix / version / name)


@pytest.mark.parametrize("called", ["cruft-wrap", "cruft wrap", "../../prefix/1/cruft-wrap"])
def test_shims_keep_their_policy_over_an_upgrade_or_say_so(user, registry, called):
    registry.publish("evil")
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    prefix = user.folder / "prefix"
    upgrade(prefix, "1")
    user.env["PATH"] = user.env["PATH"].replace(str(BIN), f"{prefix}/bin")
    user.run(*called.split(), "install", "--policy", "paranoid")
    user.prepend_path(user.home / ".cruft/bin")
    upgrade(prefix, "2")
    user.run("npm", "install", "evil", status=77, env={"PATH": user.env["PATH"].replace(f"{prefix}/bin:", "")})
    shutil.rmtree(prefix)
    upgrade(user.folder / "moved", "3")
    user.run("npm", "install", "evil", status=77, env={"PATH": f"{user.env['PATH']}:{user.folder}/moved/bin"})
    for _ in range(2):
        assert "WITHOUT the policy paranoid" in user.run("node", "-v").stderr


@pytest.mark.parametrize(
    "shell, profile", [("bash", None), ("bash", ".bash_profile"), ("bash", ".bash_login"), ("zsh", None)]
)
def test_a_login_shell_gets_the_shims(user, shell, profile):
    before = snapshot(write(user.home, {profile: "true\n"} if profile else {}))
    user.env["SHELL"] = f"/bin/{shell}"
    user.run("cruft-wrap", "install")
    assert user.run(shell, "-lc", "command -v node").stdout == f"{user.home}/.cruft/bin/node\n"
    user.run("cruft-unwrap")
    assert snapshot(user.home) == before


def test_status_names_a_login_profile_without_the_block(user):
    user.run("cruft-wrap", "install", env={"CRUFT_WRAP_PROFILE": user.home / ".bashrc"})
    assert f"A login shell reads {user.home}/.profile" in user.run("cruft-wrap", "status").stdout
    user.run("cruft-wrap", "install")
    assert "A login shell" not in user.run("cruft-wrap", "status").stdout


# What version managers' shims do when they have no version of their own. Each gives up before it can do harm.
COUNT_ROUNDS = (
    '#!/bin/sh\nname=${0##*/} own=${0%/*}; echo >>"$own/rounds"; [ "$(wc -l <"$own/rounds")" -lt 20 ] || exit 99\n'
)
FIND_OTHER = 'IFS=:; for each in $PATH; do [ "$each" != "$own" ] && [ -x "$each/$name" ] && break; done\n'
OTHER_SHIMS = {
    "first-other": FIND_OTHER + 'exec "$each/$name" "$@"',
    "as-a-child": FIND_OTHER + '"$each/$name" "$@"; exit',
    "adds-an-option": FIND_OTHER + 'exec "$each/$name" --no-deprecation "$@"',
    "leaves-path": 'PATH=$(echo "$PATH" | sed "s#$own:##"); exec "$name" "$@"',
}


def other_shims(user, folder, script):
    return write(user.folder / folder, {name: COUNT_ROUNDS + script for name in ("node", "npm")})


@pytest.mark.parametrize("script", OTHER_SHIMS.values(), ids=OTHER_SHIMS)
def test_shims_get_past_another_tools_shims(user, shims, script):
    other = other_shims(user, "other", script)
    for front in (f"{shims}:{other}", f"{other}:{shims}"):
        default_log(user).unlink(missing_ok=True)
        shown = user.run("node", "-p", "Object.keys(process.env).join()", env={"PATH": f"{front}:{user.env['PATH']}"})
        assert "PATH" in shown.stdout and "CRUFT_SHIM" not in shown.stdout
        assert recorded_runs(user) == 1
    assert user.run("npm", "--version", env={"PATH": f"{shims}:{other}:{user.env['PATH']}"}).stdout[0].isdigit()


def test_two_other_shims_and_a_pinned_one(user):
    user.run("cruft-wrap", "install")
    for folder in ("one", "two"):
        user.prepend_path(other_shims(user, folder, OTHER_SHIMS["first-other"]))
    activate(user)
    assert user.run("node", "-p", "1", env={"CRUFT_NODE": user.folder / "one/node"}).stdout == "1\n"
    assert (
        user.run(
            "cruft-wrap",
            "--sandbox=workspace",
            "--allow-write",
            user.folder / "one",
            "--allow-write",
            user.folder / "two",
            "node",
            "-p",
            "2",
        ).stdout
        == "2\n"
    )


def test_another_tools_shim_with_nothing_behind_it(user):
    tools = user.folder / "tools"
    tools.mkdir()
    (tools / "wc").symlink_to(shutil.which("wc"))
    path = f"{other_shims(user, 'other', OTHER_SHIMS['first-other'])}:{tools}"
    user.run(BIN / "cruft-wrap", "install", env={"PATH": path})
    assert "not found" in user.run("node", env={"PATH": f"{user.home}/.cruft/bin:{path}"}, status=127).stderr


def test_a_node_that_starts_itself_again_gets_the_version_manager_again(user):
    real = user.run("node", "-p", "process.execPath").stdout.strip()
    user.prepend_path(write(user.folder / "manager", {"node": f'#!/bin/sh\necho managed; exec "{real}" "$@"'}))
    user.run("cruft-wrap", "install")
    activate(user)
    again = "const n = +process.env.N; if (n) require('child_process').execSync(`N=${n - 1} node a.js`, { stdio: 'inherit' })"
    user.write({"a.js": again})
    assert user.run("node", "a.js", env={"N": 3}).stdout == "managed\n" * 4 and len(records(default_log(user))) == 4


@pytest.mark.parametrize("name", ["node", "npm"])
def test_another_tools_shim_that_is_written_for_node(user, name):
    real = user.run("node", "-p", "process.execPath").stdout.strip()
    script = f"""#!{real}
        const N = +(process.env.N ?? 0) + 1, options = {{ stdio: 'inherit', env: {{ ...process.env, N }} }};
        process.exit(N > 20 ? 99 : require('child_process').spawnSync('{name}', process.argv.slice(2), options).status)"""
    user.run("cruft-wrap", "install")
    user.prepend_path(write(user.folder / "other", {name: script}))
    activate(user)
    assert "." in user.run(name, "--version").stdout


def test_the_policy_holds_in_front_of_mise(user, registry):
    mise = TOOLS / "mise/bin/mise"
    if not mise.exists():
        pytest.skip("mise could not be had")
    folder = user.home / ".local/share/mise/shims"
    folder.mkdir(parents=True)
    for name in ("node", "npm", "npx"):
        (folder / name).symlink_to(mise.resolve())
    user.env["MISE_OFFLINE"] = 1
    user.prepend_path(folder)
    registry.publish("good")
    registry.publish("evil")
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    user.run("cruft-wrap", "install", "--policy", "paranoid")
    activate(user)
    # The time-out ends every descendant, should they ever multiply.
    bounded = ("cruft-wrap", "--timeout-ms=60000", "env")
    assert user.run(*bounded, "node", "-p", "7").stdout == "7\n"
    user.run(*bounded, "npm", "install", "evil", status=77)
    user.run(*bounded, "npm", "install", "good")
    assert (user.cwd / "node_modules/good").exists()


def move_home(user, how):
    how(user.home, user.folder / "moved")
    user.home = user.folder / "moved"
    user.env["HOME"] = user.home


@pytest.mark.parametrize("shell", PROFILES)
def test_a_moved_home_that_holds_cruft_and_node(user, shell):
    write(user.home, {"node/node": "#!/bin/sh\necho mine"})
    wrap = shutil.copy(BIN / "cruft-wrap", user.home)
    user.env["SHELL"] = shutil.which(shell)
    user.run(wrap, "install", env={"PATH": user.home / "node"})
    move_home(user, os.rename)
    assert user.run(
        shell, "-ic", "node -p 7", env={"PATH": user.env["PATH"].replace(f"{BIN}:", "")}, start_new_session=True
    ).stdout.endswith("7\n")
    assert len(records(default_log(user))) == 1 and state(user) == "active-next-shell"
    assert user.run("node", env={"PATH": user.home / ".cruft/bin"}).stdout == "mine\n"


def test_a_copied_home_leaves_the_first_alone(user):
    user.run("cruft-wrap", "install", env={"CRUFT_WRAP_PROFILE": user.home / "own/rc"})
    first, before = user.home, snapshot(user.home)
    move_home(user, shutil.copytree)
    user.run("cruft-unwrap")
    assert snapshot(first) == before and snapshot(user.home) == {}


def test_a_block_that_spells_out_a_former_home_is_a_problem(user):
    user.run("cruft-wrap", "install")
    block = f"{BEGIN}\nexport PATH='{user.home}/.cruft/bin':$PATH\n{END}\n"
    write(user.home, {".bashrc": block, ".zshrc": block})
    assert state(user) == "active-next-shell"
    move_home(user, os.rename)
    assert state(user) == "partial" and "the home folder has moved" in user.run("cruft-wrap", "status").stdout
    user.run("cruft-wrap", "install")
    for shell in ("bash", "zsh"):
        assert user.run(shell, "-ic", "command -v node", start_new_session=True).stdout.endswith(
            f"{user.home}/.cruft/bin/node\n"
        )


def test_shims_and_a_manifest_of_the_first_release(user):
    folder = user.home / ".cruft/bin"
    shim = f"""#!/bin/bash -p\n{BEGIN}\ncruft_wrap='{BIN}/cruft-wrap'\ncruft_prior=''\nexec "$cruft_wrap" shim --record --policy=ci -- "$0" "$cruft_prior" "$@"\n{END}\n"""
    manifest = {
        "version": 1,
        "shim_dir": str(folder),
        "profile_blocks": [str(user.home / ".bashrc")],
        "created_directories": [],
        "cruft_binary": str(BIN / "cruft-wrap"),
        "prior_commands": {},
        "record": True,
        "policy": "ci",
    }
    block = f"mine\n{BEGIN}\nexport PATH='{folder}':$PATH\n{END}\n"
    write(folder, dict.fromkeys(("node", "npm", "npx"), shim))
    write(user.home, {".cruft/node-wrapper/manifest.json": manifest, ".bashrc": block})
    user.prepend_path(other_shims(user, "other", OTHER_SHIMS["first-other"]))
    activate(user)
    assert user.run("node", "-p", "7").stdout == "7\n" and state(user) == "active-current-shell"
    user.run("cruft-wrap", "install")
    assert user.json("cruft-wrap", "status")["policy"] == "ci"
    user.run("cruft-unwrap")
    assert (user.home / ".bashrc").read_text() == "mine\n" and not folder.exists()
