"""A mock of Cursor's server, which asks the client for its context and prints the skills in it.

The client speaks Connect with protobuf. It holds one reply open as a stream, and posts each of its
own messages separately. This file runs as a script inside a sandbox's own network, around the
client's command.
"""

import gzip
import io
import json
import subprocess
import sys
import threading
from base64 import urlsafe_b64encode
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ADDRESS = ("127.0.0.1", 8787)
ORIGIN = "http://127.0.0.1:8787"

_CLAIMS = urlsafe_b64encode(b'{"sub": "made-up", "exp": 4102444800}').decode().rstrip("=")
_TOKEN = f"e30.{_CLAIMS}.made-up"
_JSON_REPLIES = {
    "exchange_user_api_key": {"accessToken": _TOKEN, "refreshToken": _TOKEN},
    "models": {"items": [{"id": "model", "displayName": "model"}]},
}
# exec_server_message (2) { id (1): 1, request_context_args (10) {} }
_QUESTION = bytes.fromhex("1204 0801 5200")
# exec_client_message, request_context_result, success, request_context
_TO_CONTEXT = (2, 10, 1, 1)
_SKILLS = 29
_SKILL_FIELDS = {"path": 1, "description": 3, "error": 4, "manual": 8, "globs": 13}


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    """The values in a protobuf message, by field number."""
    stream, fields = io.BytesIO(message), defaultdict[int, list[Any]](list)
    while stream.tell() < len(message):
        tag = _varint(stream)
        wire_type = tag & 7
        value = _varint(stream) if wire_type in (0, 2) else {1: 8, 5: 4}[wire_type]
        fields[tag >> 3].append(stream.read(value) if wire_type else value)
    return fields


def _varint(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (_varint(stream) << 7)


def _skills(posted: bytes) -> list[dict[str, Any]] | None:
    """None if the client posted something other than its context."""
    envelope = _fields(posted)
    message = envelope[4][0] if envelope[4] else bytes.fromhex(b"".join(envelope[1]).decode())
    for number in _TO_CONTEXT:
        if not (inner := _fields(message)[number]):
            return None
        message = inner[0]
    return [
        {name: skill[number] for name, number in _SKILL_FIELDS.items()}
        for skill in map(_fields, _fields(message)[_SKILLS])
    ]


def _serve(command: list[str]) -> None:
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.start("application/json")
            reply = _JSON_REPLIES.get(self.path.rpartition("/")[2], {})
            self.wfile.write(json.dumps(reply).encode())

        def do_POST(self) -> None:
            body = self.body()
            if self.path.endswith("/RunSSE"):
                self.start("application/connect+proto")
                self.wfile.write(len(_QUESTION).to_bytes(5) + _QUESTION)
                client.wait()
            elif self.path.endswith("/BidiAppend") and (skills := _skills(body)) is not None:
                answers.append(skills)
                client.kill()
            elif "proto" in self.headers.get("Content-Type", ""):
                self.start("application/proto")
            else:
                self.do_GET()

        def body(self) -> bytes:
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Transfer-Encoding") == "chunked":
                while size := int(self.rfile.readline(), 16):
                    data += self.rfile.read(size + 2)[:size]
                self.rfile.readline()
            return gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data

        def start(self, content_type: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()

        def log_message(self, *_: Any) -> None:
            """The client's own errors are the ones worth reading."""

    server = ThreadingHTTPServer(ADDRESS, Handler)
    client = subprocess.Popen(command, stdout=sys.stderr)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    code = client.wait()
    if not answers:
        sys.exit(f"the client ended with {code} before it sent its context")
    json.dump(answers[0], sys.stdout, default=bytes.decode)


if __name__ == "__main__":
    _serve(sys.argv[1:])
