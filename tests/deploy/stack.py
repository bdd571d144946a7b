"""compose.yaml without a Docker engine: each service in a runc container, as Compose parsed it.

Commands, health checks, users, capabilities, namespaces, volumes and secrets are the file's own.
The machine's programs stand in for the images, and one loopback device for the networks.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from bench.systems.s3 import SEAWEED
from forkyard import system_packages
from forkyard.config import config
from forkyard.privileges import SYSTEM_PATH
from tests.support import services
from tests.support.offline import only_loopback
from tests.support.server import CHECKOUT, eventually
from tests.templates.support import TOOLS
from workers.linux import mounts

COMPOSE = CHECKOUT / ".tools/deploy/bin/docker-compose"
HOST, PREVIEWS = "forkyard.test", "previews.test"
SERVICE_ID = int(re.search(r"useradd --uid (\d+)", (CHECKOUT / "Dockerfile").read_text())[1])
POSTGRES_ID = 999
# What the image's own entry point does with these variables.
POSTGRES_ENTRY = """
export PGDATA=/var/lib/postgresql/data
initdb -N -E UTF8 -A scram-sha-256 -U "$POSTGRES_USER" --pwfile "$POSTGRES_PASSWORD_FILE"
echo "CREATE DATABASE $POSTGRES_USER" | postgres --single -F postgres
exec "$@" -F -k /tmp
"""
# In the kernel's order.
CAPABILITIES = """CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP
LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE
SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME
SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP"""
USUAL_CAPABILITIES = "CHOWN DAC_OVERRIDE FOWNER KILL SETGID SETUID NET_BIND_SERVICE"


def checkout(folder):
    """As much of one as Compose needs."""
    (folder / "deploy").mkdir(parents=True)
    for name in ("compose.yaml", "deploy/Caddyfile", "deploy/configure"):
        shutil.copy(CHECKOUT / name, folder / name)
    return folder


def configure(project, *arguments):
    command = [project / "deploy/configure", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def parse(project, name="forkyard"):
    command = [COMPOSE, "--project-name", name, "config", "--format", "json"]
    env = {"HOME": str(project), "BACKUP_DIR": str(project / "backups")}
    return subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)


@contextmanager
def stack(project):
    with ExitStack() as undo:
        undo.enter_context(only_loopback())
        made = Stack(project)
        made.host_run.mkdir()
        mounts.mount("tmpfs", made.host_run, {"mode": "755"})
        undo.callback(mounts.remove, made.host_run)
        subprocess.run(["mount", "--make-shared", made.host_run], check=True)
        undo.callback(made.down)
        yield made


class Stack:
    def __init__(self, project):
        self.project, self.name = project, f"stack-{secrets.token_hex(4)}"
        parsed = parse(project, self.name)
        assert parsed.returncode == 0, parsed.stderr
        self.file = json.loads(parsed.stdout.replace("$$", "$"))
        self.services = self.file["services"]
        self.host_run = project / "run"
        self.running = []

    def up(self, *names):
        for name in names:
            if name not in self.running:
                for needed, how in self.services[name].get("depends_on", {}).items():
                    self.up(needed)
                    if how["condition"] == "service_healthy":
                        self.wait_until_healthy(needed)
                with self._log(name).open("a") as log:
                    command = self._runc("run", "--detach", "--bundle", self._bundle(name), name)
                    self.running.append(name)
                    status = subprocess.call(
                        command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                    )
                assert status == 0, self.log(name)

    def wait_until_healthy(self, name):
        def is_healthy():
            assert self.state(name)["status"] == "running", self.log(name)
            return self.health(name).returncode == 0

        eventually(is_healthy, timeout_s=240)

    def health(self, name):
        kind, *check = self.services[name]["healthcheck"]["test"]
        return self.exec(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *check)

    def exec(self, name, *command):
        return _run(self._runc("exec", name, *command))

    def run(self, name, *command):
        """`docker compose run --rm`."""
        return _run(self._runc("run", "--bundle", self._bundle(name, command), name))

    def stop(self, name, signal="TERM"):
        """As Docker does, it then ends whatever is left in the container's cgroup."""
        self.running.remove(name)
        try:
            _run(self._runc("kill", name, signal))
            eventually(lambda: self.state(name)["status"] == "stopped", timeout_s=60)
        finally:
            _run(self._runc("kill", "--all", name, "KILL"))
            _run(self._runc("delete", "--force", name))

    def down(self):
        with ExitStack() as steps:
            for name in self.running:
                if name != "worker":
                    steps.callback(self.stop, name, "KILL")
            if "worker" in self.running:
                self.stop("worker")
            if any(self.host_run.glob("*/pids")):
                result = self.run("worker", "forkyard", "shut-down")
                assert result.returncode == 0, result.stderr

    def state(self, name):
        return json.loads(_run(self._runc("state", name)).stdout or '{"status": "stopped"}')

    def log(self, name):
        return self._log(name).read_text()

    def volume(self, name):
        return config().cache_dir if name == "cache" else self.project / "volumes" / name

    def _log(self, name):
        return self.project / f"{name}.log"

    def _runc(self, *arguments):
        return ["runc", "--root", self.project / "runc", *arguments]

    def _bundle(self, name, command=None):
        service = self.services[name]
        bundle = self.project / "bundles" / f"{name}-{secrets.token_hex(4)}"
        command = list(command or [*(service.get("entrypoint") or []), *service["command"]])
        uid, gid = map(int, service.get("user", "0:0").split(":"))
        if name == "postgres":
            command, uid, gid = ["sh", "-ec", POSTGRES_ENTRY, "-", *command], *[POSTGRES_ID] * 2
        is_privileged = service.get("privileged", False)
        capabilities = _capabilities(service)
        path = [Path(sys.executable).parent, COMPOSE.parent, SEAWEED.parent, services._programs()]
        env = {"PATH": ":".join(map(str, [*path, "/tools", SYSTEM_PATH])), "HOME": "/tmp"}
        env |= {"PYTHONDONTWRITEBYTECODE": "1"} | service.get("environment", {})
        namespaces = ["mount", "ipc", "uts"]
        namespaces += [kind for kind in ("pid", "cgroup") if service.get(kind) != "host"]
        attached = [*_furnish(bundle / "root", self.services), *self._volumes(service, uid)]
        is_shared = any("rshared" in each["options"] for each in attached)
        spec = {
            "ociVersion": "1.0.2",
            "root": {"path": "root", "readonly": service.get("read_only", False)},
            "process": {
                "args": command,
                "cwd": "/",
                "env": [f"{key}={value}" for key, value in env.items()],
                "user": {"uid": uid, "gid": gid},
                "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
                "noNewPrivileges": "no-new-privileges:true" in service.get("security_opt", []),
            },
            "mounts": sorted(attached, key=lambda each: each["destination"].count("/")),
            "linux": {
                "namespaces": [{"type": kind} for kind in namespaces],
                "cgroupsPath": f"/{self.name}-{name}",
                "rootfsPropagation": "rshared" if is_shared else "rslave",
                "resources": {
                    "devices": [{"allow": is_privileged, "access": "rwm"}],
                    # Or all of its processes together would weigh as one of another test's.
                    "cpu": {"shares": 4096},
                },
            },
        }
        (bundle / "config.json").write_text(json.dumps(spec))
        return bundle

    def _volumes(self, service, uid):
        found = []
        if not any(each["target"] == "/dev" for each in service.get("volumes", [])):
            found += [_mount("tmpfs", "/dev", "mode=755"), _mount("tmpfs", "/dev/shm", "mode=1777")]
        for each in service.get("tmpfs", []):
            target, _, options = each.partition(":")
            found.append(_mount("tmpfs", target, "noexec", *(options or "mode=1777").split(",")))
        for each in service.get("volumes", []):
            source = self.volume(each["source"]) if each["type"] == "volume" else each["source"]
            source = self.host_run if source == "/run/forkyard" else Path(source)
            if not source.exists():
                source.mkdir(parents=True)
                # A new volume takes its owner from the image.
                os.chown(source, uid if uid == POSTGRES_ID else 0, 0)
            options = [each.get("bind", {}).get("propagation", "rprivate")]
            found.append(_bind(source, each["target"], *options, *["ro"] * ("read_only" in each)))
        for each in service.get("secrets", []):
            found.append(_bind(self.file["secrets"][each["source"]]["file"], each["target"], "ro"))
        return found


