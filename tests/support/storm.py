"""A farm whose parts are restarted as a supervisor would, and the faults that can befall it."""

import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import threading
import time

from support.clock import Clock
from support.farm import REDIS, free_port
from support.program import PROGRAM
from support.redis_client import Redis
from support.relay import Relay
from support.tools import processes_of, wait_until

LEASE_SECONDS = 2


class Part:
    """One program of the farm, with a folder and a log of its own."""

    def __init__(self, folder, *command, environment=None):
        folder.mkdir()
        self.folder = folder
        self.home = folder / "home"
        self.log = folder / "log"
        self._command = list(map(str, command))
        self._environment = {**os.environ, "OPGRID_HOME": str(self.home), **(environment or {})}
        self._recovery = None
        self._one_fault_at_a_time = threading.Lock()
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._environment, stdout=log, stderr=log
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


def succeeds(action):
    with contextlib.suppress(OSError):
        return action()
    return False


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Storm:
    """Redis and its replica, two coordinators and three workers. Each pair is behind a relay."""

    def __init__(self, folder, recipes, chance):
        self.folder = folder
        self.chance = chance
        self.client = None
        # The file that the toolchains watch, and the digests of the files that clients send.
        self.version = recipes[0].parent / "version"
        self.uploads = set()
        self._timers = {}
        self.ports = [free_port(), free_port()]
        self._redis_ports = [free_port(), free_port()]
        self.to_redis = Relay(self._redis_ports[0])
        self.to_coordinators = Relay(*self.ports)
        self.server = ("--server", self.to_coordinators.address)

        self.clock = Clock(folder)
        self.redis, self.replica = map(self._start_redis, self._redis_ports)
        Redis(self._redis_ports[1])("REPLICAOF", "127.0.0.1", self._redis_ports[0])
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
        for timer in self._timers.values():
            timer.join()
        for part in (self.client, *self.workers, *self.coordinators, self.redis, self.replica):
            if part:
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
        """It loses its last writes, though none that it had synced for a submission."""
        lost = self.chance.randrange(1000, 100_000)

        def truncate():
            files = self.redis.folder.glob("appendonlydir/*.incr.aof")
            newest = max(files, key=lambda file: int(file.name.split(".")[2]))
            writes = newest.read_bytes()
            submitted = writes.rfind(b"submission")
            synced = writes.find(b"EXEC\r\n", submitted) + 6 if submitted >= 0 else 0
            os.truncate(newest, max(len(writes) - lost, synced))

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

    def sicken_worker(self):
        """Its tools give errors, with or without passing their control. Or its cache is deleted."""
        home = self.chance.choice(self.workers).home
        sickness = self.chance.choice(["no-licence", "licence-for-conv", None])
        if not sickness:
            shutil.rmtree(home / "worker-blobs", ignore_errors=True)
            return
        self._for_a_while("sickness", (home / sickness).touch, (home / sickness).unlink, 4)

    def fail_over_redis(self):
        """The old primary keeps its connections, and refuses their writes."""
        self.redis.recover()
        old, new = map(Redis, self._redis_ports)

        def has_caught_up():
            marker = str(random.random()).encode()
            old("SET", "marker", marker)
            time.sleep(0.05)
            return new("GET", "marker") == marker

        wait_until(lambda: succeeds(has_caught_up))
        old("REPLICAOF", "127.0.0.1", new.port)
        new("REPLICAOF", "NO", "ONE")
        self.to_redis.lead_to(new.port)
        self._redis_ports.reverse()
        self.redis, self.replica = self.replica, self.redis

    def change_toolchain(self):
        """To a version with other verdicts, and back. Only a long change restarts the columns."""
        other = f"other {self.chance.random()}"
        seconds = self.chance.choice([0.05, 0.5, 3 * LEASE_SECONDS])
        write = self.version.write_text
        self._for_a_while("version", lambda: write(other), lambda: write("usual"), seconds)

    def lose_blobs(self):
        """A fifth of those that the farm has made itself, but for submissions and reports."""
        chance = random.Random(self.chance.random())
        for blob in sorted(self.folder.glob("blobs/??/*")):
            with contextlib.suppress(FileNotFoundError):
                if chance.random() > 0.2 or blob.name in self.uploads:
                    continue
                if b"tool@1" not in (data := blob.read_bytes()):
                    blob.unlink()
                    if chance.random() < 0.1:
                        blob.write_bytes(b"rot" + data[3:])

    def step_clock(self):
        """That of Redis, which all leases are on."""
        self.clock.set(self.chance.choice([-1, 1]) * self.chance.choice([10, 3600, 400 * 86_400]))

    def _start_redis(self, port):
        settings = ("--bind", "127.0.0.1", "--port", port, "--appendonly", "yes")
        settings += ("--repl-diskless-sync-delay", 0)
        folder = self.folder / f"redis{port}"
        return Part(folder, REDIS, *settings, environment=self.clock.environment)

    def _for_a_while(self, kind, begin, end, seconds):
        if kind in self._timers:
            self._timers[kind].join()
        begin()
        self._timers[kind] = threading.Timer(seconds, end)
        self._timers[kind].start()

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
    Storm.sicken_worker,
    Storm.fail_over_redis,
    Storm.change_toolchain,
    Storm.lose_blobs,
    Storm.step_clock,
)
