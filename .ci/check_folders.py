"""Checks the rules about folders that docs/architecture.md states.

A use is an #include of a header, or a CMake file that names a library. Run it from the root of the
repository. It always reads the whole tree, since a cycle has no single file.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

MAY_USE = {
    "proto": set(),
    "shared": {"proto"},
    "guard": {"shared"},
    "graph": {"shared", "proto"},
    "report": {"shared", "proto"},
    "coordinator": {"report", "shared", "proto"},
    "worker": {"shared", "proto"},
    "cli": {"report", "shared", "proto"},
}
FOLDERS = {*MAY_USE, "tests", "deploy"}
PROGRAMS = ("cli", "coordinator", "graph", "guard", "worker")

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
WORD = re.compile(r"(?<![\w./-])[\w:]+(?![\w./-])")
# ONNX's messages are open to all. Its schemas and the runtime are slow to load, and run models.
ONLY_IN_GRAPH = re.compile(r"onnxruntime|onnx/(?!onnx_pb\.h$|onnx-data\.pb\.h$)|ONNX::onnx$")


@dataclass(frozen=True)
class Use:
    file: Path
    line: int
    #: The header or the library, as it is written.
    name: str
    #: The header, or the library's CMake file. None for what is not the project's.
    used: Path | None

    def fault(self, text: str) -> str:
        return f"{self.file}:{self.line}: {text} ({self.name})"


def list_files(*patterns: str) -> list[Path]:
    return sorted(file for top in MAY_USE for each in patterns for file in Path(top).rglob(each))


def find_header(file: Path, name: str) -> Path | None:
    beside = (file.parent / name).resolve()
    header = beside.relative_to(Path.cwd()) if beside.exists() else Path(name)
    return header if header.parts[0] in FOLDERS else None


def find_uses() -> Iterator[Use]:
    for file in list_files("*.cc", "*.h"):
        for number, line in enumerate(file.read_text().splitlines(), start=1):
            if include := INCLUDE.match(line):
                yield Use(file, number, include[1], find_header(file, include[1]))
    lists = list_files("CMakeLists.txt")
    libraries = {"_".join(file.parent.parts): file for file in lists if len(file.parts) > 2}
    for file in lists:
        for number, line in enumerate(file.read_text().splitlines(), start=1):
            for word in WORD.findall(line.partition("#")[0]):
                yield Use(file, number, word, libraries.get(word))


def find_forbidden(uses: list[Use]) -> Iterator[str]:
    for use in uses:
        user = use.file.parts[0]
        if use.used and use.used.parts[0] not in {user, *MAY_USE[user]}:
            yield use.fault(f"{user}/ may not use {use.used.parts[0]}/")
        if user != "graph" and ONLY_IN_GRAPH.match(use.name):
            yield use.fault("only graph/ may use ONNX Runtime and ONNX's schemas")


def find_cycles(uses: list[Use]) -> Iterator[str]:
    """At each depth, a folder stands for all that is inside it."""
    for depth in range(1, max((len(use.file.parts) for use in uses), default=0)):
        needs: dict[str, set[str]] = defaultdict(set)
        for use in uses:
            user, used = (
                "/".join(path.parent.parts[:depth]) for path in (use.file, use.used or use.file)
            )
            if user != used:
                needs[user].add(used)
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            yield "these folders use each other: " + " -> ".join(reversed(error.args[1]))
            return


def find_unshared(uses: list[Use]) -> Iterator[str]:
    """Yields each file of shared/ that fewer than two programs lead to."""
    needs: dict[Path, set[Path]] = defaultdict(set)
    for use in uses:
        if use.used and use.used.suffix == ".h":
            needs[use.file] |= {use.used, use.used.with_suffix(".cc")}
    users: dict[Path, list[str]] = defaultdict(list)
    for program in PROGRAMS:
        waiting = [*Path(program).rglob("*.cc")]
        while waiting:
            if program not in users[file := waiting.pop()]:
                users[file].append(program)
                waiting += needs[file]
    for file in list_files("*.cc", "*.h"):
        if file.parts[0] == "shared" and len(users[file]) < 2:
            who = f"only {users[file][0]}/" if users[file] else "no program"
            yield f"{file}: {who} uses it, so it does not belong in shared/"


def main() -> int:
    uses = list(find_uses())
    faults = list(find_forbidden(uses)) or [*find_cycles(uses), *find_unshared(uses)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
