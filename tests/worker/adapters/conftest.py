from pathlib import Path

import pytest


@pytest.fixture
def recorded():
    """Reads what a real tool printed. logs/README.md says which model made it do so."""
    return lambda name: (Path(__file__).parent / "logs" / f"{name}.txt").read_text()
