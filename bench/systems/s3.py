"""A real S3 server on loopback, for the benchmark and the tests: SeaweedFS, or else moto's."""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from bench import host

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

SEAWEED = Path(__file__).resolve().parents[2] / ".tools/s3/bin/weed"
BUCKET = "forkyard"
_KEY, _SECRET, _REGION = "loopback", "not-a-secret", "us-east-1"


@dataclass(frozen=True)
class S3:
    port: int

    @property
    def env(self) -> dict[str, str]:
        """Variables that send a Forkyard's archives here, and keep boto3 from looking elsewhere."""
        endpoint = f"http://127.0.0.1:{self.port}"
        return {
            "FORKYARD_ARCHIVE_URL": f"s3://{BUCKET}/archive",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "AWS_DEFAULT_REGION": _REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }

    @cached_property
    def client(self) -> "S3Client":
        settings = Config(
            proxies={},
            retries={"total_max_attempts": 1},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        session = boto3.Session(_KEY, _SECRET, region_name=_REGION)
        return session.client("s3", endpoint_url=self.env["AWS_ENDPOINT_URL"], config=settings)

    def sizes(self, prefix: str = "archive/") -> dict[str, int]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        return {each["Key"]: each["Size"] for page in pages for each in page.get("Contents", [])}


def describe() -> str:
    if not SEAWEED.exists():
        return f"moto {version('moto')}"
    return f"SeaweedFS {host.run([SEAWEED, 'version']).split()[2]}"


@contextmanager
def running(folder: Path) -> Iterator[S3]:
    """With one empty bucket. `folder` is made, and holds its data and its log."""
    folder.mkdir()
    s3_port, *others = _free_ports(8)
    command = _seaweed(folder, s3_port, others) if SEAWEED.exists() else _moto(s3_port)
    s3 = S3(s3_port)

    def takes_writes() -> bool:
        try:
            if not s3.client.list_buckets()["Buckets"]:
                s3.client.create_bucket(Bucket=BUCKET)
            s3.client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True

    with host.service(command, {"PATH": os.environ["PATH"]}, folder / "s3.log") as server:
        try:
            server.wait_until(takes_writes, timeout_s=120)
            yield s3
        finally:
            # Its data is thrown away, and SeaweedFS takes many seconds over a clean stop.
            server.process.kill()
            for port in (s3_port, *others):
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    leftover.unlink()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def _seaweed(folder: Path, s3_port: int, other_ports: list[int]) -> host.Command:
    credentials = [{"accessKey": _KEY, "secretKey": _SECRET}]
    user = {"name": _KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    parts = ("master", "volume", "filer")
    listeners = ["s3.port.grpc", *(f"{p}.port{kind}" for p in parts for kind in ("", ".grpc"))]
    return [
        *(SEAWEED, "-logtostderr", "server", f"-dir={folder}", "-ip=127.0.0.1"),
        *("-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"),
        *("-master.volumeSizeLimitMB=4096", "-volume.max=32", "-volume.minFreeSpace=100MiB"),
        *("-s3", f"-s3.port={s3_port}", f"-s3.config={folder}/users.json", "-s3.port.iceberg=0"),
        *(f"-{name}={port}" for name, port in zip(listeners, other_ports, strict=True)),
    ]


def _moto(port: int) -> host.Command:
    return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
