"""A strict stand-in for the part of Firecracker 1.16's API that has to do with microVMs like ours.

It runs no guest. It is stricter than Firecracker in one way: it knows no deprecated field.
"""

import json
import os
import re
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

NEW, RUNNING, PAUSED, ENDED = "new", "running", "paused", "ended"


class Fault(Exception):
    pass


# A rule is a type, the allowed values, or an object's rules. Required fields end in "!".
MACHINE = {
    "vcpu_count!": range(1, 33),
    "mem_size_mib!": range(1, 2**40),
    "smt": bool,
    "track_dirty_pages": bool,
    "huge_pages": ("None", "2M"),
}
BOOT_SOURCE = {"kernel_image_path!": str, "initrd_path": str, "boot_args": str}
DRIVE = {
    "drive_id!": str,
    "path_on_host!": str,
    "is_root_device!": bool,
    "is_read_only!": bool,
    "cache_type": ("Unsafe", "Writeback"),
    "io_engine": ("Sync", "Async"),
}
VSOCK = {"guest_cid!": range(3, 2**32), "uds_path!": str}
CREATE = {"snapshot_path!": str, "mem_file_path!": str, "snapshot_type": ("Full", "Diff")}
LOAD = {
    "snapshot_path!": str,
    "mem_backend!": {"backend_type!": ("File", "Uffd"), "backend_path!": str},
    "track_dirty_pages": bool,
    "resume_vm": bool,
    "clock_realtime": bool,
    "vsock_override": {"uds_path!": str},
}
# The method that acts, the rules of the body, and the states in which it is allowed.
ROUTES = {
    "PUT /machine-config": ("set_machine", MACHINE, {NEW}),
    "PUT /boot-source": ("set_boot_source", BOOT_SOURCE, {NEW}),
    r"PUT /drives/(\w+)": ("add_drive", DRIVE, {NEW}),
    "PUT /vsock": ("set_vsock", VSOCK, {NEW}),
    "PUT /actions": ("start", {"action_type!": ("InstanceStart",)}, {NEW}),
    "PATCH /vm": ("set_state", {"state!": ("Paused", "Resumed")}, {RUNNING, PAUSED}),
    "PUT /snapshot/create": ("create", CREATE, {PAUSED}),
    "PUT /snapshot/load": ("load", LOAD, {NEW}),
}


def check(value, rule, name="the body"):
    if isinstance(rule, dict):
        check(value, dict, name)
        rules = {field.rstrip("!"): each for field, each in rule.items()}
        required = {field[:-1] for field in rule if field.endswith("!")}
        if odd := (value.keys() - rules.keys()) | (required - value.keys()):
            raise Fault(f"unknown or missing in {name}: {', '.join(sorted(odd))}")
        for field in value:
            check(value[field], rules[field], field)
    elif isinstance(rule, type):
        if type(value) is not rule:
            raise Fault(f"{name} must be a {rule.__name__}")
    elif type(value) is not type(rule[0]) or value not in rule:
        raise Fault(f"{name} cannot be {value!r}")


class StandIn:
    """One process, whose jail is `root`. `config` is what it has been told, or has loaded."""

    def __init__(self, root: Path, socket_path: str):
        self.root, self.state, self.config = root, NEW, {}
        self.canned = None  # Bytes to send in place of every answer.
        self.snapshot_type = None
        folder = os.open(root, os.O_PATH)  # A socket's path has room for only 107 bytes.
        self._server = socketserver.UnixStreamServer(f"/dev/fd/{folder}{socket_path}", Handler)
        os.close(folder)
        self._server.stand_in = self
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def take(self, request, body):
        for pattern, (action, rules, states) in ROUTES.items():
            if found := re.fullmatch(pattern, request):
                check(body, rules)
                if self.state not in states:
                    raise Fault(f"not while the microVM is {self.state}")
                return getattr(self, action)(body, *found.groups())
        raise Fault("no such route")

    def file(self, path):
        return self.root / path.lstrip("/")

    def require(self, *paths):
        for path in paths:
            if not self.file(path).is_file():
                raise Fault(f'"{path}" is not in the jail')

    def set_machine(self, body):
        if body.get("smt") and body["vcpu_count"] not in (1, *range(2, 33, 2)):
            raise Fault("with SMT, the CPUs must be one or even")
        self.config["machine"] = body

    def set_boot_source(self, body):
        self.require(*(path for field, path in body.items() if field.endswith("_path")))
        if len(body.get("boot_args", "")) >= 2048:
            raise Fault("the kernel's arguments are too long")
        self.config["boot_source"] = body

    def add_drive(self, body, name):
        if body["drive_id"] != name:
            raise Fault("the path and the body name different drives")
        self.require(body["path_on_host"])
        self.config.setdefault("drives", {})[name] = body

    def set_vsock(self, body):
        self.config["vsock"] = body

    def start(self, body):
        if "boot_source" not in self.config:
            raise Fault("there is no kernel")
        self.state = RUNNING

    def set_state(self, body):
        self.state = PAUSED if body["state"] == "Paused" else RUNNING

    def create(self, body):
        self.snapshot_type = body.get("snapshot_type", "Full")
        self.file(body["snapshot_path"]).write_text(json.dumps(self.config))
        with self.file(body["mem_file_path"]).open("ab") as memory:
            memory.truncate(self.config["machine"]["mem_size_mib"] * 2**20)

    def load(self, body):
        if self.config:
            raise Fault("only a fresh process can load a snapshot")
        self.state = ENDED  # Unless all goes well.
        self.require(body["snapshot_path"], body["mem_backend"]["backend_path"])
        config = json.loads(self.file(body["snapshot_path"]).read_text())
        self.require(*(drive["path_on_host"] for drive in config["drives"].values()))
        # A snapshot does not hold this.
        config["machine"]["track_dirty_pages"] = body.get("track_dirty_pages", False)
        self.config, self.state = config, RUNNING if body.get("resume_vm") else PAUSED


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        stand_in = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if stand_in.state == ENDED:
            return
        self.wfile.write(stand_in.canned or self.answer(stand_in, body))

    do_PATCH = do_PUT  # noqa: N815

    def answer(self, stand_in, body):
        try:
            stand_in.take(f"{self.command} {self.path}", body)
        except Fault as fault:
            text = json.dumps({"fault_message": str(fault)})
            return f"HTTP/1.1 400 \r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
        return b"HTTP/1.1 204 \r\n\r\n"
