"""`opgrid toolchains check` finds an adapter's faults before its users do."""

import re

import pytest

from support.npu import NEEDS_A_CONV, write_npu


def check(opgrid, *before, status, **keys):
    """Returns the verdicts by control."""
    done = opgrid.run(
        "toolchains", "check", write_npu(opgrid.folder, *before, **keys), status=status
    )
    rows = [re.split(r"  +", line.strip()) for line in done.stdout.splitlines()[1:]]
    return {row[0]: row[2] for row in rows}


def test_a_sound_adapter_passes_every_control(opgrid):
    verdicts = check(opgrid, NEEDS_A_CONV, status=0)
    assert len(verdicts) == 22
    assert set(verdicts.values()) == {"pass"}


@pytest.mark.parametrize(
    ("fault", "controls"),
    [
        (
            "inputs = {n: x[..., ::-1] if x.shape[2:] == (3,) else x for n, x in inputs.items()}",
            ["like an image [5, 7, 3]"],
        ),
        (
            "inputs = dict(zip(inputs, reversed(inputs.values()))) if 'Sub' in ops else inputs",
            ["two inputs"],
        ),
        (
            "inputs = {n: x.astype('i4') if x.dtype == 'i8' else x for n, x in inputs.items()}",
            ["int64"],
        ),
        ("if any(':' in name for name in inputs): raise CrashError('name')", ["names, open batch"]),
    ],
)
def test_a_harness_fault_fails_its_control(opgrid, fault, controls):
    verdicts = check(opgrid, fault, status=1)
    assert [name for name, verdict in verdicts.items() if verdict != "pass"] == controls


def test_an_adapter_that_never_works_is_incomplete(opgrid):
    assert set(check(opgrid, "raise OSError('no licence')", status=3).values()) == {"error"}


def test_an_unknown_toolchain_is_bad_usage(opgrid):
    assert "nosuch" in opgrid.run("toolchains", "check", "nosuch@1", status=2).stderr
