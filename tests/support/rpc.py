"""Calls a coordinator's gRPC API, with the descriptors that its reflection service gives."""

import hashlib

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2, message_factory
from google.protobuf.unknown_fields import UnknownFieldSet

REFLECT = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
CHUNK_BYTES = 1 << 20


def _fields(message, *numbers):
    """The values at that path of field numbers, in a message whose type we lack."""
    if not numbers:
        return [message]
    unknown = UnknownFieldSet(empty_pb2.Empty.FromString(message))
    inner = [field.data for field in unknown if field.field_number == numbers[0]]
    return [value for data in inner for value in _fields(data, *numbers[1:])]


def path_of(method):
    return f"/{method.containing_service.full_name}/{method.name}"


class Api:
    """One connection. `token` goes with every call that names no other."""

    def __init__(self, address, token=None, ca=None):
        options = [
            ("grpc.enable_http_proxy", 0),
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.max_receive_message_length", -1),
        ]
        if ca:
            trust = grpc.ssl_channel_credentials(ca.read_bytes())
            self.channel = grpc.secure_channel(address, trust, options)
        else:
            self.channel = grpc.insecure_channel(address, options)
        self.token = token
        self._methods = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()

    def exchange(self, path, requests, token=...):
        """Bytes in and bytes out. On the wire, every kind of call is a pair of streams."""
        token = self.token if token is ... else token
        metadata = [("authorization", f"Bearer {token}")] if token else []
        return self.channel.stream_stream(path)(iter(requests), metadata=metadata, timeout=120)

    @property
    def methods(self):
        """Of every service that the coordinator has, gRPC's own included."""
        if self._methods is None:
            self._methods = self._reflect()
        return self._methods

    def stream(self, name, requests):
        """Each request is a dictionary of fields. Returns the responses."""
        (method,) = (each for each in self.methods if each.name == name)
        request_type = message_factory.GetMessageClass(method.input_type)
        response_type = message_factory.GetMessageClass(method.output_type)
        encoded = [request_type(**fields).SerializeToString() for fields in requests]
        return [response_type.FromString(raw) for raw in self.exchange(path_of(method), encoded)]

    def call(self, name, /, **fields):
        (response,) = self.stream(name, [fields])
        return response

    def upload(self, data):
        """Returns the digest."""
        digest = hashlib.sha256(data).hexdigest()
        starts = range(0, max(len(data), 1), CHUNK_BYTES)
        chunks = [{"data": data[start : start + CHUNK_BYTES]} for start in starts]
        chunks[-1]["digest"] = digest
        self.stream("Upload", [{"chunk": chunk} for chunk in chunks])
        return digest

    def download(self, digest):
        return b"".join(
            part.chunk.data for part in self.stream("Download", [{"digests": [digest]}])
        )

    def _reflect(self):
        # The requests set list_services, and then file_containing_symbol.
        (listing,) = self.exchange(REFLECT, [b"\x3a\x00"])
        services = _fields(listing, 6, 1, 1)
        answers = self.exchange(REFLECT, [b"\x22" + bytes([len(name)]) + name for name in services])
        raw_files = [raw for answer in answers for raw in _fields(answer, 4, 1)]
        files = {
            each.name: each
            for each in map(descriptor_pb2.FileDescriptorProto.FromString, raw_files)
        }
        pool = descriptor_pool.DescriptorPool()

        def add(name):
            if file := files.pop(name, None):
                for dependency in file.dependency:
                    add(dependency)
                pool.Add(file)

        for name in list(files):
            add(name)
        known = (name.decode() for name in services if name != b"grpc.health.v1.Health")
        return [method for name in known for method in pool.FindServiceByName(name).methods]


def status_of(call):
    """The code and the message that `call` ends with."""
    try:
        call()
    except grpc.RpcError as error:
        return error.code(), error.details()
    return grpc.StatusCode.OK, ""
