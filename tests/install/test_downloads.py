"""Downloads over https and through proxies, with retries, encodings and `.netrc`."""

import gzip
import select
import socket
import ssl
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from hashlib import sha256
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler

import pytest
import trustme

from skillctl.errors import SkillctlError
from skillctl.web.download import download
from tests.helpers import read_tree, skill_text, write_tree
from tests.install.support import lock, serving, statuses
from tests.web_server import Reply, publish, redirect, tarred, web_server, zipped

PDF = {"SKILL.md": skill_text("pdf").encode()}
FAR = "https://skills.test"
"""Only the proxies below know this host."""


def fetch(url, seconds=60):
    return download(url, most_bytes=1 << 20, seconds=seconds).data


def failure(url, seconds=60):
    with pytest.raises(SkillctlError) as caught:
        fetch(url, seconds)
    return caught.value


def in_turn(*pages):
    ahead = iter(pages)
    return lambda _: next(ahead)


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "no such host")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate from a CA that this machine trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "skills.test").configure_cert(context)
    return context


@pytest.fixture
def secure(tls):
    with web_server(tls) as server:
        server.pages["/a.zip"] = zipped(PDF)
        yield server


def relay(client, server):
    with socket.create_connection(server.server_address) as far, suppress(OSError):
        while ready := select.select([client, far], [], [], 30)[0]:
            if not (data := ready[0].recv(1 << 16)):
                return
            (far if ready[0] is client else client).sendall(data)


def proxy_to(server, asked, *, tls=None, status=200):
    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append((self.path, self.headers.get("Proxy-Authorization")))
            self.send_response(status)
            self.end_headers()
            if status == 200:
                relay(self.connection, server)

        def log_message(self, *_):
            pass

    return serving(Handler, tls)


def test_a_companys_own_ca_is_trusted_once_the_machine_has_it(cli, secure, monkeypatch):
    assert statuses(cli("add", f"{secure.url}/a.zip", "--json")) == {"pdf": "installed"}
    monkeypatch.delenv("SSL_CERT_FILE")
    error = failure(f"{secure.url}/a.zip")
    assert "certificate is not trusted" in error.message
    assert "trust store" in error.hint


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "ALL_PROXY"])
def test_through_a_proxy(cli, secure, tls, monkeypatch, variable, scheme):
    with proxy_to(secure, asked := [], tls=tls if scheme == "https" else None) as proxy:
        monkeypatch.setenv(variable, proxy.url.replace("//", "//login:secret@"))
        assert statuses(cli("add", f"{FAR}/a.zip", "--json")) == {"pdf": "installed"}
    assert asked == [("skills.test:443", "Basic bG9naW46c2VjcmV0")]
    assert secure.asked == [("/a.zip", None)]


