"""Certificates and tokens, made as the manual tells an operator to."""

import secrets
import subprocess
import sys
from pathlib import Path

ROLES = ("read", "submit", "worker", "admin")


def make_certificate(folder, name="farm", names="IP:127.0.0.1", dates=("-days", "2")):
    """It signs itself, so it is its own CA. Returns its file and the key's."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = [Path(sys.executable).with_name("openssl"), "req", "-x509", "-noenc", *dates]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}"]
    command += ["-addext", f"subjectAltName={names}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


class Credentials:
    """A certificate, and a token for each role."""

    def __init__(self, folder):
        self.folder = folder
        self.ca, self.key = make_certificate(folder)
        self.tokens = {role: secrets.token_hex(32) for role in ROLES}
        self.tokens_file = folder / "tokens"
        self.tokens_file.write_text("".join(f"{role} {t}\n" for role, t in self.tokens.items()))
        for role, token in self.tokens.items():
            (folder / f"{role}.token").write_text(token + "\n")

    def coordinator_flags(self):
        return ("--tokens", self.tokens_file, "--tls-cert", self.ca, "--tls-key", self.key)

    def client_flags(self, role):
        return ("--token-file", self.folder / f"{role}.token", "--tls-ca", self.ca)
