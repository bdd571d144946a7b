"""Real things for made-up requests to refer to, so that they get past 404."""

import os
import secrets

from tests.classrooms.support import output_check
from tests.fuzz.steering import kinds_in
from tests.ssh.support import new_public_key
from tests.support import rest
from tests.support.server import eventually

TEMPLATE = os.environ.get("FUZZ_TEMPLATE", "base")
FILES = """
echo 'TODO: a' >notes.txt; echo 'a = 1' >main.py; mkdir -p folder
git config --global user.name T; git config --global user.email t@example.org
git config --global url.$HOME/origin.git.insteadOf https://fuzz.invalid/origin.git
git init -q app; cd app; echo 1 >a; git add a; git commit -qm base; git branch topic
git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git push -qu origin HEAD
git switch -q topic; echo 3 >a; git commit -qam other; git switch -q main
echo 2 >a; git commit -qam ours; cp -r . ../merging; git -C ../merging merge topic
echo 4 >a; touch new
"""
STATE = "cat notes.txt main.py app/.git/{HEAD,config}; ls -d folder/; git -C merging status -s"
# What goes with each thing.
PARTS = {
    "sandboxes": [
        *("checkpoints", "terminals", "contexts", "services", "previews", "shares", "share-links"),
        "assignments",
    ],
    "classrooms": ["members", "assignments"],
    "assignments": ["work"],
    "work": ["work-sandbox", "submissions", "comments"],
}
SETTINGS = ("state", "network", "idle", "expires_at", "folder")


