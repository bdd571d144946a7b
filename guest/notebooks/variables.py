"""Code that sets environment variables in a running kernel, and code that puts them back."""

import json
import shlex

from guest.protocol import StreamError

_PYTHON_SET = """\
import os, sys
sys._forkyard_env = {{name: os.environ.get(name) for name in {env!r}}}
os.environ.update({env!r})
"""
_PYTHON_RESTORE = """\
import os, sys
for name, value in vars(sys).pop("_forkyard_env").items():
    os.environ.pop(name, None) if value is None else os.environ.update({name: value})
"""
_JS_SET = """\
globalThis._forkyardEnv = Object.keys({env}).map((name) => [name, process.env[name]]);
Object.assign(process.env, {env});
"""
_JS_RESTORE = """\
for (const [name, value] of globalThis._forkyardEnv) {
  if (value === undefined) delete process.env[name]; else process.env[name] = value;
}
"""


def for_one_run(language: str, env: dict[str, str]) -> tuple[str, str]:
    """The names must be identifiers."""
    if language == "python":
        return f"exec({_PYTHON_SET.format(env=env)!r}, {{}})", f"exec({_PYTHON_RESTORE!r}, {{}})"
    if language in ("javascript", "typescript"):
        return _JS_SET.format(env=json.dumps(env)), _JS_RESTORE
    if language == "bash":
        names, pairs = shlex.join(env), shlex.join(map("=".join, env.items()))
        return (
            f"_forkyard_env=$(declare -p {names} 2>/dev/null); export {pairs}",
            f'unset {names}; eval "$_forkyard_env"; unset _forkyard_env',
        )
    detail = f"Variables cannot be set for one run in {language[:40]}. Set them on the sandbox."
    raise StreamError("bad_message", detail)
