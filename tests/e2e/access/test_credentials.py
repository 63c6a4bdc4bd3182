"""TLS, tokens and passwords, as operators set them up and get them wrong."""

import json
import os
import re
import secrets
import time
import urllib.request

import pytest

from support.credentials import make_certificate
from support.farm import free_port
from support.redis_client import Redis
from support.tools import wait_until, write_chain, write_command

# Listening there needs nothing but loopback, and opgrid does not know it for a loopback address.
NOT_KNOWN_AS_LOOPBACK = "[::ffff:127.0.0.1]"


def replace(file, text):
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def test_a_run_passes_through_a_secure_farm_and_leaks_nothing(
    opgrid, secure_farm, credentials, monkeypatch
):
    tool = write_command(opgrid.folder, 'env > "$HERE/environment"')
    monkeypatch.setitem(os.environ, "OPGRID_TOKEN", credentials.tokens["worker"])
    secure_farm.start_worker("-t", tool, "--tls-ca", credentials.ca)
    server = ("--server", secure_farm.address)
    submit = ("submit", write_chain(opgrid.folder), "-t", "tool@1", *server)

    refused = opgrid.run(*submit, *credentials.client_flags("read"), status=2)
    assert "the role 'read' may not" in refused.stderr
    opgrid.run(*submit, *credentials.client_flags("submit"), status=0)
    opgrid.environment["OPGRID_TOKEN_FILE"] = str(opgrid.folder / "read.token")
    opgrid.environment["OPGRID_TLS_CA"] = str(credentials.ca)
    assert json.loads(opgrid.run("report", "last", *server, "--json", "-", status=0).stdout)[
        "cases"
    ]

    written = [opgrid.folder / "environment", *secure_farm.folder.rglob("*")]
    everything = b"".join(file.read_bytes() for file in written if file.is_file())
    assert b"OPGRID_HOME=" in everything
    assert b"refused FindMissing" in everything
    assert not any(token.encode() in everything for token in credentials.tokens.values())


def test_each_mistake_ends_a_command_and_a_worker_with_its_cause(opgrid, secure_farm, credentials):
    stranger, _ = make_certificate(opgrid.folder, "stranger")
    (opgrid.folder / "wrong.token").write_text(secrets.token_hex(32))
    here = ("--server", secure_farm.address)
    by_name = ("--server", secure_farm.address.replace("127.0.0.1", "localhost"))
    token, ca = ("--token-file", "admin.token"), ("--tls-ca", credentials.ca)
    mistakes = {
        "a token is needed": (*here, *ca),
        "the token is not known": (*here, *ca, "--token-file", "wrong.token"),
        "needs TLS": (*here, *token),
        "name its CA with --tls-ca": (*here, *token, "--tls-ca", stranger),
        "another host name": (*by_name, *token, *ca),
        "holds no certificate": (*here, *token, "--tls-ca", credentials.key),
        "absent.token": (*here, *ca, "--token-file", "absent.token"),
        "tokens:2: the file must hold one token": (*here, *ca, "--token-file", "tokens"),
    }
    tool = write_command(opgrid.folder, "true")
    for cause, flags in mistakes.items():
        for command in (("runs",), ("worker", "-t", tool)):
            said = opgrid.run(*command, *flags, status=2, timeout=60).stderr
            assert cause in said
            assert "ssl_transport" not in said
            assert credentials.tokens["admin"] not in said


def test_a_token_leaves_the_machine_in_the_clear_only_if_asked(opgrid, farm, credentials):
    farm.start_coordinator("--tokens", credentials.tokens_file)
    opgrid.environment["OPGRID_TOKEN"] = credentials.tokens["read"]
    opgrid.run("runs", "--server", farm.address, status=0)

    afar = farm.address.replace("127.0.0.1", NOT_KNOWN_AS_LOOPBACK)
    assert "has no TLS" in opgrid.run("runs", "--server", afar, status=2).stderr
    opgrid.run("runs", "--server", afar, "--insecure", status=0)


def test_another_address_needs_both_tls_and_tokens(opgrid, farm, credentials):
    farm.address = farm.address.replace("127.0.0.1", NOT_KNOWN_AS_LOOPBACK)
    flags = credentials.coordinator_flags()
    for given, lacking in (
        ((), "--tls-cert, --tls-key and --tokens"),
        (flags[:2], "--tls-cert and"),
        (flags[2:], "--tokens,"),
    ):
        done = opgrid.run("coordinator", "--listen", farm.address, *given, status=2)
        assert f"give {lacking}" in done.stderr
    for enough in (flags, ("--insecure",)):
        coordinator = farm.start_coordinator(*enough)
        coordinator.terminate()
        assert coordinator.wait(60) == 0


def test_a_key_must_belong_to_its_certificate(opgrid, credentials):
    _, key = make_certificate(opgrid.folder, "stranger")
    done = opgrid.run("coordinator", "--tls-cert", credentials.ca, "--tls-key", key, status=2)
    assert "is not the key of" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_token_files_may_come_from_windows(opgrid, farm, credentials, encoding):
    token = credentials.tokens["read"]
    credentials.tokens_file.write_bytes(f"# für CI\r\n\r\nRead\t{token}  # é\r\n".encode(encoding))
    (opgrid.folder / "read.token").write_bytes(f"{token} \r\n\r\n".encode(encoding))
    farm.start_coordinator(*credentials.coordinator_flags())
    opgrid.run("runs", "--server", farm.address, *credentials.client_flags("read"), status=0)


