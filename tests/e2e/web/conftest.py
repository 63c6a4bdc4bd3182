import json
from types import SimpleNamespace

import pytest

from support.farm import Farm
from support.program import Opgrid
from support.tools import write_adapter, write_chain
from support.web import start_pages

# Tanh is wrong while the file `broken` exists, with more output than a report holds.
TWIST = """
while op == "Neg" and (HERE / "hold").exists():
    time.sleep(0.02)
if "Tanh" in op and (HERE / "broken").exists():
    for line in range(2000):
        print(f"<b>line {line}</b> of the tool's log")
    y = y + 0.5
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A farm with pages, and two nights of a suite. The second has regressions."""
    opgrid = Opgrid(tmp_path_factory.mktemp("team"))
    (opgrid.folder / "farm").mkdir()
    farm = Farm(opgrid.folder / "farm")
    farm.start_redis()
    try:
        pages = start_pages(farm)
        farm.start_worker("-t", write_adapter(opgrid.folder, TWIST), until="tool@1 is ready")
        model = write_chain(opgrid.folder, """<img src=x onerror=alert(1)> & "ü".onnx""")
        suite = "<i>a/b</i> + c?"
        keys = {"name": suite, "models": [model.name], "toolchains": ["tool@1"]}
        (opgrid.folder / "suite.yaml").write_text(json.dumps(keys))
        flags = (
            "--suite",
            "suite.yaml",
            "--server",
            farm.address,
            "--no-cache",
            "--baseline",
            "last",
        )
        good = opgrid.submit(*flags, status=0)
        (opgrid.folder / "broken").touch()
        bad = opgrid.submit(*flags, "--markdown", "night.md", status=1)
        (opgrid.folder / "broken").unlink()
        yield SimpleNamespace(
            opgrid=opgrid, farm=farm, pages=pages, model=model.name, suite=suite, good=good, bad=bad
        )
    finally:
        (opgrid.folder / "hold").unlink(missing_ok=True)
        farm.stop()
