"""What makes Debian's Chromium start in a sandbox, from a menu, a terminal or the agent."""

import json
import os
import re
from contextlib import suppress

from guest import network, pipes, users
from guest.desktop import FILES

_FLAGS = "/etc/chromium.d/forkyard"
_POLICIES = "/etc/chromium/policies/managed/forkyard.json"
_SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"


def install() -> None:
    script = f"{FILES}/chromium.sh"
    _put(_FLAGS, f"devtools_port={network.DEVTOOLS_PORT}\n[ ! -r {script} ] || . {script}\n")
    policies = {
        "CommandLineFlagSecurityWarningsEnabled": False,
        "DefaultBrowserSettingEnabled": False,
        "BrowserSignin": 0,
        "NewTabPageLocation": "about:blank",
        # Their bubbles would cover the page that an agent is working on.
        "PasswordManagerEnabled": False,
        "AutofillAddressEnabled": False,
        "AutofillCreditCardEnabled": False,
        "TranslateEnabled": False,
        # Chromium reads none of the variables that lead other programs to these.
        "CACertificates": sorted(_read(users.AUTHORITIES) - _read(_SYSTEM_AUTHORITIES)),
    }
    _put(_POLICIES, json.dumps(policies, indent=2) + "\n")


def _read(bundle: str) -> set[str]:
    found = re.findall("-----BEGIN CERTIFICATE-----([^-]+)", pipes.read_small_file(bundle))
    return {"".join(lines.split()) for lines in found}


def _put(path: str, text: str) -> None:
    if pipes.read_small_file(path) == text:
        return
    with suppress(OSError):  # On a full disk, the old one stands.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        draft = f"{os.path.dirname(path)}.forkyard"
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o644), "w"
        ) as file:
            file.write(text)
        os.replace(draft, path)
