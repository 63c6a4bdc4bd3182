import numpy as np
import onnx
import pytest

from support.cases import model_from
from support.nights import write_version
from support.tools import write_chain

SUITE = """\
name: größe
toolchains: ../tool-1.yaml
models:
  - nets/**/*.onnx
  - path: nets\\open.onnx
    shape: {x: 1x4}
    variants:
      - {}
      - shape: {x: [2, 8]}
      - input: {x: data/x.npy}
  - ../elsewhere
"""


@pytest.fixture
def suite(opgrid):
    """The path of a suite file, which is not in the working folder, with models around it."""
    folder = opgrid.folder / "suite"
    for name in ("nets/deep", "nets/.hidden", "data", "../elsewhere"):
        (folder / name).mkdir(parents=True)
    write_version(opgrid.folder, "1")
    for name in ("nets/deep/chain.onnx", "nets/.hidden/chain.onnx", "../elsewhere/far.onnx"):
        write_chain(folder, name, ops=("Relu",))
    model = model_from("(float[batch, width] x) => (float[batch, width] y) { y = Neg(x) }")
    onnx.save(model, folder / "nets/open.onnx")
    np.save(folder / "data/x.npy", np.ones((3, 5), np.float32))
    return folder / "nightly.yaml"


def shapes_by_model(report):
    return {
        use["model"]: case["traits"]["input 0 shape"]
        for case in report["cases"]
        for use in case["uses"]
    }


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_suite_names_its_models_and_variants(opgrid, suite, encoding, newline):
    suite.write_text(SUITE, encoding=encoding, newline=newline)
    report = opgrid.submit("--suite", suite, status=0).report
    assert shapes_by_model(report) == {
        "far.onnx": "[2, 3]",
        "nets/deep/chain.onnx": "[2, 3]",
        "nets/open.onnx+default": "[1, 4]",
        "nets/open.onnx+x=2x8": "[2, 8]",
        "nets/open.onnx+x=x.npy": "[3, 5]",
    }
    assert "suite größe" in opgrid.run("runs").stdout


def test_the_command_line_adds_to_a_suite_and_yields_to_its_options(opgrid, suite):
    suite.write_text(
        "toolchains: [../tool-1.yaml]\n"
        "models: {path: nets/open.onnx, variants: {own: {shape: {x: [1, 4]}}, free: }}"
    )
    extra = opgrid.folder / "extra.onnx"
    extra.write_bytes((suite.parent / "nets/open.onnx").read_bytes())
    flags = ("-t", write_version(opgrid.folder, "2"), "--shape", "x=7,7")
    report = opgrid.submit(extra, "--suite", suite, *flags, status=0).report
    assert [toolchain["id"] for toolchain in report["toolchains"]] == ["tool@1", "tool@2"]
    assert shapes_by_model(report) == {
        "extra.onnx": "[7, 7]",
        "nets/open.onnx+free": "[7, 7]",
        "nets/open.onnx+own": "[1, 4]",
    }


OPEN = "models:\n- path: nets/open.onnx\n"
MISTAKES = {
    "modles: [nets]": ":1: modles: unknown key; did you mean 'models'?",
    OPEN + "  shapes: {x: 1x4}": ":3: shapes: unknown key; did you mean 'shape'?",
    "models: [nets]\nmodels: [data]": ":2: models: given twice",
    "models:\n- nets\n- nets/*.tflite": ":3: models: no .onnx file matches",
    "models:\n- nets/lost.onnx": ":2: models: there is no",
    "models:\n- data": ":2: models: {folder}/data holds no .onnx file",
    "models:\n- *.onnx": "a glob that begins with * needs quotes",
    "models:\n- shape: {x: 1}": ":2: models: this model has no 'path'",
    "name: empty": ":1: the suite lists no 'models'",
    OPEN + "  value:\n    sr: 1": ":4: sr: no model has an input named 'sr'; the inputs are x",
    OPEN + "  shape: {x: 1,3,3}": ":3: shape: write it as",
    OPEN + "  shape: {x: [1, -1]}": ":3: x: a shape is whole numbers",
    OPEN + "  shape: {x: [1, 2, 3]}": ":3: x: nets/open.onnx: --shape x: the model takes",
    OPEN + "  input: {x: lost.npy}": ":3: x: cannot read {folder}/lost.npy",
    OPEN + "  shape: {x: 1x4}\n- {path: nets, shape: {x: 2x3}}": ":4: x: {suite}:3: x already sets",
    OPEN + "  variants:\n  - shape: {x: 1x4}\n  - shape: {x: [1, 4]}": ":5: variants: nets/open",
    OPEN + "toolchains:\n- opencv@9": ":4: toolchains: unknown toolchain 'opencv@9'",
    OPEN + "toolchains:\n- {name: lost, version: 4.10}": "unknown toolchain 'lost@4.10'",
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_gets_its_file_line_and_cause(opgrid, suite, text, message):
    suite.write_text(text)
    stderr = opgrid.run("submit", "--suite", suite, "-t", "tool-1.yaml", status=2).stderr
    assert f"opgrid: {suite}:" in stderr
    assert message.format(folder=suite.parent, suite=suite) in stderr
