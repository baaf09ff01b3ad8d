"""The temporary home of one project: its tools, settings and decoys."""

import json
import shutil
from pathlib import Path
from typing import Any

from day_project import SCOPE, Project
from workbench import TOP, Workbench

TOOLS = TOP / "bin/test-tools"
# Every decoy holds this text.
DECOY = "decoy-0f-the-day-5eCr3t"
NO_TELEMETRY = ("DO_NOT_TRACK", "NEXT_TELEMETRY_DISABLED", "ASTRO_TELEMETRY_DISABLED", "TURBO_TELEMETRY_DISABLED")


def write(folder: Path, files: dict[str, Any]) -> None:
    """Each file is text, or a value to write as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


def program_of(manager: str, command: str) -> Path:
    patterns = (f".bin/{command}", "@pnpm/*/pnpm", "@oven/*/bin/bun")
    programs = [program for pattern in patterns for program in (TOOLS / manager / "node_modules").glob(pattern)]
    if not programs:
        raise SystemExit(f"test/fetch-tools could not get {manager}")
    return programs[0].resolve()


def link_tools(folder: Path, project: Project) -> None:
    npm = project.manager if project.command == "npm" else "npm11"
    programs = {"node": TOOLS / "node24/bin/node", "npm": program_of(npm, "npm"), "npx": program_of(npm, "npx")}
    if not programs["node"].exists():
        raise SystemExit("test/fetch-tools could not get Node 24, for which it needs micromamba")
    for name in (project.command, "bunx") if project.command == "bun" else (project.command,):
        programs[name] = program_of(project.manager, project.command)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, program in programs.items():
        (folder / name).symlink_to(program)


def furnish(folder: Path, project: Project, own_registry: str) -> dict[str, str]:
    """Makes or refreshes `folder`/home, and gives the environment of a shell in it, without the shims."""
    bench = Workbench(folder)
    home = bench.make("home")
    link_tools(folder / "bin", project)
    npmrc = (home / ".npmrc").read_text()
    registry = dict(line.split("=", 1) for line in npmrc.splitlines())["registry"].rstrip("/")
    token = f"{own_registry.removeprefix('http:')}/:_authToken={DECOY}"
    files: dict[str, Any] = {
        ".npmrc": f"{npmrc}{SCOPE}:registry={own_registry}/\n{token}\n",
        ".aws/credentials": f"[default]\naws_secret_access_key = {DECOY}\n",
        ".ssh/id_ed25519": f"{DECOY}\n",
        ".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n",
    }
    if project.manager == "yarn1":
        files[".yarnrc"] = f'registry "{registry}"\ndisable-self-update-check true\n'
    if project.manager == "yarn4":
        files[".yarnrc.yml"] = {
            "npmRegistryServer": registry,
            "npmScopes": {SCOPE[1:]: {"npmPublishRegistry": own_registry, "npmAuthToken": DECOY}},
            "unsafeHttpWhitelist": ["127.0.0.1"],
            "enableTelemetry": False,
        }
    write(home, files)
    return bench.env | {
        "PATH": f"{folder}/bin:{TOP}/stage/bin:/usr/bin:/bin",
        "TMPDIR": str(bench.make("tmp")),
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        "CRUFT_OSV_FIXTURE": str(bench.make("no-advisories")),
        **dict.fromkeys(NO_TELEMETRY, "1"),
    }
