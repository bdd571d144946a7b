"""The commands' arguments. This loads for every `forkyard` command, so it imports little."""

import argparse
import sys
from collections.abc import Callable

Add = Callable[[str, Callable[[argparse.Namespace], None], str], argparse.ArgumentParser]

_SANDBOX = "an id or a name"
_STATES = ("starting", "running", "paused", "stopped", "archived", "failed")


def _dispatch(options: argparse.Namespace) -> None:
    # httpx would load its own command line, with click and rich, wherever those are installed.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from forkyard.commands.dispatch import dispatch

    dispatch(options)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _pairs(parser: argparse.ArgumentParser, *flags: str, summary: str) -> None:
    parser.add_argument(
        *flags, type=_pair, action="append", default=[], metavar="NAME=VALUE", help=summary
    )


def _launch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sandbox", metavar="SANDBOX", help=_SANDBOX)
    parser.add_argument("--cwd", metavar="FOLDER", help="default: /home/user")
    parser.add_argument("-u", "--user", default="user", help="an account there, such as root")
    _pairs(parser, "-e", "--env", summary="set a variable")


def add_commands(add: Add) -> None:
    def command(name: str, summary: str, *, prints: bool = True) -> argparse.ArgumentParser:
        parser = add(name, _dispatch, summary)
        parser.epilog = "It uses FORKYARD_URL and FORKYARD_API_KEY, or what `login` saved."
        parser.set_defaults(action=name, json=False)
        if prints:
            parser.add_argument("--json", action="store_true", help="print JSON, errors included")
        return parser

    login = command("login", "save a server's address and your key for the commands below")
    login.add_argument("url", nargs="?", metavar="URL", help="default: the one in use")
    login.add_argument("--key", help="default: ask, or read standard input")
    login.epilog = None

    new = command("new", "create a sandbox, and print its id")
    new.add_argument("name", nargs="?", metavar="NAME")
    new.add_argument("-t", "--template", help="default: base")
    new.add_argument(
        "--runtime", help="container, gvisor, firecracker or qemu; default: the server's"
    )
    new.add_argument("--git", metavar="URL", help="clone this repository, and set it up")
    new.add_argument("--cpus", type=float, metavar="N")
    new.add_argument("--memory-mb", type=int, metavar="N")
    new.add_argument("--disk-mb", type=int, metavar="N")
    new.add_argument("--lifetime", type=int, metavar="SECONDS", help="delete it after this long")
    new.add_argument("--egress", choices=["public", "none", "allowlist"])
    new.add_argument("--allow", action="append", metavar="HOST", help="reach only these")
    _pairs(new, "-l", "--label", summary="add a label")
    _pairs(new, "-e", "--env", summary="set a variable")

    ls = command("ls", "list your sandboxes")
    _pairs(ls, "-l", "--label", summary="only those with this label")
    ls.add_argument("--state", choices=_STATES, help="only those in this state")
    ls.add_argument("-q", "--quiet", action="store_true", help="print only ids")

    run = command("run", "run a command in a sandbox, and exit as it does")
    run.add_argument("--timeout", type=float, metavar="SECONDS", help="then end it, and exit 124")
    run.add_argument("-n", "--no-stdin", action="store_true", help="do not read standard input")
    _launch_options(run)
    run.add_argument(
        "words",
        nargs=argparse.REMAINDER,
        metavar="COMMAND",
        help="one word is shell text; several are a program and its arguments",
    )
    run.set_defaults(parser=run)

    _launch_options(command("shell", "open a terminal in a sandbox", prints=False))

    cp = command("cp", "copy a file or a folder to or from a sandbox")
    cp.add_argument("source", metavar="SOURCE", help="PATH, SANDBOX:PATH, or - for standard input")
    cp.add_argument("destination", metavar="DESTINATION", help="likewise; - is standard output")
    cp.add_argument("-u", "--user", default="user", help="an account there, such as root")
    cp.add_argument(
        "--exclude", action="append", default=[], metavar="GLOB", help="when uploading a folder"
    )

    fork = command("fork", "fork a sandbox, and print each fork's id")
    fork.add_argument("sandbox", metavar="SANDBOX", help=_SANDBOX)
    fork.add_argument("name", nargs="?", metavar="NAME", help="numbered if there are several")
    fork.add_argument("-n", "--count", type=int, default=1, metavar="N")
    fork.add_argument("--checkpoint", metavar="ID", help="fork this instead of the present")
    fork.add_argument("--no-memory", action="store_true", help="leave out a microVM's processes")
    fork.add_argument("--runtime", help="one that isolates no less; default: the source's")

    rm = command("rm", "delete sandboxes, with their disks and checkpoints")
    rm.add_argument("sandboxes", nargs="+", metavar="SANDBOX", help=_SANDBOX)
