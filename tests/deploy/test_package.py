"""The package, where neither the checkout nor its build environment can be reached."""

import json
import os
import re

from support.deployment import run
from support.program import BUILD
from support.tools import only, verdicts_by_op, write_chain, write_command

# Any other adapter would install this one too.
RUNTIME = "onnx-reference@1.22.0"
FIRST_USE = f"""
    set -eu
    if type -P micromamba mamba conda c++ python3; then exit 9; fi
    mkdir -p "$HOME/my tools" && cd "$HOME/my tools"
    tar -xf /archive.tar.gz
    ln -s "$PWD"/opgrid-*/bin/opgrid ../linked
    cd opgrid-*/share/opgrid
    ./opgrid inspect examples/denoiser.onnx >&2
    ~/linked submit examples/denoiser.onnx -t {RUNTIME} --json -
"""


def test_a_bare_machine_gets_a_matrix_without_root(archive, base):
    options = ["--rm", "--init", "--user=1234:1234", "--network=host", "--env=HOME=/tmp/a user"]
    # An anonymous volume, because some storage drivers are slow with many files.
    options += ["--volume=/tmp", f"--volume={archive}:/archive.tar.gz:ro"]
    # Minimal Debian lacks the certificates that any real machine has.
    certificates = "/etc/ssl/certs/ca-certificates.crt"
    options.append(f"--volume={os.environ.get('SSL_CERT_FILE', certificates)}:{certificates}:ro")
    done = run("docker", "run", *options, base, "timeout", "800", "bash", "-c", FIRST_USE)

    assert f"installing {RUNTIME}" in done.stderr
    report = json.loads(done.stdout)
    results = [each["results"][RUNTIME] for each in report["cases"] + report["models"]]
    assert len(results) == 10
    assert {(each["verdict"], each["evidence"]) for each in results} == {("pass", "executed")}


def test_it_has_every_program_and_all_the_data_of_a_build(archive, package, opgrid):
    version = opgrid.run("--version", status=0).stdout.split()[1]
    assert archive.name == f"{package.name}.tar.gz" == f"opgrid-{version}-linux-x86_64.tar.gz"

    private = package / "libexec/opgrid"
    tests_own = re.compile(r".*_test|opgrid-load|.*fuzz.*")
    built = {path.name for path in (BUILD / "bin").iterdir() if not tests_own.fullmatch(path.name)}
    assert {path.name for path in (private / "bin").iterdir()} == built
    for folder in (BUILD / "share/opgrid").iterdir():
        for file in folder.rglob("*"):
            packaged = private / file.relative_to(BUILD)
            assert packaged.exists() or "__pycache__" in file.parts


def test_only_the_c_library_comes_from_the_machine(package):
    private = package / "libexec/opgrid"
    for program in (private / "bin").iterdir():
        for name, path in re.findall(r"(\S+) => (.*)", run("ldd", program).stdout):
            is_glibc = re.match(r"lib(c|dl|m|pthread|resolv|rt|util)\.so", name)
            assert is_glibc or path.startswith(f"{private}/"), f"{program.name} loads {path}"


def test_what_is_bundled_comes_with_its_licence(package):
    assert "Apache License" in (package / "share/opgrid/LICENSE").read_text()
    folder = package / "share/opgrid/licenses"
    listed = {line.split()[0] for line in (folder / "INDEX").read_text().splitlines()}
    expected = {"cli11", "libgrpc", "libstdcxx", "micromamba", "onnxruntime-cpp", "redis-server"}
    assert listed > expected
    for name in listed:
        assert any(file.is_file() for file in (folder / name).rglob("*")), name


def test_an_install_under_destdir_works_where_it_is_moved_to(tmp_path):
    install = (BUILD / "env/bin/cmake", "--install", BUILD, "--prefix", "/usr/local")
    run(*install, env={**os.environ, "DESTDIR": str(tmp_path / "stage")})
    moved = (tmp_path / "stage/usr/local").rename(tmp_path / "moved here")
    assert [path.name for path in (moved / "bin").iterdir()] == ["opgrid"]

    submit = ("submit", write_chain(tmp_path), "-t", write_command(tmp_path, "true"), "--json", "-")
    done = run(moved / "bin/opgrid", *submit, env={"PATH": os.defpath, "HOME": str(tmp_path)})
    assert verdicts_by_op(json.loads(done.stdout)) == only("Tanh", "pass")
