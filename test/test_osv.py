"""The client for OSV's API, and the local index."""

import os
import socket
import threading
import sqlite3
import time

import pytest
from support.reports import advisories, check, locked, project, risks
from support.servers import advisory, export_zip
from support.terminal import Terminal
from support.user import wait_until, write

pytestmark = pytest.mark.same_for_any_user


def with_packages(user, *names):
    user.write(project({name: locked(name) for name in names}))


def looked_up(user, *words, **options):
    return check(user.json("cruft-trust", *words, **options), "advisories")


def index_path(user):
    return user.home / ".cache/cruft/advisories.sqlite"


def test_batches_pages_and_details(user, osv):
    with_packages(user, *(f"p{number}" for number in range(2100)))
    osv.page_size = 2
    osv.add(*(advisory(f"GHSA-{number}", "p999", "1.0.0", fixed="2.0.0") for number in range(5)))
    osv.add(
        advisory("GHSA-m", "p1", "1.0.0", aliases=["MAL-9"]),
        advisory("GHSA-w", "p2", "1.0.0", withdrawn="2026-01-01T00:00:00Z"),
    )
    report = user.json("cruft-trust")
    assert advisories(report) == ["p1@1.0.0 GHSA-m"] + [f"p999@1.0.0 GHSA-{number}" for number in range(5)]
    assert list(risks(report, "known-malicious-advisory")) == ["p1@1.0.0"]
    assert check(report, "advisories")["checked"] == 2100 and len(osv.queries) == 2102


@pytest.mark.parametrize(
    "refusal",
    [(503, {}), (429, {}, {"retry-after": 1}), (200, b"{", {"content-length": 99})],
    ids=["503", "429", "cut"],
)
def test_a_passing_failure_is_retried(user, osv, refusal):
    with_packages(user, "a")
    osv.intercept = lambda request: refusal if len(osv.requests) == 1 else None
    assert looked_up(user)["status"] == "complete" and len(osv.requests) == 2


@pytest.mark.parametrize(
    "answer",
    [
        (500, {}),
        (403, {}),
        (200, b"<html>"),
        (200, {}),
        (200, {"results": []}),
        (200, {"results": [None]}),
        (200, {"results": [{"error": "x"}]}),
        (200, {"results": [{"vulns": [{"id": "../x"}]}]}),
    ],
    ids=str,
)
def test_a_failed_lookup_is_never_clean(user, osv, answer):
    with_packages(user, "a")
    osv.intercept = lambda request: answer
    assert user.json("cruft-trust")["verdict"] == "incomplete"
    assert looked_up(user, "--enforce", status=69)["status"] == "unavailable"
    user.run("cruft-trust", "--enforce", "--allow-unchecked")


def test_one_invalid_query_hides_no_other(user, osv):
    with_packages(user, *"abcdefg")
    osv.invalid_names.add("c")
    osv.add(advisory("MAL-1", "d", "1.0.0"))
    report = user.json("cruft-trust")
    assert advisories(report) == ["d@1.0.0 MAL-1"] and check(report, "advisories")["unchecked"] == 1


def test_a_hit_without_details_is_still_reported(user, osv):
    with_packages(user, "a", "b")
    osv.add(advisory("MAL-1", "a", "1.0.0"))
    osv.intercept = lambda request: (404, {}) if "vulns" in request.path else None
    report = user.json("cruft-trust", "--enforce", status=77)
    assert advisories(report) == ["a@1.0.0 MAL-1"] and check(report, "advisories")["status"] == "partial"


def test_no_server_and_a_silent_one(user):
    with_packages(user, "a")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        user.env.update(CRUFT_OSV_FIXTURE=None, CRUFT_OSV_URL=f"http://127.0.0.1:{listener.getsockname()[1]}")
        assert "advisories were not checked" in user.run("cruft-trust").stdout
        listener.listen()
        assert "Timeout" in looked_up(user, env={"CRUFT_OSV_TIMEOUT_MS": 300})["reason"]


