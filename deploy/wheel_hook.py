"""Puts the programs into the wheel. Hatchling calls it, for pip and for deploy/package."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The programs are built against the glibc of environment.yml, and do not link to Python.
TAG = "py3-none-manylinux_2_28_x86_64"
# The shells look for these beside the folder that has the command.
COMPLETION = ("bash-completion", "fish", "zsh", "opgrid/deploy/completion")


class ProgramsHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install runs the checkout's ./opgrid, which builds when it must.
        if version == "editable":
            return
        tree = Path(os.environ.get("OPGRID_TREE") or self.make_tree())
        # A wheel cannot hold links, so the data moves to where the programs' link leads from.
        folders = {
            tree / "libexec/opgrid" / name: f"opgrid/{name}" for name in ("bin", "installer", "lib")
        }
        for path in (tree / "share/opgrid").iterdir():
            # The scripts for farms need the archive's layout.
            if not path.is_symlink() and path.name != "deploy":
                folders[path] = f"opgrid/share/opgrid/{path.name}"
        build_data.update(
            tag=TAG,
            pure_python=False,
            force_include={str(source): target for source, target in folders.items()},
            shared_data={str(tree / "share" / name): f"share/{name}" for name in COMPLETION},
        )

    def make_tree(self) -> Path:
        # It is removed when the build's process ends.
        self.scratch = tempfile.TemporaryDirectory()
        tree = Path(self.scratch.name, "tree")
        # pip isolates the build through PYTHONPATH, which would break a conda that set-up calls.
        environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([Path(self.root, "deploy/make-tree"), tree], env=environment, check=True)
        return tree
