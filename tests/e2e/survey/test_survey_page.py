"""A survey's HTML page, used in Chromium as a reader would."""

import shlex

import pytest
from selenium.webdriver import Keys

from support.program import Opgrid
from support.staged import StagedRun, digest, result
from support.tools import wait_until, write_adapter, write_chain

OLD = """
if op == "Sign":
    raise CrashError(f"no kernel in {__file__}")
"""
NEW = """
if op == "Abs" and y.ndim == 5:
    y = y + 1
if op in ("Neg", "Erf") and y.ndim == 5:
    raise CrashError(f"the planner has too many axes, see {__file__}:12")
"""


class Written:
    """Runs `opgrid ARGUMENTS --html`."""

    def __init__(self, opgrid, *arguments, status):
        file = opgrid.folder / "survey.html"
        opgrid.run(*arguments, "--html", file, status=status)
        self.opgrid, self.page, self.text = opgrid, file.as_uri(), file.read_text()


def write_versions(folder):
    """As flags, the newer first. 1.10 fixes Sign, and breaks Abs, Neg and Erf at rank 5."""
    flags = []
    for version, twist in (("1.10", NEW), ("1.9", OLD)):
        (folder / version).mkdir()
        flags += ["-t", write_adapter(folder / version, twist, version=version)]
    return flags


class StagedSurvey(StagedRun):
    def __init__(self, toolchains, state="finished"):
        super().__init__(toolchains, state)
        self.report.run.survey.SetInParent()

    def add_operator(self, op, rows, state=None, text=None):
        """Each row has a case's results. With `text`, all the cases make one limit."""
        ids = [digest(f"{op} {number}")[:16] for number in range(len(rows))]
        for number, (case, results) in enumerate(zip(ids, rows, strict=True)):
            origin = {"choices": [{"name": "rank", "value": str(number)}]}
            traits = [{"name": f"trait {at}", "value": str(number % (at + 1))} for at in range(13)]
            self.report.plan.cases.add(id=case, op=op, survey=origin, traits=traits)
            self._fill("cases", case, results)
        limits = [{"verdict": "VERDICT_CRASH", "text": text, "cases": ids}] if text else []
        for column in self.report.columns if state else []:
            column.support.add(op=op, state=f"STATE_{state.upper()}", limits=limits)

    def write(self, opgrid, status):
        with self.serve() as self.address:
            return Written(opgrid, "report", "last", "--server", self.address, status=status)


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    opgrid = Opgrid(tmp_path_factory.mktemp("upgrade"))
    versions = write_versions(opgrid.folder)
    return Written(opgrid, "survey", *versions, "--ops", "Abs,Erf,Neg,Not,Sign", status=1)


def operators(page):
    return page.texts(".nested .label span")


def cell(page, op, toolchain):
    return page.one(f'.cell[title^="{op} on {toolchain}:"]')


def tones(element):
    return set(element.get_attribute("class").split()) - {"cell"}


def test_the_table_has_each_operator_by_version_and_totals_with_denominators(page, upgrade):
    page.open(upgrade)
    assert page.texts("#matrix-head b") == ["Operator", "1.9", "1.10"]
    assert operators(page) == ["Abs", "Erf", "Neg", "Not", "Sign"]
    assert tones(cell(page, "Abs", "tool@1.9")) == {"good"}
    assert tones(cell(page, "Neg", "tool@1.10")) == {"bad"}
    wrong = cell(page, "Abs", "tool@1.10")
    assert tones(wrong) == {"bad", "alarming"}
    assert "limited, wrong" in wrong.text
    assert "1 broke" in wrong.get_attribute("title")

    totals = dict(
        zip(page.texts("#totals th"), page.texts("#totals tr:last-child td"), strict=True)
    )
    assert totals["Of 5 operators"] == "tool@1.10"
    figures = ("Work", "Have limits", "Distinct wrong", "Distinct crashes")
    assert [totals[title] for title in figures] == ["2", "3", "1", "1"]
    assert "3 broke" in totals["Changed cases"]


