"""A web server on loopback, and the archives and indexes that it serves."""

import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from http.server import BaseHTTPRequestHandler

from tests.install.support import serving

STALL = object()
INDEX = "/.well-known/agent-skills/index.json"
OLD_INDEX = "/.well-known/skills/index.json"
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""


def redirect(location):
    return Reply(302, {"Location": location})


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


@contextmanager
def web_server(tls=None):
    """It answers from `pages`, by path, and notes each request's target and login in `asked`.

    A page may be a function, which is given the request's handler.
    """
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append((self.path, self.headers.get("Authorization")))
            page = self.server.pages.get(self.path.partition("?")[0], Reply(404))
            if callable(page) and (page := page(self)) is None:
                return
            if page is STALL:
                done.wait()
                return
            reply = page if isinstance(page, Reply) else Reply(body=as_bytes(page))
            self.send_response(reply.status)
            for header in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, *_):
            pass

    with serving(Handler, tls) as server:
        server.pages, server.asked = {}, []
        try:
            yield server
        finally:
            done.set()


def zipped(files, modes=None):
    """`files` is a dict, or pairs if a name is to come twice."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            info = zipfile.ZipInfo()
            info.filename, info.external_attr = name, (modes or {}).get(name, 0o100644) << 16
            archive.writestr(info, as_bytes(content), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files, types=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            info, data = tarfile.TarInfo(name), as_bytes(content)
            info.size, info.type = len(data), (types or {}).get(name, tarfile.REGTYPE)
            info.mode = 0o755 if name.endswith(".sh") else 0o644
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def publish(server, downloads, under=""):
    """Serve a 0.2.0 index of `{name: a SKILL.md's text, or an archive}`. Returns its entries."""
    entries = []
    for name, content in downloads.items():
        server.pages[f"/files/{name}"] = content
        entries.append(
            {
                "name": name,
                "type": "skill-md" if isinstance(content, str) else "archive",
                "description": "A skill.",
                "url": f"/files/{name}",
                "digest": f"sha256:{sha256(as_bytes(content)).hexdigest()}",
            }
        )
    server.pages[under + INDEX] = {"$schema": SCHEMA, "skills": entries}
    return entries
