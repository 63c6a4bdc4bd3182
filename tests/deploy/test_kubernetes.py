"""The example overlay on a real control plane, and the pods that it yields in Docker."""

import json
import re
import shutil

import pytest
import yaml

from support.control_plane import ControlPlane
from support.deployment import run, tool
from support.docker import docker
from support.pods import Node
from support.program import ROOT
from support.prometheus import promtool
from support.tools import only, verdicts_by_op, wait_until, write_chain

APPLY = ("apply", "--server-side", "--validate=strict", "--warnings-as-errors", "--filename=-")


def build_example(folder, *components):
    shutil.copytree(ROOT / "deploy/kubernetes", folder, ignore=shutil.ignore_patterns("secrets"))
    run(ROOT / "deploy/make-secrets", folder / "example/secrets")
    for component in components:
        run(tool("kustomize"), "edit", "add", "component", component, cwd=folder / "example")
    built = run(tool("kustomize"), "build", folder / "example")
    assert not built.stderr
    return built.stdout


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("manifests") / "kubernetes")


@pytest.fixture(scope="module")
def cluster(manifests, tmp_path_factory):
    cluster = ControlPlane(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        cluster.kubectl(*APPLY, input=manifests)
        cluster.kubectl("create", "job", "tonight", "--from=cronjob/nightly")
        wait_until(lambda: len(cluster.get("pods")) == 6)
        yield cluster
    finally:
        cluster.stop()


def pods_of(cluster, component):
    return cluster.get("pods", f"--selector=app.kubernetes.io/component={component}")


def test_every_workloads_pods_are_admitted_as_restricted(cluster):
    (namespace,) = cluster.get("namespaces", "--field-selector=metadata.name=opgrid")
    assert namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "restricted"
    wanted = {"redis": 1, "coordinator": 2, "worker": 2, "nightly": 1}
    assert {component: len(pods_of(cluster, component)) for component in wanted} == wanted


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("readinessProbe:", "readyProbe:", "readyProbe"),
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "restricted"),
    ],
)
def test_the_server_refuses_a_mistake(cluster, manifests, right, wrong, complaint):
    spoilt = manifests.replace(right, wrong)
    assert complaint in cluster.kubectl(*APPLY, "--dry-run=server", input=spoilt, status=1).stderr


def test_one_coordinator_needs_no_shared_volume(cluster, tmp_path):
    documents = yaml.safe_load_all(build_example(tmp_path / "kubernetes", "../one-coordinator"))
    changed = {}
    for document in documents:
        if (document["kind"], document["metadata"]["name"]) in {
            ("PersistentVolumeClaim", "blobs"),
            ("Deployment", "coordinator"),
        }:
            document["metadata"]["name"] += "-anew"
            cluster.kubectl(*APPLY, "--dry-run=server", input=json.dumps(document))
            changed |= document["spec"]
    assert changed["accessModes"] == ["ReadWriteOnce"]
    assert (changed["replicas"], changed["strategy"]) == (1, {"type": "Recreate"})


def test_what_is_referred_to_exists(cluster):
    def names(kind):
        return {each["metadata"]["name"] for each in cluster.get(kind)}

    volumes = [volume for pod in cluster.get("pods") for volume in pod["spec"]["volumes"]]
    assert {each["secret"]["secretName"] for each in volumes if "secret" in each} == names(
        "secrets"
    )
    claims = [each["persistentVolumeClaim"] for each in volumes if "persistentVolumeClaim" in each]
    assert {claim["claimName"] for claim in claims} == names("persistentvolumeclaims")

    for service in cluster.get("services"):
        selector = ",".join(map("=".join, service["spec"]["selector"].items()))
        container = cluster.get("pods", f"--selector={selector}")[0]["spec"]["containers"][0]
        for port in service["spec"]["ports"]:
            served = {"name": port["name"], "containerPort": port["port"], "protocol": "TCP"}
            assert served in container["ports"]


def test_every_image_has_the_projects_version(manifests, opgrid):
    version = opgrid.run("--version", status=0).stdout.split()[1]
    assert set(re.findall(r"image: \S+[:-](\S+)", manifests)) == {version}


def test_each_autoscaler_reads_the_queue_of_its_own_workers(cluster, tmp_path):
    workers = {each["metadata"]["name"]: each for each in cluster.get("deployments")}
    series, questions = [], []
    for waiting, scaler in enumerate(cluster.get("horizontalpodautoscalers"), start=100):
        pod = workers.pop(scaler["spec"]["scaleTargetRef"]["name"])["spec"]["template"]
        toolchain = pod["metadata"]["annotations"]["opgrid/toolchain"]
        for coordinator in "ab":
            for state, jobs in (("waiting", waiting), ("leased", 2)):
                labels = f'instance="{coordinator}",toolchain="{toolchain}",state="{state}"'
                series.append({"series": f"opgrid_queue_jobs{{{labels}}}", "values": f"{jobs}x3"})
        metric = scaler["spec"]["metrics"][0]["external"]["metric"]
        queue = f'queue="{metric["selector"]["matchLabels"]["queue"]}"'
        answer = {"labels": f"{{{queue}}}", "value": waiting + 2}
        question = adapters_query(metric["name"], queue)
        questions.append({"expr": question, "eval_time": "2m", "exp_samples": [answer]})
    assert list(workers) == ["coordinator", "nightly-files"]

    test = {"interval": "1m", "input_series": series, "promql_expr_test": questions}
    rules = str(ROOT / "deploy/kubernetes/scaling/rules.yaml")
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": [rules], "tests": [test]}))
    promtool("test", "rules", tmp_path / "test.yaml")


def adapters_query(series, matchers):
    adapter = yaml.safe_load((ROOT / "deploy/kubernetes/scaling/adapter.yaml").read_text())
    (rule,) = (each for each in adapter["externalRules"] if each["seriesQuery"] == series)
    query = rule["metricsQuery"]
    return query.replace("<<.Series>>", series).replace("<<.LabelMatchers>>", matchers)


def test_the_pods_containers_run_a_night(cluster, farm_image, toolchain, tmp_path):
    worker = pods_of(cluster, "worker")[0]
    worker["metadata"]["annotations"]["opgrid/toolchain"] = toolchain.id
    servers = pods_of(cluster, "redis") + pods_of(cluster, "coordinator")

    with Node(tmp_path, cluster.get("secrets")) as node:
        nightly = node.volume("claim", "nightly")
        suite = {"toolchains": [toolchain.id], "models": [write_chain(nightly).name]}
        (nightly / "suite.yaml").write_text(json.dumps(suite))
        for file in nightly.iterdir():
            file.chmod(0o644)

        for pod in (*servers, worker):
            container = node.start(pod, toolchain.image if pod is worker else farm_image)
            wait_until(lambda pod=pod, container=container: node.is_ready(pod, container))
        night = node.start(*pods_of(cluster, "nightly"), farm_image)
        assert docker("wait", night, timeout=120) == "1"

        docker("kill", *node.containers[1:3])
        wait_until(lambda: not node.is_ready(worker, container))

    report = json.loads((nightly / "reports/latest/report.json").read_text())
    assert verdicts_by_op(report, toolchain.id) == only("Tanh", "unsupported")
