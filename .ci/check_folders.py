"""Checks that each top-level folder uses only those that docs/architecture.md allows it.

A use is an #include of a header, or a CMake file that names a library. Run it from the root of the
repository, with the files to check.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE = {
    "proto": {"proto"},
    "shared": {"shared", "proto"},
    "coordinator": {"coordinator", "shared", "proto"},
    "worker": {"worker", "shared", "proto"},
    "cli": {"cli", "shared", "proto"},
}
FOLDERS = {*MAY_USE, "tests", "deploy"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
DEFINITION = re.compile(r"\bopgrid_library\(\s*(\w+)|\badd_library\(\s*opgrid_(\w+)")
LIBRARY = re.compile(r"\bopgrid_(\w+)")


def find_library_owners() -> dict[str, str]:
    return {
        own or plain: folder
        for folder in FOLDERS
        for file in Path(folder).rglob("CMakeLists.txt")
        for own, plain in DEFINITION.findall(file.read_text())
    }


def folder_of(path: Path) -> str:
    """The top-level folder that holds it, or "" if it is elsewhere."""
    path, root = path.resolve(), Path.cwd()
    return path.relative_to(root).parts[0] if root in path.parents else ""


def find_uses(file: Path, line: str, owners: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yields what the line names, and the folder that it belongs to."""
    if file.name == "CMakeLists.txt":
        for name in LIBRARY.findall(line.partition("#")[0]):
            yield f"opgrid_{name}", owners.get(name, "")
    elif include := INCLUDE.match(line):
        header = include[1]
        beside = file.parent / header
        yield header, folder_of(beside if beside.exists() else Path(header))


def find_faults(file: Path, owners: dict[str, str]) -> Iterator[str]:
    user = folder_of(file)
    if user not in MAY_USE:
        return
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        for name, owner in find_uses(file, line, owners):
            if owner in FOLDERS - MAY_USE[user]:
                yield f"{file}:{number}: {user}/ may not use {owner}/ ({name})"


def main(files: list[str]) -> int:
    owners = find_library_owners()
    faults = [fault for file in files for fault in find_faults(Path(file), owners)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
