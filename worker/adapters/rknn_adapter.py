"""Rockchip's rknn-toolkit2: compiles for the target chip, and takes numbers from the simulator."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from dataclasses import replace
from importlib import metadata
from typing import Any

import numpy as np

from onnx_file import OnnxFile
from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    Settings,
    ToolDiedError,
    ToolError,
    UnsupportedError,
    refuse_empty,
    serve,
)
from rknn_layers import choose_float16
from vendor_logs import python, rknn_boards
from vendor_logs import rknn as rknn_log
from vendor_logs.placement import branch_of, costs_by_node, nodes_on_cpu

_SIMULATED_TYPES = {"bool", "float32", "int8", "int16", "int32", "int64", "uint8"}
_MOST_WARNINGS = 10
# One overflow spreads to every tensor after it, which would crowd out other warnings.
_MOST_OVERFLOWS = 3


class RknnAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        from rknn.api import RKNN

        settings.expect_version(metadata.version("rknn-toolkit2").partition("+")[0])
        # Only a verbose build prints the layer table.
        self._toolkit = lambda: RKNN(verbose=True)
        self._target = settings.target
        self._for_board = settings.for_board
        self._quantise = bool(settings.options.get("quantise"))
        self._config = settings.options.get("config", {})
        # Refuses an unknown chip now, and loads once what the toolkit imports late.
        try:
            RKNN().config(target_platform=self._target)
        except ValueError as error:
            raise rknn_log.failure(str(error)) from None

    def run(self, case: Case) -> Accepted:
        model = OnnxFile(case)
        # The toolkit drops unused inputs, and refuses to hear of them afterwards.
        inputs = {name: value for name, value in case.tensors.items() if model.reads(name)}
        refuse_empty("RKNN", inputs)
        notes = [
            f"RKNN takes no scalar input, so '{name}' was given the shape [1]"
            for name, value in inputs.items()
            if value.ndim == 0
        ]
        try:
            accepted = self._convert_any_way(case, model, inputs)
        except (CrashError, UnsupportedError) as failure:
            if notes and rknn_log.is_invalid_graph(str(failure)):
                raise InconclusiveError(f"{notes[0]}, and then: {failure}") from None
            if isinstance(failure, CrashError) and _has_8_bits_at_both_ends(case):
                limit = "RKNN takes 8-bit tensors only between QuantizeLinear and DequantizeLinear"
                raise InconclusiveError(f"{limit}: {failure}") from None
            raise
        if not notes:
            return accepted
        return replace(accepted, doubt=notes[0], warnings=_few([*notes, *accepted.warnings]))

    def _convert_any_way(self, case: Case, model: OnnxFile, inputs: dict[str, Any]) -> Accepted:
        try:
            return self._convert(case, model, inputs, self._quantise)
        except UnsupportedError as refusal:
            if not rknn_log.is_already_quantised(str(refusal)):
                raise
        return self._convert(case, model, inputs, quantise=False)

    def _convert(
        self, case: Case, model: OnnxFile, given: dict[str, Any], quantise: bool
    ) -> Accepted:
        inputs = {name: _as_the_toolkit_takes(value) for name, value in given.items()}
        sizes = {}
        if model.has_open_shapes or not all(value.ndim for value in given.values()):
            shapes = [list(value.shape) for value in inputs.values()]
            sizes = {"inputs": list(inputs), "input_size_list": shapes}
        dataset = _write_dataset(case, list(inputs)) if quantise else None

        # The toolkit leaves temporary files when it crashes.
        tempfile.tempdir = str(case.folder)
        config = {**self._config, **case.options}
        wide = config.pop("float16_layers", [])
        is_hybrid = wide and quantise

        def load(rknn: Isolated) -> None:
            with case.stage("import"):
                _call(rknn, "config", target_platform=self._target, **config)
                _call(rknn, "load_onnx", str(case.model), **sizes)

        # Version 2.5 refuses the second step in a toolkit that has loaded a model.
        if is_hybrid:
            with Isolated(self._toolkit) as first:
                load(first)
                with case.stage("compile"):
                    _call(first, "hybrid_quantization_step1", dataset=dataset)
        with Isolated(self._toolkit) as rknn:
            if not is_hybrid:
                load(rknn)
            with case.stage("compile"):
                if is_hybrid:
                    _call(rknn, "hybrid_quantization_step2", *choose_float16(case.model, wide))
                else:
                    _call(rknn, "build", do_quantization=quantise, dataset=dataset)
                build_log = rknn.log
                complaints = rknn_log.complaints(build_log)
                if complaints:
                    with python.setup_faults(rknn):
                        raise UnsupportedError("\n".join(complaints))
                _call(rknn, "export_rknn", "model.rknn")

            kept_inputs, kept_outputs = rknn_log.boundary(build_log)
            if not kept_outputs:
                raise RuntimeError("the build printed no layer table")
            layers = rknn_log.layers(build_log)
            on_cpu = nodes_on_cpu(layers, model.nodes)
            warnings = _few(rknn_boards.warnings(layers, model.nodes, self._target))
            cycles = rknn_log.cycles(build_log) if case.whole_model else []
            compiled = Accepted(
                "compiled",
                on_cpu=on_cpu,
                measures=rknn_log.cost(build_log),
                warnings=warnings,
                layers=costs_by_node(cycles, model.nodes),
            )
            # Folding may have left more inputs unused. The rest go by position.
            fed = [name for name in inputs if name in kept_inputs]
            feed = [inputs[name] for name in fed]
            if self._for_board:
                _write_feed(feed)
            if not all(value.dtype.name in _SIMULATED_TYPES for value in feed):
                return replace(compiled, doubt="RKNN's binding is not made for such inputs")

            def run(sample: dict[str, Any]) -> dict[str, Any]:
                feed = [_as_the_toolkit_takes(sample[name]) for name in fed]
                with case.stage("run"):
                    results = _call(rknn, "inference", feed, data_format=["nchw"] * len(feed))
                overflows.extend(rknn_log.overflows(rknn.log))
                return _by_name(list(case.output_types), results)

            overflows: list[str] = []
            try:
                with case.stage("run"):
                    _call(rknn, "init_runtime")
                outputs = run(inputs)
                case.run_more(run)
            except (CrashError, UnsupportedError) as failure:
                if not self._for_board:
                    raise
                print(f"the simulator failed: {failure}")
                return compiled
        warnings = _few([*_few(overflows, _MOST_OVERFLOWS), *warnings])
        return replace(compiled, evidence="simulated", outputs=outputs, warnings=warnings)


def _has_8_bits_at_both_ends(case: Case) -> bool:
    """As a piece from the middle of a quantised model has."""
    ends = case.input_types.values(), case.output_types.values()
    return all("int8" in types or "uint8" in types for types in ends)


def _few(warnings: list[str], most: int = _MOST_WARNINGS) -> list[str]:
    """The first of each branch, so that no case of a pack loses its warnings to another."""
    counts: Counter[str] = Counter()
    kept = []
    for line in dict.fromkeys(warnings):
        counts[branch_of(line)] += 1
        if counts[branch_of(line)] <= most:
            kept.append(line)
    return kept


def _write_feed(feed: list[Any]) -> None:
    """For on_board/run_rknn.py."""
    os.makedirs("feed", exist_ok=True)
    for index, value in enumerate(feed):
        np.save(f"feed/{index}.npy", value)


def _by_name(names: list[str], outputs: list[Any]) -> dict[str, Any]:
    """The simulator's outputs have no names, and the toolkit drops those that are constant."""
    if len(outputs) != len(names):
        raise InconclusiveError(
            f"the simulator gave {len(outputs)} of the model's {len(names)} outputs, "
            "without saying which"
        )
    return dict(zip(names, outputs))


