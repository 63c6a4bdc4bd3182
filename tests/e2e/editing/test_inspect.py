import functools
import json
import os
import resource

import pytest

from support.cases import floats, model_from
from support.editing import as_file, chain


def inspect(opgrid, model, *options, status=0):
    return opgrid.run("inspect", as_file(opgrid, model), *options, status=status).stdout


def test_the_overview(opgrid):
    found = json.loads(inspect(opgrid, chain(), "--json"))
    assert found["inputs"] == [
        {"name": "x", "type": "float32 [n, 3]", "dtype": "float32", "shape": ["n", 3]}
    ]
    assert found["opsets"] == {"ai.onnx": 13}
    assert found["operators"] == {"LeakyRelu": 1, "Mul": 1, "Tanh": 1}
    assert found["weights"] == {"tensors": 1, "bytes": 12, "files": []}
    assert (found["valid"], found["defects"], found["warnings"]) == (True, [], [])

    text = inspect(opgrid, chain(), "--json", "facts.json")
    assert json.loads((opgrid.folder / "facts.json").read_text()) == found
    assert "x  float32 [n, 3]" in text
    assert "3 nodes: LeakyRelu" in text


def test_a_node_is_shown_with_its_neighbours(opgrid):
    (node,) = json.loads(inspect(opgrid, chain(), "--node", "leaky", "--json", "-"))["nodes"]
    assert node["attributes"] == {"alpha": "0.1"}
    assert node["inputs"][0]["from"]["name"] == "scale"
    assert node["outputs"][0]["shape"] == ["n", 3]
    assert [reader["name"] for reader in node["outputs"][0]["to"]] == ["tanh"]


def test_every_defect_is_listed_with_its_node(opgrid):
    graph = """(float[2] x) => (float[2] y, float[2] absent) {
        [early] a = Neg(b)
        [wide] b = Add(x, x, x)
        [lost] c = Relu(nowhere)
        [wide] d = Conv()
        [round] e = Add(e, a)
        y = Gelu(a)
    }"""
    found = json.loads(inspect(opgrid, model_from(graph), "--json", status=1))
    messages = [defect["message"] for defect in found["defects"]]
    expected = [
        "node 'early': it is listed before the node that gives 'b'",
        "node 'wide': has input size 3",
        "node 'lost': nothing gives its input 'nowhere'",
        "node 'wide': another node has the same name",
        "node 'wide': has input size 0",
        "node 'round': it is on a cycle through 'e'",
        "node 'Gelu#5': opset 13 has no Gelu",
        "nothing gives the output 'absent'",
    ]
    assert [text[: len(start)] for text, start in zip(messages, expected, strict=True)] == expected


def test_shapes_that_do_not_fit_are_a_warning(opgrid):
    model = model_from(
        "(float[2, 3] x) => (float[2, 5] y) { [m] y = MatMul(x, w) }", w=floats(4, 5)
    )
    assert "Warning    node 'm': Incompatible dimensions" in inspect(opgrid, model)


def test_names_cannot_drive_the_terminal(opgrid):
    model = chain()
    name = "\x1b]0;title\x07\x1b[2J\r\nx"
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[1].name = name
    model.producer_name = name
    for options in ((), ("--node", ".")):
        assert not {"\x1b", "\x07", "\r"} & set(inspect(opgrid, model, *options))
    assert json.loads(inspect(opgrid, model, "--json"))["inputs"][0]["name"] == name


def test_what_is_no_model_is_named(opgrid):
    (opgrid.folder / "page.onnx").write_text("<html>")
    assert "page.onnx: it is a web page" in opgrid.run("inspect", "page.onnx", status=2).stderr
    assert "no such file" in opgrid.run("inspect", "absent.onnx", status=2).stderr


def test_functions_that_call_themselves_are_refused(opgrid):
    function = '<domain: "f", opset_import: ["f" : 1]> F (a) => (b) { b = f.F(a) }'
    graph = "(float[1] x) => (float[1] y) { y = f.F(x) }"
    path = as_file(opgrid, model_from(graph, imports=', "f" : 1', functions=function))
    assert "call themselves" in opgrid.run("inspect", path, status=2).stderr


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="AddressSanitizer maps terabytes")
def test_a_very_long_vector_costs_no_memory(opgrid):
    graph = "(float[4000000000] table, int64[1] i) => (float[1] y) { y = Gather(table, i) }"
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    with opgrid.start("inspect", as_file(opgrid, model_from(graph)), preexec_fn=limit) as process:
        assert "Gather" in process.stdout.read()
    assert process.returncode == 0