@pytest.mark.parametrize(
    "where, files, status",
    [
        ("home", {".npmrc": "@corp:registry=https://corp.example/\n"}, "complete"),
        ("cwd", {".npmrc": "\ufeff@corp:registry = https://corp.example/\r\n"}, "partial"),
        ("cwd", {".yarnrc.yml": "npmScopes:\n  corp:\n    npmRegistryServer: https://corp.example\n"}, "partial"),
        ("home", {".yarnrc": '"@corp:registry" "https://corp.example"\n'}, "complete"),
        ("cwd", {"bunfig.toml": '[install.scopes]\n"@corp" = "https://corp.example"\n'}, "partial"),
    ],
)
def test_private_names_are_not_sent(user, osv, where, files, status):
    with_packages(user, "a", "@corp/secret")
    write(getattr(user, where), files)
    osv.add(advisory("MAL-1", "@corp/secret", "1.0.0"))
    report = user.json("cruft-trust")
    assert [query["package"]["name"] for query in osv.queries] == ["a"] and check(report, "advisories")[
        "status"
    ] == status
    assert [each["name"] for each in report["packages"] if each.get("private")] == ["@corp/secret"]
    user.run("cruft-trust", "db", "update")
    report = user.json("cruft-trust")
    assert advisories(report) == ["@corp/secret@1.0.0 MAL-1"] and check(report, "advisories")["status"] == "complete"


def test_update_fetches_all_and_then_only_what_changed(user, osv):
    with_packages(user, "a", "b", "c")
    assert user.json("cruft-trust", "db", "status")["index"]["state"] == "missing"
    osv.add(advisory("GHSA-old", "c", "1.0.0", modified="2025-01-01T00:00:00Z"), advisory("GHSA-a", "a", "1.0.0"))
    with Terminal(user, "sh", "-c", "cruft-trust db update; read -r line") as terminal:
        assert "Downloading [" in terminal.expect("2 advisories")
    later = "2026-02-01T00:00:00.5Z"
    osv.add(
        advisory("GHSA-a", "a", "1.0.0", modified=later, withdrawn=later),
        advisory("MAL-b", "b", "1.0.0", modified=later),
    )
    osv.requests.clear()
    assert user.json("cruft-trust", "db", "update")["index"]["state"] == "fresh"
    report = user.json("cruft-trust")
    assert sorted(request.path for request in osv.requests) == [
        "/export/GHSA-a.json",
        "/export/MAL-b.json",
        "/export/modified_id.csv",
    ]
    assert (
        advisories(report) == ["b@1.0.0 MAL-b", "c@1.0.0 GHSA-old"]
        and "0 minutes old" in check(report, "advisories")["reason"]
    )


def test_a_stale_index(user, osv):
    with_packages(user, "a")
    user.write({"all.zip": export_zip([advisory("GHSA-old", "a", "1.0.0")])})
    os.utime(user.cwd / "all.zip", (time.time() - 5 * 86400,) * 2)
    assert user.json("cruft-trust", "db", "import", "all.zip")["index"]["state"] == "stale"
    osv.add(advisory("GHSA-new", "a", "1.0.0"))
    assert advisories(user.json("cruft-trust")) == ["a@1.0.0 GHSA-new"]
    osv.intercept = lambda request: (403, {})
    for words in ([], ["--offline"]):
        report = user.json("cruft-trust", "--enforce", *words, status=69)
        assert advisories(report) == ["a@1.0.0 GHSA-old"]
        assert (
            check(report, "advisories")["status"] == "partial" and "5 days old" in check(report, "advisories")["reason"]
        )
    assert looked_up(user, "--offline", "--max-index-age", "7d")["status"] == "complete"


@pytest.fixture
def indexed(user, osv):
    """An index with one advisory, and a server that has a second."""
    with_packages(user, "a")
    osv.add(advisory("GHSA-1", "a", "1.0.0"))
    user.run("cruft-trust", "db", "update")
    osv.add(advisory("GHSA-2", "a", "1.0.0", modified="2026-02-01T00:00:00Z"))
    return index_path(user).read_bytes()


