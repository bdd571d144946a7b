"""The build operation: from a builder's sandbox to a template's next version."""

from pathlib import Path

from django.db import DatabaseError, transaction
from pydantic import ValidationError

from sandboxes import actions, audit
from sandboxes.client.calls import bad_reply
from sandboxes.models import Build, Template, TemplateVersion, new_id
from sandboxes.templates import builds, exclusions, sources, versions
from workers.builds import oci, packing
from workers.builds.guest import Guest, connected
from workers.builds.journal import Cancelled, Journal
from workers.builds.starters import Starter
from workers.disks.disk import Disk
from workers.images import cache, templates
from workers.lifecycle.booting import boot, move_to
from workers.lifecycle.job import Job, as_problem
from workers.linux import files


def build(job: Job) -> None:
    """Whatever happens is recorded with the build, and the builder is deleted."""
    row = builds.unfinished().filter(sandbox=job.sandbox).first()
    if row is None:
        return
    journal = Journal(job, row)
    try:
        journal.wait_for(row.waits_for)
        if row.waits_for:
            move_to(job.sandbox, row.waits_for.version)
        with journal.turn("build"):
            _make(journal)
    except DatabaseError:
        raise
    except Exception as error:
        problem = as_problem(error, f"finish build {row.id}")
        templates.delete(row.id)
        with transaction.atomic():
            journal.finish(problem)
            actions.delete(None, job.sandbox)


def _make(journal: Journal) -> None:
    job, version_id = journal.job, journal.build.id
    builder = job.sandbox
    # An earlier attempt may have been cut short.
    job.runtime.stop(builder.id, gracefully=False)
    builder.change(has_disk=builder.is_fork)
    parent: TemplateVersion | None = _foundation(builder.template_version)
    recipe_hash = ""

    match source := sources.read(journal.build.source):
        case sources.Published():
            _pack_layer(journal, exclusions.for_publishing(source.exclude, source.keep))
        case sources.Commands():
            boot(job)
            with connected(journal) as guest:
                _run(journal, guest, source.commands, source.user)
            _pack_layer(journal, exclusions.for_building())
        case sources.Starter():
            assert journal.build.template is not None
            starter = Starter.named(journal.build.template.name)
            recipe_hash = starter.hash_over(builder.template_version_id)
            version_id = _starter_from_cache(journal, starter, recipe_hash)
            builder.services = starter.services
        case sources.Image() | sources.Upload():
            boot(job)
            with connected(journal) as guest:
                builder.template_env, parent = oci.unpack(journal, guest, source), None
                journal.step("Packing the template", 0.8)
                packing.make_image(guest, version_id, oci.ROOT)
    _record(journal, version_id, parent, recipe_hash)


def _foundation(version: TemplateVersion) -> TemplateVersion:
    """What a new layer lies on. A user's layer never lies on another's.

    So there is no chain to flatten, and what one version deletes is not kept beneath it.
    """
    return version.parent if version.parent and version.template.owner_id else version


def _run(
    journal: Journal, guest: Guest, commands: list[str], user: str, title: str | None = None
) -> None:
    for number, command in enumerate(commands):
        share = 0.7 / len(commands)
        journal.step(title or command, 0.1 + number * share, share)
        env = journal.job.sandbox.template_env
        guest.run(f"set -e\n{command}", f"Command {number + 1}", env=env, user=user)


def _pack_layer(journal: Journal, rules: list[tuple[str, str]]) -> None:
    job = journal.job
    journal.step("Leaving out what a template must not hold", 0.8)
    # Nothing that the commands left running may write while the files are packed.
    job.runtime.stop(job.sandbox.id)
    job.sandbox.change(has_disk=Disk(job.sandbox.id).path.exists())
    boot(job, shown=[layer.id for layer in _foundation(job.sandbox.template_version).layers()])
    with connected(journal) as guest:
        try:
            reply = guest.call("image.leave_out", rules=rules, remove=True)
            left_out = exclusions.LEFT_OUT.validate_python(reply)
        except ValidationError:
            raise bad_reply("a message had the wrong form") from None
        for item in left_out.items:
            if item.reason != "temporary":
                journal.say(f"{item.path} ({item.reason})")
        # After an interruption, the first attempt's list is the whole one.
        first = Build.objects.filter(pk=journal.build.pk, left_out__isnull=True)
        first.update(left_out=left_out.model_dump())
        journal.step("Packing what changed", 0.85)
        packing.make_image(guest, journal.build.id, None)


def _starter_from_cache(journal: Journal, starter: Starter, recipe_hash: str) -> str:
    def make(folder: Path) -> None:
        boot(journal.job)
        with connected(journal) as guest:
            guest.call("home.unpack", send=[starter.home()], user="user", gzip=False)
            _run(journal, guest, starter.commands, "user", starter.title)
        _pack_layer(journal, exclusions.for_building())
        files.link_or_copy(templates.image_path(journal.build.id), folder / f"{new_id()}.img")
        templates.delete(journal.build.id)

    folder = cache.built(f"starter-{starter.name}-{recipe_hash}", make, journal.step)
    journal.step("Installing it from this machine's cache", 0.95)
    return templates.take_from_cache(folder)


@transaction.atomic
def _record(
    journal: Journal, version_id: str, parent: TemplateVersion | None, recipe_hash: str
) -> None:
    builder, row = journal.job.sandbox, Build.objects.filter(pk=journal.build.pk)
    template = Template.objects.select_for_update(no_key=True).get(
        pk=str(journal.build.template_id)
    )
    if row.filter(is_cancelled=True).exists():
        raise Cancelled
    version = versions.add(
        template,
        version_id,
        parent=parent,
        recipe_hash=recipe_hash,
        size_bytes=templates.stored_bytes(version_id),
        env=builder.template_env,
        services=builder.services,
    )
    row.update(version=version)
    audit.record("template.built", actor=template.owner, name=template.name, number=version.number)
    journal.finish(None)
    actions.delete(None, builder)
