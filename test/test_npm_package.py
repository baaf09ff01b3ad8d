"""cruft as a global package, which lies inside one version of Node."""

import shutil

import pytest
from support.servers import advisory
from support.user import BIN, write

TOOLS = ("cruft", "cruft-wrap", "cruft-unwrap", "cruft-trust", "cruft-inspect", "cruft-policy")


def pack(user, version):
    folder = write(
        user.folder / version / "package",
        {"package.json": {"name": "cruft-tools", "version": version, "bin": {name: f"bin/{name}" for name in TOOLS}}},
    )
    (folder / "bin").mkdir()
    for name in TOOLS:
        shutil.copy(BIN / name, folder / "bin")
    with open(folder / "bin/cruft-wrap", "ab") as program:
        program.write(version.encode())
    user.run("tar", "-cf", f"{folder}.tar", "-C", folder.parent, "package")
    return f"{folder}.tar"


@pytest.fixture
def shell(user, registry):
    """A new shell, with cruft installed by npm and `locked` turned on."""
    prefix = user.home / "node-1"
    user.env.update(npm_config_prefix=prefix, PATH=user.env["PATH"].replace(str(BIN), f"{prefix}/bin"))
    user.run("npm", "install", "-g", pack(user, "1.0.0"))
    user.run("cruft", "wrap", "install", "--policy", "locked")
    return lambda command, **options: user.run("bash", "-c", f". ~/.bashrc; {command}", **options)


def is_confined(shell):
    result = shell("node -p process.env.CRUFT_WRAP_SANDBOX")
    return result.stdout == "workspace\n" and result.stderr == ""


def test_it_survives_its_own_upgrade(user, shell):
    shell(f"npm install -g {pack(user, '2.0.0-next')}")
    assert is_confined(shell) and (user.home / ".cruft/tools/bin/cruft-wrap").read_bytes().endswith(b"2.0.0-next")


def test_it_survives_the_removal_of_its_node(user, shell):
    shutil.rmtree(user.home / "node-1")
    assert is_confined(shell) and "active-current-shell" in shell("cruft wrap status").stdout
    shell("cruft unwrap")
    assert not (user.home / ".cruft").exists() and not is_confined(lambda command: user.run("bash", "-lc", command))


def test_it_can_be_removed_under_its_own_shims(user, shell):
    shell("npm uninstall -g cruft-tools")
    assert not (user.home / "node-1/lib/node_modules/cruft-tools").exists()
    assert "cruft-unwrap" in shell("node -e 0").stderr
    shell("cruft-unwrap")
    assert not (user.home / ".cruft").exists() and user.run("bash", "-lc", "node -e 0").stderr == ""


def test_global_malware_can_be_removed_under_the_shims(user, registry, shell):
    registry.publish("tool")
    shell("npm install -g tool && npm rebuild -g")
    user.advise(advisory("MAL-1", "tool", "1.0.0"))
    shell("npm rebuild -g", status=77)
    shell("npm uninstall -g tool")
    assert not (user.home / "node-1/lib/node_modules/tool").exists()


@pytest.mark.parametrize("has_lost_its_node", [False, True])
def test_the_prompt_puts_the_shims_before_another_node(user, shell, has_lost_its_node):
    if has_lost_its_node:
        shutil.rmtree(user.home / "node-1")
    other = user.home / "node-2/bin"
    other.mkdir(parents=True)
    (other / "node").symlink_to(shutil.which("node"))
    typed = f"PATH={other}:$PATH; command -v node\ncommand -v node\necho $PATH\n"
    before, after, path = user.run("bash", "-i", input=typed, start_new_session=True).stdout.split()
    assert (before, after) == (f"{other}/node", f"{user.home}/.cruft/bin/node") and path.count("/.cruft/bin") == 1
