"""Kubernetes's real API server, controllers and etcd, on loopback. There is no node."""

import json
import secrets
import subprocess

from support.credentials import make_certificate
from support.deployment import run, tool
from support.farm import free_port
from support.tools import wait_until


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.processes = {}

    def start(self):
        store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        port = free_port()
        certificate, key = make_certificate(self.folder)
        self._admit_administrator(port, certificate)
        self._start(
            "etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--service-account-issuer=test",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
        )
        wait_until(self._is_ready, 180)
        self._start(
            "kube-controller-manager",
            "--kubeconfig=kubeconfig",
            "--secure-port=0",
            "--leader-elect=false",
            "--flex-volume-plugin-dir=plugins",
            "--controllers=deployment,replicaset,statefulset,job,serviceaccount",
        )

    def stop(self):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def kubectl(self, *arguments, **options):
        flags = ("--kubeconfig=kubeconfig", "--cache-dir=cache", "--namespace=opgrid")
        return run(tool("kubectl"), *flags, *arguments, cwd=self.folder, **options)

    def get(self, kinds, *options):
        return json.loads(self.kubectl("get", kinds, "--output=json", *options).stdout)["items"]

    def _admit_administrator(self, port, certificate):
        token = secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
        configuration = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").write_text(json.dumps(configuration))

    def _start(self, name, *arguments):
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [tool(name), *arguments], cwd=self.folder, stdout=log, stderr=log
            )

    def _is_ready(self):
        for name, process in self.processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()
        return self.kubectl("get", "--raw=/readyz", status=None).returncode == 0
