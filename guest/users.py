"""The sandbox's accounts, read from its own files: its NSS modules suit only its own libc."""

from contextlib import suppress

from guest.pipes import read_small_file
from guest.protocol import StreamError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The host's authorities and the gateway's own. Each kind of program reads another variable.
AUTHORITIES = "/.forkyard/ca-certificates.crt"
_TRUST = dict.fromkeys(
    (
        *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT"),
        *("NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "DENO_CERT"),
    ),
    AUTHORITIES,
)
# Debian's wget reads none of those variables, only a file of settings.
WGET_SETTINGS = "/.forkyard/wgetrc"
# After a user's name, it lifts the permission checks on file operations. No name has a colon.
UNCHECKED = ":unchecked"


class User:
    is_unchecked = False

    def __init__(self, name: str, uid: int, gid: int, home: str, shell: str) -> None:
        self.name = name
        self.uid = uid
        self.gid = gid
        self.home = home
        self.shell = shell
        self.groups = [gid] + [
            int(fields[2])
            for fields in _records("/etc/group", 4)
            if name in fields[3].split(",") and fields[2].isdecimal()
        ]

    def environment(self) -> dict[str, str]:
        return {
            "HOME": self.home,
            "USER": self.name,
            "LOGNAME": self.name,
            "SHELL": self.shell,
            "PATH": f"{self.home}/.local/bin:{SYSTEM_PATH}",
            "LANG": "C.UTF-8",
            "SYSTEM_WGETRC": WGET_SETTINGS,
            **_TRUST,
        }


def look_up(name: str) -> User:
    if name.endswith(UNCHECKED):
        user = look_up(name.partition(":")[0])
        user.is_unchecked = True
        return user
    for login, _, uid, gid, _, home, shell in _records("/etc/passwd", 7):
        if login == name and uid.isdecimal() and gid.isdecimal():
            return User(name, int(uid), int(gid), home or "/", shell or "/bin/sh")
    if name == "root":  # A sandbox whose /etc/passwd is ruined can still be repaired.
        return User(name, 0, 0, "/root", "/bin/sh")
    raise StreamError("unknown_user", f"The sandbox's /etc/passwd has no user {name!r}.")


def with_id(uid: int) -> User:
    for login, _, number, *_ in _records("/etc/passwd", 7):
        if number == str(uid):
            with suppress(StreamError):
                return look_up(login)
    return User(str(uid), uid, uid, "/", "/bin/sh")


def _records(path: str, width: int) -> list[list[str]]:
    lines = read_small_file(path).splitlines()
    return [fields for line in lines if len(fields := line.split(":")) == width]
