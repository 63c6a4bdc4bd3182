"""The pages follow the API's rules, and their own limits."""

import base64
import contextlib
import re
import shutil
import socket
import ssl
from urllib.parse import quote

import pytest

from support.credentials import Credentials, make_certificate
from support.farm import free_port
from support.remote import detach
from support.tools import wait_until, write_chain, write_command
from support.web import copy_run, start_pages


def routes(run, suite="s", model="chain.onnx"):
    log = f"/runs/{run}/log?model={quote(model)}&toolchain=tool%401"
    others = (f"/suites/{quote(suite, safe='')}", "/compare", f"/compare?old={run}&new={run}")
    return ("/", "/farm", f"/runs/{run}", f"/runs/{run}.json", f"/runs/{run}?partial", log, *others)


def test_every_route_needs_a_token_that_may_read(opgrid, farm, tmp_path):
    credentials = Credentials(tmp_path)
    tokens = credentials.tokens
    pages = start_pages(farm, credentials=credentials)
    farm.start_worker("-t", write_command(tmp_path, "true"), *credentials.client_flags("worker"))
    write_chain(tmp_path)
    (tmp_path / "s.yaml").write_text("name: s\nmodels: [chain.onnx]\ntoolchains: [tool@1]\n")
    flags = ("--server", farm.address, *credentials.client_flags("submit"))
    run = opgrid.submit("--suite", "s.yaml", *flags, status=0).report["run"]

    for route in routes(run):
        # These come first, so that the refusals are of pages that are in the cache.
        for role in ("read", "submit", "admin"):
            assert pages.get(route, tokens[role]).status == 200, route
        basic = base64.b64encode(f"anyone:{tokens['read']}".encode()).decode()
        assert pages.get(route, Authorization=f"Basic {basic}").status == 200
        in_address = f"{route}{'&' if '?' in route else '?'}token={tokens['read']}"
        for refusal in (
            pages.get(route),
            pages.get(route, "0" * 64),
            pages.get(route, tokens["worker"]),
            pages.get(route, Authorization="Basic !"),
            pages.get(in_address),
        ):
            assert refusal.status == 401, route
            assert refusal.headers["WWW-Authenticate"].startswith("Basic")
            assert run not in refusal.text
    assert pages.get("/runs/nothing").status == 401
    log = (farm.folder / "coordinator/log").read_text()
    assert not any(token in log for token in (*tokens.values(), "0" * 64))
    assert b"Use https://" in pages.send(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")


def test_a_new_certificate_and_its_names_count_without_a_restart(farm, tmp_path):
    credentials = Credentials(tmp_path)
    pages = start_pages(farm, credentials=credentials)
    token = credentials.tokens["read"]
    assert pages.get("/", token, Host="farm.example").status == 421
    certificate, key = make_certificate(tmp_path, "next", "IP:127.0.0.1,DNS:farm.example")
    shutil.copy(key, credentials.key)
    shutil.copy(certificate, credentials.ca)

    def is_served():
        with contextlib.suppress(ssl.SSLCertVerificationError):
            return pages.get("/", token, Host="farm.example").status == 200

    wait_until(is_served)


@pytest.mark.parametrize("command", [("coordinator", "--web"), ("web", "--listen")])
def test_an_open_address_is_refused_without_tls_and_tokens(opgrid, command):
    done = opgrid.run(*command, f"0.0.0.0:{free_port()}", status=2)
    assert "--tls-cert, --tls-key and --tokens" in done.stderr


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--web", "7480"], "HOST:PORT"),
        (["--web", "127.0.0.1:70000"], "HOST:PORT"),
        (["--web", "127.0.0.1:0", "--web-url", "farm:7480"], "begins with https://"),
        (["--web", "127.0.0.1:0", "--web-url", "https://farm/opgrid"], "at the root"),
        (["--web-url", "https://farm"], "--web"),
    ],
)
def test_a_wrong_flag_is_named(opgrid, flags, complaint):
    assert complaint in opgrid.run("coordinator", *flags, status=2).stderr


