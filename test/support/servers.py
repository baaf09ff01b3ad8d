"""Loopback stand-ins for an npm registry and for OSV."""

import base64
import datetime
import hashlib
import io
import json
import re
import select
import socket
import socketserver
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Server:
    """`answer` gives (status, body) or (status, body, headers). `intercept` may answer in its place."""

    def __init__(self, tls=None):
        self.requests = []
        self.intercept = lambda request: None
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.path = unquote(self.path)
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                owner.requests.append(self)
                status, body, *extra = owner.intercept(self) or owner.answer(self)
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                headers = {"content-type": "application/json", "content-length": len(body), **dict(*extra)}
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *_):
                pass

        self.listener = Listener(("127.0.0.1", 0), Handler)
        self.port = self.listener.server_port
        if tls:
            self.listener.socket = tls.wrap_socket(self.listener.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        return 200, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown()
        self.listener.server_close()


class UpstreamProxy:
    """An HTTP proxy behind which every host is one loopback port."""

    def __init__(self, port):
        self.heads, self.received = [], b""
        owner = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                client, head = self.request, b""
                while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
                    head += byte
                owner.heads.append(head)
                with socket.create_connection(("127.0.0.1", port)) as site:
                    if head.startswith(b"CONNECT"):
                        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    else:
                        site.sendall(re.sub(rb"http://[^/]*", b"", head, count=1))
                    while data := (source := select.select([client, site], [], [])[0][0]).recv(65536):
                        owner.received += data if source is client else b""
                        (site if source is client else client).sendall(data)

        self.listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.listener.daemon_threads = True
        self.port = self.listener.server_address[1]
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()

    __enter__, __exit__ = Server.__enter__, Server.__exit__


def tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(data), 0o755
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def integrity(data):
    return "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()


class Registry(Server):
    def __init__(self, token=None, tls=None):
        self.token, self.packuments, self.files, self.headers = token, {}, {}, {}
        super().__init__(tls)

    def publish(self, name, version="1.0.0", *, age_days=100, files=None, hidden=None, path=None, **fields):
        """`hidden` are fields that only the archive's own package.json has."""
        manifest = {"name": name, "version": version, **fields}
        data = tarball({"package.json": {**manifest, **(hidden or {})}, "index.js": "", **(files or {})})
        path = path or f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        self.files[path] = data
        packument = self.packuments.setdefault(name, {"name": name, "versions": {}, "time": {}})
        packument["versions"][version] = {
            **manifest,
            "dist": {"tarball": self.url + path, "integrity": integrity(data)},
        }
        packument["dist-tags"] = {"latest": version}
        if age_days is not None:
            time = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=age_days)
            packument["time"][version] = time.strftime("%Y-%m-%dT%H:%M:%S.000Z")
        return packument["versions"][version]["dist"]

    def answer(self, request):
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return 401, {"error": "unauthorized"}
        found = self.files.get(request.path) or self.packuments.get(request.path[1:])
        return (200, found, self.headers) if found else (404, {"error": "not found"})


def advisory(id, name, *versions, fixed=None, modified="2026-01-01T00:00:00Z", severity="HIGH", **fields):
    affected = {"package": {"ecosystem": "npm", "name": name}, "versions": list(versions)}
    if fixed:
        affected["ranges"] = [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": fixed}]}]
    record = {"id": id, "modified": modified, "summary": f"summary of {id}", "affected": [affected]}
    return {**record, "database_specific": {"severity": severity}, **fields}


def export_zip(advisories):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in advisories:
            archive.writestr(f"{each['id']}.json", json.dumps(each))
    return buffer.getvalue()


class Osv(Server):
    """The API, with its limit of 1,000 queries and its paging, and the export below /export. It matches listed versions."""

    def __init__(self, tls=None):
        self.records, self.page_size, self.invalid_names, self.queries = {}, 1000, set(), []
        super().__init__(tls)

    def add(self, *advisories):
        self.records.update({each["id"]: each for each in advisories})

    def result(self, query):
        hits = [
            {"id": each["id"], "modified": each["modified"]}
            for each in self.records.values()
            for affected in each["affected"]
            if affected["package"] == query["package"] and query["version"] in affected["versions"]
        ]
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        return {**({"vulns": hits[start:end]} if hits else {}), **({"next_page_token": str(end)} if hits[end:] else {})}

    def answer(self, request):
        if request.path == "/v1/querybatch":
            queries = json.loads(request.body)["queries"]
            self.queries += queries
            if len(queries) > 1000 or any(query["package"]["name"] in self.invalid_names for query in queries):
                return 400, {"code": 3, "message": "invalid query"}
            return 200, {"results": [self.result(query) for query in queries]}
        if request.path == "/export/all.zip":
            return 200, export_zip(self.records.values())
        if request.path == "/export/modified_id.csv":
            lines = sorted((f"{each['modified']},{each['id']}\n" for each in self.records.values()), reverse=True)
            return 200, "".join(lines).encode()
        record = self.records.get(request.path.rpartition("/")[2].removesuffix(".json"))
        return (200, record) if record else (404, {"code": 5, "message": "not found"})
