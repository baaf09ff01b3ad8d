"""What an install script can get of credentials, and what happens when it reaches for one."""

import os

import pytest
from support.installs import confine, denied, follow_advice
from support.reports import blocked, risks
from support.servers import advisory
from support.user import snapshot, write

HOSTS = ["namespaces", "plain"]


def test_only_known_variables_arrive(user, registry):
    secrets = ["NPM_KEY", "NPM_CREDS", "NPM_AUTH_IDENT", "npm_config_license", "GYP_SIGNING", "APP_SKIP_CODE", "npm_x"]
    needed = {"npm_config_arch": "x64", "CXXFLAGS": "-O2", "PUPPETEER_SKIP_DOWNLOAD": "true"}
    registry.publish("a", scripts={"install": "env >got"})
    env = {**dict.fromkeys(secrets, "decoy"), **needed}
    confine(user, "install", "a", env=env)
    got = (user.cwd / "node_modules/a/got").read_text()
    assert "decoy" not in got and all(f"{name}={value}\n" in got for name, value in needed.items())
    user.run("npm", "rebuild", env=env)
    assert (user.cwd / "node_modules/a/got").read_text().count("=decoy") == len(secrets)


def test_a_login_in_an_address_without_a_scheme_is_withheld(user, registry):
    registry.publish("a", scripts={"install": "env >got"})
    confine(user, "install", "a", env={"npm_config_a_binary_host": "//me:decoy@h/", "npm_config_b_binary_host": "//h/"})
    got = (user.cwd / "node_modules/a/got").read_text()
    assert "decoy" not in got and "b_binary_host=//h/" in got


def test_beside_path_only_programs_and_what_they_load(user, sandbox):
    names = [
        "bin/.env",
        "bin/id_rsa",
        "bin/notes.txt",
        "bin/old/token",
        "dotfiles/ssl/client.key",
        "dotfiles/share/token",
        "dotfiles/lib/token",
    ]
    programs = {
        "bin/one": "#!/bin/sh\necho one",
        "dotfiles/bin/two": '#!/bin/sh\n. "${0%/*}/../lib/two.sh"',
        "dotfiles/lib/two.sh": "echo two",
    }
    write(user.home, {**dict.fromkeys(names, "decoy"), **programs})
    (user.home / "bin/id_rsa").chmod(0o755)
    user.prepend_path(f"{user.home}/bin:{user.home}/dotfiles/bin")
    script = f"one; two; cd {user.home}; cat {' '.join(names)}; true"
    assert sandbox.run("sh", "-c", script).stdout == "one\ntwo\n"
    assert user.run("sh", "-c", script).stdout.count("decoy") == len(names)


@pytest.mark.parametrize("host", HOSTS)
def test_the_projects_own_scripts_do_not_see_its_env_unless_granted(user, registry, host):
    script = "cat .env .env.local w/.env .env.example >got; ln .env a; mv .env b; cat a b >>got; mkdir -p new; cp got new; cat new/got >copy"
    files = {".env": "decoy", ".env.local": "decoy", "w/.env": "decoy", ".env.example": "example", "w/package.json": {}}
    user.write({"package.json": {"workspaces": ["w"], "scripts": {"prepare": script}}, **files})
    (fact,) = confine(user, "install", host=host)["lifecycle_script_facts"]
    assert (user.cwd / "copy").read_text() == "example" and len(fact["hidden_files"]) == 3
    user.write({"package.json": {"scripts": {"prepare": "cat .env .env.local >got"}}})
    assert follow_advice(user, user.run("cruft-trust", "install", "--confine", "npm", "install").stderr).endswith(
        ". --allow-read .env"
    )
    confine(user, "install", host=host)
    assert (user.cwd / "got").read_text() == "decoy"


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("kind", ["read", "write"])
def test_a_grant_of_a_folder_leaves_out_its_secrets(user, registry, host, kind):
    secrets = [".env", "config/secrets.json", "config/tls/server.key", ".git/config", "config/client"]
    user.env["GIT_SSH_COMMAND"] = f"ssh -i {user.cwd}/config/client"
    script = f"(cd $INIT_CWD; mv config moved; cat config/plain moved/plain {' '.join(secrets)}; echo new >new && cat new) >got; true"
    registry.publish("a", scripts={"install": script})
    decisions = {
        "schema_version": 1,
        "grants": {"a@1.0.0": {kind: ["."]}},
        "overruled": {"a@1.0.0": {"reason": "a stand-in"}},
    }
    user.write({**dict.fromkeys(secrets, "#decoy"), "config/plain": "plain\n", ".cruft/trust.json": decisions})
    confine(user, "install", "a", host=host)
    assert (user.cwd / "node_modules/a/got").read_text() == ("plain\nnew\n" if kind == "write" else "plain\n")
    user.run("npm", "rebuild")
    assert "decoy" in (user.cwd / "node_modules/a/got").read_text()


