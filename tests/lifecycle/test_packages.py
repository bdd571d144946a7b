"""The real Debian mirror, through the gateway. tests/browser installs from PyPI and npm."""

from tests.support.rest import create, sh


def test_apt_installs_with_no_update_and_no_settings(api):
    sandbox = create(api, network={"allow": ["deb.debian.org"]})

    assert "tree v" in sh(api, sandbox, "sudo apt install -y tree >&2 && tree --version")


def test_wget_trusts_the_gateway(api):
    # A bound secret makes the gateway answer for this host with its own certificate.
    api.put("/secrets/KEY", json={"value": "x", "hosts": ["deb.debian.org:443"]}).raise_for_status()
    sandbox = create(api, secrets=["KEY"])
    fetch = "sudo wget -nv -O- https://deb.debian.org/debian/dists/trixie/InRelease | grep ^Origin"

    assert sh(api, sandbox, f"sudo apt install -y wget >&2 && {fetch}").strip() == "Origin: Debian"
