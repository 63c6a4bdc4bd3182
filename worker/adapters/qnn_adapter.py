"""Qualcomm's Hexagon compiler, through ONNX Runtime, with numbers from its emulator."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

import qnn_session
from onnx_file import OnnxFile, read_nodes
from onnxruntime_binding import REFUSALS, check_types
from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    Settings,
    ToolError,
    UnsupportedError,
    serve,
)
from vendor_logs import python
from vendor_logs import qnn as qnn_log
from vendor_logs.placement import Row


class Hexagon:
    """The tool's side, in a process of its own."""

    def __init__(self, case: Case):
        self._case = case
        # The quantiser leaves temporary files when it crashes.
        tempfile.tempdir = str(case.folder)

    def quantise(self, model: Path, variant: str, wide: list[str]) -> tuple[Path, int]:
        quantised = qnn_session.quantise(model, self._case.calibration(), variant, wide)
        return quantised, self._case.calibrated

    def compile(self, model: Path, target: str, tuning: dict[str, Any]) -> list[list[Row]]:
        """Returns the nodes of each partition."""
        options = onnxruntime.SessionOptions()
        # The worker decides how many cases run at once.
        options.intra_op_num_threads = 1
        # Only a verbose session says why it refuses a node.
        options.log_severity_level = 0
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        try:
            self._session = qnn_session.open_session(model, target, options, tuning)
        except REFUSALS as error:
            raise UnsupportedError(str(error)) from None
        return [
            [Row(n.name, n.op_type, part.ep_name != qnn_session.PROVIDER) for n in part.get_nodes()]
            for part in self._session.get_provider_graph_assignment_info()
        ]

    def run(self, inputs: dict[str, Any]) -> dict[str, Any]:
        names = list(self._case.output_types)
        try:
            return dict(zip(names, self._session.run(names, inputs)))
        except REFUSALS as error:
            raise UnsupportedError(str(error)) from None


class QnnAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("onnxruntime-qnn"))
        self._target = settings.target
        self._variant = settings.variant
        if not self._variant and self._target in qnn_session.WITHOUT_FLOAT16:
            raise RuntimeError(f"the {self._target} has no float16; add +int8 to the id")

    def run(self, case: Case) -> Accepted:
        model = case.folder / "named.onnx"
        source = onnx.load_from_string(OnnxFile(case).with_fixed_shapes())
        made_up = _name_nodes(source.graph)
        onnx.save(source, model)
        nodes, tuning = read_nodes(model), dict(case.options)
        wide = tuning.pop("int16_tensors", [])
        with Isolated(lambda: Hexagon(case), quiet=True) as tool:
            if self._variant:
                with case.stage("import"):
                    model, case.calibrated = _quantise(tool, model, self._variant, wide)
            with case.stage("compile"):
                partitions = _call(tool, "compile", model, self._target, tuning)
            if not partitions:
                raise InconclusiveError("ONNX Runtime folds or removes all nodes before the NPU")
            placed = [row for part in partitions for row in part]
            on_cpu = qnn_log.on_cpu(placed, nodes, _inner_names(source.graph), tool.log)
            check_types(case)

            def run(inputs: dict[str, Any]) -> Any:
                with case.stage("run"):
                    return _call(tool, "run", inputs)

            outputs = run(case.inputs)
            case.run_more(run)
        on_cpu = [replace(each, node="") if each.node in made_up else each for each in on_cpu]
        accelerated = sum(not part[0].on_cpu for part in partitions if part)
        return Accepted("simulated", outputs, on_cpu, measures={"npu_partitions": accelerated})


def _name_nodes(graph: Any) -> set[str]:
    """The provider tells of nodes only by name. Returns the names that were made up."""
    nameless = [node for node in graph.node if not node.name]
    for index, node in enumerate(nameless):
        node.name = f"unnamed{index}{node.op_type}"
    return {node.name for node in nameless}


def _inner_names(graph: Any) -> set[str]:
    names: set[str] = set()
    for body in (each.g for node in graph.node for each in node.attribute if each.HasField("g")):
        names |= {node.name for node in body.node} | _inner_names(body)
    return names


def _quantise(tool: Isolated, *arguments: Any) -> Any:
    try:
        return _call(tool, "quantise", *arguments)
    except ToolError as error:
        if slip := python.slip(error.trace):
            raise CrashError(f"ONNX Runtime's quantiser: {slip}") from None
        raise qnn_log.failure(f"ONNX Runtime's quantiser: {error}", "") from None


def _call(tool: Isolated, method: str, *arguments: Any) -> Any:
    try:
        with python.setup_faults(tool):
            result = tool.call(method, *arguments)
    except UnsupportedError as error:
        raise qnn_log.failure(str(error), tool.log) from None
    finally:
        for line in qnn_log.for_user(tool.log):
            print(line)
    if fault := qnn_log.setup_fault(tool.log):
        raise fault
    return result


if __name__ == "__main__":
    serve(QnnAdapter)
