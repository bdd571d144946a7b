"""The `forkyard` command."""

import argparse
import atexit
import gc
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version

from forkyard import e2b_env
from forkyard.backup import commands as backups
from forkyard.commands.arguments import add_commands
from forkyard.config import DEFAULT_PORT, SetupError, config
from sandboxes.errors import NotFound, Problem

# Each command imports what it needs: --help stays quick, and Django loads only once it can.
Command = Callable[[argparse.Namespace], None]


def _up(options: argparse.Namespace) -> None:
    from forkyard import bytecode, privileges, system_packages, up

    port = options.port or os.environ.get("FORKYARD_PORT") or DEFAULT_PORT
    os.environ["FORKYARD_PORT"] = str(port)
    if not sys.flags.dont_write_bytecode:
        bytecode.compile_all()
    privileges.become_root(options.arguments)
    # The server's processes start in another folder.
    os.environ["FORKYARD_DATA_DIR"] = str(config().data_dir)
    os.environ["FORKYARD_CACHE_DIR"] = str(config().cache_dir)
    if options.install:
        system_packages.install_missing()
    up.up()


def _serve(options: argparse.Namespace) -> None:
    from forkyard import privileges, roles

    if options.role == "worker" or not privileges.can_do_without_root():
        privileges.become_root(options.arguments)
    os.environ["FORKYARD_DATA_DIR"] = str(config().data_dir)
    os.environ["FORKYARD_CACHE_DIR"] = str(config().cache_dir)
    roles.serve(options.role)


def _health(options: argparse.Namespace) -> None:
    from forkyard import role_health

    role_health.check(options.role)
    print("ok")


def _prepare(options: argparse.Namespace) -> None:
    from forkyard import privileges, roles

    privileges.become_root(options.arguments)
    roles.prepare()


def _shut_down(options: argparse.Namespace) -> None:
    from forkyard import privileges, roles

    privileges.become_root(options.arguments)
    roles.shut_down()


def _hosts(options: argparse.Namespace) -> None:
    _load_django(options, create=False)
    from forkyard import host_commands

    host_commands.run(options.verb, options.name)


def _setup(options: argparse.Namespace) -> None:
    from forkyard import privileges, system_packages

    if system_packages.missing():
        privileges.become_root(options.arguments)
        system_packages.install_missing()
    print("All system packages are installed.")


def _prepare_microvms(options: argparse.Namespace) -> None:
    from forkyard import privileges, system_packages
    from forkyard.progress import progress
    from workers.images import machine_parts

    if missing := system_packages.missing():
        raise SetupError(f"Some system packages are missing. {system_packages.remedy(missing)}")
    privileges.become_root(options.arguments)
    with progress("Preparing the guest kernel and QEMU") as report:
        parts = machine_parts.prepare(report, again=options.update)
    print(f"MicroVMs boot Linux {parts.kernel_version}. QEMU is {parts.qemu_version}.")


def _doctor(options: argparse.Namespace) -> None:
    from forkyard import doctor, privileges

    # Without root it still checks what it can.
    if os.geteuid() != 0 and shutil.which("sudo"):
        probe = ["sudo", "true"] if sys.stdin.isatty() else ["sudo", "-n", "true"]
        if subprocess.run(probe).returncode == 0:
            privileges.become_root(options.arguments)
    sys.exit(0 if doctor.report() else 1)


def _load_django(options: argparse.Namespace, *, create: bool) -> None:
    from forkyard import data_folder, privileges

    privileges.become_root(options.arguments)
    if not data_folder.exists():
        warning = (
            f"No server has run on {config().data_dir}. Run `forkyard up`, or set "
            "FORKYARD_DATA_DIR to the folder that your server uses."
        )
        if not create:
            raise SetupError(warning)
        if not config().database_url:
            print(f"forkyard: This begins a new installation. {warning}", file=sys.stderr)
    os.umask(0o077)
    data_folder.open_data_folder()


def _token(options: argparse.Namespace) -> None:
    _load_django(options, create=options.create)
    from ide.accounts import keys, users

    try:
        user = users.get_user(options.name)
    except NotFound as missing:
        if not options.create:
            raise SetupError(f"{missing.detail} Add --create to make one.") from None
        user = users.create_user(options.name, admin=options.admin)
    if not user.is_active:
        raise SetupError(f"{user.username} is deactivated, so a key would not work.")
    if options.admin:
        users.make_admin(user)
    print(keys.create_api_key(user, "Command line")[1])


