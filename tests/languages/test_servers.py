"""The servers of base, through their socket."""

import json

from tests.languages.support import HOME, Editor, find, write
from tests.support.server import eventually

SITE = "lib/python3.13/site-packages"


def running(box, name):
    return box.sh(f"ps -o user= -C {name}; true").split()


def test_python_follows_the_shell_and_sees_what_pip_installed(box):
    source = "import shapes, mine, yaml\nshapes.area(mine.SIZE)\n"
    write(box, "py", {"pyproject.toml": "", "app/main.py": source})
    editor = Editor(box, "py/app/main.py")
    assert len(editor.problems()) == 3

    box.sh("echo 'def area(r: float): ...' > py/shapes.py")
    eventually(lambda: len(editor.problems()) == 2)

    write(box, f".local/{SITE}", {"mine.py": "SIZE = 'big'"})
    assert editor.wait_for_exit()["packages_changed"]
    editor = Editor(box, "py/app/main.py")
    missing, mistyped = sorted(editor.problems(), reverse=True)
    assert "`yaml`" in missing
    assert "Expected `float`" in mistyped

    # A project's environment takes the place of the user's packages.
    box.sh(f"cd py; python -m venv --without-pip .venv; touch .venv/{SITE}/yaml.py")
    assert editor.wait_for_exit()["packages_changed"]
    (missing,) = Editor(box, "py/app/main.py").problems()
    assert "`mine`" in missing


def test_typescript_sees_node_modules_and_carries_large_messages(box):
    names = "".join(f"export const name{number} = {number};\n" for number in range(12_000))
    source = f'import {{ pad }} from "pad";\npad(1);\n{names}nam'
    files = {"package.json": "{}", "tsconfig.json": "{}", "src/main.ts": source}
    write(box, "ts", files | {"node_modules/pad/index.d.ts": "export function pad(s: string): 1;"})
    editor = Editor(box, "ts/src/main.ts")

    assert "not assignable to parameter of type 'string'" in editor.problems()[0]
    (definition,) = editor.at("definition", 1, 1)
    assert definition["uri"] == f"file://{HOME}/ts/node_modules/pad/index.d.ts"
    offered = editor.at("completion", 12_002, 3)
    assert min(len(source), len(json.dumps(offered))) > 256 * 1024

    # Asked at once, before the next look at the disk is due.
    box.put("ts/src/new.ts", 'import { name0 } from "./main";')
    edit = editor.at("rename", 2, 14, newName="first")
    assert f"file://{HOME}/ts/src/new.ts" in edit["changes"]


def test_a_server_runs_as_the_user_and_ends_with_its_socket_even_if_stuck(box):
    write(box, "life", {"a.py": "", "setup.py": ""})
    eventually(lambda: not running(box, "ty"))
    editor = Editor(box, "life/a.py")
    assert running(box, "ty") == ["user"]

    box.sh("kill -STOP $(pidof ty)")
    editor.socket.close()
    eventually(lambda: not running(box, "ty"))


def test_a_projects_own_server_is_preferred_and_its_failure_is_told(box):
    write(box, "own", {"a.py": "", ".venv/bin/ty": "#!/bin/sh\necho 'bad ty.toml' >&2; exit 3"})
    box.sh("chmod +x own/.venv/bin/ty")
    socket = box.socket("/language/ty?path=own")
    _, ended = map(json.loads, socket)
    assert (ended["exit_code"], ended["log"]) == (3, "bad ty.toml\n")
    assert not ended["packages_changed"]


def test_roots_and_missing_servers(box):
    write(box, "mono", {"package.json": "{}", "web/package.json": "{}", "api/setup.cfg": ""})
    paths = ("mono/web/a.tsx", "mono/api/x/a.py", "loose/a.py", "mono/node_modules/a/a.js")
    roots = [find(box, path)["root"] for path in paths]
    assert roots == [f"{HOME}/mono", f"{HOME}/mono/api", HOME, None]
    assert find(box, "notes.txt") is None
    assert not find(box, "a.c")["installed"]

    for name, advice in (("clangd", "sudo apt install clangd"), ("bash", "The servers are ty")):
        refusal = json.loads(box.socket(f"/language/{name}?path=.").recv(30))
        assert refusal["code"] == "no_language_server"
        assert advice in refusal["detail"]


def test_the_build_leaves_nothing_of_the_host(box):
    assert (
        box.sh("ls -A /tmp | grep -e crt -e npm; sudo ls -A /root | grep -e npm -e cache; true")
        == ""
    )
