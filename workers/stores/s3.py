"""A store that is a prefix in a bucket of any S3 service. The AWS_* variables say which."""

import base64
import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import boto3
import botocore.session
from botocore import exceptions
from botocore.awsrequest import AWSRequest
from botocore.config import Config

from workers.stores.base import unavailable

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ATTEMPTS = 4
_CONFIG = Config(
    connect_timeout=5,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
    max_pool_connections=32,
    # Many services refuse boto3's default checksums. All know Content-MD5, which is signed.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    s3={"payload_signing_enabled": False},
)
_CUT_SHORT = (exceptions.HTTPClientError, exceptions.IncompleteReadError, exceptions.SSLError)
_BAD_CREDENTIALS = "it refused the credentials. Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_DENIED = "access was denied. Check the credentials, and that they may get, put, delete and list"
# The answer to a HEAD has no body, so its code is only the status.
_CAUSES = {
    "NoSuchBucket": "there is no such bucket. Create it, or correct FORKYARD_ARCHIVE_URL",
    "InvalidAccessKeyId": _BAD_CREDENTIALS,
    "SignatureDoesNotMatch": _BAD_CREDENTIALS,
    "AccessDenied": _DENIED,
    "403": _DENIED,
}


def _client() -> "S3Client":
    session = botocore.session.get_session()
    # No date is read here, and parsing them is a tenth of a call.
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
    client = boto3.Session(botocore_session=session).client("s3", config=_CONFIG)
    client.meta.events.register("before-sign.s3.PutObject", _send_body_at_once)
    return client


def _send_body_at_once(request: AWSRequest, **_: object) -> None:
    """Waiting for "100 Continue" would add a round trip to every chunk."""
    del request.headers["Expect"]


class S3Store:
    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.url = f"s3://{bucket}/{self._prefix}".rstrip("/")
        try:
            self._client = _client()
        except (exceptions.BotoCoreError, ValueError) as error:
            raise unavailable(self.url, str(error)) from error

    def put(self, key: str, data: bytes) -> str:
        md5 = base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
        with self._explaining():
            answer = self._client.put_object(
                Bucket=self._bucket,
                Key=self._prefix + key,
                Body=data,
                ContentMD5=md5,
                ContentType="application/zstd",
            )
        return f"{len(data)}:{answer['ETag']}"

    def get(self, key: str) -> bytes | None:
        with self._explaining():
            attempts_left = _ATTEMPTS
            while True:
                try:
                    answer = self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)
                except self._client.exceptions.NoSuchKey:
                    return None
                try:
                    return answer["Body"].read()
                except _CUT_SHORT:
                    # boto3's own retries end once the headers have arrived.
                    if not (attempts_left := attempts_left - 1):
                        raise

    def stamp(self, key: str) -> str | None:
        with self._explaining():
            try:
                answer = self._client.head_object(Bucket=self._bucket, Key=self._prefix + key)
            except exceptions.ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                    return None
                raise
        return f"{answer['ContentLength']}:{answer['ETag']}"

    def delete(self, key: str) -> None:
        # Services disagree about the checksum that a batch of deletions needs.
        # Some also mind when the object is not there.
        with self._explaining(), suppress(self._client.exceptions.NoSuchKey):
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    def pages(self, folder: str) -> Iterator[list[str]]:
        listing = self._client.get_paginator("list_objects_v2")
        with self._explaining():
            for page in listing.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"):
                yield [each["Key"].removeprefix(self._prefix) for each in page.get("Contents", [])]

    def check(self) -> None:
        key, content = f"check/{secrets.token_hex(8)}", secrets.token_bytes(64)
        stamp = self.put(key, content)
        try:
            is_listed = any(key in page for page in self.pages("check"))
            if not (is_listed and self.get(key) == content and self.stamp(key) == stamp):
                raise unavailable(self.url, "a test object did not come back as it was written")
        finally:
            self.delete(key)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise unavailable(self.url, self._cause(error)) from error

    def _cause(self, error: Exception) -> str:
        endpoint = self._client.meta.endpoint_url
        match error:
            case exceptions.ClientError():
                code = error.response.get("Error", {}).get("Code", "")
                return _CAUSES.get(code) or f"it answered: {error}"
            case exceptions.NoCredentialsError():
                return "there are no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            case exceptions.SSLError():
                return f"TLS to {endpoint} failed. For a private authority, set AWS_CA_BUNDLE"
            case exceptions.ConnectionError() | exceptions.HTTPClientError():
                return f"{endpoint} is unreachable"
            case _:
                return str(error)
