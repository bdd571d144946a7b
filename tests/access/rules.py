"""Who may call each route, and a call that should work."""

from dataclasses import dataclass
from enum import Enum

Who = Enum("Who", "ANYONE USER OWNER ADMIN EDITOR VIEWER FORKER MEMBER")
# The roles in somebody else's sandbox that each rule lets in, weakest first.
ROLES = {
    Who.OWNER: [],
    Who.EDITOR: ["editor"],
    Who.VIEWER: ["viewer", "editor"],
    Who.FORKER: ["fork", "editor"],
    Who.MEMBER: ["fork", "viewer", "editor"],
}


@dataclass
class Rule:
    who: Who
    json: dict | None = None
    query: str = ""
    content: bytes | None = None
    refusal: int | None = None
    """What one who is let in gets, where the test's sandbox lacks something."""

    def filled_in(self, ids):
        body = self.json and {
            name: value.format(**ids) if isinstance(value, str) else value
            for name, value in self.json.items()
        }
        return Rule(self.who, body, self.query.format(**ids), self.content, self.refusal)


BOX = "/api/v1/sandboxes/{sandbox_id}"
TEMPLATE = "/api/v1/templates/{template_id}"
EMBED = "/api/v1/embeds/{embed_id}"
PROCESS = BOX + "/processes/{process_id}"
WEBHOOK = "/api/v1/webhooks/{webhook_id}"
UNUSED_WEBHOOK = {"url": "http://hook.invalid/", "events": ["none"]}
EMPTY_TAR = bytes(1024)
OWNER = Rule(Who.OWNER)
EDITOR, VIEWER, MEMBER = Rule(Who.EDITOR), Rule(Who.VIEWER), Rule(Who.MEMBER)
FILE = Rule(Who.EDITOR, query="?path=.bashrc")
VIEWED_FILE = Rule(Who.VIEWER, query="?path=empty.ipynb")
# Two repositories in the middle of a merge, of which the first is what git.invalid stands for.
REPOSITORIES = """
git config --global user.name T; git config --global user.email t@example.org
git config --global url./home/user/merging.insteadOf https://git.invalid/app
git init merging; cd merging; touch a; git add a; git commit -m base; git switch -c other
echo 1 >a; git commit -am 1; git switch main; echo 2 >a; git commit -am 2; git merge other
touch new; cp -r . ../aborted
"""
GIT_CALLS = {
    **{route: {} for route in ("fetch", "pull", "push", "stage", "unstage")},
    "commit": {"amend": True},
    "branches": {"name": "topic"},
    "switch": {"branch": "main"},
    "merge": {"branch": "topic"},
    "remotes": {"name": "second", "url": "https://git.invalid/app"},
    "discard": {"repo": "merging", "paths": ["new"]},
    "resolve": {"repo": "merging", "path": "a", "side": "theirs"},
    "continue": {"repo": "merging"},
    "abort": {"repo": "aborted"},
}
DESKTOP = Rule(Who.EDITOR, refusal=409)

