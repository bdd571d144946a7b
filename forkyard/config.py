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

# A setting whose name ends so may be given in a file instead.
_SECRETS = ("_KEY", "_SECRET", "_TOKEN", "_URL")


class SetupError(Exception):
    """Something the operator must put right. The command line prints it without a traceback."""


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
        return bool(_text("SECRET_KEY"))

    @property
    def own_ssh_host_key(self) -> str | None:
        return _text("SSH_HOST_KEY")

    @property
    def has_secret_key(self) -> bool:
        return self.is_secret_key_given or os.access(self.secret_key_path, os.R_OK)

    @cached_property
    def secret_key(self) -> str:
        if given := _text("SECRET_KEY"):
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
    data_dir = Path(_text("DATA_DIR") or "/var/lib/forkyard").expanduser().resolve()
    host_memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB
    return Config(
        data_dir=data_dir,
        cache_dir=Path(_text("CACHE_DIR") or "/var/cache/forkyard").expanduser().resolve(),
        bind=_text("BIND") or "127.0.0.1",
        port=_number("PORT", most=65535) or _last_port(data_dir),
        public_url=_origin("URL"),
        ssh_enabled=_choice("SSH", "on", "off") == "on",
        ssh_bind=_text("SSH_BIND") or _text("BIND") or "127.0.0.1",
        own_ssh_port=_number("SSH_PORT", least=1024, most=65535),
        ssh_address=_host_and_port("SSH_ADDRESS"),
        database_url=_url("DATABASE_URL", "postgres", "postgresql"),
        external_redis_url=_url("REDIS_URL", "redis", "rediss", "unix"),
        service_user=_text("USER") or "forkyard",
        host_name=_text("HOST_NAME") or "local",
        own_gateway_url=_gateway_url("GATEWAY_URL"),
        gateway_bind=_text("GATEWAY_BIND"),
        host_timeout_s=_number("HOST_TIMEOUT_S", least=6) or 60,
        # A store on this machine would be lost with it.
        backup_every_s=_seconds("BACKUP_EVERY_S", 300 if _text("ARCHIVE_URL") else None),
        oci_runtime=_text("OCI_RUNTIME") or "runc",
        default_runtime=(default_runtime := _runtime("DEFAULT_RUNTIME") or "container"),
        embed_runtime=_runtime("EMBED_RUNTIME") or default_runtime,
        classroom_runtime=_runtime("CLASSROOM_RUNTIME") or "container",
        runsc=_text("RUNSC") or "runsc",
        firecracker=(firecracker := _path("FIRECRACKER")),
        jailer=_path("JAILER") or (firecracker and _jailer_beside(firecracker)),
        microvm_timeout_s=_number("MICROVM_TIMEOUT_S") or 90,
        debian_mirror=_text("DEBIAN_MIRROR") or "http://deb.debian.org/debian",
        open_signup=_choice("OPEN_SIGNUP", "false", "true", "0", "1") in ("true", "1"),
        only_admins_teach=_choice("TEACHERS", "everyone", "admins") == "admins",
        trusted_proxies=_number("TRUSTED_PROXIES", least=0, most=10) or 0,
        log_level=_choice("LOG_LEVEL", "warning", "error", "info", "debug").upper(),
        log_format=_choice("LOG_FORMAT", "text", "json"),
        metrics_token=_token("METRICS_TOKEN"),
        max_sandboxes_per_user=_number("MAX_SANDBOXES_PER_USER") or 200,
        requests_per_minute=_number("REQUESTS_PER_MINUTE") or 30_000,
        max_cpus=_number("MAX_CPUS") or os.cpu_count() or 1,
        max_memory_mb=_number("MAX_MEMORY_MB", least=64) or host_memory_mb,
        max_disk_mb=_number("MAX_DISK_MB", least=64) or 102_400,
        max_processes=_number("MAX_PROCESSES", least=128) or 2048,
        pool_size_mb=_number("POOL_SIZE_MB", least=1024),
        pool_reserve_mb=_number("POOL_RESERVE_MB", least=64) or 512,
        max_memory_mb_per_user=_number("MAX_MEMORY_MB_PER_USER", least=64),
        max_disk_mb_per_user=_number("MAX_DISK_MB_PER_USER", least=64),
        max_running=_number("MAX_RUNNING") or host_memory_mb // 48,
        warm_sandboxes=2 if (warm := _number("WARM_SANDBOXES", 0, 100)) is None else warm,
        pause_after_s=_seconds("PAUSE_AFTER_S", 600),
        stop_after_s=_seconds("STOP_AFTER_S", 3600),
        archive_after_s=_seconds("ARCHIVE_AFTER_S", 86_400),
        checkpoint_every_s=_seconds("CHECKPOINT_EVERY_S", 300),
        archive_url=_url("ARCHIVE_URL", "s3", "file"),
        own_preview_domain=_domain("PREVIEW_DOMAIN"),
        egress_allow_private=_rules("EGRESS_ALLOW_PRIVATE"),
        max_connections=_number("MAX_CONNECTIONS", most=2048) or 512,
        max_templates_per_user=_number("MAX_TEMPLATES_PER_USER") or 20,
        max_template_versions=_number("MAX_TEMPLATE_VERSIONS") or 5,
        max_template_mb=_number("MAX_TEMPLATE_MB", least=16) or 8192,
        max_builds=_number("MAX_BUILDS", most=16) or 2,
        build_timeout_s=_number("BUILD_TIMEOUT_S") or 1800,
        max_embed_forks=(
            host_memory_mb // 128 if (forks := _number("MAX_EMBED_FORKS", 0)) is None else forks
        ),
        max_embed_forks_per_address=_number("MAX_EMBED_FORKS_PER_ADDRESS") or 100,
        max_embed_memory_mb=_number("MAX_EMBED_MEMORY_MB", least=128) or host_memory_mb // 4,
        embed_memory_mb=_number("EMBED_MEMORY_MB", least=64) or 512,
        embed_lifetime_s=_number("EMBED_LIFETIME_S") or 1800,
        embed_idle_s=_number("EMBED_IDLE_S") or 300,
    )


