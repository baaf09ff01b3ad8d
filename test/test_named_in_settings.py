"""What the settings of git or a manager name in an unusual way is protected or hidden all the same."""

import pytest
from support.locked import Locked
from support.user import wait_until, write
from support.verification import commit, git


@pytest.mark.parametrize(
    "where, setting, named",
    [
        (".npmrc", "pnpmfile=${X:-h.cjs}", "h.cjs"),
        (".npmrc", 'node-options=--require "./a b.js"', "a b.js"),
        (".npmrc", "node-options=--import=./a%20b.mjs", "a b.mjs"),
        (".npmrc", "cache=.npm", ".npm/_npx/a/tool"),
        (".npmrc", "cache-dir=.pc", ".pc/dlx/a/tool"),
        (".yarnrc", 'env:\n  NODE_OPTIONS "-r ./pre.js"', "pre.js"),
        (".yarnrc", "--use-yarnrc ./shared.rc", "shared.rc"),
        (".mise.toml", '[env]\n_.source = "env.sh"', "env.sh"),
        (".mise.toml", '[[env]]\n_.file = [{ path = "{{config_root}}/.env" }]', ".env"),
        (".config/mise/config.toml", 'env._.path = ["bin", "node_modules/.bin"]', "bin/git"),
        (".mise.dev.toml", '[hooks]\nenter = "sh ./tools/enter"', "tools/enter"),
        (".mise.toml", 'task_config.includes = ["jobs"]', "jobs/a"),
        (".mise.toml", 'settings.env_file = ".env"', ".env"),
        (".mise.toml", "env.A = \"{{ exec(command='sh tools/v') }}\"", "tools/v"),
        (".mise.toml", '[[watch_files]]\npatterns = ["*.js"]\nrun = "./check"', "check"),
        (".mise.toml", 'tools.node = "path:./vendor/node"', "vendor/node/bin/git"),
        (".mise.toml", 'plugins.own = "./plugin"', "plugin/bin/exec-env"),
        ("../mise.toml", 'settings.env_file = ".env"', ".env"),
        ("../../home/.config/mise/config.toml", 'env._.file = "{{ cwd }}/.env"', ".env"),
        ("MISE_ENV_FILE", ".env", ".env"),
        ("MISE_GLOBAL_CONFIG_FILE", "global.toml", "global.toml"),
        ("MISE_OVERRIDE_TOOL_VERSIONS_FILENAMES", ".a:.tools", ".tools"),
        ("COREPACK_ENV_FILE", "own.env", "own.env"),
        (".envrc", 'eval "$(sh tools/env.sh)"', "tools/env.sh"),
        (".envrc", "source .venv/bin/activate", ".venv/bin/git"),
        (".envrc", "dotenv_if_exists", ".env"),
        (".envrc", "[ -f x ] && source_env .envrc.own", ".envrc.own"),
        (".envrc", 'export PATH="$PWD/bin:$PATH"', "bin/git"),
        (".envrc", "PATH_add bin\r", "bin/git"),
        (".envrc", "use flake", "flake.nix"),
        ("NODE_OPTIONS", '--require "./a b.js"', "a b.js"),
        ("BUN_OPTIONS", "--preload=./pre.js", "pre.js"),
        ("alias.x", "-c core.hooksPath=tools commit", "tools/pre-commit"),
        ("alias.x", "!git -c include.path=more status", "more"),
        ("remote.o.url", "ext::./tools/t", "tools/t"),
    ],
)
def test_a_file_is_protected_once_a_setting_names_it(user, sandbox, where, setting, named):
    commit(user, {"package.json": {}, named: ""})
    sandbox.run("touch", named)
    if where.startswith("."):
        user.write({where: f"{setting}\n"})
    elif where.isupper():
        user.env[where] = setting
    else:
        git(user, "config", where, setting)
    sandbox.run("touch", named, status=1)


def test_a_hooks_script_is_protected_before_it_exists(user, sandbox):
    user.write({"package.json": {}, "mise.toml": 'hooks.enter = "test ! -x ./local || ./local >out/log"'})
    sandbox.run("sh", "-c", "mkdir out && touch out/log")
    sandbox.run("touch", "local", status=1)
    user.run("touch", "local")


