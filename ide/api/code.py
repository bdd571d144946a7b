"""REST: running code on Jupyter kernels."""

from typing import Annotated, Any, Self

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Path, Router, Status
from pydantic import Field, model_validator

from ide.api import streaming
from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from ide.api.sandbox_schemas import Env
from sandboxes.client import code
from sandboxes.client.code import (
    DEFAULT_TIMEOUT_S,
    Code,
    CodeContext,
    CodeResult,
    KernelSpec,
    NotebookKernel,
)
from sandboxes.models import Role

router = Router(tags=["Code"])

CONTEXTS = "/sandboxes/{sandbox_id}/code/contexts"
_NAME: dict[str, Any] = {"pattern": r"^[A-Za-z0-9][A-Za-z0-9._-]*$", "max_length": 100}
ContextName = Annotated[str, Field(**_NAME)]
NameInPath = Annotated[str, Path(**_NAME)]
KernelName = Annotated[
    str, Field(min_length=1, max_length=200, description="A kernel's name, or a language.")
]


class NewCode(Body):
    code: str = Field(examples=["6 * 7"])
    context: ContextName | None = Field(
        None, description="Made at its first use. The default is named after the kernel."
    )
    kernel: KernelName | None = Field(None, description="Of a new context. The default is Python.")
    notebook: str | None = Field(
        None,
        min_length=1,
        max_length=4096,
        description="Use this notebook's kernel in place of a context. Its file is not changed.",
    )
    timeout_s: float = Field(
        DEFAULT_TIMEOUT_S,
        gt=0,
        le=86_400,
        description="Then the code is interrupted, and the state kept. Waiting in line counts.",
    )

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.notebook and (self.context or self.kernel):
            raise ValueError("a notebook has its own kernel, so leave out `context` and `kernel`")
        return self


class NewContext(Body):
    name: ContextName
    kernel: KernelName | None = None
    cwd: str | None = Field(None, max_length=4096, description="The default is `/home/user`.")
    env: Env | None = Field(None, description="Added to the sandbox's own variables.")


@router.post("/sandboxes/{sandbox_id}/code", response=CodeResult, summary="Run code")
@idempotent
async def run_code(request: ApiRequest, sandbox_id: str, body: NewCode) -> HttpResponse:
    """Variables last between calls, while the sandbox's processes do. A context's calls queue.

    Code that raises is still a 200, with an output of the type `error`.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    result = await code.run(sandbox, Code(**body.model_dump()))
    # It has been validated once, and Ninja would do it all again.
    return HttpResponse(result.model_dump_json(), content_type="application/json")


@router.post(
    "/sandboxes/{sandbox_id}/code/stream",
    summary="Run code and stream its outputs",
    openapi_extra=streaming.DOCUMENTATION,
)
async def stream_code(request: ApiRequest, sandbox_id: str, body: NewCode) -> StreamingHttpResponse:
    """Each line has a `type`: `output` or `update_display` (`output`, `display_id`), or
    `clear_output` (`wait`).

    The last is `result`, which is as for `/code` less the outputs, or `error` (`code`, `detail`).
    If you disconnect, the code runs on until its timeout.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return streaming.event_lines(await code.start(sandbox, Code(**body.model_dump())))


@router.get("/sandboxes/{sandbox_id}/kernels", response=Page[KernelSpec], summary="List kernels")
async def list_kernels(request: ApiRequest, sandbox_id: str) -> Page[KernelSpec]:
    """Every kernelspec that is installed in the sandbox."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    return Page(items=await code.list_kernels(sandbox), next_cursor=None)


@router.get(
    "/sandboxes/{sandbox_id}/notebooks",
    response=Page[NotebookKernel],
    summary="List the notebooks that have a kernel running",
)
async def list_notebooks(request: ApiRequest, sandbox_id: str) -> Page[NotebookKernel]:
    live = await code.list_live(await running_sandbox(request, sandbox_id, Role.EDITOR))
    return Page(items=live.notebooks, next_cursor=None)


@router.get(CONTEXTS, response=Page[CodeContext], summary="List contexts")
async def list_contexts(request: ApiRequest, sandbox_id: str) -> Page[CodeContext]:
    live = await code.list_live(await running_sandbox(request, sandbox_id, Role.EDITOR))
    return Page(items=live.contexts, next_cursor=None)


@router.post(CONTEXTS, response={201: CodeContext}, summary="Create a context")
@idempotent
async def create_context(
    request: ApiRequest, sandbox_id: str, body: NewContext
) -> Status[CodeContext]:
    """Needed only to choose a folder or variables. Answers once the kernel is ready."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    made = await code.create_context(sandbox, body.name, body.kernel, body.cwd, body.env or {})
    return Status(201, made)


@router.post(CONTEXTS + "/{name}/interrupt", response=CodeContext, summary="Interrupt a context")
async def interrupt_context(request: ApiRequest, sandbox_id: str, name: NameInPath) -> CodeContext:
    """Interrupts the code that is running, and keeps the state."""
    return await code.control_context(
        await running_sandbox(request, sandbox_id, Role.EDITOR), name, "interrupt"
    )


@router.post(CONTEXTS + "/{name}/restart", response=CodeContext, summary="Restart a context")
async def restart_context(request: ApiRequest, sandbox_id: str, name: NameInPath) -> CodeContext:
    """Its variables are lost, and it gets the sandbox's present environment."""
    return await code.control_context(
        await running_sandbox(request, sandbox_id, Role.EDITOR), name, "restart"
    )


@router.delete(CONTEXTS + "/{name}", response={204: None}, summary="Delete a context")
async def delete_context(request: ApiRequest, sandbox_id: str, name: NameInPath) -> Status[None]:
    await code.control_context(
        await running_sandbox(request, sandbox_id, Role.EDITOR), name, "delete"
    )
    return Status(204, None)
