"""`forkyard up`: the whole server on one machine."""

import os
import resource
import shutil
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FrameType

from forkyard import data_folder, doctor, role_health, system_packages
from forkyard.config import RUN_ROOT, SetupError, config
from forkyard.privileges import python, service_user
from forkyard.progress import progress
from forkyard.supervisor import Supervisor
from workers.linux import files, mounts

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_RELOAD_SIGNAL = signal.SIGUSR2
_READY_TIMEOUT_S = 120
_TICK_S = 0.1


class _Stop(BaseException):
    """Raised by a signal, wherever start-up or supervision has got to."""


class Reload(_Stop):
    """The command is to start afresh, perhaps as a new release, while sandboxes run on."""


def up() -> None:
    until_stopped(_run)


def until_stopped(run: Callable[[ExitStack], None]) -> None:
    os.umask(0o077)
    # Every open page holds several sockets, and the usual soft limit is 1024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in _STOP_SIGNALS:
        if not (number == signal.SIGHUP and is_under_nohup):
            signal.signal(number, _stop)
    signal.signal(_RELOAD_SIGNAL, _stop)
    try:
        with ExitStack() as undo:
            try:
                run(undo)
            finally:
                _ignore_signals()
    except Reload:
        # The new program would inherit the ignoring.
        for number in _STOP_SIGNALS:
            if not (number == signal.SIGHUP and is_under_nohup):
                signal.signal(number, signal.SIG_DFL)
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    except _Stop:
        pass


def _stop(number: int, frame: FrameType | None) -> None:
    _ignore_signals()
    if number == _RELOAD_SIGNAL:
        raise Reload
    # The terminal may have gone.
    with suppress(OSError):
        os.write(sys.stdout.fileno(), b"\nStopping. Sandboxes keep their disks.\n")
    raise _Stop


def _ignore_signals() -> None:
    """Clearing up must run to its end."""
    for number in (*_STOP_SIGNALS, _RELOAD_SIGNAL):
        signal.signal(number, signal.SIG_IGN)


def _run(undo: ExitStack) -> None:
    doctor.require_fit()
    undo.enter_context(data_folder.serving())
    require_free_port()
    (config().data_dir / "port").write_text(f"{config().port}\n")

    # These need Django to be loaded.
    from ide.accounts.links import first_admin_link
    from workers import host

    make_run_dir()
    supervisor = Supervisor(config().run_dir / "pids")

    def clear_up(reason: type[BaseException] | None, *_: object) -> None:
        if reason is Reload:
            supervisor.stop(supervisor.services.keys() - {"redis"}, grace_s=8)
            supervisor.stop({"redis"}, grace_s=2)
            return
        # The pool needs its guard, and pages their news, until the sandboxes have stopped.
        last = {"monitor", "redis"}
        supervisor.stop(supervisor.services.keys() - last, grace_s=8)
        host.stop_sandboxes()
        supervisor.stop(last, grace_s=2)
        release_host()

    undo.push(clear_up)
    if not config().external_redis_url:
        supervisor.start("redis", _unprivileged(_redis()))
    set_host_up()
    commands = services("web") | services("worker") | services("gateway") | services("beat")
    # Nobody waits for these, so they start last.
    last = {name: commands.pop(name) for name in ("bulk-worker", "beat")}
    for name, command in commands.items():
        supervisor.start(name, command)
    _wait_until_ready(supervisor)
    _announce(first_admin_link())
    for name, command in last.items():
        supervisor.start(name, command)
    supervise(supervisor)


def services(role: str) -> dict[str, list[str]]:
    ssh = {"ssh": _unprivileged(python("ide.ssh"))} if config().ssh_enabled else {}
    return {
        "web": {"web": _unprivileged(python("ide.server"))} | ssh,
        "worker": {
            "worker": _as_this_user([*python("workers"), "interactive"]),
            "bulk-worker": _as_this_user([*python("workers"), "bulk"]),
            "monitor": [*python("workers"), "monitor"],
        },
        "gateway": {
            "gateway": _unprivileged(python("workers.gateway")),
            "documents": _unprivileged(python("workers.documents")),
        },
        "beat": {"beat": _unprivileged([*python("workers"), "beat"])},
    }[role]


def supervise(supervisor: Supervisor) -> None:
    while True:
        supervisor.restart_the_dead()
        time.sleep(_TICK_S)
        supervisor.wait_while_all_run()


def set_host_up() -> None:
    from workers import host

    try:
        host.set_up(progress)
    except OSError as error:
        raise SetupError(f"Cannot set this host up: {error}") from error


def release_host() -> None:
    from workers import host

    host.tear_down()
    if still_mounted := mounts.below(config().run_dir):
        raise SetupError(f"These could not be unmounted: {', '.join(still_mounted)}")
    shutil.rmtree(config().run_dir)


def require_free_port() -> None:
    address = config().bind, config().port
    try:
        family = socket.AF_INET6 if ":" in config().bind else socket.AF_INET
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {address[0]} port {address[1]}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from error
    if config().port < 1024:
        raise SetupError(
            f"The web process is not root, so it cannot take port {config().port}. Choose a port "
            "from 1024 up, and put a proxy in front of it."
        )


def make_run_dir() -> None:
    settings, user = config(), service_user()
    # A container's root must be able to pass through these two.
    files.make_dir(RUN_ROOT, 0o711)
    files.make_dir(settings.run_dir, 0o711)
    files.make_dir(settings.run_dir / "pids", 0o755)
    files.make_dir(settings.sockets_dir, 0o700, user.pw_uid, user.pw_gid)
    files.make_dir(settings.guests_dir, 0o750, gid=user.pw_gid)


def _redis() -> list[str]:
    program = system_packages.redis_program()
    assert program is not None
    # The program reads the name that it is called by: see `redis_program`.
    link = config().run_dir / "redis-server"
    link.unlink(missing_ok=True)
    link.symlink_to(program)
    return [
        *(str(link), "--port", "0", "--unixsocket", str(config().redis_socket)),
        # It holds nothing that must last. What it says of its own tuning is only noise.
        *("--save", "", "--appendonly", "no", "--dir", str(config().sockets_dir)),
        *("--logfile", "redis.log", "--loglevel", "warning"),
    ]


def _as_this_user(command: list[str]) -> list[str]:
    return ["setpriv", "--pdeathsig=TERM", "--", *command]


def _unprivileged(command: list[str]) -> list[str]:
    return _as_this_user(command if os.geteuid() else [*python("forkyard.confine"), *command])


def _wait_until_ready(supervisor: Supervisor) -> None:
    deadline = time.monotonic() + _READY_TIMEOUT_S
    while not _is_serving():
        supervisor.restart_the_dead()
        for service in supervisor.services.values():
            if service.quick_exits >= 3:
                raise SetupError(f"The {service.name} process keeps exiting: see its errors above.")
        if time.monotonic() > deadline:
            raise SetupError(f"The server was not ready after {_READY_TIMEOUT_S} s: see /healthz.")
        time.sleep(_TICK_S)


def _is_serving() -> bool:
    """A server whose pool is full counts: people must get in to delete sandboxes."""
    try:
        return role_health.ask_web()[0] in (200, 507)
    except OSError:
        return False


def _announce(first_link: str | None) -> None:
    if first_link:
        print(
            f"\nForkyard is ready. This link signs you in as the admin, once:\n\n  {first_link}\n"
        )
    else:
        print(f"\nForkyard is ready:\n\n  {config().url}\n")
    print("Press Ctrl-C to stop it.", flush=True)
