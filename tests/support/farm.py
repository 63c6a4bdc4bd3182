"""A Redis, a coordinator and workers, each started as an operator would, with a home of its own."""

import re
import shutil
import socket
import subprocess

from support.program import PROGRAM, Opgrid
from support.tools import wait_until

REDIS = PROGRAM.parent / "redis-server"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Farm:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.redis_port = free_port()
        self.address = f"127.0.0.1:{free_port()}"

    def start_redis(self, *options, program=REDIS, env=None):
        command = [program, "--bind", "127.0.0.1", "--appendonly", "yes"]
        command += ["--port", str(self.redis_port), *map(str, options)]
        redis = subprocess.Popen(command, cwd=self.folder, env=env, stdout=subprocess.DEVNULL)
        self.processes.append(redis)
        return redis

    def replace_redis(self, *options, **keywords):
        """With one that holds nothing."""
        self.redis.kill()
        self.redis.wait()
        shutil.rmtree(self.folder / "appendonlydir", ignore_errors=True)
        self.redis = self.start_redis(*options, **keywords)

    def start_coordinator(self, *options, redis=None):
        redis = redis or f"redis://127.0.0.1:{self.redis_port}"
        arguments = ("coordinator", "--listen", self.address, "--redis", redis, *options)
        return self._start("coordinator", arguments, "listening on")

    def start_worker(self, *options, name="worker", until="is ready"):
        return self._start(name, ("worker", "--server", self.address, *options), until)

    def stop(self):
        for process in reversed(self.processes):
            process.terminate()
            process.wait(60)

    def _start(self, name, arguments, until):
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        log = folder / "log"
        with log.open("w") as output:
            process = Opgrid(folder).start(*arguments, stdout=output, stderr=output)
        self.processes.append(process)
        wait_until(lambda: re.search(until, log.read_text()) or process.poll() is not None, 900)
        assert process.poll() is None, log.read_text()
        return process