def _as_the_toolkit_takes(value: Any) -> Any:
    """It turns a model's float16 and float64 into float32, and fails on a scalar input."""
    value = np.atleast_1d(value)
    return value.astype(np.float32) if value.dtype.kind == "f" else value


def _write_dataset(case: Case, names: list[str]) -> str:
    with open("dataset.txt", "w") as dataset:
        for number, sample in enumerate(case.calibration()):
            files = [f"calibration_{number}_{index}.npy" for index in range(len(names))]
            for file, name in zip(files, names):
                np.save(file, _as_the_toolkit_takes(sample[name]))
            print(*files, file=dataset)
    return os.path.abspath("dataset.txt")


def _call(rknn: Isolated, method: str, *arguments: Any, **options: Any) -> Any:
    """The toolkit fails in three ways: it raises, returns -1 or None, or dies."""
    with python.setup_faults(rknn):
        try:
            result = rknn.call(method, *arguments, **options)
        except ToolError as error:
            raise rknn_log.failure(str(error), rknn.log) from None
        except ToolDiedError as death:
            raise rknn_log.death(rknn.log, str(death)) from None
        if result is None or result == -1:
            errors = [line[2:] for line in rknn.log.splitlines() if line.startswith("E ")]
            raise UnsupportedError("\n".join(errors) or f"{method} failed")
    return result


if __name__ == "__main__":
    serve(RknnAdapter)