def read_secret_files() -> None:
    """Replace each FORKYARD_*_FILE with the variable that it stands for."""
    for variable in list(os.environ):
        found = re.fullmatch(r"FORKYARD_(\w+)_FILE", variable)
        if found and found[1].endswith(_SECRETS):
            os.environ[f"FORKYARD_{found[1]}"] = _text(found[1]) or ""
            del os.environ[variable]


def _text(name: str) -> str | None:
    text = os.environ.get(f"FORKYARD_{name}", "").strip() or None
    if not name.endswith(_SECRETS) or not (path := _path(f"{name}_FILE")):
        return text
    if text:
        raise SetupError(f"Set FORKYARD_{name} or FORKYARD_{name}_FILE, not both.")
    try:
        text = path.read_text(errors="replace").strip()
    except OSError as error:
        raise SetupError(f"FORKYARD_{name}_FILE: cannot read {path}: {error.strerror}.") from None
    if not text:
        raise SetupError(f"FORKYARD_{name}_FILE: {path} is empty.")
    return text


def _number(name: str, least: int = 1, most: int = 2**31 - 1) -> int | None:
    text = _text(name)
    if text is None:
        return None
    if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
        raise SetupError(
            f"FORKYARD_{name} must be a whole number from {least} to {most}, not {text!r}."
        )
    return int(text)


def _seconds(name: str, default: int | None) -> int | None:
    try:
        return None if _text(name) == "never" else _number(name) or default
    except SetupError as error:
        raise SetupError(f"{error} To turn it off, say `never`.") from None


def _choice(name: str, default: str, *others: str) -> str:
    text = (_text(name) or default).lower()
    if text not in (default, *others):
        choices = ", ".join((default, *others))
        raise SetupError(f"FORKYARD_{name} must be one of {choices}, not {text!r}.")
    return text


def _token(name: str) -> str | None:
    if (text := _text(name)) and len(text) < 16:
        raise SetupError(f"FORKYARD_{name} must have at least 16 characters.")
    return text


def _runtime(name: str) -> str | None:
    return _choice(name, *RUNTIMES) if _text(name) else None


def _path(name: str) -> Path | None:
    text = _text(name)
    if text and not text.startswith("/"):
        raise SetupError(f"FORKYARD_{name} must be an absolute path, not {text!r}.")
    return Path(text) if text else None


def _jailer_beside(firecracker: Path) -> Path:
    """A release names the two alike: firecracker-v1.16.1-x86_64 and jailer-v1.16.1-x86_64."""
    return firecracker.parent / firecracker.name.replace("firecracker", "jailer")


def _url(name: str, *schemes: str) -> str | None:
    text = _text(name)
    prefixes = tuple(f"{scheme}://" for scheme in schemes)
    if text is not None and not text.startswith(prefixes):
        # The value is left out of the message: it may hold a password.
        raise SetupError(f"FORKYARD_{name} must start with {' or '.join(prefixes)}.")
    return text


def _origin(name: str) -> str | None:
    text = _url(name, "http", "https")
    if text is None:
        return None
    try:
        parts = urlsplit(text)
        sound = parts.hostname and parts.port != 0 and not parts.path.strip("/")
    except ValueError:
        sound = False
    if not sound:
        raise SetupError(
            f"FORKYARD_{name} must be an address with no path, such as "
            f"https://forkyard.example.org, not {text!r}."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _gateway_url(name: str) -> str | None:
    text = _url(name, "tls", "tcp")
    if text and not re.fullmatch(r"\w+://([\w.-]+|\[[0-9a-fA-F:.]+\]):[0-9]{4,5}", text):
        raise SetupError(
            f"FORKYARD_{name} must have a host and a port from 1024 up, such as "
            f"tls://host1.example.org:7443, not {text!r}."
        )
    return text


def _host_and_port(name: str) -> tuple[str, int] | None:
    if (text := _text(name)) is None:
        return None
    found = re.fullmatch(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\]):([0-9]{1,5})", text.lower(), re.ASCII)
    if not found or not 0 < int(found[3]) < 65_536:
        raise SetupError(
            f"FORKYARD_{name} must be a host and a port, such as ssh.example.org:22, not {text!r}."
        )
    return found[1] or found[2], int(found[3])


def _domain(name: str) -> str | None:
    if (text := _text(name)) is None:
        return None
    domain = text.lower().removeprefix("*").strip(".")
    host, _, port = domain.partition(":")
    if not rules.is_name(host) or rules.as_address(host) or not re.fullmatch(r"[0-9]{0,5}", port):
        raise SetupError(
            f"FORKYARD_{name} must be a domain whose subdomains all lead to this server, such as "
            f"preview.example.net, not {text!r}."
        )
    return domain


def _rules(name: str) -> tuple[str, ...]:
    try:
        return tuple(
            str(rules.parse(item)) for item in (_text(name) or "").replace(",", " ").split()
        )
    except ValueError as error:
        raise SetupError(f"FORKYARD_{name}: {error}") from None


def _last_port(data_dir: Path) -> int:
    """The port of the last `forkyard up`, so that other commands print links that work."""
    try:
        return int((data_dir / "port").read_text())
    except (OSError, ValueError):
        return DEFAULT_PORT