@pytest.mark.parametrize("line", ["source <(S)", "S", 'export A="$(S now)"', "PROMPT_COMMAND=S"])
def test_a_script_that_a_startup_file_runs_is_protected(user, sandbox, line):
    user.write({"package.json": {}, "tool": "#!/bin/sh\n"})
    (user.home / ".bashrc").write_text(f"alias tool={user.cwd}/tool\n")
    sandbox.run("touch", "tool")
    (user.home / ".bashrc").write_text(line.replace("S", f"{user.cwd}/tool") + "\n")
    sandbox.run("touch", "tool", status=1)


def test_a_project_is_writable_for_a_user_without_a_home(user):
    user.write({"package.json": {}})
    user.run("cruft-wrap", "--sandbox=workspace", "touch", "new", env={"HOME": None})
    assert (user.cwd / "new").exists()


def test_a_folder_that_node_only_writes_stays_writable(user, sandbox):
    user.write({"package.json": {}})
    user.env["NODE_OPTIONS"] = "--diagnostic-dir=./profiles"
    sandbox.run("mkdir", "profiles")


@pytest.mark.parametrize(
    "settings, text",
    [
        (".npmrc", "//h.example/:keyfile=client"),
        (".yarnrc.yml", 'httpsKeyFilePath: "client"'),
        (".git/config", "[http]\nsslKey = client ; ours"),
        (".git/config", "[user]\nsigningKey = client"),
        (".git/config", "[core]\nsshCommand = ssh -i client -F none"),
        (".git/config", "[core]\nsshCommand = \"ssh -i 'client'\""),
        (".git/config", "[core]\nsshCommand = ssh -o IdentityFile=client"),
        ("~/.gitconfig", "[core]\nsshCommand = ssh -iPROJECT/client"),
        ("~/.ssh/config", "Host h\n  IdentityFile PROJECT/client"),
    ],
)
def test_a_clients_key_is_hidden(user, sandbox, settings, text):
    commit(user, {"package.json": {}})
    user.write({"client": "decoy"})
    assert sandbox.run("cat", "client").stdout == "decoy"
    file = settings.replace("~", str(user.home))
    user.write({file: "".join(f"# {line}\n" for line in text.splitlines())})
    sandbox.run("cat", "client")
    user.write({file: text.replace("PROJECT", str(user.cwd)) + "\n"})
    assert "--allow-read" not in sandbox.run("cat", "client", status=1).stderr
    user.write({file: ""})
    sandbox.run("cat", "client", status=1)


@pytest.mark.parametrize(
    "earlier, change",
    [
        ("A=1\n", "echo NODE_OPTIONS=--require=./x.js >>config/dev"),
        ("A=1\n", "echo PYTHONPATH=py >>config/dev"),
        ("NODE_OPTIONS=$B\n", "sed -i 1iB=--require=./x.js config/dev"),
        ('A="\nNODE_OPTIONS=--require=./x.js\n"\n', "sed -i 1d config/dev"),
    ],
)
def test_a_linked_env_file_gains_no_variable_that_steers_bun(user, sandbox, earlier, change):
    user.write({"package.json": {}, "bun.lock": "{}", "config/dev": earlier})
    sandbox.run("sh", "-c", change)
    user.write({"config/dev": earlier})
    (user.cwd / ".env").symlink_to("config/dev")
    sandbox.run("sh", "-c", change, status=77)
    assert (user.cwd / ".env").read_text() == earlier


@pytest.mark.parametrize(
    "settings, line, named",
    [
        (".zshrc", "fpath=(@/functions $fpath)", "functions/a"),
        (".bashrc", 'eval "$(@/scripts/init)"', "scripts/init"),
        (".profile", "[ -d @/tools ] && PATH=@/tools:$PATH", "tools/ls"),
        (".ssh/config", "Include @/hosts", "hosts"),
    ],
)
def test_what_the_users_own_settings_name_is_protected(user, sandbox, settings, line, named):
    user.write({"package.json": {}, named: ""})
    sandbox.run("touch", named)
    write(user.home, {settings: line.replace("@", str(user.cwd)) + "\n"})
    sandbox.run("touch", named, status=1)


@pytest.mark.parametrize(
    "setting",
    ["ln -s ../../tool .git/hooks/pre-commit", "echo yarnPath: ../tool >a/.yarnrc.yml", "echo . $PWD/tool >~/.bashrc"],
)
def test_a_setting_made_during_a_run_takes_effect(user, setting):
    commit(user, {"package.json": {"workspaces": ["a"]}, "a/package.json": {}, "tool": ""})
    (user.cwd / ".git/hooks").mkdir(exist_ok=True)
    waiting = "touch tool started; until [ -e go ]; do sleep 0.05; done; touch tool"
    running = user.start("cruft-wrap", "--sandbox=workspace", "--quiet", "--", "sh", "-ec", waiting)
    wait_until((user.cwd / "started").exists)
    user.run("sh", "-ec", f"{setting}; sleep 0.2; touch go")
    assert running.wait() == 1


