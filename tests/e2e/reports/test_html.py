"""The HTML report, used in Chromium as a reader would."""

import shlex
import subprocess
import unicodedata

from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.reports import Reports
from support.staged import StagedRun, result
from support.tools import wait_until, write_adapter, write_chain


def test_the_answer_comes_first_and_changes_lead_the_matrix(page, upgrade):
    page.open(upgrade)
    assert page.text("h1") == "5 findings"
    answers = [cell.text for cell in page.all(".models td")]
    assert answers[:5] == ["chain.onnx", "tool@1.10", "no", "mismatch", "not finite"]
    assert answers[6] == "opgrid fix chain.onnx -t tool@1.10 -o fixed.onnx"
    assert answers[7:11] == ["chain.onnx", "tool@1.9", "yes", "pass"]
    assert "tool@1.9 → tool@1.10: not if you ship chain.onnx" in page.text(".advice")
    assert "Tanh" in page.text(".card.regression")
    assert "Sigmoid" in page.text(".card.fix")
    assert page.texts("[role=columnheader] b") == ["Operator", "1.9", "1.10"]
    assert page.rows() == ["Tanh", "Sigmoid", "Neg", "Relu"]
    cells = [cell.text.split() for cell in page.all(".cell")[:4]]
    assert cells == [["pass"], ["mismatch", "broke"], ["crash"], ["pass", "fixed"]]
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_filters_and_search_narrow_the_matrix_and_can_be_linked(page, upgrade):
    page.open(upgrade)
    for show, rows in (("regressions", ["Tanh"]), ("fixes", ["Sigmoid"])):
        page.one(f"#show [value={show}]").click()
        assert page.rows() == rows
    page.one("#show [value=findings]").click()
    page.press("/", '"NOT implemented"')
    assert page.rows() == ["Sigmoid", "Neg"]
    Select(page.one("#on")).select_by_value("tool@1.10")
    page.browser.refresh()
    assert page.rows() == ["Neg"]
    assert page.text("#tally") == "1 of 4 cases"

    Select(page.one("#verdict")).select_by_value("mismatch")
    assert not page.one("#matrix").is_displayed()
    page.one("#reset").click()
    assert len(page.rows()) == 4


def test_a_cell_opens_its_message_nodes_log_and_a_command_that_works(page, upgrade):
    page.open(upgrade)
    page.one("[title^='Sigmoid on tool@1.9']").click()
    panel = page.text("#panel")
    for part in ("Sigmoid is not implemented", "layer 0 has no kernel", "[2, 3]", "sigmoid"):
        assert part in panel
    assert "first fixed" in panel
    program, *arguments = shlex.split(page.text(".command pre"))
    assert program == "opgrid"
    upgrade.opgrid.run(*arguments, status=0)
    assert (upgrade.opgrid.folder / "repro/model.onnx").exists()


def test_a_mismatch_is_plotted(page, upgrade):
    (tanh,) = (case["id"] for case in upgrade.json["cases"] if case["op"] == "Tanh")
    page.open(upgrade, case=tanh[:8])
    errors, values, axes = page.all("#panel .plot")
    bars = errors.find_elements(By.CSS_SELECTOR, ".bar")
    assert [bar.rect["height"] > 0 for bar in bars] == [False] * 3 + [True] * 3
    assert len(errors.find_elements(By.CSS_SELECTOR, ".off-scale")) == 1
    assert len(values.find_elements(By.CSS_SELECTOR, ".actual.wrong")) == 2
    assert "Index 0: 0 of 3 are wrongIndex 1: 3 of 3" in axes.get_attribute("textContent")
    assert "NaN" in page.text("#panel td")


def test_a_trace_is_plotted(page, opgrid):
    layers = [
        {"name": "first", "op": "Conv", "own": 0.001, "accumulated": 0.001, "effect": 0.002},
        {"name": "<b>join", "op": "Concat", "own": 0.1, "accumulated": 0.1, "effect": 1},
        {"name": "last", "op": "Exp", "own": 0, "accumulated": float("inf")},
    ]
    ranges = [{"label": "boxes", "low": 0, "high": 320}, {"label": "scores", "low": 0, "high": 1}]
    trace = {"nodes": layers, "suspects": [1, 0], "ranges": ranges}
    samples = {"judged": 3, "calibrated": 2, "worst": "dog.jpg"}
    run = StagedRun(["tool@1"])
    run.add_model("m.onnx", [result("mismatch", trace=trace, samples=samples)])
    page.open(Reports.of_staged(opgrid, run, status=1), model="m.onnx")
    errors, widths = (
        plot.find_elements(By.CSS_SELECTOR, ".bar") for plot in page.all("#panel .plot")
    )
    assert errors[1].rect["height"] > errors[0].rect["height"] > errors[2].rect["height"]
    assert widths[0].rect["height"] > 50 * widths[1].rect["height"]
    assert page.text("#panel .bar.wrong") == "Concat <b>join: 10%, and 10% so far"
    assert "3 samples, and calibrated on 2 others. The worst is dog.jpg" in page.text("#panel")


