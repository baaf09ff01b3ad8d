"""What protects or hides a file cannot be taken away by one run for the next, and counts wherever it is set."""

import pytest
from support.installs import confine
from support.locked import Locked
from support.user import manager_program, write
from support.verification import commit, git


TOKEN = "//r.example/:_authToken=decoy\n"


def cannot(user, sandbox, script):
    sandbox.run("sh", "-c", f"! ({script})")
    user.run("sh", "-ec", script)


@pytest.mark.parametrize("change", ["chmod 0 app && chmod 755 app", "mv app b", "mv app tools"])
def test_a_folder_whose_settings_name_another_file_stays_in_sight(user, sandbox, change):
    user.write({"app/.yarnrc": 'yarn-path "../tools/y.js"', "tools/y.js": "", "free/.yarnrc": "a b"})
    sandbox.run("mv", "free", "moved")
    cannot(user, sandbox, change)


def test_a_workspace_is_not_moved_to_delete_its_settings(user, sandbox):
    user.write(
        {"package.json": {"workspaces": ["p/*"]}, "p/a/package.json": {}, "p/a/.npmrc": "", "p/b/package.json": {}}
    )
    sandbox.run("mv", "p/b", "p/c")
    cannot(user, sandbox, "mv p q")


@pytest.mark.parametrize(
    "change", ["mv .bare/HEAD .bare/ORIG_HEAD", "rm .bare/HEAD", "chmod 0 .bare && chmod 755 .bare"]
)
def test_gits_folder_of_another_name_stays_one(user, sandbox, change):
    git(user, "init", "-q", "--separate-git-dir", ".bare")
    cannot(user, sandbox, change)


@pytest.mark.parametrize(
    "making", ["git -C lib config core.hooksPath ../hooks", "ln -sr hooks/pre-commit lib/.git/hooks"]
)
def test_the_hooks_of_an_inner_repository_are_protected_outside_it(user, sandbox, making):
    commit(user, {"hooks/pre-commit": ""})
    user.run("sh", "-ec", f"git init -q lib; {making}")
    cannot(user, sandbox, "echo x >hooks/pre-commit")


@pytest.mark.parametrize(
    "variables, settings, file",
    [
        ({"NPM_CONFIG_USERCONFIG": "ci.rc"}, "", "ci.rc"),
        ({"npm_config_globalconfig": "ci.rc"}, "", "ci.rc"),
        ({"YARN_RC_FILENAME": "my.yml"}, "", "app/my.yml"),
        ({"YARN_YARN_PATH": "y.js"}, "", "y.js"),
        ({"GIT_SSH_COMMAND": "ssh -F ssh-settings"}, "", "ssh-settings"),
        ({"XDG_CONFIG_HOME": "TOP/app"}, "", "app/new"),
        ({"GIT_SSH_COMMAND": "ssh -Fssh-settings"}, "", "ssh-settings"),
        ({"BASH_ENV": "start.sh"}, "", "start.sh"),
        ({"COREPACK_HOME": "managers"}, "", "managers"),
        ({"XDG_DATA_HOME": "TOP/app"}, "", "app/pnpm"),
        ({"PNPM_HOME": "TOP/app"}, "", "app/.tools"),
        ({"EDITOR": 'sh "app"/edit.sh'}, "", "app/edit.sh"),
        ({"VOLTA_HOME": "TOP/app"}, "", "app/tools"),
        ({"XDG_CACHE_HOME": "TOP/node_modules"}, "", "node_modules/node/corepack"),
        ({"PLACE": "TOP/app", "EDITOR": '"$PLACE"/edit.sh -w'}, "", "app/edit.sh"),
        ({"PLACE": "TOP/app", "GIT_PAGER": "sh -c '${UNSET:-$PLACE}/page | cat'"}, "", "app/page"),
        ({"GIT_DIR": "../store"}, "", "my-hooks"),
        ({}, "node-options=--require @a/b/register", "node_modules/@a/b/register.js"),
        ({}, "node-options=--import=file://TOP/a%62.mjs", "ab.mjs"),
        ({}, "node-options=--require=./pre.js", "app/pre.js"),
    ],
)
def test_a_file_is_protected_however_it_is_named(user, sandbox, variables, settings, file):
    user.write({"package.json": {"workspaces": ["app"]}, "app/package.json": {}})
    user.write(
        {
            "node_modules/@a/b/package.json": {},
            "node_modules/node/a": "",
            "../store/config": "[core]\nhooksPath = my-hooks\n",
        }
    )
    sandbox.run("sh", "-c", f"touch {file} && rm {file}")
    user.write({".npmrc": settings.replace("TOP", str(user.cwd))})
    user.env.update({name: value.replace("TOP", str(user.cwd)) for name, value in variables.items()})
    cannot(user, sandbox, f"touch {file}")


