"""deploy/make-secrets, with a real coordinator."""

import stat

from support.deployment import run
from support.program import ROOT
from support.tools import wait_until

MAKE = ROOT / "deploy/make-secrets"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_a_second_run_only_renews_the_certificate_for_the_last_names(tmp_path):
    run(MAKE, tmp_path, "other.example.com")
    run(MAKE, tmp_path, "farm.example.com", "192.0.2.7", "2001:db8::7")
    before = contents(tmp_path)
    run(MAKE, tmp_path)

    changed = [name for name, data in contents(tmp_path).items() if before[name] != data]
    assert changed == ["coordinator/farm.crt"]
    verify = ("openssl", "verify", "-x509_strict", "-CAfile", "client/ca.crt")
    for check, name, status in [
        ("-verify_hostname", "farm.example.com", 0),
        ("-verify_ip", "192.0.2.7", 0),
        ("-verify_ip", "2001:db8::7", 0),
        ("-verify_hostname", "other.example.com", 2),
    ]:
        run(*verify, check, name, "coordinator/farm.crt", cwd=tmp_path, status=status)


def test_they_are_private_and_differ_between_farms(tmp_path):
    for farm in "ab":
        run(MAKE, tmp_path / farm)
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o700
    first, second = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert [name for name, data in first.items() if data in second.values()] == ["authority/names"]


def test_a_token_can_be_added_and_withdrawn(farm, opgrid):
    folder = opgrid.folder / "secrets"
    token = folder / "client/read.guest.token"
    run(MAKE, folder)
    token.write_text("a-token-for-a-guest\n")
    run(MAKE, folder)
    own = folder / "coordinator"
    farm.start_coordinator(
        "--tokens", own / "tokens", "--tls-cert", own / "farm.crt", "--tls-key", own / "farm.key"
    )
    flags = ("--server", farm.address, "--tls-ca", folder / "client/ca.crt", "--token-file")
    opgrid.run("runs", *flags, token, status=0)

    withdrawn = token.rename(opgrid.folder / "withdrawn")
    run(MAKE, folder)
    wait_until(lambda: opgrid.run("runs", *flags, withdrawn).returncode == 2)


def test_a_bad_name_is_refused_before_anything_is_made(tmp_path):
    assert "neither a host name" in run(MAKE, tmp_path / "new", "farm:7450", status=2).stderr
    assert not (tmp_path / "new").exists()
