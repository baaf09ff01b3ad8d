"""Runs each library's Boost.Test suites."""

import re

import pytest
from support.user import TOOLS, TOP

pytestmark = pytest.mark.same_for_any_user

SUITES = [
    (source.parents[1].name, suite)
    for source in sorted(TOP.glob("libs/*/test/*.cpp"))
    for suite in re.findall(r"BOOST_AUTO_TEST_SUITE\((\w+)\)", source.read_text())
]


@pytest.mark.parametrize("library, suite", SUITES)
def test_suite(user, library, suite):
    result = user.run(
        TOP / f"stage/test/{library}-test",
        f"--run_test={suite}",
        "--report_level=short",
        env={"CRUFT_TEST_TOOLS": TOOLS},
    )
    if "skipped" in result.stderr and "passed" not in result.stderr:
        pytest.skip(f"{suite} lacks a tool that it compares with")
    assert re.search(r"\d+ assertions? out of \d+ passed", result.stderr)
