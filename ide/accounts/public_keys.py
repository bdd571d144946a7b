"""Reading a public key as people paste it."""

import base64
import hashlib
import re
from dataclasses import dataclass

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from sandboxes.errors import Invalid

RSA_BITS = range(2048, 16_384 + 1)
_MAKE_ONE = "Make a new one with `ssh-keygen -t ed25519`."
_USUAL_FILE = "the contents of a .pub file, such as ~/.ssh/id_ed25519.pub"
_TYPE = re.compile(r"(?<!\S)(?:sk-)?(?:ssh|ecdsa)-[\w@.-]+(?=\s+AAAA)")
_BASE64 = re.compile(r"\s*([A-Za-z0-9+/]+=*)")
# What PuTTYgen's "Save public key" writes: RFC 4716.
_BLOCK = re.compile(r"---- BEGIN SSH2 PUBLIC KEY ----(.*?)---- END SSH2 PUBLIC KEY", re.S)
_HEADER = re.compile(r"^[ \t]*([\w-]+): *((?:.*\\\n)*.*)", re.M)
_LEFT_BY_COPYING = str.maketrans("\xa0", " ", "\ufeff\u200b")


@dataclass(frozen=True)
class PublicKey:
    text: str
    """Its type and its base64."""
    fingerprint: str
    comment: str


def fingerprint(blob: bytes) -> str:
    """As `ssh-keygen -l` shows it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


def parse(pasted: str) -> PublicKey:
    text = "\n".join(pasted.translate(_LEFT_BY_COPYING).splitlines())
    _refuse_other_formats(text)
    if len(_TYPE.findall(text)) + len(_BLOCK.findall(text)) > 1:
        raise _invalid("This is more than one key. Add them one at a time.")
    if block := _BLOCK.search(text):
        text = _as_line(block[1])
    text = re.sub(r"^[ \t]*#.*", "", text, flags=re.M).strip()
    if not (found := _TYPE.search(text)):
        raise _invalid(f"This is not an SSH public key. Paste {_USUAL_FILE}.")
    if text[: found.start()].strip():
        raise _invalid(
            f"Remove what comes before `{found[0][:60]}`. Options such as `command=` and `from=` "
            "are not supported, so the key would allow more than they say."
        )
    return _load(found[0], text[found.end() :])


def _refuse_other_formats(text: str) -> None:
    if "PuTTY-User-Key-File" in text:
        raise Invalid(
            "private_key",
            "This is PuTTY's private key file, and it was not saved. Keep it secret. Load it in "
            "PuTTYgen, and paste the box named “Public key for pasting into OpenSSH”.",
        )
    if re.search(r"(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY", text):
        raise Invalid(
            "private_key",
            f"This is a private key, and it was not saved. Keep it secret. Paste {_USUAL_FILE}.",
        )
    if re.search(r"BEGIN (RSA )?PUBLIC KEY", text):
        raise _invalid("This key is in PEM form. Convert it with `ssh-keygen -i -m PKCS8 -f FILE`.")


def _as_line(block: str) -> str:
    headers = {name.lower(): value for name, value in _HEADER.findall(block)}
    comment = headers.get("comment", "").replace("\\\n", "").strip().strip('"')
    encoded = "".join(_HEADER.sub("", block).split())
    try:
        blob = base64.b64decode(encoded, validate=True)
        return f"{blob[4 : 4 + int.from_bytes(blob[:4])].decode()} {encoded} {comment}"
    except ValueError:
        raise _damaged() from None


def _load(kind: str, rest: str) -> PublicKey:
    if "-cert-" in kind:
        raise _invalid("This is a certificate. Paste the public key that it was made from.")
    if kind == "ssh-dss":
        raise Invalid("weak_key", f"DSA keys are too weak. {_MAKE_ONE}")
    # A terminal or a mail program may have wrapped the line, so words are added until it is whole.
    encoded, at = "", 0
    while word := _BASE64.match(rest, at):
        encoded, at = encoded + word[1], word.end()
        try:
            blob = base64.b64decode(encoded, validate=True)
            key = load_ssh_public_key(f"{kind} {encoded}".encode())
        except UnsupportedAlgorithm:
            raise _invalid(f"Keys of type {kind[:60]} are not supported. {_MAKE_ONE}") from None
        except (ValueError, NotImplementedError):
            continue
        if isinstance(key, RSAPublicKey) and key.key_size not in RSA_BITS:
            raise Invalid(
                "weak_key" if key.key_size < RSA_BITS[0] else "invalid_public_key",
                f"This RSA key has {key.key_size} bits, and needs {RSA_BITS[0]} to {RSA_BITS[-1]}. "
                + _MAKE_ONE,
            )
        return PublicKey(f"{kind} {encoded}", fingerprint(blob), " ".join(rest[at:].split()))
    raise _damaged()


def _damaged() -> Invalid:
    return _invalid("This key is damaged or cut short. Copy the whole of it again.")


def _invalid(detail: str) -> Invalid:
    return Invalid("invalid_public_key", detail)
