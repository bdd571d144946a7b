"""Small images, saved and fetched in the test's own process."""

import os
import secrets

from sandboxes.models import Template, TemplateVersion
from workers import archive
from workers.archive.manifests import CHUNK_SIZE, digest_of
from workers.archive.shelf import Shelf
from workers.blobs.models import Blob


def ignore(done):
    pass


def random_chunks(count):
    return [os.urandom(CHUNK_SIZE) for _ in range(count)]


def save(folder, chunks, report=ignore):
    image = folder / secrets.token_hex(4)
    image.write_bytes(b"".join(chunks))
    (manifest_id,) = archive.save([image], report)
    return manifest_id


def fetch(folder, manifest_id, report=ignore):
    image = folder / secrets.token_hex(4)
    archive.fetch(manifest_id, image, [], report)
    return image.read_bytes()


def keep(manifest_id):
    """Make something depend on the archive."""
    template, _ = Template.objects.get_or_create(name="kept")
    TemplateVersion.objects.create(id=manifest_id[:16], template=template, manifest=manifest_id)
    return manifest_id


def key_of(content_or_digest):
    is_digest = isinstance(content_or_digest, str)
    digest = content_or_digest if is_digest else digest_of(content_or_digest)
    return Shelf().key(Blob.objects.get(pk=digest))


def keys(store):
    return {key for page in store.pages(Shelf().folder) for key in page}
