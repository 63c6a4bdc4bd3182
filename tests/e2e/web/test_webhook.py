"""A team's chat hears of each bad night, once."""

import http.server
import json
import queue
import ssl
import threading

import pytest

from support.credentials import make_certificate
from support.tools import wait_until, write_chain, write_command
from support.web import start_pages

SECRET = "/hooks/s3cret?key=k3y"
SUITE = "<!channel> `@all`"


class Chat(http.server.HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.posts = queue.Queue()
        self.status = 200

    def start(self, scheme="http"):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return f"{scheme}://127.0.0.1:{self.server_port}{SECRET}"

    def next_text(self):
        path, kind, body = self.posts.get(timeout=60)
        assert (path, kind, list(body)) == (SECRET, "application/json", ["text"])
        return body["text"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(self.server.status)
        self.end_headers()
        self.server.posts.put((self.path, self.headers["Content-Type"], body))


@pytest.fixture
def chat():
    with Chat() as server:
        yield server
        server.shutdown()


@pytest.fixture
def night(opgrid, farm):
    write_chain(opgrid.folder)
    keys = {"name": SUITE, "models": ["chain.onnx"], "toolchains": ["tool@1"]}
    (opgrid.folder / "suite.yaml").write_text(json.dumps(keys))
    flags = ("--suite", "suite.yaml", "--server", farm.address, "--no-cache", "--baseline", "last")
    return lambda status: opgrid.submit(*flags, status=status).report


def webhook_flags(folder, url):
    (folder / "webhook").write_bytes(f"\ufeff# The team's room\r\n {url} \r\n".encode())
    return ("--webhook-file", folder / "webhook")


def log_of(farm):
    return (farm.folder / "coordinator/log").read_text()


def test_only_a_night_with_regressions_is_told(opgrid, farm, chat, night):
    start_pages(farm, *webhook_flags(opgrid.folder, chat.start()))
    script = 'test ! -e "$HERE/broken" || ! grep -q Tanh "$1"'
    farm.start_worker("-t", write_command(opgrid.folder, script))
    night(0)
    (opgrid.folder / "broken").touch()
    opgrid.submit("chain.onnx", "-t", "tool@1", "--server", farm.address, "--no-cache", status=1)
    bad = night(1)
    assert chat.next_text().splitlines() == [
        f"opgrid: run {bad['run']} of `\u2039!channel\u203a '@all'` has 2 regressions.",
        "• `Tanh` (1 case) on `tool@1`: pass → unsupported",
        "• `chain.onnx` on `tool@1`: pass → unsupported",
        bad["page"],
    ]
    night(0)
    assert log_of(farm).count("told the webhook") == 1
    assert chat.posts.empty()


def test_a_notice_outlives_a_broken_chat_and_a_restart(opgrid, farm, chat, night):
    chat.status = 500
    flags = (*webhook_flags(opgrid.folder, chat.start()), "--patience", "100ms")
    coordinator = farm.start_coordinator(*flags)
    run = night(3)["run"]
    refused = chat.next_text()
    assert run in refused
    assert "is incomplete" in refused
    assert "no worker offered tool@1" in refused
    wait_until(lambda: "answered with the status 500" in log_of(farm))
    assert "s3cret" not in log_of(farm)

    coordinator.kill()
    coordinator.wait()
    chat.status = 204
    farm.start_coordinator(*flags)
    assert chat.next_text() == refused
    wait_until(lambda: "told the webhook" in log_of(farm))


@pytest.mark.parametrize(
    ("name", "is_trusted", "words"),
    [
        ("IP:127.0.0.1", True, "told the webhook"),
        ("IP:127.0.0.1", False, "certificate verify failed"),
        ("DNS:other.example", True, "certificate verify failed"),
    ],
)
def test_the_chats_certificate_is_checked(
    opgrid, farm, chat, night, monkeypatch, name, is_trusted, words
):
    certificate, key = make_certificate(opgrid.folder, names=name)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    chat.socket = context.wrap_socket(chat.socket, server_side=True)
    monkeypatch.setenv("OPGRID_WEBHOOK", chat.start("https"))
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    farm.start_coordinator("--patience", "100ms")
    night(3)
    wait_until(lambda: words in log_of(farm))


@pytest.mark.parametrize(
    "text", ["", '"https://chat/s3cret"', "chat/s3cret", "https://a/s3cret\nhttps://b/s3cret"]
)
def test_a_wrong_address_is_refused_without_being_repeated(opgrid, text):
    done = opgrid.run("coordinator", *webhook_flags(opgrid.folder, text), status=2)
    assert "one address" in done.stderr
    assert "s3cret" not in done.stderr
