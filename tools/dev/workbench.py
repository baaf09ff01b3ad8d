"""A temporary home in which to run and time the built tools."""

import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("CRUFT_TEST_SHARED", TOP / "../shared")).resolve()


class Workbench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.missed = 0
        home = self.make("home")
        node = Path(shutil.which("node") or "/usr/bin/node").resolve()
        self.env = {name: value for name, value in os.environ.items() if name.lower().endswith(("_proxy", "_ca_certs"))}
        self.env |= {"HOME": str(home), "PATH": f"{TOP}/stage/bin:{node.parent}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.env["SHELL"] = "/bin/bash"  # As after a login. Without it, a shim's shell looks the user up.
        settings = ["audit=false", "fund=false", "update-notifier=false"]
        for name in ("registry", "cafile"):
            value = subprocess.check_output(["npm", "config", "get", name], text=True).strip()
            settings += [f"{name}={value}"] if value != "null" else []
        (home / ".npmrc").write_text("\n".join(settings) + "\n")

    def use_manager(self, name: str) -> str:
        """Puts a version that the tests have fetched on PATH, has it run every script, and gives its command."""
        command = name.rstrip("0123456789")
        if command == "npm":
            return command
        subprocess.run([TOP / "test/fetch-tools", TOP / "bin/test-tools"], check=True)
        modules = TOP / "bin/test-tools" / name / "node_modules"
        programs = [*modules.glob(f".bin/{command}"), *modules.glob("@pnpm/*/pnpm"), *modules.glob("@oven/*/bin/bun")]
        (self.make(f"bin-{name}") / command).symlink_to(programs[0].resolve())
        self.env["PATH"] = f"{self.folder}/bin-{name}:{self.env['PATH']}"
        self.env["YARN_CACHE_FOLDER" if name == "yarn1" else "YARN_NPM_REGISTRY_SERVER"] = (
            str(self.make("yarn-cache")) if name == "yarn1" else self.run("npm config get registry").strip()
        )
        self.env |= {"YARN_ENABLE_SCRIPTS": "true", "YARN_NPM_MINIMAL_AGE_GATE": "0"} if name == "yarn4" else {}
        self.env |= {
            f"{each}_config_dangerously_allow_all_builds": "true" for each in ("npm", "pnpm") if command == "pnpm"
        }
        return command

    def make(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def attempt(self, command: str, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, shell=True, cwd=cwd or self.folder, env=self.env, capture_output=True, text=True)

    def run(self, command: str, cwd: Path | None = None) -> str:
        result = self.attempt(command, cwd)
        if result.returncode != 0:
            raise SystemExit(f"{command} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def time(
        self, commands: list[str], runs: int, cwd: Path | None = None, rounds: int = 5, prepare: str = ""
    ) -> list[float]:
        """Median milliseconds. The commands take turns, so that a drift of the machine hits them alike."""
        samples: list[list[float]] = [[] for _ in commands]
        results = self.folder / "times.json"
        for _ in range(rounds):
            options = ["-N", f"--warmup={runs // 10}", f"--runs={runs}", "--style=none", f"--export-json={results}"]
            options += [f"--prepare={prepare}"] if prepare else []
            subprocess.run(
                ["hyperfine", *options, *commands],
                cwd=cwd or self.folder,
                env=self.env,
                check=True,
                stderr=subprocess.DEVNULL,
            )
            for times, result in zip(samples, json.loads(results.read_text())["results"]):
                times += result["times"]
        return [statistics.median(times) * 1000 for times in samples]

    def peak_megabytes(self, command: str) -> float:
        return int(self.run(f"/usr/bin/time -f %M {command} 2>&1 >/dev/null")) * 1024 / 1e6

    def goal(self, name: str, value: float, peer: float, most: float, unit: str = "ms") -> None:
        holds = value / peer <= most
        self.missed += not holds
        print(
            f"{'ok' if holds else 'MISSED':6} {name:58} {value:9.2f} {unit} / {peer:9.2f} {unit} = {value / peer:5.2f}, at most {most}",
            flush=True,
        )
