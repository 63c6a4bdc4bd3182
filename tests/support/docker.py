"""A real Docker engine, which needs no registry."""

import os
import shutil
import subprocess

from support.dependencies import missing


def docker(*arguments, **options):
    return subprocess.check_output(["docker", *arguments], text=True, **options).strip()


def ensure_base(root, release="bookworm"):
    """Returns a Debian image, which is made in the empty folder `root` if the engine lacks it."""
    image = f"opgrid-test/base:{release}"
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        missing("a Docker engine")
    if not docker("images", "--quiet", image):
        if not shutil.which("debootstrap") or os.getuid() != 0:
            missing("debootstrap, run as root,")
        subprocess.run(
            ["debootstrap", "--variant=minbase", release, root],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        files = ["tar", "-C", root, "--exclude=./var/cache/apt", "-c", "."]
        with subprocess.Popen(files, stdout=subprocess.PIPE) as tar:
            docker("import", "--change=ENV PATH=/usr/bin:/bin", "-", image, stdin=tar.stdout)
        shutil.rmtree(root)
    return image


def ensure_python_base(root, release):
    """The same with what a user of pip has: Debian's Python, git and curl, but no compiler."""
    base, image = ensure_base(root, release), f"opgrid-test/python:{release}"
    if not docker("images", "--quiet", image):
        install = "apt-get install -y -qq --no-install-recommends python3-venv git curl"
        steps = f"FROM {base}\nRUN apt-get update -qq && {install} && apt-get clean\n"
        docker("build", "--force-rm", "--network=host", "--tag", image, "-", input=steps)
    return image
