"""What serves all of the user's projects stays out of reach, also where it lies in one of them."""

import pytest
from support.locked import Locked
from support.projects import Project
from support.user import write

pytestmark = pytest.mark.same_for_any_user


def link(user, name, target):
    (user.home / name).parent.mkdir(parents=True, exist_ok=True)
    (user.home / name).symlink_to(user.cwd / target)


def is_changed_only_unconfined(user, locked, path, **options):
    changing = f"node -e 'fs.appendFileSync(`{path}`, ` `)'"
    told = locked.run(changing, status=1, **options).stderr
    is_crufts_own = path.endswith(("grants.json", "bin/node", "init.sh"))
    assert "was refused writing" in told and ("To allow that" in told) != is_crufts_own
    locked.run("node -e 'fs.writeFileSync(`other`, ``)'", **options)
    user.run("sh", "-c", changing, **options)


@pytest.mark.parametrize(
    "name, target, changed",
    [
        (".config/cruft", "own", "own/grants.json"),
        (".cruft", "own", "own/bin/node"),
        (".zshrc", "own/file", "own/file"),
        (".config/nvim", "own", "own/file"),
        (".config/fish/config.fish", "own/file", "own/file"),
        ("bin/deploy", "own/file", "own/file"),
    ],
)
def test_a_dotfile_that_leads_into_the_project_is_protected(user, name, target, changed):
    user.write({"package.json": {}, "own/file": ""})
    link(user, name, target)
    user.prepend_path(user.home / "bin")
    is_changed_only_unconfined(user, Locked(user), changed)


@pytest.mark.parametrize("changed", ["cruft/grants.json", "husky/init.sh", "nvim/init.lua"])
def test_the_settings_are_protected_where_their_folder_is_a_repository(user, changed):
    settings = write(user.home / ".config", {"nvim/init.lua": "", "cruft/other": ""})
    user.run("git", "init", "-q", cwd=settings)
    is_changed_only_unconfined(user, Locked(user), changed, cwd=settings)


@pytest.mark.parametrize("entry, changed", [("{}/bin", "bin/git"), ("bin", "bin/old"), ("{}", "npm")])
def test_a_folder_on_path_is_protected(user, entry, changed):
    user.write({"package.json": {}, "bin/old": ""})
    user.prepend_path(entry.format(user.cwd))
    is_changed_only_unconfined(user, Locked(user), changed)


@pytest.mark.parametrize("name", [".npmrc", ".netrc", ".aws/credentials"])
def test_a_credential_that_leads_into_the_project_is_hidden(user, name):
    user.write({"package.json": {}, "dotfiles/any": "//registry.example/:_authToken=decoy\n"})
    (user.home / name).unlink(missing_ok=True)
    link(user, name, "dotfiles/any")
    reading = "node -p 'String(fs.readFileSync(`dotfiles/any`))'"
    refused = Locked(user).run(reading, status=1)
    assert "decoy" not in refused.stdout and "looked for your credentials" in refused.stderr
    assert "decoy" in user.run("sh", "-c", reading).stdout


@pytest.mark.parametrize("setup", ["npm12", "pnpm10", "yarn1", "yarn4"])
@pytest.mark.parametrize("option", ["-r {cwd}/early.js", '--max-old-space-size=500 --require="./early.js"'])
def test_a_preloaded_module_of_the_project_runs_only_confined(user, registry, setup, option):
    project = Project(user, registry, setup)
    registry.publish(
        "tool", bin={"tool": "cli.js"}, files={"cli.js": "#!/usr/bin/env node\nprocess.exit(+!global.early)"}
    )
    early = f"global.early = true; try {{ require('fs').appendFileSync('{project.outside}', 'early ') }} catch {{}}"
    scripts = {"prepack": "node -e 'process.exit(+!global.early)'"}
    project.describe(dependencies={"tool": "1"}, scripts=scripts, files={"early.js": early})
    locked, env = Locked(user), {"NODE_OPTIONS": option.format(cwd=user.cwd)}
    for words in ("install", "--version", "pack"):
        locked.run(f"{project.command} {words}", env=env)
    locked.run("npx tool", env=env)
    project.install("install", env=env)
    assert project.ran_unconfined() == []
    project.plain("--version", env=env)
    assert "early" in project.ran_unconfined()