def test_the_keyboard_reaches_every_cell(page, upgrade):
    page.open(upgrade)
    page.one("#matrix").send_keys(Keys.ENTER)
    assert len(page.all(".row.nested")) == 1
    page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    assert "mismatch on tool@1.10" in page.text("#panel header")
    page.press(Keys.END, Keys.LEFT)
    assert page.text("#panel-title").startswith("Relu")
    assert "pass on tool@1.9" in page.text("#panel header")
    page.press(Keys.ESCAPE)
    assert not page.one("#panel").is_displayed()


def test_models_show_their_newest_working_version_and_what_to_fix(page, upgrade):
    page.open(upgrade, view="models")
    assert page.text(".label small") == "newest working: tool@1.9"
    page.one("#views [value=findings]").click()
    assert page.texts("#findings [open] a.subject") == ["Tanh", "Neg"]
    page.one("#findings a.subject").click()
    wait_until(lambda: page.one("#panel").is_displayed())
    page.browser.back()
    wait_until(lambda: not page.one("#panel").is_displayed())


def test_it_fits_a_phone_and_turns_dark(page, upgrade):
    screen = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        page.open(upgrade)
        assert page.one("html").get_property("scrollWidth") <= 360
        light = page.one("body").value_of_css_property("background-color")
        page.one("#theme").click()
        assert page.one("body").value_of_css_property("background-color") != light
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_names_stay_text_and_reach_a_shell_exactly(page, opgrid, hostile):
    hostile.add_model("-o it's.onnx", ["pass", "crash"])
    reports = Reports.of_staged(opgrid, hostile, status=1)
    page.open(reports, case=hostile.case)
    assert "</script><!-- <img src=x onerror='document.title=1'> ]]> &amp;" in page.text(
        "#panel-title"
    )
    assert "# 層 \ufffd\ufffd" in page.text("#panel")
    for title in ("Edge of support", "The simulator disagrees", "As written", "On the CPU"):
        assert title in page.texts("#panel h3")
    shown = page.text("main, #panel")
    assert {each for each in shown if unicodedata.category(each) in ("Cc", "Cf")} == {"\n"}
    assert not page.all("img, a:not([href^='#'])")

    page.open(reports, view="models")
    received = []
    for row in (0, 1):
        page.all(".cell:last-child")[row].click()
        script = 'opgrid() { printf "%s\\0" "$@"; }; ' + page.text(".command pre")
        printed = subprocess.check_output(["bash", "-c", script], cwd=opgrid.folder)
        received.append(printed.decode().split("\0")[:-1])
    assert received[0][:5] == ["repro", "0123456789ab", hostile.model, "-t", "tool@2"]
    assert received[0][-2] == "--server"
    assert received[1][-2:] == ["--", "-o it's.onnx"]


def test_it_draws_the_partitions_and_compares_the_toolchains(page, opgrid):
    twist = """
    extras["on_cpu"] = [OnCpu("tanh", "Tanh", "no kernel")] * ("Tanh" in op)
    extras["measures"] = {"npu_partitions": 3, "floor_cycles": 30}
    costs = [("<b>relu", "Relu", 10), ("neg", "Neg", 20)]
    extras["layers"] = [Layer(name, op, {"floor_cycles": cycles}) for name, op, cycles in costs]
    """
    tools = (write_adapter(opgrid.folder, twist), write_adapter(opgrid.folder, name="other"))
    arguments = (write_chain(opgrid.folder), *(f"-t{tool}" for tool in tools))
    page.open(Reports(opgrid, "submit", *arguments, status=0))
    assert page.texts(".chips tbody tr:first-child td")[-2:] == ["3", "30 cycles, floor"]
    page.one(".chips a").click()
    blocks = wait_until(lambda: page.all("#panel .partition"))
    assert [block.get_attribute("class").split()[1] for block in blocks] == ["npu", "cpu", "npu"]
    assert blocks[0].rect["x"] < blocks[1].rect["x"] < blocks[2].rect["x"]
    panel = page.text("#panel")
    assert "2 partitions on the NPU, and 48 bytes crossing" in panel
    assert "the tool itself makes 3" in panel
    assert "neg at least 20 cyclesRelu <b>relu at least 10 cycles" in panel