class World:
    """Each `make_` method is named after the part of a path that comes before its id."""

    def __init__(self, server, account, api):
        self.server, self.account, self.api = server, account, api
        self._made = {}
        self._log_read = 0
        self._was_changed = False
        self._record = self._state = None

    def __getitem__(self, kind):
        if kind not in self._made:
            self._made[kind] = self.maker(kind)(self)
        return self._made[kind]

    @classmethod
    def maker(cls, kind):
        return getattr(cls, f"make_{kind.replace('-', '_')}", None)

    def forget(self, kind):
        self._made.pop(kind, None)
        for part in PARTS.get(kind, ()):
            self.forget(part)

    def has(self, kind, value):
        return self._made.get(kind) == value

    def take_note(self, case, status):
        """Of what a request has made or destroyed."""
        self._was_changed |= case.method != "GET"
        name, kind = [(None, None), *kinds_in(case.path).items()][-1]
        is_ours = kind and self.has(kind, case.path_parameters.get(name))
        is_deleted = status < 300 and case.method == "DELETE" and case.path.endswith("}")
        # A 404 is for a terminal after a restart, say.
        if is_ours and (is_deleted or (status == 404 and kind != "sandboxes")):
            self.forget(kind)
        if status in (201, 202) and case.path.endswith(("/sandboxes", "/fork", "/copies")):
            self.clear_up()
        if status < 300 and case.path.endswith("/keep"):
            self.forget("attempts")
        if status < 300 and case.method == "PATCH" and kind in ("classrooms", "assignments"):
            self.forget(kind)
        if status < 300 and case.path.endswith(("/classrooms", "/copy", "/{classroom_id}")):
            self._delete_other_classrooms()
        if status < 300 and kind == "assignments" and case.path.endswith(("/preview", "/sandbox")):
            self.forget(kind)

    def clear_up(self):
        """Deletes the sandboxes that the fuzzer made, and ours if it has spoilt that."""
        if not self._was_changed:
            return
        self._was_changed = False
        if "sandboxes" in self._made and not self._is_whole():
            self.forget("sandboxes")
        for kind in ("processes", "attempts", "deliveries", "trash"):
            self.forget(kind)
        for sandbox in self.api.get("/sandboxes").json()["items"]:
            if not any(self.has(kind, sandbox["id"]) for kind in ("sandboxes", "work-sandbox")):
                self.api.delete(f"/sandboxes/{sandbox['id']}")

    def _delete_other_classrooms(self):
        """Or a deep run would use up the quota."""
        for classroom in self.api.get("/classrooms").json()["items"]:
            if classroom["role"] == "teacher" and not self.has("classrooms", classroom["id"]):
                self.api.delete(f"/classrooms/{classroom['id']}")

    def _is_whole(self):
        record = self.api.get(self.box).json()
        if any(record.get(name) != self._record[name] for name in SETTINGS):
            return False
        return rest.execute(self.api, record, STATE)["stdout"] == self._state

    def new_log(self):
        log = self.server.log()
        unread, self._log_read = log[self._log_read :], len(log)
        return unread

    @property
    def box(self):
        return f"/sandboxes/{self['sandboxes']}"

    def _send(self, method, path, /, **body):
        response = self.api.request(method, path, json=body)
        assert response.is_success, f"{method} {path}: {response.text}"
        return response.json()

    def _post(self, path, /, **body):
        return self._send("POST", path, **body)

    def make_sandboxes(self):
        sandbox = rest.create(self.api, template=TEMPLATE, network={"egress": "none"})
        eventually(lambda: rest.read(self.api, sandbox)["state"] != "starting", 120)
        rest.sh(self.api, sandbox, FILES)
        self._record = rest.read(self.api, sandbox)
        self._state = rest.execute(self.api, sandbox, STATE)["stdout"]
        return sandbox["id"]

    def make_checkpoints(self):
        return self._post(f"{self.box}/checkpoints")["id"]

    def make_terminals(self):
        return self._post(f"{self.box}/terminals", cols=80, rows=24)["id"]

    def make_processes(self):
        size = {"cols": 80, "rows": 24}
        return self._post(f"{self.box}/processes", command="echo ready; cat", pty=size)["id"]

    def make_attempts(self):
        tried = self._post(f"{self.box}/attempts", command="true", keep="choose")
        return tried["items"][0]["sandbox_id"]

    def make_contexts(self):
        return self._post(f"{self.box}/code", code="1", context="real")["context"]

    def make_services(self):
        self._send("PUT", f"{self.box}/services/real", command="echo ready; sleep 600")
        return "real"

    def make_previews(self):
        return self._post(f"{self.box}/previews", port=8000)["port"]

    def make_trash(self):
        rest.sh(self.api, {"id": self["sandboxes"]}, "touch junk")
        return self._post(f"{self.box}/trash", path="junk")["id"]

    def make_users(self):
        """Another one, so that the fuzzer does not lock itself out."""
        return self.server.new_user().name

    def make_hosts(self):
        return self.api.get("/admin/hosts").json()["items"][0]["name"]

    def make_shares(self):
        self._send("PATCH", f"/users/{self['users']}", active=True)
        self._send("PUT", f"{self.box}/shares/{self['users']}", role="viewer")
        return self["users"]

    def make_share_links(self):
        return self._post(f"{self.box}/share-links", role="viewer")["id"]

    def make_link_tokens(self):
        with self.server.client(self.server.new_user()) as other:
            theirs = rest.create(other, network={"egress": "none"})
            link = other.post(f"/sandboxes/{theirs['id']}/share-links", json={"role": "viewer"})
        return link.json()["url"].rpartition("/")[2]

    def make_secrets(self):
        self._send("PUT", "/secrets/REAL", value="x")
        return "REAL"

    def make_keys(self):
        return self._post("/keys", name="spare")["id"]

    def make_ssh_keys(self):
        return self._post("/ssh-keys", public_key=new_public_key())["id"]

    def make_invitations(self):
        return self._post("/invitations")["id"]

    def make_webhooks(self):
        return self._post("/webhooks", url="https://hooks.invalid/real")["id"]

    def make_deliveries(self):
        return self._post(f"/webhooks/{self['webhooks']}/ping")["id"]

    def make_builds(self):
        name = f"real-{secrets.token_hex(4)}"
        return self._post("/builds", template=name, sandbox={"id": self["sandboxes"]})["id"]

    def make_templates(self):
        self.forget("builds")
        return self.api.get(f"/builds/{self['builds']}").json()["template_id"]

    def make_all_classrooms(self):
        return self["classrooms"]

    def make_all_templates(self):
        self.forget("templates")
        return self["templates"]

    def make_versions(self):
        name = self.api.get(f"/templates/{self['templates']}").json()["name"]
        return self._post("/builds", template=name, sandbox={"id": self["sandboxes"]})[
            "version_number"
        ]

    def make_embeds(self):
        return self._post("/embeds", sandbox=self["sandboxes"], max_forks=1)["id"]

    def make_forks(self):
        """Not the fuzzer's to end, since that takes a reader's token."""
        return self["sandboxes"]

    def make_classrooms(self):
        return self._post("/classrooms", name="Real", network={"egress": "none"})["id"]

    def make_codes(self):
        """Of somebody else's classroom."""
        with self.server.client(self.server.new_user()) as other:
            return other.post("/classrooms", json={"name": "Other"}).json()["settings"]["code"]

    def make_members(self):
        return self._post(f"/classrooms/{self['classrooms']}/members", name="Student")["id"]

    def make_assignments(self):
        made = self._post(
            f"/classrooms/{self['classrooms']}/assignments",
            title="Real",
            sandbox=self["sandboxes"],
            checks=[output_check("Runs", "", "")],
        )
        self._post(f"/assignments/{made['id']}/publish")
        return made["id"]

    def make_work(self):
        """A preview, because the fuzzer is then both its student and its teacher."""
        work = self._post(f"/assignments/{self['assignments']}/preview")["work"]
        self._made["work-sandbox"] = work["sandbox"]["id"]
        return work["id"]

    def make_submissions(self):
        return self._post(f"/work/{self['work']}/submissions")["submissions"][0]["id"]

    def make_comments(self):
        return self._post(f"/work/{self['work']}/comments", text="Real")["id"]
