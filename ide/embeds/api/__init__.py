"""REST: embeds."""

from ninja import Router

from ide.embeds.api import authors, readers

router = Router(tags=["Embeds"])
for _module in (authors, readers):
    router.add_router("", _module.router)
