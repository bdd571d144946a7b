"""The real Debian mirror, through the gateway. tests/browser installs from PyPI and npm."""

from tests.support.rest import create, sh


def test_apt_installs_with_no_update_and_no_settings(api):
    sandbox = create(api, network={"allow": ["deb.debian.org"]})

    assert "tree v" in sh(api, sandbox, "sudo apt install -y tree >&2 && tree --version")
