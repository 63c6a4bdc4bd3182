"""A stand-in for a device's adb daemon, for the real adb client and server to talk to over TCP.

It is of the old kind that embedded boards still have: `shell` passes on no exit status and ends
lines with CRLF. Commands run on this machine, so the test gives the board a folder of its own.
As a program, it serves on the port that it is given, and drops its connections when a file appears.
"""

import os
import queue
import socket
import socketserver
import stat
import struct
import subprocess
import sys
import threading
from pathlib import Path

HEADER = struct.Struct("<4sIIIII")
LARGEST_PAYLOAD = 4096
VERSION = 0x01000000


class Stream:
    """One service on a connection. Each write must be acknowledged before the next."""

    def __init__(self, connection, number):
        self.received = queue.Queue()
        self.acknowledged = threading.Semaphore(0)
        self._send = lambda command, data=b"": connection.send(command, number, number, data)
        self._buffer = b""

    def serve(self, service):
        kind, _, argument = service.partition(":")
        try:
            self._send(b"OKAY")
            if kind == "shell":
                self._shell(argument)
            else:
                self._sync()
            self._send(b"CLSE")
        except (EOFError, OSError):
            return

    def _write(self, data):
        for start in range(0, len(data), LARGEST_PAYLOAD):
            self._send(b"WRTE", data[start : start + LARGEST_PAYLOAD])
            if not self.acknowledged.acquire(timeout=60):
                raise EOFError

    def _read(self, size):
        while len(self._buffer) < size:
            if not (more := self.received.get()):
                raise EOFError
            self._buffer += more
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data

    def _read_request(self):
        return struct.unpack("<4sI", self._read(8))

    def _shell(self, line):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "timeout": 120}
        done = subprocess.run(["busybox", "sh", "-c", line], stdin=subprocess.DEVNULL, **options)
        self._write(done.stdout.replace(b"\n", b"\r\n"))

    def _sync(self):
        handlers = {
            b"STAT": self._stat,
            b"LIST": self._list,
            b"RECV": self._give,
            b"SEND": self._take,
        }
        while (request := self._read_request())[0] != b"QUIT":
            handlers[request[0]](self._read(request[1]).decode())

    def _stat(self, path):
        self._write(b"STAT" + _describe(path))

    def _list(self, path):
        for name in os.listdir(path):
            entry = _describe(f"{path}/{name}") + struct.pack("<I", len(name)) + name.encode()
            self._write(b"DENT" + entry)
        self._write(b"DONE" + bytes(16))

    def _give(self, path):
        with open(path, "rb") as file:
            while chunk := file.read(1 << 16):
                self._write(b"DATA" + struct.pack("<I", len(chunk)) + chunk)
        self._write(b"DONE" + bytes(4))

    def _take(self, argument):
        path, _, mode = argument.rpartition(",")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb") as file:
            while (request := self._read_request())[0] == b"DATA":
                file.write(self._read(request[1]))
        os.chmod(path, stat.S_IMODE(int(mode)))
        self._write(b"OKAY" + bytes(4))


def _describe(path):
    if not os.path.lexists(path):
        return bytes(12)
    status = os.lstat(path)
    return struct.pack("<III", status.st_mode, status.st_size, int(status.st_mtime))


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def send(self, command, first, second, data=b""):
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        with self._sending:
            self.wfile.write(
                HEADER.pack(command, first, second, len(data), sum(data), magic) + data
            )

    def handle(self):
        self._sending = threading.Lock()
        self.server.connections.append(self.connection)
        streams = {}
        while len(header := self.rfile.read(HEADER.size)) == HEADER.size:
            command, number, _, size, _, _ = HEADER.unpack(header)
            data = self.rfile.read(size)
            if command == b"CNXN":
                self.send(b"CNXN", VERSION, LARGEST_PAYLOAD, b"device::")
            elif command == b"OPEN":
                streams[number] = Stream(self, number)
                service = data.rstrip(b"\0").decode()
                threading.Thread(target=streams[number].serve, args=[service], daemon=True).start()
            elif command == b"OKAY" and number in streams:
                streams[number].acknowledged.release()
            elif command == b"WRTE" and number in streams:
                self.send(b"OKAY", number, number)
                streams[number].received.put(data)
            elif command == b"CLSE" and number in streams:
                streams.pop(number).received.put(b"")


class Adbd(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, unplug):
        super().__init__(("127.0.0.1", port), Connection)
        self.connections = []
        self._unplug = unplug

    def service_actions(self):
        if not self._unplug.exists():
            return
        for connection in self.connections:
            if connection.fileno() != -1:
                connection.shutdown(socket.SHUT_RDWR)
        self._unplug.unlink()


if __name__ == "__main__":
    with Adbd(int(sys.argv[1]), Path(sys.argv[2])) as daemon:
        print("listening", flush=True)
        daemon.serve_forever(0.05)
