"""How often a model runs for its time."""

import pytest

from opgrid_adapter import time_runs


def time_with(*seconds):
    """Each run takes the next of `seconds`, and the last from then on."""
    now, left = [0.0], list(seconds)

    def run():
        now[0] += left.pop(0) if len(left) > 1 else left[0]

    return time_runs(run, lambda: now[0], lambda: 0)


def test_the_warm_up_does_not_count_and_the_budget_ends_the_runs():
    assert time_with(0.5, 0.004) == pytest.approx([4_000] * 13)


def test_a_quick_model_runs_at_most_50_times():
    assert len(time_with(1e-6)) == 50


def test_a_model_past_the_budget_still_shows_its_spread():
    assert len(time_with(0.5)) == 5


def test_a_slow_model_runs_only_once_more():
    assert time_with(20, 1) == pytest.approx([20e6])


def test_the_wait_for_a_core_is_left_out():
    now, waited = [0], [0]

    def run():
        now[0] += 5
        waited[0] += 3

    assert time_runs(run, lambda: now[0], lambda: waited[0]) == [2e6]
