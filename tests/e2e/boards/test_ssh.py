"""A real sshd and a real ONNX Runtime on boards that hang, reboot, vanish and fall sick."""

import json
import re

from support.boards import TOOLCHAIN, runs_on_boards, write_board_recipe
from support.tools import results_by_op, verdicts_by_op, wait_until, write_adapter

ALL_PASS = {"Relu": "pass", "Tanh": "pass"}


def submit(opgrid, model, recipe, status, jobs=1):
    options = ("--boards", "boards.yaml", "--no-reduce", "--jobs", jobs)
    return opgrid.submit(model, "-t", recipe, *options, status=status)


def count_runs(folder, op):
    return [ops for _, ops in runs_on_boards(folder)].count(op)


def test_the_built_in_recipe_runs_on_a_busybox_board(opgrid, rack, model):
    rack.add("a")
    toolchain = "onnxruntime-board@1:lab"
    done = submit(opgrid, model, toolchain, status=0)
    results = [*results_by_op(done.report, toolchain).values()]
    results.append(done.report["models"][0]["results"][toolchain])
    assert [(r["verdict"], r["evidence"], r["board"]) for r in results] == [
        ("pass", "on_board", "a")
    ] * 3
    assert ["measured_us" in r.get("measures", {}) for r in results] == [False, False, True]
    assert "timed_on" not in results[-1]
    log = opgrid.run("log", "last", model.name, status=0).stdout
    assert re.search(r"on a, with onnxruntime 1\.\d+", log)


def test_a_board_has_one_job_and_never_waits_for_a_compiler(opgrid, rack, model):
    rack.add("a")
    # The compiler holds on to Relu until the only board has run Tanh.
    compiler = """
        if grep -q Relu "$0" && ! grep -q Tanh "$0"; then
            until grep -qx 'a Tanh' "$HERE/runs"; do sleep 0.1; done
        fi"""
    recipe = write_board_recipe(
        opgrid.folder,
        twist='mkdir /run/busy || touch "$SHARED/overlap"',
        after="rmdir /run/busy",
        command=["sh", "-c", compiler, "{model}"],
        environment={"HERE": str(opgrid.folder)},
        variants={"other": {}},
    )
    options = ("-t", f"{recipe}+other", "--boards", "boards.yaml", "--jobs", 6)
    report = opgrid.submit(model, "-t", recipe, *options, status=0).report
    assert verdicts_by_op(report) == verdicts_by_op(report, "tool@1+other") == ALL_PASS
    assert not (opgrid.folder / "overlap").exists()


def test_the_report_says_where_simulator_and_board_disagree(opgrid, rack, model):
    rack.add("a")
    write_adapter(opgrid.folder, name="simulator")
    zeros = "if only Tanh; then head -c 24 /dev/zero > output_0.bin; fi"
    recipe = write_board_recipe(opgrid.folder, after=zeros, compiler="simulator.yaml")
    done = submit(opgrid, model, recipe, status=1)
    results = results_by_op(done.report)
    assert (results["Tanh"]["verdict"], results["Tanh"]["board"]) == ("mismatch", "a")
    assert results["Tanh"]["simulator"]["verdict"] == "pass"
    assert results["Relu"]["verdict"] == "pass"
    assert "simulator" not in results["Relu"]
    assert "simulator" in done.stdout
    case = next(case["id"] for case in done.report["cases"] if case["op"] == "Tanh")
    assert "in its simulator: pass" in opgrid.run("log", "last", case, status=0).stdout


def test_a_hang_is_ended_on_the_board(opgrid, rack, model):
    (board,) = rack.add("a", health="! ps | grep 'slee[p] 600'")
    recipe = write_board_recipe(
        opgrid.folder, "if only Tanh; then setsid sleep 600 & hang; fi", board={"timeout": "8s"}
    )
    done = submit(opgrid, model, recipe, status=1)
    assert verdicts_by_op(done.report) == {"Relu": "pass", "Tanh": "timeout"}
    # The health check would have seen what the case left running.
    assert board.boots == 1


def test_a_reboot_costs_the_case_nothing(opgrid, rack, model):
    (board,) = rack.add("a")
    twist = "if only Tanh && once rebooted; then kill 1; hang; fi"
    done = submit(opgrid, model, write_board_recipe(opgrid.folder, twist), status=0)
    assert verdicts_by_op(done.report) == ALL_PASS
    assert (board.boots, board.resets) == (2, 0)


