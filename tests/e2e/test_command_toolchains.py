"""Command-line tools as toolchains, and what it costs when they misbehave."""

import pytest

from support.tools import (
    ONLY_TANH,
    only,
    processes_of,
    results_by_op,
    verdicts_by_op,
    write_chain,
    write_command,
    write_recipe,
)

RULES = [
    {"match": "placed on CPU", "verdict": "fallback"},
    {"match": "^Internal", "verdict": "crash"},
    {"match": "No lowering", "verdict": "unsupported"},
]


def submit(opgrid, on_tanh, status, **keys):
    tool = write_command(opgrid.folder, f"if {ONLY_TANH}; then {on_tanh}; fi", **keys)
    return opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce", status=status)


@pytest.mark.parametrize(
    ("behaviour", "verdict", "message"),
    [
        ("echo fine", "pass", ""),
        ("echo 'Error: no Tanh'; echo bye; exit 1", "unsupported", "Error: no Tanh"),
        ("exit 11", "unsupported", "exited with status 11"),
        ("exit 127", "unsupported", "exited with status 127"),
        ("kill -SEGV $$", "crash", "SIGSEGV"),
        ("echo 'No lowering'; kill -ABRT $$", "crash", "SIGABRT"),
        ("exit 134", "crash", "134"),
        ("exit 139", "crash", "139"),
        ("echo 'Traceback (most recent call last):'; echo KeyError; exit 1", "crash", "KeyError"),
        ("echo 'Traceback (most recent call last):'", "pass", ""),
        ("echo 'Tanh placed on CPU' >&2", "fallback", "Tanh placed on CPU"),
        ("echo 'Tanh placed on CPU'; exit 2", "unsupported", "placed on CPU"),
        ("printf '10%%\\rInternal fault'", "crash", "Internal fault"),
        ("echo 'No lowering for Tanh'", "unsupported", "No lowering for Tanh"),
        ("echo 'No lowering'; printf '\\e[31mInternal\\xff error'", "crash", "Internal\ufffd"),
    ],
)
def test_verdict_follows_the_contract(opgrid, behaviour, verdict, message):
    done = submit(opgrid, behaviour, 0 if verdict in ("pass", "fallback") else 1, rules=RULES)

    assert verdicts_by_op(done.report) == only("Tanh", verdict)
    result = results_by_op(done.report)["Tanh"]
    assert message in result["message"]
    assert result["evidence"] == "compiled"


def test_a_hang_costs_one_case_and_is_tried_again_next_time(opgrid):
    for _ in range(2):
        done = submit(opgrid, "trap '' TERM; sleep 600", 1, timeout="1s")
        assert verdicts_by_op(done.report) == only("Tanh", "timeout")
        assert not results_by_op(done.report)["Tanh"]["cached"]
    assert results_by_op(done.report)["Relu"]["cached"]
    assert not processes_of(opgrid.home)


def test_an_endless_flood_costs_one_case(opgrid):
    done = submit(opgrid, "yes flood", 1, timeout="1s")
    assert verdicts_by_op(done.report) == only("Tanh", "timeout")


def test_a_rule_sees_a_line_that_the_log_has_no_room_for(opgrid):
    flood = "yes 'just noise' | head -c 20000000"
    done = submit(opgrid, f"{flood}; echo; echo No lowering; {flood}", 1, rules=RULES)

    assert verdicts_by_op(done.report) == only("Tanh", "unsupported")
    (case,) = (case for case in done.report["cases"] if case["op"] == "Tanh")
    log = opgrid.run("log", "last", case["id"][:8], status=0).stdout
    assert "opgrid left out" in log
    assert len(log) < 1.1 * 2**20


def test_a_daemon_neither_holds_up_its_case_nor_survives_it(opgrid):
    done = submit(opgrid, "(setsid sleep 600 &)", 0)
    assert verdicts_by_op(done.report) == only("Tanh", "pass")
    assert not processes_of(opgrid.home)


def test_a_memory_kill_is_a_crash_that_is_not_reused(opgrid):
    hog = "(head -c 400000000 /dev/zero; sleep 600) | tail -c 400000000"
    for _ in range(2):
        done = submit(opgrid, hog, 1, memory="100MiB")
        result = results_by_op(done.report)["Tanh"]
        assert (result["verdict"], result["cached"]) == ("crash", False)
        assert "100 MiB" in result["message"]


@pytest.mark.parametrize("shortage", ["echo 'No space left on device'; exit 1", "exit 137"])
def test_a_failure_that_may_be_the_machines_is_not_reused(opgrid, shortage):
    script = f'if test ! -e "$HERE/mended"; then {shortage}; fi'
    submit(opgrid, script, 1)
    (opgrid.folder / "mended").touch()
    submit(opgrid, script, 0)


