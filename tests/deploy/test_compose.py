"""The Compose farm, started from the package, on images that are built here.

Prometheus is Debian's. There is no Grafana, so its container is only looked into.
"""

import json
import os
import re
import secrets
import shutil
import urllib.parse

import pytest
import yaml

from support.deployment import run, tool
from support.docker import docker
from support.farm import free_port
from support.program import ROOT
from support.prometheus import DASHBOARDS, fetch, find
from support.tools import only, verdicts_by_op, wait_until, write_chain
from support.web import Pages

MONITOR = """
FROM {base}
COPY . /usr/bin/
RUN install -d -o 65534 /prometheus && ln -s true /usr/bin/wget
ENTRYPOINT ["sh", "-c", "[ $# = 0 ] && exec sleep 3600; exec prometheus \\"$@\\"", "-"]
"""
# Nobody should have to wait for the next health check, or for the stand-in to be killed.
HASTE = """
services:
  redis: {healthcheck: {interval: 1s}}
  coordinator: {healthcheck: {interval: 1s}}
  prometheus: {healthcheck: {interval: 1s}}
  grafana: {healthcheck: {interval: 1s}, init: true}
"""


class Stack:
    def __init__(self, folder, package, settings):
        self.folder = folder
        self.script = package / "share/opgrid/deploy/compose/up"
        self.settings = settings
        self.address = settings["OPGRID_LISTEN"]
        path = f"{tool('docker-compose').parent}:{os.environ['PATH']}"
        self.environment = {**os.environ, "PATH": path}

    def up(self, *toolchains, **settings):
        environment = {**self.environment, **settings}
        return run(self.script, self.folder, *toolchains, env=environment, umask=0o077)

    def compose(self, *arguments, **options):
        return run(tool("docker-compose"), *arguments, cwd=self.folder, **options).stdout

    def flags(self, role):
        files = self.folder / "secrets/client"
        credentials = ("--tls-ca", files / "ca.crt", "--token-file", files / f"{role}.token")
        return ("--server", self.address, *credentials)

    def query(self, expression, **more):
        question = urllib.parse.urlencode({"query": expression, **more})
        address = self.settings["OPGRID_PROMETHEUS_LISTEN"]
        return json.loads(fetch(f"http://{address}/api/v1/query?{question}"))["data"]["result"]


@pytest.fixture(scope="module")
def monitor_image(base, tmp_path_factory):
    """Prometheus, or with no arguments something that sleeps in Grafana's place."""
    folder = tmp_path_factory.mktemp("monitor")
    for program in ("prometheus", "promtool"):
        shutil.copy(find(program), folder)
    (folder / "Dockerfile").write_text(MONITOR.format(base=base))
    tag = f"opgrid-test/monitor:{secrets.token_hex(4)}"
    run("docker", "build", "--force-rm", "--tag", tag, folder)
    shutil.rmtree(folder)
    yield tag
    docker("rmi", "--force", tag)


@pytest.fixture(scope="module")
def stack(package, base, farm_image, monitor_image, toolchain, tmp_path_factory):
    settings = {
        "COMPOSE_PROJECT_NAME": f"opgrid-test-{secrets.token_hex(4)}",
        "OPGRID_BASE_IMAGE": base,
        "OPGRID_FARM_IMAGE": farm_image,
        "OPGRID_PROMETHEUS_IMAGE": monitor_image,
        "OPGRID_GRAFANA_IMAGE": monitor_image,
        "OPGRID_LISTEN": f"127.0.0.1:{free_port()}",
        "OPGRID_WEB_LISTEN": f"127.0.0.1:{free_port()}",
        "OPGRID_PROMETHEUS_LISTEN": f"127.0.0.1:{free_port()}",
        "OPGRID_GRAFANA_LISTEN": f"127.0.0.1:{free_port()}",
    }
    stack = Stack(tmp_path_factory.mktemp("compose") / "my farm", package, settings)
    try:
        stack.said = stack.up(toolchain.recipe, **settings).stdout
        (stack.folder / "compose.override.yaml").write_text(HASTE)
        yield stack
    finally:
        if (stack.folder / "compose.yaml").exists():
            print(stack.compose("logs", status=None))
            stack.compose("down", "--volumes", "--timeout=0")


def test_every_container_is_healthy_and_not_root(stack):
    containers = json.loads(docker("inspect", *stack.compose("ps", "--quiet").split()))
    assert len(containers) == 5
    for container in containers:
        assert container["State"]["Health"]["Status"] == "healthy"
        assert docker("exec", container["Id"], "id", "-u") != "0"


def test_the_image_has_no_secrets_that_lay_in_the_package(package, farm_image):
    assert list(package.rglob("ca.key"))
    files = docker("run", "--rm", "--entrypoint=find", farm_image, "/opt/opgrid").splitlines()
    assert "/opt/opgrid/share/opgrid/licenses/INDEX" in files
    assert not [file for file in files if "/secrets" in file]