def test_a_link_that_is_lost_twice_in_one_case_is_no_finding(opgrid, rack, model):
    (board,) = rack.add("a", link_timeout="6s", reset=[])
    twist = "if only Tanh && { once first || once second; }; then ip link set lo down; hang; fi"
    recipe = write_board_recipe(opgrid.folder, twist)
    arguments = ("-t", recipe, "--boards", "boards.yaml", "--jobs", 1, "--json", "report.json")
    with opgrid.start("submit", model, *arguments) as process:
        outages = 0
        for line in process.stderr:
            if "board a is resetting: it is out of reach" in line:
                outages += 1
                board.set_link("up")
        assert process.wait() == 0
    assert verdicts_by_op(json.loads((opgrid.folder / "report.json").read_text())) == ALL_PASS
    assert outages >= 2
    assert board.boots == 1


def test_a_case_that_takes_down_two_boards_is_a_crash(opgrid, rack, model):
    boards = rack.add("a", "b")
    twist = "if only Tanh; then touch /run/wedged; echo NPU timeout; exit 1; fi"
    done = submit(opgrid, model, write_board_recipe(opgrid.folder, twist), status=1)
    results = results_by_op(done.report)
    assert (results["Relu"]["verdict"], results["Tanh"]["verdict"]) == ("pass", "crash")
    assert "took a healthy board down twice" in results["Tanh"]["message"]
    assert sorted(name for name, ops in runs_on_boards(opgrid.folder) if ops == "Tanh") == [
        "a",
        "b",
    ]
    wait_until(lambda: [board.resets for board in boards] == [1, 1])


def test_a_case_that_reboots_the_only_board_is_a_crash(opgrid, rack, model):
    rack.add("a")
    twist = "if only Tanh; then kill 1; hang; fi"
    done = submit(opgrid, model, write_board_recipe(opgrid.folder, twist), status=1)
    assert verdicts_by_op(done.report) == {"Relu": "pass", "Tanh": "crash"}
    assert count_runs(opgrid.folder, "Tanh") == 2


def test_a_board_that_begins_to_compute_rubbish_is_blamed_itself(opgrid, rack, model):
    (board,) = rack.add("a")
    rubbish = """
        if only Tanh && once spoiled; then touch /run/spoiled; fi
        if [ -e /run/spoiled ]; then
            head -c "$(wc -c < output_0.bin)" /dev/zero > zeros
            mv zeros output_0.bin
        fi
    """
    done = submit(opgrid, model, write_board_recipe(opgrid.folder, after=rubbish), status=0)
    assert verdicts_by_op(done.report) == ALL_PASS
    assert board.resets == 1


def test_a_full_board_gives_errors_and_no_finding(opgrid, rack, model):
    rack.add("a")
    twist = "if only Tanh; then cat /dev/zero > filler; fi"
    done = submit(
        opgrid,
        model,
        write_board_recipe(opgrid.folder, twist, board={"versions": "echo 1"}),
        status=3,
    )
    assert verdicts_by_op(done.report) == {"Relu": "pass", "Tanh": "error"}
    assert "full" in results_by_op(done.report)["Tanh"]["message"]


def test_boards_that_stay_sick_end_the_run_without_a_finding(opgrid, rack, model):
    (board,) = rack.add("a", boot_timeout="3s")
    (opgrid.folder / "a.broken").touch()
    done = submit(opgrid, model, write_board_recipe(opgrid.folder), status=3)
    assert set(verdicts_by_op(done.report).values()) == {"error"}
    assert "every board is quarantined. a: " in done.stderr
    assert board.resets == 1


def test_a_farm_quarantines_takes_back_and_tells_software_apart(opgrid, farm, rack, model):
    rack.add("a", "b", boot_timeout="3s", recheck="2s", reset=[])
    (opgrid.folder / "b.broken").touch()
    farm.start_coordinator()
    recipe = write_board_recipe(opgrid.folder)
    farm.start_worker(
        "-t", recipe, "--boards", opgrid.folder / "boards.yaml", "--no-second-opinion"
    )
    server = ("--server", farm.address)

    def state_of(name):
        listing = opgrid.run("workers", *server, status=0).stdout
        return next(line for line in listing.splitlines() if re.search(rf"\s{name}\s", line))

    def run():
        report = opgrid.submit(model, "-t", TOOLCHAIN, *server, status=0).report
        return {(r["board"], r["cached"]) for r in results_by_op(report).values()}

    wait_until(lambda: "quarantined" in state_of("b"))
    assert "its health check failed" in state_of("b")
    assert run() == {("a", False)}

    # It comes back reflashed, and the others still have the pool's software.
    (opgrid.folder / "b.version").write_text("runtime 2\n")
    (opgrid.folder / "b.broken").unlink()
    wait_until(lambda: re.search("set.aside", state_of("b")))
    assert run() == {("a", True)}

    (opgrid.folder / "a.broken").touch()
    log = farm.folder / "worker" / "log"
    wait_until(lambda: log.read_text().count("is ready, with fingerprint") == 2)
    assert run() == {("b", False)}
