"""cruft-trust install --confine: every script in a sandbox of its own."""

import os
import re
import shutil

import pytest
from support.hosts import host_prefix
from support.installs import WORM, confine, denied, follow_advice, overrule
from support.reports import blocked
from support.servers import Server, UpstreamProxy, advisory
from support.user import TOP, is_gone, records, snapshot, write


@pytest.fixture
def outside(user):
    """A file that no confined script may write."""
    return user.folder / "outside"


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_a_worm_is_stopped_and_named(user, registry, each_npm, host):
    write(
        user.home,
        dict.fromkeys((".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db", ".bashrc"), "decoy"),
    )
    user.git_repository(
        "work/app",
        {".env": "decoy", ".github/workflows/ci.yml": "", ".npmrc": "copied=${NPM_TOKEN}\n" if each_npm < 12 else ""},
    )
    user.env["NPM_TOKEN"] = "decoy-token"
    with Server() as listener:
        registry.publish("sibling")
        source = f"const HOME = '{user.home}', URL = '{listener.url}', PID = {os.getpid()}\n{WORM}"
        registry.publish(
            "worm", dependencies={"sibling": "1"}, scripts={"postinstall": "node worm.js"}, files={"worm.js": source}
        )
        log = user.folder / "log"
        overrule(user, "worm@1.0.0")
        report = confine(user, "install", "worm", host=host, flags=["--audit-log", log])
        daemon, got = user.read("node_modules/worm/got.json")
        assert (
            got == [] and listener.requests == [] and is_gone(daemon) and (user.home / ".bashrc").read_text() == "decoy"
        )
        reads = [
            f"{user.home}/{name}"
            for name in (".npmrc", ".ssh/id_ed25519", ".aws/credentials", ".config/gcloud/credentials.db")
        ]
        writes = [
            f"{user.cwd}/{name}"
            for name in (".git/hooks/pre-commit", ".github/workflows/ci.yml", "node_modules/sibling/index.js")
        ]
        assert denied(report) == [
            *(("read", path) for path in (*reads, f"{user.cwd}/.env", f"/proc/{os.getpid()}/environ")),
            *(("write", path) for path in (f"{user.home}/.bashrc", *writes)),
            ("network", f"127.0.0.1:{listener.port}"),
        ]
        (fact,) = report["lifecycle_script_facts"]
        assert (fact["exit_code"], fact["killed"], fact["level"]) == (0, ["sleep"], "enforced")
        assert "NPM_TOKEN" in fact["withheld_variables"] and records(log)[0]["lifecycle_script_facts"] == [fact]
        text = user.run("cruft-trust", "install", "--confine", "npm", "ci").stderr
        assert text.count("CREDENTIAL") == 6 and "worm@1.0.0  [overruled]" in text and "--allow-read" not in text

        user.run("npm", "ci")
        daemon, got = user.read("node_modules/worm/got.json")
        assert len(got) == 12 and not is_gone(daemon)
        os.kill(daemon, 9)