@pytest.mark.parametrize("signal", ["KILL", "TERM", "STOP"])
def test_a_signal_from_outside_is_no_finding(opgrid, signal):
    submit(opgrid, f'if mkdir "$HERE/once"; then kill -{signal} $$; fi', 0, timeout="5s")
    assert (opgrid.folder / "once").exists()


def test_a_tool_that_changes_during_a_run_leaves_nothing_in_the_cache(opgrid):
    # On its first Tanh, the script is replaced by one that refuses everything but the control.
    swap = (
        """mkdir "$HERE/once" && { echo 'grep -q Conv "$1"' > "$0.new"; mv "$0.new" "$0"; }; true"""
    )
    done = submit(opgrid, swap, 1)
    assert "tool@1 changed during the run" in done.stderr
    assert set(verdicts_by_op(done.report).values()) == {"unsupported"}
    assert verdicts_by_op(submit(opgrid, swap, 0).report) == only("Tanh", "pass")


def test_a_crash_that_does_not_repeat_is_flaky(opgrid):
    done = submit(opgrid, 'if mkdir "$HERE/once"; then kill -SEGV $$; fi', 1)

    result = results_by_op(done.report)["Tanh"]
    assert (result["verdict"], result["flaky"]) == ("crash", True)
    assert "flaky" in done.stdout


def test_a_tool_that_rewrites_its_model_spoils_nothing(opgrid):
    vandal = write_command(opgrid.folder, ': > "$1"', name="vandal")
    reader = write_command(opgrid.folder, 'test -s "$1"', name="reader")
    opgrid.submit(write_chain(opgrid.folder), "-t", vandal, status=0)
    opgrid.submit(write_chain(opgrid.folder), "-t", reader, status=0)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (["sh", "-c", "echo 'licence server unreachable'; exit 1"], "licence server unreachable"),
        (["opgrid-no-such-tool", "{model}"], "opgrid-no-such-tool could not be started"),
    ],
)
def test_a_failed_control_ends_the_run_and_blames_no_operator(opgrid, command, why):
    broken = write_recipe(opgrid.folder, "broken", command=command)
    sound = write_recipe(opgrid.folder, "sound", command=["true"])
    done = opgrid.submit(write_chain(opgrid.folder), "-t", broken, "-t", sound, status=3)

    assert "broken@1 failed its control" in done.stderr
    assert why in done.stderr
    assert set(verdicts_by_op(done.report, "broken@1").values()) == {"error"}
    assert set(verdicts_by_op(done.report, "sound@1").values()) == {"pass"}


def test_a_tool_that_breaks_during_the_run_blames_no_operator(opgrid):
    script = f"""
        if {ONLY_TANH}; then touch "$HERE/expired"; fi
        if [ -e "$HERE/expired" ]; then echo 'licence expired'; exit 1; fi
    """
    tool = write_command(opgrid.folder, script)
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--jobs", "1", status=3)

    assert set(verdicts_by_op(done.report).values()) <= {"pass", "error"}
    assert "licence expired" in done.stderr


def test_a_changed_tool_reuses_nothing(opgrid):
    submit(opgrid, "true", 0)
    done = submit(opgrid, "exit 1", 1)
    assert not any(result["cached"] for result in results_by_op(done.report).values())


def test_a_log_file_on_the_command_line_does_not_defeat_the_cache(opgrid):
    calls = opgrid.folder / "calls.json"
    tool = write_recipe(opgrid.folder, command=["sh", "-c", 'echo >> "$0"', str(calls)])
    model = write_chain(opgrid.folder)
    opgrid.submit(model, "-t", tool, status=0)
    first = len(calls.read_text())

    opgrid.submit(model, "-t", tool, status=0)
    assert len(calls.read_text()) == first + 3, "only the controls run again"
    opgrid.submit(model, "-t", tool, "--no-cache", status=0)
    assert len(calls.read_text()) == 2 * first + 3


def test_a_failed_install_names_its_cause_and_leaves_only_the_log(opgrid):
    opgrid.environment["OPGRID_CACHE"] = str(opgrid.folder / "cache")
    tool = write_recipe(opgrid.folder, command=["true"], install={"conda": ["zlib=0.0.0"]})
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, status=3)

    left = {path.suffix: path for path in (opgrid.folder / "cache" / "toolchains").iterdir()}
    assert left.keys() == {".lock", ".log"}
    assert str(left[".log"]) in done.stderr
    assert "zlib" in done.stderr
