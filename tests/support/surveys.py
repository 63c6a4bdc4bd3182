"""Runs surveys, and reads their reports."""

import json

from support.npu import write_npu

# For the conditions of `write_npu`.
FACTS = """
node = nodes[0]
op = node.op_type
attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
x = next(iter(inputs.values()))
is_control = model.producer_name == "opgrid"
"""


def survey(opgrid, *arguments, status=None, name="survey.json"):
    """Returns the finished process, with the JSON report as its `report`."""
    done = opgrid.run("survey", *arguments, "--json", name, status=status)
    done.report = json.loads((opgrid.folder / name).read_text())
    return done


def picky_npu(opgrid, *faults, wrong_if="False", **keys):
    """Each of `faults` is a condition and a statement. None of them touches the control."""
    before = [f"if not is_control and ({condition}): {effect}" for condition, effect in faults]
    after = f"if not is_control and ({wrong_if}): outputs[0] = outputs[0] + 1"
    return write_npu(opgrid.folder, FACTS, *before, after=after, **keys)


def refuses(condition, message="'no'"):
    return condition, f"raise UnsupportedError({message})"


def on_the_cpu_if(condition):
    return condition, "on_cpu.append(OnCpu(node.name, op, 'too large'))"


def limits_of(report, op, toolchain="tool@1"):
    return report["support"][toolchain][op]["limits"]


def texts_of(report, op, toolchain="tool@1"):
    return [limit["text"] for limit in limits_of(report, op, toolchain)]


def case_with(report, op, **choices):
    """An underscore in a choice's name may stand for a space."""

    def fits(case):
        made = {name.replace(" ", "_"): value for name, value in case["survey"]["choices"].items()}
        return case["op"] == op and made == choices and "node_test" not in case["survey"]

    (case,) = filter(fits, report["cases"])
    return case
