"""A real Prometheus scrapes two coordinators of a live farm."""

import collections
import json
import socket

import pytest

from support.metrics import dashboard_queries, scrape, start_coordinator
from support.nights import write_version
from support.prometheus import Prometheus, fetch, promtool
from support.rpc import Api
from support.scripted_worker import ScriptedWorker, submit
from support.tools import ONLY_TANH, wait_until, write_adapter, write_chain, write_command

ONLY_NEG = 'grep -q Neg "$1" && ! grep -q Relu "$1"'
HOLD = 'while [ -e "$HERE/hold" ]; do sleep 0.05; done'
COVERAGE = "max by (toolchain, operator, verdict) (opgrid_coverage_cases)"


def coverage_of(*reports):
    verdicts = {
        (toolchain, case["op"], result["verdict"], case["id"])
        for report in reports
        for case in report["cases"]
        for toolchain, result in case["results"].items()
    }
    return collections.Counter(verdict[:3] for verdict in verdicts)


def test_prometheus_follows_a_regression_and_every_dashboard_has_data(farm, opgrid, tmp_path):
    write_chain(tmp_path)
    (tmp_path / "edge.yaml").write_text("name: edge\nmodels: [chain.onnx]\n")
    old = write_command(tmp_path, f"! {{ {ONLY_NEG}; }}", name="old")
    new = write_command(tmp_path, f"{HOLD}; ! {{ {ONLY_TANH}; }}", name="new")
    for recipe, version in ((old, "1"), (new, "2")):
        keys = json.loads(recipe.read_text())
        recipe.write_text(json.dumps({**keys, "name": "tool", "version": version}))
    first = start_coordinator(farm)
    farm.start_worker("-t", old, "-t", new, "--jobs", 1, until="(?s)is ready.*is ready")
    second = start_coordinator(farm)
    night = ("--suite", "edge.yaml", "--baseline", "last", "--no-reduce", "--server", farm.address)

    with Prometheus(tmp_path / "prometheus", [first.metrics, second.metrics]) as prometheus:

        def value(query):
            return sum(number for _, number in prometheus.query(query))

        before = opgrid.submit(*night, "-t", "tool@1").report
        (tmp_path / "hold").touch()
        run = opgrid.run("submit", *night, "-t", "tool@2", "--detach", status=0).stdout.strip()
        queue = 'max(opgrid_queue_jobs{{toolchain="tool@2", state="{}"}})'.format
        wait_until(lambda: (value(queue("waiting")), value(queue("leased"))) == (4, 1))
        wait_until(lambda: value('max(opgrid_queue_age_seconds{toolchain="tool@2"})') > 1)
        assert value('max(opgrid_runs{state="running"})') == 1

        (tmp_path / "hold").unlink()
        done = opgrid.run(
            "report", run, "--wait", "--server", farm.address, "--json", "-", status=1
        )
        after = json.loads(done.stdout)
        # The same cases again, all from the cache, add nothing to the coverage.
        opgrid.submit("chain.onnx", "-t", "tool@1", "--no-reduce", "--server", farm.address)
        wait_until(lambda: value("count(opgrid_coverage_cases)") == 2 * 8)
        assert coverage_of(before, after) == {
            (labels["toolchain"], labels["operator"], labels["verdict"]): count
            for labels, count in prometheus.query(COVERAGE)
        }
        changed = {"suite": "edge", "toolchain": "tool@2"}
        for series, op in (("opgrid_regressions", "Tanh"), ("opgrid_fixes", "Neg")):
            found = prometheus.query(f"max by (suite, toolchain, operator) ({series})")
            assert found == [({**changed, "operator": op}, 1)]
        assert value('max(opgrid_jobs_total{toolchain="tool@2", verdict="pass"})') == 4
        assert value('max(opgrid_job_duration_seconds_count{toolchain="tool@2"})') == 5
        assert value('max(opgrid_cache_hits_total{toolchain="tool@1"})') == 5
        wait_until(lambda: value('ALERTS{alertname="OpgridNewRegression"}') == 1)

        with Api(farm.address) as api:
            board = {"name": "rock", "state": "BOARD_STATE_QUARANTINED"}
            api.call("Heartbeat", worker={"id": "lab", "host": "lab", "boards": [board]})
        wait_until(lambda: value('ALERTS{alertname="OpgridQuarantinedBoard"}') == 1)
        # survey/test_survey_metrics.py runs those about surveys.
        for query in (each for each in dashboard_queries() if "opgrid_survey" not in each):
            numbers = [number for _, number in prometheus.query(query)]
            assert any(number == number for number in numbers), f"no data but NaN from {query}"

    promtool("check", "metrics", text=fetch(f"http://{first.metrics}/metrics"))


COSTS = """
extras["on_cpu"] = [OnCpu("tanh", "Tanh", "no kernel")] * ("Tanh" in op)
names = "npu_partitions memory_bytes estimated_us estimated_cycles floor_cycles".split()
extras["measures"] = {{"optimisation_level": 3, **dict.fromkeys(names, {0})}}
case.times_us = [{0}] * 5
"""


def test_prometheus_follows_a_models_error_and_cost_across_versions(farm, opgrid, tmp_path):
    recipes = []
    for version in ("1", "2"):
        (folder := tmp_path / version).mkdir()
        recipes += ["-t", write_adapter(folder, COSTS.format(f"{version}000"), version=version)]
    coordinator = start_coordinator(farm)
    farm.start_worker(*recipes, until="(?s)is ready.*is ready")
    flags = ("--only", "models", "--server", farm.address)
    opgrid.submit(write_chain(tmp_path), "-t", "tool@1", "-t", "tool@2", *flags, status=0)
    with Prometheus(tmp_path / "prometheus", [coordinator.metrics]) as prometheus:
        query = "max by (model, toolchain, level) (opgrid_model_estimated_seconds)"
        found = wait_until(lambda: prometheus.query(query))
        assert {tuple(sorted(labels.values())): number for labels, number in found} == {
            ("3", "chain.onnx", "tool@1"): 0.001,
            ("3", "chain.onnx", "tool@2"): 0.002,
        }
        for query in dashboard_queries(of_models=True):
            assert len(prometheus.query(query)) == (1 if "pages" in query else 2), query
    promtool("check", "metrics", text=fetch(f"http://{coordinator.metrics}/metrics"))


