"""The table of language servers."""

import os
from collections.abc import Callable

from guest import paths
from guest.languages import programs

_LIBRARIES = ("/node_modules/", "/site-packages/", "/dist-packages/", "/.cache/", "/.cargo/")
_SYSTEM = ("/usr/lib/", "/usr/include/", "/usr/local/", "/usr/share/")


class Server:
    def __init__(
        self,
        command: str,
        install: str,
        languages: dict[str, str],
        markers: str,
        *,
        outermost: bool = False,
        executable: Callable[[str], str | None] = lambda program: program,
    ) -> None:
        """`languages` gives the suffixes of each language's id. `markers` mark a project's root."""
        self.program, *self.arguments = command.split()
        self.install = install
        self.languages = {end: name for name, ends in languages.items() for end in ends.split()}
        self.markers = markers.split()
        self._outermost = outermost
        self._executable = executable

    def command(self, root: str, search_path: str) -> list[str] | None:
        for program in programs.copies(self.program, root, search_path):
            if executable := self._executable(program):
                return [executable, *self.arguments]
        return None

    def root(self, path: str) -> str | None:
        """None for a library's file, which belongs to whichever project uses it."""
        if path.startswith(_SYSTEM) or any(part in path for part in _LIBRARIES):
            return None
        folder = os.path.dirname(path)
        if marked := programs.holding(folder, self.markers) or programs.holding(folder, [".git"]):
            return marked[-1 if self._outermost else 0]
        return paths.HOME if path.startswith(f"{paths.HOME}/") else folder


def _native_tsc(launcher: str) -> str | None:
    """TypeScript has a server from version 7. Its launcher would keep a Node.js running too."""
    package = os.path.dirname(os.path.dirname(os.path.realpath(launcher)))
    for scope in (f"{package}/node_modules/@typescript", f"{os.path.dirname(package)}/@typescript"):
        for name in programs.listing(scope):
            if name.startswith("typescript-linux-"):
                return f"{scope}/{name}/lib/tsc"
    return None


SERVERS = {
    "ty": Server(
        "ty server",
        "pip install ty",
        {"python": ".py .pyi"},
        "pyproject.toml ty.toml setup.py setup.cfg requirements.txt .venv venv/pyvenv.cfg",
    ),
    "typescript": Server(
        "tsc --lsp --stdio",
        "npm install --global typescript@7",
        {
            "typescript": ".ts .mts .cts",
            "typescriptreact": ".tsx",
            "javascript": ".js .mjs .cjs",
            "javascriptreact": ".jsx",
        },
        "package.json tsconfig.json jsconfig.json",
        outermost=True,
        executable=_native_tsc,
    ),
    "clangd": Server(
        "clangd --log=error",
        "sudo apt install clangd",
        {"c": ".c .h", "cpp": ".cc .cpp .cxx .hh .hpp"},
        "compile_commands.json compile_flags.txt .clangd",
    ),
    "gopls": Server(
        "gopls", "sudo apt install golang gopls", {"go": ".go"}, "go.work go.mod", outermost=True
    ),
    "rust-analyzer": Server(
        "rust-analyzer",
        "rustup component add rust-analyzer",
        {"rust": ".rs"},
        "Cargo.toml",
        outermost=True,
    ),
}
