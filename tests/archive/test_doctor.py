"""`forkyard doctor` on the store."""

import re

import pytest

from bench.systems.s3 import BUCKET
from tests.support.server import Server


def test_a_sound_store_passes_and_is_left_as_it_was(link, tmp_path):
    on_s3 = Server(tmp_path / "data")
    on_s3.env |= link.env | {"FORKYARD_ARCHIVE_URL": f"s3://{BUCKET}/doctor"}
    in_folder = Server(tmp_path / "data", archive_url=f"file://{tmp_path}/store")

    for server in (on_s3, in_folder):
        assert re.search(r"ok +Archive store: .* can be written", server.forkyard("doctor"))

    assert link.direct.sizes("doctor/") == {}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "finding"),
    [
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "Set AWS_ACCESS_KEY_ID"),
        ({"FORKYARD_ARCHIVE_URL": "file:///nonexistent/store"}, "No such file or directory"),
        ({"FORKYARD_ARCHIVE_URL": "file://store"}, "must be s3://BUCKET/PREFIX or file:///FOLDER"),
    ],
)
def test_an_unusable_store_is_explained(link, tmp_path, settings, finding):
    server = Server(tmp_path / "data")
    # An empty home keeps boto3 from the credentials of whoever runs the tests.
    server.env = {name: value for name, value in server.env.items() if "AWS_" not in name}
    server.env |= link.env | {"HOME": str(tmp_path)} | settings

    result = server.run("doctor")

    assert result.returncode == 1
    assert re.search(rf"FAIL +Archive store: .*{finding}.*\n.*correct FORKYARD_", result.stdout)