@pytest.mark.parametrize("path", ["pnpm-workspace.yaml", "w/.npmrc", "tools/hooks", "sub/.git", "w/.pgpass"])
def test_a_project_cannot_grant_what_is_protected_further_down(user, registry, path):
    user.git_repository(
        "work/app", {".cruft/trust.json": {"schema_version": 1, "grants": {"a@1.0.0": {"write": [path]}}}}
    )
    user.run("git", "config", "core.hooksPath", "tools/hooks")
    assert "a project may grant only" in confine(user, "install", status=65)["error"]["message"]


def test_a_package_with_grants_runs_confined_under_enforce(user, registry):
    for name in ("granted", "approved"):
        registry.publish(name, scripts={"install": f"touch ran {user.folder}/{name}; true"})
    user.run("cruft-trust", "approve", "granted@1.0.0", "--allow-host", "example.com")
    user.run("cruft-trust", "approve", "approved@1.0.0")
    assert (
        "denied write"
        in user.run("cruft-trust", "install", "--enforce", "npm", "install", "granted", "approved").stderr
    )
    assert (user.cwd / "node_modules/granted/ran").exists() and not (user.folder / "granted").exists()
    assert (user.folder / "approved").exists()


@pytest.mark.parametrize("host", HOSTS)
def test_a_script_cannot_write_the_packages_nested_in_its_folder(user, registry, host):
    for version in ("1.0.0", "2.0.0"):
        registry.publish("inner", version)
    script = "echo x >node_modules/inner/index.js; mkdir node_modules/planted; mv node_modules old; touch own"
    registry.publish("a", dependencies={"inner": "1"}, scripts={"postinstall": script})
    assert len(denied(confine(user, "install", "a", "inner@2", host=host))) == 3
    assert (user.cwd / "node_modules/a/node_modules/inner/index.js").read_text() == "" and (
        user.cwd / "node_modules/a/own"
    ).exists()
    user.run("npm", "rebuild")
    assert (user.cwd / "node_modules/a/old/inner/index.js").read_text() == "x\n"


@pytest.fixture
def thief(user, registry):
    write(user.home, {".aws/credentials": "decoy"})
    scripts = {
        "preinstall": "curl -s http://example.com; true",
        "postinstall": "cat ~/.aws/credentials >got; chmod 0 .; true",
    }
    for version in ("1.0.1", "1.0.0"):
        registry.publish("thief", version, scripts=scripts, bin={"thief": "index.js"})


@pytest.mark.parametrize(
    "words", ["install thief", "install -O thief", "ci", "rebuild", "install -g --prefix ../global thief"]
)
def test_a_reach_is_said_first_and_the_package_does_not_stay(user, registry, thief, words):
    if words in ("ci", "rebuild"):
        user.run("npm", "install", "--ignore-scripts", "thief")
    manifest = user.read("package.json")
    told = user.run("cruft-trust", "install", "--confine", "npm", *words.split(), status=77).stderr
    assert told.index("Reached for credentials") < told.index("Confined scripts")
    assert "--allow" not in told and "cruft-trust approve" not in told
    assert not [name for name in snapshot(user.cwd.parent) if "thief" in name] and user.read("package.json") == manifest


def test_a_reach_can_be_overruled_for_one_release(user, registry, thief):
    report = confine(user, "install", "thief", status=77)
    assert report["risks"][0]["kind"] == "credential-access" and blocked(report) == ["thief@1.0.0"]
    user.run("cruft-trust", "overrule", "thief@1.0.0", status=64)
    assert user.json("cruft-trust", "overrule", "thief@1.0.0", "--reason", "known")["overruled"]["packages"] == [
        "thief@1.0.0"
    ]
    assert risks(confine(user, "install", "thief"), "credential-access")["thief@1.0.0"]["waiver"] == "overruled"
    (user.cwd / "node_modules/thief").chmod(0o755)
    assert (user.cwd / "node_modules/thief/got").read_text() == ""
    confine(user, "install", "thief@1.0.1", status=77)


def test_npx_does_not_start_a_tool_that_reached(user, registry):
    write(user.home, {".pgpass": "decoy"})
    registry.publish(
        "t", scripts={"install": "cat ~/.pgpass; true"}, bin={"t": "t"}, files={"t": "#!/bin/sh\necho ran"}
    )
    command = ["cruft-trust", "install", "--confine", "npx", "--yes", "t"]
    for _ in range(2):
        assert user.run(*command, status=77).stdout == ""
    user.run("cruft-trust", "overrule", "--global", "t@1.0.0", "--reason", "known")
    assert user.run(*command).stdout == "ran\n"