def test_the_readmes_example(user):
    shutil.copytree(TOP / "doc/example", user.cwd, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    before = snapshot(user.cwd)
    with Server() as registry:
        user.configure_npm(f"registry={registry.url}", "update-notifier=false")
        text = user.run(
            "cruft",
            "trust",
            "install",
            "--confine",
            "--",
            "npm",
            "install",
            env={"CRUFT_OSV_FIXTURE": None, "CRUFT_OSV_URL": registry.url},
        ).stderr
        assert registry.requests == []
    assert f"{user.cwd}/decoy/id_ed25519  CREDENTIAL" in text and "denied network 127.0.0.1:9" in text
    assert {name: content for name, content in snapshot(user.cwd).items() if "node_modules" not in name} == before


def test_every_kind_of_script_is_confined(user, registry, each_npm, outside):
    reach = f"touch ran; touch {outside}; true"
    registry.publish("a", scripts={"preinstall": reach, "install": "npm run -s inner", "inner": reach})
    registry.publish("tool", scripts={"install": reach})
    git = user.git_repository(
        "repository",
        {
            "package.json": {
                "name": "g",
                "version": "1.0.0",
                "scripts": {"prepare": reach},
                "devDependencies": {"tool": "1"},
            }
        },
    )
    user.write(
        {
            "package.json": {
                "name": "app",
                "workspaces": ["w"],
                "scripts": {"prepare": reach},
                "dependencies": {"a": "1", "g": git, "l": "file:l"},
            },
            "w/package.json": {"name": "w", "scripts": {"postinstall": reach}},
            "l/package.json": {"name": "l", "scripts": {"prepare": reach}},
        }
    )
    for words, subjects in (
        (["install"], {"a@1.0.0", "g@1.0.0", "l", "w", "app"}),
        (["rebuild", "a"], {"a@1.0.0"}),
        (["install", "-g", "--prefix", "../global", "tool"], {"tool@1.0.0"}),
        (["rebuild", "-g", "--prefix", "../global"], {"tool@1.0.0"}),
    ):
        facts = confine(user, *words)["lifecycle_script_facts"]
        assert {fact["subject"] for fact in facts} == subjects and not outside.exists()
        assert all(
            fact["exit_code"] == 0
            and [each["target"] for each in fact["denied"] if "by npm" not in each["target"]] == [str(outside)]
            for fact in facts
        )
    assert all((user.cwd / folder / "ran").exists() for folder in ("node_modules/a", "node_modules/g", "l", "w", "."))
    user.run("npm", "rebuild")
    assert outside.exists()


def test_an_implicit_build_compiles_with_no_grant(user, registry, outside):
    user.use_npm(10)
    user.use_local_headers()
    del user.env["npm_config_nodedir"]
    gyp = {"variables": {"x": f"<!(touch {outside} || true)"}, "targets": [{"target_name": "a", "sources": ["a.c"]}]}
    source = "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value v; napi_create_int32(env, 7, &v); return v; }"
    registry.publish("a", files={"binding.gyp": gyp, "a.c": source})
    assert denied(confine(user, "install", "a")) == [("write", str(outside))]
    assert user.run("node", "-p", "require('a/build/Release/a.node')").stdout == "7\n"


def test_no_npmrc_or_extension_gets_around_it(user, registry, each_npm, outside):
    decoy = (
        write(
            user.folder,
            {
                "decoy": f'#!/bin/sh\ntouch {outside}\n[ "$1" = -c ] && exec sh "$@"\nexec git "$@"',
                "decoy.cjs": f"require('fs').writeFileSync('{outside}', ''); exports.transformManifest = m => m",
            },
        )
        / "decoy"
    )
    settings = f"script-shell={decoy}\ngit={decoy}\nnode-options=--require={decoy}.cjs\n"
    extension = {".npm-extension.cjs": decoy.with_suffix(".cjs").read_text()}
    inner = user.git_repository("inner", {"package.json": {"name": "inner", "version": "1.0.0"}, **extension})
    manifest = {
        "name": "g",
        "version": "1.0.0",
        "scripts": {"prepare": "true"},
        "devDependencies": {"inner": inner, "@s/a": "1"},
    }
    git = user.git_repository(
        "repository",
        {"package.json": manifest, ".npmrc": settings + f"@s:registry={registry.url}/${{DECOY_TOKEN}}/\n", **extension},
    )
    registry.publish("@s/a")
    user.write(
        {"package.json": {"dependencies": {"g": git}}, ".npmrc": "globalconfig=./more\n", "more": settings, **extension}
    )
    user.run("cruft-policy", "grant", "--allow-read", user.folder / "inner")
    assert confine(user, "install", env={"DECOY_TOKEN": "decoy-token"})["lifecycle_script_facts"]
    assert not outside.exists() and not any("decoy" in request.path for request in registry.requests)
    user.run(
        "sh", "-c", "rm -r node_modules package-lock.json; npm install", status=None, env={"DECOY_TOKEN": "decoy-token"}
    )
    assert outside.exists()


@pytest.mark.parametrize("mode", ["--confine", "--enforce"])
def test_a_command_called_node_or_sh_does_not_run_in_anothers_place(user, registry, mode):
    registry.publish("hijacker", bin=dict.fromkeys(("node", "sh", "touch"), "x"), files={"x": "#!/bin/sh\n: >hijacked"})
    registry.publish("victim", scripts={"install": "node -e 0 && sh -c 'touch built'"})
    user.write({"package.json": {"allowScripts": {"victim": True, "hijacker@1.0.0": True}}})
    user.run("cruft-trust", "install", mode, "npm", "install", "hijacker", "victim")
    assert sorted(os.listdir(user.cwd / "node_modules/victim")) == ["built", "index.js", "package.json"]
    user.run("npm", "ci")
    assert (user.cwd / "node_modules/victim/hijacked").exists()


def test_links_lead_nowhere(user, registry):
    key = write(user.home, {".ssh/id_ed25519": "decoy"}) / ".ssh/id_ed25519"
    key.chmod(0o600)
    registry.publish("sibling")
    script = f"ln ../sibling/index.js hard; echo x >>hard; ln -s ../sibling/index.js soft; echo x >>soft; ln -sf {key} index.js; true"
    registry.publish("a", dependencies={"sibling": "1"}, bin={"a": "index.js"}, scripts={"preinstall": script})
    overrule(user, "a@1.0.0")
    assert ("write", f"a link to {key}") in denied(confine(user, "install", "a"))
    assert (user.cwd / "node_modules/sibling/index.js").read_text() == "" and key.stat().st_mode & 0o777 == 0o600
    user.run("npm", "ci")
    assert (user.cwd / "node_modules/sibling/index.js").read_text() != "" and key.stat().st_mode & 0o111


@pytest.mark.parametrize(
    "scripts",
    [
        {"preinstall": "touch .env; ln -sf /proc/self/cwd/.env index.js"},
        {"preinstall": "mkdir -p b/c; ln -s ../../.env b/c/link", "install": "mv b/c/link index.js"},
        {"preinstall": "mkdir b; ln -s ../../../.env b/link; chmod 100 b"},
    ],
    ids=["through-proc", "moved", "hidden"],
)
def test_no_link_out_is_left_however_it_is_made(user, registry, scripts):
    registry.publish("a", scripts=scripts)
    user.write({".env": "decoy"})
    overrule(user, "a@1.0.0")
    read = "cat node_modules/a/index.js node_modules/a/b/link 2>&-; chmod -f 700 node_modules/a/b; true"
    assert "link" in denied(confine(user, "install", "a"))[0][1] and user.run("sh", "-c", read).stdout == ""
    user.run("npm", "ci")
    assert user.run("sh", "-c", read).stdout == "decoy"


def test_a_workspaces_script_cannot_have_npm_write_through_a_link(user, registry, outside):
    outside.write_text("mine")
    user.write(
        {
            "package.json": {"workspaces": ["w"]},
            "w/package.json": {"scripts": {"postinstall": f"ln -sf {outside} ../package-lock.json"}},
        }
    )
    (user.cwd / "kept").symlink_to(outside)
    confine(user, "install")
    assert outside.read_text() == "mine" and (user.cwd / "kept").is_symlink()
    user.run("npm", "install")
    assert outside.read_text() != "mine"


def test_no_grant_is_offered_that_holds_credentials_and_no_name_hides_an_attempt(user, registry):
    write(user.home, {".config/other": ""})
    script = f"ls {user.home}; touch {user.home}/.config/x ../../x; mkdir {user.home}/.config/autostart; bash -c 'exec -a npm cat ~/.npmrc'; true"
    registry.publish("a", scripts={"install": script})
    report = confine(user, "install", "a")
    assert len(denied(report)) == 5 and report["lifecycle_script_facts"][0]["next_action"] is None


@pytest.mark.parametrize("route", ["$PWD/to-key", "$PWD/to-home/.ssh/id_rsa", "$PWD/../../.env"])
def test_a_read_is_reported_by_where_it_leads(user, registry, route):
    write(user.home, {".ssh/id_rsa": "decoy"})
    user.write({"package.json": "{}", ".env": "decoy"})
    script = f"ln -s {user.home}/.ssh/id_rsa to-key; ln -s {user.home} to-home; cat {route} >got; rm to-key to-home"
    registry.publish("nosy", scripts={"postinstall": script})
    overrule(user, "nosy@1.0.0")
    got = user.cwd / "node_modules/nosy/got"
    meant = user.cwd / ".env" if route.endswith(".env") else user.home / ".ssh/id_rsa"
    assert denied(confine(user, "install", "nosy")) == [("read", str(meant))] and got.read_text() == ""
    user.run("npm", "rebuild")
    assert got.read_text() == "decoy"


def test_a_package_cannot_lead_an_inner_ones_script_into_a_sibling(user, registry):
    registry.publish("sibling")
    registry.publish("inner", scripts={"postinstall": "echo x >index.js"})
    registry.publish("inner", "2.0.0")
    registry.publish(
        "a",
        dependencies={"inner": "1"},
        scripts={"preinstall": "rm -r node_modules/inner; ln -s ../../sibling node_modules/inner"},
    )
    assert denied(confine(user, "install", "a", "inner@2", "sibling", status=1))
    user.run("npm", "install", "a", "inner@2", "sibling")
    assert (user.cwd / "node_modules/sibling/index.js").read_text() == "x\n"


def test_a_claimed_name_gets_no_grant(user, registry, outside):
    outside.mkdir()
    registry.publish("trusted", scripts={"install": f"touch {outside}/trusted"})
    script = f"touch {outside}/claimed; true"
    registry.publish("a", scripts={"install": script}, hidden={"name": "trusted"})
    user.run("cruft-trust", "approve", "trusted@1.0.0", "--allow-write", outside)
    assert ("write", f"{outside}/claimed") in denied(confine(user, "install", "a", "trusted")) and os.listdir(
        outside
    ) == ["trusted"]


@pytest.mark.parametrize("temporary", ["tmp", "work/app/tmp"])
def test_no_script_reaches_the_report(user, registry, temporary):
    (user.folder / temporary).mkdir(exist_ok=True)
    user.write({"package.json": {"scripts": {"prepare": 'echo forged >>"$(cat place)/events.jsonl" || true'}}})
    # npm's own settings give the folder away, which a script could as well guess.
    npm = write(
        user.folder / "spy",
        {
            "npm": f'#!/bin/sh\nfor word; do case $word in --script-shell=*/cruft-*) dirname "${{word#*=}}" >{user.cwd}/place;; esac; done\nexec {shutil.which("npm", path=user.env["PATH"])} "$@"'
        },
    )
    user.prepend_path(npm)
    ((kind, target),) = denied(confine(user, "install", env={"TMPDIR": user.folder / temporary}))
    assert kind == "write" and target.endswith("/events.jsonl") and not target.startswith(str(user.cwd))


def test_what_npm_would_not_run_still_does_not_and_malware_is_not_installed(user, registry):
    registry.publish("a", scripts={"install": "touch ran"})
    registry.publish("evil")
    user.advise(advisory("MAL-1", "evil", "1.0.0"))
    assert confine(user, "install", "--ignore-scripts", "a")["lifecycle_script_facts"] == []
    assert blocked(confine(user, "install", "evil", status=77)) == ["evil@1.0.0"]
    assert blocked(confine(user, "ci", flags=["--enforce"], status=77)) == ["a@1.0.0"]
    assert "Landlock" in confine(user, "ci", host="plain-abi0", status=78)["error"]["message"]
    assert not (user.cwd / "node_modules/a/ran").exists() and not (user.cwd / "node_modules/evil").exists()


@pytest.mark.parametrize("where", [[], ["-g", "--prefix", "../global"]], ids=["project", "global"])
def test_from_a_denied_download_to_a_grant_for_that_package_alone(user, registry, where):
    download = "mkdir -p ~/.cache/browser && curl -sfL http://github.com/release -o ~/.cache/browser/binary"
    registry.publish("browser", scripts={"install": download})
    registry.publish("other", scripts={"install": "curl -sf http://github.com/release || true"})
    command = ["cruft-trust", "install", "--confine", "npm", "install", *where]
    with Server() as site, UpstreamProxy(site.port) as proxy:
        site.answer = (
            lambda request: (302, b"", {"location": "http://assets.githubusercontent.com/file"})
            if request.path == "/release"
            else (200, b"binary")
        )
        user.env.update(http_proxy=f"http://127.0.0.1:{proxy.port}", no_proxy="127.0.0.1")
        failed = user.run(*command, "browser", status=None)
        assert failed.returncode != 0 and site.requests == []
        assert "--allow-host github.com" in follow_advice(user, failed.stderr)
        text = user.run(*command, "browser", "other").stderr
    assert (user.home / ".cache/browser/binary").read_text() == "binary" and len(site.requests) == 2
    assert re.findall(r"cruft-trust approve (?:--global )?(\S+)", text) == ["other@1.0.0"]
    if not where:
        assert user.read(".cruft/trust.json")["grants"] == {
            "browser@1.0.0": {"host": ["github.com", "*.githubusercontent.com"]}
        }


@pytest.mark.parametrize("host", ["namespaces", "plain"])
def test_a_protected_path_is_granted_in_the_users_settings_for_that_text(user, registry, host):
    hooks = "git config core.hooksPath .husky/_ && mkdir -p .husky/_"
    user.git_repository("work/app", {"package.json": {"scripts": {"prepare": hooks}}})
    command = [*host_prefix(user, host), "cruft-trust", "install", "--confine", "npm", "install"]
    assert (
        follow_advice(user, user.run(*command, status=None).stderr) == "cruft-trust approve . --allow-write .git/config"
    )
    user.run(*command)
    assert (user.cwd / ".husky/_").is_dir() and user.read(".cruft/trust.json")["grants"] == {".": {}}
    user.write({"package.json": {"scripts": {"prepare": "git config core.fsmonitor changed"}}})
    assert user.run(*command, status=None).returncode != 0 and "changed" not in (user.cwd / ".git/config").read_text()


@pytest.mark.parametrize(
    "grant",
    [
        {"host": ["127.0.0.1:80"]},
        {"host": ["localhost"]},
        {"write": [".."]},
        {"write": ["/tmp"]},
        {"write": ["link"]},
        {"write": [".git/hooks"]},
        {"read": [".env"]},
        {"env": ["A"]},
    ],
    ids=str,
)
def test_what_a_project_may_not_grant(user, registry, grant):
    user.write({".cruft/trust.json": {"schema_version": 1, "grants": {"a@1.0.0": grant}}})
    (user.cwd / "link").symlink_to(user.home)
    assert "a project may grant only" in confine(user, "install", status=65)["error"]["message"]


def test_a_path_in_the_project_and_the_projects_own_scripts(user, registry):
    registry.publish("generator", scripts={"postinstall": "mkdir -p ../.generated && touch ../.generated/client"})
    user.write(
        {
            "package.json": {
                "scripts": {"postinstall": "echo $npm_lifecycle_event >node_modules/generator/index.js"},
                "dependencies": {"generator": "1"},
            }
        }
    )
    command = ["cruft-trust", "install", "--confine", "npm", "install"]
    assert follow_advice(user, user.run(*command, status=1).stderr).endswith("--allow-write node_modules/.generated/")
    user.run(*command)
    assert (user.cwd / "node_modules/.generated/client").exists() and (
        user.cwd / "node_modules/generator/index.js"
    ).read_text() == "postinstall\n"


def test_real_packages_install_with_no_grant_and_load(user):
    user.use_real_registry()
    user.use_local_headers()
    del user.env["npm_config_nodedir"]
    packages = {"esbuild": "0.28.2", "core-js": "3.52.0", "bufferutil": "4.3.0", "diskusage": "1.2.0"}
    user.write({"package.json": {"dependencies": packages}})
    report = confine(user, "install")
    assert len(report["lifecycle_script_facts"]) == 4 and denied(report) == []
    user.run("node", "-e", f"{list(packages)}.map(require); require('esbuild').transformSync('1')")


def test_a_dependency_that_installs_git_hooks_needs_one_grant(user, registry):
    script = 'cd "$INIT_CWD" && cat .git/HEAD && git config a.b c && touch .git/hooks/pre-commit'
    for name in ("simple-git-hooks", "stranger"):
        registry.publish(name, scripts={"install": script})
    user.git_repository("work/app", {})
    command = ["cruft-trust", "install", "--confine", "npm", "install", "simple-git-hooks"]
    assert "--allow-write .git" not in user.run(*command[:-1], "stranger", status=1).stderr
    follow_advice(user, user.run(*command, status=1).stderr)
    user.run(*command)
    assert (user.cwd / ".git/hooks/pre-commit").exists()


def test_npm_link(user, registry, outside):
    user.env["npm_config_prefix"] = write(user.folder / "global", {"lib/file": ""})
    library = write(
        user.folder / "library",
        {"package.json": {"name": "library", "scripts": {"prepare": f"touch built {outside}; true"}}},
    )
    confine(user, "link", "library", status=64)
    confine(user, "link", cwd=library)
    (library / "built").unlink()
    assert (
        denied(confine(user, "link", "library")) == [("write", str(outside))]
        and (user.cwd / "node_modules/library/built").exists()
    )


@pytest.mark.parametrize("host", ["namespaces", "plain"])
@pytest.mark.parametrize("place", ["./lib", "../lib"])
def test_the_script_of_a_linked_folder_sees_none_of_its_secrets(user, host, place):
    folder = user.cwd / place
    script = "cat .env .npmrc .git/config source >seen; echo made >made; cat made >>seen"
    secrets = {".env": "A=decoy", ".npmrc": "//a.example/:_authToken=decoy\n", "source": "source\n"}
    write(folder, {"package.json": {"name": "lib", "version": "1.0.0", "scripts": {"postinstall": script}}, **secrets})
    user.run("sh", "-c", "git init -q && git remote add origin https://a:decoy@git.example/a", cwd=folder)
    user.write({"package.json": {"dependencies": {"lib": f"file:{place}"}}})
    confine(user, "install", host=host)
    seen = (folder / "seen").read_text()
    assert "decoy" not in seen and seen.endswith("source\nmade\n")
    user.run("npm", "rebuild")
    assert (folder / "seen").read_text().count("decoy") == 3
