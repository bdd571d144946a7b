"""Code contexts: kernels that have a name rather than a notebook."""

import os

from guest import paths
from guest.notebooks import notebook, specs
from guest.notebooks.kernel import Kernel
from guest.protocol import Message, Stream, StreamError

MAX_CONTEXTS = 64


class Context:
    def __init__(
        self, name: str, spec: specs.Spec, cwd: str | None, own_env: dict[str, str], as_root: bool
    ) -> None:
        self.name = name
        self.spec = spec
        self.cwd = cwd
        self.env: dict[str, str] = {}
        """The sandbox's, as of the last call. They take effect when a kernel starts."""
        self.kernel = Kernel(lambda: (spec, cwd, self.env | own_env), as_root=as_root)

    def describe(self) -> Message:
        return {
            "name": self.name,
            "kernel": self.spec.name,
            "language": self.spec.language,
            "cwd": paths.spell(os.path.normpath(paths.resolve(self.cwd or ""))),
            "state": self.kernel.state,
            "problem": self.kernel.problem,
        }


_contexts: dict[str, Context] = {}


def for_run(name: str | None, kernel: str | None, env: dict[str, str], as_root: bool) -> Context:
    """Made if need be. With no name, each kernel has a context named after it."""
    # The usual call then need not look for kernelspecs.
    if name is None and kernel is None and specs.DEFAULT in _contexts:
        name = specs.DEFAULT
    if name not in _contexts or kernel:
        spec = specs.find(env, kernel)
        name = name or spec.name
        if name not in _contexts:
            _add(Context(name, spec, None, {}, as_root))
        if (actual := _contexts[name].spec.name) != spec.name:
            detail = f"The context {name!r} runs {actual}, not {spec.name}. Use another name."
            raise StreamError("context_exists", detail)
    _contexts[name].env = env
    return _contexts[name]


def _add(context: Context) -> None:
    if context.name in _contexts:
        raise StreamError("context_exists", f"There is already a context named {context.name!r}.")
    if len(_contexts) >= MAX_CONTEXTS:
        detail = f"A sandbox may have {MAX_CONTEXTS} contexts. Delete one first."
        raise StreamError("too_many_contexts", detail)
    _contexts[context.name] = context


async def create(
    stream: Stream,
    name: str,
    kernel: str | None,
    cwd: str | None,
    env: dict[str, str],
    own_env: dict[str, str],
    as_root: bool,
) -> Message:
    if cwd is not None and not os.path.isdir(paths.resolve(cwd)):  # noqa: ASYNC240
        raise StreamError("invalid_cwd", f"Cannot start in {cwd[:200]}: it is not a folder.")
    context = Context(name, specs.find(env | own_env, kernel), cwd, own_env, as_root)
    _add(context)
    context.env = env
    try:
        await _start(context.kernel)
    except StreamError:
        if _contexts.get(name) is context:
            del _contexts[name]
        raise
    return context.describe()


async def _start(kernel: Kernel) -> None:
    kernel.start()
    await kernel.started()
    if kernel.problem:
        raise StreamError("cannot_start", kernel.problem)


async def list_all(stream: Stream) -> Message:
    notebooks = [
        {"path": paths.spell(each.file.path), "kernel": spec.name, "state": each.kernel.state}
        for each in notebook.all_open()
        if (spec := each.kernel.spec) and each.kernel.state not in ("off", "dead")
    ]
    contexts = [context.describe() for context in _contexts.values()]
    return {"contexts": contexts, "notebooks": notebooks[:MAX_CONTEXTS]}


async def control(stream: Stream, name: str, action: str, env: dict[str, str]) -> Message:
    if not (context := _contexts.get(name)):
        detail = f"There is no context named {name!r}. Contexts end when the sandbox stops."
        raise StreamError("context_not_found", detail)
    context.env = env
    if action == "interrupt":
        context.kernel.interrupt()
    else:
        context.kernel.stop()
    if action == "restart":
        await _start(context.kernel)
    elif action == "delete":
        del _contexts[name]
    return context.describe()
