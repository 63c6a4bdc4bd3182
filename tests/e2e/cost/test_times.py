"""Times and layers from an adapter, and --optimise."""

import json
import subprocess
import sys

import pytest

from support.fixing import bundle
from support.npu import write_bundling_npu, write_npu
from support.reports import validate
from support.tools import results_by_op, write_adapter, write_chain

LEVEL = "extras['measures'] = {'optimisation_level': 3 * case.optimise}"


def submit(opgrid, tool, *flags, status=0):
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, *flags, status=status)
    validate(done.report)
    (done.whole,) = done.report["models"][0]["results"].values()
    return done


def test_the_runs_of_a_whole_model_are_summed_up(opgrid):
    done = submit(opgrid, write_adapter(opgrid.folder, "case.times_us = [30, 9000, 10, 40, 20]"))
    measures = done.whole["measures"]
    assert [measures[f"measured_{name}"] for name in ("us", "spread_us", "runs")] == [30, 20, 5]
    assert done.whole["timed_on"]
    assert not any("measures" in result for result in results_by_op(done.report).values())
    everything = opgrid.run("report", "last", "--all", status=0).stdout
    assert "measured 30.0 µs, the median of 5 runs, with a spread of 20.0 µs" in everything


def test_a_simulator_is_never_timed(opgrid):
    done = submit(opgrid, write_npu(opgrid.folder, "case.time(lambda: None)"))
    assert "measured_us" not in done.whole["measures"]


def test_a_failure_while_timing_changes_no_verdict(opgrid):
    done = submit(opgrid, write_adapter(opgrid.folder, "case.time(lambda: 1 / 0)"))
    assert done.whole["verdict"] == "pass"
    assert "measured_us" not in done.whole["measures"]
    assert "could not be timed" in opgrid.run("log", "last", "chain.onnx", status=0).stdout


@pytest.mark.parametrize(
    "toolchain",
    [
        "onnxruntime@1.26.0",
        "opencv@4.13.0",
        *(
            pytest.param(name, marks=pytest.mark.all_vendors)
            for name in ("mnn", "ncnn", "openvino")
        ),
    ],
)
def test_a_cpu_runtime_is_timed(opgrid, toolchain):
    measures = submit(opgrid, toolchain, "--only", "models").whole["measures"]
    assert measures["measured_us"] > 0
    assert measures["measured_runs"] >= 1


def test_only_a_whole_model_keeps_layers_and_only_the_dearest(opgrid):
    twist = """
    costs = [at % 1100 for at in range(1000, 2100)]
    extras["layers"] = [
        Layer(f"n{cost}", "Relu", {"estimated_us": cost, "unknown": float("nan")}) for cost in costs
    ]
    """
    done = submit(opgrid, write_adapter(opgrid.folder, twist))
    layers = done.whole["layers"]
    assert layers[0] == {"node": "n1000", "op": "Relu", "measures": {"estimated_us": 1000}}
    assert [each["measures"]["estimated_us"] for each in layers] == [
        *range(1000, 1100),
        *range(100, 1000),
    ]
    assert done.whole["layers_left_out"] == 100
    assert not any("layers" in result for result in results_by_op(done.report).values())


def test_a_layer_with_a_bad_measure_is_the_adapters_error(opgrid):
    tool = write_adapter(opgrid.folder, "extras['layers'] = [Layer('n', 'Relu', {'Time!': 1})]")
    assert "a layer: the measure 'Time!' needs a name" in submit(opgrid, tool, status=3).stderr


def test_optimise_is_for_whole_models_and_leaves_the_cases_in_the_cache(opgrid):
    tool = write_adapter(opgrid.folder, LEVEL)
    assert submit(opgrid, tool).whole["measures"]["optimisation_level"] == 0
    done = submit(opgrid, tool, "--optimise")
    assert (done.report["optimise"], done.whole["measures"]["optimisation_level"]) == (True, 3)
    assert all(result["cached"] for result in results_by_op(done.report).values())

    (opgrid.folder / "suite.yaml").write_text("models: [chain.onnx]\noptimise: true")
    report = opgrid.submit("--suite", "suite.yaml", "-t", tool, status=0).report
    assert report["models"][0]["results"]["tool@1"] == {**done.whole, "cached": True}


def test_a_fault_of_the_optimiser_is_reduced_and_reproduced(opgrid):
    tool = write_adapter(opgrid.folder, "if case.optimise and 'Tanh' in op: raise CrashError('O3')")
    assert submit(opgrid, tool, "--optimise", status=1).whole["culprit"]["ops"] == ["Tanh"]
    opgrid.run("repro", "last", "chain.onnx", "-t", tool, "-o", "repro", status=0)
    done = subprocess.run([sys.executable, "repro.py"], cwd=opgrid.folder / "repro")
    assert done.returncode == 1


@pytest.mark.parametrize("flags", [(), ("--optimise",)])
def test_a_bundle_says_whether_to_optimise(opgrid, flags):
    tool = write_bundling_npu(opgrid.folder)
    done = bundle(opgrid, write_chain(opgrid.folder), tool, *flags, status=0)
    assert json.loads((done.output / "bundle.json").read_text()).get("optimise", False) == bool(
        flags
    )
