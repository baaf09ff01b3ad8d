"""Files and tokens that stay hidden on every host, also when they change while the program runs."""

import subprocess
import threading

import pytest
from support.hosts import host_prefix
from support.installs import confine
from support.user import wait_until, write
from support.verification import commit, git

pytestmark = pytest.mark.differs_for_root

SETTINGS = {
    ".npmrc": "\ufeffregistry=https://me:decoy@r.example/\r\n//r.example/:_authToken=decoy\r\n; _auth = decoy\r\nkept=yes\r\n",
    "api/.npmrc": "_password = 'decoy'\nkept=yes",
    ".lfsconfig": "[lfs]\n\turl = https://me:decoy@kept.example/\n",
    ".yarnrc": '"//r.example/:_authToken" "decoy"\nkept yes',
    ".yarnrc.yml": "npmScopes:\n  a:\n    npmAuthToken: >-\n      decoy\n    kept: yes\nnpmAuthIdent: me:decoy\n",
    "bunfig.toml": '[install.scopes]\na = { token = "decoy", url = "kept" }\nb.password = """\ndecoy\n"""\n',
}


def test_tokens_in_settings_are_hidden_and_the_rest_is_not(user, sandbox):
    commit(user, {"package.json": {"workspaces": ["api"]}, "api/package.json": {}})
    user.write(SETTINGS)
    git(user, "remote", "add", "kept", "https://me:decoy@host.example/r.git")
    git(user, "config", "http.extraheader", "AUTHORIZATION: basic decoy")
    for name in [*SETTINGS, ".git/config"]:
        shown = sandbox.run("cat", name).stdout
        assert "kept" in shown and "decoy" not in shown and "decoy" in user.run("cat", name).stdout
    ways = "ln .npmrc a; ln .git/config b; mv api c; cat <>.git/config; cat a b c/.npmrc; git config -l"
    assert "decoy" not in sandbox.run("sh", "-c", ways).stdout
    sandbox.run("sh", "-c", "git update-ref refs/remotes/kept/a HEAD; git branch -q topic kept/a && ! git add .npmrc")
    assert git(user, "config", "branch.topic.remote") == "kept" and "decoy" in git(user, "config", "remote.kept.url")
    assert "decoy" in sandbox.run("--allow-read", ".npmrc", "cat", ".npmrc").stdout


