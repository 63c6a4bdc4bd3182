"""What record.py keeps of each release, in releases/VERSION/."""

import tarfile
from pathlib import Path

FOLDER = Path(__file__).parent / "releases"
RELEASES = sorted(FOLDER.iterdir())


def unpack(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")


def lost_lines(kept, current):
    """The lines of the file `kept` that are not among the current ones."""
    lines = kept.read_text().splitlines()
    assert lines, f"{kept} is empty"
    return [line for line in lines if line not in current]
