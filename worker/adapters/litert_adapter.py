"""Google's LiteRT on the CPU, after conversion by onnx2tf."""

from __future__ import annotations

from importlib import metadata

import litert_steps
from opgrid_adapter import Accepted, Case, Isolated, Settings, serve


class LiteRtAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("ai-edge-litert"))
        self._int8 = settings.variant == "int8"

    def run(self, case: Case) -> Accepted:
        with Isolated(lambda: litert_steps.Tools(case, self._int8), quiet=True) as tools:
            litert_steps.prepare(tools, case, plain_kernels=False)
            outputs, doubt = litert_steps.compute(tools, case)
            case.time_in(tools)
        return Accepted("executed", outputs, doubt=doubt)


if __name__ == "__main__":
    serve(LiteRtAdapter)
