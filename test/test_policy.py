"""cruft-policy and cruft-doctor."""

import pytest
from support.reports import locked, project
from support.servers import advisory
from support.user import some


def levels(user, profile):
    return {row["control"]: row["level"] for row in user.json("cruft-policy", profile)["policy"]}


def test_profiles(user):
    assert levels(user, "audit")["dependency-scan"] == "audit" and levels(user, "ci")["dependency-scan"] == "advisory"
    assert (
        list(levels(user, "paranoid").values())
        == "audit enforced advisory enforced advisory enforced enforced enforced not-available".split()
    )
    assert list(levels(user, "locked").values()) == ["audit"] + ["enforced"] * 8
    without = user.json("cruft-policy", "locked", env={"CRUFT_SANDBOX_LANDLOCK_ABI": 0})["policy"]
    assert all(row["level"] == "not-available" and "Landlock" in row["reason"] for row in some(without))
    assert [name for name, level in levels(user, "ci").items() if level == "enforced"] == [
        "subprocess-supervision",
        "runtime-substitution",
    ]


@pytest.mark.parametrize(
    "entry, statuses",
    [
        (locked("fine"), (0, 0, 0, 0)),
        (locked("malware"), (0, 77, 77, 77)),
        (locked("scripted", hasInstallScript=True), (0, 77, 77, 77)),
        (locked("approved", hasInstallScript=True), (0, 0, 0, 0)),
        (locked("cleartext", resolved="http://registry.example/cleartext/-/cleartext-1.0.0.tgz"), (0, 0, 77, 77)),
        (locked("vulnerable"), (0, 0, 0, 77)),
        (locked("mild"), (0, 0, 0, 0)),
    ],
    ids=lambda value: value["resolved"].split("/")[3] if isinstance(value, dict) else "",
)
def test_the_ladder(user, entry, statuses):
    user.advise(
        advisory("MAL-1", "malware", "1.0.0"),
        advisory("GHSA-1", "vulnerable", "1.0.0"),
        advisory("GHSA-2", "mild", "1.0.0", severity="LOW"),
    )
    user.write(project({entry["resolved"].split("/")[3]: entry}, allowScripts={"approved@1.0.0": True}))
    report = user.run("cruft-trust", "--json").stdout
    for profile, status in zip(("audit", "ci", "paranoid", "locked"), statuses):
        assert user.json("cruft-policy", "check", profile, input=report, status=status)["result"] == (
            "blocked" if status else "pass"
        )
    user.run("cruft-trust", "--enforce", status=statuses[1])


def test_an_incomplete_report(user):
    user.write(project({"a": locked("a")}))
    user.write({"report.json": user.run("cruft-trust", "--json", "--offline", env={"CRUFT_OSV_FIXTURE": None}).stdout})
    assert "unavailable advisories" in user.run("cruft-policy", "check", "ci", "report.json", status=69).stdout
    user.run("cruft-policy", "check", "ci", "report.json", "--allow-unchecked")
    user.run("cruft-policy", "check", "audit", "report.json")


@pytest.mark.parametrize(
    "text",
    ["", "{}", "[]", '{"tool": "cruft-trust", "schema_version": 2}', '{"tool": "cruft-trust", "schema_version": 1}'],
)
def test_what_is_no_report_does_not_pass(user, text):
    assert "standard input:1" in user.run("cruft-policy", "check", "ci", input=text, status=65).stderr


def test_gating_a_makefile(user):
    user.write({**project({"a": locked("a")}), "Makefile": "check:\n\tcruft-trust --json | cruft-policy check ci\n"})
    user.run("make")
    user.advise(advisory("MAL-1", "a", "1.0.0"))
    assert "Error 77" in user.run("make", status=2).stderr
    user.write({"package-lock.json": "{"})
    assert "Error 65" in user.run("make", status=2).stderr


def test_doctor(user, osv):
    assert "no package.json" in user.json("cruft-doctor")["project"]["problem"]
    user.write(project({"a": locked("a", hasInstallScript=True)}))
    user.run("cruft-wrap", "install")
    user.prepend_path(user.home / ".cruft/bin")
    found = user.json("cruft-doctor")
    assert found["project"]["lockfile"] == "package-lock.json" and [risk["subject"] for risk in found["risks"]] == [
        "a@1.0.0"
    ]
    assert all(command["through_cruft"] for command in some(found["wrapper"]["commands"]))
    assert f"v{found['backend']['version']}\n" == user.run("node", "--version").stdout
    assert "lifecycle-script: 1" in user.run("cruft-doctor").stdout and osv.requests == []
    brief, whole = user.run("cruft-doctor").stdout, user.run("cruft-doctor", "-v").stdout
    assert "a@1.0.0" in whole and brief.count("\n") < 0.6 * whole.count("\n")
    assert all(each["control"] in brief for each in found["sandbox_controls"] if each["level"] == "enforced")
    assert user.run("cruft-doctor", "-q").stdout.splitlines() == [
        "Next steps:",
        *(f"  {s}" for s in found["next_steps"]),
    ]