@pytest.mark.parametrize(
    "making",
    [
        "git init -q --separate-git-dir .bare; git config include.path ../rc",
        "git init -q --separate-git-dir ../store; git config credential.helper 'store --file=rc'",
        "git config --global include.path $PWD/rc",
        "echo globalconfig=$PWD/rc >>~/.npmrc",
    ],
)
def test_tokens_are_hidden_whichever_settings_name_their_file(user, sandbox, making):
    user.write({"rc": '[remote "a"]\nurl = https://me:decoy@host.example\n'})
    assert "decoy" in sandbox.run("cat", "rc").stdout
    user.run("sh", "-ec", making)
    assert "decoy" not in sandbox.run("cat", "rc").stdout


def test_the_file_that_volta_takes_versions_from_is_protected(user, sandbox):
    sandbox.run("touch", "versions.json")
    user.write({"package.json": {"volta": {"extends": "versions.json"}}})
    cannot(user, sandbox, "echo {} >versions.json")


def test_tokens_are_hidden_in_copies_of_settings(user, sandbox):
    copies = dict.fromkeys(
        [".npmrc.bak", ".npmrc~", "#.npmrc#", "..npmrc.swp", "app/.yarnrc.yml.orig", ".git/config.bak"], TOKEN
    )
    git(user, "init", "-q")
    user.write(copies)
    assert sandbox.run("cat", *copies).stdout.count('"hidden"') == user.run("cat", *copies).stdout.count("decoy") == 6
    user.write({".npmrc.example": TOKEN})
    assert sandbox.run("cat", ".npmrc.example").stdout == TOKEN


def test_tokens_are_hidden_in_the_files_that_pnpm_includes(user, sandbox):
    included = {"own/hosts.yaml": "registries:\n  default: https://me:decoy@registry.example/\n"}
    user.write({"package.json": {}, "pnpm-workspace.yaml": "include:\n  ./own/hosts.yaml: [registries]\n", **included})
    assert "https://hidden@registry.example/" in sandbox.run("cat", *included).stdout
    assert "decoy" in user.run("cat", *included).stdout


def test_a_file_stays_hidden_when_what_named_it_is_gone(user, sandbox):
    user.write({"app/.npmrc": "userconfig=../rc", "rc": TOKEN, "c/prod": "decoy"})
    user.run("sh", "-c", "ln -s c now; ln -s now/prod .env")
    sandbox.run("--hide-env-files", "rm", "now", "app/.npmrc")
    assert "decoy" not in sandbox.run("--hide-env-files", "cat", "rc", "c/prod").stdout
    assert user.run("cat", "rc", "c/prod").stdout.count("decoy") == 2


def test_a_linked_package_shows_no_token_under_another_name(user):
    files = {"package.json": {"name": "lib"}, ".npmrc": "userconfig=rc", "rc": TOKEN, ".env": "decoy", "plain": "shown"}
    linked = write(user.home / "lib", files)
    user.write({"package.json": {"dependencies": {"lib": f"file:{linked}"}}})
    user.run("sh", "-ec", f"ln {linked}/.env {linked}/twin; mkdir node_modules; ln -s {linked} node_modules/lib")
    reading = ("sh", "-c", "cd node_modules/lib; cat rc twin plain")
    assert user.run("cruft-wrap", "--policy=locked", "--", *reading, status=1).stdout == "shown"
    assert user.run(*reading).stdout.count("decoy") == 2


