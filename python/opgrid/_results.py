"""What the functions return: the program's JSON and its summary, with views of them."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from opgrid import _tables
from opgrid._arguments import write_arrays
from opgrid._call import prepare
from opgrid._errors import InputError
from opgrid._outputs import Arrays, as_file_name, read_arrays
from opgrid._tables import Json, Rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from opgrid._options import FilePath, Progress

Status = Literal["clean", "failing", "incomplete"]
FixState = Literal["not_needed", "fixed", "partly_fixed", "not_fixed", "incomplete"]


class Result:
    def __init__(self, document: Json, summary: str) -> None:
        #: What the command's --json writes.
        self.json = document
        #: What the command prints.
        self.summary = summary

    def save(self, file: FilePath) -> None:
        """Writes `json` to a file."""
        Path(file).expanduser().write_text(json.dumps(self.json, indent=1) + "\n")

    def __str__(self) -> str:
        return self.summary.rstrip("\n")

    def _repr_html_(self) -> str:
        # Names and messages are other people's text. MathJax leaves a <pre> alone too.
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(str(self))}</pre>'


class Report(Result):
    """A run of `submit` or `survey`."""

    def __init__(
        self,
        document: Json,
        summary: str,
        outputs: Mapping[tuple[str, str], dict[str, Arrays]] | None = None,
    ) -> None:
        super().__init__(document, summary)
        self._outputs = outputs

    @property
    def run(self) -> str:
        """The run's id."""
        return str(self.json["run"])

    @property
    def status(self) -> Status:
        """As the exit status is 0, 1 or more. A clean run may be unchecked: see `works`."""
        return cast(Status, self.json["status"])

    @property
    def page(self) -> str | None:
        """The address of the run's page on the coordinator, if it has one."""
        return self.json.get("page")

    @property
    def works(self) -> bool:
        """Whether the run is complete, and every whole model gave right values everywhere."""
        return self.status != "incomplete" and {row["works"] for row in self.models} == {"yes"}

    @property
    def models(self) -> Rows:
        """A row for each whole model on each toolchain."""
        return _tables.model_rows(self.json)

    @property
    def cases(self) -> Rows:
        """A row for each case on each toolchain."""
        return _tables.case_rows(self.json)

    @property
    def operators(self) -> Rows:
        """For a survey, a row for each operator on each toolchain."""
        return _tables.operator_rows(self.json)

    def outputs(self, model: str | None = None, toolchain: str | None = None) -> dict[str, Arrays]:
        """What a toolchain computed for a model: by judged sample, then by output.

        It needs `submit(..., save_outputs=True)`. Leave out a name if the run has only one.
        """
        if self._outputs is None:
            raise InputError("the outputs were not kept; call submit with save_outputs=True")
        model = choose("model", model, [each["name"] for each in self.json["models"]])
        toolchain = choose("toolchain", toolchain, [each["id"] for each in self.json["toolchains"]])
        outputs = self._outputs.get((as_file_name(model), as_file_name(toolchain)))
        if outputs is None:
            raise InputError(f"{model} has no outputs on {toolchain}")
        return outputs

    def __str__(self) -> str:
        # The command prints these to standard error, so the summary lacks them.
        notes = [f"note: {note}" for note in self.json.get("notes", [])]
        gaps = [f"incomplete: {gap}" for gap in self.json["gaps"]]
        remarks = ("".join(c if c.isprintable() else " " for c in line) for line in notes + gaps)
        return "\n".join(filter(None, [super().__str__(), *remarks]))

    def __repr__(self) -> str:
        return f"<opgrid.Report {self.run}: {self.status}>"

    def _repr_html_(self) -> str:
        if not self.page or not self.page.startswith(("http://", "https://")):
            return super()._repr_html_()
        link = f'<a href="{html.escape(self.page)}" target="_blank">The page of this run</a>'
        return f"{super()._repr_html_()}<p>{link}</p>"


def choose(kind: str, name: str | None, names: list[str]) -> str:
    if name is None and len(names) == 1:
        name = names[0]
    if name is None or name not in names:
        raise InputError(f"name one {kind} of this run: {', '.join(names)}")
    if sum(as_file_name(other) == as_file_name(name) for other in names) > 1:
        raise InputError(f"the outputs of {name} are mixed with those of a like name; rename it")
    return name


class Fix(Result):
    """The outcome of `fix`."""

    def __init__(self, document: Json, summary: str, toolchain: str) -> None:
        super().__init__(document, summary)
        output, bundle = document["output"], (document["bundle"] or {}).get("folder")
        #: The model that was written, if any. Unless `state` is good, it is that of `partial`.
        self.output = Path(output).absolute() if output else None
        #: The bundle's folder, if it was written.
        self.bundle = Path(bundle).absolute() if bundle else None
        # A recipe of the user's own is known only by its file.
        is_recipe = os.path.isfile(toolchain)
        self._toolchain = os.path.abspath(toolchain) if is_recipe else document["toolchain"]

    @property
    def run(self) -> str:
        """The run's id."""
        return str(self.json["run"])

    @property
    def state(self) -> FixState:
        return cast(FixState, self.json["state"])

    @property
    def works(self) -> bool:
        """The model is fixed or needs no fix, and its values were compared."""
        return bool(self.json["works"])

    @property
    def changes(self) -> Rows:
        """A row for each rewrite, also for those that only the bundle has."""
        changes = self.json["changes"] + (self.json["bundle"] or {}).get("changes", [])
        return [{**change, "cause": change["cause"]["verdict"]} for change in changes]

    def run_bundle(self, inputs: Mapping[str, ArrayLike], *, progress: Progress = False) -> Arrays:
        """Runs the bundle's own run.py in the toolchain's environment, and returns its outputs."""
        if self.bundle is None:
            raise InputError("no bundle was written")
        if not isinstance(inputs, Mapping):
            raise TypeError("inputs must be a dictionary of arrays, by the name of the input")
        with prepare({"progress": progress}) as call:
            files = call.scratch / "inputs.npz", call.scratch / "outputs.npz"
            write_arrays(files[0], inputs)
            command = ["python", str(self.bundle / "run.py"), *map(str, files)]
            call.run("toolchains", "exec", self._toolchain, last=command)
            call.check()
            return read_arrays(files[1])

    def __repr__(self) -> str:
        return f"<opgrid.Fix {self.run}: {self.state}>"


class Diff(Result):
    """What changed between two reports, or between two versions in one."""

    def __init__(self, document: Json, summary: str, status: Status) -> None:
        super().__init__(document, summary)
        #: "failing" if there are regressions.
        self.status = status

    @property
    def changes(self) -> Rows:
        """A row for each cell that differs."""
        return _tables.change_rows(self.json)

    def __repr__(self) -> str:
        return f"<opgrid.Diff: {self.status}>"
