"""The public models and the awkward ones."""

import csv
import json

import numpy as np
import onnx
import pytest

from support.cases import Sharded, agree
from support.program import AWKWARD_MODELS, FAULT_MODELS, Opgrid

# Where opgrid's count of cases differs from that in SOURCES.tsv.
OUR_COUNTS = {
    # Two Mul(x, x) count apart from a Mul(x, y) of the same shapes.
    "magika.onnx": 63,
    # 37 operators, and 7 If nodes as cases of their own.
    "silero_vad.onnx": 44,
    # 17 in the main graph, where four Loop nodes make two cases, and 12 in loop bodies.
    "tiny_loop.onnx": 29,
}


def sources(public_models):
    with open(public_models / "SOURCES.tsv") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def count_nodes(graph):
    inner = (each.g for node in graph.node for each in node.attribute if each.HasField("g"))
    return len(graph.node) + sum(map(count_nodes, inner))


@pytest.fixture(scope="module")
def public(public_models, tmp_path_factory):
    return Sharded(Opgrid(tmp_path_factory.mktemp("public")), public_models)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    opgrid = Opgrid(tmp_path_factory.mktemp("awkward"))
    return Sharded(opgrid, AWKWARD_MODELS, status=3)


def test_every_node_of_a_public_model_is_accounted_for(public, public_models):
    for source in sources(public_models):
        model = public.model(source["file"])
        graph = onnx.load(public_models / source["file"]).graph
        assert len({node["path"] for node in model["nodes"]}) == count_nodes(graph)
        assert "defect" not in model
        for node in model["nodes"]:
            assert len(node.keys() & {"case", "folded", "skipped"}) == 1
            assert "not taken" in node.get("skipped", "not taken")


def test_every_public_case_is_valid_and_reproduces_its_outputs(public):
    for case in public.cases():
        # The full check refuses tiny_loop's own bodies, whose outputs have no type.
        onnx.checker.check_model(case.model, full_check=case.entry["op"] != "Loop")
        assert case.reproduces(), case.entry


def test_counts_match_the_independent_script(opgrid, public, public_models):
    for source in sources(public_models):
        name, options = source["file"], source["typical_options"].split()
        sharded = Sharded(opgrid, public_models / name, *options) if options else public
        expected = OUR_COUNTS.get(name, int(source["distinct_configurations"]))
        assert sharded.ops(name).total() == expected, name


def test_awkward_models_give_the_expected_cases(awkward):
    expectations = json.loads((AWKWARD_MODELS / "expected.json").read_text())
    for name, expected in expectations.items():
        if "error_names" in expected:
            assert expected["error_names"] in awkward.model(name)["unusable"]
            continue
        ops = awkward.ops(name)
        assert ops == expected.get("cases_exactly", ops), name
        for op, least in expected.get("cases_at_least", {}).items():
            assert ops[op] >= least, (name, op)
        if "skipped" in expected:
            assert sorted(awkward.skipped(name)) == sorted(expected["skipped"]), name


def test_awkward_cases_are_valid_and_reproduce_their_outputs(awkward):
    for case in awkward.cases():
        onnx.checker.check_model(case.model)
        assert case.model.ir_version >= 4
        runnable = case.model.opset_import[0].version > 6 and "no_reference" not in case.entry
        if runnable and not case.entry.get("shape_only"):
            assert case.reproduces(), case.entry


def test_awkward_traits_are_reported(awkward):
    assert "were sorted" in awkward.notes("unsorted-appended-nodes.onnx")
    assert "height=224" in awkward.notes("dynamic-dims-computed-reshape.onnx")
    assert "--input" in awkward.notes("no-detections-on-random-input.onnx")
    assert "stale" in awkward.notes("stale-value-info-shapes.onnx")
    assert "two nodes are named" in awkward.model("duplicate-node-names.onnx")["defect"]
    assert "input size 3" in awkward.skipped("merged-three-input-add.onnx")["Add"]
    assert "WarpPlugin" in awkward.skipped("custom-op-mid-graph.onnx")["GlobalAveragePool"]
    assert "not taken" in awkward.skipped("if-captures-outer-values.onnx")["Sigmoid"]
    assert awkward.case("WarpPlugin").outputs == []
    assert awkward.case("RandomUniform").entry["shape_only"]
    assert "defect" not in awkward.model("external-data-all-tensors.onnx")


def test_opset_6_add_broadcasts_along_its_axis(awkward):
    (case,) = (case for case in awkward.cases("Add") if "broadcast" in case.entry["traits"])
    bias = onnx.numpy_helper.to_array(case.model.graph.initializer[0])
    assert agree(case.outputs[0], case.inputs["input_0"] + bias[:, np.newaxis, np.newaxis])


def test_a_plan_depends_only_on_each_model(opgrid, awkward):
    for name in ["random-ops.onnx", "loop-nested-capture.onnx"]:
        copy = opgrid.folder / "another name.onnx"
        copy.write_bytes((AWKWARD_MODELS / name).read_bytes())
        for case_id, case in Sharded(opgrid, copy).entries.items():
            if awkward.entries[case_id]["uses"][0]["model"] == name:
                assert case["data"] == awkward.entries[case_id]["data"]


def test_the_walk_survives_a_crash_of_the_reference(opgrid):
    sharded = Sharded(opgrid, FAULT_MODELS / "ort-split-unnamed-outputs-crash.onnx")
    split = sharded.case("Split")
    assert list(split.model.graph.node[0].output) == ["", "output_0", ""]
    assert "SIGSEGV" in split.entry["no_reference"]
    assert split.outputs == []
    assert sharded.case("Sigmoid").inputs["input_0"].shape == (1, 2, 4, 4)
