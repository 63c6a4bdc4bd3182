"""The client's side of a small run on a farm."""

import contextlib
import json

from support.tools import write_chain


def detach(opgrid, farm):
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address, "--detach")
    (run,) = opgrid.run("submit", *arguments, status=0).stdout.splitlines()
    return run


def await_report(opgrid, farm, run, status):
    arguments = (run, "--wait", "--server", farm.address, "--json", "-")
    return json.loads(opgrid.run("report", *arguments, status=status).stdout)


@contextlib.contextmanager
def start_client(opgrid, farm, *arguments):
    with opgrid.start(*arguments, "--server", farm.address) as client:
        try:
            yield client
        finally:
            client.kill()


def start_waiting(opgrid, farm, run):
    return start_client(opgrid, farm, "report", run, "--wait")


def await_line(process, words):
    """Reads its standard error up to the line that has these words."""
    lines = []
    while not lines or words not in lines[-1]:
        lines.append(process.stderr.readline())
        assert lines[-1], "".join(lines)
    return lines[-1]