def _login_link(options: argparse.Namespace) -> None:
    _load_django(options, create=False)
    from ide.accounts import links, users

    print(links.sign_in_link(users.get_user(options.name)))


def _gc(options: argparse.Namespace) -> None:
    _load_django(options, create=False)
    from workers import archive

    try:
        collected = archive.collect_garbage()
    except Problem as problem:
        raise SetupError(
            f"{problem.detail}\nThis command needs the same FORKYARD_ARCHIVE_URL and AWS_* "
            "variables as the server."
        ) from None
    print(f"Unused objects deleted: {collected.objects} ({collected.size / 1e6:.1f} MB)")
    print(f"Leftovers of interrupted work deleted: {collected.orphans}")


def _backup(options: argparse.Namespace) -> None:
    _load_django(options, create=False)
    backups.backup(options)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _parser() -> tuple[argparse.ArgumentParser, set[str]]:
    parser = argparse.ArgumentParser(
        prog="forkyard",
        description="A self-hosted sandbox IDE.",
        epilog="Settings are FORKYARD_* environment variables: see docs/running.md.",
    )
    parser.add_argument("--version", action="version", version=f"forkyard {version('forkyard')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, command: Command, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        added.set_defaults(command=command)
        return added

    up = add("up", _up, "run the whole server on this machine")
    up.add_argument("--port", type=_port, metavar="N", help=f"default: {DEFAULT_PORT}")
    up.add_argument("--install", action="store_true", help="first do what `setup` does")
    serve = add("serve", _serve, "run one part of a server that has many")
    health = add("health", _health, "check that one part of a server works here")
    for each in (serve, health):
        each.add_argument("role", choices=["web", "worker", "gateway", "beat"])
    add("prepare", _prepare, "make the user and folders that web, gateway and beat need")
    add("shut-down", _shut_down, "stop this host's sandboxes, once its worker has stopped")
    hosts = add("hosts", _hosts, "list the hosts, or drain, reopen or remove one")
    hosts.add_argument("verb", nargs="?", choices=["drain", "reopen", "remove"])
    hosts.add_argument("name", nargs="?", metavar="HOST")
    add("setup", _setup, "install the system packages that are missing")
    prepare = add("prepare-microvms", _prepare_microvms, "fetch the guest kernel and QEMU")
    prepare.add_argument("--update", action="store_true", help="take Debian's latest packages")
    add("doctor", _doctor, "check that this machine can run sandboxes")
    token = add("token", _token, "print a new API key for a user")
    token.add_argument("name", metavar="NAME")
    token.add_argument("--create", action="store_true", help="create the user if need be")
    token.add_argument("--admin", action="store_true", help="make the user an admin")
    link = add("login-link", _login_link, "print a link that signs a user in, once")
    link.add_argument("name", metavar="NAME")
    add("gc", _gc, "delete from the archive store what nothing needs")
    backups.add_backup_arguments(add("backup", _backup, "copy the whole installation, as it runs"))
    backups.add_restore_arguments(
        add("restore", backups.restore, "fill an empty one from a backup")
    )
    e2b_env.add_arguments(add("e2b-env", e2b_env.run, "print the variables for E2B's SDKs"))
    add_commands(add)
    return parser, set(commands.choices)


def main() -> None:
    # Most objects here are modules' own. Looking for garbage among them doubles a command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:]
    options = _parser()[0].parse_args(arguments, argparse.Namespace(arguments=arguments))
    os.environ["DJANGO_SETTINGS_MODULE"] = "forkyard.settings"
    if "action" not in options:  # The client's commands run no program of this machine's.
        from forkyard.privileges import use_system_path

        use_system_path()
    try:
        options.command(options)
    except (SetupError, Problem) as error:
        sys.exit(f"forkyard: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"forkyard: {error}. This command needs the server: install it with its packages.")
    except KeyboardInterrupt:
        sys.exit(130)


def manage() -> None:
    """`manage.py`: the commands above, and Django's own."""
    parser, commands = _parser()
    if len(sys.argv) > 1 and sys.argv[1] in commands:
        main()
        return
    from django.core.management import execute_from_command_line

    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(parser.format_help())
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
    execute_from_command_line(sys.argv)
