"""The wheel, and pip's own build, as a new user meets them: no compiler, no conda and no root."""

import json
import os
import re
import shutil
import sys
import zipfile

import pytest

from support.dependencies import missing
from support.deployment import run
from support.docker import ensure_python_base
from support.program import BUILD, ROOT
from support.tools import write_chain, write_command

MATRIX = """
Operator       Cases  opencv@4.13.0
Add            1      pass
Conv           2      pass
ConvTranspose  2      1 mismatch
Mul            1      pass
Relu           1      pass
Sigmoid        1      pass
Tanh           1      pass
"""
FIRST_USE = """
    set -eu
    if type -P micromamba mamba conda cc c++ || [[ $(id -u) == 0 ]]; then exit 9; fi
    mkdir -p "$HOME" && cd "$HOME"
    python3 -m venv "my env" && source "my env/bin/activate"
    SECONDS=0
    pip install "$@" >&2
    echo "pip install took $SECONDS s" >&2
    python -m opgrid.examples >&2
    opgrid submit examples/denoiser.onnx -t opencv@4.13.0 || echo "status $?"
    echo "the first matrix took $SECONDS s" >&2
    python -c 'if True:
        import opgrid
        model = opgrid.EXAMPLES / "denoiser.onnx"
        report = opgrid.submit(model, toolchains=["opencv@4.13.0"], no_cache=True)
        print(report)
        print(report.json["status"])'
"""


def use_for_the_first_time(image, pip_arguments, *options, seconds=800):
    # Minimal Debian lacks the certificates that any real machine has.
    certificates = "/etc/ssl/certs/ca-certificates.crt"
    command = ["docker", "run", "--rm", "--init", "--user=1234:1234", "--network=host", *options]
    command += ["--env=HOME=/tmp/a user", "--volume=/tmp", f"--env=PIP_CERT={certificates}"]
    command += [f"--volume={os.environ.get('SSL_CERT_FILE', certificates)}:{certificates}:ro"]
    command += [image, "timeout", seconds, "nice", "bash", "-c", FIRST_USE, "-", *pip_arguments]
    done = run(*command, timeout=seconds + 60)
    print(*re.findall(r".* took \d+ s", done.stderr), sep="\n")

    assert "installing opencv@4.13.0" in done.stderr
    from_command, from_python = done.stdout.split("status 1\n")
    assert MATRIX in from_command
    assert MATRIX in from_python
    assert from_python.endswith("\nfailing\n")


# test_package.py runs the same programs on bookworm every time.
@pytest.mark.parametrize(
    "release", [pytest.param("bookworm", marks=pytest.mark.all_installs), "trixie"]
)
def test_a_new_user_gets_the_readmes_matrix(wheel, release, tmp_path):
    image = ensure_python_base(tmp_path, release)
    mount = f"--volume={wheel}:/{wheel.name}:ro"
    use_for_the_first_time(image, ["--no-index", f"/{wheel.name}"], mount)


@pytest.mark.all_installs
def test_pip_builds_it_from_a_git_url(tmp_path):
    """It builds the last commit, and shares no cache with this machine."""
    (tmp_path / "root").mkdir()
    image = ensure_python_base(tmp_path / "root", "bookworm")
    run("git", "clone", "--bare", "--no-local", ROOT, tmp_path / "opgrid.git")
    run("chown", "--recursive", "1234:1234", tmp_path / "opgrid.git")
    # Set-up downloads the same micromamba from GitHub, which a test machine may not reach.
    micromamba = shutil.which("micromamba") or missing("micromamba on PATH")
    options = [f"--volume={micromamba}:/downloads/micromamba:ro"]
    options += ["--env=OPGRID_MICROMAMBA_URL=file:///downloads/micromamba"]
    options += [f"--volume={tmp_path}/opgrid.git:/opgrid.git:ro"]
    use_for_the_first_time(image, ["git+file:///opgrid.git"], *options, seconds=3000)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """A virtual environment with the wheel alone."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", wheel)
    yield folder
    shutil.rmtree(folder)


def test_it_fits_pypi_and_has_all_that_the_archive_runs(wheel, package, opgrid):
    version = opgrid.run("--version", status=0).stdout.split()[1]
    assert wheel.name == f"opgrid-{version}-py3-none-manylinux_2_28_x86_64.whl"
    assert wheel.stat().st_size < 100e6

    private = package / "libexec/opgrid"
    files = [*private.glob("*/*"), *(private / "share/opgrid").rglob("*")]
    names = {f"opgrid/{file.relative_to(private)}" for file in files if file.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        left_out = (names | {"opgrid/py.typed"}) - set(archive.namelist())
    assert "opgrid/share/opgrid/licenses/INDEX" in names
    assert all(re.match("opgrid/share/opgrid/(deploy/|opgrid$)", name) for name in left_out)


def test_nothing_needs_a_newer_glibc_than_its_name_says(installed):
    (folder,) = installed.glob("lib/python*/site-packages/opgrid")
    files = [file for name in ("bin", "lib", "installer") for file in (folder / name).iterdir()]
    headers = run(BUILD / "env/bin/x86_64-conda-linux-gnu-objdump", "-p", *files).stdout
    assert max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", headers))) <= 28


def test_the_command_keeps_its_statuses_and_completes(installed, tmp_path):
    options = {"env": {"PATH": f"{installed}/bin:{os.defpath}", "HOME": str(tmp_path)}}
    submit = ("opgrid", "submit", write_chain(tmp_path), "--json", "-", "-t")
    done = run(*submit, write_command(tmp_path, "true"), **options)
    assert json.loads(done.stdout)["status"] == "clean"
    run(*submit, "no-such-tool", status=2, **options)
    assert "Relu" in run("python", "-m", "opgrid", "inspect", submit[2], **options).stdout

    complete = f"""
        source {installed}/share/bash-completion/completions/opgrid
        COMP_LINE="opgrid subm" COMP_POINT=11 COMP_WORDS=(opgrid subm) COMP_CWORD=1
        _opgrid opgrid subm && echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-c", complete, **options).stdout == "submit\n"


def test_the_examples_are_never_copied_over_a_users_files(installed, tmp_path):
    copy = (installed / "bin/python", "-m", "opgrid.examples")
    run(*copy, cwd=tmp_path)
    assert (tmp_path / "examples/first-bundle.ipynb").exists()
    (tmp_path / "examples/nightly.yaml").write_text("mine")
    assert "exists" in run(*copy, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "examples/nightly.yaml").read_text() == "mine"