class ThroughProxy(httpx.HTTPTransport):
    """Stands in for DNS. The certificate is still checked against the name."""

    def handle_request(self, request):
        url, request.extensions["sni_hostname"] = request.url, request.url.host
        request.url = url.copy_with(host="127.0.0.1")
        try:
            return super().handle_request(request)
        finally:
            request.url = url


def _capabilities(service):
    if service.get("cap_drop") == ["ALL"]:
        return []
    held = int(re.search(r"CapBnd:\s+(\w+)", Path("/proc/self/status").read_text())[1], 16)
    wanted = (CAPABILITIES if service.get("privileged") else USUAL_CAPABILITIES).split()
    return [f"CAP_{name}" for name in wanted if held >> CAPABILITIES.split().index(name) & 1]


def _furnish(root, names):
    """Returns the mounts that make an image of this machine's programs."""
    for folder in ("etc", "tools", "tmp"):
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    ids = {"root": 0, "forkyard": SERVICE_ID, "postgres": POSTGRES_ID}
    (root / "etc/passwd").write_text("".join(f"{k}:x:{n}:{n}::/:\n" for k, n in ids.items()))
    (root / "etc/group").write_text("".join(f"{k}:x:{n}:\n" for k, n in ids.items()))
    (root / "etc/hosts").write_text(f"127.0.0.1 localhost {' '.join(names)}\n")
    (root / "tools/redis-server").symlink_to(system_packages.redis_program())
    # The Alpine images have BusyBox's.
    (root / "tools/wget").symlink_to(next(TOOLS.glob("**/bin/busybox")))
    shown = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
    shown += ["/etc/mke2fs.conf", "/etc/ssl/certs", sys.base_prefix, sys.prefix, CHECKOUT]
    binds = [_bind(path, path, "ro") for path in dict.fromkeys(shown) if os.path.exists(path)]
    return [_mount("proc", "/proc"), _mount("sysfs", "/sys"), *binds]


def _mount(kind, target, *options):
    return {"type": kind, "source": kind, "destination": str(target), "options": list(options)}


def _bind(source, target, *options):
    private = [] if {"rshared", "rslave", "rprivate"} & set(options) else ["rprivate"]
    return _mount("bind", target, "rbind", *options, *private) | {"source": str(source)}


def _run(command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
