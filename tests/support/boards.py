"""Boards made of namespaces: each has its own network, processes, /run and boot id, and an sshd."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
import uuid
from pathlib import Path

from support.dependencies import missing
from support.program import ROOT
from support.tools import wait_until, write_recipe

SSHD = "/usr/sbin/sshd"
ON_BOARD = ROOT / "worker" / "adapters" / "on_board"
TOOLCHAIN = "tool@1"

# sshd is the first process, so that everything on the board ends with it.
BOOT = """
mount -t tmpfs -o size=4m tmpfs /run && mkdir /run/sshd &&
mount --bind "$0/boot_id" /proc/sys/kernel/random/boot_id &&
exec {sshd} -D -e -f "$0/sshd_config"
"""

SSHD_CONFIG = """
ListenAddress 127.0.0.1
HostKey {keys}/host
AuthorizedKeysFile {keys}/user.pub
KexAlgorithms curve25519-sha256
StrictModes no
UsePAM no
PermitUserRC no
PidFile none
SetEnv HOME=/run
"""

SSH_CONFIG = """
Host {name}
  ProxyCommand nsenter --net=/proc/{network}/ns/net {busybox} nc 127.0.0.1 22
  User root
  IdentityFile {keys}/user
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias board
  UserKnownHostsFile {keys}/known_hosts
  GlobalKnownHostsFile /dev/null
"""

# What a test's `twist` can use. Only a single case holds its operator and no other.
PRELUDE = """
only() { [ "$(grep -aoE 'Conv|Relu|Tanh|Neg' model.onnx | sort -u)" = "$1" ]; }
once() { mkdir "$SHARED/$1" 2>/dev/null; }
hang() { sleep 600; }
echo "$NAME" $(grep -aoE 'Conv|Relu|Tanh|Neg' model.onnx | sort -u) >> "$SHARED/runs"
"""


def require_namespaces():
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode != 0:
        missing("root's right to make namespaces")


def busybox_path(folder):
    """A PATH with nothing but busybox, and a python3 that has the real ONNX Runtime."""
    busybox = shutil.which("busybox") or missing("busybox")
    tools = folder / "busybox"
    if not tools.exists():
        tools.mkdir()
        subprocess.run([busybox, "--install", "-s", tools], check=True)
        (tools / "python3").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
        (tools / "python3").chmod(0o755)
    return str(tools)


def write_board_recipe(folder, twist="", after="", board=None, **keys):
    """Runs ONNX Runtime on the board, between two pieces of shell."""
    run = [PRELUDE, twist, 'python3 -B run_onnxruntime.py "$@"', after]
    scripts = [str(ON_BOARD / name) for name in ("run_onnxruntime.py", "tensor_files.py")]
    scripts.append(str(ON_BOARD.parent / "opgrid_adapter/timing.py"))
    step = {
        "send": ["{model}", "{inputs}", *scripts],
        "run": "\n".join(map(textwrap.dedent, run)),
        "versions": 'cat "$SHARED/$NAME.version" 2>/dev/null || echo runtime 1',
    }
    return write_recipe(folder, board={**step, **(board or {})}, **keys)


def runs_on_boards(folder):
    """Each time that a board ran a case: its name, and the operators joined by '+'."""
    lines = (folder / "runs").read_text().splitlines() if (folder / "runs").exists() else []
    return [(line.split()[0], "+".join(line.split()[1:])) for line in lines]


class Board:
    """It boots again whenever its sshd ends, and is power-cycled when its `reset` file appears."""

    def __init__(self, rack, name):
        self.name = name
        self.folder = rack.folder / name
        self.folder.mkdir()
        self.boots = 0
        self.resets = 0
        (self.folder / "sshd_config").write_text(SSHD_CONFIG.format(keys=rack.keys))
        # The network lives as long as this process, which ends with the test's own.
        self._network = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._network.stdout.readline()
        self.network = self._network.pid
        self._enter = ["nsenter", f"--net=/proc/{self.network}/ns/net"]
        self._off = threading.Event()
        self._power = threading.Thread(target=self._keep_powered)
        self._power.start()

    def set_link(self, state):
        """While it is "down", packets vanish as they do when a cable is pulled."""
        subprocess.run([*self._enter, "ip", "link", "set", "lo", state], check=True)

    def is_listening(self):
        return ":0016 00000000:0000 0A" in Path(f"/proc/{self.network}/net/tcp").read_text()

    def switch_off(self):
        self._off.set()
        self._power.join()
        self._network.communicate()

    def _keep_powered(self):
        reset = self.folder / "reset"
        while not self._off.is_set():
            (self.folder / "boot_id").write_text(f"{uuid.uuid4()}\n")
            self.boots += 1
            self.set_link("up")
            command = [*self._enter, "setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--fork"]
            command += ["--kill-child", "--mount-proc", "sh", "-c", BOOT.format(sshd=SSHD)]
            with (self.folder / "log").open("a") as log:
                system = subprocess.Popen([*command, self.folder], stdout=log, stderr=log)
            while system.poll() is None and not reset.exists() and not self._off.wait(0.05):
                continue
            system.kill()
            system.wait()
            wait_until(lambda: not self.is_listening())
            self.resets += reset.exists()
            reset.unlink(missing_ok=True)
            self._off.wait(0.05)


class Rack:
    """A test's boards, with throwaway keys and an ssh configuration of their own."""

    def __init__(self, folder):
        if not os.path.exists(SSHD) or not shutil.which("ssh"):
            missing("OpenSSH's client or server")
        require_namespaces()
        self.folder = folder
        self.path = busybox_path(folder)
        self.keys = folder / "keys"
        self.keys.mkdir()
        self.boards = []
        for key in ("host", "user"):
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.keys / key]
            subprocess.run(command, check=True)
        (self.keys / "known_hosts").write_text("board " + (self.keys / "host.pub").read_text())

    def add(self, *names, **defaults):
        """Boots the boards, and lists them in boards.yaml."""
        added = [Board(self, name) for name in names]
        self.boards += added
        wait_until(lambda: all(board.is_listening() for board in added))
        busybox = shutil.which("busybox")
        (self.folder / "ssh_config").write_text(
            "".join(
                SSH_CONFIG.format(
                    name=board.name, network=board.network, keys=self.keys, busybox=busybox
                )
                for board in self.boards
            )
        )
        usual = {
            "options": ["-F", "{here}/ssh_config"],
            "folder": "/run/opgrid",
            "health": 'test ! -e /run/wedged; test ! -e "$SHARED/$NAME.broken"',
            "reset": ["touch", "{here}/{name}/reset"],
            "link_timeout": "15s",
            "boot_timeout": "60s",
        }
        shared = {"PATH": self.path, "SHARED": str(self.folder)}
        entries = [
            {"name": board.name, "ssh": board.name, "environment": {**shared, "NAME": board.name}}
            for board in self.boards
        ]
        listing = {"defaults": {**usual, **defaults}, "boards": entries}
        (self.folder / "boards.yaml").write_text(json.dumps(listing))
        return added

    def switch_off(self):
        for board in self.boards:
            board.switch_off()
