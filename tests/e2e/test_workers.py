import json

import pytest

from support.rpc import Api
from support.scripted_worker import FINGERPRINT, TOOLCHAIN, ScriptedWorker, submit
from support.tools import wait_until, write_chain


@pytest.fixture
def api(farm):
    farm.start_coordinator("--lease", "10m")
    with Api(farm.address) as api:
        yield api


def test_workers_are_listed_with_their_jobs_and_boards(opgrid, farm, api):
    server = ("--server", farm.address)
    assert opgrid.run("workers", *server, status=0).stdout == "No workers.\n"
    submit(api, write_chain(opgrid.folder))
    wait_until(ScriptedWorker(api).lease)
    board = {
        "name": "rock-1",
        "state": "BOARD_STATE_QUARANTINED",
        "reason": "no link",
        "outages": 3,
    }
    offers = [{"toolchain": "npu@2", "fault": "no \x1b[31mlicence"}, {"toolchain": "npu@3"}]
    api.call(
        "Heartbeat",
        worker={"id": "w2", "host": "lab", "pool": "npu", "offers": offers, "boards": [board]},
    )

    rows = [line.split() for line in opgrid.run("workers", *server, status=0).stdout.splitlines()]
    assert ["scripted", "bench", "-", TOOLCHAIN, "ready", "1", "f" * 12] in rows
    assert ["w2", "lab", "npu", "npu@2", "unfit", "0", "no", "licence"] in rows
    assert ["w2", "rock-1", "quarantined", "3", "no", "link"] in rows

    first, second = json.loads(opgrid.run("workers", *server, "--json", status=0).stdout)["workers"]
    assert first["toolchains"] == [
        {"id": TOOLCHAIN, "state": "ready", "jobs": 1, "fingerprint": FINGERPRINT}
    ]
    assert [each["state"] for each in second["toolchains"]] == ["unfit", "checking"]
    assert second["boards"][0]["state"] == "quarantined"
