"""OpenCV's DNN module.

Most of this file keeps the ways of the Python binding from looking like faults of an operator.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from opgrid_adapter import Accepted, Case, InconclusiveError, Settings, UnsupportedError, serve

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Feeds = dict[str, NDArray[Any]]

# OpenCV holds a quantised uint8 tensor as int8, lower by this much.
_UINT8_SHIFT = 128
_NAMES_MATTER = "before 4.7, OpenCV knows quantised tensors only by names that end in 'quantized'"


class _Blob(np.ndarray[Any, Any]):
    """The binding takes a plain 3-D array for an image, and its last axis for the channels."""

    wrap_channels = False


class OpenCvAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(cv2.__version__)
        # The worker decides how many cases run at once.
        cv2.setNumThreads(1)
        release = tuple(map(int, cv2.__version__.split(".")[:2]))
        self._goes_by_names = release < (4, 7)
        self._keeps_types_and_ranks = release >= (5, 0)
        # cv2.Mat does the same, but some builds leave it out.
        cv2._registerMatType(_Blob)

    def run(self, case: Case) -> Accepted:
        try:
            return self._run(case)
        except UnsupportedError as error:
            print(error)
            if self._goes_by_names and re.search('argument "(scales|zeropoints)"', str(error)):
                raise InconclusiveError(_NAMES_MATTER) from None
            message = _without_build_paths(str(error))
            limit = None if self._keeps_types_and_ranks else _limit_at_the_inputs(case, message)
            if limit:
                raise InconclusiveError(f"{limit}: {message}") from None
            raise UnsupportedError(message) from None

    def _run(self, case: Case) -> Accepted:
        with case.stage("import", cv2.error):
            net = cv2.dnn.readNetFromONNX(str(case.model))
        if self._keeps_types_and_ranks:
            return Accepted("executed", _forward(case, net, _typed_feeds(case)))
        layers = [net.getLayer(net.getLayerId(name)).type for name in net.getLayerNames()]
        feeds = _make_feeds(case, [layer for layer in layers if layer != "Const"])
        accepted = _forward_any_way(case, net, feeds)

        is_quantised = any(layer == "Quantize" or layer.endswith("Int8") for layer in layers)
        if self._goes_by_names and is_quantised and b"quantized" not in case.model.read_bytes():
            return Accepted("executed", accepted.outputs, doubt=_NAMES_MATTER)
        return accepted


def _limit_at_the_inputs(case: Case, refusal: str) -> str | None:
    """What OpenCV 4 refuses only at a model's inputs, and takes from another node."""
    if "!empty() in function 'forward'" in refusal or (
        not case.input_types and "inputs.size() in function" in refusal
    ):
        return "OpenCV runs no model whose outputs are all constants"
    if "inputs.size() == requiredOutputs" in refusal and len(case.input_types) > 1:
        return "OpenCV takes no input that is unused, unless it is the last"
    if "clamped.start < clamped.end" in refusal and any(
        isinstance(value, np.ndarray) and value.ndim == 0 for value in case.inputs.values()
    ):
        return "OpenCV cannot reshape an input that is a scalar"
    return None


def _typed_feeds(case: Case) -> Feeds:
    if any(value.dtype.kind not in "biuf" for value in case.tensors.values()):
        raise InconclusiveError("the Python binding takes only tensors of real numbers")
    if any(value.size == 0 for value in case.tensors.values()):
        raise InconclusiveError("OpenCV takes no empty input")
    # The binding refuses float16, and the net converts between float types itself.
    return {
        name: value.astype(np.float32) if value.dtype == np.float16 else value
        for name, value in case.tensors.items()
    }


def _make_feeds(case: Case, layers: list[str]) -> Feeds:
    """OpenCV turns every input into float32, and the binding refuses some types outright."""
    first_layer = layers[0] if layers else ""
    if first_layer.endswith("Int8") or first_layer == "Requantize":
        raise InconclusiveError("OpenCV takes no quantised input: it turns inputs into float32")
    feeds = {}
    for name, value in case.inputs.items():
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            raise InconclusiveError("the Python binding takes only tensors of real numbers")
        if value.size == 0:
            raise InconclusiveError("OpenCV takes no empty input")
        feeds[name] = value.astype(np.float32)
        if value.dtype.kind in "iu" and np.abs(feeds[name]).max() >= 2**24:
            raise InconclusiveError("OpenCV turns inputs into float32, which rounds these integers")
        if value.dtype == np.uint8 and first_layer == "Dequantize":
            feeds[name] -= _UINT8_SHIFT
    return feeds


def _forward_any_way(case: Case, net: Any, feeds: Feeds) -> Accepted:
    """A Mat has two axes at least, so a vector must go in as either a column or a row."""
    if not any(feed.ndim == 1 and feed.size > 1 for feed in feeds.values()):
        return Accepted("executed", _forward(case, net, feeds))

    doubt = "OpenCV has no 1-D input, and a row gives another answer than a column"
    rows = {name: feed[None] if feed.ndim == 1 else feed for name, feed in feeds.items()}
    try:
        as_columns = _forward(case, net, feeds)
    except UnsupportedError as refusal:
        as_rows = _forward_afresh(case, rows)
        if as_rows is None:
            raise refusal
        return Accepted("executed", as_rows, doubt=doubt)
    as_rows = _forward_afresh(case, rows)
    agree = as_rows is None or all(
        as_rows[name].tobytes() == output.tobytes() for name, output in as_columns.items()
    )
    return Accepted("executed", as_columns, doubt="" if agree else doubt)


def _forward_afresh(case: Case, feeds: Feeds) -> Feeds | None:
    """None if OpenCV refuses. A net keeps state from its last shapes, so this takes a new one."""
    try:
        return _forward(case, cv2.dnn.readNetFromONNX(str(case.model)), feeds)
    except UnsupportedError:
        return None


def _forward(case: Case, net: Any, feeds: Feeds) -> Feeds:
    def infer() -> Any:
        for name, feed in feeds.items():
            net.setInput(feed.view(_Blob), name)
        return net.forward(list(case.output_types))

    try:
        with case.stage("run", cv2.error):
            outputs = infer()
    except UnsupportedError as error:
        # It refuses to be given an input that no layer reads.
        if "inputs.size() == requiredOutputs" in str(error) and len(feeds) > 1:
            fewer = _forward_afresh(case, dict(list(feeds.items())[:-1]))
            if fewer is not None:
                return fewer
        raise
    values = {
        name: _as_declared(output, declared)
        for (name, declared), output in zip(case.output_types.items(), outputs)
    }
    # The first form of the inputs that works gives the outputs, and so the time.
    if not case.times_us:
        case.time(infer)
    return values


def _as_declared(output: NDArray[Any] | None, declared: str | None) -> NDArray[Any]:
    if output is None:
        return np.empty(0, np.float32)
    if declared == "uint8" and output.dtype == np.int8:
        return output.astype(np.int16) + _UINT8_SHIFT
    return np.array(output)


def _without_build_paths(message: str) -> str:
    """Errors nest, each behind the path at which OpenCV was built. The last is the cause."""
    cause = re.split(r"OpenCV\([\w.-]+\) \S+: error: ", message)[-1]
    cause = re.sub(r"^\(-\d+:Unspecified error\) *(in function '.*')?", "", cause)
    return " ".join(re.sub(r"(?m)^>( >)*", "", cause).split()).lstrip(": ")


if __name__ == "__main__":
    serve(OpenCvAdapter)
