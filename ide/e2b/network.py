"""E2B's network settings, and the egress rules that have the same effect."""

from collections.abc import Iterable
from ipaddress import ip_network
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ide.api.network_schemas import AllowRule
from ide.e2b.http import Message, unsupported
from sandboxes.errors import Invalid
from sandboxes.network.policy import MAX_RULES
from sandboxes.network.rules import Network

_ALL_TRAFFIC = ip_network("0.0.0.0/0")
_BIND_A_SECRET = "Bind a secret to the host, through Forkyard's own API."


def _range(text: str) -> str:
    try:
        ip_network(text, strict=False)
    except ValueError:
        raise ValueError(f"{text[:80]!a} is not an address or a CIDR block") from None
    return text


class Egress(Message):
    allow_out: list[AllowRule] | None = Field(None, max_length=MAX_RULES)
    deny_out: list[Annotated[str, AfterValidator(_range)]] | None = Field(
        None, max_length=MAX_RULES
    )
    rules: dict[str, Any] | None = Field(None, exclude=True)
    egress_proxy: dict[str, Any] | None = Field(None, exclude=True)

    def as_rules(self, allows_internet: bool | None) -> dict[str, Any]:
        """Forkyard has only an allow-list, so what is denied becomes a list of all else."""
        if self.rules:
            raise unsupported("`network.rules`", _BIND_A_SECRET)
        if self.egress_proxy:
            raise unsupported("`network.egress_proxy`")
        denied = [ip_network(text, strict=False) for text in self.deny_out or []]
        if allows_internet is False or _ALL_TRAFFIC in denied:
            rest = []
        elif denied:
            rest = [str(block) for block in _all_but(denied)]
        else:
            return {"egress": "public", "allow": []}
        allowed = list(dict.fromkeys([*(self.allow_out or []), *rest]))
        if len(allowed) > MAX_RULES:
            raise Invalid(
                "too_many_rules",
                f"These settings need an allow-list of more than {MAX_RULES} entries. Deny fewer "
                "and wider ranges, or deny all traffic and allow what is needed.",
            )
        return {"egress": "allowlist" if allowed else "none", "allow": allowed}

    def as_stored(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


class EgressUpdate(Egress):
    allows_internet: bool | None = Field(None, alias="allow_internet_access", exclude=True)


class Settings(Egress):
    allow_public_traffic: bool | None = None
    mask_request_host: str | None = Field(None, pattern=r"^[A-Za-z0-9_.:${}\[\]-]{1,255}$")
    expose_localhost_ports: bool | None = Field(None, exclude=True)
    https_ports: list[int] | None = Field(None, exclude=True)

    def as_rules(self, allows_internet: bool | None) -> dict[str, Any]:
        if self.https_ports:
            raise unsupported("`network.https_ports`", "Serve plain HTTP inside the sandbox.")
        if self.expose_localhost_ports is False:
            instead = "Set `allow_public_traffic` to false."
            raise unsupported("`network.expose_localhost_ports=False`", instead)
        return super().as_rules(allows_internet)


def _all_but(denied: Iterable[Network]) -> list[Network]:
    rest: list[Any] = [_ALL_TRAFFIC, ip_network("::/0")]
    for block in denied:
        kept: list[Any] = []
        for part in rest:
            if not part.overlaps(block):
                kept.append(part)
            elif not part.subnet_of(block):
                kept += part.address_exclude(block)
        rest = kept
        if len(rest) > 4 * MAX_RULES:  # It will be refused, and more would take seconds.
            break
    return rest
