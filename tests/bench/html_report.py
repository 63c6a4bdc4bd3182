"""Measures a large HTML report in Chromium. docs/benchmarks.md has the command and the results.

The results are made up, and `opgrid report` gets them from a stand-in coordinator.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from support.browser import start_browser
from support.program import Opgrid
from support.staged import StagedRun, result

# Each script gives the milliseconds until the frame after its work has been drawn.
DRAWN = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)));"
TYPE = "field = document.querySelector('#{}'); field.value = '{}';"
TYPE += "field.dispatchEvent(new Event('input')); field.dispatchEvent(new Event('change'));"
CLICK = "document.querySelector('{}').click();"
ACTIONS = {
    "Search, first letter": TYPE.format("search", "o"),
    "Search, two words": TYPE.format("search", "op1 kernel"),
    "Clear the search": TYPE.format("search", ""),
    "Show regressions": CLICK.format("#show [value=regressions]"),
    "Show all": CLICK.format("#show button"),
    "Choose a verdict": TYPE.format("verdict", "unsupported"),
    "Unfold an operator": CLICK.format(".label"),
    "Open a cell": CLICK.format(".cell:last-child"),
    "Scroll": "document.querySelector('#matrix').scrollTop += 3000;",
    "Show the models": CLICK.format("#views [value=models]"),
}


def make_failure(chance, run, number):
    log = run.add_log(f"case {number}\n".encode() + b"a line of the tool's output\n" * 100)
    if chance.random() < 0.7:
        message = f"no kernel for layer {number} with these attributes, in function 'parse'"
        return result("unsupported", message=message, log=log)
    values = {"expected": chance.random(), "actual": chance.random(), "allowed": 1e-3, "wrong": 9}
    stretches = [{"element": 64 * at, "error": chance.random(), **values} for at in range(64)]
    axes = [{"step": 2, "wrong": [18] * 32}] * 2
    profile = {"expected_shape": [64, 64], "step": 64, "stretches": stretches, "axes": axes}
    return result("mismatch", message=f"576 values of case {number} are wrong", profile=profile)


def make_run(cases, toolchains):
    """A fifth of the cases fail, each over a range of versions and with a message of its own."""
    chance = random.Random(1)
    run = StagedRun([f"tool@1.{version}" for version in range(toolchains)])
    whole = ["unsupported"] * toolchains
    models = [run.add_model(f"model{number}.onnx", whole) for number in range(200)]
    for number in range(cases):
        results = ["pass"] * toolchains
        if chance.random() < 0.2:
            first, end = sorted(chance.sample(range(toolchains + 1), 2))
            results[first:end] = [make_failure(chance, run, number)] * (end - first)
        traits = {f"attribute {at}": str(chance.randrange(4)) for at in range(12)}
        traits["input 0 shape"] = str([chance.randrange(1, 200) for _ in range(4)])
        node = f"/backbone/stage{number % 7}/block{number}/node"
        run.add_case(chance.choice(models), f"Op{chance.randrange(120)}", results, traits, node)
    return run


def write_page(folder, run):
    with run.serve() as address:
        start = time.perf_counter()
        Opgrid(folder).run("report", "last", "--server", address, "--html", "page.html", status=1)
        seconds = time.perf_counter() - start
    page = folder / "page.html"
    print(f"`opgrid report` took {seconds:.1f} s to write {page.stat().st_size / 2**20:.1f} MiB.\n")
    return page


def processor_time(browser):
    """Of the page's main thread, in milliseconds. Other work on the machine barely changes it."""
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")


def measure(page):
    """Each step's wall and processor time, in a browser that has compiled and cached nothing."""
    with start_browser() as browser:
        browser.get("about:blank")
        browser.execute_cdp_cmd("Performance.enable", {})
        browser.get(page.as_uri())
        wall = browser.execute_async_script(f"const start = 0; {DRAWN}")
        costs = {"Open": (wall, processor_time(browser))}
        for name, action in ACTIONS.items():
            before = processor_time(browser)
            wall = browser.execute_async_script(
                f"const start = performance.now(); {action} {DRAWN}"
            )
            costs[name] = (wall, processor_time(browser) - before)
        assert not browser.get_log("browser")
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=25_000)
    parser.add_argument("--toolchains", type=int, default=10)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the page in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        page = write_page(folder, make_run(options.cases, options.toolchains))
        runs = [measure(page) for _ in range(options.runs)]
    print("| Step | Wall | Processor |\n|---|---|---|")
    for name in runs[0]:
        wall, processor = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        print(f"| {name} | {wall:.0f} ms | {processor:.0f} ms |")


if __name__ == "__main__":
    main()
