"""The `forkyard` command, apart from a running server."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import FORKYARD, Account, Server


def test_token_prints_a_working_key_and_nothing_else(server):
    made = server.run("token", "Grace", "--create")
    promoted = server.run("token", "grace", "--admin")

    for result in (made, promoted):
        assert re.fullmatch(r"fy_[0-9a-f]{32,}\n", result.stdout)
        with server.client(Account("grace", result.stdout.strip())) as api:
            assert api.get("/me").json()["admin"] is True


def test_a_key_for_a_mistyped_folder_comes_with_a_warning_and_no_backup_follows(tmp_path):
    mistyped = Server(tmp_path / "typo", database_url="")
    assert "new installation" in mistyped.run("token", "ada", "--create").stderr
    assert "nothing to back up" in mistyped.run("backup", str(tmp_path / "backup")).stderr


def test_token_explains_an_unknown_user_or_data_folder(server, tmp_path):
    unknown = server.run("token", "nobody-here")
    no_server = Server(tmp_path / "typo").run("token", "ada")

    assert (unknown.returncode, unknown.stdout) == (1, "")
    assert "--create" in unknown.stderr
    assert "FORKYARD_DATA_DIR" in no_server.stderr
    assert not (tmp_path / "typo").exists()


def test_manage_py_has_the_server_commands_and_djangos(server):
    def manage(*arguments):
        command = [sys.executable, Path(__file__).parents[2] / "manage.py", *arguments]
        return subprocess.run(command, env=server.env, capture_output=True, text=True, check=True)

    assert manage("token", "linus", "--create").stdout.startswith("fy_")
    assert "No changes detected" in manage("makemigrations", "--check", "--dry-run").stdout


@pytest.mark.parametrize(
    ("setting", "value"),
    [("max_sandboxes_per_user", "many"), ("url", "example.org"), ("url", "https://a.org/path")],
)
def test_a_bad_setting_is_named(tmp_path, setting, value):
    result = Server(tmp_path / "data", **{setting: value}).run("up")

    assert result.returncode == 1
    assert result.stderr.startswith(f"forkyard: FORKYARD_{setting.upper()} must")


def test_a_data_folder_from_a_later_release_is_left_alone(tmp_path):
    (tmp_path / "format").write_text("2\n")

    result = Server(tmp_path).run("up")

    assert result.returncode == 1
    assert "has format '2'" in result.stderr
    assert not (tmp_path / "app").exists()


def test_somebody_elses_folder_is_not_taken_over(tmp_path):
    (tmp_path / "app").mkdir()
    before = (tmp_path / "app").stat()

    result = Server(tmp_path).run("token", "ada", "--create")

    assert "is not a Forkyard data folder" in result.stderr
    assert (tmp_path / "app").stat() == before


def test_doctor_passes_this_machine(server):
    assert "This machine can run Forkyard." in server.forkyard("doctor")


@pytest.mark.parametrize(
    ("damage", "finding", "remedy"),
    [
        ("mount --bind /dev/null $(command -v runc)", "missing runc", "forkyard setup"),
        ("mount -t tmpfs none /sys/fs/cgroup", "no cpu, freezer, memory, pids", "Mount cgroups"),
        ("mount --bind /dev/null /dev/loop-control", "Loop devices", "modprobe loop"),
        ("mount -t tmpfs -o size=1m none $FORKYARD_DATA_DIR", "has 1 MB free", "larger disk"),
    ],
)
@pytest.mark.parametrize("command", ["doctor", "up"])
def test_an_unfit_host_is_explained(tmp_path, command, damage, finding, remedy):
    # The damage is done in a mount namespace of the command's own.
    unfit = ["unshare", "--mount", "sh", "-c", f'{damage} && exec "$@"', "-"]
    result = subprocess.run(
        [*unfit, *FORKYARD, command], env=Server(tmp_path).env, capture_output=True, text=True
    )

    assert result.returncode == 1
    assert re.search(rf"FAIL .*{finding}.*\n.*{remedy}", result.stdout + result.stderr)