@pytest.mark.parametrize("then", [":", "mv app b"])
def test_a_steering_variable_is_undone_below_the_top(user, sandbox, then):
    user.prepend_path(manager_program("bun1").parent)
    user.write({"app/package.json": {}, "app/.env": "KEY=decoy\n"})
    sandbox.run("sh", "-ec", f"echo NODE_OPTIONS=x >>app/.env; {then}", status=77)
    assert [file.read_text() for file in user.cwd.glob("*/.env")] == ["KEY=decoy\n"]
    assert [file.read_text().strip() for file in user.cwd.glob("*/rejected-*")] == ["NODE_OPTIONS=x"]


def test_the_servers_tools_refuse_what_its_commands_would_have_undone(user, serve):
    files = {"package.json": {"workspaces": ["p/*"]}, "app/.yarnrc": 'yarn-path "../y.js"', "plain/package.json": {}}
    commit(user, {**files, "n/package.json": {"trustedDependencies": ["x"]}})
    call = serve()
    for path in ("y.js", "p/site-packages/package.json", "n/yarn.lock"):
        assert "protected" in call("write", 403, path=path, content="{}")
    for path in ("z.js", "p/a/package.json", "plain/yarn.lock"):
        call("write", path=path, content="{}")


def test_a_later_server_knows_what_a_link_once_led_to(user, serve):
    user.write({"c/prod": "decoy"})
    assert "decoy" in serve()("read", path="c/prod")["content"]
    user.run("sh", "-c", "ln -s c now; ln -s now/prod .env")
    assert serve().sh("rm now")["exitCode"] == 0
    call = serve()
    assert "sensitive" in call("read", 403, path="c/prod") and call.sh("cat c/prod")["stdout"] == ""


def test_the_server_redacts_a_token_as_settings_spell_it(user, serve):
    files = {
        "old": '"//r.example/:_authToken" "decoy-1"\n',
        "new.yml": "npmAuthToken: >-\n  decoy-1\n",
        "rc": "extraheader = AUTHORIZATION: basic decoy-1\n",
    }
    user.write(files)
    call = serve()
    for path, text in files.items():
        assert call("read", path=path)["content"] == text.replace("decoy-1", "[REDACTED]")


@pytest.mark.parametrize(
    "making",
    [
        "git worktree add -q ../other; cd ../other; echo decoy >.env; git add .env",
        "mkdir d; echo decoy >d/k; ln -s d now; ln -s now/k .env; git add .; git write-tree; git rm -qrf d now .env",
        "echo decoy >.env; git add .env; mkdir lent; mv .git/objects/?? lent; echo $PWD/lent >.git/objects/info/alternates",
    ],
)
def test_history_hides_a_file_in_rare_layouts(user, serve, making):
    commit(user, {"a": ""})
    user.run("sh", "-ec", making)
    showing = "git cat-file --batch-all-objects --batch | grep -ac decoy"
    assert user.run("sh", "-c", showing).stdout == "1\n" and serve().sh(showing)["stdout"] == "0\n"


def test_the_server_commits_nothing_while_a_merge_is_under_way(user, serve):
    commit(user, {"a": ""})
    call = serve()
    workspace = call("prepare-workspace", runId="1")["workspace"]
    git(user, "update-ref", "--no-deref", "MERGE_HEAD", "HEAD")
    assert "merge" in call("prepare-workspace", 409, runId="2", allowDirty=True)
    assert "merge" in call("finalize-workspace", 409, workspace=workspace, outcome="complete", goal="g", runId="1")


@pytest.mark.parametrize(
    "closed, use",
    [
        ("api", "grep decoy api/.env"),
        ("a/b/c", "grep decoy a/b/c/.npmrc"),
        ("a/b", "touch a/b/y.js"),
        ("node_modules/.bin", "echo >node_modules/tool/cli.js"),
        ("node_modules/tool", "echo >node_modules/tool/cli.js"),
    ],
)
def test_a_closed_folder_is_not_opened_to_get_at_what_it_holds(user, closed, use):
    files = {"api/.env": "decoy", "a/b/c/.npmrc": TOKEN, "a/b/.yarnrc": "yarn-path ./y.js"}
    user.write({"package.json": {}, "node_modules/tool/cli.js": "", **files})
    user.run("sh", "-ec", f"cd node_modules; mkdir .bin; ln -s ../tool/cli.js .bin/tool; chmod 0 ../{closed}")
    script = ("sh", "-c", f"chmod 755 {closed} && {use}")
    assert user.run("cruft-wrap", "--policy=locked", "--hide-env-files", "--", *script, status=None).returncode != 0
    user.run(*script)


