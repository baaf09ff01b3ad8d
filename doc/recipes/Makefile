# `make known-findings.json` accepts today's findings; commit that file. `make check` fails on new ones.
.PHONY: check

check:
	cruft-trust --json | cruft-policy check ci
	cruft-scan --baseline known-findings.json
	cruft-test

known-findings.json:
	cruft-scan --quiet --write-baseline $@
