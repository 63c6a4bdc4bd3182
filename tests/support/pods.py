"""Runs a Kubernetes pod's one container in Docker, as a stand-in for a node."""

import base64
import re
import secrets

from support.deployment import run
from support.docker import docker


class Node:
    """A pod gets its user, arguments, environment and volumes. Its component is its host name."""

    def __init__(self, folder, cluster_secrets):
        self.folder = folder
        self.network = f"opgrid-test-{secrets.token_hex(4)}"
        self.containers = []
        for secret in cluster_secrets:
            files = self.volume("secret", secret["metadata"]["name"])
            for name, data in secret["data"].items():
                (files / name).write_bytes(base64.b64decode(data))
                (files / name).chmod(0o644)

    def __enter__(self):
        docker("network", "create", "--internal", self.network)
        return self

    def __exit__(self, *_):
        for container in self.containers:
            print(run("docker", "logs", container, status=None))
            docker("rm", "--force", container)
        docker("network", "rm", self.network)

    def volume(self, *path):
        folder = self.folder.joinpath(*path)
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o777)
        return folder

    def start(self, pod, image):
        (container,) = pod["spec"]["containers"]
        variables = {each["name"]: _value_of(each, pod) for each in container.get("env", [])}
        options = ["--user={runAsUser}:{runAsGroup}".format(**pod["spec"]["securityContext"])]
        options += [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--network-alias={pod['metadata']['labels']['app.kubernetes.io/component']}"]
        options += [f"--entrypoint={program}" for program in container.get("command", [])]
        options += [self._mount(pod, mount) for mount in container["volumeMounts"]]
        options += [f"--network={self.network}", "--read-only", "--cap-drop=ALL", "--init"]
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], argument)
            for argument in container["args"]
        ]
        self.containers.append(docker("run", "--detach", *options, image, *arguments))
        return self.containers[-1]

    def is_ready(self, pod, container):
        probe = pod["spec"]["containers"][0]["readinessProbe"]["exec"]["command"]
        return run("docker", "exec", container, *probe, status=None).returncode == 0

    def _mount(self, pod, mount):
        (volume,) = (each for each in pod["spec"]["volumes"] if each["name"] == mount["name"])
        if "secret" in volume:
            source = self.folder / "secret" / volume["secret"]["secretName"]
        elif "persistentVolumeClaim" in volume:
            source = self.volume("claim", volume["persistentVolumeClaim"]["claimName"])
        else:
            source = self.volume("empty", secrets.token_hex(4))
        access = ",readonly" if mount.get("readOnly") else ""
        return f"--mount=type=bind,source={source},target={mount['mountPath']}{access}"


def _value_of(variable, pod):
    match variable:
        case {"value": value}:
            return value
        case {"valueFrom": {"fieldRef": {"fieldPath": path}}}:
            return pod["metadata"]["annotations"][path.split("'")[1]]
        case {"valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}:
            return pod["spec"]["containers"][0]["resources"]["limits"]["cpu"]
    raise NotImplementedError(variable)
