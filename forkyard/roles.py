"""`forkyard serve ROLE`: one part of a server that is spread over processes or machines."""

import os
from contextlib import ExitStack

from forkyard import data_folder, doctor, up
from forkyard.config import SetupError, config
from forkyard.supervisor import Supervisor


def serve(role: str) -> None:
    up.until_stopped(lambda undo: _run(role, undo))


def shut_down() -> None:
    """Stop this host's sandboxes and release all that it holds. Its worker has been stopped."""
    os.umask(0o077)
    with data_folder.serving():
        up.make_run_dir()
        from workers import host

        host.stop_sandboxes()
        up.release_host()


def _run(role: str, undo: ExitStack) -> None:
    if not config().external_redis_url:
        raise SetupError("The parts of a server meet in Redis. Set FORKYARD_REDIS_URL.")
    if role == "worker":
        doctor.require_fit()
        undo.enter_context(data_folder.serving())
    else:
        data_folder.open_data_folder()
    if role == "web":
        up.require_free_port()
    up.make_run_dir()
    supervisor = Supervisor(config().run_dir / "pids")
    undo.callback(lambda: supervisor.stop(supervisor.services, grace_s=8))
    if role == "worker":
        up.set_host_up()
    for name, command in up.services(role).items():
        supervisor.start(name, command)
    if role == "web":
        from ide.accounts.links import first_admin_link

        if link := first_admin_link():
            print(f"This link signs you in as the admin, once:\n\n  {link}\n")
    print(f"Forkyard's {role} has started.", flush=True)
    up.supervise(supervisor)
