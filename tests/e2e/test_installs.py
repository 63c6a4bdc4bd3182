"""An installed toolchain starts, on old and new distributions."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from support.cases import floats, model_from
from support.docker import ensure_base
from support.npu import save_model
from support.program import BUILD, PROGRAM, ROOT, installed_python
from support.tools import write_chain, write_recipe

ASK_FOR_EXECUTABLE_STACK = ["rknn@2.3.2:rk3588", "horizon@1.24.3:bayes-e", "mnn@3.6.1"]
RECIPES = [yaml.safe_load(file.read_text()) for file in sorted(ROOT.glob("deploy/toolchains/*"))]
INSTALLABLE = [recipe for recipe in RECIPES if "install" in recipe]
# It stands in for the conda installer, and makes an environment that holds a module and a library.
INSTALLER = """#!/bin/sh
echo >> "$HERE/installs"
mkdir -p "$4/bin" "$4/lib/python3/site-packages"
ln "$HERE/library" "$4/lib/libtool.so"
echo true > "$4/lib/python3/site-packages/tool.py"
"""
MODULE = "{prefix}/lib/python3/site-packages/tool.py"


@pytest.fixture(scope="module")
def debian_13(tmp_path_factory):
    return ensure_base(tmp_path_factory.mktemp("root"), "trixie")


def run_as_nobody(image, folder, *arguments, cache, flags=()):
    """The build, its libraries and the cache are mounted where they are on this machine."""
    folder.chmod(0o777)
    # They may lie in the home of root, which nobody else can enter in the image.
    (folder / "root").mkdir()
    libraries = (BUILD / "env").resolve()
    command = ["docker", "run", "--rm", "--init", "--user=65534:65534", f"--workdir={folder}"]
    command += [f"--volume={folder}/root:/root", f"--volume={folder}:{folder}"]
    command += [f"--volume={place}:{place}:ro" for place in {ROOT, BUILD, libraries}]
    command += [f"--env=HOME={folder}", f"--env=OPGRID_CACHE={cache}", *flags]
    return subprocess.run([*command, image, PROGRAM, *arguments], capture_output=True, text=True)


def assert_all_work(folder, done):
    assert done.returncode == 0, done.stdout + done.stderr
    (model,) = json.loads((folder / "report.json").read_text())["models"]
    assert {result["checked"] for result in model["results"].values()} == {"values"}


def submit_conv(folder, toolchains):
    graph = """(float[1, 3, 8, 10] x) => (float[1, 4, 8, 10] y) {
        y = Conv<kernel_shape = [1, 1]>(x, w)
    }"""
    model = model_from(graph, 11, w=floats(4, 3, 1, 1))
    model.ir_version = 7
    save_model(folder, model)
    flags = [f"--toolchain={each}" for each in toolchains]
    return ("submit", "model.onnx", *flags, "--only", "models", "--json", "report.json")


def test_rknn_horizon_and_mnn_run_on_debian_13(opgrid, debian_13):
    toolchains = ASK_FOR_EXECUTABLE_STACK
    opgrid.run("toolchains", "install", *toolchains, "onnx-reference@1.22.0", status=0)
    cache = installed_python(toolchains[0]).parents[3]
    flags = ("--network=none", f"--volume={cache}:{cache}:ro")
    arguments = submit_conv(opgrid.folder, toolchains)
    assert_all_work(
        opgrid.folder, run_as_nobody(debian_13, opgrid.folder, *arguments, cache=cache, flags=flags)
    )


@pytest.mark.all_vendors
def test_an_ordinary_user_installs_and_runs_every_toolchain_on_debian_13(opgrid, debian_13):
    targets = {"rknn": ":rk3588", "horizon": ":bayes-e", "nncase": ":k230", "qnn": ":sm8550"}
    targets |= {"tpu-mlir": ":bm1684x", "vela": ":ethos-u55-128"}
    toolchains = [f"{r['name']}@{r['version']}{targets.get(r['name'], '')}" for r in INSTALLABLE]
    authorities = os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt")
    flags = ["--network=host", f"--volume={shutil.which('micromamba')}:/usr/bin/micromamba:ro"]
    flags += [
        f"--volume={authorities}:/ca.pem:ro",
        "--env=SSL_CERT_FILE=/ca.pem",
        "--env=MAMBA_SSL_VERIFY=/ca.pem",
    ]
    arguments, cache = submit_conv(opgrid.folder, toolchains), opgrid.folder / "cache"
    assert_all_work(
        opgrid.folder, run_as_nobody(debian_13, opgrid.folder, *arguments, cache=cache, flags=flags)
    )


def test_every_built_in_install_ends_with_a_check():
    assert all(recipe["install"]["check"] for recipe in INSTALLABLE)


def stack_flags(library):
    readelf = next((BUILD / "env/bin").glob("*-readelf"))
    table = subprocess.check_output([readelf, "--segments", "--wide", library], text=True)
    (row,) = (line for line in table.splitlines() if "GNU_STACK" in line)
    return row.split()[6]


@pytest.fixture
def prefix(opgrid):
    """Of a toolchain that has just been installed."""
    compiler = next((BUILD / "env/bin").glob("*-gnu-gcc"))
    library = ["-shared", "-z", "execstack", "-x", "c", os.devnull, "-o", opgrid.folder / "library"]
    subprocess.run([compiler, *library], check=True)
    (opgrid.folder / "micromamba").write_text(INSTALLER)
    (opgrid.folder / "micromamba").chmod(0o755)
    opgrid.environment.update(
        HERE=str(opgrid.folder),
        PATH=f"{opgrid.folder}:{os.environ['PATH']}",
        OPGRID_CACHE=str(opgrid.folder / "cache"),
    )
    install = {"conda": ["tool"], "check": ["sh", MODULE]}
    write_recipe(opgrid.folder, command=["sh", "-c", f'. "{MODULE}"', "{model}"], install=install)
    opgrid.run("toolchains", "install", "tool.yaml", status=0)
    return next(opgrid.folder.glob("cache/toolchains/*/lib")).parent


def count_installs(opgrid):
    return len((opgrid.folder / "installs").read_text())


def test_an_install_clears_executable_stacks_but_not_in_the_installers_cache(opgrid, prefix):
    assert stack_flags(prefix / "lib/libtool.so") == "RW"
    assert stack_flags(opgrid.folder / "library") == "RWE"


def test_an_environment_of_the_first_release_is_mended_on_its_next_use(opgrid, prefix):
    shutil.copy(opgrid.folder / "library", prefix / "lib/libtool.so")
    (prefix / ".opgrid-modules").unlink()
    opgrid.submit(write_chain(opgrid.folder), "-t", "tool.yaml", status=0)
    assert stack_flags(prefix / "lib/libtool.so") == "RW"
    assert count_installs(opgrid) == 1


def test_a_damaged_environment_is_installed_again(opgrid, prefix):
    opgrid.run("toolchains", "install", "tool.yaml", status=0)
    assert count_installs(opgrid) == 1
    (prefix / "lib/python3/site-packages/tool.py").unlink()
    done = opgrid.submit(write_chain(opgrid.folder), "-t", "tool.yaml", status=3)
    assert "opgrid toolchains install" in done.stderr

    assert "may be damaged" in opgrid.run("toolchains", "install", "tool.yaml", status=0).stderr
    opgrid.submit("chain.onnx", "-t", "tool.yaml", status=0)
    opgrid.run("toolchains", "install", "tool.yaml", "--force", status=0)
    assert count_installs(opgrid) == 3


@pytest.mark.parametrize(
    ("file", "status", "says"),
    [
        ("lib/libtool.so", 0, "is installed"),
        ("lib/other.so", 3, "cannot remove lib/other.so: no package has it"),
        ("../library", 2, "only paths inside the environment"),
    ],
)
def test_an_install_removes_the_files_that_its_recipe_lists(opgrid, prefix, file, status, says):
    check = ["test", "!", "-e", "{prefix}/lib/libtool.so"]
    install = {"conda": ["tool"], "remove": [file], "check": check}
    write_recipe(opgrid.folder, command=["true", "{model}"], install=install)
    assert says in opgrid.run("toolchains", "install", "tool.yaml", status=status).stderr
    assert (prefix / "lib/libtool.so").exists()


def test_a_tool_that_does_not_start_is_not_installed(opgrid, prefix):
    (opgrid.folder / "micromamba").write_text(INSTALLER.replace("true", "'echo no libGL; false'"))
    done = opgrid.run("toolchains", "install", "tool.yaml", "--force", status=3)
    assert "the tool does not start" in done.stderr
    assert "no libGL" in done.stderr
    # The environment that worked is still there.
    opgrid.submit(write_chain(opgrid.folder), "-t", "tool.yaml", status=0)
    assert count_installs(opgrid) == 2

    shutil.rmtree(prefix)
    opgrid.run("toolchains", "install", "tool.yaml", status=3)
    assert not prefix.exists()


def test_a_patch_to_an_installed_module_voids_the_cache(opgrid, prefix):
    opgrid.submit(write_chain(opgrid.folder), "-t", "tool.yaml", status=0)
    module = prefix / "lib/python3/site-packages/tool.py"
    module.write_text('! grep -q Tanh "$0"')
    # As when it comes out of the vendor's archive.
    os.utime(module, (10**9, 10**9))
    opgrid.submit("chain.onnx", "-t", "tool.yaml", status=1)


def test_onnx_runtime_is_told_not_to_report_usage(opgrid, prefix):
    command = ("tool.yaml", "--", "printenv", "ORT_DISABLE_TELEMETRY")
    assert opgrid.run("toolchains", "exec", *command, status=0).stdout == "1\n"
