"""A bundle's parts are run on a board, where there is one."""

from support.boards import runs_on_boards, write_board_recipe
from support.fixing import bundle
from support.npu import write_bundling_npu

FAIL_IF_ASKED = """
    if [ -e "$SHARED/wrong" ] && grep -q Tanh model.onnx; then
        head -c 24 /dev/zero > output_0.bin
    fi"""


def write_recipes(folder):
    compiler = write_bundling_npu(folder, name="compiler")
    return compiler, write_board_recipe(folder, after=FAIL_IF_ASKED, compiler="compiler.yaml")


def test_a_farms_board_has_the_last_word(opgrid, rack, model, farm):
    rack.add("a")
    compiler, board = write_recipes(opgrid.folder)
    farm.start_coordinator()
    boards = ("--boards", opgrid.folder / "boards.yaml")
    farm.start_worker("-t", compiler, "-t", board, *boards, until="tool@1 is ready")
    server = ("--server", farm.address, "--no-cache")

    (opgrid.folder / "wrong").touch()
    done = bundle(opgrid, model, compiler, *server, status=1)
    (part,) = done.report["bundle"]["parts"]
    assert (part["result"]["verdict"], part["on_board"]["verdict"]) == ("pass", "mismatch")
    assert "fix it with -t tool@1" in done.report["reason"]
    assert not done.output.exists()

    (opgrid.folder / "wrong").unlink()
    done = bundle(opgrid, model, compiler, *server, status=0)
    assert done.report["bundle"]["parts"][0]["on_board"]["board"] == "a"
    assert (done.output / "run.py").exists()


def test_a_board_toolchain_makes_its_compilers_bundle(opgrid, rack, model):
    rack.add("a")
    _, board = write_recipes(opgrid.folder)
    done = bundle(opgrid, model, board, "--boards", "boards.yaml", status=0)
    assert done.report["bundle"]["parts"][0]["result"]["evidence"] == "on_board"
    assert ("a", "Relu+Tanh") in runs_on_boards(opgrid.folder)
    assert (done.output / "run.py").exists()
