"""Fetching and unpacking an OCI image, in a builder that has skopeo.

So a pull passes the gateway like any other connection, redirects and all.
"""

import os
import re
import shlex
from collections.abc import Iterator
from functools import partial

from pydantic import TypeAdapter, ValidationError

from forkyard.config import MIB, checked_id, config
from guest.files import placing
from guest.paths import HOME
from guest.users import SYSTEM_PATH
from sandboxes import secrets
from sandboxes.errors import Problem
from sandboxes.models import Sandbox
from sandboxes.network.policy import HOST_NAME
from sandboxes.templates import sources
from workers.builds.guest import Guest
from workers.builds.journal import Journal
from workers.images import guest_bundle

ROOT = "/var/tmp/root"
_PULLED, _UPLOADED = "/var/tmp/pulled", "/var/tmp/uploaded"
_COPY = "skopeo --insecure-policy copy --retry-times 2 --remove-signatures --dest-decompress"
_MAX_ENV_BYTES = 64 * 1024
# These belong to the account that a process runs as.
_NOT_INHERITED = ("HOME", "USER", "LOGNAME", "HOSTNAME", "TERM")
# `docker save` has written both layouts at once since version 25.
_COPY_UPLOAD = f"""
names=$(tar -tf {_UPLOADED}) || {{ echo 'The file is not a whole tar archive.'; exit 1; }}
if grep -qxE '([.]/)?manifest.json' <<<"$names"; then kind=docker-archive
elif grep -qxE '([.]/)?index.json' <<<"$names"; then kind=oci-archive
else echo 'The file holds no image. Make it with `docker save`, not `docker export`.'; exit 1
fi
{_COPY} $kind:{_UPLOADED} dir:{_PULLED} && rm {_UPLOADED}
"""


def unpack(
    journal: Journal, guest: Guest, source: sources.Image | sources.Upload
) -> dict[str, str]:
    """Leaves the image's files in ROOT, and returns its variables."""
    if isinstance(source, sources.Image):
        _pull(journal, guest, source)
    else:
        journal.step("Reading the archive", 0.1)
        tar = _uploaded(journal.build.id)
        guest.call(
            "file.write", send=tar, path=_UPLOADED, user="root", if_match=None, must_be_new=False
        )
        guest.run(_COPY_UPLOAD, "Reading the archive", env={}, user="root")
    journal.step("Unpacking the image", 0.5)
    limit = str(config().max_template_mb * MIB)
    command = shlex.join([*guest_bundle.PYTHON, "-m", "guest.images.oci", _PULLED, ROOT, limit])
    guest.run(command, "Unpacking", env={}, user="root")
    return _variables(guest.output_of(f"cat {_PULLED}/env.json", _MAX_ENV_BYTES) or b"")


def _pull(journal: Journal, guest: Guest, source: sources.Image) -> None:
    journal.step(f"Pulling {source.image}", 0.1)
    # As Docker does for localhost: this never leaves the machine.
    is_local = source.image.startswith((f"{HOST_NAME}:", f"{HOST_NAME}/"))
    command = f"{_COPY} --src-tls-verify={str(source.tls_verify and not is_local).lower()}"
    login = {}
    if name := source.login_secret:
        held = secrets.variables(Sandbox(owner=journal.build.owner, secret_names=[name]))
        login = {"LOGIN": held.get(name, "")}
        journal.hide([login["LOGIN"], login["LOGIN"].partition(":")[2]])
        command += ' --src-creds "$LOGIN"'
    command += f" docker://{shlex.quote(source.image)} dir:{_PULLED}"
    try:
        guest.run(command, "skopeo", env=login, user="root", code="pull_failed")
    except Problem as problem:
        if problem.code != "pull_failed":
            raise
        cause = re.sub(r'^.* level=fatal msg="(.*)"$', r"\1.", problem.detail).replace('\\"', '"')
        detail = f"The image could not be pulled: {cause}{journal.refusals()}"
        raise Problem(problem.code, detail, 422) from None


def _uploaded(build_id: str) -> Iterator[bytes]:
    """The folder is the web process's, so root follows no link in it."""
    with placing.folder(str(config().app_dir), [config().uploads_dir.name]) as folder:
        fd = os.open(checked_id(build_id), placing.FILE, dir_fd=folder)
    with open(fd, "rb") as file:
        yield from iter(partial(file.read, MIB), b"")


def _variables(listing: bytes) -> dict[str, str]:
    try:
        pairs = [each.partition("=") for each in TypeAdapter(list[str]).validate_json(listing)]
    except ValidationError:
        detail = f"The image's ENV is damaged, or over {_MAX_ENV_BYTES // 1024} KB."
        raise Problem("build_failed", detail, 422) from None
    env = {
        name: value
        for name, _, value in pairs
        if name.isascii() and name.isidentifier() and "\0" not in value
        if name not in _NOT_INHERITED
    }
    if "PATH" in env:
        folders = f"{HOME}/.local/bin:{env['PATH']}:{SYSTEM_PATH}".split(":")
        env["PATH"] = ":".join(dict.fromkeys(filter(None, folders)))
    return env
