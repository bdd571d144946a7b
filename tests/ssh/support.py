"""OpenSSH's own programs, as a user who has added a key would run them."""

import os
import select
import subprocess
from contextlib import contextmanager

import asyncssh
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.rest import execute

PIPE = subprocess.PIPE


def new_public_key():
    key = Ed25519PrivateKey.generate().public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def keygen(path, *options):
    """Makes a key pair, and returns the public half."""
    options = options or ("-t", "ed25519")
    subprocess.run(
        ["ssh-keygen", "-q", "-N", "", "-C", "ada@laptop", "-f", path, *options], check=True
    )
    return path.with_suffix(".pub").read_text()


class Laptop:
    """Its config names the server `box`, and trusts only the host key that the API gives."""

    def __init__(self, folder, api, sandbox, *key_options):
        self.api, self.sandbox, self.identity = api, sandbox, folder / "key"
        added = api.post("/ssh-keys", json={"public_key": keygen(self.identity, *key_options)})
        assert added.status_code == 201, added.text
        self.key = added.json()
        endpoint = api.get("/ssh").json()
        self.port = endpoint["port"]
        (folder / "known_hosts").write_text(f"forkyard {endpoint['host_key']}\n")
        self.config = folder / "config"
        self.config.write_text(
            f"""
            HostName 127.0.0.1
            User {sandbox["id"]}
            HostKeyAlias forkyard
            UserKnownHostsFile {folder}/known_hosts
            StrictHostKeyChecking yes
            IdentityFile {self.identity}
            IdentitiesOnly yes
            BatchMode yes
            """
        )
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "vt220"}

    def command(self, program, *arguments):
        return [program, "-F", str(self.config), f"-oPort={self.port}", *map(str, arguments)]

    def run(self, program, *arguments, stdin=b"", **options):
        return subprocess.run(
            self.command(program, *arguments),
            **{"input": stdin, "capture_output": True, "timeout": 60, "env": self.env} | options,
        )

    def ok(self, program, *arguments, **options):
        result = self.run(program, *arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode().strip()

    def sh(self, command):
        return self.ok("ssh", "box", command)

    @contextmanager
    def ssh(self, *arguments, **options):
        """Left running for the length of the block."""
        options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "env": self.env} | options
        with subprocess.Popen(self.command("ssh", *arguments), bufsize=0, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def connected(self, *options):
        """A session that has started, and so has its forwards in place."""
        with self.ssh(*options, "box", "echo ready; cat") as process:
            assert process.stdout.readline() == b"ready\n", process.stderr.read()
            yield process

    def library_client(self):
        return asyncssh.connect(
            "127.0.0.1",
            self.port,
            username=self.sandbox["id"],
            client_keys=[self.identity],
            known_hosts=None,
            agent_path=None,
            config=None,
        )

    def is_running(self, command):
        return execute(self.api, self.sandbox, f"pgrep -xf '{command}'")["exit_code"] == 0


def read_until(fd, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([fd], [], [], 30)[0], seen
        piece = os.read(fd, 65_536)
        assert piece, seen
        seen += piece
    return seen
