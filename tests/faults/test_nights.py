"""A toolchain, its files and the models change at random, and the cache must never show it."""

import itertools
import json
import os
import random
import shutil

import pytest

from support.program import Opgrid
from support.tools import wait_until, write_chain, write_command

# Each verdict depends on all that a tool can see of its files, and on the script's last line.
TOOL = """
    grep -q Conv "$1" && exit
    if test -e "$HERE/short"; then echo "fatal: memory exhausted"; exit 1; fi
    seen=$(
      cd "$HERE/tool/sdk"
      tail -n 1 "$0"
      readlink current
      find -L . -type f -perm -u+x | sort
      find -L . | sort | while read -r name; do echo "$name"; cat "$name"; done 2> /dev/null
    )
    [[ $(echo "$seen" | cat - "$1" | md5sum) != [0-7]* ]]
"""
OPS = ("Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Exp")


class Changes:
    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance
        self.tool, self.sdk = folder / "tool", folder / "tool/sdk"
        self.names = (f"file{number}" for number in itertools.count())
        for place in ("sdk/lib", "v1", "v2"):
            (self.tool / place).mkdir(parents=True)
            for _ in range(2):
                (self.tool / place / next(self.names)).write_bytes(
                    chance.randbytes(4).hex().encode()
                )
        (self.sdk / "current").symlink_to("../v1")
        self.recipe = write_command(folder, TOOL, watch=["tool/sdk"])
        shutil.copytree(self.tool, folder / "original", symlinks=True)
        (folder / "models").mkdir()
        self.change_a_model()

    def some_file(self):
        return self.chance.choice(sorted(self.sdk.glob("[lc]*/file*")))

    def nothing(self):
        pass

    def edit_and_keep_size_and_time(self):
        before = (file := self.some_file()).stat()
        file.write_text(self.chance.randbytes(4).hex())
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def rename(self):
        (file := self.some_file()).rename(file.with_name(next(self.names)))

    def swap_two_names(self):
        one, other = sorted(self.sdk.glob("lib/file*"))[:2]
        for source, target in (
            (one, self.tool / "aside"),
            (other, one),
            (self.tool / "aside", other),
        ):
            source.rename(target)

    def add_or_remove_a_folder(self):
        plugins = self.sdk / "plugins"
        plugins.rmdir() if plugins.exists() else plugins.mkdir()

    def copy_a_file(self):
        shutil.copy(file := self.some_file(), file.with_name(next(self.names)))

    def toggle_execution(self):
        (file := self.some_file()).chmod(file.stat().st_mode ^ 0o100)

    def move_the_link(self):
        link = self.sdk / "current"
        target = "../v2" if link.readlink().name == "v1" else "../v1"
        link.unlink()
        link.symlink_to(target)

    def edit_the_script(self):
        with open(self.folder / "tool.sh", "a") as script:
            print("#", self.chance.randrange(2), file=script)

    def go_back(self):
        shutil.rmtree(self.tool)
        shutil.copytree(self.folder / "original", self.tool, symlinks=True)
        write_command(self.folder, TOOL, watch=["tool/sdk"])

    def change_a_model(self):
        name = f"model{self.chance.randrange(2)}.onnx"
        write_chain(self.folder / "models", name, self.chance.sample(OPS, 2))


KINDS = (
    Changes.nothing,
    Changes.edit_and_keep_size_and_time,
    Changes.rename,
    Changes.swap_two_names,
    Changes.add_or_remove_a_folder,
    Changes.copy_a_file,
    Changes.toggle_execution,
    Changes.move_the_link,
    Changes.edit_the_script,
    Changes.go_back,
    Changes.change_a_model,
)


def cells_of(report):
    rows = report["cases"] + report["models"]
    return {row.get("id") or row["name"]: row["results"]["tool@1"] for row in rows}


def verdicts_of(report):
    return {name: cell["verdict"] for name, cell in cells_of(report).items()}


@pytest.mark.parametrize(
    "nights", [2 * len(KINDS), pytest.param(200, marks=pytest.mark.all_faults)]
)
def test_every_night_gives_the_verdicts_of_no_cache(opgrid, farm, nights):
    """On this machine, and on a farm whose worker is never restarted."""
    chance = random.Random(1)
    changes = Changes(opgrid.folder, chance)
    uncached = Opgrid(opgrid.folder)
    uncached.environment["OPGRID_HOME"] = str(opgrid.folder / "other-home")
    farm.start_coordinator()
    farm.start_worker("-t", changes.recipe)
    server = ("--server", farm.address)

    def offered():
        (worker,) = json.loads(opgrid.run("workers", *server, "--json").stdout)["workers"]
        return worker["toolchains"][0].get("fingerprint")

    series = [KINDS[night % len(KINDS)] for night in range(nights)]
    chance.shuffle(series)
    local = ("models", "-t", changes.recipe, "--no-reduce")
    hits, seen = 0, set()
    for night, change in enumerate(series):
        change(changes)
        if chance.random() < 0.1:
            (opgrid.folder / "short").touch()
            opgrid.submit(*local)
            (opgrid.folder / "short").unlink()
        truth = uncached.submit(*local, "--no-cache").report
        wait_until(lambda truth=truth: offered() == truth["toolchains"][0]["fingerprint"])
        for flags in (local, ("models", "-t", "tool@1", "--no-reduce", *server)):
            report = opgrid.submit(*flags).report
            assert verdicts_of(report) == verdicts_of(truth), (night, change.__name__)
            hits += sum(cell["cached"] for cell in cells_of(report).values())
        seen.add(str(verdicts_of(truth)))
    print(f"{hits} cells from the cache, {len(seen)} different matrices")
    assert hits >= nights / 2
    assert len(seen) >= nights / 3
