"""The manual's example files. `python -m opgrid.examples` copies them into ./examples."""

from __future__ import annotations

import argparse
import shutil
from pathlib import Path

from opgrid import EXAMPLES


def main() -> None:
    parser = argparse.ArgumentParser("python -m opgrid.examples", description="Copy the examples.")
    parser.add_argument("folder", nargs="?", default="examples", type=Path, help="a new folder")
    folder = parser.parse_args().folder
    try:
        shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("__pycache__"))
    except OSError as error:
        parser.exit(2, f"opgrid: cannot copy the examples: {error}\n")
    print(folder)


if __name__ == "__main__":
    main()
