"""A project under pnpm, yarn or bun, installed with cruft or without."""

import json
import shutil

from support.hosts import host_prefix
from support.managers import Manager
from support.user import validate

SETUPS = ["pnpm10", "pnpm12", "yarn1", "yarn4", "yarn4-pnp", "bun1", "bun1-isolated"]
# It notes that it ran in its own folder, and tries a file outside, which shows whether it was confined.
NOTING = {"postinstall": "echo ran >> noted; echo $npm_package_name >> $RAN_OUTSIDE || true"}


class Project:
    def __init__(self, user, registry, setup):
        name, _, linker = setup.partition("-")
        self.user, self.registry, self.setup = user, registry, setup
        self.manager = Manager(user, registry, name)
        self.command, self.lockfile, self.outside = self.manager.command, self.manager.lockfile, self.manager.log
        for variable in [each for each in user.env if "side_effects" in each or "IMMUTABLE" in each]:
            del user.env[variable]
        self.outside.write_text("")
        self.noting = {"postinstall": NOTING["postinstall"].replace("$RAN_OUTSIDE", str(self.outside))}
        if linker == "pnp":
            user.env["YARN_NODE_LINKER"] = "pnp"
        if linker == "isolated":
            user.write({"bunfig.toml": '[install]\nlinker = "isolated"\n'})

    def describe(self, built=(), files=None, **manifest):
        """Writes package.json, and has the manager run the scripts of the names in `built`."""
        settings = {}
        if self.command == "pnpm":
            settings = {"allowBuilds": dict.fromkeys(built, True), "packages": manifest.pop("workspaces", [])}
            self.user.write({"pnpm-workspace.yaml": settings})
        elif self.command == "bun":
            manifest["trustedDependencies"] = sorted(built)
        elif self.setup.startswith("yarn4") and built:
            manifest["dependenciesMeta"] = {name: {"built": True} for name in sorted(built)}
        self.user.write({"package.json": {"name": "app", "version": "1.0.0", "private": True, **manifest}})
        self.user.write(files or {})

    def use_global_folders(self):
        home = self.user.home
        self.user.env.update(PNPM_HOME=home / "global", BUN_INSTALL=home / "global", PREFIX=home / "global")
        if self.setup == "yarn1":  # For root, it would be in /usr/local/share.
            self.user.env["YARN_GLOBAL_FOLDER"] = home / "global/yarn"
        for folder in ("global", "global/bin"):
            self.user.prepend_path(home / folder)

    def git_dependency(self, files):
        """Gives the spec of a new repository's commit."""
        address = self.user.git_repository("tool.git", files)
        commit = self.user.run("git", "rev-parse", "HEAD", cwd=self.user.folder / "tool.git").stdout.strip()
        if not self.setup.startswith("yarn4"):
            return f"{address}#{commit}"
        # It takes no file: address.
        self.user.run("git", "config", "--global", f"url.file://{self.user.folder}/.insteadOf", "https://git.example/")
        return f"https://git.example/tool.git#commit={commit}"

    def verb(self, name):
        return {("yarn1", "update"): "upgrade", ("yarn4", "update"): "up"}.get((self.setup[:5], name), name)

    def plain(self, *words, **options):
        return self.user.run(self.command, *words, **options)

    def words(self, *words, flags=("--confine",)):
        return ["cruft-trust", "install", *flags, "--", self.command, *words]

    def install(self, *words, flags=("--confine",), host="plain", **options):
        command = self.words(*words, flags=[*flags, "--json"])
        result = self.user.run(*host_prefix(self.user, host), *command, **options)
        return validate(json.loads(result.stdout), "cruft-trust")

    def folder_of(self, name):
        (found,) = {path.resolve() for path in self.user.cwd.glob(f"**/node_modules/{name}") if path.exists()}
        return found

    def loads(self, name):
        node = ["yarn", "node"] if self.setup == "yarn4-pnp" else ["node"]
        return self.user.run(*node, "-e", f"require('{name}')", status=None).returncode == 0

    def ran_unconfined(self):
        return self.outside.read_text().split()

    def uninstall(self):
        for folder in [*self.user.cwd.glob("**/node_modules"), self.user.cwd / ".yarn"]:
            shutil.rmtree(folder, ignore_errors=True)
        (self.user.cwd / ".pnp.cjs").unlink(missing_ok=True)

    def described_by(self):
        names = (self.lockfile.name, "package.json", "pnpm-workspace.yaml")
        return {
            str(path.relative_to(self.user.cwd)): path.read_text()
            for name in names
            for path in self.user.cwd.glob(f"**/{name}")
            if "node_modules" not in path.parts
        }


def ran(report):
    return sorted(
        (fact["subject"], fact["event"]) for fact in report["lifecycle_script_facts"] if fact["outcome"] == "ran"
    )
