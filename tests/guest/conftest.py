import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def sockets_dir():
    """Not tmp_path, which can be longer than a unix socket's address may be."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
