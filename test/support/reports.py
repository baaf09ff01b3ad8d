"""Small projects to judge, and ways to read a report."""


def locked(name, version="1.0.0", **fields):
    address = f"https://registry.example/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    return {"version": version, "resolved": address, "integrity": "sha512-AAAA", **fields}


def project(entries, **manifest):
    """A package.json and a v3 lockfile. Unless the manifest says otherwise, every entry is a direct dependency."""
    manifest.setdefault("dependencies", {name: entry["version"] for name, entry in entries.items()})
    root = {"name": "app", "dependencies": manifest["dependencies"]}
    packages = {"": root, **{f"node_modules/{name}": entry for name, entry in entries.items()}}
    return {
        ".npmrc": "registry=https://registry.example/\n",
        "package.json": {"name": "app", **manifest},
        "package-lock.json": {"lockfileVersion": 3, "packages": packages},
    }


def risks(report, kind):
    return {risk["subject"]: risk for risk in report["risks"] if risk["kind"] == kind}


def blocked(report):
    return sorted({risk["subject"] for risk in report["risks"] if risk["action"] == "block"})


def check(report, name):
    return next(each for each in report["checks"] if each["check"] == name)


def registry_packages(report):
    return sorted(f"{each['name']}@{each['version']}" for each in report["packages"] if each["source"] == "registry")


def advisories(report):
    return sorted(f"{risk['subject']} {risk['id']}" for risk in report["risks"] if risk["id"])