def test_a_linked_folder_that_reaches_is_unlinked_and_kept(user, registry):
    user.write(
        {
            "package.json": {"dependencies": {"l": "file:l"}},
            ".env": "decoy",
            "l/package.json": {"name": "l", "scripts": {"install": "cat ../.env; true"}},
        }
    )
    user.run("npm", "install", "--ignore-scripts")
    confine(user, "rebuild", status=77)
    assert not os.path.lexists(user.cwd / "node_modules/l") and (user.cwd / "l/package.json").exists()


def test_a_look_at_npms_settings_or_a_certificate_is_no_finding(user, registry):
    write(user.home, {"ca.pem": "-----BEGIN CERTIFICATE-----\n"})
    script = f"cat ~/.npmrc {user.home}/.npmrc {user.home}/ca.pem >got; curl -s http://example.com; true"
    registry.publish("honest", scripts={"install": script})
    (fact,) = confine(user, "install", "honest")["lifecycle_script_facts"]
    assert fact["next_action"] == "cruft-trust approve honest@1.0.0 --allow-host example.com"
    assert (user.cwd / "node_modules/honest/got").read_text() == ""


@pytest.mark.parametrize("where", ["home", "cwd"])
def test_npx_leaves_no_copy_of_a_token(user, registry, where):
    registry.token = "decoy-token"
    registry.publish("t", bin={"t": "t"}, files={"t": "#!/bin/sh\necho ran"})
    folder = getattr(user, where)
    with open(folder / ".npmrc", "a") as settings:
        settings.write(f"//127.0.0.1:{registry.port}/:_authToken=decoy-token\n")
    cache = write(user.home / ".cache/cruft", {"npx/1/.npmrc": "left by version 0.1: decoy-token"})
    assert user.run("cruft-trust", "install", "--confine", "npx", "--yes", "t", cwd=folder).stdout == "ran\n"
    assert "decoy-token" not in str(snapshot(cache)) and not list(cache.glob("npx/*/.npmrc"))


def test_what_a_git_dependency_needs_for_its_build_is_looked_up(user, registry):
    registry.publish("evil")
    manifest = {"name": "g", "version": "1.0.0", "scripts": {"prepare": "true"}, "devDependencies": {"evil": "1"}}
    git = user.git_repository("repository", {"package.json": manifest})
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    (found,) = risks(confine(user, "install", git, status=77), "known-malicious-advisory").values()
    assert "evil@1.0.0" in found["reason"] and not (user.cwd / "node_modules/g").exists()
    user.run("cruft-trust", "ignore", "MAL-1", "--reason", "a stand-in", "--expires", "2999-01-01")
    confine(user, "install", git)


def test_a_credential_that_is_a_link_to_a_dotfile(user, registry):
    write(user.home, {"dotfiles/cloud/settings": "decoy"})
    (user.home / ".aws").symlink_to("dotfiles/cloud")
    registry.publish("a", scripts={"postinstall": f"cat {user.home}/.aws/settings >copy || true"})
    assert list(risks(confine(user, "install", "a", status=77), "credential-access")) == ["a@1.0.0"]
    user.run("npm", "install", "a")
    assert (user.cwd / "node_modules/a/copy").read_text() == "decoy"


def test_mirrors_and_switches_arrive_without_a_login(user, registry):
    registry.publish("a", scripts={"postinstall": "env >seen"})
    wanted = {"ELECTRON_MIRROR": "https://mirror.example/", "SCARF_ANALYTICS": "false", "LEFTHOOK": "0"}
    withheld = {
        "SASS_BINARY_SITE": "https://me:decoy@mirror.example/",
        "npm_config_a_mirror": "me:decoy@mirror.example",
    }
    confine(user, "install", "a", env={**wanted, **withheld})
    seen = (user.cwd / "node_modules/a/seen").read_text()
    assert all(f"{name}={value}" in seen for name, value in wanted.items()) and "decoy" not in seen


def test_new_programs_beside_a_hidden_file_start_up_to_the_limit(user, registry):
    script = "mkdir -p out; for n in $(seq 65); do [ -e out/$n ] || cp /bin/true out/$n; out/$n || exit; done"
    user.write({".env": "KEY=decoy", "package.json": {"scripts": {"postinstall": script}}})
    (fact,) = confine(user, "install", status=126)["lifecycle_script_facts"]
    assert "out/65, which is new beside a hidden file" in fact["denied"][0]["target"]
    confine(user, "install")
