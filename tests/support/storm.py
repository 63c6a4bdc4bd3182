"""A farm whose parts are restarted as a supervisor would, and the faults that can befall it."""

import contextlib
import os
import signal
import socket
import subprocess
import threading

from support.farm import free_port
from support.program import PROGRAM
from support.relay import Relay
from support.tools import processes_of, wait_until

LEASE_SECONDS = 2


class Part:
    """One program of the farm, with a folder and a log of its own."""

    def __init__(self, folder, *command):
        folder.mkdir()
        self.folder = folder
        self.home = folder / "home"
        self.log = folder / "log"
        self._command = list(map(str, command))
        self._recovery = None
        self._one_fault_at_a_time = threading.Lock()
        self.start()

    def start(self):
        environment = {**os.environ, "OPGRID_HOME": str(self.home)}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )

    def restart(self, ending, seconds, meanwhile=lambda: None):
        def come_back():
            self.process.wait()
            meanwhile()
            self.start()

        self._strike(ending, seconds, come_back)

    def pause(self, seconds):
        self._strike(signal.SIGSTOP, seconds, lambda: self.process.send_signal(signal.SIGCONT))

    def recover(self):
        """Waits for the end of its last fault. No part may die of another's."""
        if self._recovery:
            self._recovery.join()
        assert self.process.poll() is None, self.log.read_text()

    def children(self, pattern):
        """The ids of what it has started, guards aside."""
        return [
            pid
            for pid, command in processes_of(self.home).items()
            if pattern in command and "opgrid-guard" not in command
        ]

    def stop(self):
        if self._recovery:
            self._recovery.join()
        self.process.kill()
        self.process.wait()

    def _strike(self, how, seconds, recovery):
        with self._one_fault_at_a_time:
            self.recover()
            self.process.send_signal(how)
            timer = threading.Timer(seconds, recovery)
            timer.start()
            self._recovery = timer


def send(pid, how):
    """Returns whether the process was still there."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, how)
        return True
    return False


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Storm:
    """Redis, two coordinators and three workers, with a relay before each of the first two."""

    def __init__(self, folder, recipes, chance):
        self.folder = folder
        self.chance = chance
        self.client = None
        self.acknowledged_size = 0
        redis_port, *self.ports = free_port(), free_port(), free_port()
        self.to_redis = Relay(redis_port)
        self.to_coordinators = Relay(*self.ports)
        self.server = ("--server", self.to_coordinators.address)

        settings = ("--bind", "127.0.0.1", "--port", redis_port, "--appendonly", "yes")
        self.redis = Part(folder / "redis", PROGRAM.parent / "redis-server", *settings)
        shared = ("--redis", f"redis://{self.to_redis.address}", "--blobs", folder / "blobs")
        shared += ("--lease", f"{LEASE_SECONDS}s")
        self.coordinators = [
            self.opgrid(
                f"coordinator{index}", "coordinator", "--listen", f"127.0.0.1:{port}", *shared
            )
            for index, port in enumerate(self.ports)
        ]
        offers = [f"--toolchain={recipe}" for recipe in recipes]
        self.workers = [
            self.opgrid(f"worker{index}", "worker", *self.server, "--jobs", 2, *offers)
            for index in range(3)
        ]

    def opgrid(self, name, *arguments):
        return Part(self.folder / name, PROGRAM, *arguments)

    def await_coordinators(self):
        for part in (self.redis, *self.coordinators):
            part.recover()
        wait_until(lambda: all(map(is_listening, self.ports)))

    def stop(self):
        for part in filter(None, (self.client, *self.workers, *self.coordinators, self.redis)):
            part.stop()
        self.to_coordinators.close()
        self.to_redis.close()

    def kill_worker(self):
        self.chance.choice(self.workers).restart(signal.SIGKILL, self._moment())

    def drain_worker(self):
        self.chance.choice(self.workers).restart(signal.SIGTERM, self._moment())

    def pause_worker(self):
        self.chance.choice(self.workers).pause(self._beyond_a_lease())

    def kill_adapter(self):
        send(self._find_adapter(), self.chance.choice([signal.SIGKILL, signal.SIGTERM]))

    def pause_adapter(self):
        if send(pid := self._find_adapter(), signal.SIGSTOP):
            threading.Timer(self._beyond_a_lease(), send, [pid, signal.SIGCONT]).start()

    def kill_coordinator(self):
        self.chance.choice(self.coordinators).restart(signal.SIGKILL, self._moment())

    def kill_both_coordinators(self):
        for coordinator in self.coordinators:
            coordinator.restart(signal.SIGKILL, self._beyond_a_lease())

    def pause_coordinator(self):
        self.chance.choice(self.coordinators).pause(self._beyond_a_lease())

    def kill_redis(self):
        self.redis.restart(signal.SIGKILL, self._moment())

    def cut_power_to_redis(self):
        """It loses its last writes, though none that it had synced for the submission."""
        lost = self.chance.randrange(1000, 100_000)

        def truncate():
            size = self.append_only_file().stat().st_size
            os.truncate(self.append_only_file(), max(size - lost, self.acknowledged_size))

        self.redis.restart(signal.SIGKILL, self._moment(), truncate)

    def pause_redis(self):
        self.redis.pause(self._beyond_a_lease())

    def cut_links_to_coordinators(self):
        self.to_coordinators.cut()

    def cut_links_to_redis(self):
        self.to_redis.cut()

    def kill_client(self):
        # A new client gives up soon on an address that has never answered.
        self.await_coordinators()
        self.client.recover()
        self.client.stop()
        self.client.log.unlink()
        self.client.start()
        wait_until(self.client.log.read_text)

    def append_only_file(self):
        (path,) = self.redis.folder.glob("appendonlydir/*.incr.aof")
        return path

    def _find_adapter(self):
        pick = self.chance.randrange(1000)
        found = wait_until(
            lambda: [pid for each in self.workers for pid in each.children("npu.py")]
        )
        return found[pick % len(found)]

    def _moment(self):
        return self.chance.uniform(0, 1)

    def _beyond_a_lease(self):
        return LEASE_SECONDS * self.chance.uniform(1.1, 1.6)


FAULTS = (
    Storm.kill_worker,
    Storm.drain_worker,
    Storm.pause_worker,
    Storm.kill_adapter,
    Storm.pause_adapter,
    Storm.kill_coordinator,
    Storm.kill_both_coordinators,
    Storm.pause_coordinator,
    Storm.kill_redis,
    Storm.cut_power_to_redis,
    Storm.pause_redis,
    Storm.cut_links_to_coordinators,
    Storm.cut_links_to_redis,
    Storm.kill_client,
)
