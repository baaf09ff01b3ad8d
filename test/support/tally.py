"""Adds up pytest's JUnit files into one closing line. With --strict, a skip that is not expected is a failure."""

import re
import sys
from xml.etree import ElementTree

EXPECTED_SKIPS = {
    "only root can use another user's files": "these tests run in the pass as root",
    "this machine has only a loopback": "no other address can then be tried",
    "the shared test data is absent": "it is no part of the repository",
    r"\S+ does not work here even unconfined": "a kernel may lack what a probe tries, and then there is nothing to deny",
}

is_strict = "--strict" in sys.argv
cases = [case for path in sys.argv[1:] if path != "--strict" for case in ElementTree.parse(path).iter("testcase")]
failed = sum(case.find("failure") is not None or case.find("error") is not None for case in cases)
skips = [(case, skip.attrib["message"]) for case in cases for skip in case.iter("skipped")]
unexpected = [
    (case, reason)
    for case, reason in skips
    if is_strict and not any(re.fullmatch(each, reason) for each in EXPECTED_SKIPS)
]
for case, reason in unexpected:
    print(f"Unexpected skip of {case.attrib['classname']}.{case.attrib['name']}: {reason}")
print(
    f"{len(cases) - failed - len(skips)} passed, {failed + len(unexpected)} failed, {len(skips) - len(unexpected)} skipped"
)
sys.exit(1 if failed or unexpected else 0)
