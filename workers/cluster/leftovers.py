"""What stays on a host when sandboxes and templates have gone elsewhere without it."""

import logging
import time
from collections import defaultdict
from pathlib import Path

from forkyard.config import config
from sandboxes import placement
from sandboxes.models import Checkpoint, Sandbox, TemplateVersion
from sandboxes.templates import builds
from workers import runtimes
from workers.disks import pool
from workers.images import templates
from workers.leases import lease
from workers.linux import files

logger = logging.getLogger(__name__)

KEPT_FOR_S = 7 * 86_400
_SETTLED_S = 3600


def clear() -> None:
    """On a lone host, a file that the database does not know is no evidence of anything."""
    if not placement.is_cluster():
        return
    set_stale_disks_aside()
    known = {*TemplateVersion.objects.values_list("id", flat=True)}
    known |= {*builds.unfinished().values_list("id", flat=True)}
    for image in templates.image_path("any").parent.glob("*.img"):
        if image.stem not in known and _age_s(image) > _SETTLED_S:
            templates.delete(image.stem)
    for path in _stale_dir().glob("*"):
        if _age_s(path) > KEPT_FOR_S:
            path.unlink()


def set_stale_disks_aside() -> None:
    """Such a disk may hold work that its backup lacks, so an admin gets a week to fetch that."""
    by_id = defaultdict(list)
    for path in pool.current().disks_dir.iterdir():
        by_id[path.name.partition(".")[0]].append(path)
    # Read second: a row is there before its file is.
    here = Sandbox.objects.filter(host=config().host_name)
    checkpoints = Checkpoint.objects.filter(sandbox__in=here)
    ours = {*here.values_list("id", flat=True), *checkpoints.values_list("id", flat=True)}
    for name in by_id.keys() - ours - runtimes.present().keys():
        with lease(name) as held:
            if held and not here.filter(pk=name).exists():
                for path in filter(Path.exists, by_id[name]):
                    if path.suffix in (".img", ".checkpoint"):
                        aside = files.make_dir(_stale_dir(), 0o700) / path.name
                        logger.warning(
                            "Another host has taken over. Keeping %s.", path.rename(aside)
                        )
                    else:
                        path.unlink()


def _stale_dir() -> Path:
    return pool.current().path / "stale"


def _age_s(path: Path) -> float:
    return time.time() - path.stat().st_ctime
