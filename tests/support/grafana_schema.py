"""Checks JSON against the types of Grafana's foundation SDK, which are generated from its schema.

The SDK's own `from_json` takes any value and drops unknown keys, so it would pass anything.
"""

import enum
import importlib
import inspect
import re
import types
import typing

from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import dashboard, prometheus


def field_types(model):
    """By JSON key. Only `from_json` tells which attribute a key fills."""
    hints = typing.get_type_hints(model)
    pairs = re.findall(
        r'if "(\w+)" in data:.*?args\["(\w+)"\]', inspect.getsource(model.from_json), re.S
    )
    fields = {key: hints[attribute] for key, attribute in pairs}
    constants = re.findall(r'"(\w+)": self\.(\w+)', inspect.getsource(model.to_json))
    return {key: hints[attribute] for key, attribute in constants} | fields


def object_faults(value, model, path):
    if not isinstance(value, dict):
        return [f"{path}: not an object"]
    fields = field_types(model)
    faults = [f"{path}: {model.__name__} has no {key}" for key in value.keys() - fields.keys()]
    for key in value.keys() & fields.keys():
        faults += faults_of(value[key], fields[key], f"{path}.{key}")
    if model is dashboard.Panel:
        plugin = importlib.import_module(f"grafana_foundation_sdk.models.{value['type']}")
        faults += faults_of(value.get("options", {}), plugin.Options, f"{path}.options")
        if custom := value["fieldConfig"]["defaults"].get("custom"):
            faults += faults_of(custom, plugin.FieldConfig, f"{path}.custom")
    return faults


def faults_of(value, hint, path="$"):
    """Returns a line for each place where `value` is not of the type `hint`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Dataquery:
        hint = prometheus.Dataquery
    if origin in (typing.Union, types.UnionType):
        return min((faults_of(value, choice, path) for choice in arguments), key=len)
    if origin is list and isinstance(value, list):
        return [
            f for n, item in enumerate(value) for f in faults_of(item, arguments[0], f"{path}[{n}]")
        ]
    if origin is dict and isinstance(value, dict):
        return [
            f for k, item in value.items() for f in faults_of(item, arguments[1], f"{path}.{k}")
        ]
    if hasattr(hint, "from_json"):
        return object_faults(value, hint, path)
    if origin is typing.Literal:
        fits = value in arguments
    elif origin is not None:
        fits = False
    elif issubclass(hint, enum.Enum):
        fits = value in [member.value for member in hint]
    else:
        fits = isinstance(value, int | float if hint is float else hint)
    return [] if fits else [f"{path}: {value!r:.60} is not {hint}"]
