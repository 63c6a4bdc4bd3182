"""Files that are not what they should be, external data, names and limits."""

import io
import os
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper

from support.cases import Sharded, agree, floats, model_from


def good():
    return model_from("(float[2,4] x) => (float[2,3] y) { y = MatMul(x, w) }", w=floats(4, 3))


def torch_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


BAD_FILES = {
    "empty": (b"", "empty"),
    "cut": (good().SerializeToString()[:60], "truncated"),
    "cut-before-opsets": (good().SerializeToString()[:-6], "truncated"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS"),
    "page": (b"\n\n<!DOCTYPE html>\n<html lang='en'><title>model.onnx</title>", "web page"),
    "torch": (torch_archive(), "PyTorch"),
    "old-torch": (pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), "PyTorch"),
    "lite": (b"\x1c\x00\x00\x00TFL3" + bytes(40), "TensorFlow Lite"),
    "text": (b"Entry not found", "text"),
    "tensor": (onnx.numpy_helper.from_array(floats(40, 4)).SerializeToString(), "not an ONNX"),
}


def test_each_bad_file_gets_one_line_and_good_ones_still_run(opgrid):
    for name, (content, _) in BAD_FILES.items():
        (opgrid.folder / f"{name}.onnx").write_bytes(content)
    sharded = Sharded(opgrid, good(), *(f"{name}.onnx" for name in BAD_FILES), status=3)
    lines = dict(line.split(": ", 2)[1:] for line in sharded.stderr.splitlines())
    assert len(lines) == len(sharded.stderr.splitlines()) == len(BAD_FILES)
    for name, (_, cause) in BAD_FILES.items():
        assert cause in lines[f"{name}.onnx"], name
    assert sharded.case("MatMul").reproduces()


def test_an_unusable_model_alone_is_bad_input(opgrid):
    os.mkfifo(opgrid.folder / "pipe.onnx")
    assert "not a regular file" in Sharded(opgrid, "pipe.onnx", status=2).stderr
    assert "gone.onnx: there is no such file" in Sharded(opgrid, "gone.onnx", status=2).stderr


def test_names_are_lengthened_only_on_a_collision(opgrid):
    files = ["a/m.onnx", "b/m.onnx", "b/n.onnx", "zoo/x/k.ONNX", "zoo/._k.onnx"]
    for file in files:
        (opgrid.folder / file).parent.mkdir(parents=True, exist_ok=True)
        (opgrid.folder / file).write_bytes(good().SerializeToString())
    sharded = Sharded(opgrid, "zoo/", *files[:3], "./a/../a/m.onnx")
    names = [model["name"] for model in sharded.manifest["models"]]
    assert names == ["a/m.onnx", "b/m.onnx", "n.onnx", "x/k.ONNX"]


def test_earlier_cases_are_not_taken_for_models(opgrid):
    onnx.save(good(), opgrid.folder / "m.onnx")
    Sharded(opgrid, ".")
    assert Sharded(opgrid, ".").model()["name"] == "m.onnx"


def refer(tensor, location, offset=0):
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=str(location))
    tensor.external_data.add(key="offset", value=str(offset))


def with_external_data(folder, location, offset=0):
    model = good()
    refer(model.graph.initializer[0], location, offset)
    folder.mkdir(exist_ok=True)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


@pytest.mark.parametrize("location", ["../w.data", "sub/../../w.data", "{}/w.data", "link"])
def test_a_data_path_that_leaves_the_folder_is_refused(opgrid, location):
    (opgrid.folder / "w.data").write_bytes(bytes(48))
    model = with_external_data(opgrid.folder / "inner", location.format(opgrid.folder))
    (model.parent / "link").symlink_to("../w.data")
    assert "leaves the model's folder" in Sharded(opgrid, model, status=2).stderr


