"""What Run guesses, how it is configured, and the terminal that it runs in."""

import json

from tests.datapath.support import problem

NPM = {"scripts": {"test": "x", "predev": "x", "dev": "x"}, "dependencies": {"vite": "*"}}
PIP = "python3 -m pip install -qr requirements.txt && "
PROJECTS = [
    ({"package.json": json.dumps(NPM), "index.html": ""}, "npm install && npm run dev"),
    ({"package.json": json.dumps(NPM), "node_modules/x": ""}, "npm run dev"),
    ({"package.json": "[1"}, "npm start"),
    ({"manage.py": "", "requirements.txt": ""}, f"{PIP}python3 manage.py runserver 8000"),
    ({"app.py": "app = Flask(__name__)"}, "python3 -m flask --app app run --debug"),
    ({"app/main.py": "api = FastAPI()"}, "python3 -m uvicorn app.main:api --reload"),
    ({"app.py": "import streamlit"}, "python3 -m streamlit run app.py --server.headless true"),
    ({"main.py": "", ".venv/x": ""}, ".venv/bin/python main.py"),
    ({"test_a.py": ""}, "python3 -m pytest"),
    ({"Makefile": "all:\nrun: all\n"}, "make run"),
    ({"Cargo.toml": ""}, "cargo run"),
    ({"go.mod": ""}, "go run ."),
    ({"index.html": ""}, "python3 -m http.server 8000"),
    ({}, "python3 'my file.py'"),
]


def choices(box, **params):
    return box.api.get(f"/sandboxes/{box.id}/run", params=params).raise_for_status().json()


def test_the_project_of_the_file_in_front_is_guessed(box):
    for number, (files, command) in enumerate(PROJECTS):
        for name, text in files.items():
            box.put(f"p{number}/{name}", text)
        front = "README.md" if files else "my file.py"
        box.put(f"p{number}/{front}", "")
        first = choices(box, file=f"p{number}/{front}")["items"][0]
        assert (first["command"], first["cwd"]) == (command, f"/home/user/p{number}")


def test_a_configured_command_runs_in_one_terminal_and_a_broken_file_is_explained(box):
    route = f"/sandboxes/{box.id}/run"
    assert problem(box.api.post(route)) == (404, "nothing_to_run")
    box.put("sub/main.py", "")
    serve = {"name": "Serve", "command": "pwd; sleep 600", "cwd": "sub"}
    assert box.api.put(f"{route}/settings", json={"commands": [serve, serve]}).status_code == 422
    box.api.put(f"{route}/settings", json={"commands": [serve]}).raise_for_status()
    assert [each["name"] for each in choices(box)["items"]] == ["Serve", "main.py"]

    def running():
        listed = box.api.get(f"/sandboxes/{box.id}/terminals").json()["items"]
        return [(each["id"], each["run"], each["cwd"]) for each in listed]

    box.api.post(route).raise_for_status()
    second = box.api.post(route).json()["id"]
    box.view(second).until("/home/user/sub")
    assert running() == [(second, "Serve", "/home/user/sub")]
    box.api.delete(route).raise_for_status()
    assert running() == []

    for text, reason in (("{", "line 1"), ('{"commands": [{"name": "a"}]}', "commands.0.command")):
        box.put(".forkyard-run.json", text)
        assert reason in choices(box)["problem"]
        assert problem(box.api.post(route)) == (422, "broken_run_file")
