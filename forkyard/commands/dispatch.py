"""Runs a command, and turns its failure into a line and an exit code."""

import json
import os
import signal
import sys
from argparse import Namespace
from typing import NoReturn

from forkyard.client import Forkyard, ForkyardError
from forkyard.commands import copying, running, sandboxes
from forkyard.commands.output import printable

# As with ssh, so that a script can tell it from most of the command's own exit codes.
COULD_NOT_RUN = 255
_COMMANDS = {
    "new": sandboxes.new,
    "ls": sandboxes.ls,
    "fork": sandboxes.fork,
    "rm": sandboxes.rm,
    "run": running.run,
    "shell": running.shell,
    "cp": copying.cp,
}


def dispatch(options: Namespace) -> None:
    try:
        if options.action == "login":
            sandboxes.log_in(options)
            return
        with Forkyard() as client:
            exit_code = _COMMANDS[options.action](client, options)
        sys.stdout.flush()
    except ForkyardError as error:
        _fail(options, error.code, error.detail)
    except BrokenPipeError:
        # Python would otherwise complain while it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        where = f"{error.filename2 or error.filename}: " if error.filename else ""
        _fail(options, "local_error", f"{where}{error.strerror or error}.")
    except UnicodeEncodeError as error:
        _fail(options, "invalid_request", f"{error.object!a} is not UTF-8.")
    sys.exit(exit_code)


def _fail(options: Namespace, code: str, detail: str) -> NoReturn:
    line = json.dumps({"code": code, "detail": detail})
    print(line if options.json else f"forkyard: {printable(detail)}", file=sys.stderr)
    sys.exit(COULD_NOT_RUN if options.action in ("run", "shell") else 1)
