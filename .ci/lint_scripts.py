"""Lints the Lua and the JavaScript as they run: joined into one script, in CMake's order.

Run it from the root of the repository, with the files to check. A linter that sees only one of
these files cannot tell a name of another file from a typing mistake.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

SETTINGS = Path(__file__).resolve().parent / "linters"

# A line of the joined script, counted from 1, and what is wrong there.
Problem = tuple[int, str]


def run_linter(*command: str | Path) -> tuple[int, list[str]]:
    done = subprocess.run(command, cwd=SETTINGS, stdout=subprocess.PIPE, text=True, check=False)
    return done.returncode, done.stdout.splitlines()


def lint_lua(script: Path) -> tuple[int, Iterator[Problem]]:
    status, lines = run_linter("selene", "--display-style=json", "--no-summary", script)
    return status, (
        (each["primary_label"]["span"]["start_line"] + 1, f"{each['message']} [{each['code']}]")
        for each in map(json.loads, lines)
    )


def lint_javascript(script: Path) -> tuple[int, Iterator[Problem]]:
    status, lines = run_linter("oxlint", "--config=oxlint.json", "--format=unix", script)
    matches = (re.match(r".*?\.mjs:(\d+):\d+: (.*)", line) for line in lines)
    return status, ((int(match[1]), match[2]) for match in matches if match)


# By suffix: where CMake lists the files, the joined script's name, and its linter.
LANGUAGES: dict[str, tuple[str, str, Callable[[Path], tuple[int, Iterator[Problem]]]]] = {
    ".lua": (r"foreach\(part IN ITEMS ([^)]*)\)", "joined.lua", lint_lua),
    ".js": (r"read_page\(PAGE_SCRIPT ([^)]*)\)", "joined.mjs", lint_javascript),
}


def find_parts(file: Path) -> list[Path]:
    """The files of the script that `file` is part of, by the nearest CMake list."""
    for folder in file.parents:
        cmake = folder / "CMakeLists.txt"
        if cmake.exists() and (listed := re.search(LANGUAGES[file.suffix][0], cmake.read_text())):
            return [file.with_name(name).with_suffix(file.suffix) for name in listed[1].split()]
    return []


def lint(parts: list[Path]) -> Iterator[str]:
    _, name, linter = LANGUAGES[parts[0].suffix]
    lines = [
        (f"{part}:{number}", text)
        for part in parts
        for number, text in enumerate(part.read_text().removesuffix("\n").split("\n"), 1)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, name)
        script.write_text("".join(f"{text}\n" for _, text in lines))
        status, problems = linter(script)
    found = [f"{lines[min(line, len(lines)) - 1][0]}: {message}" for line, message in problems]
    yield from found
    if status and not found:
        yield f"{parts[0].parent}: the linter failed with status {status}"


def main() -> int:
    scripts = {file: find_parts(file) for file in map(Path, sys.argv[1:])}
    problems = [
        f"{file}: no CMakeLists.txt joins it into a script"
        for file, parts in scripts.items()
        if file not in parts
    ]
    for joined in sorted({tuple(parts) for parts in scripts.values() if parts}):
        problems += lint(list(joined))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
