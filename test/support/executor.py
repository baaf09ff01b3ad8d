"""A running cruft-serve, and calls to it through curl."""

import json
import socket
import subprocess
from contextlib import contextmanager

from support.user import validate

TOKEN = "decoy-node-token"
GITHUB_TOKEN = "ghp_" + "k7Qa" * 9


class Executor:
    """Its workspace is the user's `work`, and the root of a call is `app` unless it says otherwise."""

    def __init__(self, user, prefix=(), **settings):
        self.user, self.audit_log = user, user.folder / ".crew-audit/crew-node-audit.jsonl"
        settings = {
            "node_token": TOKEN,
            "workspace_root": "work",
            "port": 0,
            "allowed_commands": "sh,git,node,cat,find",
            **settings,
        }
        env = {f"CREW_{name.upper()}": value for name, value in settings.items()}
        self.process = user.start(
            *prefix, "cruft-serve", env=env, cwd=user.folder, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        line = self.process.stderr.readline()
        assert "listening on http://127.0.0.1:" in line, line
        self.url = line.split()[3]

    def curl(self, path, *words, token=TOKEN, body=None):
        header = ["-H", f"Authorization: Bearer {token}"] if token else []
        sent = [] if body is None else ["-H", "Content-Type: application/json", "--data-binary", "@-"]
        output = self.user.run(
            "curl", "-s", "-w", "%{http_code}", *header, *sent, *words, self.url + path, input=body or b"", text=False
        ).stdout
        return int(output[-3:]), json.loads(output[:-3])

    def post(self, body, **options):
        return self.curl(
            "/v1/tools/execute", body=body if isinstance(body, bytes) else json.dumps(body).encode(), **options
        )

    def __call__(self, tool, status=200, root="app", policy=None, **input):
        """Gives the result, or for another status the message."""
        got, answer = self.post({"requestId": "r", "root": str(root), "tool": tool, "input": input, "policy": policy})
        assert got == status, answer
        return answer if status == 200 else answer["error"]["message"]

    def sh(self, script, **options):
        return self("run-command", argv=["sh", "-c", script], **options)

    @contextmanager
    def connect(self):
        with socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2])), timeout=30) as client:
            yield client

    @staticmethod
    def request(tool, **input):
        body = json.dumps({"root": "app", "tool": tool, "input": input})
        return f"POST /v1/tools/execute HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()

    def audit(self):
        return [validate(json.loads(line), "executor-audit") for line in self.audit_log.read_text().splitlines()]
