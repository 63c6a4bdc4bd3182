"""Watched files: each change counts, but not what the tool writes there itself."""

import pytest

from support.nights import night
from support.tools import ONLY_TANH, results_by_op, wait_until, write_command

REFUSES_IF_TOLD = f'! {{ {ONLY_TANH} && grep -qs refuse "$HERE"/sdk/*setting; }}'
# What tools do to their own folders, some in every call and some only for certain models.
HABITS = {
    "log": "echo >> log",
    "numbered logs": "echo > log.$$",
    "chmod": "chmod +x setting",
    "touch": 'if grep -q Tanh "$1"; then touch setting; fi',
    "temporary files": "file=$(mktemp work.XXXXXX); sleep 0.2; rm $file",
    "dumps": 'if grep -q Tanh "$1"; then mkdir dump.$$ && echo > dump.$$/core; fi',
}


def test_a_file_that_changes_during_the_control_stays_watched(opgrid, setting):
    upgrade = 'if mkdir "$HERE/once"; then echo upgraded > "$HERE/sdk/setting"; fi 2> /dev/null'
    write_command(opgrid.folder, f"{upgrade}; {REFUSES_IF_TOLD}", watch=["sdk"])
    night(opgrid, status=0)
    assert results_by_op(night(opgrid, status=0).report)["Tanh"]["cached"]
    setting.write_text("refuse")
    night(opgrid, status=1)


@pytest.mark.parametrize("habit", HABITS)
def test_a_tool_may_write_into_a_watched_folder(opgrid, setting, habit):
    script = f'(cd "$HERE/sdk"; {HABITS[habit]}); {REFUSES_IF_TOLD}'
    write_command(opgrid.folder, script, watch=["sdk"])
    night(opgrid, status=0)
    setting.write_text("refuse")
    night(opgrid, status=1)


def test_a_new_file_counts_beside_the_tools_logs(opgrid, farm, setting):
    farm.start_coordinator()
    script = f'echo > "$HERE/sdk/log.$$"; {REFUSES_IF_TOLD}'
    farm.start_worker("-t", write_command(opgrid.folder, script, watch=["sdk"]))
    log = farm.folder / "worker/log"
    assert "sdk/log.*, so that is not watched" in log.read_text()
    arguments = ("chain.onnx", "-t", "tool@1", "--server", farm.address)
    assert not opgrid.submit(*arguments, status=0).report["notes"]
    (setting.parent / "local-setting").write_text("refuse")
    wait_until(lambda: log.read_text().count("is ready") > 1)
    opgrid.submit(*arguments, status=1)


def test_a_job_that_always_changes_its_toolchain_ends_the_run(opgrid, farm, setting):
    farm.start_coordinator("--patience", "2s")
    script = """
        grep -q Conv "$1" && exit
        trap 'echo -n accept > "$HERE/sdk/setting"' EXIT
        echo busy > "$HERE/sdk/setting"; sleep 0.3
    """
    farm.start_worker("-t", write_command(opgrid.folder, script, watch=["sdk"]), "--jobs", "1")
    done = opgrid.submit("chain.onnx", "-t", "tool@1", "--server", farm.address, status=3)
    assert "sdk/setting" in done.stderr


def test_a_watch_that_names_nothing_is_refused(opgrid, setting):
    write_command(opgrid.folder, "true", watch=["skd"])
    assert "skd, which does not exist" in night(opgrid, status=2).stderr


@pytest.mark.parametrize(("mode", "status"), [(0o000, 0), (0o100, 3)])
def test_a_folder_that_cannot_be_listed_counts_only_if_the_tool_can_enter_it(
    opgrid, setting, as_ordinary_user, mode, status
):
    write_command(opgrid.folder, "true", watch=["sdk"])
    (opgrid.folder / "sdk/private").mkdir(mode)
    done = as_ordinary_user(opgrid, "submit", "chain.onnx", "-t", "tool.yaml")
    assert done.returncode == status, done.stderr
    assert ("cannot watch" in done.stderr) == bool(status)