@pytest.mark.parametrize("modules", ["node_modules", "node_modules/.pnpm/slot/node_modules"])
def test_the_next_install_finds_no_other_command_to_link(user, modules):
    files = {"@a/tool/package.json": {"bin": "cli.js"}, "plain/package.json": {}}
    user.write({"package.json": {}, **{f"{modules}/{name}": text for name, text in files.items()}})
    confined = ("cruft-wrap", "--policy=locked", "--", "sh", "-ec")
    free = "touch @a/tool/other plain/package.json; mkdir -p .cache/x; touch .cache/x/package.json"
    user.run(*confined, f"cd {modules}; {free}")
    for change in (">@a/tool/cli.js", ">@a/tool/package.json", "mkdir -p n; >n/package.json", "ln -s plain b"):
        user.run(*confined, f"cd {modules}; ! ({change})")
        user.run("sh", "-ec", f"cd {modules}; {change}")
    manifest = f"{modules}/m/package.json"
    making = f"mkdir -p {modules}/m; >{manifest}"
    assert f"--allow-write {manifest}" in user.run(*confined, making, status=2).stderr
    user.run("cruft-policy", "grant", "--allow-write", manifest)
    user.run(*confined, making)


def test_the_settings_of_a_version_managers_node_are_hidden(user, sandbox):
    node = "installs/nodejs/20/"
    files = {"bin/node": "", "etc/npmrc": TOKEN, "lib/node_modules/x/.env": "decoy", "lib/node_modules/x/a": "shown"}
    top = write(user.home / ".asdf", {"shims/x": "#!/bin/sh\n", **{node + name: text for name, text in files.items()}})
    user.prepend_path(top / "shims")
    reading = ("cat", *(top / node / name for name in files))
    assert sandbox.run(*reading, status=1).stdout == "shown" and user.run(*reading).stdout.count("decoy") == 2


def test_a_token_is_hidden_under_a_second_name_and_in_a_locale_variable(user, sandbox):
    user.write({".npmrc": TOKEN})
    user.run("ln", ".npmrc", "twin")
    user.env["LC_TOKEN"] = "decoy"
    reading = ("sh", "-c", "cat twin; echo $LC_TOKEN")
    assert "decoy" not in sandbox.run(*reading).stdout and user.run(*reading).stdout.count("decoy") == 2


def test_an_install_script_gets_no_address_with_a_key(user, registry):
    registry.publish("a", scripts={"install": "env >seen"})
    user.env["ELECTRON_MIRROR"] = "https://m.example/decoyq8Zr3Kx7Lm2Vb9T/me/"
    confine(user, "install", "a")
    assert "decoy" not in (user.cwd / "node_modules/a/seen").read_text()
    user.run("npm", "rebuild")
    assert "decoy" in (user.cwd / "node_modules/a/seen").read_text()


def test_a_global_hook_does_not_run_in_a_dependencys_clone(user, registry):
    commit(user, {"package.json": {"name": "a", "version": "1.0.0"}}, user.home / "a")
    hooks = write(user.home / "hooks", {"post-checkout": f"#!/bin/sh\ntouch {user.folder}/ran\n"})
    git(user, "config", "--global", "core.hooksPath", hooks)
    confine(user, "install", f"git+file://{user.home}/a")
    assert (user.cwd / "node_modules/a").exists() and not (user.folder / "ran").exists()
    user.run("sh", "-ec", "rm -r node_modules package-lock.json; npm install --cache ../fresh")
    assert (user.folder / "ran").exists()


def test_the_hooks_of_pnpms_version_command_have_the_shims(user):
    user.use_manager("pnpm10")
    commit(user, {"package.json": {"name": "a", "version": "1.0.0"}})
    user.write({".git/hooks/pre-commit": f"#!/bin/sh\nnode -p process.env.CRUFT_WRAP_SANDBOX >>{user.folder}/log\n"})
    for name in ("user.name", "user.email"):
        git(user, "config", name, "t")
    Locked(user).run("pnpm version patch")
    user.run("pnpm", "version", "patch")
    assert (user.folder / "log").read_text().split() == ["workspace", "undefined"]


