"""`forkyard backup` and `forkyard restore` on SQLite, and the stored samples."""

import json
import random
import re
import shutil

import pytest

from tests.classrooms.support import ok, write
from tests.deploy import sample
from tests.support import host, rest
from tests.support.server import Account, Server


def refusal(server, *arguments):
    result = server.run(*map(str, arguments))
    assert result.returncode == 1, result
    assert result.stderr.startswith("forkyard: "), result.stderr
    return result.stderr


def objects(backup):
    return set(backup.glob("objects/*/*"))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("stored", sample.SAMPLES, ids=lambda path: path.name)
def test_a_stored_installation_opens_and_is_backed_up_as_it_runs(stored, tmp_path, servers):
    facts = sample.unpack(stored, tmp_path)
    old = servers(database_url="", warm_sandboxes=0)
    # Files that only root can read.
    keys = {"secret_key_file": "secret.key", "ssh_host_key_file": "ssh_host_key"}
    keys = {name: shutil.copy(tmp_path / "data/app" / key, tmp_path) for name, key in keys.items()}
    new = servers(database_url="", warm_sandboxes=0, **keys)
    shutil.move(tmp_path / "data", old.data_dir)
    backup, sandbox, teacher = tmp_path / "backup", facts["sandbox"], Account(**facts["teacher"])

    def back_up(*options):
        result = old.run("backup", str(backup), *options)
        assert result.returncode == 0, result.stderr
        return float(re.search(r"New data: ([\d.]+) MB", result.stdout)[1])

    sample.check(old.start().client, facts)
    # Saving `base` would take longer than all the rest.
    with host.transaction(old) as execute:
        of_base = "SELECT id FROM sandboxes_template WHERE name = 'base'"
        execute("UPDATE sandboxes_template SET current_id = NULL WHERE name = 'base'")
        execute(f"DELETE FROM sandboxes_templateversion WHERE template_id IN ({of_base})")
    with old.client(teacher) as api:
        assert ok(api.get("/ssh"))["fingerprint"] == facts["ssh_fingerprint"]
        write(api, sandbox, {"story": "saved"})
        checkpoint = rest.checkpoint(api, sandbox)
        write(api, sandbox, {"story": "latest", "noise": random.Random(1).randbytes(2_000_000)})
        assert back_up() >= 2
        assert rest.history(api, sandbox)[-1] == "checkpoint.created"
    assert "Stop it" in refusal(old, "restore", backup)

    assert old.stop() == 0
    before = objects(backup)
    (image, *_) = json.loads(max(backup.glob("snapshots/*")).read_text())["images"]
    (damaged := backup / "objects" / image[:2] / image).write_bytes(b"rot")
    new.copy_empty_database()
    assert f"{damaged} does not match its hash" in refusal(new, "restore", backup)
    assert back_up("--verify", "--keep", "1") < 2
    assert len(list(backup.glob("snapshots/*"))) == 1
    assert before - objects(backup)
    assert host.held(old) == []
    assert "is not empty: it has 2 users" in refusal(old, "restore", backup)

    new.forkyard("restore", str(backup))
    assert "another installation" in refusal(new, "backup", backup)
    names = [{path.name for path in each.data_dir.glob("archive/*")} for each in (old, new)]
    assert len(names[0] ^ names[1]) == 2
    shutil.rmtree(old.data_dir)
    with new.start().client(teacher) as api:
        assert sample.text(api, sandbox, "story") == "latest"
        rest.restore(api, sandbox, checkpoint)
        assert sample.text(api, sandbox, "story") == "saved"
        assert ok(api.get("/ssh"))["fingerprint"] == facts["ssh_fingerprint"]
    new.stop()


def test_what_is_damaged_is_named_and_the_rest_is_restored(tmp_path):
    facts = sample.unpack(sample.SAMPLES[-1], tmp_path)
    old, new = (Server(tmp_path / name, database_url="") for name in ("data", "new"))
    backup, sandbox_id = tmp_path / "backup", facts["sandbox"]["id"]
    row = "FROM sandboxes_sandbox WHERE id = ?"
    (manifest,) = host.query(old, f"SELECT manifest {row}", sandbox_id)
    for path in tmp_path.glob(f"**/{manifest}*"):
        path.unlink()

    result = old.run("backup", str(tmp_path / "second"))
    assert result.returncode == 3
    assert f"The disk of sandbox {sandbox_id} is left out" in result.stderr
    assert "holds other files" in refusal(old, "backup", tmp_path)
    assert "not a Forkyard backup" in refusal(new, "restore", tmp_path)
    assert "has no snapshot" in refusal(new, "restore", backup, "--snapshot", "../x")
    (tmp_path / "second/forkyard-backup.json").write_text('{"format": 2}')
    assert "has format 2" in refusal(new, "restore", tmp_path / "second")
    assert not new.data_dir.exists()

    new.copy_empty_database()
    result = new.run("restore", str(backup), "--skip-damaged")
    assert result.returncode == 0, result.stderr
    assert f"The disk of sandbox {sandbox_id} is damaged" in result.stderr
    assert host.query(new, f"SELECT state || ' ' || problem_code {row}", sandbox_id) == [
        "stopped no_disk"
    ]
    assert facts["checkpoint"] in host.query(new, "SELECT id FROM sandboxes_checkpoint")
