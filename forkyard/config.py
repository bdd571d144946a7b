"""The server's settings, read from FORKYARD_* variables, and the paths that follow from them.

Every process imports this, including those that never load Django.
"""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import urlsplit

from forkyard.variables import SetupError as SetupError
from forkyard.variables import (
    read_address_rules,
    read_choice,
    read_domain,
    read_gateway_url,
    read_host_and_port,
    read_number,
    read_origin,
    read_path,
    read_seconds,
    read_text,
    read_token,
    read_url,
)
from sandboxes.network import rules

DEFAULT_PORT = 8000
# From the HTTP port to the SSH port: 8000 gives 22222. It is far from any other server's own.
SSH_PORT_OFFSET = 14_222
RUN_ROOT = Path("/run/forkyard")
PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the folder inside this package; a checkout has it at the top.
TEMPLATES_DIR = (
    PACKAGE_DIR / "templates"
    if (PACKAGE_DIR / "templates").is_dir()
    else PACKAGE_DIR.parent / "templates"
)
MIB = 1024 * 1024
MICROVMS = ("firecracker", "qemu")
RUNTIMES = ("container", "gvisor", *MICROVMS)


@dataclass(frozen=True)
class Config:
    data_dir: Path
    cache_dir: Path
    bind: str
    port: int
    public_url: str | None
    ssh_enabled: bool
    ssh_bind: str
    own_ssh_port: int | None
    ssh_address: tuple[str, int] | None
    database_url: str | None
    external_redis_url: str | None
    service_user: str
    host_name: str
    own_gateway_url: str | None
    gateway_bind: str | None
    host_timeout_s: int
    backup_every_s: int | None
    oci_runtime: str
    default_runtime: str
    embed_runtime: str
    classroom_runtime: str
    runsc: str
    firecracker: Path | None
    jailer: Path | None
    microvm_timeout_s: int
    debian_mirror: str
    open_signup: bool
    only_admins_teach: bool
    trusted_proxies: int
    log_level: str
    log_format: str
    metrics_token: str | None
    max_sandboxes_per_user: int
    requests_per_minute: int
    max_cpus: int
    max_memory_mb: int
    max_disk_mb: int
    max_processes: int
    pool_size_mb: int | None
    pool_reserve_mb: int
    max_memory_mb_per_user: int | None
    max_disk_mb_per_user: int | None
    max_running: int
    warm_sandboxes: int
    pause_after_s: int | None
    stop_after_s: int | None
    archive_after_s: int | None
    checkpoint_every_s: int | None
    archive_url: str | None
    own_preview_domain: str | None
    egress_allow_private: tuple[str, ...]
    max_connections: int
    max_templates_per_user: int
    max_template_versions: int
    max_template_mb: int
    max_builds: int
    build_timeout_s: int
    max_embed_forks: int
    max_embed_forks_per_address: int
    max_embed_memory_mb: int
    embed_memory_mb: int
    embed_lifetime_s: int
    embed_idle_s: int

    @property
    def url(self) -> str:
        return self.public_url or f"http://localhost:{self.port}"

    @property
    def ssh_port(self) -> int:
        return self.own_ssh_port or 1024 + (self.port + SSH_PORT_OFFSET - 1024) % (65_536 - 1024)

    @property
    def runtimes_asked_for(self) -> dict[str, str]:
        """Each with a setting that names it."""
        return {
            self.classroom_runtime: "FORKYARD_CLASSROOM_RUNTIME",
            self.embed_runtime: "FORKYARD_EMBED_RUNTIME",
            self.default_runtime: "FORKYARD_DEFAULT_RUNTIME",
        }

    @cached_property
    def preview_domain(self) -> str | None:
        """With the port, if browsers need one. An address has no names below it."""
        app = urlsplit(self.url)
        domain = self.own_preview_domain or app.hostname or ""
        if address := rules.as_address(domain):
            if not address.is_loopback:
                return None
            domain = "localhost"
        return domain if ":" in domain or not app.port else f"{domain}:{app.port}"

    @cached_property
    def instance(self) -> str:
        """Tells this server's mounts, sockets and cgroups from another's on the same machine."""
        return hashlib.sha256(os.fsencode(self.data_dir)).hexdigest()[:8]

    @property
    def app_dir(self) -> Path:
        """The one part of the data folder that the unprivileged processes may use."""
        return self.data_dir / "app"

    @property
    def sqlite_path(self) -> Path:
        return self.app_dir / "forkyard.sqlite3"

    @property
    def uploads_dir(self) -> Path:
        """Image archives that wait for their builds."""
        return self.app_dir / "uploads"

    @property
    def secret_key_path(self) -> Path:
        return self.app_dir / "secret.key"

    @property
    def is_secret_key_given(self) -> bool:
        return bool(read_text("SECRET_KEY"))

    @property
    def own_ssh_host_key(self) -> str | None:
        return read_text("SSH_HOST_KEY")

    @property
    def has_secret_key(self) -> bool:
        return self.is_secret_key_given or os.access(self.secret_key_path, os.R_OK)

    @cached_property
    def secret_key(self) -> str:
        if given := read_text("SECRET_KEY"):
            if len(given) < 32:
                raise SetupError("FORKYARD_SECRET_KEY must have at least 32 characters.")
            return given
        try:
            key = self.secret_key_path.read_text().strip()
        except OSError as error:
            raise SetupError(f"Cannot read {self.secret_key_path}: {error.strerror}.") from error
        if not key:
            raise SetupError(f"{self.secret_key_path} is empty. Delete it to get a new key.")
        return key

    @property
    def run_dir(self) -> Path:
        return RUN_ROOT / self.instance

    @property
    def sockets_dir(self) -> Path:
        """Where the unprivileged processes listen."""
        return self.run_dir / "sockets"

    @property
    def gateway_socket(self) -> Path:
        return self.sockets_dir / "gateway.sock"

    @property
    def gateway_url(self) -> str:
        """Where web processes reach this host."""
        return self.own_gateway_url or f"unix://{self.gateway_socket}"

    @property
    def documents_socket(self) -> Path:
        return self.sockets_dir / "documents.sock"

    @property
    def redis_socket(self) -> Path:
        return self.sockets_dir / "redis.sock"

    @property
    def redis_url(self) -> str:
        return self.external_redis_url or f"unix://{self.redis_socket}"

    @property
    def guests_dir(self) -> Path:
        return self.run_dir / "guests"

    @property
    def host_authorities(self) -> Path:
        """A copy of the host's CA bundle that the gateway can read."""
        return self.run_dir / "ca-certificates.crt"

    def guest_socket(self, sandbox_id: str) -> Path:
        return self.guests_dir / f"{checked_id(sandbox_id)}.sock"


