"""Times a compiled model. It needs only Python's own library, so a board's script can use it."""

from __future__ import annotations

import time
from typing import Callable

_BUDGET_SECONDS = 0.05
_FEWEST_RUNS = 5
_MOST_RUNS = 50
_SLOW_RUN_SECONDS = 1.0


def _seconds_waited() -> float:
    """For a core that other jobs held, by this thread so far. Not every kernel counts it."""
    try:
        with open("/proc/thread-self/schedstat") as counts:
            return int(counts.read().split()[1]) / 1e9
    except OSError:
        return 0


def time_runs(
    run: Callable[[], object],
    clock: Callable[[], float] = time.perf_counter,
    waits: Callable[[], float] = _seconds_waited,
) -> list[float]:
    """The microseconds that each of several calls takes. The model must have run once already."""

    def once() -> float:
        waited, start = waits(), clock()
        run()
        taken = clock() - start
        waited = waits() - waited
        # A wait that is not the shorter of the two came outside the run.
        return taken - waited if waited < taken else taken

    # A slow model is warm after its first run, and more runs would eat into its time limit.
    warm_up = once()
    if warm_up > _SLOW_RUN_SECONDS:
        return [1e6 * warm_up]
    times: list[float] = []
    while len(times) < _FEWEST_RUNS or (len(times) < _MOST_RUNS and sum(times) < _BUDGET_SECONDS):
        times.append(once())
    return [1e6 * seconds for seconds in times]
