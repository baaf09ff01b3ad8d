"""Every command of the guide, in one shell, must print what the guide shows."""

import re

import pytest
from support.locked import listener
from support.user import TOP, some, write

pytestmark = pytest.mark.differs_for_root
STEP = re.compile(r"^\$ (.*<<'END'\n(?:.*\n)*?END|.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def pattern_of(shown):
    parts = (re.escape(part.strip("\n")) for part in shown.strip().split("..."))
    return re.compile(".*".join(parts), re.DOTALL)


def test_the_guide(user):
    user.use_real_registry()
    write(user.home, {".gitconfig": "[user]\nname = test\nemail = test@example.com\n"})
    (user.home / ".local").mkdir()
    (user.home / ".local/cruft").symlink_to(TOP / "bin/installed/all/opt/cruft")
    with listener() as port:
        guide = (TOP / "doc/guide.md").read_text().replace("5432", str(port)).replace("/home/me", str(user.home))
        steps = some(STEP.findall("".join(re.findall(r"```console\n(.*?)```", guide, re.DOTALL))))
        script = "exec 2>&1\n" + "".join(f"{command}\nprintf '\\0%s\\0' $?\n" for command, _ in steps)
        results = user.run("bash", "-c", script).stdout.split("\0")
    assert len(results) == 2 * len(steps) + 1
    for (command, shown), printed, status in zip(steps, results[::2], results[1::2]):
        assert pattern_of(shown).fullmatch(printed.strip()), f"$ {command}\n{printed}"
        assert (status != "0") == ("ECONNREFUSED" in shown), command
