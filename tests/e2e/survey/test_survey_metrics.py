"""A real survey, in a real coordinator's metrics and on the coverage dashboard."""

import collections
import json
import re
import signal

from support.metrics import dashboard_queries, scrape, start_coordinator
from support.prometheus import Prometheus, fetch, promtool
from support.tools import wait_until

TOOLCHAIN = "opencv@4.13.0"


def by_labels(coordinator, name, *labels):
    def key(line):
        return tuple(re.search(f'{label}="([^"]*)"', line)[1] for label in labels)

    return {key(line): float(line.split()[-1]) for line in scrape(coordinator, name + "{")}


def test_the_gauges_follow_whole_surveys_only_and_outlast_a_restart(farm, opgrid, tmp_path):
    coordinator = start_coordinator(farm)
    worker = farm.start_worker("-t", TOOLCHAIN, "-t", "opencv@4.6.0", until="(?s)ready.*ready")
    server = ("--server", farm.address)
    whole = json.loads(opgrid.run("survey", "-t", TOOLCHAIN, *server, "--json", "-").stdout)
    gauges = wait_until(lambda: scrape(coordinator, "opgrid_survey"))

    totals = whole["survey"]["totals"][TOOLCHAIN]
    for name, label in (("operators", "state"), ("causes", "verdict")):
        found = by_labels(coordinator, f"opgrid_survey_{name}", "toolchain", label)
        assert found == {(TOOLCHAIN, key): number for key, number in totals[name].items()}
    assert sum(totals["operators"].values()) == whole["survey"]["operators"] > 190
    assert by_labels(coordinator, "opgrid_survey_cases") == {(): len(whole["cases"])}
    # No operator or pattern has to share the label "(other)".
    assert by_labels(coordinator, "opgrid_coverage_cases", "operator", "verdict") == (
        collections.Counter(
            (case["op"], case["results"][TOOLCHAIN]["verdict"]) for case in whole["cases"]
        )
    )

    with Prometheus(tmp_path / "prometheus", [coordinator.metrics]) as prometheus:
        wait_until(lambda: prometheus.query("opgrid_survey_cases"))
        queries = [query for query in dashboard_queries() if "opgrid_survey" in query]
        assert queries
        for query in queries:
            numbers = [number for _, number in prometheus.query(query)]
            assert any(number >= 0 for number in numbers), f"no data from {query}"
    promtool("check", "metrics", text=fetch(f"http://{coordinator.metrics}/metrics"))

    opgrid.run("survey", "-t", TOOLCHAIN, "-t", "opencv@4.6.0", "--ops", "Sign", *server)
    wait_until(lambda: "opencv@4.6.0" in "".join(scrape(coordinator, "opgrid_coverage_cases")))
    assert scrape(coordinator, "opgrid_survey") == gauges

    # In a cancelled survey, the cache answers for Sign, and the other operators stay untested.
    worker.send_signal(signal.SIGSTOP)
    try:
        run = opgrid.run("survey", "-t", "opencv@4.6.0", *server, "--detach").stdout.strip()
        wait_until(
            lambda: any(by_labels(coordinator, "opgrid_queue_jobs", "toolchain", "state").values())
        )
        opgrid.run("cancel", run, *server, status=0)
    finally:
        worker.send_signal(signal.SIGCONT)
    wait_until(
        lambda: (
            'verdict="error"'
            in "".join(scrape(coordinator, 'opgrid_coverage_cases{operator="Abs"'))
        )
    )
    assert scrape(coordinator, "opgrid_survey") == gauges

    coverage = scrape(coordinator, "opgrid_coverage")
    worker.terminate()
    worker.wait(60)
    coordinator.kill()
    coordinator = start_coordinator(farm)
    assert wait_until(lambda: scrape(coordinator, "opgrid_survey")) == gauges
    assert scrape(coordinator, "opgrid_coverage") == coverage
