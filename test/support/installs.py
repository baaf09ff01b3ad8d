"""Confined installs, and ways to read what they report."""

import json
import re

from support.hosts import host_prefix
from support.user import validate


def confine(user, *words, flags=(), host="plain", **options):
    command = ["cruft-trust", "install", "--confine", "--json", *flags, "--", "npm", *words]
    return validate(json.loads(user.run(*host_prefix(user, host), *command, **options).stdout), "cruft-trust")


def denied(report):
    return [(each["kind"], each["target"]) for fact in report["lifecycle_script_facts"] for each in fact["denied"]]


def follow_advice(user, text):
    (command,) = set(re.findall(r"cruft-trust approve .*", text))
    user.run("sh", "-c", command)
    return command


def overrule(user, release):
    """So that a stand-in which reaches for a decoy stays installed, and can tell what it got."""
    user.run("cruft-trust", "overrule", release, "--reason", "a stand-in")
