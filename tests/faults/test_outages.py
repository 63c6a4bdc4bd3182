"""What a client sees when a coordinator or Redis is away, and what it is promised."""

import signal

from support.redis_client import ask_redis, redis_info
from support.remote import await_line, detach, start_client, start_waiting
from support.storm import is_listening
from support.tools import wait_until, write_chain, write_command


def test_a_waiting_client_tells_of_an_outage_and_outlasts_it(opgrid, farm):
    coordinator = farm.start_coordinator()
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        await_line(client, "no worker offers tool@1")
        coordinator.kill()
        assert farm.address in await_line(client, "trying for up to 2m")
        farm.start_coordinator()
        await_line(client, "the coordinator is back")
        farm.start_worker("-t", write_command(opgrid.folder, "true"))
        assert client.wait(60) == 0


def test_a_submission_waits_for_redis_and_then_for_its_disk(opgrid, farm):
    farm.start_coordinator()
    farm.redis.kill()
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--detach")
    with start_client(opgrid, farm, "submit", *arguments) as client:
        assert "Redis" in await_line(client, "trying for up to 2m")
        farm.start_redis("--appendfsync", "no")
        wait_until(lambda: is_listening(farm.redis_port))
        wait_until(lambda: redis_info(farm.redis_port, "blocked_clients") == "1")
        assert ask_redis(farm.redis_port, "ZCARD opgrid:runs") == "1"
        assert client.poll() is None

        ask_redis(farm.redis_port, "CONFIG SET appendfsync everysec")
        await_line(client, "no worker offers tool@1")
        assert client.wait(60) == 0


def test_ctrl_c_does_not_sit_out_an_outage(opgrid, farm):
    coordinator = farm.start_coordinator()
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        await_line(client, "no worker offers tool@1")
        coordinator.kill()
        client.send_signal(signal.SIGINT)
        assert client.wait(60) == 3


def test_a_redis_that_lost_everything_is_named_and_used_again(opgrid, farm):
    farm.start_coordinator()
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        await_line(client, "no worker offers tool@1")
        ask_redis(farm.redis_port, "FLUSHALL")
        await_line(client, "the farm has lost run")
        assert client.wait(60) == 3
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    opgrid.submit("chain.onnx", "-t", "tool@1", "--server", farm.address, status=0)


def test_settings_that_lose_data_are_warned_of(opgrid, farm):
    wait_until(lambda: is_listening(farm.redis_port))
    ask_redis(farm.redis_port, "CONFIG SET appendonly no maxmemory-policy allkeys-lru")
    farm.start_coordinator()
    log = farm.folder / "coordinator/log"
    wait_until(lambda: "maxmemory-policy is allkeys-lru" in log.read_text())
    assert "no append-only file" in log.read_text()
    detach(opgrid, farm)
