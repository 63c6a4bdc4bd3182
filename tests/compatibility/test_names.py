"""Every name that a release offered is still there."""

from compatibility import interface
from compatibility.releases import lost_lines


def test_commands_and_flags(opgrid, release):
    assert not lost_lines(release / "commands.txt", interface.list_commands(opgrid))


def test_toolchain_ids(opgrid, release):
    assert not lost_lines(release / "toolchains.txt", interface.list_toolchains(opgrid))


def test_yaml_keys(opgrid, release):
    assert not lost_lines(release / "yaml-keys.txt", interface.list_yaml_keys(opgrid))


def test_metrics_and_their_labels(farm, release):
    assert not lost_lines(release / "metrics.txt", interface.list_metrics(farm))
