"""Shards the single-node tests that ship with the onnx package, and compares the outputs."""

from collections import defaultdict
from pathlib import Path

import onnx
import pytest

from support.cases import Folder, Sharded, agree, run_on_runtime

PUBLISHED = Path(onnx.__file__).parent / "backend" / "test" / "data"


# ONNX Runtime and the published outputs differ, and the specification's text does not clearly
# side with the published ones. docs/references.md has the details.
UNSETTLED = [
    "test_maxunpool_export_with_output_shape",
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
]


def runtime_passes(test):
    try:
        return agree(run_on_runtime(test.model, test.inputs), test.outputs)
    except Exception:
        return False


def prefixed(test):
    return onnx.compose.add_prefix(test.model, test.path.name + "/")


def shard_together(opgrid, tests):
    """One model for each set of opsets, which saves starting a thousand processes."""
    by_opsets = defaultdict(list)
    for test in tests:
        by_opsets[str(test.model.opset_import)].append(test)
    models, options = [], []
    for group in by_opsets.values():
        model = onnx.ModelProto(
            ir_version=onnx.IR_VERSION, opset_import=group[0].model.opset_import
        )
        for test in group:
            graph = prefixed(test).graph
            graph.node[0].name = test.path.name
            model.graph.MergeFrom(graph)
            for index, info in enumerate(test.fed):
                options += ["--input", f"{test.path.name}/{info.name}={test.file('input', index)}"]
        models.append(model)
    return Sharded(opgrid, *models, *options)


def shard_all(opgrid, tests):
    """Gives each test's name its node and, if it has one, the case made from its own data."""
    found = {}
    while tests:
        sharded = shard_together(opgrid, tests)
        for node in (node for model in sharded.manifest["models"] for node in model["nodes"]):
            case = sharded.open(node["case"]) if "case" in node else None
            # Of the tests with one configuration, only the first supplies the data.
            if "/" not in node["path"] and (not case or first_use(case) == node["name"]):
                found[node["name"]] = node, case
        left = [test for test in tests if test.path.name not in found]
        assert len(left) < len(tests)
        tests = left
    return found


def first_use(case):
    return case.entry["uses"][0]["node"]


def published(*suites):
    folders = sorted(
        path.parent for suite in suites for path in PUBLISHED.glob(f"{suite}/*/*.onnx")
    )
    return [test for test in map(Folder, folders) if len(test.model.graph.node) == 1]


@pytest.mark.parametrize(
    ("suites", "least"), [(["node"], 1300), (["pytorch-converted", "pytorch-operator"], 80)]
)
def test_cases_have_the_published_outputs(opgrid, suites, least):
    tests = published(*suites)
    found = shard_all(opgrid, tests)
    right, wrong, missing = [], [], []
    for test in tests:
        node, case = found[test.path.name]
        if node.get("folded"):
            assert not test.fed
        elif case and case.outputs and agree(case.outputs, test.outputs):
            right.append(test.path.name)
        elif case and case.outputs and not case.entry.get("shape_only"):
            wrong.append(test.path.name)
        elif runtime_passes(test):
            missing.append((test.path.name, case.entry.get("no_reference") if case else node))
    print(f"{len(right)} of {len(tests)} single-node tests shard to their published outputs")
    assert missing == []
    assert set(wrong) <= set(UNSETTLED)
    assert len(right) >= least
