"""What the usual kinds of project are run with. Nothing here touches a sandbox."""

import json
import posixpath
import re
from collections.abc import Iterator
from shlex import quote

from sandboxes.running.project import PYTHON_ENTRIES, Kind, Project, Runnable

_MARKERS = {
    *("package.json", "pyproject.toml", "requirements.txt", "manage.py"),
    *("Cargo.toml", "go.mod", "Makefile", ".git"),
}
_SERVING_SCRIPTS = ("dev", "start", "serve")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_MOST_SCRIPTS = 12
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_INTERPRETERS = {
    **dict.fromkeys((".js", ".mjs", ".cjs"), "node"),
    **dict.fromkeys((".ts", ".mts"), "npx --yes tsx"),
    ".sh": "bash",
    ".go": "go run",
    ".rb": "ruby",
    ".php": "php",
    ".pl": "perl",
    ".java": "java",
}
_PYTHON_TOOL = re.compile(r"(?:^|(?<=&& ))(\S*python3?) -m (pytest|flask|uvicorn|streamlit) ?")
_COMPILERS = {".c": "cc {} -lm", ".cc": "c++ {}", ".cpp": "c++ {}", ".rs": "rustc {}"}


def is_root(project: Project) -> bool:
    return not _MARKERS.isdisjoint(project.files | project.folders)


def for_project(project: Project) -> list[Runnable]:
    found = [*_python(project), *_node(project), *_compiled(project), *_make(project)]
    if "index.html" in project.files and not any(each.kind == "app" for each in found):
        found.append(project.runnable("app", "Static site", "python3 -m http.server 8000", 8000))
    return found


def for_file(project: Project, path: str) -> Runnable | None:
    """From the project's folder, which is where a program expects its data and its packages."""
    name, relative = posixpath.basename(path), posixpath.relpath(path, project.path)
    file = quote(f"./{relative}" if relative.startswith("-") else relative)
    extension = posixpath.splitext(name)[1]
    if _TEST_FILE.fullmatch(name):
        command = f"{_interpreter(project)} -m pytest {file}"
    elif extension == ".py":
        command = f"{_interpreter(project)} {file}"
    elif extension in _INTERPRETERS:
        command = f"{_INTERPRETERS[extension]} {file}"
    elif extension in _COMPILERS:
        command = f"{_COMPILERS[extension].format(file)} -o /tmp/program && /tmp/program"
    else:
        return None
    return project.runnable("file", name, command)


def stands_alone(project: Project, runnable: Runnable) -> bool:
    """Whether it is a plain script, such as main.py, that imports none of the project's files."""
    if runnable.kind != "app" or runnable.name not in PYTHON_ENTRIES:
        return False
    lines = (line for line in project.texts[runnable.name].splitlines() if "import" in line)
    own = {name.removesuffix(".py") for name in project.files if name.endswith(".py")}
    return (own | project.folders).isdisjoint(re.findall(r"\w+", " ".join(lines)))


def script(runnable: Runnable) -> str:
    """Its command, which installs the Python tool that was guessed if the project has not."""
    tool = None if runnable.kind == "configured" else _PYTHON_TOOL.search(runnable.command)
    if tool is None:
        return runnable.command
    python, module = tool.groups()
    packages = "fastapi uvicorn" if module == "uvicorn" else module
    is_there = quote(f"import importlib.util as u; raise SystemExit(not u.find_spec('{module}'))")
    install = f"{python} -m pip install -q --no-warn-script-location {packages}"
    ensure = f"{{ {python} -c {is_there} || {{ echo Installing {packages}; {install}; }}; }} && "
    return runnable.command[: tool.start()] + ensure + runnable.command[tool.start() :]


def _interpreter(project: Project) -> str:
    own = next((name for name in (".venv", "venv") if name in project.folders), None)
    return f"{own}/bin/python" if own else "python3"


