"""A server with no store set archives to its data folder."""

from tests.support import host
from tests.support.rest import act, checkpoint, fork, restore, sh


def test_an_archived_sandbox_is_checkpointed_forked_and_restored(server, api, sandbox):
    sh(api, sandbox, "echo then > file")
    act(api, sandbox, "archive")
    (manifest,) = host.query(
        server, "SELECT manifest FROM sandboxes_sandbox WHERE id = ?", sandbox["id"]
    )
    assert list((server.data_dir / "archive").glob(f"*/*/{manifest}-*"))

    then = checkpoint(api, sandbox)
    (copy,) = fork(api, sandbox)

    assert not host.disk_image(server, sandbox).exists()
    assert sh(api, copy, "cat file") == "then"
    sh(api, sandbox, "echo now > file")
    restore(api, sandbox, then)
    assert sh(api, sandbox, "cat file") == "then"
