"""Flattens the program's JSON into rows, for `pandas.DataFrame`."""

from __future__ import annotations

from typing import Any, Dict, List

Json = Dict[str, Any]
Rows = List[Dict[str, Any]]

FINDINGS = ("unsupported", "mismatch", "crash", "timeout")
RESULT_FIELDS = ("checked", "due_to", "stage", "evidence", "message", "cached", "seconds")


def answer(result: Json) -> str:
    """The column Works of the summary."""
    if result.get("verdict") in ("pass", "fallback"):
        return "yes" if result.get("checked") == "values" else "unchecked"
    return "no" if result.get("verdict") in FINDINGS else "unknown"


def result_columns(result: Json) -> Json:
    row = {"verdict": result.get("verdict", "pending")}
    row.update((field, result.get(field)) for field in RESULT_FIELDS)
    # JSON has "NaN" and "Infinity" as strings. An adapter's measure must not replace a column.
    for name, number in {"error": None, **result.get("measures", {})}.items():
        taken = name in row or name in ("model", "case", "op", "nodes", "toolchain", "works")
        row[f"measures.{name}" if taken else name] = None if number is None else float(number)
    return row


def results_of(subject: Json, report: Json) -> list[tuple[str, Json]]:
    """One for each toolchain. It is empty where the run has no result."""
    return [(each["id"], subject["results"].get(each["id"], {})) for each in report["toolchains"]]


def model_rows(report: Json) -> Rows:
    return [
        {
            "model": model["name"],
            "toolchain": toolchain,
            "works": answer(result),
            **result_columns(result),
            **({"verdict": None, "message": model["unusable"]} if "unusable" in model else {}),
        }
        for model in report["models"]
        for toolchain, result in results_of(model, report)
    ]


def case_rows(report: Json) -> Rows:
    return [
        {
            "case": case["id"],
            "op": case["op"],
            "toolchain": toolchain,
            **result_columns(result),
            "nodes": [f"{use['model']}: {use['node']}" for use in case["uses"]],
        }
        for case in report["cases"]
        for toolchain, result in results_of(case, report)
    ]


def operator_rows(report: Json) -> Rows:
    return [
        {
            "op": op,
            "toolchain": toolchain,
            **support,
            "limits": [limit["text"] for limit in support["limits"]],
        }
        for toolchain, by_op in report.get("support", {}).items()
        for op, support in by_op.items()
    ]


def change_rows(comparison: Json) -> Rows:
    kinds = {
        "regression": "regressions",
        "fix": "fixes",
        "changed": "changed",
        "unjudged": "unjudged",
    }
    return [
        {"change": kind, "model": None, "case": None, "op": None, **change}
        for kind, key in kinds.items()
        for change in comparison[key]
    ]
