"""Ways to make this machine look like a less able one."""

import pytest
from support.user import records

WITHOUT_NAMESPACES = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]


def has_namespaces(user):
    return user.run("bwrap", "--dev-bind", "/", "/", "--unshare-user", "true", status=None).returncode == 0


def host_prefix(user, name):
    """The words to put before a command: for "namespaces", "plain", or "plain-abiN"."""
    if not has_namespaces(user):
        if name == "namespaces":
            pytest.skip("this host has no user namespaces")
        prefix = []
    else:
        prefix = [] if name == "namespaces" else WITHOUT_NAMESPACES
    return prefix + (["env", f"CRUFT_SANDBOX_LANDLOCK_ABI={name.partition('abi')[2]}"] if "abi" in name else [])


class Sandbox:
    def __init__(self, user, host):
        self.user, self.prefix, self.has_namespaces = user, host_prefix(user, host), host == "namespaces"
        self.log = user.folder / "sandbox.jsonl"

    def command(self, *words, profile="workspace"):
        return [*self.prefix, "cruft-wrap", f"--sandbox={profile}", "--audit-log", self.log, *words]

    def run(self, *words, profile="workspace", **options):
        return self.user.run(*self.command(*words, profile=profile), **options)

    @property
    def record(self):
        return records(self.log)[-1]

    @property
    def denied(self):
        return [(each["kind"], each["target"]) for each in self.record["sandbox"]["denied"]]
