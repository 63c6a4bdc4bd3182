"""A coordinator's metrics, and the dashboards' queries about them."""

import json
import re

from support.farm import free_port
from support.prometheus import DASHBOARDS, fetch


def start_coordinator(farm):
    """Returns the process, with the address of its metrics."""
    farm.address, metrics = (f"127.0.0.1:{free_port()}" for _ in range(2))
    coordinator = farm.start_coordinator("--metrics", metrics, "--web", "127.0.0.1:0")
    coordinator.metrics = metrics
    return coordinator


def scrape(coordinator, prefix):
    page = fetch(f"http://{coordinator.metrics}/metrics")
    return sorted(line for line in page.splitlines() if line.startswith(prefix))


def dashboard_queries(of_models=False):
    for path in DASHBOARDS:
        if (path.stem == "models") != of_models:
            continue
        dashboard = json.loads(path.read_text())
        for variable in dashboard["templating"]["list"]:
            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)", variable["query"]
            ).groups()
            yield f'{metric}{{{label}!=""}}'
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                query = re.sub(r"\$__(rate_interval|range)", "10m", target["expr"])
                yield re.sub(r"\$(toolchain|suite|model|family)", ".*", query)
