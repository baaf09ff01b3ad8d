"""Twelve lockfiles of real projects, against their expected packages and advisories."""

import json
import os
import re

import pytest
from support.reports import advisories, check, registry_packages, risks
from support.servers import export_zip
from support.user import SHARED, shared

pytestmark = pytest.mark.same_for_any_user

FOLDER = SHARED / "data/lockfiles"
NAMES = sorted(path.name for path in FOLDER.iterdir() if path.is_dir()) if os.access(FOLDER, os.R_OK) else ["absent"]
GAPS = dict.fromkeys(["unjs-ofetch", "vuejs-pinia"], "bundled in @parcel/watcher-wasm")
GAPS["open-telemetry-opentelemetry-js-contrib"] = "readable-stream@1.x >=1.1.9 for amqplib"
SAVED_AS = {
    "published": lambda data: data,
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: re.sub(rb"\r?\n", b"\r\n", data),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", NAMES)
def test_packages_and_advisories(user, name, form):
    folder, records = shared(f"data/lockfiles/{name}"), shared("data/osv")
    user.write({path.name: SAVED_AS[form](path.read_bytes()) for path in folder.iterdir()})
    user.write({"all.zip": export_zip(json.loads(path.read_text()) for path in records.glob("*.json"))})
    user.run("cruft-trust", "db", "import", "all.zip")
    for fixture, source in ((records, "fixture"), (None, "local index")):
        report = json.loads(user.run("cruft-trust", "--json", "--offline", env={"CRUFT_OSV_FIXTURE": fixture}).stdout)
        assert registry_packages(report) == sorted((folder / "expected-packages.txt").read_text().splitlines())
        assert advisories(report) == sorted((folder / "expected-advisories.txt").read_text().splitlines())
        assert source in check(report, "advisories")["reason"] and "stale" not in check(report, "lockfile")["reason"]
        assert check(report, "advisories")["status"] == "complete"
        assert check(report, "lockfile")["status"] == ("partial" if name in GAPS else "complete")
        assert GAPS.get(name, "") in check(report, "lockfile")["reason"]
        assert not [risk for risk in report["risks"] if risk["kind"] == "command-takeover"]
        assert all(risk["severity"] == "medium" for risk in risks(report, "lockfile-mismatch").values())
