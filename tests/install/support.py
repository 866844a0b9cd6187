"""Sources, servers and faults for the tests of installing."""

import base64
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from skillctl.changes.trash import read_trash
from skillctl.cli.main import main
from skillctl.env import Env
from tests.helpers import CONFIG, git, read_tree, skill_text
from tests.needs import require

_WRITES = {"os.rename", "os.mkdir", "os.symlink", "os.remove", "os.rmdir", "os.chmod"}


def skills(*names, under="skills", **fields):
    """The files of some plain skills, for `commit` or `write_tree`."""
    return {f"{under}/{name}/SKILL.md": skill_text(name, **fields) for name in names}


def installed(base):
    folder = base / ".agents/skills"
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def lock(base):
    """The entries of a project's lock, or with the home folder, of the global one."""
    is_project = (base / ".git").exists()
    file = base / (".skillctl" if is_project else CONFIG) / "lock.json"
    return json.loads(file.read_text("utf-8"))["skills"] if file.exists() else {}


def statuses(result):
    return {skill["name"]: skill["status"] for skill in result.json["skills"]}


def trashed():
    """The files of each item in the trash, newest first."""
    return [read_tree(item.files) for item in read_trash(Env.from_process())]


def everything(root):
    """`read_tree`, and the folders too."""
    folders = {p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_dir()}
    return read_tree(root), {path for path in folders if ".git" not in path.split("/")}


def stand_in(home, prefix, folder):
    """Make git fetch URLs that start with `prefix` from a local folder."""
    git(home, "config", "--global", f"url.{folder.as_uri()}/.insteadOf", prefix)


def forge(repo, entries):
    """Commit a tree of `{name: text, entries or (mode, id)}` that git itself would refuse."""

    def store(kind, data):
        command = ["git", "hash-object", "-w", "--stdin", "--literally", "-t", kind]
        done = subprocess.run(command, cwd=repo, input=data, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def tree(entries):
        data = b""
        for name, entry in entries.items():
            if isinstance(entry, str):
                mode, id_ = "100644", store("blob", entry.encode())
            else:
                mode, id_ = entry if isinstance(entry, tuple) else ("40000", tree(entry))
            data += f"{mode} {name}\0".encode() + bytes.fromhex(id_)
        return store("tree", data)

    git(repo, "update-ref", "HEAD", git(repo, "commit-tree", "-m", "forged", tree(entries)))


def git_server(root, login=None):
    """`git http-backend` on loopback. It has a `url`, and counts `sent` bytes and `packs`."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            wanted = login and f"Basic {base64.b64encode(login.encode()).decode()}"
            if wanted and self.headers.get("Authorization") != wanted:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                self.end_headers()
                return
            path, _, query = self.path.partition("?")
            request = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            command = ["git", "http-backend"]
            done = subprocess.run(
                command, env=request, input=data, capture_output=True, check=False
            )
            head, _, body = done.stdout.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
            self.send_response(int(headers.pop("Status", "200")[:3]))
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.server.sent += len(body)
            self.server.packs += b"packfile\n" in body
            self.wfile.write(body)

        do_GET = do_POST = serve

        def log_message(self, *_):
            pass

    return serving(Handler)


@contextmanager
def serving(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.sent, server.packs = f"http://127.0.0.1:{server.server_port}", 0, 0
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def with_hook(args, hook):
    """Run a command in a forked process, calling `hook(event, args)` before each write."""
    require("fork")
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def audit(event, details):
        opens = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if event == "os.mkdir" and os.path.isdir(details[0]):
            return
        if event in _WRITES or (opens and not isinstance(details[0], int)):
            hook(event, details)

    code = 99
    try:
        sys.dont_write_bytecode = True
        sys.addaudithook(audit)
        code = main([str(arg) for arg in args])
    finally:
        os._exit(code)


def at_step(step, fault):
    """A hook that calls `fault` just before the process's write number `step`."""
    seen = []

    def hook(event, details):
        seen.append(event)
        if len(seen) == step:
            fault()

    return hook


def at_rename_to(ending, fault):
    """A hook that calls `fault` just before anything is renamed to a path with this ending."""

    def hook(event, details):
        if event == "os.rename" and str(details[1]).endswith(ending):
            fault()

    return hook


def at_rename_from(ending, fault):
    def hook(event, details):
        if event == "os.rename" and str(details[0]).endswith(ending):
            fault()

    return hook


def kill():
    os.kill(os.getpid(), signal.SIGKILL)
