"""REST for admins, under /admin."""

from ninja import Router

from ide.admin.api import audit, hosts, people, sandboxes

router = Router(tags=["Admin"])
for _module in (people, sandboxes, hosts, audit):
    router.add_router("/admin", _module.router)
