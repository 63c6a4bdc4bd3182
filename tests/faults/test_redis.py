"""Redis as teams run it: with replicas, sentinels, TLS and users, or as Valkey."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.clock import Clock
from support.credentials import make_certificate
from support.deployment import tool
from support.farm import REDIS, free_port
from support.program import ROOT
from support.redis_client import Redis, redis_info
from support.relay import Relay
from support.remote import await_report, detach
from support.staged import StagedRun
from support.tools import ONLY_TANH, wait_until, write_chain, write_command

HELD = f"""
    if {ONLY_TANH}; then touch "$HERE/waiting"; until test -e "$HERE/go"; do sleep 0.05; done; fi
"""


def submit(opgrid, farm, *flags, status):
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address)
    return opgrid.submit(*arguments, *flags, status=status)


def assert_works(opgrid, farm):
    """Goes through the queue, follow-ups, the cache, baselines and garbage collection."""
    farm.start_worker("-t", write_command(opgrid.folder, f"! ({ONLY_TANH})"))
    submit(opgrid, farm, status=1)
    submit(opgrid, farm, "--baseline", "last", "--recheck", "50%", status=0)
    for command in (("workers",), ("gc", "--max-runs", "0", "--keep-results", "0")):
        opgrid.run(*command, "--server", farm.address, status=0)


def refusal(opgrid, *flags, status):
    return opgrid.run("coordinator", "--listen", "127.0.0.1:0", *flags, status=status).stderr


def start_replica(farm):
    port = free_port()
    (farm.folder / "replica").mkdir()
    Redis(farm.redis_port)("CONFIG", "SET", "repl-diskless-sync-delay", 0)
    farm.start_redis(
        "--port", port, "--dir", "replica", "--replicaof", "127.0.0.1", farm.redis_port
    )
    wait_until(lambda: redis_info(port, "master_link_status") == "up")
    return port


def start_held_run(opgrid, farm):
    farm.start_worker("-t", write_command(opgrid.folder, HELD))
    run = detach(opgrid, farm)
    wait_until((opgrid.folder / "waiting").exists)
    return run


@pytest.mark.parametrize("old_primary", ["is demoted", "goes on", "dies"])
def test_a_run_outlasts_a_failover_behind_one_address(opgrid, farm, old_primary):
    replica, address = start_replica(farm), Relay(farm.redis_port)
    farm.start_coordinator("--lease", "2s", redis=f"redis://{address.address}")
    run = start_held_run(opgrid, farm)

    Redis(replica)("REPLICAOF", "NO", "ONE")
    if old_primary == "is demoted":
        Redis(farm.redis_port)("REPLICAOF", "127.0.0.1", replica)
    elif old_primary == "dies":
        farm.redis.kill()
    address.lead_to(replica)
    (opgrid.folder / "go").touch()
    wait_until(lambda: Redis(replica)("HEXISTS", f"opgrid:run:{run}", "report"))
    await_report(opgrid, farm, run, 0)
    address.close()


def test_a_client_waits_on_if_a_failover_undoes_the_end_of_its_run(opgrid):
    ended, undone = StagedRun(["tool@1"]), StagedRun(["tool@1"], state="running")
    ended.add_model("a.onnx", ["pass"])
    with ended.serve(first_reports=[undone.report]) as address:
        opgrid.run("report", "last", "--wait", "--server", address, status=0)


def test_a_run_outlasts_a_failover_by_sentinel(opgrid, farm):
    replica, port = start_replica(farm), free_port()
    (farm.folder / "sentinel.conf").write_text(f"""
        bind 127.0.0.1
        port {port}
        requirepass watchful
        sentinel monitor grid 127.0.0.1 {farm.redis_port} 1
        sentinel down-after-milliseconds grid 1000
    """)
    command = [REDIS, "sentinel.conf", "--sentinel"]
    farm.processes.append(subprocess.Popen(command, cwd=farm.folder, stdout=subprocess.DEVNULL))
    wait_until(lambda: "known-replica" in (farm.folder / "sentinel.conf").read_text())
    sentinels = f"127.0.0.1:{free_port()},:watchful@127.0.0.1:{port}"
    farm.start_coordinator("--lease", "2s", "--redis-sentinel", sentinels, redis="redis://grid")
    run = start_held_run(opgrid, farm)

    farm.redis.kill()
    (opgrid.folder / "go").touch()
    await_report(opgrid, farm, run, 0)
    assert redis_info(replica, "role") == "master"
    assert "watchful" not in (farm.folder / "coordinator/log").read_text()
    wrong = refusal(opgrid, "--redis", f"redis://:watchful@127.0.0.1:{port}", status=2)
    assert "--redis-sentinel" in wrong


def test_tls_with_a_client_certificate(opgrid, farm):
    ca, key = make_certificate(opgrid.folder)
    port = free_port()
    files = ("--tls-cert-file", ca, "--tls-key-file", key, "--tls-ca-cert-file", ca)
    farm.replace_redis("--tls-port", port, *files)
    own = ("--redis-cert", ca, "--redis-key", key)
    farm.start_coordinator("--redis-ca", ca, *own, redis=f"rediss://127.0.0.1:{port}")
    assert_works(opgrid, farm)

    stranger, _ = make_certificate(opgrid.folder, "stranger")
    wrong = {
        "self-signed": (f"rediss://127.0.0.1:{port}", "--redis-ca", stranger, *own),
        "hostname mismatch": (f"rediss://localhost:{port}", "--redis-ca", ca, *own),
        "lost Redis": (f"rediss://127.0.0.1:{port}", "--redis-ca", ca),
    }
    started = {
        cause: opgrid.start("coordinator", "--listen", "127.0.0.1:0", "--redis", *flags)
        for cause, flags in wrong.items()
    }
    for cause, coordinator in started.items():
        assert cause in coordinator.communicate(timeout=60)[1]
        assert coordinator.returncode == 3


def documented_rights():
    page = (ROOT / "docs/redis.md").read_text().replace("\\\n", " ")
    return re.search(r"ACL SETUSER opgrid (.*)", page)[1].replace("'", "").split()


def test_the_documented_user_can_do_everything(opgrid, farm):
    redis = Redis(farm.redis_port)
    redis("ACL", "SETUSER", "opgrid", *documented_rights())
    farm.start_coordinator(redis=f"redis://opgrid:PASSWORD@127.0.0.1:{farm.redis_port}/3")
    assert_works(opgrid, farm)
    assert redis("ACL", "LOG") == []

    # The rarer operations too.
    script = "".join(file.read_text() for file in ROOT.glob("coordinator/store/*.lua"))
    for command in set(re.findall(r"redis\.p?call\('(\w+)'", script)):
        assert f"+{command.lower()}" in documented_rights()


def test_a_user_who_cannot_wait_for_the_disk_is_refused_at_start(opgrid, farm):
    Redis(farm.redis_port)("ACL", "SETUSER", "opgrid", *documented_rights(), "-waitaof")
    url = f"redis://opgrid:PASSWORD@127.0.0.1:{farm.redis_port}"
    assert "waitaof" in refusal(opgrid, "--redis", url, status=3)


def test_valkey(opgrid, farm):
    farm.replace_redis(program=Path(sys.executable).with_name("valkey-server"))
    assert redis_info(farm.redis_port, "server_name") == "valkey"
    Redis(farm.redis_port)("ACL", "SETUSER", "opgrid", *documented_rights())
    farm.start_coordinator(redis=f"redis://opgrid:PASSWORD@127.0.0.1:{farm.redis_port}")
    assert_works(opgrid, farm)


def test_an_old_redis_is_refused_at_start(opgrid, farm):
    farm.replace_redis(program=tool("redis-server"))
    message = refusal(opgrid, "--redis", f"redis://127.0.0.1:{farm.redis_port}", status=2)
    assert re.search(r"has version 6\.2.*needs Redis 7\.2", message)
    assert Redis(farm.redis_port)("DBSIZE") == 0


def test_a_second_coordinator_must_have_the_same_blobs(opgrid, farm):
    first = farm.start_coordinator()
    redis = Redis(farm.redis_port)
    wait_until(lambda: redis("PUBSUB", "CHANNELS"))
    url = f"redis://127.0.0.1:{farm.redis_port}"
    assert "same --blobs" in refusal(opgrid, "--redis", url, "--blobs", "other", status=2)

    first.terminate()
    first.wait()
    farm.start_coordinator("--blobs", "new")
    assert "is not the blob folder" in (farm.folder / "coordinator/log").read_text()


@pytest.fixture
def clock(farm):
    clock = Clock(farm.folder)
    farm.replace_redis(env={**os.environ, **clock.environment})
    redis = Redis(farm.redis_port)

    def step(seconds_ahead):
        clock.set(seconds_ahead)
        wait_until(lambda: abs(int(redis("TIME")[0]) - time.time() - seconds_ahead) < 60)

    return step


def test_a_run_from_the_future_does_not_stay_the_baseline(opgrid, farm, clock):
    farm.start_coordinator()
    tool = write_command(opgrid.folder, f'! {{ {ONLY_TANH} && test -e "$HERE/broken"; }}')
    farm.start_worker("-t", tool)
    night = ("--baseline", "last", "--no-cache")
    clock(365 * 86_400)
    (opgrid.folder / "broken").touch()
    submit(opgrid, farm, *night, status=1)
    clock(0)
    (opgrid.folder / "broken").unlink()
    submit(opgrid, farm, *night, status=0)
    (opgrid.folder / "broken").touch()
    submit(opgrid, farm, *night, status=1)


def test_the_dead_lose_their_leases_after_the_clock_steps_back(opgrid, farm, clock):
    clock(86_400)
    coordinator = farm.start_coordinator("--lease", "2s")
    run = start_held_run(opgrid, farm)
    for process in (farm.processes[-1], coordinator):
        process.kill()
        process.wait()
    clock(0)
    (opgrid.folder / "go").touch()
    farm.start_coordinator("--lease", "2s")
    farm.start_worker("-t", opgrid.folder / "tool.yaml", name="second")
    wait_until(lambda: Redis(farm.redis_port)("HEXISTS", f"opgrid:run:{run}", "report"))
    await_report(opgrid, farm, run, 0)
    wait_until(lambda: "1 worker," in opgrid.run("workers", "--server", farm.address).stdout)
