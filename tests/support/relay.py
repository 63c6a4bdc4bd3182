"""A TCP relay on loopback, as a load balancer would be, whose connections a test can cut."""

import contextlib
import itertools
import socket
import threading


class Relay:
    """Gives each connection to the next of `ports` that accepts it."""

    def __init__(self, *ports):
        self.lead_to(*ports)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = set()
        self._trap = None
        self.port = self._listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def lead_to(self, *ports):
        """For new connections only, as when a name or a floating address moves."""
        self._ports = ports
        self._turns = itertools.cycle(ports)

    def cut(self):
        for each in list(self._sockets):
            _shut(each)

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def trap(self, size, action):
        """Calls `action` once, when a connection has carried `size` bytes one way."""
        self._trap = (size, action)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _connect(self):
        for port in (next(self._turns), *self._ports):
            with contextlib.suppress(OSError):
                return socket.create_connection(("127.0.0.1", port))
        return None

    def _serve(self, client):
        with client:
            if not (server := self._connect()):
                return
            with server:
                self._sockets |= {client, server}
                back = threading.Thread(target=self._pump, args=[server, client], daemon=True)
                back.start()
                self._pump(client, server)
                back.join()
                self._sockets -= {client, server}

    def _pump(self, source, sink):
        carried = 0
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                carried += len(data)
                if (trap := self._trap) and carried > trap[0]:
                    self._trap = None
                    trap[1]()
                sink.sendall(data)
        _shut(source)
        _shut(sink)


def _shut(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
