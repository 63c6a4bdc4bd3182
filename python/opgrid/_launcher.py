"""Finds the program, and becomes it. It also runs as a script, so it imports nothing of ours."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

PACKAGE = os.path.dirname(os.path.realpath(__file__))
IS_WHEEL = os.path.isdir(os.path.join(PACKAGE, "bin"))
#: Has the examples and the manual. Outside a wheel, it is the checkout.
DATA = os.path.normpath(os.path.join(PACKAGE, "share/opgrid" if IS_WHEEL else "../.."))
PROGRAM = os.path.join(PACKAGE, "bin/opgrid") if IS_WHEEL else os.path.join(DATA, "opgrid")

PR_SET_PDEATHSIG = 1


def main() -> NoReturn:
    """The command `opgrid`."""
    if IS_WHEEL:
        # The wheel's micromamba installs toolchains, unless the machine has one.
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), f"{PACKAGE}/installer"])
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])
    except OSError as error:
        print(f"opgrid: cannot start {PROGRAM}: {error.strerror}", file=sys.stderr)
        # Status 1 would mean findings.
        sys.exit(3)


def end_with(parent: int) -> None:
    """Has Linux stop the program when the caller dies, as a notebook's kernel does on a restart."""
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
    if os.getppid() != parent:
        sys.exit(3)


if __name__ == "__main__":
    end_with(int(sys.argv.pop(1)))
    main()
