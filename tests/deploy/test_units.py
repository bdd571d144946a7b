"""The systemd units, and settings that come from files."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import CHECKOUT, Server


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="This machine has no systemd")
def test_systemd_accepts_the_units_and_forkyard_their_commands(tmp_path):
    from forkyard.cli import _parser

    for unit in (CHECKOUT / "deploy/systemd").iterdir():
        text = unit.read_text()
        for line in text.splitlines():
            if arguments := line.partition("/opt/forkyard/bin/forkyard ")[2]:
                _parser()[0].parse_args(arguments.replace("%i", "web").split())
        installed = text.replace("/opt/forkyard/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(installed)
    names = [path.name.replace("@", "@web") for path in tmp_path.iterdir()]

    result = subprocess.run(
        ["systemd-analyze", "verify", *(f"./{name}" for name in names)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    # A misspelt key is only a warning.
    assert [line for line in result.stderr.splitlines() if "forkyard" in line] == []
    assert (result.returncode, len(names)) == (0, 5)


def test_a_bad_secret_file_is_named(tmp_path):
    def complaint(**settings):
        server = Server(tmp_path / "data", redis_url_file=tmp_path / "url", **settings)
        return server.run("health", "beat").stderr

    assert "FORKYARD_REDIS_URL_FILE: cannot read" in complaint()
    (tmp_path / "url").write_text("\n")
    assert "is empty" in complaint()
    (tmp_path / "url").write_text("http://elsewhere\n")
    assert "must start with redis://" in complaint()
    assert "not both" in complaint(redis_url="redis://elsewhere")


def test_prepare_lets_the_service_user_reach_its_part_of_a_new_data_folder(tmp_path):
    server = Server(tmp_path / "data")
    server.forkyard("prepare")
    shutil.rmtree(server.config.run_dir)

    assert server.data_dir.stat().st_mode & 0o777 == 0o711
