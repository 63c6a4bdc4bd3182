"""Times a compiled model. It needs only Python's own library, so a board's script can use it."""

from __future__ import annotations

import time
from typing import Callable

_BUDGET_SECONDS = 0.25
_FEWEST_RUNS = 5
_MOST_RUNS = 50
_SLOW_RUN_SECONDS = 1.0


def time_runs(
    run: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The microseconds that each of several calls takes. The model must have run once already."""

    def once() -> float:
        start = clock()
        run()
        return clock() - start

    # A slow model is warm after its first run, and more runs would eat into its time limit.
    warm_up = once()
    if warm_up > _SLOW_RUN_SECONDS:
        return [1e6 * warm_up]
    times: list[float] = []
    while len(times) < _FEWEST_RUNS or (len(times) < _MOST_RUNS and sum(times) < _BUDGET_SECONDS):
        times.append(once())
    return [1e6 * seconds for seconds in times]
