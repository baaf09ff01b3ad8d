"""Adds up pytest's JUnit files into one closing line."""

import sys
from xml.etree import ElementTree

suites = [suite for path in sys.argv[1:] for suite in ElementTree.parse(path).iter("testsuite")]
total, failures, errors, skipped = (
    sum(int(suite.attrib[name]) for suite in suites) for name in ("tests", "failures", "errors", "skipped")
)
print(f"{total - failures - errors - skipped} passed, {failures + errors} failed, {skipped} skipped")
