"""The desktop's life: its first program, a fork, a log-out, and a template saved from it."""

from guest.network import OWN_PORTS
from tests.desktop.support import FORM, Desk
from tests.support import rest
from tests.support.server import eventually


def test_a_fork_starts_its_own_desktop_for_its_first_program(desk):
    desk.act({"type": "open_url", "url": "about:blank"})
    (sandbox,) = rest.fork(desk.api, desk.sandbox)
    fork = Desk(desk.server, desk.account, desk.api, sandbox)
    assert desk.sandbox["id"] in fork.sh("readlink .config/chromium/SingletonLock")
    assert fork.get().json()["running"] is False

    command = "python hello.py &>/dev/null & chromium 'data:text/html,<title>Forked' &>/dev/null &"
    desk.api.post(f"{fork.path}/exec", json={"command": command, "env": {"OF_ONE_CALL": "1"}})

    eventually(lambda: fork.get().json()["running"])
    eventually(lambda: fork.window("Hello") and fork.window("Forked"), 60)
    variables = fork.sh("tr '\\0' '\\n' < /proc/$(pgrep -x xfce4-session)/environ")
    assert "OF_THE_SANDBOX=1" in variables
    assert "OF_ONE_CALL" not in variables
    # X and VNC have no TCP port, even inside.
    listening = fork.sh("ss -Hltn | awk '{print $4}'").split()
    assert set(listening) == {f"127.0.0.1:{port}" for port in OWN_PORTS}

    def logs_out():
        """XFCE refuses while it is still starting."""
        fork.sh("! pgrep -x xfce4-session || timeout 10 xfce4-session-logout -l -f; sleep 0.5")
        return not fork.get().json()["running"]

    eventually(logs_out, 60)
    eventually(lambda: fork.get("/windows").json().get("items") == [])  # Starts it again.

    # The panel's Chromium is the one that the API reaches.
    fork.act({"type": "click", "x": 183, "y": 15})
    from_panel = eventually(lambda: fork.window("Chromium"), 60)
    assert (
        fork.act({"type": "open_url", "url": "about:blank"})[0]["window"]["id"] == from_panel["id"]
    )
    desk.api.delete(fork.path)


def test_publishing_leaves_out_the_browsers_profile_and_cache(desk):
    desk.serve_form()
    desk.act({"type": "open_url", "url": FORM})

    left_out = desk.api.post(f"{desk.path}/publish-preview").json()["items"]

    paths = {item["path"].removeprefix("/home/user/") for item in left_out}
    assert paths >= {".config/chromium", ".cache/chromium"}
    assert eventually(lambda: desk.sh("find ~ /tmp -name Cookies")).startswith(
        "/home/user/.config/chromium/"
    )