def test_only_its_own_host_names_are_answered(opgrid, farm):
    pages = start_pages(farm, "--web-url", "https://Farm.Example/")
    for host in ("farm.example", "FARM.example:443", "localhost:9", "[::1]", "10.0.0.7:80"):
        assert pages.get("/", Host=host).status == 200, host
    for host in ("other.example", "127.0.0.1.other.example", "localhost.other.example", ""):
        assert pages.get("/", Host=host).status == 421, host
    for headers in (b"", b"Host: localhost\r\nHost: other.example\r\n"):
        assert b" 400 " in pages.send(b"GET / HTTP/1.0\r\n" + headers + b"\r\n")
    run = detach(opgrid, farm)
    done = opgrid.run("report", run, "--server", farm.address, "--json", "-", status=3)
    assert f'"https://farm.example/runs/{run}"' in done.stdout


def test_the_pages_only_read(team):
    for route in routes(team.good.report["run"], team.suite, team.model):
        whole, head = (team.pages.get(route, method=method) for method in ("GET", "HEAD"))
        assert (whole.status, head.status, head.text) == (200, 200, "")
        assert whole.headers["X-Content-Type-Options"] == "nosniff"
        assert team.pages.get(route, method="POST").status == 405


@pytest.mark.parametrize(
    ("route", "status", "words"),
    [
        ("/runs/%3Cscript%3E", 404, "there is no run '&lt;script&gt;'"),
        ("/runs/a:columns.json", 404, "there is no run"),
        ("/runs/%FF%00", 404, "there is no run"),
        ("/suites/other", 404, "no run of the suite 'other'"),
        ("/suites//", 404, "no run of the suite"),
        ("/?before=gone", 404, "there is no run 'gone'"),
        ("/../../etc/passwd", 404, "no page"),
        ("/runs/last/log", 400, "needs 'toolchain'"),
        ("/runs/last/log?case=0&toolchain=tool@1", 404, "has no result"),
        ("/compare?old=last&new=gone", 404, "there is no run 'gone'"),
        ("/compare?old=%22%3E%3Cb%3E", 200, 'value="&quot;&gt;&lt;b&gt;"'),
        ("/%zz", 400, "not a valid address"),
    ],
)
def test_a_wrong_address_gets_its_reason(team, route, status, words):
    response = team.pages.get(route)
    assert (response.status, words in response.text) == (status, True), response.text[-400:]


def test_a_long_request_is_refused(team):
    assert team.pages.get("/", Cookie="x" * 16_400).status == 431


def test_a_run_that_judged_nothing_is_no_baseline(opgrid, farm):
    pages = start_pages(farm, "--patience", "100ms")
    run = detach(opgrid, farm)
    opgrid.run("report", run, "--wait", "--server", farm.address, status=3)
    assert "judged nothing" in pages.get(f"/compare?old={run}&new={run}").text
    assert "incomplete" in pages.get("/").text


def test_readers_that_never_finish_hold_up_no_run_and_are_dropped(opgrid, farm):
    pages = start_pages(farm)
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    with contextlib.ExitStack() as stack:
        readers = [
            stack.enter_context(socket.create_connection(pages.address, 60)) for _ in range(530)
        ]
        readers[0].sendall(b"GET / HTTP/1.1\r\n")
        arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address)
        opgrid.submit(*arguments, status=0)
        assert all(reader.recv(1) == b"" for reader in readers)
    assert pages.get("/").status == 200


def test_the_pages_say_that_redis_is_away_and_come_back(farm):
    pages = start_pages(farm)
    farm.redis.terminate()
    farm.redis.wait()
    assert pages.get("/").status == 503
    farm.start_redis()
    wait_until(lambda: pages.get("/").status == 200)


def test_older_runs_and_nights_are_on_further_pages(opgrid, farm):
    pages = start_pages(farm)
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    write_chain(opgrid.folder)
    (opgrid.folder / "s.yaml").write_text("name: s\nmodels: [chain.onnx]\ntoolchains: [tool@1]\n")
    run = opgrid.submit("--suite", "s.yaml", "--server", farm.address, status=0).report["run"]
    runs = [run, *copy_run(farm, run, 230)][::-1]

    for route, size in (("/", 100), ("/suites/s", 14)):
        seen = []
        while route:
            text = pages.get(route).text
            listed = re.findall(r"<code>(\w{12})</code>", text)
            assert len(listed) == min(size, len(runs) - len(seen))
            seen += listed
            route = "".join(re.findall(r'href="([^"]*)">Older', text))
        assert seen == runs