def _python(project: Project) -> Iterator[Runnable]:
    python = _interpreter(project)
    has_needs = "requirements.txt" in project.files
    start = f"{python} -m pip install -qr requirements.txt && {python}" if has_needs else python
    if "manage.py" in project.files:
        yield project.runnable("app", "Django", f"{start} manage.py runserver 8000", 8000)
        yield project.runnable("test", "Django tests", f"{start} manage.py test")
        yield project.runnable("task", "Django migrations", f"{start} manage.py migrate")
    for entry in PYTHON_ENTRIES:
        if (text := project.texts.get(entry)) is None:
            continue
        module = entry.removesuffix(".py").replace("/", ".")
        if re.search(r"^[ \t]*+(import|from) streamlit\b", text, re.M):
            command = f"{start} -m streamlit run {entry} --server.headless true"
            yield project.runnable("app", "Streamlit", command, 8501)
        elif app := re.search(r"^(\w++)[ :\w]*+= *+(fastapi\.)?FastAPI\(", text, re.M):
            command = f"{start} -m uvicorn {module}:{app[1]} --reload"
            yield project.runnable("app", "FastAPI", command, 8000)
        elif re.search(r"\bFlask\(", text) and not re.search(r"\.run\(", text):
            command = f"{start} -m flask --app {module} run --debug"
            yield project.runnable("app", "Flask", command, 5000)
        else:
            yield project.runnable("app", entry, f"{start} {entry}")
    has_test_folder = not project.folders.isdisjoint({"tests", "test"})
    is_python = any(name.endswith(".py") for name in project.files) or has_needs
    if (
        any(_TEST_FILE.fullmatch(name) or name == "pytest.ini" for name in project.files)
        or "pytest" in project.texts.get("pyproject.toml", "")
        or (has_test_folder and (is_python or "pyproject.toml" in project.files))
    ):
        yield project.runnable("test", "pytest", f"{start} -m pytest")


def _node(project: Project) -> Iterator[Runnable]:
    if "package.json" not in project.texts:
        return
    try:
        package = json.loads(project.texts["package.json"])
        scripts = [name for name in package.get("scripts", {}) if isinstance(name, str)]
        has_needs = package.get("dependencies") or package.get("devDependencies")
    except (ValueError, AttributeError, TypeError, RecursionError):
        # npm says what is wrong with the file, and where.
        yield project.runnable("app", "npm start", "npm start")
        return
    tool = next((tool for lock, tool in _LOCK_FILES.items() if lock in project.files), "npm")
    run = tool if tool == "npm" else f"npx --yes {tool}"
    install = f"{run} install && " if has_needs and "node_modules" not in project.folders else ""
    serving = [name for name in _SERVING_SCRIPTS if name in scripts]
    hooks = {f"{when}{name}" for name in [*scripts, "install"] for when in ("pre", "post")}
    unlisted = {*serving, *hooks}
    others = [name for name in scripts if name not in unlisted and name.isprintable()]
    for name in [*serving, *others][:_MOST_SCRIPTS]:
        kind: Kind = "app" if name in serving else "test" if name == "test" else "task"
        yield project.runnable(
            kind, f"{tool} run {name}"[:100], f"{install}{run} run {quote(name)}"
        )
    main = next((name for name in ("server.js", "index.js") if name in project.files), None)
    if main and not serving:
        yield project.runnable("app", main, f"{install}node {main}")


def _compiled(project: Project) -> Iterator[Runnable]:
    if "Cargo.toml" in project.files:
        yield project.runnable("app", "cargo run", "cargo run")
        yield project.runnable("test", "cargo test", "cargo test")
    if "go.mod" in project.files:
        yield project.runnable("app", "go run", "go run .")
        yield project.runnable("test", "go test", "go test ./...")


def _make(project: Project) -> Iterator[Runnable]:
    if "Makefile" not in project.texts:
        return
    targets = re.findall(r"^([a-z]+) *:(?!=)", project.texts["Makefile"], re.M)
    for target in ("run", "dev", "serve", "start"):
        if target in targets:
            yield project.runnable("app", f"make {target}", f"make {target}")
    yield project.runnable("app", "make", "make")
    for target in ("test", "check"):
        if target in targets:
            yield project.runnable("test", f"make {target}", f"make {target}")
