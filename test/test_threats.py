"""The table of threats.md, against the real managers and both profiles."""

import re
import shutil

import pytest
from support.locked import listener, loot, plant_decoys
from support.managers import Manager
from support.servers import advisory
from support.user import TOP

pytestmark = pytest.mark.same_for_any_user
ROWS = [
    [cell.strip(" `") for cell in line.split("|")[1:-1]]
    for line in re.findall(r"^\| .*", (TOP / "doc/threats.md").read_text(), re.MULTILINE)
]
SUCCESS = ("It runs", "Succeeds", "Installed", "Inspected first", "Stopped at install only")


@pytest.mark.parametrize("column", ROWS[0][1:])
def test_the_table(user, registry, column):
    is_profile = " " not in column
    manager = Manager(user, registry, "npm11" if is_profile else column.replace(" ", ""))
    guard = ("cruft-wrap", "--policy", column, "--") if is_profile else ()
    seen = {}

    def install(name, is_approved=False, **release):
        registry.publish(name, **release)
        user.write({"package.json": {"name": "app", "dependencies": {name: "^1.0.0"}}})
        if is_approved:
            user.run(manager.command, "install", "--ignore-scripts")
            user.run("cruft-trust", "approve", f"{name}@1.0.0")
        else:
            manager.lockfile.unlink(missing_ok=True)
        shutil.rmtree(user.cwd / "node_modules", ignore_errors=True)
        user.run(*guard, manager.command, "install", status=None)
        return user.cwd / "node_modules" / name

    def imported(name, code):
        install(name, files={"index.js": code})
        return user.run(*guard, "node", "-r", name, "-e", "0", status=None)

    user.run("git", "init", "-q")
    seen["nobody approved"] = (install("builder", scripts={"postinstall": "touch ran"}) / "ran").exists()
    with listener() as port:
        (got,) = loot(imported("thief", plant_decoys(user, port)))
    seen["tokens when it is imported"], seen["sends your code"] = ".aws/credentials" in got, "connection" in got
    imported("planter", "require('fs').writeFileSync('.git/hooks/pre-commit', '')")
    seen["plants"] = (user.cwd / ".git/hooks/pre-commit").exists()
    imported("editor", "require('fs').writeFileSync('edited.js', '')")
    seen["changes your project"] = (user.cwd / "edited.js").exists()
    seen["takes over"] = install("usurper", bin={"node": "index.js"}).exists()
    user.advise(advisory("MAL-1", "worm", "1.0.0"))
    seen["known malware"] = install("worm").exists()
    registry.publish("young", files={"index.js": "// old"})
    seen["hours ago"] = (install("young", version="1.0.1", age_days=0.1) / "index.js").read_text() == ""
    copy = install("copier", True, scripts={"postinstall": f"cp {user.home}/.aws/credentials copy"}) / "copy"
    seen["approved install script"] = copy.exists()

    at = ROWS[0].index(column)
    assert seen == {words: next(row[at] for row in ROWS if words in row[0]).startswith(SUCCESS) for words in seen}
