import os

import pytest


def missing(what):
    """Skips for a missing dependency, which CI must have."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")