def test_a_slower_model_is_among_what_broke(page, opgrid):
    night = (
        "submit",
        write_chain(opgrid.folder),
        "--fail-on",
        "slower",
        "--baseline",
        "last",
        "-t",
    )
    twist = "extras['measures'] = {{'estimated_us': {}}}".format
    opgrid.run(*night, write_adapter(opgrid.folder, twist(200)), status=0)
    slower = write_adapter(opgrid.folder, twist(300), version="2")
    page.open(Reports(opgrid, *night, slower, status=1), model="chain.onnx")
    for place in (".card.regression", "#panel"):
        assert "its estimate grew by 50%, from 200 µs to 300 µs" in page.text(place)


def test_regressions_are_those_since_the_baseline(page, opgrid):
    run = StagedRun(["tool@1", "tool@2"])
    model = run.add_model("a.onnx", ["pass", "pass"])
    run.add_case(model, "Known", ["pass", "mismatch"])
    shapes = {"expected_shape": [2, 3], "actual_shape": [3, 2]}
    case = run.add_case(model, "Recent", [result("mismatch", profile=shapes)] * 2)
    verdicts = {"old_verdict": "VERDICT_PASS", "new_verdict": "VERDICT_MISMATCH"}
    toolchains = {"old_toolchain": "tool@2", "new_toolchain": "tool@2"}
    run.report.comparison.regressions.add(case_id=case, op="Recent", **verdicts, **toolchains)

    page.open(Reports.of_staged(opgrid, run, status=1), case=case)
    assert page.text("h1") == "1 regression since the baseline"
    assert page.rows() == ["Recent", "Known"]
    assert "it was pass on tool@2 in the baseline" in page.text("#panel")
    assert page.text("figcaption") == "The shape is [3, 2], and should be [2, 3]"
    page.one("#show [value=regressions]").click()
    assert page.rows() == ["Recent"]


def test_a_large_report_draws_what_is_in_sight_and_says_which_logs_it_cut(page, opgrid):
    run = StagedRun(["tool@1"])
    model = run.add_model("a.onnx", ["pass"])
    for number in range(300):
        log = run.add_log(b"start %d\n" % number + b"line\n" * 5000 + b"the end")
        run.add_case(model, f"Op{number:03}", [result("pass", log=log)])
    crash = run.add_case(model, "Last", [result("crash", log=run.add_log(b"the stack"))])
    gone = run.add_case(model, "Gone", [result("crash", log="0" * 64)])
    reports = Reports.of_staged(opgrid, run, status=1)
    assert reports.files["--html"].stat().st_size < 6 << 20

    page.open(reports, case=crash)
    assert "the stack" in page.text("#panel")
    assert "of the run's 302 logs. The farm no longer has 1." in page.text("#omissions")
    page.one("#matrix").send_keys(Keys.END)
    assert page.rows()[-1] == "Op299"
    assert len(page.rows()) < 50
    assert "It is not in this file" in page.text("#panel")
    page.press(Keys.HOME)
    assert f"opgrid log 0123456789ab {gone} -t tool@1" in page.text("#panel")
    page.press(Keys.DOWN, Keys.DOWN)
    for part in ("start 0", "bytes here]", "the end", "Its middle was cut"):
        assert part in page.text("#panel")


def test_a_run_that_tested_nothing_says_why(page, opgrid):
    run = StagedRun([], "rejected")
    run.report.run.failure = "no model has the input <x>"
    page.open(Reports.of_staged(opgrid, run, status=2))
    assert page.one("#headline").text.splitlines()[::2] == ["Incomplete", run.report.run.failure]


def test_a_measure_that_only_an_adapter_knows_reaches_every_format(page, opgrid):
    twist = "if '+' in op: extras = {'measures': {'sram_bytes': 4096, 'gain_db': -1.5, 'x': None}}"
    tool = write_adapter(opgrid.folder, twist)
    reports = Reports(opgrid, "submit", write_chain(opgrid.folder), "-t", tool, status=0)

    measures = reports.json["models"][0]["results"]["tool@1"]["measures"]
    assert (measures["sram_bytes"], measures["gain_db"], "x" in measures) == (4096, -1.5, False)
    by_kind = {record["kind"]: record for record in reports.csv}
    assert by_kind["model"]["measures.gain_db"] == "-1.5"
    assert by_kind["case"]["measures.gain_db"] == ""
    page.open(reports, model="chain.onnx", toolchain="tool@1")
    assert "sram_bytes 4096" in page.text("#panel")
