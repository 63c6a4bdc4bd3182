"""Measures the coordinator's pages. docs/benchmarks.md has the method and the results."""

import argparse
import itertools
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus
from measuring import timed

from support.browser import start_browser
from support.farm import Farm
from support.program import TEST_MODELS, Opgrid
from support.web import copy_run, start_pages

TOOLCHAIN = "onnxruntime@1.26.0"
READERS = 50


def read(pages, routes, first, pause, done):
    """Goes from page to page on one connection. Returns how many it has read."""
    connection = pages.connect()
    done.wait(pause * first / READERS)
    for count in itertools.count():
        if done.is_set():
            return count
        connection.request("GET", routes[(first + count) % len(routes)])
        response = connection.getresponse()
        response.read()
        assert response.status == 200, response.status
        done.wait(pause)


def time_with_readers(work, pages, routes, pause):
    """Returns the seconds, and the pages that were read in each."""
    done = threading.Event()
    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read, pages, routes, n, pause, done) for n in range(READERS)]
        try:
            seconds = timed(work)[0]
        finally:
            done.set()
    return seconds, sum(reader.result() for reader in readers) / seconds


def measure_opening(pages):
    with start_browser() as browser:
        browser.get(f"{pages.url}/farm")
        for route in ("/", "/suites/corpus", "/suites/other"):
            times = []
            for _ in range(3):
                # Each time, the page must be made anew.
                times.append(timed(browser.get, f"{pages.url}{route}?{time.time()}")[0])
            print(f"{route} opens in {1000 * statistics.median(times):.0f} ms")


def measure_readers(submit, pages, run, runs):
    def work():
        # One run alone is too short to time.
        for _ in range(3):
            submit()

    routes = ["/", "/farm", "/suites/corpus", f"/runs/{run}", "/runs/last.json"]
    ratios = {2.0: [], 0.0: []}
    for _ in range(runs):
        for pause, found in ratios.items():
            alone = timed(work)[0]
            seconds, rate = time_with_readers(work, pages, routes, pause)
            found.append(seconds / alone)
            print(f"pause {pause} s: {seconds:.1f} s against {alone:.1f} s, {rate:.0f} pages/s")
    for pause, found in ratios.items():
        spread = f"{min(found):.2f} to {max(found):.2f}"
        print(f"{READERS} readers, pause {pause} s: {statistics.median(found):.2f} ({spread})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        opgrid = Opgrid(Path(scratch))
        farm = Farm(Path(scratch))
        farm.start_redis()
        try:
            pages = start_pages(farm)
            farm.start_worker("-t", TOOLCHAIN, until=f"{TOOLCHAIN} is ready")
            suite = corpus.write_suite(opgrid.folder, corpus.list_models(TEST_MODELS))
            flags = ("--suite", suite, "-t", TOOLCHAIN, "--server", farm.address, "--no-cache")
            run = opgrid.submit(*flags, "--no-reduce").report["run"]
            copy_run(farm, run, 4999)
            measure_opening(pages)
            measure_readers(lambda: opgrid.run("submit", *flags, "--no-reduce"), pages, run, runs)
        finally:
            farm.stop()


if __name__ == "__main__":
    main()
