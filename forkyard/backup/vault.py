"""The format of a backup: snapshots, and the objects that they share, in a folder or a bucket."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from forkyard.backup.objects import Place, Unreadable
from forkyard.config import SetupError
from workers import stores
from workers.archive.manifests import Manifest, digest_of
from workers.archive.seals import PLAIN
from workers.stores.folder import FolderStore

FORMAT = 1
_LABEL = "forkyard-backup.json"
# A database changes a little in many places, so its chunks are smaller than a disk's.
_DATABASE_CHUNK = 256 * 1024


@dataclass(frozen=True)
class Snapshot:
    name: str
    release: str
    secret_key: str
    ssh_host_key: str | None
    database: str
    """The manifest of an SQLite file, whichever database the server has."""
    images: list[str]
    """The manifests of the disks, checkpoints, memory and templates that are here in full."""
    gaps: list[str]


class Vault:
    def __init__(self, where: str) -> None:
        if "://" not in where:
            self.store: stores.Store = FolderStore(Path(where).resolve())
        elif where.startswith(("s3://", "file:///")):
            self.store = stores.at(where)
        else:
            raise SetupError("A backup goes in a folder, or at s3://BUCKET/PREFIX.")
        self.name = self.store.url.removeprefix("file://")
        self.objects = Place(self.store, lambda digest: f"objects/{digest[:2]}/{digest}")

    def claim(self, installation: str) -> None:
        if (owner := self.installation()) is None:
            root = self.store.root if isinstance(self.store, FolderStore) else None
            if root and {path.name for path in root.glob("*")} - {"lost+found"}:
                raise SetupError(f"{self.name} holds other files. Name a new or empty folder.")
            self._write(_LABEL, {"installation": installation})
        elif owner != installation:
            raise SetupError(
                f"{self.name} holds the backups of another installation. Name a new place: a "
                "restored installation needs one too."
            )

    def installation(self) -> str | None:
        label = self._read(_LABEL)
        return None if label is None else str(label.get("installation"))

    def names(self) -> list[str]:
        """Oldest first."""
        return sorted(
            name.removesuffix(".json")
            for name in self._listing("snapshots")
            if name.endswith(".json")
        )

    def digests(self) -> set[str]:
        return self._listing("objects")

    def snapshot(self, name: str | None) -> Snapshot:
        """The latest, unless one is named."""
        if self.installation() is None:
            raise SetupError(f"{self.name} is not a Forkyard backup: it has no {_LABEL}.")
        if not (names := self.names()):
            raise SetupError(f"No backup into {self.name} has run to its end.")
        if (name := name or names[-1]) not in names:
            raise SetupError(f"{self.name} has no snapshot {name}. It has: {', '.join(names)}.")
        fields = self._read(f"snapshots/{name}.json") or {}
        try:
            return Snapshot(**{each: fields[each] for each in Snapshot.__annotations__})
        except KeyError as error:
            raise SetupError(f"The snapshot {name} is damaged: it lacks {error}.") from None

    def add(self, snapshot: Snapshot) -> None:
        """Last, so that a snapshot that exists is whole."""
        self._write(f"snapshots/{snapshot.name}.json", asdict(snapshot))

    def put_database(self, path: Path, there: Collection[str]) -> str:
        def put(content: bytes) -> str:
            if (digest := digest_of(content)) not in there:
                self.store.put(self.objects.key(digest), PLAIN.pack(content))
            return digest

        size = path.stat().st_size
        with path.open("rb") as file:
            chunks = {at: put(file.read(_DATABASE_CHUNK)) for at in range(0, size, _DATABASE_CHUNK)}
        return put(Manifest(size, chunks, _DATABASE_CHUNK).encode())

    def get_database(self, snapshot: Snapshot, path: Path) -> None:
        try:
            with path.open("xb") as file:
                for _, digest in sorted(self.objects.manifest(snapshot.database).chunks.items()):
                    file.write(self.objects.read(digest)[1])
        except Unreadable as reason:
            raise SetupError(
                f"The database of {snapshot.name} is damaged: {reason}. Try an earlier --snapshot."
            ) from None

    def prune(self, keep: int) -> list[str]:
        """Delete all but the latest snapshots, and what only they need. Returns their names."""
        names, needed = self.names(), set[str]()
        try:
            for snapshot in map(self.snapshot, names[-keep:]):
                for image in {snapshot.database, *snapshot.images} - needed:
                    needed |= {image, *self.objects.manifest(image).chunks.values()}
        except Unreadable as reason:
            raise SetupError(f"No old snapshot was deleted, because {reason}.") from None
        for name in names[:-keep]:
            self.store.delete(f"snapshots/{name}.json")
        for digest in self.digests() - needed:
            self.store.delete(self.objects.key(digest))
        return names[:-keep]

    def _listing(self, folder: str) -> set[str]:
        return {key.rpartition("/")[2] for page in self.store.pages(folder) for key in page}

    def _write(self, key: str, fields: dict[str, Any]) -> None:
        self.store.put(key, json.dumps({"format": FORMAT} | fields, indent=1).encode() + b"\n")

    def _read(self, key: str) -> dict[str, Any] | None:
        if (content := self.store.get(key)) is None:
            return None
        try:
            fields = dict(json.loads(content))
        except (TypeError, ValueError):
            raise SetupError(f"{self.name}/{key} is damaged: it is not a JSON object.") from None
        if fields.get("format") != FORMAT:
            raise SetupError(
                f"{self.name}/{key} has format {fields.get('format')}, and this release reads "
                f"format {FORMAT}. Run the release that wrote it, or a later one."
            )
        return fields
