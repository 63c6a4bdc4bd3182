"""The dashboards and alert rules as files. e2e/test_metrics.py runs their queries."""

import itertools
import json

import pytest
import yaml
from grafana_foundation_sdk.models.dashboard import Dashboard

from support.grafana_schema import faults_of
from support.program import ROOT
from support.prometheus import DASHBOARDS, promtool


@pytest.fixture(params=DASHBOARDS, ids=lambda path: path.stem)
def dashboard(request):
    return json.loads(request.param.read_text())


def test_a_dashboard_fits_grafanas_schema(dashboard):
    assert faults_of(dashboard, Dashboard) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"gridPos"', '"gridPosition"'),
        ('"instant": true', '"instant": "yes"'),
        ('"graphMode": "none"', '"graphMode": "off"'),
        ('"lineInterpolation"', '"interpolation"'),
        ('"includeAll"', '"all"'),
    ],
)
def test_the_schema_check_finds_a_mistake(right, wrong):
    text = DASHBOARDS[0].read_text()
    assert faults_of(json.loads(text.replace(right, wrong)), Dashboard) != []


def test_a_dashboard_uses_the_provisioned_data_source(dashboard):
    provisioned = ROOT / "deploy/grafana/provisioning/datasources/opgrid.yaml"
    [source] = yaml.safe_load(provisioned.read_text())["datasources"]
    for user in dashboard["panels"] + dashboard["templating"]["list"]:
        assert user["datasource"] == {"type": source["type"], "uid": source["uid"]}


def test_no_panel_covers_another(dashboard):
    cells = [
        cell
        for at in (panel["gridPos"] for panel in dashboard["panels"])
        for cell in itertools.product(
            range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"])
        )
    ]
    assert len(cells) == len(set(cells))


def test_promtool_accepts_the_configuration_and_the_alerts_fire_when_they_should():
    promtool("check", "config", ROOT / "deploy/prometheus/prometheus.yaml")
    promtool("test", "rules", ROOT / "tests/deploy/alerts_test.yaml")
