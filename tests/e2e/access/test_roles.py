"""Who may make which call, over real TLS."""

import re
import secrets
from functools import partial

from grpc import StatusCode

from support.credentials import ROLES
from support.program import ROOT
from support.rpc import Api, path_of, status_of

HEALTH = "/grpc.health.v1.Health"


def documented_roles():
    """The table in the manual, which is thus the specification."""
    rows = re.findall(r"^\| (`[A-Z].*?) \|(.*)\|$", (ROOT / "docs/security.md").read_text(), re.M)
    return {
        method: {role for role, cell in zip(ROLES, cells.split("|"), strict=True) if cell.strip()}
        for methods, cells in rows
        if cells.count("|") == len(ROLES) - 1
        for method in re.findall(r"`(\w+)`", methods)
    }


def knock(api, path, token):
    """Makes the call with an empty request, and reads no further than its first answer."""
    return status_of(lambda: next(api.exchange(path, [b""], token), None))[0]


def test_every_call_takes_its_roles_and_no_other(secure_farm, credentials):
    allowed = documented_roles()
    with Api(secure_farm.address, credentials.tokens["admin"], credentials.ca) as api:
        calls = {path_of(method): method.name for method in api.methods}
        calls[f"{HEALTH}/Watch"] = "Watch"
        assert set(calls.values()) == set(allowed)
        in_protos = re.findall(
            r"rpc (\w+)", "".join(f.read_text() for f in ROOT.glob("proto/**/*.proto"))
        )
        assert set(in_protos) < set(allowed)

        for path, name in calls.items():
            admin = credentials.tokens["admin"]
            for wrong in (None, secrets.token_hex(32), admin[:-1], admin + "0"):
                assert knock(api, path, wrong) == StatusCode.UNAUTHENTICATED, path
            for role, token in credentials.tokens.items():
                # An empty request gets as far as the service, which may well find it wanting.
                reached = {StatusCode.OK, StatusCode.INVALID_ARGUMENT, StatusCode.NOT_FOUND}
                if name == "ServerReflectionInfo":
                    reached.add(StatusCode.UNIMPLEMENTED)
                expected = reached if role in allowed[name] else {StatusCode.PERMISSION_DENIED}
                assert knock(api, path, token) in expected, (path, role)


def test_only_the_health_check_is_public(secure_farm, credentials):
    with Api(secure_farm.address, ca=credentials.ca) as api:
        assert knock(api, f"{HEALTH}/Check", None) == StatusCode.OK
        unknown = "/opgrid.v1.RunService/Other"
        assert knock(api, unknown, None) == StatusCode.UNAUTHENTICATED
        assert knock(api, unknown, credentials.tokens["admin"]) == StatusCode.UNIMPLEMENTED


def test_a_refused_upload_stores_nothing(secure_farm, credentials):
    with Api(secure_farm.address, credentials.tokens["read"], credentials.ca) as api:
        assert status_of(partial(api.upload, b"text"))[0] == StatusCode.PERMISSION_DENIED
    assert not list(secure_farm.folder.glob("coordinator/home/blobs/??/*"))


def test_guessing_ends_a_connections_welcome_and_no_others(secure_farm, credentials):
    path, token = "/opgrid.v1.RunService/ListRuns", credentials.tokens["read"]
    with Api(secure_farm.address, ca=credentials.ca) as api:
        for _ in range(99):
            knock(api, path, secrets.token_hex(32))
        assert knock(api, path, token) == StatusCode.OK
        knock(api, path, secrets.token_hex(32))
        assert knock(api, path, token) == StatusCode.UNAUTHENTICATED
    with Api(secure_farm.address, ca=credentials.ca) as api:
        assert knock(api, path, token) == StatusCode.OK


def test_each_token_has_a_rate_of_its_own(farm, credentials):
    farm.start_coordinator(*credentials.coordinator_flags(), "--rate-limit", "1")
    path, tokens = "/opgrid.v1.BlobService/Download", credentials.tokens
    with Api(farm.address, ca=credentials.ca) as api:
        assert StatusCode.RESOURCE_EXHAUSTED in (
            knock(api, path, tokens["read"]) for _ in range(200)
        )
        assert knock(api, path, tokens["submit"]) == StatusCode.OK
        assert {knock(api, path, tokens["worker"]) for _ in range(50)} == {StatusCode.OK}
