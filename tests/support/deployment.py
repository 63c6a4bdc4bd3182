"""The programs of tests/deploy/environment.yml, and a way to run any program."""

import os
import subprocess

from support.dependencies import missing
from support.program import BUILD

TOOLS = BUILD / "deploy-env" / "bin"


def tool(name):
    return TOOLS / name if (TOOLS / name).exists() else missing(f"{name}, from tests/run,")


def run(*command, status=0, timeout=900, **options):
    # A bare machine has no openssl.
    options.setdefault("env", {**os.environ, "PATH": f"{os.environ['PATH']}:{BUILD}/test-env/bin"})
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done
