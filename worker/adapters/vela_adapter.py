"""Arm's Vela for the Ethos-U, after conversion by onnx2tf.

Vela has no simulator, so the numbers are those of the file that it is given.
"""

from __future__ import annotations

from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from ethosu.vela import vela

import litert_model
import litert_steps
from onnx_file import OnnxFile
from opgrid_adapter import Accepted, Case, Isolated, Settings, ToolError, serve
from vendor_logs import vela as vela_log
from vendor_logs.placement import Node

_OUTPUT = Path("vela")


class Tools(litert_steps.Tools):
    def compile(self, file: Path, target: str) -> None:
        flags = ["--accelerator-config", target, "--verbose-performance"]
        if vela.main([str(file), *flags, "--output-dir", str(_OUTPUT)]):
            raise ToolError("it failed")


class VelaAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("ethos-u-vela"))
        self._target = settings.target

    def run(self, case: Case) -> Accepted:
        with Isolated(lambda: Tools(case, int8=True), quiet=True) as tools:
            # The NPU is built to equal the reference kernels, but their Sum of int8 is wrong.
            file = litert_steps.prepare(tools, case, plain_kernels=True)
            litert_steps.step(tools, case, "compile", "Vela", "compile", file, self._target)
            log = tools.log
            outputs, doubt = litert_steps.compute(tools, case)
        table = vela_log.Table(
            _read("*_per-layer.csv"), log, _as_converted(case), litert_model.tensor_origins()
        )
        cost = {**vela_log.cost(_read("*_summary_*.csv")), "npu_partitions": _count_partitions()}
        layers = table.layers() if case.whole_model else []
        return Accepted("simulated", outputs, table.on_cpu(), doubt, cost, layers=layers)


def _read(pattern: str) -> str:
    return "".join(file.read_text(errors="replace") for file in _OUTPUT.glob(pattern))


def _as_converted(case: Case) -> list[Node]:
    """Under their own names, and with all that the tools may call them or their tensors."""
    rename = litert_model.converted_name
    return [
        replace(
            node,
            inputs=tuple(map(rename, node.inputs)),
            outputs=(*map(rename, node.outputs), litert_model.node_name(node.name, index)),
        )
        for index, node in enumerate(OnnxFile(case).nodes)
    ]


def _count_partitions() -> int:
    """Each is one custom operator of the compiled file."""
    (file,) = _OUTPUT.glob("*_vela.tflite")
    model = schema.Model.GetRootAs(file.read_bytes())
    graph = model.Subgraphs(0)
    codes = (graph.Operators(at).OpcodeIndex() for at in range(graph.OperatorsLength()))
    return sum(model.OperatorCodes(code).CustomCode() == b"ethos-u" for code in codes)


if __name__ == "__main__":
    serve(VelaAdapter)