def test_models_past_the_limits_on_labels_are_left_out_and_never_added_up(farm, opgrid, tmp_path):
    coordinator = start_coordinator(farm)
    farm.start_worker("-t", write_adapter(tmp_path, COSTS.format(7)))
    names = ['a"} 1\\.onnx', f"{'long' * 30}1.onnx", f"{'long' * 30}2.onnx"]
    models = [write_chain(tmp_path, name) for name in names]
    opgrid.submit(*models, "-t", "tool@1", "--only", "models", "--server", farm.address, status=0)
    (line,) = wait_until(lambda: scrape(coordinator, "opgrid_model_memory_bytes"))
    assert line.endswith(r'model="a\"} 1\\.onnx",toolchain="tool@1"} 7')
    assert scrape(coordinator, "opgrid_model_figures_left_out") == [
        "opgrid_model_figures_left_out 2"
    ]


def test_a_restart_rebuilds_the_figures_and_a_cancelled_run_changes_none(farm, tmp_path):
    coordinator = start_coordinator(farm)
    with Api(farm.address) as api:
        ScriptedWorker(api).finish(submit(api, write_chain(tmp_path)))
        coverage = wait_until(lambda: scrape(coordinator, "opgrid_coverage"))
        jobs = scrape(coordinator, "opgrid_job")
        cancelled = submit(api, write_chain(tmp_path), no_cache=True)
        wait_until(lambda: api.call("GetRun", run=cancelled).run.toolchains[0].jobs)
        api.call("Cancel", run=cancelled)
        wait_until(lambda: api.call("GetRun", run=cancelled).run.HasField("ended"))
    assert (
        'opgrid_coverage_cases{operator="Tanh",toolchain="tool@1",verdict="unsupported"} 1'
        in coverage
    )

    coordinator.kill()
    coordinator = start_coordinator(farm)
    assert wait_until(lambda: scrape(coordinator, "opgrid_coverage")) == coverage
    assert scrape(coordinator, "opgrid_job") == jobs


def test_a_suite_on_another_toolchain_clears_no_regression(farm, opgrid, tmp_path):
    write_chain(tmp_path)
    (tmp_path / "edge.yaml").write_text("models: [chain.onnx]")
    versions = [("1", [], "tool"), ("2", ["Tanh"], "tool"), ("1", [], "rival")]
    coordinator = start_coordinator(farm)
    farm.start_worker(*(f"-t{write_version(tmp_path, *version)}" for version in versions))
    night = ("--suite", "edge.yaml", "--baseline", "last", "--no-reduce", "--server", farm.address)
    for toolchain, status in (("tool@1", 0), ("tool@2", 1), ("rival@1", 0), ("rival@1", 0)):
        opgrid.submit(*night, "-t", toolchain, status=status)
    wait_until(lambda: "rival@1" in "".join(scrape(coordinator, "opgrid_coverage_models")))
    assert scrape(coordinator, "opgrid_suite_regressions") == [
        'opgrid_suite_regressions{suite="edge"} 2'
    ]
    assert "tool@2" in "".join(scrape(coordinator, "opgrid_coverage_models"))


def test_without_redis_it_says_so_and_serves_nothing_stale(farm):
    coordinator = start_coordinator(farm)
    assert {"opgrid_redis_up 1", "opgrid_workers 0"} <= set(scrape(coordinator, "opgrid"))
    farm.redis.terminate()
    farm.redis.wait()
    _pages_info, *others = scrape(coordinator, "opgrid")
    assert others == ["opgrid_redis_up 0"]


def test_labels_are_bounded_and_stay_text(farm):
    coordinator = start_coordinator(farm)
    offers = [{"toolchain": f"tool@{version}", "fingerprint": "f" * 64} for version in range(130)]
    board = {"name": 'a"} 1\nopgrid_forged{x="\\' + "b" * 100, "state": "BOARD_STATE_READY"}
    with Api(farm.address) as api:
        api.call("Heartbeat", worker={"id": "many", "offers": offers, "boards": [board]})
    workers = scrape(coordinator, "opgrid_toolchain_workers")
    assert len(workers) == 101
    assert 'opgrid_toolchain_workers{state="ready",toolchain="(other)"} 30' in workers
    assert scrape(coordinator, "opgrid_forged") == []
    promtool("check", "metrics", text=fetch(f"http://{coordinator.metrics}/metrics"))


@pytest.mark.parametrize(
    ("address", "cause"),
    [("0.0.0.0:9450", "--insecure-metrics"), ("9450", "HOST:PORT"), ("unix:/x", "HOST:PORT")],
)
def test_an_address_that_is_open_or_malformed_is_refused(opgrid, address, cause):
    redis = f"unix:{opgrid.folder}/no-redis"
    done = opgrid.run("coordinator", "--redis", redis, "--metrics", address, status=2)
    assert cause in done.stderr


def test_a_port_in_use_is_named(farm, opgrid):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        redis = f"redis://127.0.0.1:{farm.redis_port}"
        arguments = ("--listen", farm.address, "--redis", redis, "--metrics", address)
        assert address in opgrid.run("coordinator", *arguments, status=3).stderr
