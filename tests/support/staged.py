"""A stand-in coordinator that serves one given report, for runs too large or too odd to make."""

import contextlib
import functools
import hashlib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from support.program import BUILD, ROOT


@functools.cache
def _pool():
    command = [BUILD / "env/bin/protoc", "--include_imports", "--descriptor_set_out=/dev/stdout"]
    command += ["opgrid/v1/run_service.proto", "opgrid/v1/blob_service.proto"]
    described = subprocess.check_output(command, cwd=ROOT / "proto")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(described).file:
        pool.Add(file)
    return pool


def message(name):
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"opgrid.v1.{name}"))


def digest(text):
    return hashlib.sha256(text if isinstance(text, bytes) else text.encode()).hexdigest()


def result(verdict, **fields):
    usual = {"via": "VIA_ALONE", "checked": "CHECKED_VALUES"}
    return {"verdict": f"VERDICT_{verdict.upper()}", **usual, **fields}


class StagedRun:
    """Each list of results has one for every toolchain: a verdict, a result's fields, or None."""

    def __init__(self, toolchains, state="finished"):
        run = {"id": "0123456789ab", "state": f"RUN_STATE_{state.upper()}"}
        run["toolchains"] = [{"toolchain": toolchain} for toolchain in toolchains]
        columns = [{"toolchain": toolchain} for toolchain in toolchains]
        self.report = message("Report")(run=run, columns=columns)
        self.blobs = {}

    def add_model(self, name, results, **fields):
        self._fill("models", name, results)
        return self.report.plan.models.add(name=name, **fields)

    def add_case(self, model, op, results, traits=None, node=None):
        """Returns its id."""
        number = len(self.report.plan.cases)
        case = digest(f"case {number}")[:16]
        pairs = [{"name": name, "value": value} for name, value in (traits or {}).items()]
        self.report.plan.cases.add(id=case, op=op, traits=pairs)
        model.nodes.add(name=node or f"node{number}", path=str(number), op=op, case_id=case)
        self._fill("cases", case, results)
        return case

    def add_log(self, data):
        self.blobs[digest(data)] = data
        return digest(data)

    @contextlib.contextmanager
    def serve(self, first_reports=()):
        """Gives the address. `first_reports` are served once each, before its own."""

        def download(request, context):
            for wanted in message("DownloadRequest").FromString(request).digests:
                if wanted not in self.blobs:
                    context.abort(grpc.StatusCode.NOT_FOUND, "no such blob")
                chunk = {"data": self.blobs[wanted], "digest": wanted}
                yield message("DownloadResponse")(chunk=chunk).SerializeToString()

        def answer(name, field, *values):
            kind = message(f"{name}Response")
            *first, last = (kind(**{field: value}).SerializeToString() for value in values)
            return grpc.unary_unary_rpc_method_handler(lambda *_: first.pop(0) if first else last)

        runs = {
            "GetRun": answer("GetRun", "run", self.report.run),
            "GetReport": answer("GetReport", "report", *first_reports, self.report),
        }
        blobs = {"Download": grpc.unary_stream_rpc_method_handler(download)}
        handlers = [
            grpc.method_handlers_generic_handler("opgrid.v1.RunService", runs),
            grpc.method_handlers_generic_handler("opgrid.v1.BlobService", blobs),
        ]
        server = grpc.server(ThreadPoolExecutor(2), handlers)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()

    def _fill(self, kind, key, results):
        for column, given in zip(self.report.columns, results, strict=True):
            if given is not None:
                fields = result(given) if isinstance(given, str) else given
                getattr(column, kind)[key].CopyFrom(message("Result")(**fields))