def test_a_download_cache_may_link_model_and_data_elsewhere(opgrid):
    blobs, snapshot = opgrid.folder / "blobs", opgrid.folder / "snapshot"
    with_external_data(blobs, "./w.data", offset=3)
    (blobs / "0123").write_bytes(b"pad" + floats(4, 3).tobytes())
    snapshot.mkdir()
    (snapshot / "m.onnx").symlink_to("../blobs/m.onnx")
    (snapshot / "w.data").symlink_to("../blobs/0123")
    case = Sharded(opgrid, snapshot).case("MatMul")
    assert agree(case.outputs[0], case.inputs["input_0"] @ floats(4, 3))


def test_truncated_data_is_named(opgrid):
    (opgrid.folder / "w.data").write_bytes(bytes(47))
    model = with_external_data(opgrid.folder, "w.data")
    assert "'w.data' is truncated" in Sharded(opgrid, model, status=2).stderr


@pytest.mark.huge
def test_one_weight_may_be_beyond_2_gb(opgrid):
    rows, row = 2**19 + 8, floats(1024)
    model = model_from("(int64[1] i) => (float[1,1024] y) { y = Gather(w, i) }")
    refer(model.graph.initializer.add(name="w", data_type=1, dims=[rows, 1024]), "w.data")
    (opgrid.folder / "m.onnx").write_bytes(model.SerializeToString())
    with open(opgrid.folder / "w.data", "wb") as data:
        data.seek((rows - 1) * row.nbytes)
        data.write(row.tobytes())
    case = Sharded(opgrid, "m.onnx", "--value", f"i={rows - 1}").case("Gather")
    try:
        assert np.array_equal(case.outputs[0][0], row)
        assert case.reproduces()
    finally:
        (case.path / "constant_0.data").unlink()


def test_a_file_past_2_gib_is_refused(opgrid):
    with open(opgrid.folder / "huge.onnx", "wb") as file:
        file.truncate(2**31)
    assert "limit of 2 GiB" in Sharded(opgrid, "huge.onnx", status=2).stderr


def test_a_huge_tensor_is_refused_before_it_is_made(opgrid):
    graph = "(float[1] x) => (float[a,b] y, float[1] z) { y = Expand(x, s) z = Relu(x) }"
    sharded = Sharded(opgrid, model_from(graph, s=[10**6, 10**6]))
    assert "limit of 2 GiB" in sharded.skipped()["Expand"]
    assert sharded.ops() == {"Relu": 1}


def test_deep_nesting_is_refused(opgrid):
    def nested(levels):
        model = model_from("(bool c) => (bool y) { }")
        graph = model.graph
        for level in range(levels):
            node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
            for name in ["else_branch", "then_branch"]:
                graph = node.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
                graph.name = name
                graph.output.append(helper.make_tensor_value_info(f"y{level}", 9, []))
                if name == "else_branch" or level == levels - 1:
                    graph.node.add(op_type="Not", input=["c"], output=[f"y{level}"])
        return model

    assert Sharded(opgrid, nested(30)).ops() == {"If": 30, "Not": 1}
    assert "limit of 30 levels" in Sharded(opgrid, nested(31), status=2).stderr


def test_functions_that_multiply_or_recurse_are_refused(opgrid):
    def calling(bodies):
        header = '<domain: "f", opset_import: ["" : 13, "f" : 1]>'
        functions = "".join(
            f"{header} F{i} (a) => (b) {{ {body} }}" for i, body in enumerate(bodies)
        )
        graph = "(float[1] x) => (float[1] y) { y = f.F0(x) }"
        return model_from(graph, imports=', "f" : 1', functions=functions)

    doubling = [f"t = f.F{i + 1}(a) b = f.F{i + 1}(t)" for i in range(40)] + ["b = Relu(a)"]
    assert "limit of 2000000 nodes" in Sharded(opgrid, calling(doubling), status=2).stderr
    assert "call themselves" in Sharded(opgrid, calling(["b = f.F0(a)"]), status=2).stderr
