"""Tries one small model on a vendor's real tool."""

import numpy as np
import onnx

from support.cases import floats, model_from

BETWEEN = """(float[n, 4, 6, 8] x) => (float[n, 4, 6, 8] y) {{
    [before] a = Conv(x, w)
    [middle] b = {}
    [after] y = Conv(b, w)
}}"""


def whole(opgrid, toolchain, graph, *flags, opset=13, status=0, **weights):
    model = model_from(graph, opset, **weights)
    # QNN's quantiser fails on any such entry.
    model.metadata_props.add(key="names", value="cat, dog")
    onnx.save(model, opgrid.folder / "model.onnx")
    done = opgrid.submit("model.onnx", "-t", toolchain, "--only", "models", *flags, status=status)
    return done.report["models"][0]["results"][toolchain]


def between(opgrid, toolchain, middle, *flags, **options):
    return whole(opgrid, toolchain, BETWEEN.format(middle), *flags, w=floats(4, 4, 1, 1), **options)


def on_cpu(result):
    return [(entry["node"], entry["op"]) for entry in result["on_cpu"]]


def on_samples(opgrid, toolchain):
    """Four samples, whose values are far beyond those of generated inputs."""
    (opgrid.folder / "samples").mkdir()
    for seed in range(4):
        np.save(opgrid.folder / f"samples/{seed}.npy", 50 * floats(1, 4, 6, 8, seed=seed))
    return between(opgrid, toolchain, "Relu(a)", "--samples", "samples")
