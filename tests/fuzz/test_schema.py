"""schemathesis, over every operation of the OpenAPI schema: no 5xx, and no answer that breaks it.

FUZZ_EXAMPLES=100 makes a deep run: that many random requests an operation, and every boundary
value. FUZZ_SEED changes the requests, and FUZZ_TEMPLATE=desktop reaches the desktop's code.
"""

import gzip
import io
import json
import os
import re
import socket
import tarfile
import threading
from contextlib import suppress
from functools import partial

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from ide.api.root import api as rest_api
from tests.fuzz.steering import keep_quick, kinds_in, steer
from tests.fuzz.world import World

IS_DEEP = "FUZZ_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
SEED = int(os.environ.get("FUZZ_SEED", 1))
STREAM_S = 0.1
# A quick run leaves an operation once it has accepted this many requests, or one if that is costly.
ENOUGH = 2
COSTLY = re.compile(
    r"DELETE .*}$|PATCH .*/(classrooms|assignments)/[^/]*$|POST .*/(sandboxes|fork|attempts|keep"
    r"|stop|restart|restore|code|contexts|builds|handouts|tests|preview|publish|sandbox|practice"
    r"|assignments|check|submissions|regrade|slips|embeds|copies)$"
)
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]

# Each operation's statuses.
ANSWERS = {}

DOCUMENT = json.loads(json.dumps(rest_api.get_openapi_schema(path_prefix="/api/v1/")))
CONFIG = {
    "seed": SEED,
    "generation": {"mode": "all", "with-security-parameters": False},
    "phases": {"coverage": {"enabled": IS_DEEP, "unexpected-methods": []}},
}
schema = schemathesis.openapi.from_dict(DOCUMENT, config=schemathesis.Config.from_dict(CONFIG))


def tar_of(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w", errors="replace") as tar:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


TARS = st.dictionaries(st.text(min_size=1), st.binary(), max_size=3).map(tar_of) | st.binary()
schemathesis.openapi.media_type("application/x-tar", TARS)
schemathesis.openapi.media_type("application/gzip", TARS.map(partial(gzip.compress, mtime=0)))


class Session(requests.Session):
    """Hangs up on a stream after a moment, because some never end."""

    def send(self, request, **options):
        response = super().send(request, **options | {"stream": True})
        if "chunked" in response.headers.get("Transfer-Encoding", ""):
            with socket.fromfd(response.raw.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line:
                hang_up = threading.Timer(STREAM_S, line.shutdown, [socket.SHUT_RDWR])
                hang_up.start()
                received = bytearray()
                with suppress(requests.exceptions.ChunkedEncodingError):
                    for piece in response.iter_content(None):
                        received += piece
                hang_up.cancel()
                hang_up.join()
            response._content, response._content_consumed = bytes(received), True
            self.close()
        return response


@pytest.fixture
def session(world):
    with Session() as session:
        session.trust_env = False
        yield session
    world.clear_up()
    assert "Traceback" not in (log := world.new_log()), log


def test_every_kind_of_id_has_a_real_one():
    kinds = {kind for path in DOCUMENT["paths"] for kind in kinds_in(path).values()}
    assert [kind for kind in kinds if not World.maker(kind)] == [], "Add make_KIND to world.py"


def test_no_two_models_share_a_name():
    """The schema would describe one of them with the other's fields."""
    models = {}
    for operation in operations():
        for model in (*operation.models, *filter(None, operation.response_models.values())):
            if isinstance(model, type):
                for name, described in model.model_json_schema().get("$defs", {}).items():
                    models.setdefault(name, set()).add(frozenset(described.get("properties", ())))
    assert [name for name, shapes in models.items() if len(shapes) > 1] == []


def operations():
    for _, router in rest_api._routers:
        for view in router.path_operations.values():
            yield from view.operations


@pytest.mark.timeout(1200 if IS_DEEP else 180)
@schema.parametrize()
@seed(SEED)
@settings(
    max_examples=EXAMPLES,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # A request changes the server, so it cannot shrink.
    suppress_health_check=list(HealthCheck),
)
def test_answers_keep_to_the_schema(case, world, session):
    answers = ANSWERS.setdefault(label := case.operation.label, [])
    accepted = sum(status < 400 for status in answers)
    if not IS_DEEP and accepted >= (1 if COSTLY.match(label) else ENOUGH):
        return
    steer(case, world)
    if not IS_DEEP:
        keep_quick(case)
    response = case.call(
        base_url=world.server.url,
        session=session,
        headers={"Authorization": f"Bearer {world.account.key}"},
        timeout=120,
    )
    answers.append(response.status_code)
    case.validate_response(response, checks=CHECKS)
    world.take_note(case, response.status_code)


def test_the_requests_got_past_the_door():
    """Or a wrong key or a stale id would make all of the above pass."""
    if len(ANSWERS) < sum(map(len, DOCUMENT["paths"].values())):
        pytest.skip("Not every operation was run.")
    never = [label for label, answers in ANSWERS.items() if min(answers) >= 400]
    assert len(never) < len(ANSWERS) / 4, never
