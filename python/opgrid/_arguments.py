"""Turns Python's values into a command line, and into the files that it names."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from opgrid._errors import InputError

FILE_OPTIONS = {
    *("boards", "bundle", "csv", "html", "junit", "markdown", "output", "partial"),
    *("save_outputs", "suite", "tls_ca", "token_file"),
}
SWITCHES = {
    *("all", "approximate", "detach", "docker", "fix", "insecure", "no_cache", "no_fallback"),
    *("no_pack", "no_reduce", "optimise", "wait"),
}
#: The program splits these at commas, and may refuse a second flag.
LIST_OPTIONS = {"fail_on", "ops", "preprocess"}


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not is_path(value) else [value]


def path_argument(path: Any) -> str:
    """A form that cannot be read as a flag, a list, or standard output."""
    text = os.path.expanduser(os.fsdecode(path))
    if not text:
        raise InputError("a path is empty")
    return text if re.match(r"[\w./]", text) else f"./{text}"


def flag(name: str, value: object) -> str:
    # After an empty value, the program would take the next argument in its place.
    if not str(value):
        raise InputError(f"{name} is empty")
    return f"--{name.rstrip('_').replace('_', '-')}={value}"


def write_arrays(file: Path, arrays: Any) -> None:
    """Writes an array as .npy, or a mapping of them as .npz."""
    import numpy as np

    try:
        if not isinstance(arrays, Mapping):
            np.save(file, np.asarray(arrays), allow_pickle=False)
            return
        # numpy.savez would take an input named "file" for its own argument.
        with zipfile.ZipFile(file, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, np.asarray(array), allow_pickle=False)
    except ValueError as error:
        raise InputError(f"the data is not a plain array of numbers or strings: {error}") from error


class Arguments:
    """Makes the arguments of one call. What is only in memory goes into the folder `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._numbers = count(1)

    def models(self, models: Any) -> list[str]:
        if isinstance(models, Mapping):
            return [self._write_model(model, name) for name, model in models.items()]
        listed = [models] if isinstance(models, bytes) else as_list(models)
        return [
            path_argument(model)
            if is_path(model)
            else self._write_model(model, "model" if len(listed) == 1 else f"model_{index}")
            for index, model in enumerate(listed)
        ]

    def toolchains(self, toolchains: Any) -> list[str]:
        return [flag("toolchain", path_argument(each)) for each in as_list(toolchains)]

    def report(self, report: Any) -> str:
        """For a Report, a JSON file, or a run's id."""
        if is_path(report):
            return path_argument(report)
        if not hasattr(report, "save"):
            raise TypeError(f"expected a Report or a path, not {type(report).__name__}")
        file = self.scratch / f"report_{next(self._numbers)}.json"
        report.save(file)
        return str(file)

    def options(self, options: Mapping[str, Any]) -> Iterator[str]:
        for name, value in options.items():
            if name in SWITCHES:
                if value:
                    yield "--" + name.replace("_", "-")
            elif value is True:
                raise TypeError(f"{name} takes a value, not True")
            elif value is not None and value is not False:
                yield from (flag(name, text) for text in self._texts(name, value))

    def _texts(self, name: str, value: Any) -> list[str]:
        if name in FILE_OPTIONS:
            return [path_argument(value)]
        if name in ("baseline", "survey"):
            return [self.report(value)]
        if name == "samples" and not isinstance(value, Mapping):
            return [self._samples(value)]
        if name in ("shape", "value", "input", "samples"):
            if not isinstance(value, Mapping):
                raise TypeError(f"{name} must be a dictionary, by the name of the input")
            if name == "samples" and not value:
                raise InputError("samples is empty")
            return [f"{key}={self._setting(name, each)}" for key, each in value.items()]
        words = [str(each) for each in as_list(value)]
        # No flag at all would mean a survey of every operator.
        if name == "ops" and not words:
            raise InputError("ops is empty")
        return [",".join(words)] if name in LIST_OPTIONS and words else words

    def _setting(self, option: str, value: Any) -> str:
        if option == "shape":
            return ",".join(map(str, as_list(value)))
        if option == "value":
            return str(value).lower() if isinstance(value, bool) else str(value)
        return self._samples(value) if option == "samples" else self._data(value, "input")

    def _data(self, data: Any, stem: str) -> str:
        if is_path(data):
            return path_argument(data)
        file = self._new_path(stem, ".npy")
        write_arrays(file, data)
        return str(file)

    def _samples(self, samples: Any) -> str:
        if is_path(samples) or hasattr(samples, "__array__"):
            return self._data(samples, "samples")
        folder = self._new_path("samples", "")
        folder.mkdir()
        listed = as_list(samples)
        if not listed:
            raise InputError("samples is empty")
        for index, sample in enumerate(listed):
            # The program takes the files in the order of their names.
            stem = str(index).zfill(len(str(len(listed) - 1)))
            if not is_path(sample):
                suffix = ".npz" if isinstance(sample, Mapping) else ".npy"
                write_arrays(folder / f"{stem}{suffix}", sample)
            elif (path := Path(path_argument(sample))).exists():
                (folder / f"{stem}-{path.name}").symlink_to(path.resolve())
            else:
                raise InputError(f"samples: there is no {path}")
        return str(folder)

    def _new_path(self, stem: str, suffix: str) -> Path:
        path = self.scratch / f"{stem}{suffix}"
        return self.scratch / f"{stem}_{next(self._numbers)}{suffix}" if path.exists() else path

    def _write_model(self, model: Any, name: str) -> str:
        if not hasattr(model, "ir_version") or not hasattr(model, "SerializeToString"):
            raise TypeError(f"expected an onnx.ModelProto for '{name}', not {type(model).__name__}")
        file = self.scratch / (name if name.endswith(".onnx") else f"{name}.onnx")
        if not name or "/" in name or file.exists():
            raise InputError(f"'{name}' cannot name a model: it is empty, repeated or has a slash")
        try:
            serialised = model.SerializeToString()
        except Exception as error:  # Its class differs between the versions of protobuf.
            raise InputError(
                f"{file.name}: {error}; save a model of over 2 GiB with external data, "
                "and give its path"
            ) from error
        file.write_bytes(serialised)
        return str(file)
