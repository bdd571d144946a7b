"""The parts of a sandbox's record that concern its network, secrets and services."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from ide.api.base import Body
from sandboxes.actions.services import MAX_SERVICES
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.network import policy, rules

LABEL = r"^[a-z0-9][a-z0-9_-]{0,62}$"
VARIABLE = r"^[A-Za-z_][A-Za-z0-9_]{0,127}$"

Egress = Literal["public", "none", "allowlist"]
Port = Annotated[int, Field(ge=1, le=65_535, examples=[8000])]
Label = Annotated[str, StringConstraints(pattern=LABEL)]
AllowRule = Annotated[
    str,
    Field(max_length=300, examples=["*.example.org"]),
    AfterValidator(lambda text: str(rules.parse(text))),
]
SecretNames = Annotated[
    list[Annotated[str, StringConstraints(pattern=VARIABLE)]], Field(max_length=100)
]


class NetworkChanges(Body):
    """A field that you leave out stays as it is, except that `allow` alone means `allowlist`."""

    egress: Egress = "public"
    allow: list[AllowRule] = Field(
        [],
        max_length=policy.MAX_RULES,
        description="Names, wildcards and CIDRs, each with an optional port or range of ports.",
    )
    private: Label | None = Field(
        None, description="Your sandboxes that give the same name reach each other."
    )

    def as_fields(self) -> dict[str, Any]:
        # A list that was silently not in force would be a dangerous surprise.
        implied = {"egress": "allowlist"} if "allow" in self.model_fields_set else {}
        return implied | self.model_dump(exclude_unset=True)


class Network(BaseModel):
    egress: Egress
    allow: list[str] = Field(description="In force only while `egress` is `allowlist`.")
    private: str | None
    host_name: str = Field(description="What the rest of its private network calls it.")


class ServiceOptions(Body):
    command: str = Field(min_length=1, max_length=8192, examples=["npm run dev"])
    cwd: str | None = Field(None, max_length=4096, description="The default is `/home/user`.")
    user: str = Field(DEFAULT_USER, min_length=1, max_length=64)
    port: Port | None = Field(None, description="The port that it opens, if you know it.")


class NewService(ServiceOptions):
    name: Label = Field(examples=["web"])


def _distinct(services: list[NewService]) -> list[NewService]:
    if len({service.name for service in services}) < len(services):
        raise ValueError("must each have a name of their own")
    return services


NewServices = Annotated[list[NewService], Field(max_length=MAX_SERVICES), AfterValidator(_distinct)]


class DeclaredService(BaseModel):
    name: str
    command: str
    cwd: str | None
    user: str
    port: int | None
