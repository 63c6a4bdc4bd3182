"""An adapter on the Python API of release 0.1.0. It uses every name of that API."""

import os

import onnx
from onnx.reference import ReferenceEvaluator

from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    OnCpu,
    Settings,
    SetupError,
    ToolDiedError,
    ToolError,
    UnsupportedError,
    serve,
)


class Tool:
    def compile(self, ops, refused):
        print("compiling", *ops)
        if "Exp" in ops:
            os._exit(7)
        for op in set(ops) & set(refused):
            raise UnsupportedError(f"{op} is not supported", refused_for=None)

    def run(self, model, inputs):
        return ReferenceEvaluator(model).run(None, inputs)


class Adapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(os.environ["TOOL_VERSION"])
        if (settings.target, settings.variant, settings.for_board) != ("chip", "fast", False):
            raise SetupError(f"unexpected settings: {settings}")
        self.options = settings.options

    def run(self, case: Case):
        with case.stage("import", ValueError):
            model = onnx.load(case.folder / case.model.name)
        nodes = model.graph.node
        ops = [node.op_type for node in nodes]
        if "Floor" in ops:
            raise InconclusiveError("the binding cannot pass Floor")
        if not case.input_types.keys() == case.inputs.keys() == case.tensors.keys():
            raise SetupError("the inputs do not match their types")

        with Isolated(Tool) as tool:
            with case.stage("compile", ToolError):
                try:
                    tool.call("compile", ops, refused=self.options["refused"])
                except ToolDiedError:
                    raise CrashError("the compiler died") from None
            if not tool.alive or "compiling" not in tool.log:
                raise SetupError("the compiler's log is lost")
            with case.stage("run"):
                values = tool.call("run", model, case.tensors)

        if self.options["wrong"] in ops:
            values = [value + 1 for value in values]
        outputs = {name: values[index] for index, name in enumerate(case.output_types)}
        on_cpu = [
            OnCpu(node=node.name, op=node.op_type, reason="no kernel")
            for node in nodes
            if node.op_type == "Abs"
        ]
        return Accepted(evidence="simulated", outputs=outputs, on_cpu=on_cpu, doubt="")


serve(Adapter)
