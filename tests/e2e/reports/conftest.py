import pytest

from support.program import Opgrid
from support.reports import Reports
from support.staged import StagedRun, result
from support.tools import write_adapter, write_chain

OLD = """
if op == "Sigmoid":
    print("layer 0 has no kernel", file=sys.stderr)
    raise CrashError("Sigmoid is not implemented")
"""
NEW = """
if "Tanh" in op:
    y[1] += 1
    y[1, 2] = float("nan")
"""
ALWAYS = """
if op == "Neg":
    raise CrashError("Neg is not implemented")
"""

HOSTILE = (
    "=1+1;@SUM(A1) </script><!-- <img src=x onerror='document.title=1'> ]]> &amp; \"q\" `c` | \\| "
    "@octocat #1 [a](http://a.invalid) {{script}} $(touch owned) "
    "\x1b[2J\x00\x07\x7f\x9b\u202e\uffff\r\n# 層"
)


@pytest.fixture(scope="session")
def upgrade(tmp_path_factory):
    """A real run of two versions. 1.10 breaks Tanh and fixes Sigmoid, and neither has Neg."""
    opgrid = Opgrid(tmp_path_factory.mktemp("upgrade"))
    arguments = ["submit", write_chain(opgrid.folder), "--no-reduce"]
    for version, twist in (("1.10", NEW), ("1.9", OLD)):
        (folder := opgrid.folder / version).mkdir()
        arguments += ["-t", write_adapter(folder, twist + ALWAYS, version=version)]
    reports = Reports(opgrid, *arguments, status=1)
    reports.opgrid = opgrid
    return reports


@pytest.fixture
def hostile():
    """The same awkward text in every field that a model or a tool can set."""
    run = StagedRun(["tool@1", "tool@2"])
    run.text = HOSTILE
    failure = result(
        "crash",
        message=HOSTILE,
        board=HOSTILE,
        log=run.add_log(HOSTILE.encode() + b" \xff\xc3 end"),
        on_cpu=[{"node": HOSTILE, "op": HOSTILE, "reason": HOSTILE}],
        simulator=result("pass", message=HOSTILE),
        as_written=result("unsupported", message=HOSTILE),
        edge_search={"edges": [{"summary": HOSTILE}], "tried": 1, "cut_short": HOSTILE},
    )
    culprit = {"ops": [HOSTILE], "nodes": [HOSTILE], "paths": ["0"], "result": failure}
    run.model = HOSTILE.replace("\x00", "")
    whole = {**failure, "culprit": culprit, "reduction_note": HOSTILE}
    whole |= {
        "measures": {"measured_us": 5, "crossing_bytes": 8},
        "timed_on": HOSTILE,
        "layers": [{"node": HOSTILE, "op": HOSTILE, "measures": {"estimated_us": 1}}],
        "fallbacks": [{"op": HOSTILE, "nodes": 1, "cuts": 1}],
        "partitions": [{"nodes": 1, "first_node": HOSTILE, "last_node": HOSTILE, "ops": [HOSTILE]}],
    }
    model = run.add_model(run.model, ["pass", whole], notes=[HOSTILE])
    run.case = run.add_case(model, HOSTILE, ["pass", failure], {HOSTILE: HOSTILE}, node=HOSTILE)
    for number in range(13):
        run.add_case(model, f"{number}{HOSTILE}", ["pass", "pass"])
    run.report.run.suite = HOSTILE
    return run
