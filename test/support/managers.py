"""Real package managers against a loopback registry, and what they did."""

import json
import shutil

from support.user import write

MANAGERS = ["npm10", "npm11", "npm12", "pnpm7", "pnpm9", "pnpm10", "pnpm12", "yarn1", "yarn4", "bun1"]
LOCKFILES = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}


def logging_script(label):
    return {"postinstall": f"echo {label} >> $RAN"}


class Manager:
    def __init__(self, user, registry, name):
        self.user, self.name, self.command = user, name, user.use_manager(name)
        self.lockfile = user.cwd / LOCKFILES[self.command]
        self.log = user.folder / "ran"
        user.env.update(RAN=self.log, YARN_ENABLE_IMMUTABLE_INSTALLS="false")
        # So that each install runs its scripts, and a script that is not run is no failure.
        for setting in ("side_effects_cache", "strict_dep_builds") if self.command == "pnpm" else ():
            user.env.update({f"npm_config_{setting}": "false", f"pnpm_config_{setting}": "false"})
        if self.command == "pnpm":
            user.env.update(npm_config_fetch_retries="0", pnpm_config_fetch_retries="0")
        if name == "npm12":
            user.configure_npm("allow-git=all", "allow-remote=all")
        if name == "pnpm7" and user.node_version() >= (20,):
            user.env["NODE_OPTIONS"] = "--no-experimental-fetch"
        if name == "yarn1":
            write(user.home, {".yarnrc": f'registry "{registry.url}"\ndisable-self-update-check true\n'})
            user.env["YARN_CACHE_FOLDER"] = user.folder / "yarn-cache"
        if name == "yarn4":
            settings = {
                "npmRegistryServer": registry.url,
                "unsafeHttpWhitelist": ["127.0.0.1"],
                "enableTelemetry": False,
                "nodeLinker": "node-modules",
                "approvedGitRepositories": ["**"],
            }
            write(user.home, {".yarnrc.yml": json.dumps(settings)})
            user.write({"yarn.lock": ""})

    def install(self):
        """Installs afresh, and gives the labels of the scripts that ran."""
        for folder in [*self.user.cwd.glob("node_modules"), *self.user.cwd.glob("packages/*/node_modules")]:
            shutil.rmtree(folder)
        shutil.rmtree(self.user.cwd / ".yarn", ignore_errors=True)
        self.log.write_text("")
        self.user.run(self.command, "install")
        return set(self.log.read_text().split())
