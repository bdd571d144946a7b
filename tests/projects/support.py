from pathlib import Path

from tests.projects import git_server

ORIGIN = "http://127.0.0.1:7001"
URL = f"{ORIGIN}/app.git"
_SERVE = """
cat >/tmp/git_server.py; git init -q --bare /tmp/served/app.git
for port in 7001 7002; do python3 /tmp/git_server.py $port 7002 >/dev/null 2>&1 & done
for port in 7001 7002; do until curl -s --noproxy '*' 127.0.0.1:$port; do sleep 0.05; done; done
"""


def serve_git(api, sandbox_id):
    """Serves an empty repository at URL, inside the sandbox."""
    body = {"command": _SERVE, "stdin": Path(git_server.__file__).read_text(), "timeout_s": 30}
    assert api.post(f"/sandboxes/{sandbox_id}/exec", json=body).json()["exit_code"] == 0


def colleague_pushes(name, text):
    """A command that adds somebody else's commit to the served repository."""
    return (
        f"cd $(mktemp -d); git clone -q /tmp/served/app.git .; echo {text} >{name}; git add .; "
        f"git -c user.name=Colleague -c user.email=c@example.org commit -qm {text}; git push -q"
    )


def give_secrets(api, sandbox_id, **values):
    for name, value in values.items():
        api.put(f"/secrets/{name}", json={"value": value}).raise_for_status()
    api.patch(f"/sandboxes/{sandbox_id}", json={"secrets": list(values)}).raise_for_status()
