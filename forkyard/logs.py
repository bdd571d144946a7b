"""Log lines, as text or as JSON, each with the id of the request that it is about."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from forkyard.config import config

request_id: ContextVar[str] = ContextVar("request_id", default="")

_OF_EVERY_RECORD = {*vars(logging.makeLogRecord({})), "message", "asctime", "request"}


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        about = f" [{request_id.get()}]" if request_id.get() else ""
        return (
            f"{self.formatTime(record)} {record.levelname} {record.name}{about}: {record.message}"
        )


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "host": config().host_name,
            "pid": record.process,
            "message": record.getMessage(),
            "request_id": request_id.get() or None,
            "exception": record.exc_info and self.formatException(record.exc_info),
            **{name: value for name, value in vars(record).items() if name not in _OF_EVERY_RECORD},
        }
        present = {name: value for name, value in line.items() if value is not None}
        return json.dumps(present, default=str)


def without_path(record: logging.LogRecord) -> bool:
    """Django names a failed request by its path, which may hold a token."""
    request = getattr(record, "request", None)
    if (path := getattr(request, "path", "/")) != "/":
        match = getattr(request, "resolver_match", None)
        route = f"/{match.route}" if match else "an unknown route"
        head, found, tail = record.getMessage().rpartition(path)
        if found:
            record.msg, record.args = f"{head}{route}{tail}", ()
    return True