@pytest.mark.parametrize("hiding", ["--hide-env-files", "--deny-read=.env", "--hide-credentials"])
def test_a_hidden_file_stays_hidden_when_it_is_replaced(user, sandbox, hiding):
    user.write({".env": "decoy"})
    script = "echo up; read -r line; cat .env; mkdir new; cp /bin/echo new; new/echo started"
    program = user.start(*sandbox.command(hiding, "sh", "-c", script), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    program.stdout.readline()
    user.write({"draft": "decoy"})
    (user.cwd / "draft").rename(user.cwd / ".env")
    assert program.communicate(b"\n")[0] == b"started\n" and (user.cwd / ".env").read_text() == "decoy"


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_an_agents_command_reads_no_credential_that_appears_meanwhile(user, serve, host):
    user.write({"deep/file": "plain"})
    wait = "until [ -s deep/.env ]; do sleep 0.05; done"
    script = f"touch begun; {wait}; mv deep/.env x; cat deep/.env x deep/file; echo own >.env.test; cat .env.test"
    for settings, expected in (({}, "plainown\n"), ({"sandbox": "none"}, "decoyplainown\n")):
        writer = user.start("sh", "-c", "until [ -e begun ]; do sleep 0.05; done; printf decoy >deep/.env")
        assert serve(prefix=host_prefix(user, host), **settings).sh(script)["stdout"] == expected
        writer.wait()
        user.run("rm", "-f", "begun", "deep/.env", ".env.test")


def test_history_gives_no_file_that_a_sensitive_link_led_to(user, serve):
    (user.cwd / "app").mkdir()
    (user.cwd / "app/.env").symlink_to("../config/local")
    first = commit(user, {"config/local": "decoy one", "config/other": "plain", "settings": "decoy two"})
    git(user, "rm", "-rq", "app", "config/local")
    commit(user, {})
    (user.cwd / ".env").symlink_to("settings")
    show = f"git show {first}:config/local {first}:settings {first}:config/other"
    shown = serve().sh(show)["stdout"]
    assert "decoy" not in shown and "plain" in shown and user.run("sh", "-c", show).stdout.count("decoy") == 2


def test_an_install_script_reads_no_login_in_an_address(user, registry):
    look = "cat $INIT_CWD/package.json $INIT_CWD/package-lock.json ../.package-lock.json >seen; env >>seen"
    registry.publish("a", scripts={"install": look})
    registry.publish("b")
    address = registry.url.replace("://", "://me:decoy@") + "/b/-/b-1.0.0.tgz"
    user.run("npm", "install", address, "a")
    user.run("npm", "rebuild")
    seen = user.cwd / "node_modules/a/seen"
    assert "decoy" in seen.read_text()
    confine(user, "rebuild")
    assert "decoy" not in seen.read_text() and "b-1.0.0.tgz" in seen.read_text()


def test_what_a_distant_link_leads_to_is_protected(user, sandbox):
    user.write({"far/away/file": "", "rc": ""})
    (user.cwd / "far/away/.npmrc").symlink_to("../../rc")
    sandbox.run("sh", "-c", "! echo git=evil >rc")
    user.run("sh", "-c", "echo git=evil >rc")


def test_env_files_and_tokens_are_hidden_at_any_depth(user, sandbox):
    names = ["a/b/c/d/e/.env", ".hidden/.env.local", "dist/.env", "a/b/c/d/.npmrc"]
    user.write({name: "_authToken=decoy\n" for name in names})
    ways = f"cat {' '.join(names)}; cat <>dist/.env; ln dist/.env x; mv dist/.env y; mv dist z; cat x y z/.env; true"
    assert "decoy" not in sandbox.run("--hide-env-files", "sh", "-c", ways).stdout
    user.write({"build/.env": "decoy"})
    sandbox.run("--hide-env-files", "sh", "-ec", f"echo new >build/.env; rm -r build; ! rm {names[0]}")
    assert user.run("cat", names[0], names[1], names[3]).stdout.count("decoy") == 3


@pytest.mark.parametrize("name", [".env", ".env.local", "w/.env"])
def test_an_env_file_that_the_user_makes_during_a_run_is_hidden(user, sandbox, name):
    user.write({"package.json": {"workspaces": ["w"]}, "w/package.json": {}})
    ways = f"cat {name}; cat <>{name}; ln {name} x; cat x; cp {name} c; cat c; mv {name} y; mv w z; cat y z/.env; true"
    script = f"touch ready; until test -e made; do sleep .02; done; {ways}"

    def make():
        wait_until((user.cwd / "ready").exists)
        user.write({name: "decoy", "made": ""})

    making = threading.Thread(target=make)
    making.start()
    assert "decoy" not in sandbox.run("--hide-env-files", "sh", "-c", script).stdout
    making.join()
    assert sandbox.run("cat", name).stdout == "decoy"


def test_no_link_leads_a_manager_out_of_the_workspace(user, sandbox):
    secret = write(user.home, {"notes": "decoy"}) / "notes"
    sandbox.run("sh", "-ec", f"! ln -s {secret} README.md; ln -s package.json inner; ln -s /bin/sh python")
    user.run("ln", "-s", secret, "README.md")


def test_no_workspace_with_free_settings_comes_about_among_python_packages(user, sandbox):
    user.write({"package.json": {"workspaces": ["packages/*"]}})
    make = "mkdir -p packages/site-packages; cd packages/site-packages; echo {} >package.json; echo git=x >.npmrc"
    sandbox.run("sh", "-ec", make, status=77)
    assert not (user.cwd / "packages/site-packages/package.json").exists()
    user.run("sh", "-ec", make)
    sandbox.run("sh", "-c", "! echo git=y >packages/site-packages/.npmrc")


def test_what_a_project_above_links_to_as_its_env_file_is_hidden(user, sandbox):
    commit(user, {"package.json": {}, "inner/package.json": {}})
    user.write({"inner/shared": "decoy"})
    (user.cwd / ".env").symlink_to("inner/shared")
    reading = ("sh", "-c", "cat shared || true")
    assert "decoy" in sandbox.run(*reading, cwd=user.cwd / "inner").stdout
    assert "decoy" not in sandbox.run("--hide-env-files", *reading, cwd=user.cwd / "inner").stdout


@pytest.mark.parametrize("password", ["password=decoy", '"password=decoy"', 'password="decoy"', "password=$NAMED"])
def test_git_reads_its_config_with_a_helpers_password_hidden(user, sandbox, password):
    commit(user, {"package.json": {}})
    git(user, "config", "credential.helper", f"!f() {{ echo {password}; }}; f")
    shown = sandbox.run("git", "config", "credential.helper").stdout
    assert shown.startswith("!f() { echo ") and "decoy" not in shown


@pytest.mark.parametrize(
    "name, text, naming",
    [
        ("deploy", "decoy", "git config core.sshCommand 'ssh -i deploy'"),
        ("logins", "https://me:decoy@h.example", "git config credential.helper 'store --file logins'"),
        ("pass", "decoy", "ln -s $PWD/pass ~/.pgpass"),
        (".yarnrc.yml", "npmAuthToken:\n  decoy", ":"),
    ],
)
def test_the_servers_tools_keep_to_what_the_sandbox_hides(user, serve, name, text, naming):
    commit(user, {"package.json": {}})
    user.write({name: text})
    user.run("sh", "-c", naming)
    server = serve()
    for tool in ("read", "delete-repo-file"):
        server(tool, 403, path=name)
    assert "decoy" not in str(server("search", query="deco")["matches"])
    workspace = server("prepare-workspace", runId="r", allowDirty=True)["workspace"]
    server("write", path=".gitattributes", content=f"{name} diff\n")
    assert f"b/{name}" not in server("read-cumulative-diff")["diff"]
    server("finalize-workspace", workspace=workspace, outcome="complete", goal="g", runId="r")
    assert git(user, "ls-tree", "--name-only", "HEAD").split() == [".gitattributes", "package.json"]
    git(user, "add", name)
    assert "decoy" not in server.sh(f"cat {name}; git show :{name}")["stdout"] and "decoy" in git(
        user, "show", f":{name}"
    )
