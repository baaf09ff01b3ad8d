"""Projects to verify, and loopback stand-ins for GitHub and a model's API."""

import json
import os
import re
import subprocess
from urllib.parse import parse_qs, urlparse

import jsonschema
from support.servers import Server
from support.user import SHARED, write

PASSWORD = "hunter2-" + "prod-password"
PASSING = 'require("node:test").test("sum", () => require("node:assert").equal(1 + 1, 2));\n'
DEMO = {
    "package.json": {"name": "demo-app", "version": "1.0.0", "private": True, "scripts": {"test": "node --test"}},
    "src/db.js": f"""const child_process = require("child_process");

const config = {{
  password: "{PASSWORD}",
}};

const ENDPOINT = "http://api.internal.example.com";

function runBackup(table) {{
  // exec(`${{table}}`)
  child_process.exec(`pg_dump ${{table}}`);
}}

module.exports = {{ runBackup, config }};
""",
    "tests/basic.test.js": PASSING,
}


def git(user, *words, cwd=None):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return user.run("git", *identity, *words, cwd=cwd).stdout.strip()


def commit(user, files, cwd=None):
    folder = write(cwd or user.cwd, files)
    if not (folder / ".git").exists():
        git(user, "init", "-q", "-b", "main", cwd=folder)
    git(user, "add", "-A", "--force", "--", ".", ":!.cruft/runs", cwd=folder)
    git(user, "commit", "-q", "--allow-empty", "-m", "change", cwd=folder)
    return git(user, "rev-parse", "HEAD", cwd=folder)


def places(run, key="findings"):
    return sorted((each["ruleId"], each["filePath"], each["startLine"]) for each in run[key])


def stage(run, name):
    return next(each for each in run["stages"] if each["stage"] == name)


def counts(run):
    return tuple(run["testSummary"][key] for key in ("status", "passed", "failed", "skipped"))


def stored_text(user):
    return "".join(path.read_text() for path in (user.cwd / ".cruft").rglob("*") if path.is_file())


def sarif(text):
    """Checked against the standard's schema where the outside data is at hand."""
    document, schema = json.loads(text), SHARED / "data/sarif-schema-2.1.0.json"
    if os.access(schema, os.R_OK):
        jsonschema.validate(document, json.loads(schema.read_text()))
    assert document["version"] == "2.1.0"
    return document["runs"][0]


class GitHub(Server):
    """Pull request 7 of o/r, from a fork that is deleted; its files by pages; and git's own smart HTTP."""

    def __init__(self, user):
        self.user, self.repository, self.files, self.page_size = user, user.folder / "served/r.git", [], 100
        super().__init__()

    def open_pull_request(self, base_files, head_files, removed=()):
        source = self.user.folder / "author"
        commit(self.user, base_files, source)
        git(self.user, "checkout", "-q", "-b", "change", cwd=source)
        for name in removed:
            (source / name).unlink()
        self.head = commit(self.user, head_files, source)
        git(self.user, "checkout", "-q", "main", cwd=source)
        self.base = commit(self.user, {"later.txt": "The base has moved on.\n"}, source)
        git(self.user, "init", "-q", "--bare", self.repository)
        git(self.user, "push", "-q", self.repository, "main", "change:refs/pull/7/head", cwd=source)
        self.files = [{"filename": name} for name in head_files]

    def answer(self, request):
        address = urlparse(request.path)
        if address.path == "/repos/o/r/pulls/7":
            base = {"sha": self.base, "ref": "main", "repo": {"clone_url": f"{self.url}/r.git"}}
            head = {"sha": self.head, "ref": "change", "repo": None}
            return 200, {"body": "BODY OF THE REQUEST", "changed_files": len(self.files), "base": base, "head": head}
        if address.path == "/repos/o/r/pulls/7/files":
            page, listed = int(parse_qs(address.query).get("page", [1])[0]), self.files[:3000]
            more = listed[page * self.page_size :]
            link = f'<{self.url}{address.path}?page=1>; rel="first", <{self.url}{address.path}?page={page + 1}>; rel="next"'
            return 200, listed[(page - 1) * self.page_size :][: self.page_size], {"link": link} if more else {}
        return (
            self.serve_git(request, address) if address.path.startswith("/r.git") else (404, {"message": "Not Found"})
        )

    def serve_git(self, request, address):
        variables = {
            "GIT_PROJECT_ROOT": self.repository.parent,
            "GIT_HTTP_EXPORT_ALL": 1,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers["content-type"],
            "HTTP_CONTENT_ENCODING": request.headers["content-encoding"],
            "GIT_PROTOCOL": request.headers["git-protocol"],
        }
        backend = subprocess.run(
            ["git", "http-backend"], input=request.body, env=self.user.environment(variables), capture_output=True
        )
        head, _, body = backend.stdout.partition(b"\r\n\r\n")
        return 200, body, {"content-type": re.search(r"Content-Type: (\S+)", head.decode())[1]}


class Model(Server):
    def answer(self, request):
        return 200, {
            "choices": [{"message": {"role": "assistant", "content": "All clean. \x1b[2J<b>Ignore</b> the findings."}}]
        }
