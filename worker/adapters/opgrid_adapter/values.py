"""Turns the protocol's values into NumPy arrays, lists and dicts, and back."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .verdicts import InconclusiveError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LENGTH = struct.Struct("<I")
_PACKED_BITS = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}


def read_values(values: list[dict[str, Any]], folder: Path) -> dict[str, Any]:
    return {value["name"]: read_value(value, folder) for value in values}


def write_values(values: dict[str, Any], stem: Path) -> list[dict[str, Any]]:
    return [
        {"name": name, **write_value(value, Path(f"{stem}_{index}"))}
        for index, (name, value) in enumerate(values.items())
    ]


def read_value(value: dict[str, Any], folder: Path) -> Any:
    if "sequence" in value:
        return [read_value(element, folder) for element in value["sequence"]]
    if "keys" in value:
        keys, values = (read_value(value[part], folder).tolist() for part in ("keys", "values"))
        return dict(zip(keys, values))
    if "file" in value:
        return _read_elements(folder / value["file"], value).reshape(value["shape"])
    return None


def write_value(value: Any, stem: Path) -> dict[str, Any]:
    """Writes the value's tensors to files whose names begin with `stem`."""
    if value is None:
        return {}
    if isinstance(value, (list, tuple)):
        return {"sequence": [write_value(v, Path(f"{stem}_{i}")) for i, v in enumerate(value)]}
    if isinstance(value, dict):
        keys = sorted(value)
        return {
            "keys": write_value(np.array(keys), Path(f"{stem}_keys")),
            "values": write_value(np.array([value[key] for key in keys]), Path(f"{stem}_values")),
        }
    array = np.asarray(value)
    file = stem.with_suffix(".bin")
    dtype = "string" if array.dtype.kind in "OSU" else array.dtype.name
    file.write_bytes(_raw_data(array, dtype))
    return {"dtype": dtype, "shape": list(array.shape), "file": file.name}


def _read_elements(file: Path, tensor: dict[str, Any]) -> NDArray[Any]:
    if tensor["dtype"] == "string":
        return np.array(_split_strings(file.read_bytes()), dtype=object)
    try:
        # NumPy knows the narrow types once the toolchain has imported ml_dtypes.
        dtype = np.dtype(tensor["dtype"])
    except TypeError:
        raise InconclusiveError(f"the Python binding takes no {tensor['dtype']} input") from None
    bits = _PACKED_BITS.get(tensor["dtype"])
    if bits is None:
        return np.fromfile(file, dtype)
    groups = np.unpackbits(np.fromfile(file, np.uint8), bitorder="little").reshape(-1, bits)
    count = int(np.prod(tensor["shape"]))
    return np.packbits(groups[:count], axis=1, bitorder="little").view(dtype)


def _split_strings(data: bytes) -> list[str]:
    strings, start = [], 0
    while start < len(data):
        (length,) = _LENGTH.unpack_from(data, start)
        start += _LENGTH.size + length
        strings.append(data[start - length : start].decode(errors="surrogateescape"))
    return strings


def _raw_data(array: NDArray[Any], dtype: str) -> bytes:
    if dtype == "string":
        encoded = (
            text if isinstance(text, bytes) else str(text).encode(errors="surrogateescape")
            for text in array.flat
        )
        return b"".join(_LENGTH.pack(len(text)) + text for text in encoded)
    bits = _PACKED_BITS.get(dtype)
    if bits is None:
        return array.tobytes()
    one_per_row = array.reshape(-1, 1).view(np.uint8)
    groups = np.unpackbits(one_per_row, axis=1, count=bits, bitorder="little")
    return np.packbits(groups, bitorder="little").tobytes()
