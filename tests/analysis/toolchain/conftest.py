import pytest

from tests.lab.setup import NATIVE
from tests.lab.stand_ins import InMemory

# Left out rather than skipped: each can run on one kind of machine only, and a skip would read as a gap.
collect_ignore_glob = ["*_under_wine.py"] if NATIVE else ["*_with_real_msvc.py"]


@pytest.fixture
def m():
    """An empty Windows machine in memory, with a Python."""
    return InMemory()