@pytest.mark.parametrize(
    ("choice", "found"),
    [
        ({"search": "sign"}, ["Sign"]),
        ({"search": '"many axes"'}, ["Erf", "Neg"]),
        ({"search": '"many axes"', "on": "tool@1.9"}, []),
        ({"search": '"rank 5" wrong'}, ["Abs"]),
        ({"show": "wrong"}, ["Abs"]),
        ({"show": "crashes"}, ["Erf", "Neg", "Sign"]),
        ({"show": "versions"}, ["Abs", "Erf", "Neg", "Sign"]),
        ({"show": "fixes"}, ["Sign"]),
    ],
)
def test_an_address_holds_the_search_and_the_filters(page, upgrade, choice, found):
    page.open(upgrade, **choice)
    assert operators(page) == found


def test_a_cell_shows_its_limit_and_its_changes_and_can_be_shared(page, upgrade):
    page.open(upgrade)
    page.one("#show [value=crashes]").click()
    cell(page, "Neg", "tool@1.10").click()
    address = page.browser.current_url
    page.browser.get("about:blank")
    page.browser.get(address)
    assert operators(page) == ["Erf", "Neg", "Sign"]
    assert "crashes with rank 5" in page.text(".limit summary")
    assert "the planner has too many axes, see …/tool.py:12" in page.text(".limit pre")
    assert "Same cause: Erf" in page.text(".limit p")
    assert page.texts(".limit th .mark") == ["crash", "pass"]
    assert "input 0 shape" in page.texts(".limit td b")
    assert page.texts(".changes li") == ["broke rank 5: pass → crash"]

    page.one(".changes a").click()
    wait_until(lambda: "it was pass on tool@1.9" in page.text("#panel"))
    page.one("#matrix").send_keys(Keys.ARROW_DOWN)
    assert page.text("#panel-title").strip() == "Sign"


def test_the_reproducer_works_for_a_reader_without_the_farm(page, opgrid, tmp_path):
    arguments = ("survey", "-t", "opencv@4.6.0", "--ops", "Relu,Softmax")
    page.open(Written(opgrid, *arguments, status=1), op="Softmax")
    survey, repro = map(shlex.split, page.texts(".limit .command pre")[0].splitlines())
    (tmp_path / "reader").mkdir()
    reader = Opgrid(tmp_path / "reader")
    assert survey[0] == repro[0] == "opgrid"
    reader.run(*survey[1:], status=1)
    reader.run(*repro[1:], status=0)
    assert b"Softmax" in (reader.folder / repro[-1] / "model.onnx").read_bytes()


def test_the_page_of_a_real_run_has_no_path_of_the_machine(upgrade):
    assert "no kernel in …/tool.py" in upgrade.text
    assert upgrade.opgrid.folder.name not in upgrade.text


def test_nothing_of_the_farm_is_published_and_text_stays_text(page, opgrid):
    markup = "</script><img src=x onerror='document.title=1'> {{script}}"
    places = (
        'File "/home/secret user/env/conv.py", line 3; -I/opt/secret/include \x1b[1m/home/secret, '
        "~/secret/a.so.1 http://secret.invalid/a 192.0.2.7:5555 "
        "…/home/secret.one, Conv/Relu 1.2.3.4"
    )
    run = StagedSurvey(["tool@1"])
    crash = result(
        "crash", message=f"{places} {markup}", board="secret", log=run.add_log(b"secret")
    )
    run.add_operator(markup, [[crash]], "fails", text=markup)
    run.add_operator("Abs", [[result("error", message="secret does not answer")]], "unknown")
    run.report.plan.left_out.add(name="Loop", value="not in /srv/secret/ops.txt")
    run.report.run.toolchains[0].disagreement = "a worker on secret disagrees"
    run.report.run.failure = "the disk of secret is full"
    run.report.comparison.missing_models.append("secret.onnx")
    run.report.comparison.notes.append("the baseline has secret.onnx")
    written = run.write(opgrid, status=3)
    assert "secret" not in written.text
    assert run.address not in written.text
    page.open(written, op=markup)
    assert page.texts(".limit pre")[0] == (
        f'File "…/conv.py", line 3; -I… …, ~… … … ……, Conv/Relu 1.2.3.4 {markup}'
    )
    assert "Loop: not in …/ops.txt" in page.text("#left-out")
    assert not page.all("img")


