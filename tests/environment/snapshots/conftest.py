import pytest

from buildcheck.environment.snapshots.document import snapshot_bytes
from tests.lab.stand_ins import InMemory


@pytest.fixture
def m():
    return InMemory()


@pytest.fixture
def record(tmp_path):
    """Write a machine's snapshot, and return its path."""

    def write(machine, name="machine.json"):
        (tmp_path / name).write_bytes(snapshot_bytes(machine.facts(), machine.variables))
        return tmp_path / name

    return write