def test_through_a_socks_proxy(secure, monkeypatch):
    class Handler(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\x05\x00")
            self.rfile.read(self.rfile.read(5)[4] + 2)
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            relay(self.connection, secure)

    with serving(Handler) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http:", "socks5h:"))
        assert fetch(f"{FAR}/a.zip") == zipped(PDF)


def test_no_proxy_and_this_machine_are_reached_directly(secure, monkeypatch):
    with proxy_to(secure, asked := []) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert fetch(f"{secure.url}/a.zip") == zipped(PDF)
        monkeypatch.setenv("NO_PROXY", "other.test, skills.test")
        assert "no such host" in failure(f"{FAR}/a.zip").message
    assert asked == []


def test_a_bad_proxy_is_named_without_its_password(secure, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://login:secret@127.0.0.1")
    errors = [failure(f"{FAR}/a.zip")]
    with proxy_to(secure, [], status=407) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//login:secret@"))
        errors.append(failure(f"{FAR}/a.zip"))
    assert "407" in errors[1].message
    assert all("PROXY" in error.hint and "secret" not in error.message for error in errors)


def test_another_machine_cannot_redirect_to_this_one(secure, site, monkeypatch):
    secure.pages["/a.zip"] = redirect(f"{site.url}/a.zip")
    with proxy_to(secure, []) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert "not followed" in failure(f"{FAR}/a.zip").message
    assert site.asked == []


@pytest.mark.parametrize(
    ("first", "pause"),
    [
        (Reply(429, {"Retry-After": 7}), 7),
        (Reply(429, {"Retry-After": "soon"}), 0.5),
        (Reply(503, {"Retry-After": formatdate(0, usegmt=True)}), 0.5),
        (Reply(200, {"Content-Length": 999}, b"cut"), 0.5),
        (None, 0.5),
    ],
)
def test_a_failure_that_passes_is_retried(site, pauses, first, pause):
    site.pages["/a"] = in_turn(first, "whole")
    assert fetch(f"{site.url}/a") == b"whole"
    assert pauses == [pause]


@pytest.mark.parametrize(
    ("page", "requests"),
    [
        (Reply(429), 3),
        (Reply(429, {"Retry-After": 3600}), 1),
        (Reply(429, {"Retry-After": formatdate(1 << 32, usegmt=True)}), 1),
        (Reply(404), 1),
    ],
)
def test_retries_are_few_and_short(site, pauses, page, requests):
    site.pages["/a"] = page
    assert str(page.status) in failure(f"{site.url}/a").message
    assert len(site.asked) == requests


def gzipped(data):
    return Reply(200, {"Content-Encoding": "gzip"}, gzip.compress(data))


def test_a_gzip_encoded_reply_is_decoded(cli, home, site):
    publish(site, {"pdf": skill_text("pdf")})
    site.pages["/files/pdf"] = gzipped(PDF["SKILL.md"])
    assert cli("add", f"{site.url}/.well-known/agent-skills/index.json").code == 0
    assert read_tree(home / ".agents/skills/pdf") == PDF


@pytest.mark.parametrize("twice", [True, False])
def test_a_tar_keeps_its_own_compression(cli, home, site, twice):
    data = tarred(PDF)
    site.pages["/a.tgz"] = gzipped(data) if twice else Reply(200, gzipped(b"").headers, data)
    assert cli("add", f"{site.url}/a.tgz").code == 0
    assert lock(home)["pdf"]["sha256"] == sha256(data).hexdigest()


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (gzipped(bytes(8 << 20)), "limit"),
        (Reply(200, {"Content-Encoding": "gzip"}, b"not gzip"), "unreachable"),
        (Reply(200, {"Content-Encoding": "gzip"}, gzip.compress(b"cut" * 99)[:-9]), "unreachable"),
        (Reply(200, {"Content-Encoding": "br"}, b"\x0b"), "bad-reply"),
    ],
)
def test_an_encoded_reply_that_cannot_be_used(site, page, code):
    site.pages["/a"] = page
    assert failure(f"{site.url}/a").code == code


def test_a_location_in_utf8(site):
    site.pages = {"/a": redirect("/café 1".encode().decode("latin-1")), "/caf%C3%A9%201": "found"}
    assert fetch(f"{site.url}/a") == b"found"


@pytest.mark.parametrize(
    ("netrc", "login"),
    [
        ("machine 127.0.0.1 login login password secret", "Basic bG9naW46c2VjcmV0"),
        ("machine other.test login a password b\ndefault login c password d", None),
        ("what is this", None),
    ],
)
def test_netrc_gives_a_login_to_the_host_that_it_names(home, site, netrc, login):
    write_tree(home, {".netrc": netrc})
    site.pages["/a"] = "found"
    assert fetch(f"{site.url}/a") == b"found"
    assert site.asked == [("/a", login)]


def test_headers_that_drip_do_not_outlast_the_timeout(site):
    gave_up, finished = threading.Event(), threading.Event()

    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(400):
            if gave_up.wait(0.02):
                return
            request.wfile.write(b"x")
        finished.set()

    site.pages["/a"] = drip
    error = failure(f"{site.url}/a", seconds=0.5)
    gave_up.set()
    assert (error.code, finished.is_set()) == ("timeout", False)
