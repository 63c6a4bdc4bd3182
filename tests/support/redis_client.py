"""Just enough of Redis's protocol to configure a test's server and to ask about it."""

import re
import socket


def ask_redis(port, command):
    """The reply's first line, or its text if it is a string."""
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as replies:
        link.sendall(f"{command}\r\n".encode())
        line = replies.readline().decode().strip()
        assert not line.startswith("-"), line
        return replies.read(int(line[1:])).decode() if re.match(r"\$\d", line) else line[1:]


def redis_info(port, field):
    return re.search(rf"^{field}:(\S+)", ask_redis(port, "INFO"), re.MULTILINE)[1]
