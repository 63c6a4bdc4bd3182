"""Horizon's hb_mapper: builds a .bin for the target BPU, and runs the quantised model."""

from __future__ import annotations

import importlib
import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from onnx_file import OnnxFile, read_nodes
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
from vendor_logs import horizon as horizon_log
from vendor_logs import python
from vendor_logs.placement import costs_by_node, nodes_on_cpu

_CALIBRATION_TYPES = {"float32", "int8", "int16", "int32", "uint8"}
_LOG_FILES = "hb_mapper_makertbin*.log"
# The configuration separates inputs with semicolons, and drops quotes and outer spaces.
_UNSPELLABLE = re.compile(r"""[;'"]|^\s|\s$|^None$""")


class Mapper:
    """The tool's side. It changes folder and logging for good, so each case gets a new process."""

    _runtime: Any = None

    def makertbin(self, configuration: str) -> None:
        from horizon_tc_ui.hb_mapper import main

        _lead_to_checker(Path(configuration).parent / "opgrid_bin")
        _teach_to_read_npy()
        main(["makertbin", "--model-type", "onnx", "-c", configuration], standalone_mode=False)

    def simulate(self, model: str, inputs: dict[str, Any], outputs: list[str]) -> Any:
        from horizon_tc_ui import HB_ONNXRuntime

        self._runtime = self._runtime or HB_ONNXRuntime(model_file=model)
        # In releases that have run_feature, run takes its inputs for images.
        run = getattr(self._runtime, "run_feature", self._runtime.run)
        return dict(zip(outputs, run(outputs, inputs, input_offset=0)))


class HorizonAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(importlib.import_module("horizon_tc_ui.hb_mapper").__version__)
        # hb_mapper imports this late, which every case would pay for.
        importlib.import_module("hbdk.config")
        self._march = settings.target
        self._for_board = settings.for_board
        self._calibration = settings.options.get("calibration", {})

    def run(self, case: Case) -> Accepted:
        inputs = case.tensors
        if not inputs:
            raise InconclusiveError("hb_mapper cannot be configured for a model without inputs")
        if any(_UNSPELLABLE.search(name) for name in inputs):
            raise InconclusiveError("hb_mapper's configuration cannot spell an input's name")
        refuse_empty("hb_mapper", inputs)
        scalars = [name for name, value in inputs.items() if value.ndim == 0]
        if not scalars:
            return self._convert(case, case.model, inputs, calibrate=True)

        widened = {name: np.atleast_1d(value) for name, value in inputs.items()}
        copy = case.folder / "without_scalars.onnx"
        copy.write_bytes(OnnxFile(case).without_scalar_inputs())
        try:
            accepted = self._convert(case, copy, widened, calibrate=True)
        except (CrashError, InconclusiveError, UnsupportedError) as failure:
            if isinstance(failure, UnsupportedError) and failure.refused_for:
                raise
            # The new shape may be the cause, so the model as written decides.
            print(f"with the shape [1] for each scalar input: {failure}")
            return self._convert(case, case.model, inputs, calibrate=False)
        note = f"hb_mapper calibrates no scalar input, so '{scalars[0]}' was given the shape [1]"
        return replace(accepted, doubt=accepted.doubt or note, warnings=[note])

    def _convert(self, case: Case, file: Path, inputs: dict[str, Any], calibrate: bool) -> Accepted:
        model = OnnxFile(case)
        for earlier in case.folder.glob(_LOG_FILES):
            earlier.unlink()
        shutil.rmtree(case.folder / "built", ignore_errors=True)
        configuration = case.folder / "mapper.yaml"
        configuration.write_text(json.dumps(self._configure(case, file, model, inputs, calibrate)))

        with Isolated(Mapper) as mapper:
            with case.stage("compile"), python.setup_faults(mapper):
                try:
                    mapper.call("makertbin", str(configuration))
                except ToolError:
                    raise _failure(case, mapper.log, calibrate) from None
            quantised = case.folder / "built" / "model_quantized_model.onnx"
            rows = horizon_log.layers(mapper.log, read_nodes(quantised))
            if not rows or not (case.folder / "built" / "model.bin").exists():
                raise RuntimeError("hb_mapper succeeded without a node table or a .bin")
            on_cpu = nodes_on_cpu(rows, model.nodes)
            compiled = _with_cost(Accepted("compiled", on_cpu=on_cpu), case, model)
            if not calibrate:
                return replace(compiled, doubt="it is calibrated on random data")
            doubt = _doubt_on_board(case, model) if self._for_board else ""

            def run(sample: dict[str, Any]) -> Any:
                feed = {name: np.atleast_1d(value) for name, value in sample.items()}
                with case.stage("run"):
                    return _simulate(mapper, str(quantised), feed, list(case.output_types))

            try:
                outputs = run(inputs)
                case.run_more(run)
            except InconclusiveError as failure:
                if not self._for_board:
                    raise
                print(failure)
                return replace(compiled, doubt=doubt)
        return replace(compiled, evidence="simulated", outputs=outputs, doubt=doubt)

    def _configure(
        self, case: Case, file: Path, model: OnnxFile, given: dict[str, Any], calibrate: bool
    ) -> dict[str, Any]:
        values = given.values()
        for_all = {
            "input_type_train": "featuremap",
            "input_type_rt": "featuremap",
            "input_layout_train": "NCHW",
            "input_layout_rt": "NCHW",
            "norm_type": "no_preprocess",
        }
        inputs = {key: ";".join([setting] * len(values)) for key, setting in for_all.items()}
        inputs["input_name"] = ";".join(given)
        if model.has_open_shapes:
            if any(value.ndim == 0 for value in values):
                raise InconclusiveError("hb_mapper's input_shape cannot spell a scalar")
            inputs["input_shape"] = ";".join("x".join(map(str, value.shape)) for value in values)
        options = {**self._calibration, **case.options}
        wide = options.pop("int16_nodes", [])
        sixteen = {"InputType": "int16", "OutputType": "int16"}
        nodes = {
            node.name: sixteen for node in model.nodes if node.name and node.outputs[0] in wide
        }
        return {
            "model_parameters": {
                **({"node_info": nodes} if nodes else {}),
                "onnx_model": str(file),
                "march": self._march,
                "working_dir": "built",
                "output_model_file_prefix": "model",
            },
            "input_parameters": inputs,
            # With "skip" it calibrates on random data, so its numbers mean nothing.
            "calibration_parameters": (
                {**_write_calibration(case), **options}
                if calibrate
                else {"calibration_type": "skip"}
            ),
            "compiler_parameters": {"optimize_level": f"O{_level(case)}", "jobs": 1},
        }


