"""Which runtimes a sandbox can be given."""

from forkyard.config import RUNTIMES, config
from sandboxes.errors import Invalid
from sandboxes.models import Host


def require(name: str) -> None:
    """Nothing ever falls back to another runtime, which might isolate less."""
    if name == "container":
        return
    if name not in RUNTIMES:
        detail = f"This server has no runtime {name!r}. The runtimes are: {', '.join(RUNTIMES)}."
        raise Invalid("runtime_unavailable", detail)
    found = Host.objects.get(name=config().host_name).runtimes.get(name)
    if problem := found["problem"] if found else "The host does not offer it.":
        raise Invalid("runtime_unavailable", f"The {name} runtime is not available. {problem}")
