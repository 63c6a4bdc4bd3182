"""A real Prometheus, and its promtool."""

import json
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import yaml

from support.dependencies import missing
from support.farm import free_port
from support.program import ROOT
from support.tools import wait_until

DASHBOARDS = sorted((ROOT / "deploy/grafana/dashboards").glob("*.json"))


def find(program):
    return shutil.which(program) or missing(program)


def promtool(*arguments, text=None):
    done = subprocess.run(
        [find("promtool"), *arguments], input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def fetch(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=60) as response:
        return response.read().decode()


class Prometheus:
    """Runs with the shipped configuration, but on other targets and faster."""

    def __init__(self, folder, targets):
        shutil.copytree(ROOT / "deploy/prometheus", folder)
        configuration = yaml.safe_load((folder / "prometheus.yaml").read_text())
        configuration["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        configuration["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(configuration))
        self.address = f"127.0.0.1:{free_port()}"
        command = [find("prometheus"), "--config.file=prometheus.yaml", "--storage.tsdb.path=data"]
        command.append(f"--web.listen-address={self.address}")
        self.process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    def __enter__(self):
        wait_until(self._is_ready, 120)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)

    def query(self, expression):
        """Returns a pair of labels and value for each series."""
        question = urllib.parse.urlencode({"query": expression})
        answer = json.loads(fetch(f"http://{self.address}/api/v1/query?{question}"))
        return [(each["metric"], float(each["value"][1])) for each in answer["data"]["result"]]

    def _is_ready(self):
        try:
            return fetch(f"http://{self.address}/-/ready")
        except urllib.error.URLError:
            return False
