"""What happens to the file as a whole."""

import json
import os

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from, run_on_runtime
from support.editing import as_file, assert_gives, chain, edit, write
from support.program import AWKWARD_MODELS

LAYER = "(float[1, 64] x) => (float[1, 64] y) { [layer] y = MatMul(x, w) }"


def save_with_data(folder, name, location, seed=0):
    model = model_from(LAYER, w=floats(64, 64, seed=seed))
    onnx.save(model, folder / name, save_as_external_data=True, location=location)
    return folder / name


def test_everything_that_no_edit_touches_survives(opgrid):
    functions = '<domain: "f", opset_import: ["" : 13]> F (a) => (b) { b = Neg(a) }'
    graph = "(float[2] x, float[1] idle) => (float[2] y) { [call] y = f.F(x) dead = Abs(x) }"
    model = model_from(graph, imports=', "f" : 1', functions=functions, spare=floats(2))
    model.ir_version = 8
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "words"
    model.producer_name, model.model_version = "maker", 7
    model.metadata_props.add(key="labels", value="cat,dog")
    done = edit(opgrid, model, "--rename", "call=renamed")
    model.graph.node[0].name = "renamed"
    assert done.model == model


def test_an_input_is_never_overwritten(opgrid):
    folder = opgrid.folder
    model = save_with_data(folder, "in.onnx", "next.onnx.data")
    (folder / "soft.onnx").symlink_to(model)
    os.link(model, folder / "hard.onnx")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for output in ("in.onnx", "./in.onnx", "soft.onnx", "hard.onnx", "next.onnx.data", "next.onnx"):
        for command in (("edit", model), ("merge", model, model)):
            assert "overwrite the input" in opgrid.run(*command, "-o", output, status=2).stderr
    assert "overwrite" in opgrid.run("inspect", model, "--json", "next.onnx.data", status=2).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_failed_edit_leaves_the_old_output(opgrid):
    (opgrid.folder / "old.onnx").write_text("precious")
    opgrid.run("edit", as_file(opgrid, chain()), "-o", "old.onnx", "--remove", "nothing", status=2)
    assert (opgrid.folder / "old.onnx").read_text() == "precious"


def test_external_data_goes_with_the_model(opgrid):
    files = []
    for seed, name in enumerate("ab"):
        (opgrid.folder / name).mkdir()
        files.append(save_with_data(opgrid.folder / name, "model.onnx", "weights", seed))
    inputs = {"x": floats(1, 64)}
    first, second = (run_on_runtime(file, inputs)[0] for file in files)
    assert_gives(edit(opgrid, files[0], "--break-fusion", "layer").path, inputs, first)
    assert_gives(write(opgrid, "merge", *files).path, inputs, first + second)
    assert sorted(path.name for path in opgrid.folder.glob("*.*")) == ["out.onnx", "out.onnx.data"]


@pytest.mark.huge
def test_a_result_past_2_gib_gets_external_data(opgrid):
    size = 1100 << 20
    graph = "(int64[1] i) => (uint8[1] y) { y = Gather(w, i) }"
    path = as_file(opgrid, model_from(graph, w=np.full(size, 7, np.uint8)))
    try:
        done = write(opgrid, "merge", path, path, "--combine", "concat", "--no-verify")
        assert (opgrid.folder / "out.onnx.data").stat().st_size == 2 * size
        assert_gives(done.path, {"i": np.array([size - 1])}, [7, 7])
    finally:
        path.unlink()
        (opgrid.folder / "out.onnx.data").unlink(missing_ok=True)


def test_a_defect_that_was_there_is_reported_and_can_be_mended(opgrid):
    model = model_from("(float[2] x) => (float[2] y) { [sum] y = Add(x, x, x) }")
    assert "still not valid ONNX: node 'sum'" in edit(opgrid, model, status=1).stdout
    done = edit(opgrid, model, "--replace", "sum", "out0 = Sum(in0, in1, in2)")
    assert_gives(done.path, {"x": np.float32([1, 2])}, [3, 6])


@pytest.mark.parametrize("command", ["inspect", "edit", "merge"])
def test_the_awkward_models(opgrid, command):
    folder = AWKWARD_MODELS
    invalid = {"merged-three-input-add", "duplicate-node-names", "unsorted-appended-nodes"}
    unverifiable = {"custom-op-mid-graph", "custom-op-with-declared-shape"}
    unverifiable.add("no-detections-on-random-input")
    if command == "merge":
        # The second copy draws other numbers than it does alone.
        unverifiable.add("random-ops")
    for name in json.loads((folder / "expected.json").read_text()):
        path, stem = folder / name, name.removesuffix(".onnx")
        if command == "inspect":
            is_invalid = stem in invalid or stem == "external-data-file-missing"
            opgrid.run("inspect", path, "--node", ".", status=int(is_invalid))
            continue
        if stem in ("external-data-file-missing", "merged-three-input-add"):
            continue
        # Mul takes neither a condition, a sequence nor a narrow integer.
        edits = ("--break-fusion", f"op:{first_with_float_input(path)}")
        arguments = edits if command == "edit" else (path, "--combine", "none")
        said = write(opgrid, command, path, *arguments).stdout
        assert ("\nverified: " in said) == (stem not in unverifiable), name + said


def first_with_float_input(path):
    skipped = ("Constant", "If", "Loop", "Shape", "Gather", "SplitToSequence", "RandomUniform")
    nodes = onnx.load(path, load_external_data=False).graph.node
    return next(n.op_type for n in nodes if n.op_type not in skipped and "uantize" not in n.op_type)


def test_a_model_is_not_mixed_with_the_messages(opgrid):
    model = as_file(opgrid, model_from("(float[2] x) => (float[2] y) { y = Neg(x) }"))
    assert "standard output" in opgrid.run("edit", model, "-o", "/dev/stdout", status=2).stderr