def test_tokens_may_come_from_the_environment(opgrid, farm, credentials, monkeypatch):
    tokens = credentials.tokens
    monkeypatch.setitem(
        os.environ, "OPGRID_TOKENS", f"read:{tokens['read']}, admin:{tokens['admin']}"
    )
    farm.start_coordinator()
    for role, status in (("read", 2), ("admin", 0), ("submit", 2)):
        opgrid.environment["OPGRID_TOKEN"] = tokens[role]
        opgrid.run("gc", "--server", farm.address, status=status)


def test_tokens_and_the_certificate_change_without_a_restart(opgrid, secure_farm, credentials):
    server = ("--server", secure_farm.address)
    tool = write_command(opgrid.folder, "true")
    worker = secure_farm.start_worker("-t", tool, *credentials.client_flags("worker"))
    log = secure_farm.folder / "coordinator" / "log"

    def is_accepted(token):
        opgrid.environment["OPGRID_TOKEN"] = token
        return "not known" not in opgrid.run("runs", *server, "--tls-ca", credentials.ca).stderr

    old, new = credentials.tokens["worker"], secrets.token_hex(32)
    both = credentials.tokens_file.read_text() + f"worker {new}\n"
    replace(credentials.tokens_file, both)
    wait_until(lambda: is_accepted(new))
    replace(opgrid.folder / "worker.token", new)
    # A mistake locks nobody out.
    replace(credentials.tokens_file, f"{new} worker\n")
    wait_until(lambda: is_accepted(old) and "tokens:1: the first word" in log.read_text())
    replace(credentials.tokens_file, both.replace(f"worker {old}\n", ""))
    wait_until(lambda: not is_accepted(old))

    make_certificate(opgrid.folder)
    submitter = (*server, *credentials.client_flags("submit"))
    wait_until(lambda: opgrid.run("runs", *submitter).returncode == 0)
    opgrid.run("submit", write_chain(opgrid.folder), "-t", "tool@1", *submitter, status=0)
    assert worker.poll() is None
    assert new not in log.read_text()


def test_the_local_farm_ignores_what_is_meant_for_another(opgrid):
    for name in ("TOKEN", "TOKEN_FILE", "TLS_CA", "TOKENS", "REDIS_PASSWORD"):
        opgrid.environment[f"OPGRID_{name}"] = "for another farm"
    opgrid.submit(write_chain(opgrid.folder), "-t", write_command(opgrid.folder, "true"), status=0)


def test_redis_takes_a_user_and_a_password_that_is_never_shown(opgrid, farm, monkeypatch):
    password = "s3cret/#@:word"
    redis = Redis(farm.redis_port)
    redis("ACL", "SETUSER", "grid", "on", f">{password}", "~opgrid:*", "&opgrid:*", "+@all")
    redis("ACL", "SETUSER", "default", "off")
    (opgrid.folder / "password").write_text(password + "\r\n")
    host = f"127.0.0.1:{farm.redis_port}"

    for mistake in (
        f"redis://grid:s3cret@{host}",
        f"redis://grid:{password}@{host}",
        f"redis://grid:1/s3cret@{host}",
    ):
        done = opgrid.run("coordinator", "--listen", farm.address, "--redis", mistake)
        assert done.returncode != 0
        assert "s3cret" not in done.stderr

    def serves(url, *flags):
        coordinator = farm.start_coordinator(*flags, redis=url)
        opgrid.run("runs", "--server", farm.address, status=0)
        coordinator.terminate()
        coordinator.wait(60)
        assert "s3cret" not in (farm.folder / "coordinator" / "log").read_text()

    serves(f"redis://grid:s3cret%2F%23%40%3Aword@{host}")
    serves(f"redis://grid@{host}", "--redis-password-file", opgrid.folder / "password")
    monkeypatch.setitem(os.environ, "OPGRID_REDIS_PASSWORD", password)
    serves(f"redis://grid@{host}")


def test_a_certificate_must_have_begun(opgrid):
    dates = ("-not_before", "20990101000000Z", "-not_after", "20991231000000Z")
    certificate, key = make_certificate(opgrid.folder, dates=dates)
    done = opgrid.run("coordinator", "--tls-cert", certificate, "--tls-key", key, status=2)
    assert "is not valid yet, until 2099-01-01" in done.stderr


@pytest.mark.parametrize("days", [20, 40])
def test_the_end_of_a_certificate_is_announced(opgrid, farm, days):
    certificate, key = make_certificate(opgrid.folder, dates=("-days", str(days)))
    metrics = f"127.0.0.1:{free_port()}"
    farm.start_coordinator("--tls-cert", certificate, "--tls-key", key, "--metrics", metrics)
    page = urllib.request.urlopen(f"http://{metrics}/metrics").read().decode()
    expiry = re.search(r"^opgrid_certificate_expiry_timestamp_seconds (.*)", page, re.MULTILINE)
    assert float(expiry[1]) == pytest.approx(time.time() + days * 86_400, abs=3600)
    log = (farm.folder / "coordinator/log").read_text()
    assert ("certificate expires on" in log) == (days < 30)
