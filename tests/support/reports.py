"""Writes a run's reports in every format, and reads each back with a real parser."""

import csv
import json
from xml.etree import ElementTree

import jsonschema

from support.program import ROOT

FLAGS = {"--json": "json", "--junit": "xml", "--csv": "csv", "--markdown": "md", "--html": "html"}


def _close(schema):
    """Readers ignore unknown fields, but we must write none that the schema does not describe."""
    return (
        {**schema, "additionalProperties": False}
        if "type" in schema and "properties" in schema
        else schema
    )


def validate(report):
    schema = json.loads((ROOT / "docs/report.schema.json").read_text(), object_hook=_close)
    jsonschema.validate(report, schema)


class Reports:
    """Runs `opgrid ARGUMENTS` with every format's flag. The JSON is checked against its schema."""

    def __init__(self, opgrid, *arguments, status, name="report"):
        self.files = {flag: opgrid.folder / f"{name}.{end}" for flag, end in FLAGS.items()}
        flags = [word for pair in self.files.items() for word in pair]
        self.done = opgrid.run(*arguments, *flags, status=status)
        self.json = json.loads(self.files["--json"].read_text())
        validate(self.json)
        self.junit = ElementTree.parse(self.files["--junit"]).getroot()
        with self.files["--csv"].open(encoding="utf-8-sig", newline="") as file:
            self.csv = list(csv.DictReader(file, strict=True))
        self.markdown = self.files["--markdown"].read_text()
        self.page = self.files["--html"].as_uri()

    @classmethod
    def of_staged(cls, opgrid, run, status):
        with run.serve() as address:
            return cls(opgrid, "report", "last", "--server", address, status=status)

    def tests(self, outcome):
        """The JUnit tests with a `failure`, an `error` or a `skipped`, by their classes."""
        found = self.junit.iterfind(f".//testcase[{outcome}]")
        return {test.get("classname"): test.find(outcome) for test in found}