def _level(case: Case) -> int:
    """Level 3 gives a faster file with the same numbers, and takes far longer to compile."""
    return 3 if case.optimise else 0


def _with_cost(accepted: Accepted, case: Case, model: OnnxFile) -> Accepted:
    """The compiler writes a file for each part that runs on the BPU."""
    files = (case.folder / "built").glob("*_subgraph_*.json")
    in_order = sorted(files, key=lambda file: (len(file.name), file.name))
    parts = [json.loads(file.read_bytes())["summary"] for file in in_order]
    if not parts:
        return accepted
    measures = {
        "npu_partitions": len(parts),
        "estimated_us": round(sum(part["latency (us)"] for part in parts), 1),
        "optimisation_level": _level(case),
    }
    if not case.whole_model:
        return replace(accepted, measures=measures)
    times = [time for part in parts for time in horizon_log.layer_times(part)]
    return replace(accepted, measures=measures, layers=costs_by_node(times, model.nodes))


def _lead_to_checker(folder: Path) -> None:
    """The tool asks hbdk-config where its checker is, and drops any spaces from the answer."""
    from hbdk.config import HbdkConfig

    libraries = os.open(HbdkConfig.x86_sim_lib_prefix, os.O_RDONLY)
    folder.mkdir(exist_ok=True)
    (folder / "hbdk-config").write_text(
        "#!/bin/sh\n"
        f'[ "$*" = --x86-sim-link-dir ] && exec echo /proc/{os.getpid()}/fd/{libraries}\n'
        'PATH=${PATH#*:} exec hbdk-config "$@"\n'
    )
    (folder / "hbdk-config").chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def _teach_to_read_npy() -> None:
    """Its loader reads five types, but the quantiser behind it insists on the input's own."""
    from horizon_tc_ui.data import data_loader_factory as loaders

    read_raw = loaders.get_raw_image_dir_loader

    def read(transformers: Any, folder: str, *arguments: Any, **options: Any) -> Any:
        samples = [np.load(file) for file in sorted(Path(folder).glob("*.npy"))]
        return samples or read_raw(transformers, folder, *arguments, **options)

    loaders.get_raw_image_dir_loader = read


def _doubt_on_board(case: Case, model: OnnxFile) -> str:
    """hrt_model_exec takes its files by position, and they say nothing of their type."""
    if not all(map(model.reads, case.input_types)):
        return "the .bin may have dropped an unused input"
    if {*case.input_types.values(), *case.output_types.values()} != {"float32"}:
        return "hrt_model_exec may hold a tensor that is not float32 in another type"
    return ""


def _simulate(mapper: Isolated, *arguments: Any) -> Any:
    """The board runs the .bin, so a failure of the simulator says nothing about the operator."""
    try:
        with python.setup_faults(mapper):
            return mapper.call("simulate", *arguments)
    except (ToolError, ToolDiedError) as error:
        raise InconclusiveError(f"it compiled, but the simulator failed: {error}") from None


def _write_calibration(case: Case) -> dict[str, str]:
    folders = [Path(f"calibration_{index}") for index in range(len(case.input_types))]
    for number, sample in enumerate(case.calibration()):
        for folder, value in zip(folders, sample.values()):
            folder.mkdir(exist_ok=True)
            if value.dtype.name in _CALIBRATION_TYPES:
                value.tofile(folder / f"{number:04}.bin")
            else:
                np.save(folder / f"{number:04}.npy", np.atleast_1d(value))
    # A .npy file has its own type, but the configuration must name one of the five.
    types = [str(t) if t in _CALIBRATION_TYPES else "uint8" for t in case.input_types.values()]
    return {
        "calibration_type": "max",
        "cal_data_dir": ";".join(map(str, folders)),
        "cal_data_type": ";".join(types),
    }


def _failure(case: Case, log: str, calibrated: bool) -> Exception:
    files = sorted(case.folder.glob(_LOG_FILES))
    verdict = horizon_log.failure(log, "".join(f.read_text(errors="replace") for f in files))
    if "yaml file parse failed" in log:
        return InconclusiveError(f"hb_mapper refused the adapter's configuration: {verdict}")
    if not calibrated and "inference failed" in str(verdict):
        return InconclusiveError(f"it reads no calibration data for such inputs, and: {verdict}")
    return verdict


if __name__ == "__main__":
    serve(HorizonAdapter)
