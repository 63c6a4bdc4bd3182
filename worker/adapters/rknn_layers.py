"""Tells rknn-toolkit2 which layers of a quantised model stay in float16."""

from __future__ import annotations

import json
from pathlib import Path

import onnx


def choose_float16(model: Path, tensors: list[str]) -> list[str]:
    """Edits what hybrid_quantization_step1 has left in the working folder. Gives step2's arguments.

    The toolkit names a layer after a node or a tensor of the model, and adds a suffix.
    """
    # It comes with the toolkit.
    from ruamel.yaml import YAML

    is_chosen = {
        name: node.output[0] in tensors
        for node in onnx.load(str(model), load_external_data=False).graph.node
        for name in (node.name, *node.output)
    }
    files = [f"{model.stem}.{suffix}" for suffix in ("model", "data", "quantization.cfg")]
    settings = Path(files[2]).read_text()
    quantised = YAML(typ="safe").load(settings)["quantize_parameters"]
    chosen = {}
    for layer in onnx.load(files[0], load_external_data=False).graph.node:
        stems = (
            name[:end] for name in (layer.name, *layer.output) for end in range(len(name), 0, -1)
        )
        if next((is_chosen[stem] for stem in stems if stem in is_chosen), False):
            chosen.update({name: "float16" for name in layer.output if name in quantised})
    # The toolkit refuses a number whose last digit has changed, so the rest stays as text.
    Path(files[2]).write_text(settings.replace("{}", json.dumps(chosen), 1))
    return files
