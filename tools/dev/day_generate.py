"""Makes a project anew: by its generator or from its files, with husky, lint-staged and a first commit."""

import json
import shutil
from pathlib import Path
from typing import Any

from day_desk import Desk
from day_home import write

RUN_TOOL = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bunx"}
IGNORED = ["node_modules", "dist", ".env", ".astro", ".turbo", ".nx", ".yarn", ".pnp.*", "*.ran"]
BEFORE_PUBLISH = 'require("fs").writeFileSync("publish.ran", process.env.CRUFT_WRAP_SANDBOX ?? "");\n'


def amend_manifest(folder: Path, changes: dict[str, Any]) -> None:
    manifest = json.loads((folder / "package.json").read_text())
    for key, value in changes.items():
        manifest[key] = manifest.get(key, {}) | value if isinstance(value, dict) else value
    write(folder, {"package.json": manifest})


def add_hooks(desk: Desk) -> None:
    prepare = json.loads((desk.root / "package.json").read_text()).get("scripts", {}).get("prepare")
    changes = {
        "scripts": {"prepare": f"husky && {prepare}" if prepare else "husky"},
        "devDependencies": {"husky": "^9", "lint-staged": "^17"},
        "lint-staged": {"*.{js,ts}": desk.project.fixer},
    }
    amend_manifest(desk.root, changes)
    write(desk.root, {".husky/pre-commit": f"{RUN_TOOL[desk.project.command]} lint-staged\n"})


def add_publishing_script(desk: Desk) -> None:
    package = desk.root / desk.project.package
    name = "prepublish" if desk.project.manager == "yarn4" else "prepublishOnly"  # yarn 4 has only the former.
    amend_manifest(package, {"scripts": {name: "node before-publish.cjs"}})
    write(package, {"before-publish.cjs": BEFORE_PUBLISH})


def generate(desk: Desk) -> None:
    project = desk.project
    shutil.rmtree(desk.root, ignore_errors=True)
    desk.root.parent.mkdir(exist_ok=True)
    desk.record.passed, desk.record.approvals = [], []
    if project.generator:
        desk.run(project.generator, desk.root.parent)
    else:
        write(desk.root, {"package.json": {"name": project.name, "version": "1.0.0", "license": "MIT"}})
    write(desk.root, project.files)
    amend_manifest(desk.root, project.manifest)
    if project.manager == "yarn4":
        linker = "pnp" if project.plug_n_play else "node-modules"
        write(desk.root, {"yarn.lock": "", ".yarnrc.yml": f"nodeLinker: {linker}\n"})
    add_hooks(desk)
    if project.publish:
        add_publishing_script(desk)
    with (desk.root / ".gitignore").open("a") as ignored:
        ignored.write("\n" + "\n".join(IGNORED) + "\n")
    desk.run("git init -q && git add -A && git commit -q -m 'Start the project'")