def test_only_compared_values_on_the_accelerator_are_green(page, opgrid):
    run = StagedSurvey(["tool@1"])
    run.add_operator("Abs", [["pass"], ["inconclusive"]], "works")
    run.add_operator("Cos", [["pass"], [result("pass", checked="CHECKED_NOTHING")]], "works")
    run.add_operator("Erf", [["pass"], ["fallback"]], "limited")
    page.open(run.write(opgrid, status=0))
    cells = [cell(page, op, "tool@1") for op in operators(page)]
    assert [(each.text.splitlines(), tones(each)) for each in cells] == [
        (["works", "1 of 2 cases, 1 not judged"], {"good"}),
        (["unchecked", "2 of 2 cases, 1 unchecked"], {"doubtful"}),
        (["limited", "1 of 2 cases"], {"doubtful"}),
    ]


@pytest.mark.parametrize(
    ("state", "second", "support", "gap"),
    [("cancelled", "error", "works", "was cancelled"), ("running", None, None, "not finished")],
)
def test_an_unfinished_survey_does_not_look_clean(page, opgrid, state, second, support, gap):
    run = StagedSurvey(["tool@1"], state)
    run.add_operator("Abs", [["pass"], [second]], support)
    page.open(run.write(opgrid, status=3), op="Abs")
    assert page.text("h1") == "Incomplete"
    assert gap in page.text("#gaps")
    assert tones(cell(page, "Abs", "tool@1")) == {"doubtful"}
    assert page.texts("#totals td")[:2] == ["tool@1incomplete: 1 case not tested", "\N{EN DASH}"]


def test_a_suite_shows_its_models_first_and_its_survey_beside_them(page, opgrid):
    _, new, _, old = write_versions(opgrid.folder)
    write_chain(opgrid.folder, ops=("Relu", "Tanh"))
    (opgrid.folder / "edge.yaml").write_text("models: [chain.onnx]\nsurvey: {ops: [Abs, Sign]}\n")
    night = ("submit", "--suite", "edge.yaml", "--baseline", "last", "--no-reduce")
    opgrid.run(*night, "-t", old)
    page.open(Written(opgrid, *night, "-t", new, status=1))
    assert "chain.onnx" in page.text(".models")
    assert page.rows() == ["Relu", "Tanh"]
    assert "Abs" not in page.text(".news")
    assert page.text(".news summary") == "Since the baseline, in the models"
    assert "1 regressed" in page.text("#totals")
    page.one("#views [value=survey]").click()
    assert operators(page) == ["Abs", "Sign"]
    page.one(".nested .label").click()
    assert "Since the baseline tool@1.9" in page.texts("#panel h3")
    assert page.texts(".changes li") == ["regressed rank 5: pass → mismatch"]


def test_ten_thousand_cases_on_a_dozen_toolchains_make_a_small_page(page, opgrid):
    run = StagedSurvey([f"tool@{version}" for version in range(12)])
    for op in range(200):
        crash = result("crash", message=f"Op{op} " + "is not planned " * 15)
        rows = [
            [crash if (case + at // 4) % 3 else "pass" for at in range(12)] for case in range(50)
        ]
        run.add_operator(f"Op{op}", rows, "limited", text="crashes with some ranks")
    written = run.write(opgrid, status=1)
    assert len(written.text) < 3_000_000
    page.open(written, search="op199 planned")
    assert operators(page) == ["Op199"]