def test_a_bad_import_leaves_the_index_whole(user, indexed):
    good = export_zip([advisory("GHSA-3", "a", "1.0.0")])
    for data in (
        good[:-30],
        good[:60] + b"\xff\xff" + good[62:],
        export_zip([]),
        export_zip([{"id": "X", "affected": 1}]),
        b"text",
    ):
        user.write({"bad.zip": data})
        assert "bad.zip" in user.run("cruft-trust", "db", "import", "bad.zip", status=65).stderr
    assert index_path(user).read_bytes() == indexed and os.listdir(index_path(user).parent) == ["advisories.sqlite"]


@pytest.mark.parametrize(
    "file, answer, status",
    [("GHSA-2.json", (403, {}), 69), ("GHSA-2.json", (200, b"{"), 65), (".csv", (200, b"<html>"), 65)],
)
def test_a_bad_update_leaves_the_index_whole(user, osv, indexed, file, answer, status):
    osv.intercept = lambda request: answer if request.path.endswith(file) else None
    assert file in user.run("cruft-trust", "db", "update", status=status).stderr
    assert index_path(user).read_bytes() == indexed


def test_a_record_that_is_gone_brings_the_whole_export(user, osv, indexed):
    osv.intercept = lambda request: (404, {}) if request.path.endswith("GHSA-2.json") else None
    assert user.json("cruft-trust", "db", "update")["index"]["advisories"] == 2


def test_a_project_cannot_pose_as_the_users_settings(user, osv):
    with_packages(user, "@corp/a", "@public/a")
    user.write({".npmrc": "; note\rglobalconfig=./more", "more": "@corp:registry=https://corp.example/"})
    user.configure_npm("@public:registry=" + user.run("npm", "config", "get", "registry").stdout)
    assert looked_up(user)["status"] == "partial" and [query["package"]["name"] for query in osv.queries] == [
        "@public/a"
    ]


def test_readers_work_during_an_update_and_after_it_is_killed(user, osv, indexed):
    released = threading.Event()
    osv.intercept = lambda request: request.path.endswith("GHSA-2.json") and released.wait(30) and None
    update = user.start("cruft-trust", "db", "update")
    wait_until(lambda: any(request.path.endswith("GHSA-2.json") for request in osv.requests))
    assert advisories(user.json("cruft-trust")) == ["a@1.0.0 GHSA-1"]
    update.kill()
    update.wait()
    released.set()
    assert index_path(user).read_bytes() == indexed
    assert user.json("cruft-trust", "db", "update")["index"]["advisories"] == 2
    assert os.listdir(index_path(user).parent) == ["advisories.sqlite"]


def test_a_damaged_index_is_passed_over_and_rebuilt(user, indexed):
    index_path(user).write_bytes(indexed[:5000])
    assert (
        "db update" in looked_up(user, "--offline")["reason"]
        and looked_up(user, "--offline")["status"] == "unavailable"
    )
    assert len(advisories(user.json("cruft-trust"))) == 2
    assert user.json("cruft-trust", "db", "update")["index"]["advisories"] == 2


def test_a_record_that_appears_late_is_not_missed(user, osv):
    user.write(project({"a": locked("a"), "b": locked("b")}))
    osv.add(advisory("MAL-1", "other", "1.0.0", modified="2026-06-10T10:00:00Z"))
    user.run("cruft-trust", "db", "update")
    osv.add(
        advisory("MAL-2", "a", "1.0.0", modified="2026-06-10T02:00:00Z"),
        advisory("MAL-3", "b", "1.0.0", modified="2026-01-01T00:00:00Z"),
    )
    user.run("cruft-trust", "db", "update")
    assert advisories(user.json("cruft-trust", "--offline")) == ["a@1.0.0 MAL-2"]
    with sqlite3.connect(user.home / ".cache/cruft/advisories.sqlite") as index:
        index.execute(f"PRAGMA user_version = {int(time.time() / 3600) - 8 * 24}")
    user.run("cruft-trust", "db", "update")
    assert advisories(user.json("cruft-trust", "--offline")) == ["a@1.0.0 MAL-2", "b@1.0.0 MAL-3"]
