"""Choosing a file's formatter. Each reads standard input, and finds its own configuration."""

import os

from guest import paths
from guest.languages import programs
from guest.pipes import read_small_file
from guest.protocol import StreamError

_SCRIPTS = ".js .mjs .cjs .jsx .ts .mts .cts .tsx .json .jsonc .css"
# The suffixes, the command, and how to install it. The first that fits is used.
_FORMATTERS = (
    (".py .pyi", "black --quiet --stdin-filename {} -", "pip install black"),
    (".py .pyi", "ruff format --no-cache --force-exclude --stdin-filename {}", "pip install ruff"),
    (_SCRIPTS, "biome format --stdin-file-path {}", "npm install"),
    (
        f"{_SCRIPTS} .scss .less .html .vue .md .yaml .yml",
        "prettier --stdin-filepath {}",
        "npm install --global prettier",
    ),
    (
        ".c .h .cc .cpp .cxx .hh .hpp",
        "clang-format --assume-filename {}",
        "sudo apt install clang-format",
    ),
    (".go", "gofmt", "sudo apt install golang"),
    (".rs", "rustfmt --edition 2021", "rustup component add rustfmt"),
)


def choose(path: str, search_path: str) -> tuple[list[str], str]:
    """The command, and the folder to run it in: files such as .prettierignore are found there."""
    folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
    for suffixes, command, install in _FORMATTERS:
        name, *arguments = command.split()
        if suffix not in suffixes.split() or not _is_wanted(name, folder):
            continue
        if not (program := next(programs.copies(name, folder, search_path), None)):
            raise StreamError("no_formatter", f"{name} is not installed. Run: {install}")
        roots = programs.holding(folder, (".prettierignore", "package.json", "pyproject.toml"))
        return [program, *(part.format(path) for part in arguments)], (roots or [folder])[0]
    name = paths.spell(os.path.basename(path))
    raise StreamError("no_formatter", f"There is no formatter for files such as {name}.")


def _is_wanted(name: str, folder: str) -> bool:
    """Black and Biome are only for projects that configure them."""
    if name == "biome":
        return bool(programs.holding(folder, ("biome.json", "biome.jsonc")))
    if name == "black":
        projects = programs.holding(folder, ["pyproject.toml"])
        return bool(projects) and "[tool.black]" in read_small_file(f"{projects[0]}/pyproject.toml")
    return True
