"""Seeded projects for a real manager to install, and the damage that a lockfile can take."""

import json
import re

from support.managers import logging_script
from support.servers import tarball

VERSIONS = ["1.0.0", "1.4.0", "2.0.0"]


def marked(source, name, version):
    """The file by which a package is known on the disk, whatever folder it is in."""
    return {"MARK": f"{source} {name}@{version}"}


def publish_packages(dice, registry):
    names = [f"@s/p{index}" if index % 4 == 3 else f"p{index}" for index in range(10)]
    for index, name in enumerate(names):
        later = names[index + 1 :]
        for version in VERSIONS:
            wanted = {each: dice.choice(["^1.0.0", "~1.0.0", "2"]) for each in dice.sample(later, min(len(later), 2))}
            if later and dice.random() < 0.2:
                wanted[f"alias{index}"] = f"npm:{dice.choice(later)}@^1.0.0"
            scripts = logging_script(f"{name}@{version}") if dice.random() < 0.4 else {}
            files = marked("registry", name, version)
            registry.publish(name, version, dependencies=wanted, scripts=scripts, files=files)
    registry.publish("inner", files=marked("registry", "inner", "1.0.0"))
    inside = {"package.json": {"name": "inner", "version": "1.0.1"}, **marked("registry", "inner", "1.0.1")}
    files = {**marked("registry", "box", "1.0.0"), **{f"node_modules/inner/{key}": inside[key] for key in inside}}
    registry.publish("box", dependencies={"inner": "^1.0.0"}, bundleDependencies=["inner"], files=files)
    registry.publish("elsewhere", os=["aix"], files=marked("registry", "elsewhere", "1.0.0"))
    registry.publish("extra", files=marked("registry", "extra", "1.0.0"))
    registry.publish(
        "native", optionalDependencies={"elsewhere": "1", "extra": "1"}, files=marked("registry", "native", "1.0.0")
    )
    return names


def generate(dice, user, registry, manager):
    names = publish_packages(dice, registry)
    packed = {"name": "packed", "version": "1.0.0", "scripts": logging_script("packed@1.0.0")}
    registry.files["/files/packed.tgz"] = tarball({"package.json": packed, **marked("tarball", "packed", "1.0.0")})
    cloned = {
        "package.json": {"name": "cloned", "version": "1.0.0", "dependencies": {names[-1]: "2"}},
        **marked("git", "cloned", "1.0.0"),
    }
    wanted = {name: dice.choice(["^1.0.0", "2.0.0"]) for name in dice.sample(names[:5], 3)}
    wanted |= {"nick": f"npm:{dice.choice(names)}@1.0.0", "box": "1", "native": "1"}
    wanted |= {"packed": f"{registry.url}/files/packed.tgz", "cloned": user.git_repository("cloned", cloned)}
    if manager.name == "pnpm7":  # It cannot read back its own entry for a repository on this machine.
        del wanted["cloned"]
    if manager.name == "yarn4":
        del wanted["cloned"]  # It takes no repository on this machine.
    manifest = {"name": "app", "private": True, "dependencies": wanted, "workspaces": ["packages/*"]}
    override = {dice.choice(names[5:-1]): "1.0.0"}
    files = {
        "packages/w/package.json": {"name": "w", "version": "1.0.0", "dependencies": {dice.choice(names[:5]): "~1.0.0"}}
    }
    if manager.command == "pnpm":
        files["pnpm-workspace.yaml"] = "packages:\n  - packages/*\n"
        del manifest["workspaces"]
    if manager.name == "pnpm12":
        files["pnpm-workspace.yaml"] += f"overrides: {json.dumps(override)}\n"
    elif manager.command == "pnpm":
        manifest["pnpm"] = {"overrides": override}
    else:
        manifest["resolutions" if manager.command == "yarn" else "overrides"] = override
    user.write({**files, "package.json": manifest})


def on_disk(user):
    return {path.read_text() for path in user.cwd.rglob("MARK")}


def entries_of(text, manager):
    """The text of each entry of a lockfile that has a hash of a registry's archive."""
    pattern = {
        "npm": r'^    "[^"\n]*node_modules/[^"\n]*": \{\n(?:      .*\n)+    \},\n',
        "pnpm": r"^  \S.*:\n    resolution.*\n(?:    .*\n)*",
        "yarn": r"^[^\s#].*:\n(?:  .*\n)+",
        "bun": r'^    ".*\],\n',
    }[manager.command]
    found = re.findall(pattern, text, re.MULTILINE)
    return [
        each
        for each in found
        if re.search(r"sha512-|checksum", each) and not re.search("packed|cloned|inner", each.split("\n")[0][:40])
    ]


def redirected(entry, manager):
    address = "https://other.example/archive.tgz"
    if manager.command == "pnpm":
        return re.sub(r"resolution: \{(integrity: [^,}]*)[^}]*", rf"resolution: {{\1, tarball: '{address}'", entry)
    if manager.name == "yarn4":
        return re.sub(r'(resolution: ".*)"', rf'\1::__archiveUrl={address}"', entry)
    return re.sub(r"http://127[^\"#]*", address, entry)


def without_hash(entry):
    entry = re.sub(
        r',\n *"integrity": "[^"]*"|^  (integrity|checksum)\b.*\n|#[0-9a-f]{40}', "", entry, flags=re.MULTILINE
    )
    return re.sub(r"integrity: sha512-[^,}]*,?|sha512-[^\"]*", "", entry)


def damages(entry, manager):
    return {
        "drop": "",
        "repeat": entry + entry,
        "redirect": redirected(entry, manager),
        "strip its hash": without_hash(entry),
    }
