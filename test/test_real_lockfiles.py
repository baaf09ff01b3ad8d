"""Twelve lockfiles of real projects, against their expected packages and advisories."""

import json
import os
import re

import pytest
from support.reports import advisories, check, registry_packages
from support.servers import export_zip
from support.user import SHARED, shared

FOLDER = SHARED / "data/lockfiles"
NAMES = sorted(path.name for path in FOLDER.iterdir() if path.is_dir()) if os.access(FOLDER, os.R_OK) else ["absent"]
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
        assert check(report, "advisories")["status"] == "complete" and source in check(report, "advisories")["reason"]
        assert check(report, "lockfile")["status"] == "complete" and "stale" not in check(report, "lockfile")["reason"]