def test_a_scaffolder_approves_nothing(user, sandbox):
    script = "mkdir -p new/.cruft new/.vscode"
    sandbox.run("--allow-new-settings", "sh", "-c", script, status=1)
    assert [each.name for each in (user.cwd / "new").iterdir()] == [".vscode"]
    user.run("sh", "-c", script)


def test_a_fetched_tool_makes_no_folder_that_a_shell_would_search(user, registry):
    registry.publish("maker", bin={"maker": "make"}, files={"make": '#!/bin/sh\nmkdir "$1"'})
    write(user.home, {".profile": 'if [ -d "$HOME/scripts" ]; then PATH="$HOME/scripts:$PATH"; fi\n'})
    locked = Locked(user)
    locked.run("npx -y maker app", cwd=user.home)
    locked.run("npx -y maker scripts", cwd=user.home, status=1)


@pytest.mark.parametrize("holder", ["node_modules/.cache", "site-packages"])
def test_no_approval_is_taken_from_among_packages(user, holder):
    user.write({"client/package.json": {"scripts": {"postinstall": "touch ran"}}})
    user.run("cruft-trust", "approve", ".", cwd=user.cwd / "client")
    user.run("cruft-trust", "--enforce", cwd=user.cwd / "client")
    user.run("sh", "-ec", f"mkdir -p {holder}; mv client {holder}; ln -s {holder}/client")
    result = user.run("cruft-trust", "install", "--enforce", "--", "npm", "install", cwd=user.cwd / "client", status=77)
    assert "among packages" in result.stderr and not (user.cwd / "client/ran").exists()


def test_each_name_that_mise_reads_is_protected(user, sandbox):
    names = ["mise.dev.toml", ".config/miserc.toml", ".config/mise.toml", "mise/config.ci.toml", "mise-tasks/a"]
    names += [".mise-tasks/a", "mise/tasks/a", ".direnv/a.rc", ".ruby-version", ".go-version", "rust-toolchain.toml"]
    user.write({"package.json": {}, "mise/notes": "", ".config/other.toml": "", "promise.toml": ""})
    making = "mkdir -p $(dirname $0) && touch $0"
    for name in names:
        sandbox.run("sh", "-c", making, name, status=1)
        user.run("sh", "-c", making, name)
    sandbox.run("touch", "mise/notes", ".config/other.toml", "promise.toml")


@pytest.mark.parametrize("folder, name", [("dist", "other"), ("pack", "other"), ("a/b", "app")])
def test_a_build_does_not_choose_the_registry_of_its_output(user, sandbox, folder, name):
    own = {"directory": "pack", "registry": "https://own.example/"}
    user.write({"package.json": {"name": "app", "publishConfig": own}})
    for registry, status in (("https://own.example/", 0), ("https://other.example/", 77)):
        user.write({"text": {"name": name, "publishConfig": {"registry": registry, "access": "public"}}})
        sandbox.run("sh", "-c", f"mkdir -p {folder} fixture; cp text {folder}/package.json", status=status)
        assert not any("other.example" in each.read_text() for each in user.cwd.glob(f"{folder}/package.json"))
    sandbox.run("sh", "-c", "sed s/app/fixture/ text >fixture/package.json")


def test_a_new_patch_of_a_package_is_reported(user, sandbox):
    user.write({"package.json": {}, "next": {"pnpm": {"patchedDependencies": {"a@1.0.0": "a.patch"}}}})
    assert "pnpm.patchedDependencies" in sandbox.run("cp", "next", "package.json").stderr


def test_a_workspace_that_loads_settings_into_the_shell_stays_writable(user, sandbox):
    user.write({"package.json": {"workspaces": ["a"]}, "a/package.json": {}, "a/src/index.js": "", "a/bin/git": ""})
    user.write({"a/.envrc": 'export PATH="$PWD/bin:$PATH"\nPATH_add .', "a/mise.toml": 'hooks.enter = "ls ./ src/"'})
    sandbox.run("touch", "a/new", "a/src/index.js")
    sandbox.run("touch", "a/bin/git", status=1)
