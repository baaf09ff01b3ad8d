"""cruft against each real manager, on generated projects. tools/dev/differential runs more seeds."""

import json
import os
import random

import pytest
from support.differential import damages, entries_of, generate, on_disk
from support.managers import MANAGERS, Manager
from support.reports import risks

pytestmark = pytest.mark.thorough

SEEDS = range(int(os.environ.get("CRUFT_TEST_SEEDS", 1)))


def doubts(report):
    gaps = [each["reason"] for each in report["checks"] if each["status"] in ("partial", "unavailable")]
    return gaps + [each["reason"] for each in risks(report, "lockfile-mismatch").values()]


def assert_all_accounted_for(report):
    for each in report["checks"]:
        root = each["check"] == "lifecycle-scripts"
        assert each["checked"] + each["unchecked"] + each["outside"] == len(report["packages"]) + root, each


def assert_same_packages(user, report):
    listed = {f"{each['source']} {each['name']}@{each['version'] or '1.0.0'}" for each in report["packages"]}
    assert {each for each in listed if not each.startswith("local")} == on_disk(user) | {"registry elsewhere@1.0.0"}


def assert_same_scripts(report, ran, approved):
    waivers = {
        subject if "@" in subject[1:] else f"{subject}@1.0.0": risk["waiver"]
        for subject, risk in risks(report, "lifecycle-script").items()
    }
    assert {subject for subject in waivers if waivers[subject] == "approved"} == approved
    assert approved <= ran <= {subject for subject in waivers if waivers[subject] in ("approved", None)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", MANAGERS)
def test_what_is_reported_is_what_the_manager_did(user, registry, name, seed):
    dice = random.Random(f"{name} {seed}")
    manager = Manager(user, registry, name)
    generate(dice, user, registry, manager)
    manager.install()
    report = user.json("cruft-trust")
    assert doubts(report) == []
    assert_all_accounted_for(report)
    assert_same_packages(user, report)

    scripted = sorted(subject for subject in risks(report, "lifecycle-script") if not subject.startswith("packed"))
    chosen = dice.sample(scripted, len(scripted) // 2)
    user.run("cruft-trust", "approve", "packed", *chosen)
    ran = manager.install()
    assert_same_scripts(user.json("cruft-trust"), ran, {"packed@1.0.0", *chosen})

    text = manager.lockfile.read_text()
    entries = entries_of(text, manager)
    assert len(entries) >= 8
    for entry in dice.sample(entries, 4):
        for damage, replacement in damages(entry, manager).items():
            assert replacement != entry
            manager.lockfile.write_text(text.replace(entry, replacement))
            result = user.run("cruft-trust", "--json", "--offline", status=None)
            assert result.returncode == 65 or doubts(json.loads(result.stdout)), f"{damage}\n{entry}"
