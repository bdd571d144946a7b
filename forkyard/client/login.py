"""Which server to call, and with which key."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from forkyard.client.errors import NotConfigured

FORMAT_VERSION = 1
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Login(NamedTuple):
    url: str
    api_key: str


def checked_url(text: str) -> str:
    """One spelling for each server, so that URLs can be compared."""
    try:
        parts = urlsplit(text.strip())
        host, port = parts.hostname, parts.port
        if "@" in parts.netloc:
            raise NotConfigured("invalid_url", "The server's URL must hold no name or password.")
        if not host or parts.scheme not in _DEFAULT_PORTS or re.search(r"[\0- ?#]", text.strip()):
            raise ValueError(text)
    except ValueError:
        detail = f"{text!r} is not a server's URL, such as http://localhost:8000."
        raise NotConfigured("invalid_url", detail) from None
    host = f"[{host}]" if ":" in host else host
    host += "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def checked_key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", key := text.strip()):
        raise NotConfigured("invalid_key", "An API key is one word, which starts with fy_.")
    return key


def saved_path() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "forkyard", "login.json")


def load() -> Login | None:
    path = saved_path()
    try:
        match json.loads(path.read_bytes()):
            case {"version": int(version)} if version > FORMAT_VERSION:
                cause = f"it has format {version}, from a later release of Forkyard"
            case {"version": 1, "url": str(url), "api_key": str(key)}:
                return Login(checked_url(url), checked_key(key))
            case _:
                cause = 'it needs "version": 1, and a "url" and an "api_key" as text'
    except FileNotFoundError:
        return None
    except OSError as error:
        cause = str(error.strerror).lower()
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON ({error})"
    except NotConfigured as error:
        cause = error.detail.rstrip(".")
    raise NotConfigured("invalid_login", f"Cannot use {path}: {cause}. Run `forkyard login URL`.")


def save(login: Login) -> Path:
    path = saved_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The draft is 0600 from its first byte, whatever the mode of the file that it replaces.
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "w") as file:
            print(json.dumps({"version": FORMAT_VERSION, **login._asdict()}, indent=2), file=file)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return path


def resolve(url: str | None, api_key: str | None) -> Login:
    """Each comes from its argument, else from the environment, else from the saved file."""
    url = url or os.environ.get("FORKYARD_URL")
    api_key = api_key or os.environ.get("FORKYARD_API_KEY")
    saved = None if url and api_key else load()
    if url:
        url = checked_url(url)
    elif saved:
        url = saved.url
    else:
        detail = "No server is set. Run `forkyard login`, or set FORKYARD_URL and FORKYARD_API_KEY."
        raise NotConfigured("no_url", detail)
    if api_key:
        return Login(url, checked_key(api_key))
    if saved and saved.url == url:
        return saved
    other = f" The saved one is for {saved.url}." if saved else ""
    remedy = f"Run `forkyard login {url}`, or set FORKYARD_API_KEY."
    raise NotConfigured("no_key", f"There is no API key for {url}.{other} {remedy}")
