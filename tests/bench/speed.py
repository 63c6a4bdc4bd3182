"""Measures opgrid beside its peers, on the same cases and cores, and prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import cpu_rows
import npu_rows
import queue_rows
import waiting_rows
from measuring import Settings

from support.program import TEST_MODELS

ROWS = {
    "script": cpu_rows.usual_script,
    "polygraphy": cpu_rows.polygraphy,
    "floor": cpu_rows.floor,
    "queue": queue_rows.no_op_jobs,
    "packing": npu_rows.packing,
    "rknn": waiting_rows.rknn,
    "horizon": waiting_rows.horizon,
    "cached": waiting_rows.cached_night,
    "nightly": cpu_rows.nightly,
    "small": cpu_rows.small_model,
    "tenfold": cpu_rows.tenfold,
    "samples": cpu_rows.samples,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--peer-seconds", type=float, default=20, help="a slower pass is sampled for this long"
    )
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}")
    if not (TEST_MODELS / "models" / "SOURCES.tsv").exists():
        parser.error(f"{TEST_MODELS} has no models/SOURCES.tsv; set $OPGRID_TEST_MODELS")

    print("| Work | Beside | opgrid | The peer | Ratio |\n" + "|---" * 5 + "|")
    for row in options.rows or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            ROWS[row](Settings(TEST_MODELS, Path(scratch), options.runs, options.peer_seconds))


if __name__ == "__main__":
    main()
