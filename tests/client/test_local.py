"""What the client does on its own machine."""

import base64
import io
import json
import subprocess
import sys
import tarfile
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from forkyard.client import (
    ForkyardError,
    InvalidSignature,
    NotConfigured,
    folders,
    login,
    verify_webhook,
)

SAVED = login.Login("https://yard.example", "fy_saved")


def test_the_client_and_its_commands_load_no_server_package():
    code = "import sys, forkyard.cli, forkyard.commands.dispatch; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "forkyard.client" in loaded
    heavy = {"django", "celery", "channels", "pydantic", "redis", "ide", "workers", "guest"}
    assert not heavy & {name.partition(".")[0] for name in loaded}


def test_a_saved_key_goes_only_to_its_own_server(monkeypatch):
    with pytest.raises(NotConfigured, match="no_url"):
        login.resolve(None, "fy_given")
    login.save(SAVED)
    for same in (None, "HTTPS://Yard.example:443/", "https://yard.example/api/v1"):
        assert login.resolve(same, None) == SAVED
    for other in ("http://yard.example", "https://yard.example:444", "https://yard.example/x"):
        with pytest.raises(NotConfigured, match="no_key"):
            login.resolve(other, None)
    monkeypatch.setenv("FORKYARD_URL", "https://other.example")
    with pytest.raises(NotConfigured, match="no_key"):
        login.resolve(None, None)
    monkeypatch.setenv("FORKYARD_API_KEY", "fy_env\n")
    assert login.resolve(None, None) == ("https://other.example", "fy_env")
    assert login.resolve("http://[::1]:81", "fy_given") == ("http://[::1]:81", "fy_given")


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://a", "http://a:b", "http://a@b", "http://"]
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(NotConfigured, match="invalid_url"):
        login.resolve(url, "fy_0")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_of_the_saved_login_is_read(encoding):
    text = '{"version": 1, "url": "https://yard.example", "api_key": "fy_saved"}\r\n'
    login.save(login.Login("http://old", "fy_old")).write_text(text, encoding)
    assert login.load() == SAVED


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "not JSON"), ('{"version": 2}', "later release"), ('{"version": 1}', "api_key")],
)
def test_a_bad_saved_login_is_explained(text, cause):
    login.save(SAVED).write_text(text)
    with pytest.raises(NotConfigured, match=f"login.json.*{cause}"):
        login.load()


def test_a_webhook_is_verified():
    secret, other = (f"whsec_{base64.b64encode(byte * 24).decode()}" for byte in (b"a", b"b"))
    body = json.dumps({"name": "é"}, ensure_ascii=False)

    def signed(*secrets, age_s=0):
        at = datetime.now(UTC) - timedelta(seconds=age_s)
        return {
            "Webhook-Id": "1",
            "Webhook-Timestamp": str(int(at.timestamp())),
            "Webhook-Signature": " ".join(Webhook(each).sign("1", at, body) for each in secrets),
        }

    assert verify_webhook(secret, signed(other, secret), body.encode()) == {"name": "é"}
    for headers, content, code in [
        (signed(other), body, "invalid_signature"),
        (signed(secret), body + " ", "invalid_signature"),
        (signed(secret) | {"Webhook-Id": "2"}, body, "invalid_signature"),
        (signed(secret) | {"Webhook-Signature": "é"}, body, "invalid_signature"),
        (signed(secret, age_s=600), body, "stale_webhook"),
        ({}, body, "missing_header"),
    ]:
        with pytest.raises(InvalidSignature, match=code):
            verify_webhook(secret, headers, content)
    with pytest.raises(NotConfigured):
        verify_webhook("", signed(secret), body)


def archive(*members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as tar:
        for name, kind, link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = kind, link, 0o4755
            tar.addfile(member)
    return file


FILE, FOLDER, LINK, HARD = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


@pytest.mark.parametrize(
    "members",
    [
        [("../outside/kept", FILE, "")],
        [("{outside}/kept", FILE, "")],
        [("way", LINK, "../outside"), ("way/kept", FILE, "")],
        [("old-way/new", FOLDER, "")],
        [("hard", HARD, "../outside/kept")],
        [("hard", HARD, "old-way/kept")],
    ],
)
def test_a_download_never_writes_outside_its_destination(tmp_path, members):
    outside, inside = tmp_path / "outside", tmp_path / "inside"
    outside.mkdir()
    inside.mkdir()
    (outside / "kept").write_text("mine")
    (inside / "old-way").symlink_to(outside)
    hostile = archive(*((name.format(outside=outside), *rest) for name, *rest in members))
    with pytest.raises((ForkyardError, OSError), match=r"outside the dest|not follow the link"):
        folders.unpack(hostile, inside)
    found = [(path.name, path.read_text(), path.stat().st_nlink) for path in outside.iterdir()]
    assert found == [("kept", "mine", 1)]


def test_a_file_replaces_a_link_and_gets_no_privilege(tmp_path):
    (tmp_path / "kept").write_text("mine")
    members = [("a", LINK, "../kept"), ("a", FILE, ""), ("device", tarfile.CHRTYPE, "")]
    folders.unpack(archive(*members), tmp_path / "in")
    assert (tmp_path / "kept").read_text() == "mine"
    [written] = (tmp_path / "in").iterdir()
    assert written.lstat().st_mode & 0o177100 == 0o100100
