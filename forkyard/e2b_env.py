"""`forkyard e2b-env`: the variables that point E2B's SDKs at a server. Needs no root or Django."""

import argparse
import os
import re
from urllib.parse import urlsplit

from forkyard.config import SetupError, config

_KEY = re.compile(r"(?:fy|e2b)_([0-9a-f]+)")
# Nothing in it needs quoting, so the lines suit a shell, an env file and `docker --env-file` alike.
_URL = re.compile(r"https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?")


def variables(key: str, url: str) -> dict[str, str]:
    if not (secret := _KEY.fullmatch(key.strip())):
        raise SetupError("--key must be an API key, `fy_` and hex digits. See `forkyard token`.")
    if not _URL.fullmatch(url := url.removesuffix("/")):
        raise SetupError(f"--url must be like https://forkyard.example.org, not {url!r}.")
    # Whichever is left unset sends the SDKs to E2B's own servers.
    return {
        "E2B_API_KEY": f"e2b_{secret[1]}",  # Older SDKs insist on this prefix.
        "E2B_API_URL": f"{url}/e2b/api",
        "E2B_SANDBOX_URL": f"{url}/e2b/sandbox",
        "E2B_VOLUME_API_URL": f"{url}/e2b/api",
        "E2B_DOMAIN": urlsplit(url).netloc,
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", help="default: FORKYARD_API_KEY, or that of `forkyard login`")
    parser.add_argument("--url", help="default: FORKYARD_URL, that of `login`, or this machine's")


def _key_and_url(options: argparse.Namespace) -> tuple[str, str]:
    from forkyard.client import NotConfigured, login  # Slow to load, and `up` does without.

    try:
        url = options.url or os.environ.get("FORKYARD_URL")
        url = url or (saved.url if (saved := login.load()) else config().url)
        return options.key or login.resolve(url, None).api_key, url
    except NotConfigured as error:
        raise SetupError(error.detail) from None


def run(options: argparse.Namespace) -> None:
    for name, value in variables(*_key_and_url(options)).items():
        print(f"{name}={value}")