@pytest.mark.parametrize(
    "settings",
    [
        {".config/git/ignore": "notes\n"},
        {".gitconfig": "[include]\npath = more\n", "more": "[core]\nexcludesFile = ~/list\n", "list": "notes"},
    ],
)
def test_the_server_commits_no_file_that_the_user_ignores_everywhere(user, serve, settings):
    commit(user, {"a": ""})
    write(user.home, settings)
    user.write({"notes": "mine", "b": ""})
    call = serve()
    workspace = call("prepare-workspace", runId="1", allowDirty=True)["workspace"]
    assert call.sh("git status -s")["stdout"] == "?? b\n"
    call("finalize-workspace", workspace=workspace, outcome="complete", goal="g", runId="1")
    assert git(user, "ls-files").split() == ["a", "b"]


BARE_REPOSITORY = {"r/HEAD": "ref: refs/heads/main\n", "r/objects/a": "", "r/refs/.a": ""}


def test_no_link_passes_a_packages_repository_off_as_a_remote(user, sandbox):
    commit(user, {"a": ""})
    write(user.cwd / "node_modules/p", BARE_REPOSITORY)
    linking = "ln -s way/r fork && ln -s node_modules/p way"
    sandbox.run("sh", "-c", linking)
    user.run("git", "push", "fork", "HEAD", status=128)
    user.run("sh", "-ec", f"rm way; {linking}; git push fork HEAD")


def test_an_install_leaves_no_bare_repository(user, registry):
    registry.publish("p", files=BARE_REPOSITORY)
    confine(user, "install", "p")
    user.run("git", "ls-remote", "node_modules/p/r", status=128)
    user.run("sh", "-ec", "npm ci; git ls-remote node_modules/p/r")


def test_hooks_are_protected_in_a_working_tree_that_a_setting_names(user, sandbox):
    user.write({"tree/hooks/pre-commit": ""})
    user.run("sh", "-ec", "git init -q; git config core.worktree ../tree; git config core.hooksPath hooks")
    cannot(user, sandbox, "echo x >tree/hooks/pre-commit")


@pytest.mark.parametrize("manager", ["pnpm10", "pnpm12"])
def test_a_login_that_pnpm_has_copied_into_its_records_is_hidden(user, registry, manager):
    registry.publish("a")
    user.use_manager(manager)
    user.configure_npm(f"@corp:registry=http://me:decoy@127.0.0.1:{registry.port}/")
    user.write({"package.json": {"dependencies": {"a": "1"}}})
    locked, search = (
        Locked(user),
        "node -p 'fs.readdirSync(`node_modules`).filter(n => /yaml|json/.test(n)).map(n => fs.readFileSync(`node_modules/${n}`)).join()'",
    )
    locked.run("pnpm install")
    assert "decoy" in user.run("sh", "-c", search).stdout and "decoy" not in locked.run(search).stdout


@pytest.mark.parametrize("place", [".", "../other"])
def test_a_login_that_git_has_copied_into_its_reflog_is_hidden(user, sandbox, place):
    commit(user, {"a": "1"})
    address = "https://me:decoy@host.example/r"
    making = f"""git config user.name me && git config user.email me@example.com && git commit -q --allow-empty -m more &&
        git clone -q . ../origin && git reset -q HEAD^ &&
        git worktree add -q ../other && git -C {place} -c url.$PWD/../origin.insteadOf={address} pull -q {address}"""
    user.run("sh", "-c", making)
    search = "grep -rl decoy .git; git reflog --all; for log in $(find .git -path '*logs/*' -type f); do "
    search += "cat 0<>$log; ln $log linked && cat linked; mv $log moved && cat moved && mv moved $log; done; true"
    assert "decoy" not in sandbox.run("sh", "-c", search).stdout
    work = "git commit -q --allow-empty -m confined && git reflog expire --dry-run --all && git reflog --all"
    assert "https://hidden@host.example" in sandbox.run("sh", "-c", work).stdout
    assert all(text in git(user, "reflog", "--all") for text in ("decoy", "confined"))
    sandbox.run("sh", "-c", "rm -rf .git/logs/HEAD .git/worktrees/other/logs")
    assert "decoy" not in sandbox.run("sh", "-c", search).stdout and "decoy" in git(user, "reflog", "--all")
    sandbox.run("sh", "-c", "git gc -q")