def test_the_commands_that_it_prints_work(stack, package, toolchain):
    commands = [line for line in stack.said.splitlines() if line.split()[0] in ("export", "opgrid")]
    environment = {"PATH": f"{package}/bin:{os.defpath}"}
    assert toolchain.id in run("bash", "-ec", "\n".join(commands), env=environment).stdout


def test_the_farm_wants_tls_and_the_right_token(stack, opgrid):
    opgrid.run("runs", "--server", stack.address, status=2)
    opgrid.run("gc", *stack.flags("submit"), status=2)
    opgrid.run("gc", *stack.flags("admin"), status=0)


def test_the_pages_are_where_it_says_and_want_a_token(stack):
    files = stack.folder / "secrets/client"
    pages = Pages(re.search(r"The pages are at (\S+),", stack.said)[1], ca=files / "ca.crt")
    assert pages.get("/farm").status == 401
    token = (files / "read.token").read_text().strip()
    assert "Fingerprint" in pages.get("/farm", token=token).text


def test_a_worker_reaches_the_coordinator_and_not_redis(stack):
    (worker,) = yaml.safe_load((stack.folder / "workers.yaml").read_text())["services"]
    stack.compose("exec", "-T", worker, "bash", "-c", ": </dev/tcp/coordinator/7450")
    (redis,) = json.loads(docker("inspect", stack.compose("ps", "--quiet", "redis").strip()))
    (container,) = json.loads(docker("inspect", stack.compose("ps", "--quiet", worker).strip()))
    networks = container["NetworkSettings"]["Networks"]
    assert networks.keys().isdisjoint(redis["NetworkSettings"]["Networks"])
    assert docker("network", "inspect", "--format={{.Internal}}", *networks) == "true"


def test_grafana_would_find_its_dashboards_password_and_prometheus(stack):
    def inside(script):
        return stack.compose("exec", "-T", "grafana", "bash", "-ec", script)

    provisioning = "cat /etc/grafana/provisioning/{}/*.yaml"
    (provider,) = yaml.safe_load(inside(provisioning.format("dashboards")))["providers"]
    dashboards = inside(f"cat {provider['options']['path']}/*.json")
    assert dashboards == "".join(path.read_text() for path in DASHBOARDS)
    assert json.loads(inside('cat "$GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"'))["panels"]

    password = (stack.folder / "secrets/grafana/admin-password").read_text()
    assert inside('cat "$GF_SECURITY_ADMIN_PASSWORD__FILE"') == password
    (source,) = yaml.safe_load(inside(provisioning.format("datasources")))["datasources"]
    assert "42" in inside(f"promtool query instant {source['url']} 6*7")


def test_a_run_shows_in_prometheus_and_outlives_the_containers(stack, toolchain, opgrid):
    submit = (write_chain(opgrid.folder), "-t", toolchain.id, *stack.flags("submit"))
    report = opgrid.submit(*submit, status=1).report
    assert verdicts_by_op(report, toolchain.id) == only("Tanh", "unsupported")

    finding = f'opgrid_coverage_cases{{toolchain="{toolchain.id}",verdict="unsupported"}} > 0'
    (series,) = wait_until(lambda: stack.query(finding))
    seen_at, count = series["value"]
    assert (series["metric"]["operator"], count) == ("Tanh", "1")

    stack.compose("down")
    assert not stack.compose("ps", "--all", "--quiet")
    # It has kept the toolchains and the settings.
    stack.up()

    again = opgrid.run("report", "last", *stack.flags("read"), "--json", "-", status=1)
    assert json.loads(again.stdout) == report
    assert stack.query(finding, time=seen_at) == [series]
    fresh = opgrid.submit(*submit, "--no-cache", status=1).report
    assert verdicts_by_op(fresh, toolchain.id) == only("Tanh", "unsupported")


def test_the_manuals_backup_brings_a_run_back(stack, toolchain, opgrid):
    submit = (write_chain(opgrid.folder), "-t", toolchain.id, *stack.flags("submit"))
    report = opgrid.submit(*submit, status=1).report

    section = (ROOT / "docs/compose.md").read_text().split("## Backup")[1].split("\n## ")[0]
    for commands in re.findall(r"```sh\n(.*?)```", section, re.DOTALL):
        script = commands.replace("docker compose", "docker-compose")
        run("bash", "-ec", script, cwd=stack.folder, env=stack.environment)

    assert (stack.folder / "blobs.tar").exists()
    again = opgrid.run("report", "last", *stack.flags("read"), "--json", "-", status=1)
    assert json.loads(again.stdout) == report


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["new"], "name a toolchain"),
        (["new", "opencv"], "none of NAME@VERSION"),
        (["new", "opencv@0.1"], "did you mean"),
        ([".", "opencv@4.13.0"], "neither empty nor a farm's folder"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_made(package, tmp_path, arguments, complaint):
    (tmp_path / "notes").touch()
    path = f"{tool('docker-compose').parent}:{os.environ['PATH']}"
    up = package / "share/opgrid/deploy/compose/up"
    done = run(up, *arguments, cwd=tmp_path, env={**os.environ, "PATH": path}, status=2)
    assert complaint in done.stderr
    assert os.listdir(tmp_path) == ["notes"]
