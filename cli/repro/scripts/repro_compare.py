"""Compares an output with the expected one, within the bounds that repro.json gives for it."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from opgrid_adapter.values import read_value

if TYPE_CHECKING:
    from numpy.typing import NDArray

with contextlib.suppress(ImportError):
    import ml_dtypes  # noqa: F401 (it teaches NumPy the narrow types)


def find_difference(expected: dict[str, Any], actual: dict[str, Any], folder: Path) -> str:
    """Empty if there is none."""
    if any((kind in expected) != (kind in actual) for kind in ("file", "sequence", "keys")):
        return "it is another kind of value"
    if "file" in expected:
        return _compare(read_value(expected, folder), read_value(actual, folder), expected, folder)
    wanted, given = _parts(expected), _parts(actual)
    if len(wanted) != len(given):
        return f"its length is {len(given)}, not {len(wanted)}"
    return next(filter(None, (find_difference(a, b, folder) for a, b in zip(wanted, given))), "")


def check_part(
    part: dict[str, Any], expected: dict[str, Any], actual: dict[str, Any], folder: Path
) -> str:
    """Whether the part that opgrid found wrong still has half of the error that it had."""
    if "file" not in expected:
        return ""
    want = read_value(expected, folder).astype(np.float64)
    got = read_value(actual, folder).astype(np.float64).reshape(want.shape)
    box = tuple(slice(begin, end) for begin, end in zip(part["begin"], part["end"]))
    usual = np.abs(want[box]) < float(expected["mask_from"])
    with np.errstate(all="ignore"):
        error = np.linalg.norm((got - want)[box][usual]) / np.linalg.norm(want[box][usual])
    if not error >= float(part["error"]) / 2:
        return ""
    return f"the values from {part['begin']} to {part['end']} have an error of {error:.1%}"


def _parts(value: dict[str, Any]) -> list[dict[str, Any]]:
    return [value["keys"], value["values"]] if "keys" in value else value.get("sequence", [])


def _compare(want: NDArray[Any], got: NDArray[Any], bounds: dict[str, Any], folder: Path) -> str:
    if want.size == got.size == 0:
        return ""
    if want.squeeze().shape != got.squeeze().shape:
        return f"its shape is {list(got.shape)}, not {list(want.shape)}"
    if bounds["shape_only"]:
        is_ruined = (
            want.dtype.kind == "f" and np.isfinite(want).all() and not np.isfinite(got).all()
        )
        return "it has NaNs or infinities" if is_ruined else ""
    if object in (want.dtype, got.dtype):
        return "" if want.ravel().tolist() == got.ravel().tolist() else "its strings are wrong"
    shape = want.shape
    want, got = _numbers(want), _numbers(got != 0 if want.dtype == bool else got)
    if "undecided" in bounds:
        undecided = np.fromfile(folder / bounds["undecided"], np.uint8) != 0
        got = np.where(undecided, want, got)

    with np.errstate(all="ignore"):
        size, error = np.abs(want), np.abs(got - want)
        is_mask = size >= float(bounds["mask_from"])
        allowed = bounds["slack"] + np.where(
            is_mask, bounds["of_mask"] * size, float(bounds["absolute"]) + bounds["relative"] * size
        )
        finite = np.isfinite(want) & np.isfinite(got)
        wrong = ~np.where(
            finite, error <= allowed, (want == got) | (np.isnan(want) & np.isnan(got))
        )
        usual = finite & ~is_mask
        overall = np.sqrt(np.sum(error[usual] ** 2) / np.sum(size[usual] ** 2))
    if wrong.sum() > bounds["flips"]:
        worst = np.argmax(np.where(wrong, np.where(finite, error, np.inf), -1))
        place = [int(index) for index in np.unravel_index(worst, shape)] if shape else []
        return (
            f"{wrong.sum()} of {wrong.size} values are wrong; "
            f"at {place} it gives {got[worst].item():.6g}, not {want[worst].item():.6g}"
        )
    if (
        overall > float(bounds["overall"])
        and error[usual].max() > bounds["floor"] + bounds["slack"]
    ):
        return f"the error's norm is {overall:.3g} of the reference's"
    return ""


def _numbers(tensor: NDArray[Any]) -> NDArray[Any]:
    """Wide enough for 64-bit integers."""
    return tensor.astype(np.clongdouble if tensor.dtype.kind == "c" else np.longdouble).ravel()
