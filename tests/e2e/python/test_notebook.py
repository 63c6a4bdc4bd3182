"""The example notebook runs as written, in a real Jupyter kernel."""

import json

import nbformat
from nbclient import NotebookClient

import opgrid


def test_the_notebook_ends_with_a_verified_bundle(tmp_path):
    notebook = nbformat.read(opgrid.EXAMPLES / "first-bundle.ipynb", as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=900).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    report, table, fix = (
        output.data["text/html"] for output in outputs if "text/html" in output.get("data", {})
    )
    assert "due to precision" in report
    assert "<td>mismatch</td>" in table
    assert "run.py  pass" in fix
    assert any("jobs done" in output.get("text", "") for output in outputs)
    bundle = json.loads((tmp_path / "bundle/bundle.json").read_text())
    assert bundle["int8_share"] > 0.99
    assert (tmp_path / "bundle" / bundle["compiled"]).read_bytes().startswith(b"RKNN")
