"""opgrid.submit: what it takes, what it gives, and what it raises."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest

import opgrid
from opgrid import _arguments, _options
from support.cases import model_from
from support.program import PROGRAM
from support.tools import write_chain, write_command

OPENCV = "opencv@4.13.0"
RUNTIME = "onnxruntime@1.26.0"
DENOISER = opgrid.EXAMPLES / "denoiser.onnx"
NEGATE = model_from("(float[1, 3] x) => (float[1, 3] y) { y = Neg(x) }")
# numpy.savez cannot take an array named "file".
SUBTRACT = model_from("(float[1, 3] file, float[1, 3] b) => (float[1, 3] y) { y = Sub(file, b) }")
ROWS = np.arange(72, dtype=np.float32).reshape(24, 3)


def compute(model, **options):
    """The output of each judged sample."""
    report = opgrid.submit(model, RUNTIME, only="models", save_outputs=True, **options)
    return np.concatenate([arrays["y"] for arrays in report.outputs().values()])


def test_findings_are_a_result():
    report = opgrid.submit(DENOISER, toolchains=[OPENCV], html="page.html")

    stored = subprocess.run([PROGRAM, "report", "last", "--json", "-"], capture_output=True)
    assert report.json == json.loads(stored.stdout)
    assert (report.status, report.works, report.page) == ("failing", False, None)
    assert re.search(r"ConvTranspose +2 +1 mismatch", str(report))
    assert report.run in Path("page.html").read_text()

    models, cases = pd.DataFrame(report.models), pd.DataFrame(report.cases)
    assert models[["model", "toolchain", "works", "verdict"]].values.tolist() == [
        ["denoiser.onnx", OPENCV, "no", "unsupported"]
    ]
    assert cases.verdict.value_counts().to_dict() == {"pass": 8, "mismatch": 1}
    assert cases.query("verdict == 'mismatch'").nodes.item() == ["denoiser.onnx: context"]


def test_progress_goes_to_a_function_or_nowhere(tmp_path, capfd):
    tool, lines = write_command(tmp_path, "sleep 0.3"), []
    opgrid.submit(NEGATE, tool, progress=lines.append)
    opgrid.submit(NEGATE, tool, progress=False, no_cache=True)
    assert lines
    assert all(line.startswith("opgrid: ") for line in lines)
    assert capfd.readouterr() == ("", "")


def test_models_in_memory_have_stable_names(tmp_path):
    tool = write_command(tmp_path, "true")

    def names(models):
        return [row["model"] for row in opgrid.submit(models, tool, only="models").models]

    assert names(NEGATE) == ["model.onnx"]
    assert set(names([NEGATE, write_chain(tmp_path)])) == {"model_0.onnx", "chain.onnx"}
    assert names({"-a": NEGATE, "b.onnx": SUBTRACT}) == ["-a.onnx", "b.onnx"]


def test_a_name_is_never_taken_for_a_flag_or_a_list(tmp_path):
    names = ["--help", "-t.onnx", "[a,b]", "a b;$(c)'\n.onnx", "fix", "é=*.onnx"]
    for name in names:
        onnx.save(NEGATE, tmp_path / name, format="protobuf")
    write_command(tmp_path, "true").rename("-tool.yaml")
    np.save("-x=1.npy", ROWS[:2])

    report = opgrid.submit(names, "-tool.yaml", samples="-x=1.npy", csv="-", only="models")
    assert {row["model"] for row in report.models} == set(names)
    assert "--help" in Path("-").read_text()
    assert "--help" in opgrid.log(report, "--help")


@pytest.mark.parametrize("samples", [ROWS, list(ROWS), {"x": ROWS}, [{"x": row} for row in ROWS]])
def test_arrays_are_samples_and_outputs_come_back_in_order(samples):
    np.testing.assert_array_equal(compute(NEGATE, samples=samples), -ROWS[::2])


def test_samples_of_several_inputs_stay_paired():
    by_input = {"file": 3 * ROWS, "b": list(ROWS)}
    by_sample = [{"file": 3 * row, "b": row} for row in ROWS]
    for samples in (by_input, by_sample):
        np.testing.assert_array_equal(compute(SUBTRACT, samples=samples), 2 * ROWS[::2])


def test_a_list_of_files_keeps_its_order():
    for name, row in zip("cba", ROWS, strict=False):
        np.save(name, row)
    outputs = compute(NEGATE, samples=["c.npy", "b.npy", Path("a.npy")])
    np.testing.assert_array_equal(outputs, -ROWS[:3:2])


def test_shapes_values_and_inputs_reach_the_model():
    model = model_from("(float[n, 3] a, float[n, 3] b) => (float[n, 3] y) { y = Sub(a, b) }")
    outputs = compute(model, input={"a": ROWS[:2]}, value={"b": -1.5}, shape={"b": (2, 3)})
    np.testing.assert_array_equal(outputs, ROWS[:2] + 1.5)


def test_outputs_are_found_whatever_the_models_name():
    odd, long = '.a:b*"c.onnx', "é" * 70
    twins = dict.fromkeys([f"{long}1.onnx", "x:.onnx", "x*.onnx"], NEGATE)
    report = opgrid.submit({odd: NEGATE, **twins}, RUNTIME, samples=ROWS[1], save_outputs=True)
    for name in (odd, f"{long}1.onnx"):
        (arrays,) = report.outputs(name, RUNTIME).values()
        np.testing.assert_array_equal(arrays["y"], -ROWS[1:2])
    with pytest.raises(opgrid.InputError, match="are mixed"):
        report.outputs("x:.onnx")
    with pytest.raises(opgrid.InputError, match="name one model"):
        report.outputs()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"models": "none.onnx"}, opgrid.InputError, "none.onnx"),
        ({"models": []}, opgrid.InputError, "name a MODEL"),
        ({"models": onnx.ModelProto()}, opgrid.InputError, "^model.onnx: "),
        ({"models": {"../a": NEGATE}}, opgrid.InputError, "cannot name a model"),
        ({"models": NEGATE.graph}, TypeError, "not GraphProto"),
        ({"toolchains": "opencw"}, opgrid.InputError, "opencw"),
        ({"samples": np.zeros((2, 5), np.float32)}, opgrid.InputError, "samples.npy"),
        ({"samples": np.array([None])}, opgrid.InputError, "not a plain array"),
        ({"samples": []}, opgrid.InputError, "samples is empty"),
        ({"shape": {"z": [1]}}, opgrid.InputError, "no model has an input named 'z'"),
        ({"shape": [1, 3]}, TypeError, "must be a dictionary"),
        ({"server": ""}, opgrid.InputError, "server is empty"),
        ({"html": True}, TypeError, "html takes a value"),
        ({"max_eror": 0.1}, TypeError, "'max_eror'.*max_error"),
    ],
)
def test_bad_input_says_what_is_wrong(arguments, error, words):
    with pytest.raises(error, match=words):
        opgrid.submit(**{"models": NEGATE, "toolchains": RUNTIME, **arguments})


def test_an_incomplete_run_raises_and_keeps_what_it_found():
    Path("broken.onnx").write_text("no model")
    with pytest.raises(opgrid.IncompleteError, match=r"broken\.onnx") as raised:
        opgrid.submit([NEGATE, "broken.onnx"], RUNTIME)

    for report in (raised.value.result, opgrid.report("last")):
        assert (report.status, report.works) == ("incomplete", False)
        works = {row["model"]: row["works"] for row in report.models}
        assert works == {"model_0.onnx": "yes", "broken.onnx": "unknown"}
        assert "incomplete: broken.onnx" in report._repr_html_()


def test_a_notebook_shows_names_and_messages_as_text(tmp_path, browser):
    markup = "<img src=x onerror=alert(1)><b>&amp;"
    tool = write_command(tmp_path, "grep -q Neg $1 || exit 0; echo 'Error: </pre><i>no'; exit 1")
    report = opgrid.submit({markup: NEGATE}, tool)
    report.json["page"] = 'https://farm.invalid/runs/"><u>'
    Path("cell.html").write_text(f"<meta charset=utf-8>{report._repr_html_()}")

    browser.get((tmp_path / "cell.html").as_uri())
    elements = browser.find_elements("css selector", "body *")
    assert [element.tag_name for element in elements] == ["pre", "p", "a"]
    assert markup in elements[0].text
    assert "</pre><i>no" in elements[0].text
    assert elements[2].get_dom_attribute("href") == report.page
    report.json["page"] = "javascript:alert(1)"
    assert "<a " not in report._repr_html_()


@pytest.mark.parametrize("command", ["submit", "survey", "fix", "report", "diff"])
def test_the_keywords_are_the_commands_flags(command):
    text = subprocess.check_output([PROGRAM, command, "--help"], text=True)
    flags = set(re.findall(r"^ +(?:-\w, +)?--([\w-]+)", text, re.MULTILINE))
    keywords = getattr(_options, f"{command.title()}Options").__annotations__.keys()
    as_flags = {name.rstrip("_").replace("_", "-") for name in keywords - {"token", "progress"}}
    assert as_flags == flags - {"help", "json", "toolchain"}, "see python/opgrid/_options.py"
    switches = set(
        re.findall(r"^ +--([\w-]+)(?:  +[A-Z][a-z]| Needs| Excludes)", text, re.MULTILINE)
    )
    assert switches == {name.replace("_", "-") for name in keywords & _arguments.SWITCHES}
