"""A reader of a farm's pages, without a browser."""

import http.client
import socket
import ssl
from dataclasses import dataclass
from urllib.parse import urlsplit

from support.farm import free_port
from support.redis_client import Redis


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Pages:
    def __init__(self, url, ca=None):
        self.url = url
        self.ca = ca
        self.address = (urlsplit(url).hostname, urlsplit(url).port)

    def connect(self):
        if not self.ca:
            return http.client.HTTPConnection(*self.address, timeout=60)
        context = ssl.create_default_context(cafile=self.ca)
        return http.client.HTTPSConnection(*self.address, timeout=60, context=context)

    def get(self, path, token=None, method="GET", **headers):
        if token:
            headers["Authorization"] = f"Bearer {token}"
        connection = self.connect()
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def send(self, request):
        """Returns all that comes back for these bytes."""
        with socket.create_connection(self.address, timeout=60) as connection:
            connection.sendall(request)
            return connection.makefile("rb").read()


def start_pages(farm, *flags, credentials=None):
    """Starts the farm's coordinator."""
    address = f"127.0.0.1:{free_port()}"
    flags += credentials.coordinator_flags() if credentials else ()
    farm.coordinator = farm.start_coordinator("--web", address, *flags)
    return (
        Pages(f"https://{address}", credentials.ca) if credentials else Pages(f"http://{address}")
    )


def copy_run(farm, run, count):
    """Stores an ended run again under new ids, and returns them, oldest first."""
    redis = Redis(farm.redis_port)
    fields = redis("HGETALL", f"opgrid:run:{run}")
    place = int(redis("ZSCORE", "opgrid:runs", run))
    copies = [f"{number:012x}" for number in range(1, count + 1)]
    for number, copy in enumerate(copies, 1):
        renamed = (field.replace(run.encode(), copy.encode()) for field in fields)
        redis("HSET", f"opgrid:run:{copy}", *renamed)
        redis("ZADD", "opgrid:runs", place + number, copy)
    return copies
