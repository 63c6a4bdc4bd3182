"""Converts one model with rknn-toolkit 1.x, which has no command of its own: TARGET MODEL."""

import sys


def convert(target: str, model: str) -> int:
    from rknn.api import RKNN

    # A verbose log names the layer that was being processed when the toolkit failed.
    rknn = RKNN(verbose=True)
    rknn.config(target_platform=[target])
    failed = (
        rknn.load_onnx(model=model)
        or rknn.build(do_quantization=False)
        or rknn.export_rknn("model.rknn")
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(convert(*sys.argv[1:]))