# In the order that they are tried, so what destroys comes last.
RULES = {
    "PAGE /healthz": Rule(Who.ANYONE),
    "PAGE /metrics": Rule(Who.ANYONE, refusal=404),
    "PAGE /notebook-frame": Rule(Who.ANYONE),
    "PAGE /e/{embed_id}": Rule(Who.ANYONE),
    "PAGE /e/{embed_id}/notebook-frame": Rule(Who.ANYONE),
    "PAGE /e/{embed_id}/open": Rule(Who.ANYONE),
    "PAGE /e/{embed_id}/access": Rule(Who.ANYONE),
    "PAGE /embed.js": Rule(Who.ANYONE),
    "PAGE /embeds": Rule(Who.USER),
    "PAGE /badge.svg": Rule(Who.ANYONE),
    "PAGE /oembed": Rule(Who.ANYONE),
    "PAGE /login": Rule(Who.ANYONE),
    "PAGE /login/{token}": Rule(Who.ANYONE),
    "PAGE /oidc/login": Rule(Who.ANYONE),
    "PAGE /oidc/callback": Rule(Who.ANYONE),
    "PAGE /oidc/connect": Rule(Who.USER, refusal=404),
    "PAGE /logout": Rule(Who.ANYONE),
    "PAGE /signup": Rule(Who.ANYONE),
    "PAGE /join/{token}": Rule(Who.ANYONE),
    "PAGE /docs/api": Rule(Who.ANYONE),
    "PAGE /api/v1/openapi.json": Rule(Who.ANYONE),
    "PAGE /api/v1/": Rule(Who.ANYONE),
    "PAGE /": Rule(Who.USER),
    "PAGE /password": Rule(Who.USER),
    "PAGE /templates": Rule(Who.USER),
    "PAGE /share/{token}": Rule(Who.USER),
    "PAGE /keys": Rule(Who.USER),
    "PAGE /secrets": Rule(Who.USER),
    "PAGE /people": Rule(Who.ADMIN),
    "PAGE /admin": Rule(Who.ADMIN),
    "PAGE /s/{sandbox_id}": MEMBER,
    "PAGE /s/{sandbox_id}/preview/{port}": EDITOR,
    "SOCKET /ws/events": Rule(Who.USER),
    "SOCKET /ws/sandboxes/{sandbox_id}/document": VIEWED_FILE,
    "SOCKET /ws/sandboxes/{sandbox_id}/watch": VIEWER,
    "SOCKET /ws/sandboxes/{sandbox_id}/notebook": Rule(Who.VIEWER, query="?path=empty.ipynb"),
    "SOCKET /ws/sandboxes/{sandbox_id}/language/{server}": Rule(Who.EDITOR, query="?path=."),
    "SOCKET /ws/sandboxes/{sandbox_id}/desktop": Rule(Who.VIEWER, refusal=409),
    "SOCKET /ws/sandboxes/{sandbox_id}/desktop/cdp": DESKTOP,
    "SOCKET /ws/sandboxes/{sandbox_id}/terminals/{terminal_id}": Rule(
        Who.VIEWER, query="?cols=80&rows=24"
    ),
    "GET /api/v1/me": Rule(Who.USER),
    "GET /api/v1/runtimes": Rule(Who.USER),
    "GET /api/v1/all-classrooms": Rule(Who.ADMIN),
    "PATCH /api/v1/all-classrooms/{classroom_id}": Rule(Who.ADMIN, {"least_runtime": "container"}),
    "GET /api/v1/limits": Rule(Who.USER),
    "GET /api/v1/templates": Rule(Who.USER),
    "GET /api/v1/all-templates": Rule(Who.ADMIN),
    "PATCH /api/v1/all-templates/{template_id}": Rule(Who.ADMIN, {"shared": False}),
    "POST /api/v1/builds": Rule(Who.USER, {"template": "b", "commands": {"run": ["false"]}}),
    "PUT /api/v1/builds/archive": Rule(Who.USER, query="?template=d&wait=false", content=EMPTY_TAR),
    "GET /api/v1/builds/{build_id}": OWNER,
    "GET /api/v1/builds/{build_id}/log": OWNER,
    "POST /api/v1/builds/{build_id}/cancel": OWNER,
    f"GET {TEMPLATE}": OWNER,
    f"PATCH {TEMPLATE}": Rule(Who.OWNER, {"description": "mine"}),
    f"GET {TEMPLATE}/builds": OWNER,
    f"GET {TEMPLATE}/versions": OWNER,
    f"DELETE {TEMPLATE}/versions/{{number}}": OWNER,
    f"DELETE {TEMPLATE}": OWNER,
    "POST /api/v1/embeds": Rule(Who.USER, {"sandbox": "none"}, refusal=404),
    "GET /api/v1/embeds": Rule(Who.USER),
    f"GET {EMBED}": OWNER,
    f"PATCH {EMBED}": Rule(Who.OWNER, {"theme": "dark"}),
    f"GET {EMBED}/disk": OWNER,
    f"GET {EMBED}/usage": OWNER,
    f"POST {EMBED}/publish": Rule(Who.OWNER, {"draft": "{embed_id}"}, refusal=409),
    f"POST {EMBED}/forks": Rule(Who.ANYONE),
    f"DELETE {EMBED}/forks/{{sandbox_id}}": Rule(Who.USER, refusal=404),
    f"POST {EMBED}/copies": Rule(Who.USER),
    f"DELETE {EMBED}": OWNER,
    "GET /api/v1/keys": Rule(Who.USER),
    "POST /api/v1/keys": Rule(Who.USER, {"name": "another"}),
    "DELETE /api/v1/keys/{key_id}": OWNER,
    "GET /api/v1/events": Rule(Who.USER),
    "GET /api/v1/events/stream": Rule(Who.USER),
    "GET /api/v1/webhooks": Rule(Who.USER),
    "POST /api/v1/webhooks": Rule(Who.USER, UNUSED_WEBHOOK),
    f"POST {WEBHOOK}/ping": OWNER,
    f"GET {WEBHOOK}/deliveries": OWNER,
    f"POST {WEBHOOK}/deliveries/{{delivery_id}}/retry": OWNER,
    f"DELETE {WEBHOOK}": OWNER,
    "GET /api/v1/ssh": Rule(Who.USER),
    "GET /api/v1/ssh-keys": Rule(Who.USER),
    "POST /api/v1/ssh-keys": Rule(Who.USER, {"public_key": "{public_key}"}),
    "DELETE /api/v1/ssh-keys/{ssh_key_id}": OWNER,
    "GET /api/v1/secrets": Rule(Who.USER),
    "PUT /api/v1/secrets/{name}": Rule(Who.USER, {"value": "x"}),
    "DELETE /api/v1/secrets/{name}": OWNER,
    "GET /api/v1/users": Rule(Who.ADMIN),
    "PATCH /api/v1/users/{username}": Rule(Who.ADMIN, {"active": True}),
    "POST /api/v1/users/{username}/sign-in-link": Rule(Who.ADMIN),
    **{
        f"GET /api/v1/admin/{name}": Rule(Who.ADMIN)
        for name in ("users", "usage", "sandboxes", "hosts", "audit")
    },
    "PATCH /api/v1/admin/users/{username}": Rule(Who.ADMIN, {"admin": False}),
    "PUT /api/v1/admin/users/{username}/quotas": Rule(Who.ADMIN, {"sandboxes": 5}),
    "POST /api/v1/admin/hosts/{host_name}/drain": Rule(Who.ADMIN, refusal=409),
    "POST /api/v1/admin/hosts/{host_name}/reopen": Rule(Who.ADMIN),
    "DELETE /api/v1/admin/hosts/{host_name}": Rule(Who.ADMIN, refusal=409),
    "GET /api/v1/invitations": Rule(Who.ADMIN),
    "POST /api/v1/invitations": Rule(Who.ADMIN),
    "DELETE /api/v1/invitations/{invitation_id}": Rule(Who.ADMIN),
    "GET /api/v1/sandboxes": Rule(Who.USER),
    "POST /api/v1/sandboxes": Rule(Who.USER),
    f"GET {BOX}": MEMBER,
    f"PATCH {BOX}": Rule(Who.OWNER, {"name": "renamed"}),
    f"GET {BOX}/audit": EDITOR,
    f"GET {BOX}/classwork": MEMBER,
    f"POST {BOX}/exec": Rule(Who.EDITOR, {"command": "true"}),
    f"POST {BOX}/exec/stream": Rule(Who.EDITOR, {"command": "true"}),
    f"POST {BOX}/processes": Rule(Who.EDITOR, {"command": "true"}),
    f"GET {BOX}/processes": VIEWER,
    f"GET {PROCESS}": VIEWER,
    f"GET {PROCESS}/logs": VIEWER,
    f"GET {PROCESS}/logs/stream": VIEWER,
    f"POST {PROCESS}/input": Rule(Who.EDITOR, {"data": "a"}),
    f"POST {PROCESS}/resize": Rule(Who.EDITOR, {"cols": 80, "rows": 24}),
    f"POST {PROCESS}/signal": Rule(Who.EDITOR, {"signal": "CONT"}),
    f"DELETE {PROCESS}": EDITOR,
    f"POST {BOX}/attempts": Rule(Who.OWNER, {"command": "true"}),
    "POST /api/v1/attempts/keep": Rule(Who.USER, {"sandboxes": ["none"]}, refusal=409),
    f"GET {BOX}/kernels": EDITOR,
    f"GET {BOX}/language": Rule(Who.EDITOR, query="?path=a.py"),
    f"POST {BOX}/language/format": Rule(Who.EDITOR, {"path": "a.py", "text": "a"}),
    f"POST {BOX}/language/rename": Rule(Who.EDITOR, {"old_name": "a", "files": []}),
    f"GET {BOX}/notebooks": EDITOR,
    f"GET {BOX}/code/contexts": EDITOR,
    f"POST {BOX}/code/contexts": Rule(Who.EDITOR, {"name": "{name}"}),
    f"POST {BOX}/code": Rule(Who.EDITOR, {"code": "1", "context": "{name}"}),
    f"POST {BOX}/code/stream": Rule(Who.EDITOR, {"code": "1", "context": "{name}"}),
    f"POST {BOX}/code/contexts/{{name}}/interrupt": EDITOR,
    f"POST {BOX}/code/contexts/{{name}}/restart": EDITOR,
    f"DELETE {BOX}/code/contexts/{{name}}": EDITOR,
    f"GET {BOX}/files": VIEWED_FILE,
    f"GET {BOX}/files/stat": VIEWED_FILE,
    f"GET {BOX}/watch": VIEWER,
    f"GET {BOX}/tar": EDITOR,
    f"PUT {BOX}/tar": Rule(Who.EDITOR, content=EMPTY_TAR),
    f"POST {BOX}/files/edit": Rule(
        Who.EDITOR, {"path": "merging/a", "edits": [{"old_text": "1", "new_text": "one"}]}
    ),
    f"PUT {BOX}/files": FILE,
    f"DELETE {BOX}/files": FILE,
    f"POST {BOX}/files/move": Rule(Who.EDITOR, {"source": ".profile", "destination": "moved"}),
    f"GET {BOX}/dir": VIEWER,
    f"POST {BOX}/dir": Rule(Who.EDITOR, {"path": "folder"}),
    f"GET {BOX}/dir/names": VIEWER,
    f"GET {BOX}/glob": VIEWER,
    f"GET {BOX}/files/zip": VIEWER,
    f"POST {BOX}/search": Rule(Who.VIEWER, {"query": "a"}),
    f"POST {BOX}/replace": Rule(Who.EDITOR, {"query": "a", "replacement": "b", "files": []}),
    f"POST {BOX}/files/copy": Rule(Who.EDITOR, {"source": "moved", "destination": "copy"}),
    f"POST {BOX}/trash": Rule(Who.EDITOR, {"path": "copy"}),
    f"GET {BOX}/trash": EDITOR,
    f"POST {BOX}/trash/restore": Rule(Who.EDITOR, {"id": "{trash_id}"}),
    f"DELETE {BOX}/trash": EDITOR,
    f"GET {BOX}/git/repositories": EDITOR,
    f"POST {BOX}/git/init": Rule(Who.EDITOR, {"path": "started"}),
    f"POST {BOX}/git/clone": Rule(Who.EDITOR, {"url": "https://git.invalid/app"}),
    **{
        f"GET {BOX}/git/{route}": Rule(Who.EDITOR, query="?repo=app&path=a")
        for route in ("status", "diff", "file", "log", "log/files", "branches")
    },
    **{
        f"POST {BOX}/git/{route}": Rule(Who.EDITOR, {"repo": "app"} | fields)
        for route, fields in GIT_CALLS.items()
    },
    f"GET {BOX}/terminals": VIEWER,
    f"POST {BOX}/terminals": Rule(Who.EDITOR, {"cols": 80, "rows": 24}),
    f"GET {BOX}/memory": EDITOR,
    f"GET {BOX}/run": EDITOR,
    f"POST {BOX}/run": Rule(Who.EDITOR, {"file": "nothing.sh"}),
    f"DELETE {BOX}/run": EDITOR,
    f"PUT {BOX}/run/settings": Rule(Who.EDITOR, {"commands": []}),
    f"PATCH {BOX}/terminals/{{terminal_id}}": Rule(Who.EDITOR, {"name": "logs"}),
    f"POST {BOX}/terminals/{{terminal_id}}/input": Rule(Who.EDITOR, {"text": "a"}),
    f"GET {BOX}/terminals/{{terminal_id}}/output": VIEWER,
    f"POST {BOX}/terminals/{{terminal_id}}/resize": Rule(Who.EDITOR, {"cols": 80, "rows": 24}),
    f"DELETE {BOX}/terminals/{{terminal_id}}": EDITOR,
    f"GET {BOX}/desktop": VIEWER,
    f"GET {BOX}/desktop/screenshot": DESKTOP,
    f"GET {BOX}/desktop/cursor": DESKTOP,
    f"GET {BOX}/desktop/windows": DESKTOP,
    f"POST {BOX}/desktop/action": Rule(Who.EDITOR, {"type": "windows"}, refusal=409),
    f"POST {BOX}/desktop/actions": Rule(
        Who.EDITOR, {"actions": [{"type": "windows"}]}, refusal=409
    ),
    f"POST {BOX}/desktop/cdp": DESKTOP,
    f"GET {BOX}/network/contacts": OWNER,
    f"DELETE {BOX}/network/contacts": OWNER,
    f"POST {BOX}/network/allow": Rule(Who.OWNER, {"rule": "example.org"}),
    f"GET {BOX}/network/peers": OWNER,
    f"GET {BOX}/ports": EDITOR,
    f"POST {BOX}/previews": Rule(Who.OWNER, {"port": 8000}),
    f"GET {BOX}/previews": OWNER,
    f"DELETE {BOX}/previews/{{port}}": OWNER,
    f"PUT {BOX}/services/{{name}}": Rule(Who.EDITOR, {"command": "true"}),
    f"GET {BOX}/services": EDITOR,
    f"POST {BOX}/services/{{name}}/restart": EDITOR,
    f"GET {BOX}/services/{{name}}/log": EDITOR,
    f"DELETE {BOX}/services/{{name}}": EDITOR,
    f"POST {BOX}/publish-preview": OWNER,
    "GET /api/v1/shared": Rule(Who.USER),
    "POST /api/v1/shared": Rule(Who.USER, {"token": "{token}"}),
    f"GET {BOX}/shares": OWNER,
    f"PUT {BOX}/shares/{{username}}": Rule(Who.OWNER, {"role": "viewer"}),
    f"DELETE {BOX}/shares/{{username}}": OWNER,
    f"GET {BOX}/share-links": OWNER,
    f"POST {BOX}/share-links": Rule(Who.OWNER, {"role": "viewer"}),
    f"DELETE {BOX}/share-links/{{link_id}}": OWNER,
    f"GET {BOX}/usage": VIEWER,
    f"POST {BOX}/checkpoints": EDITOR,
    f"GET {BOX}/checkpoints": EDITOR,
    f"PATCH {BOX}/checkpoints/{{checkpoint_id}}": Rule(Who.OWNER, {"name": "renamed"}),
    f"GET {BOX}/changes": Rule(Who.OWNER, query="?since={checkpoint_id}"),
    f"GET {BOX}/diff": Rule(Who.OWNER, query="?since={checkpoint_id}&path=.npmrc"),
    f"POST {BOX}/files/restore": Rule(
        Who.OWNER, {"checkpoint": "{checkpoint_id}", "path": ".npmrc"}
    ),
    f"GET {BOX}/home": EDITOR,
    f"PUT {BOX}/home": Rule(Who.EDITOR, content=EMPTY_TAR),
    f"POST {BOX}/restore": Rule(Who.OWNER, {"checkpoint": "{checkpoint_id}"}),
    f"DELETE {BOX}/checkpoints/{{checkpoint_id}}": OWNER,
    f"POST {BOX}/fork": Rule(Who.FORKER),
    f"POST {BOX}/pause": OWNER,
    f"POST {BOX}/start": VIEWER,
    f"POST {BOX}/restart": EDITOR,
    f"POST {BOX}/stop": OWNER,
    f"POST {BOX}/archive": OWNER,
    "POST /api/v1/admin/sandboxes/{sandbox_id}/archive": Rule(Who.ADMIN),
    "POST /api/v1/admin/sandboxes/{sandbox_id}/stop": Rule(Who.ADMIN),
    f"DELETE {BOX}": OWNER,
    "DELETE /api/v1/admin/sandboxes/{sandbox_id}": Rule(Who.ADMIN, refusal=404),
}
READ_BY_ANY_KEY = {f"GET /api/v1/{name}" for name in ("me", "limits", "sandboxes")}
