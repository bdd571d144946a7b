"""A folder to and from S3 as one stream through `tar` and `zstd`, with no file in between."""

import shutil
import subprocess
from pathlib import Path

from bench.harness import expect
from bench.systems.s3 import BUCKET, S3
from workers.linux import files

_KEY = "tarball/folder.tar.zst"
_TAR = ("tar", "--use-compress-program=zstd -T0", "--file=-")


def upload(s3: S3, folder: Path) -> None:
    with subprocess.Popen([*_TAR, "--create", "-C", folder, "."], stdout=subprocess.PIPE) as tar:
        assert tar.stdout
        s3.client.upload_fileobj(tar.stdout, BUCKET, _KEY, {"ContentType": "application/zstd"})
    expect("The exit code of tar", tar.returncode, 0)


def download(s3: S3, folder: Path) -> None:
    """The files are on disk when this returns, as a sandbox's restored disk is."""
    with subprocess.Popen([*_TAR, "--extract", "-C", folder], stdin=subprocess.PIPE) as tar:
        assert tar.stdin
        # boto3's parallel download can stall for good when its target is a pipe.
        shutil.copyfileobj(s3.client.get_object(Bucket=BUCKET, Key=_KEY)["Body"], tar.stdin, 2**20)
    expect("The exit code of tar", tar.returncode, 0)
    for path in (*folder.iterdir(), folder):
        files.fsync(path)


def delete(s3: S3) -> None:
    s3.client.delete_object(Bucket=BUCKET, Key=_KEY)
