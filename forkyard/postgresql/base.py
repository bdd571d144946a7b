"""PostgreSQL refuses NUL in text, and half a surrogate pair in JSON.

Both come from sandboxes' output and from addresses, where an error would lose a result or turn a
404 into a 500. So each is sent as U+FFFD.
"""

import re
from collections.abc import Callable
from typing import Any

from django.db.backends.postgresql import base
from psycopg.types.json import Jsonb

_REFUSED = re.compile("[\0\ud800-\udfff]")


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(_execute)


def _execute(execute: Callable[..., Any], sql: str, parameters: Any, *rest: Any) -> Any:
    return execute(sql, _storable(parameters), *rest)


def _storable(value: Any) -> Any:
    match value:
        case str() if _REFUSED.search(value):
            return _REFUSED.sub("\ufffd", value)
        case Jsonb():
            return Jsonb(_storable(value.obj), value.dumps)
        case list() | tuple():
            return [_storable(item) for item in value]
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
    return value
