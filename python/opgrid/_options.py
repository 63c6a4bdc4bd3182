"""The keyword arguments. Each is the command's flag of the same name, but for the few noted."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Callable, Literal, Mapping, Protocol, Sequence, TypedDict, Union

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from opgrid._results import Report


class ModelProto(Protocol):
    """An `onnx.ModelProto`. opgrid does not need the package `onnx`."""

    @property
    def ir_version(self) -> int: ...

    def SerializeToString(self) -> bytes: ...  # noqa: N802


FilePath = Union[str, "os.PathLike[str]"]
Model = Union[FilePath, ModelProto]
Models = Union[Model, Sequence[Model], Mapping[str, ModelProto]]
Toolchains = Union[FilePath, Sequence[FilePath]]
Words = Union[str, Sequence[str]]
#: 0.05 or "5%".
Share = Union[float, str]
Data = Union[FilePath, "ArrayLike"]
Samples = Union[Data, Sequence[Union[Data, Mapping[str, "ArrayLike"]]]]
Progress = Union[bool, Callable[[str], object]]


class ServerOptions(TypedDict, total=False):
    server: str | None
    #: No flag. It reaches the program through its environment.
    token: str | None
    token_file: FilePath | None
    tls_ca: FilePath | None
    insecure: bool
    #: No flag. True prints to standard error, and a function gets each line.
    progress: Progress


class _FarmOptions(ServerOptions, total=False):
    pool: str | None
    jobs: int | None
    no_cache: bool
    no_pack: bool
    docker: bool
    image: Words | None
    boards: FilePath | None


class _InputOptions(TypedDict, total=False):
    shape: Mapping[str, Sequence[int] | int | str] | None
    value: Mapping[str, float | str] | None
    input: Mapping[str, Data] | None
    samples: Samples | Mapping[str, Samples] | None
    preprocess: Words | None
    measure: Words | None
    max_error: Share | None
    optimise: bool
    budget: int | None


class _FormatOptions(TypedDict, total=False):
    all: bool
    html: FilePath | None
    junit: FilePath | None
    markdown: FilePath | None
    csv: FilePath | None


class _RunOptions(_FarmOptions, _FormatOptions, total=False):
    baseline: Report | FilePath | None
    recheck: Share | None
    fix: bool
    detach: bool


class SubmitOptions(_RunOptions, _InputOptions, total=False):
    suite: FilePath | None
    only: Literal["models"] | None
    fail_on: Words | None
    max_slowdown: Share | None
    no_reduce: bool
    #: True keeps them in memory, for `Report.outputs`.
    save_outputs: bool | FilePath | None


class SurveyOptions(_RunOptions, total=False):
    ops: Words | None
    depth: Literal["quick", "full"] | None


class FixOptions(_FarmOptions, _InputOptions, total=False):
    output: FilePath | None
    bundle: FilePath | None
    partial: FilePath | None
    approximate: bool
    survey: Report | FilePath | None
    no_fallback: bool
    pin: Words | None
    without: Words | None


class ReportOptions(ServerOptions, _FormatOptions, total=False):
    wait: bool


class DiffOptions(TypedDict, total=False):
    #: The flag --from, whose name Python keeps for itself.
    from_: str | None
    to: str | None
    fail_on: Literal["slower"] | None
    max_slowdown: Share | None
    all: bool
