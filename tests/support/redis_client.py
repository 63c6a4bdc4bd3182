"""Just enough of Redis's protocol to look at a farm's state, and to change it."""

import re
import socket

from support.tools import wait_until


class Redis:
    def __init__(self, port):
        self.port = port
        wait_until(self._answers)

    def __call__(self, *command):
        parts = [part if isinstance(part, bytes) else str(part).encode() for part in command]
        request = b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"*%d\r\n%s" % (len(parts), request))
            with connection.makefile("rb") as stream:
                return self._read(stream)

    def dump(self):
        """The serialised value of every key that does not expire."""
        lasting = (key for key in sorted(self("KEYS", "*")) if self("PTTL", key) == -1)
        return {key.decode(): self("DUMP", key) for key in lasting}

    def _answers(self):
        try:
            return self("PING")
        except OSError as error:
            # That is its answer while it cannot write to its disk.
            return "MISCONF" in str(error)

    def _read(self, stream):
        kind, line = stream.read(1), stream.readline().rstrip()
        if kind in (b"-", b""):
            raise ConnectionError(line.decode())
        if kind == b"+":
            return line
        number = int(line)
        if kind == b":":
            return number
        if number < 0:
            return None
        if kind == b"*":
            return [self._read(stream) for _ in range(number)]
        return stream.read(number + 2)[:-2]


def ask_redis(port, command):
    """The reply as text."""
    reply = Redis(port)(*command.split())
    return reply.decode() if isinstance(reply, bytes) else str(reply)


def redis_info(port, field):
    return re.search(rf"^{field}:(\S+)", ask_redis(port, "INFO"), re.MULTILINE)[1]
