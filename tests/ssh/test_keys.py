"""Adding keys as people paste them."""

import subprocess
import textwrap

import pytest

from ide.accounts import public_keys
from sandboxes.errors import Invalid
from tests.ssh.support import keygen, new_public_key
from tests.support.rest import problem


def ssh_keygen(*arguments):
    return subprocess.run(["ssh-keygen", *arguments], capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "key"
    keygen(path, "-t", "ecdsa")
    return path


def test_a_key_is_read_however_it_was_copied(key):
    line = key.with_suffix(".pub").read_text()
    kind, encoded, _ = line.split()
    fingerprint = ssh_keygen("-l", "-f", key).split()[1]

    for pasted in (
        f"\ufeff  {line}\r\n\r\n",
        f"# My laptop\n{line}",
        f"{kind}\t{encoded}",
        line.replace(" ", "\xa0"),
        "\r\n".join(textwrap.wrap(line, 60)),
        ssh_keygen("-e", "-f", key).replace("\n", "\r\n"),
    ):
        parsed = public_keys.parse(pasted)
        assert (parsed.text, parsed.fingerprint) == (f"{kind} {encoded}", fingerprint), pasted


def test_what_is_not_one_sound_public_key_is_refused_with_the_reason(key, tmp_path):
    line = key.with_suffix(".pub").read_text()
    ssh_keygen("-s", key, "-I", "ada", key.with_suffix(".pub"))

    for pasted, reason in (
        (key.read_text(), "This is a private key"),
        ("PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n", "PuTTYgen"),
        (ssh_keygen("-e", "-m", "PKCS8", "-f", key), "PEM"),
        (keygen(tmp_path / "rsa", "-t", "rsa", "-b", "1024"), "1024 bits"),
        ("ssh-dss AAAAB3NzaC1kc3M= old", "DSA keys are too weak"),
        (key.with_name("key-cert.pub").read_text(), "certificate"),
        (line[:70], "cut short"),
        ("ssh-ed25519 " + line.split()[1], "damaged"),
        (line + new_public_key(), "more than one"),
        (f'command="true" {line}', "not supported"),
        ("~/.ssh/id_ed25519.pub", "not an SSH public key"),
        ("", "not an SSH public key"),
    ):
        with pytest.raises(Invalid, match=reason):
            public_keys.parse(pasted)


def test_a_key_belongs_to_one_account(laptop, api):
    body = {"public_key": laptop.key["public_key"]}

    assert "as ada@laptop" in problem(laptop.api.post("/ssh-keys", json=body), 409, "duplicate_key")
    assert "Another account" in problem(api.post("/ssh-keys", json=body), 409, "duplicate_key")
    assert api.get("/ssh-keys").json()["items"] == []
