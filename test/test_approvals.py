"""cruft-trust approve and ignore."""

import datetime

import pytest
from support.reports import blocked, locked, project, risks
from support.servers import advisory
from support.user import snapshot, write


def scripted(user, **manifest):
    user.write(project({"a": locked("a", hasInstallScript=True)}, **manifest))


@pytest.mark.parametrize(
    "before, after",
    [
        ('{\n  "name": "app"\n}\n', '{\n  "name": "app",\n  "allowScripts": {\n    "a@1.0.0": true\n  }\n}\n'),
        (
            '\ufeff{\r\n\t"x": [1,2.50,"\\u00e9"]\r\n}',
            '\ufeff{\r\n\t"x": [1,2.50,"\\u00e9"],\r\n\t"allowScripts": {\r\n\t\t"a@1.0.0": true\r\n\t}\r\n}',
        ),
        ('{"allowScripts":{"b":false},"z":1}', '{"allowScripts":{"b":false,"a@1.0.0":true},"z":1}'),
    ],
)
def test_approve_shows_the_script_and_keeps_the_format(user, before, after):
    scripted(user)
    user.write(
        {
            "package.json": before,
            "node_modules/a/package.json": {"version": "1.0.0", "scripts": {"install": "node build.js"}},
        }
    )
    assert user.json("cruft-trust", "approve", "a", "--dry-run")["approved"][0]["scripts"] == {
        "install": "node build.js"
    }
    assert (user.cwd / "package.json").read_bytes() == before.encode()
    for _ in range(2):
        assert "install: node build.js" in user.run("cruft-trust", "approve", "a").stdout
        assert (user.cwd / "package.json").read_bytes() == after.encode()
    user.run("cruft-trust", "--enforce")


@pytest.mark.parametrize(
    "entries, waiver",
    [
        ({"a@1.0.0": True}, "approved"),
        ({"a": True}, "approved"),
        ({"a@0.9.0 || 1.0.0": True}, "approved"),
        ({"a@1.0.1": True}, None),
        ({"a@^1.0.0": True}, None),
        ({"a@latest": True}, None),
        ({"ab": True}, None),
        ({"a": False}, "denied"),
        ({"a": True, "a@1.0.0": False}, None),
    ],
)
def test_allow_scripts(user, entries, waiver):
    scripted(user, allowScripts=entries, trustedDependencies=["a"])
    assert user.json("cruft-trust", "--enforce", status=0 if waiver else 77)["risks"][0]["waiver"] == waiver


def test_the_projects_own_scripts_are_pinned_to_their_text(user):
    user.write(
        {
            "package.json": {"name": "app", "workspaces": ["p/*"], "scripts": {"prepare": "one"}},
            "p/w/package.json": {"name": "w", "scripts": {"postinstall": "two"}},
        }
    )
    assert "cruft-trust approve . ./p/w\n" in user.run("cruft-trust", "--enforce", status=77).stdout
    user.run("cruft-trust", "approve", "--all")
    assert user.read(".cruft/trust.json")["scripts"] == {".": {"prepare": "one"}, "p/w": {"postinstall": "two"}}
    user.run("cruft-trust", "--enforce", cwd=user.cwd / "p/w")
    user.write({"p/w/package.json": {"name": "w", "scripts": {"postinstall": "three"}}})
    assert blocked(user.json("cruft-trust", "--enforce", status=77)) == ["w"]


def test_what_cannot_be_approved(user):
    scripted(user, allowScripts={"b": False})
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    before = snapshot(user.cwd)
    for word, status, words in (
        ("a", 77, "known malware"),
        ("--all", 77, "known malware"),
        ("b@1.0.0", 77, "false wins"),
        ("c", 64, "exact version"),
        ("user/repo", 64, "commit"),
    ):
        assert words in user.run("cruft-trust", "approve", word, status=status).stderr
    assert snapshot(user.cwd) == before and "cruft-trust approve" not in user.run("cruft-trust").stdout
    scripted(user, allowScripts={"a": True})
    assert blocked(user.json("cruft-trust", "--enforce", status=77)) == ["a@1.0.0"]


def test_approve_sends_no_token_where_the_project_says(user, registry):
    registry.publish("a", scripts={"postinstall": "node x.js"})
    scripted(user)
    user.write({".npmrc": f"//127.0.0.1:{registry.port}/:_authToken=${{DECOY}}\n"})
    assert "postinstall: node x.js" in user.run("cruft-trust", "approve", "a", env={"DECOY": "decoy"}).stdout
    assert [request.headers.get("authorization") for request in registry.requests] == [None]


def test_no_decision_is_written_through_a_link_out_of_the_project(user):
    user.write({"package.json": {"scripts": {"prepare": "x"}}})
    (user.cwd / ".cruft").symlink_to(write(user.folder / "outside", {"file": ""}))
    assert "leads out of the project" in user.run("cruft-trust", "approve", ".", status=74).stderr
    assert snapshot(user.folder / "outside") == {"file": b""}


def test_an_ignored_advisory_stays_in_the_report_and_expires(user):
    user.write(project({"a": locked("a")}))
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    today = datetime.datetime.now(datetime.timezone.utc).date()
    tomorrow, past = (str(today + datetime.timedelta(days=days)) for days in (1, -1))
    for words in (["--reason", "wrong"], ["--expires", tomorrow], ["--reason", "wrong", "--expires", past]):
        user.run("cruft-trust", "ignore", "MAL-1", *words, status=64)
    user.json("cruft-trust", "ignore", "MAL-1", "--reason", "our own fork", "--expires", tomorrow)
    risk = risks(user.json("cruft-trust", "--enforce"), "known-malicious-advisory")["a@1.0.0"]
    assert risk["waiver"] == "ignored" and "our own fork" in risk["reason"]
    user.write({".cruft/trust.json": (user.cwd / ".cruft/trust.json").read_text().replace(tomorrow, past)})
    assert "was ignored until" in user.run("cruft-trust", "--enforce", status=77).stdout
