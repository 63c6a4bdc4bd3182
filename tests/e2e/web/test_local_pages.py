"""`opgrid web`, and the commands that run beside it."""

import contextlib
import signal

import pytest

from support.farm import free_port
from support.remote import await_line
from support.tools import write_chain, write_command
from support.web import Pages


@contextlib.contextmanager
def serving(opgrid):
    address = f"127.0.0.1:{free_port()}"
    with opgrid.start("web", "--listen", address) as web:
        try:
            await_line(web, f"pages are at http://{address}")
            yield Pages(f"http://{address}")
        finally:
            web.send_signal(signal.SIGINT)
        assert web.wait(60) == 0


@pytest.fixture
def submit(opgrid):
    arguments = (write_chain(opgrid.folder), "-t", write_command(opgrid.folder, "true"))
    return lambda: opgrid.submit(*arguments, status=0).report


def test_it_serves_the_local_farm_and_reports_link_to_it_meanwhile(opgrid, submit, page):
    before = submit()
    with serving(opgrid) as pages:
        taken = pages.url.removeprefix("http://")
        assert "in use" in opgrid.run("web", "--listen", taken, status=3).stderr
        with serving(opgrid) as second:
            assert before["run"] in second.get("/").text
        page.browser.get(submit()["page"])
        assert page.text("h1") == "No findings, but 1 model not shown to work"
    assert "page" not in submit()


def test_it_takes_tokens_from_the_environment(opgrid):
    opgrid.environment["OPGRID_TOKENS"] = f"read:{'7' * 32}"
    with serving(opgrid) as pages:
        assert (pages.get("/").status, pages.get("/", "7" * 32).status) == (401, 200)


def test_a_command_beside_it_keeps_and_frees_what_it_would_alone(opgrid, submit):
    runs = [submit()["run"] for _ in range(2)]
    opgrid.environment["OPGRID_KEEP_RUNS"] = "0"
    with serving(opgrid):
        opgrid.environment["OPGRID_KEEP_RUNS"] = "forever"
        opgrid.run("gc", status=0)
        assert all(run in opgrid.run("runs").stdout for run in runs)
        done = opgrid.run("gc", "--keep-runs", "0", "--keep-results", "0", status=0)
        assert "Too recent" not in done.stdout
        assert runs[0] not in opgrid.run("runs").stdout
