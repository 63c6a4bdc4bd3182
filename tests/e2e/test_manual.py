"""The manual and the help say what the program does."""

import re
import shlex
import subprocess
from functools import cache

import pytest

from support.fixing import list_rewrites
from support.program import PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def help_of(*command):
    return subprocess.check_output([PROGRAM, *command, "--help"], text=True)


def subcommands(*command):
    listing = help_of(*command).partition("SUBCOMMANDS:")[2].partition("Example")[0]
    return re.findall(r"^  ([a-z]+)\b", listing, re.MULTILINE)


def all_commands():
    return [(name, *inner) for name in subcommands() for inner in [(), *zip(subcommands(name))]]


def shown_commands(text):
    """The arguments of each opgrid command in the code blocks, and its comment."""
    code = "\n".join(re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"^(?:\$ |\S*/)?opgrid (.*)", code.replace("\\\n", " "), re.MULTILINE)
    return [
        (shlex.split(line.partition(" | ")[0], comments=True), line.partition("# ")[2])
        for line in lines
    ]


def shown_outputs(text):
    return re.findall(r"^```text\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def assert_is_excerpt(shown, printed):
    for line in shown.replace("…", "").splitlines():
        assert " ".join(line.split()) in " ".join(printed.split())


def find_unknown_flags(arguments):
    command = ()
    for word in arguments:
        if word not in subcommands(*command):
            break
        command += (word,)
    assert command or arguments[0].startswith("-"), f"there is no command {arguments[0]}"
    known = re.findall(r"(?<![\w-])--?[a-z][\w-]*", help_of(*command).partition("Example")[0])
    return [
        word for word in arguments if re.fullmatch(r"--?[a-z][\w-]*", word) and word not in known
    ]


@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("guide-will-it-run.md", ["report.html"]),
        ("guide-make-it-run.md", ["fixed.onnx", "bug"]),
        ("guide-int8.md", ["report.html", "out/part_1.rknn"]),
        ("guide-choose-a-chip.md", ["survey.html"]),
        ("guide-watch-versions.md", ["nightly.xml"]),
    ],
)
def test_a_guide_runs_as_written(opgrid, page, files):
    (opgrid.folder / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / "docs" / page).read_text()
    # A transcript is of files that the reader lacks.
    text = re.sub(r"^```text\n\$ .*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    printed = "".join(
        opgrid.run(*arguments, status=1 if comment == "status 1" else 0).stdout
        for arguments, comment in shown_commands(text)
    )
    assert all((opgrid.folder / file).exists() for file in files)
    for shown in shown_outputs(text):
        assert_is_excerpt(shown, printed)


def test_the_readme_opens_with_real_output(opgrid):
    (opgrid.folder / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / "README.md").read_text()
    arguments, _ = shown_commands(text)[0]
    printed = opgrid.run(*arguments, status=1).stdout
    assert_is_excerpt(shown_outputs(text)[0], printed)
    assert re.search(r"opgrid fix .* --samples examples/boxes/photos .* --bundle", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_only_commands_and_flags_that_exist(page):
    for arguments, _ in shown_commands(page.read_text()):
        assert not find_unknown_flags(arguments), arguments


def test_an_unknown_flag_would_be_found():
    assert find_unknown_flags(["toolchains", "image", "x", "--base", "y", "--bass"]) == ["--bass"]


def test_every_help_has_an_example_and_a_place_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text()
    for command in [(), *all_commands()]:
        example = help_of(*command).partition("Example")[2]
        assert " ".join(("opgrid", *command)) in example, command
        for line in re.findall(r"opgrid (.*)", example):
            assert not find_unknown_flags(line.split()), command
        assert not command or re.search(rf"[`\[ ]{command[-1]}[ `]", reference), command


def test_every_program_tells_the_same_version(opgrid):
    commands = ((), ("worker",), ("coordinator",))
    (version,) = {opgrid.run(*command, "--version", status=0).stdout for command in commands}
    assert re.fullmatch(r"opgrid \d+\.\d+\.\d+\n", version)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_rewrite_is_in_the_manual(opgrid):
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "rewrites.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(.*?)`", " ".join(rows))) == set(list_rewrites(opgrid))
