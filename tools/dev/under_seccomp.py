"""Usage: under_seccomp.py PROFILE CAPABILITIES COMMAND... Becomes the command, under a container runtime's profile."""

import errno
import importlib
import json
import os
import platform
import sys
from pathlib import Path
from typing import Any

seccomp: Any = importlib.import_module("seccomp")  # It has no type information.


def applies(rule: dict[str, Any], capabilities: set[str]) -> bool:
    machine = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    wanted, unwanted = rule.get("includes", {}), rule.get("excludes", {})
    return (
        machine in wanted.get("arches", [machine])
        and machine not in unwanted.get("arches", [])
        and set(wanted.get("caps", [])) <= capabilities
        and not set(unwanted.get("caps", [])) & capabilities
    )


def action_of(name: str, number: int | None) -> Any:
    return seccomp.ALLOW if name == "SCMP_ACT_ALLOW" else seccomp.ERRNO(number or errno.EPERM)


def condition_of(given: dict[str, Any]) -> Any:
    comparison = getattr(seccomp, given["op"].removeprefix("SCMP_CMP_"))
    return seccomp.Arg(given["index"], comparison, given["value"], given.get("valueTwo", 0))


def load(profile: dict[str, Any], capabilities: set[str]) -> None:
    default = action_of(profile["defaultAction"], profile.get("defaultErrnoRet"))
    rules = seccomp.SyscallFilter(default)
    rules.set_attr(seccomp.Attr.CTL_NNP, 0)
    for rule in profile["syscalls"]:
        action = action_of(rule["action"], rule.get("errnoRet"))
        for name in rule["names"] if applies(rule, capabilities) and action != default else []:
            # A runtime passes over the calls that it does not know, too.
            if seccomp.resolve_syscall(seccomp.Arch(), name) >= 0:
                rules.add_rule(action, name, *map(condition_of, rule.get("args") or []))
    rules.load()


if __name__ == "__main__":
    load(json.loads(Path(sys.argv[1]).read_text()), {f"CAP_{name.upper()}" for name in sys.argv[2].split(",")})
    os.execvp(sys.argv[3], sys.argv[3:])
