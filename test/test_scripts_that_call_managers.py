"""Install scripts that start a package manager themselves."""

import pytest
from support.locked import Locked
from support.projects import Project
from support.variants import further

pytestmark = pytest.mark.same_for_any_user
TOOL = {
    "bin": {"tool": "cli.js"},
    "files": {"cli.js": "#!/usr/bin/env node\nfs = require('fs'); fs.writeFileSync('built', '')"},
}


def approved_project(user, registry, setup, **scripts):
    registry.publish("tool", **TOOL)
    project = Project(user, registry, setup)
    project.describe(dependencies={"tool": "1"}, scripts={"build": "tool", **scripts})
    # A manager in the sandbox would otherwise turn to its default registry.
    user.write({".npmrc": f"registry={registry.url}/\nfetch-retries=0\naudit=false\nupdate-notifier=false\n"})
    project.plain("install")
    project.uninstall()
    user.run("cruft-trust", "approve", ".")
    return project


@pytest.mark.parametrize(
    "setup, script",
    [
        ("pnpm12", "pnpm run build"),
        ("pnpm10", "pnpm rebuild tool && tool"),
        ("bun1", "npm run build && npx tool"),
        ("bun1", "yarn build; pnpx tool"),
    ],
)
def test_a_script_of_the_project_may_run_another(user, registry, setup, script):
    project = approved_project(user, registry, setup, prepare=script)
    (user.cwd / "built").unlink()
    Locked(user).run(f"{project.command} install")
    assert (user.cwd / "built").exists() and project.loads("tool/package.json")


def test_pnpm_12_does_not_empty_node_modules_in_a_sandbox(user, registry):
    project = approved_project(user, registry, "pnpm12")
    project.plain("install")
    (user.cwd / "node_modules/.pnpm-workspace-state-v1.json").unlink()
    user.run("cruft-wrap", "--sandbox=workspace", "--", "pnpm", "run", "build")
    assert (user.cwd / "built").exists()


@pytest.mark.parametrize("setup", ["yarn1", *further("pnpm10", "bun1")])
def test_only_allow_needs_no_network(user, registry, setup):
    registry.publish("only-allow", bin={"only-allow": "cli.js"}, files={"cli.js": "#!/usr/bin/env node"})
    manager = setup.rstrip("0123456789")
    project = approved_project(user, registry, setup, preinstall=f"npx -y only-allow {manager}")
    Locked(user).run(f"{manager} install")
    assert project.loads("tool/package.json")


@pytest.mark.parametrize("setup", ["npm11", *further("pnpm12", "yarn1")])
def test_locked_refuses_an_install_that_a_script_starts(user, registry, setup):
    registry.publish("inner")
    user.write({"client/package.json": {"dependencies": {"inner": "1"}}})
    command = f"cd client && npm install --no-audit --registry={registry.url}"
    project = approved_project(user, registry, setup, postinstall=command)
    user.run("rm", "client/package-lock.json")
    user.run("cruft-trust", "approve", ".", "--allow-host", f"127.0.0.1:{registry.port}")
    result = Locked(user).run(f"{project.command} install", status=None)
    assert result.returncode != 0 and "cannot judge an install" in result.stdout + result.stderr
    assert not (user.cwd / "client/node_modules").exists()
    project.plain("install")
    assert (user.cwd / "client/node_modules/inner").exists()
