"""Keeps the usual run of the tests short."""

import re
import zlib
from collections import defaultdict

import pytest


def further(*values):
    """Parameters that are tried only with CRUFT_TEST_ALL=1."""
    return [pytest.param(each, marks=pytest.mark.thorough) for each in values]


def leave_half_the_managers_to_the_thorough_run(items):
    """For each test that runs under four managers or more. Its name chooses the half, so that all get their turn."""
    by_test = defaultdict(lambda: defaultdict(list))
    for item in items:
        manager = re.search(r"\b(p?npm|yarn|bun)\d+(-pnp)?\b", item.name.partition("[")[2])
        if manager and not item.get_closest_marker("thorough"):
            by_test[item.path.name + item.originalname][manager[0]].append(item)
    for test, by_manager in by_test.items():
        for manager in sorted(by_manager)[zlib.crc32(test.encode()) % 2 :: 2] if len(by_manager) >= 4 else []:
            for item in by_manager[manager]:
                item.add_marker(pytest.mark.thorough)
