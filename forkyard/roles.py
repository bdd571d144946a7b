"""`forkyard serve ROLE`: one part of a server that is spread over processes or machines."""

import os
import signal
import time
from contextlib import ExitStack, suppress

from forkyard import data_folder, doctor, role_health, up
from forkyard.config import SetupError, config
from forkyard.supervisor import Supervisor
from workers.linux import files


def serve(role: str) -> None:
    up.until_stopped(lambda undo: _run(role, undo))


def prepare() -> None:
    """The little that web, gateway and beat need root for."""
    os.umask(0o077)
    data_folder.lay_out()
    # They pass through it to `app`. All else in it is root's alone.
    config().data_dir.chmod(config().data_dir.stat().st_mode | 0o011)
    up.make_run_dir()


def shut_down() -> None:
    """Stop this host's sandboxes and release all that it holds. Its worker has been stopped."""
    os.umask(0o077)
    with data_folder.serving():
        up.make_run_dir()
        from workers import host

        host.stop_sandboxes()
        if guard := role_health.pid_of("monitor"):
            with suppress(ProcessLookupError):
                os.kill(guard, signal.SIGTERM)
            files.wait_until(lambda: not role_health.pid_of("monitor"), 30, "the monitor to end")
        up.release_host()


def _run(role: str, undo: ExitStack) -> None:
    if not config().external_redis_url:
        raise SetupError("The parts of a server meet in Redis. Set FORKYARD_REDIS_URL.")
    if role == "web":
        up.require_free_port()
    if os.geteuid() != 0:
        _find_run_dir(role)
        data_folder.open_without_root()
        supervisor = Supervisor(config().sockets_dir)
    else:
        if role == "worker":
            doctor.require_fit()
            undo.enter_context(data_folder.serving())
        else:
            data_folder.open_data_folder()
        up.make_run_dir()
        supervisor = Supervisor(config().run_dir / "pids")
    undo.push(lambda reason, *_: _stop(supervisor, is_reloading=reason is up.Reload))
    if role == "worker":
        up.set_host_up()
    for name, command in up.services(role).items():
        supervisor.start(name, command)
    if role == "web":
        from django.db import connection

        from ide.accounts.links import first_admin_link

        if link := first_admin_link():
            print(f"This link signs you in as the admin, once:\n\n  {link}\n")
        connection.close()
    print(f"Forkyard's {role} has started.", flush=True)
    up.supervise(supervisor)


def _stop(supervisor: Supervisor, *, is_reloading: bool) -> None:
    """Sandboxes run on, so the monitor stays to guard the pool until the next one starts."""
    names = set(supervisor.services)
    if "monitor" in names and not is_reloading:
        from workers import runtimes

        names -= {"monitor"} if runtimes.present() else set()
    supervisor.stop(names, grace_s=8)


def _find_run_dir(role: str) -> None:
    """A gateway shares its worker's. The others may have one of their own, as in a container."""
    settings = config()
    if role == "gateway" and not settings.guests_dir.is_dir():
        print(f"Waiting for this host's worker to make {settings.run_dir}.", flush=True)
        while not settings.guests_dir.is_dir():
            time.sleep(0.5)
    with suppress(OSError):
        settings.sockets_dir.mkdir(parents=True, exist_ok=True)
    if not os.access(settings.sockets_dir, os.W_OK):
        raise SetupError(
            f"This user cannot write to {settings.sockets_dir}. Run `forkyard prepare` as root "
            f"first, and this as {settings.service_user}."
        )
