"""A function for each command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from opgrid._arguments import as_list, flag, path_argument
from opgrid._call import Call, prepare, server_options
from opgrid._errors import IncompleteError, InputError
from opgrid._options import (
    DiffOptions,
    FilePath,
    FixOptions,
    Model,
    Models,
    ReportOptions,
    ServerOptions,
    SubmitOptions,
    SurveyOptions,
    Toolchains,
)
from opgrid._outputs import read_outputs
from opgrid._results import Diff, Fix, Report, Status
from opgrid._tables import Rows

if TYPE_CHECKING:
    from typing_extensions import Unpack


def submit(
    models: Models = (), toolchains: Toolchains = (), **options: Unpack[SubmitOptions]
) -> Report:
    """Tests one model or several on the toolchains. Findings are results, and raise nothing.

    A model is a file, a folder or an `onnx.ModelProto`. Each flag of `opgrid submit` is a keyword:
    `submit(model, ["rknn:rk3588+int8"], samples=array, max_error="5%")`.
    """
    with prepare(options, SubmitOptions) as call:
        words = [*call.arguments.models(models), *call.arguments.toolchains(toolchains)]
        return run_to_report(call, ["submit", *words], options)


def survey(toolchains: Toolchains, **options: Unpack[SurveyOptions]) -> Report:
    """Tests ONNX's operators with no model. Each flag of `opgrid survey` is a keyword."""
    with prepare(options, SurveyOptions) as call:
        return run_to_report(call, ["survey", *call.arguments.toolchains(toolchains)], options)


def run_to_report(call: Call, words: list[str], options: Mapping[str, Any]) -> Report:
    # The program then says "saved 3 .npz files in memory".
    folder = call.scratch / "memory"
    keeps_outputs = options.get("save_outputs") is True
    if keeps_outputs:
        call.options["save_outputs"] = folder
    if options.get("detach"):
        call.run(*words)
        call.check()
        quietly = server_options({**options, "progress": False})
        return report(call.stdout.split()[0], **quietly)
    call.run(*words, with_json=True)
    result = Report(call.read_json(), call.stdout, read_outputs(folder) if keeps_outputs else None)
    call.check(result)
    return result


def fix(model: Model, toolchain: FilePath, **options: Unpack[FixOptions]) -> Fix:
    """Makes a model work on a toolchain. Give `output=FILE`, `bundle=FOLDER`, or both.

    A model that cannot be fixed raises nothing, so look at the result's `state`. Each flag of
    `opgrid fix` is a keyword.
    """
    if not options.get("output") and not options.get("bundle"):
        raise InputError("give output=FILE, bundle=FOLDER, or both")
    with prepare(options, FixOptions) as call:
        named = path_argument(toolchain)
        call.run("fix", *call.arguments.models([model]), flag("toolchain", named), with_json=True)
        result = Fix(call.read_json(), call.stdout, named)
        call.check(result, [result.json["reason"]])
        return result


def diff(
    old: Report | FilePath, new: Report | FilePath | None = None, **options: Unpack[DiffOptions]
) -> Diff:
    """Compares two reports or JSON files, or else the versions of a toolchain in one."""
    statuses: dict[int, Status] = {0: "clean", 1: "failing"}
    with prepare(options, DiffOptions) as call:
        files = [call.arguments.report(each) for each in ([old] if new is None else [old, new])]
        call.run("diff", *files, with_json=True)
        result = Diff(call.read_json(), call.stdout, statuses.get(call.status, "incomplete"))
        call.check(result)
        return result


def report(run: Report | Fix | str = "last", **options: Unpack[ReportOptions]) -> Report:
    """Opens a stored run, also one that is incomplete. `wait=True` waits for its end."""
    with prepare(options, ReportOptions) as call:
        call.run("report", run_argument(run), with_json=True)
        result = Report(call.read_json(), call.stdout)
        # Status 3 may also mean that a file could not be written.
        if result.status != "incomplete":
            call.check(result)
        return result


def runs(limit: int = 20, **options: Unpack[ServerOptions]) -> Rows:
    """A row for each stored run, newest first. A limit of 0 gives all."""
    with prepare(options) as call:
        call.run("runs", flag("limit", limit), with_json=True)
        call.check()
        return list(call.read_json()["runs"])


def log(
    run: Report | Fix | str,
    subject: str,
    toolchain: str | None = None,
    **options: Unpack[ServerOptions],
) -> str:
    """The configuration of a case, model, node or operator, and all that the tools wrote."""
    with prepare(options) as call:
        call.options["toolchain"] = toolchain
        call.run("log", last=[run_argument(run), subject])
        call.check()
        return call.stdout


def cancel(run: Report | str, **options: Unpack[ServerOptions]) -> None:
    """Ends a run with the results that it has."""
    with prepare(options) as call:
        call.run("cancel", run_argument(run))
        call.check()


def run_argument(run: Report | Fix | str) -> str:
    name = run if isinstance(run, str) else run.run
    if not name.isalnum():
        raise InputError(f"{name!r} is neither a run's id nor 'last'")
    return name


def assert_works(
    models: Models = (), toolchains: Toolchains = (), **options: Unpack[SubmitOptions]
) -> Report:
    """For tests: raises AssertionError unless every model is shown to work on every toolchain.

    It fails for any finding, for a model whose values were not compared, and for an incomplete
    run. It takes the options of `submit`.
    """
    __tracebackhide__ = True
    if options.get("detach"):
        raise InputError("assert_works must wait for the run, so it cannot detach")
    options["fail_on"] = [*as_list(options.get("fail_on") or ()), "inconclusive", "unchecked"]
    try:
        result = submit(models, toolchains, **options)
    except IncompleteError as error:
        raise AssertionError(f"the run is incomplete: {error}\n\n{error.result or ''}") from None
    # With a baseline, a run is clean even if a model was broken before.
    if result.status == "clean" and result.works:
        return result
    reasons = [
        f"{row['model']} on {row['toolchain']}: {row['verdict']} (works: {row['works']})"
        for row in result.models
        if row["works"] != "yes"
    ]
    otherwise = "the run has no model" if not result.models else "the run fails"
    raise AssertionError(f"{'; '.join(reasons) or otherwise}\n\n{result}")