def checked_id(identifier: str) -> str:
    """Root builds paths from ids in a database that the web process can write."""
    if not re.fullmatch(r"[a-z0-9]{1,64}", identifier):
        raise ValueError(f"{identifier!r} is not an id")
    return identifier


@cache
def config() -> Config:
    data_dir = Path(read_text("DATA_DIR") or "/var/lib/forkyard").expanduser().resolve()
    host_memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB
    return Config(
        data_dir=data_dir,
        cache_dir=Path(read_text("CACHE_DIR") or "/var/cache/forkyard").expanduser().resolve(),
        bind=read_text("BIND") or "127.0.0.1",
        port=read_number("PORT", most=65535) or _last_port(data_dir),
        public_url=read_origin("URL"),
        ssh_enabled=read_choice("SSH", "on", "off") == "on",
        ssh_bind=read_text("SSH_BIND") or read_text("BIND") or "127.0.0.1",
        own_ssh_port=read_number("SSH_PORT", least=1024, most=65535),
        ssh_address=read_host_and_port("SSH_ADDRESS"),
        database_url=read_url("DATABASE_URL", "postgres", "postgresql"),
        external_redis_url=read_url("REDIS_URL", "redis", "rediss", "unix"),
        service_user=read_text("USER") or "forkyard",
        host_name=read_text("HOST_NAME") or "local",
        own_gateway_url=read_gateway_url("GATEWAY_URL"),
        gateway_bind=read_text("GATEWAY_BIND"),
        host_timeout_s=read_number("HOST_TIMEOUT_S", least=6) or 60,
        # A store on this machine would be lost with it.
        backup_every_s=read_seconds("BACKUP_EVERY_S", 300 if read_text("ARCHIVE_URL") else None),
        oci_runtime=read_text("OCI_RUNTIME") or "runc",
        default_runtime=(default_runtime := _runtime("DEFAULT_RUNTIME") or "container"),
        embed_runtime=_runtime("EMBED_RUNTIME") or default_runtime,
        classroom_runtime=_runtime("CLASSROOM_RUNTIME") or "container",
        runsc=read_text("RUNSC") or "runsc",
        firecracker=(firecracker := read_path("FIRECRACKER")),
        jailer=read_path("JAILER") or (firecracker and _jailer_beside(firecracker)),
        microvm_timeout_s=read_number("MICROVM_TIMEOUT_S") or 90,
        debian_mirror=read_text("DEBIAN_MIRROR") or "http://deb.debian.org/debian",
        open_signup=read_choice("OPEN_SIGNUP", "false", "true", "0", "1") in ("true", "1"),
        only_admins_teach=read_choice("TEACHERS", "everyone", "admins") == "admins",
        trusted_proxies=read_number("TRUSTED_PROXIES", least=0, most=10) or 0,
        log_level=read_choice("LOG_LEVEL", "warning", "error", "info", "debug").upper(),
        log_format=read_choice("LOG_FORMAT", "text", "json"),
        metrics_token=read_token("METRICS_TOKEN"),
        max_sandboxes_per_user=read_number("MAX_SANDBOXES_PER_USER") or 200,
        requests_per_minute=read_number("REQUESTS_PER_MINUTE") or 30_000,
        max_cpus=read_number("MAX_CPUS") or os.cpu_count() or 1,
        max_memory_mb=read_number("MAX_MEMORY_MB", least=64) or host_memory_mb,
        max_disk_mb=read_number("MAX_DISK_MB", least=64) or 102_400,
        max_processes=read_number("MAX_PROCESSES", least=128) or 2048,
        pool_size_mb=read_number("POOL_SIZE_MB", least=1024),
        pool_reserve_mb=read_number("POOL_RESERVE_MB", least=64) or 512,
        max_memory_mb_per_user=read_number("MAX_MEMORY_MB_PER_USER", least=64),
        max_disk_mb_per_user=read_number("MAX_DISK_MB_PER_USER", least=64),
        max_running=read_number("MAX_RUNNING") or host_memory_mb // 48,
        warm_sandboxes=2 if (warm := read_number("WARM_SANDBOXES", 0, 100)) is None else warm,
        pause_after_s=read_seconds("PAUSE_AFTER_S", 600),
        stop_after_s=read_seconds("STOP_AFTER_S", 3600),
        archive_after_s=read_seconds("ARCHIVE_AFTER_S", 86_400),
        checkpoint_every_s=read_seconds("CHECKPOINT_EVERY_S", 300),
        archive_url=read_url("ARCHIVE_URL", "s3", "file"),
        own_preview_domain=read_domain("PREVIEW_DOMAIN"),
        egress_allow_private=read_address_rules("EGRESS_ALLOW_PRIVATE"),
        max_connections=read_number("MAX_CONNECTIONS", most=2048) or 512,
        max_templates_per_user=read_number("MAX_TEMPLATES_PER_USER") or 20,
        max_template_versions=read_number("MAX_TEMPLATE_VERSIONS") or 5,
        max_template_mb=read_number("MAX_TEMPLATE_MB", least=16) or 8192,
        max_builds=read_number("MAX_BUILDS", most=16) or 2,
        build_timeout_s=read_number("BUILD_TIMEOUT_S") or 1800,
        max_embed_forks=(
            host_memory_mb // 128 if (forks := read_number("MAX_EMBED_FORKS", 0)) is None else forks
        ),
        max_embed_forks_per_address=read_number("MAX_EMBED_FORKS_PER_ADDRESS") or 100,
        max_embed_memory_mb=read_number("MAX_EMBED_MEMORY_MB", least=128) or host_memory_mb // 4,
        embed_memory_mb=read_number("EMBED_MEMORY_MB", least=64) or 512,
        embed_lifetime_s=read_number("EMBED_LIFETIME_S") or 1800,
        embed_idle_s=read_number("EMBED_IDLE_S") or 300,
    )


def _runtime(name: str) -> str | None:
    return read_choice(name, *RUNTIMES) if read_text(name) else None


def _jailer_beside(firecracker: Path) -> Path:
    """A release names the two alike: firecracker-v1.16.1-x86_64 and jailer-v1.16.1-x86_64."""
    return firecracker.parent / firecracker.name.replace("firecracker", "jailer")


def _last_port(data_dir: Path) -> int:
    """The port of the last `forkyard up`, so that other commands print links that work."""
    try:
        return int((data_dir / "port").read_text())
    except (OSError, ValueError):
        return DEFAULT_PORT
