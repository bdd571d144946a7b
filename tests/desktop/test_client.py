"""The desktop, through the Python client."""

from forkyard.client import Forkyard
from tests.desktop.support import pixels
from tests.support.server import eventually


def test_a_program_sees_clicks_and_types(desk):
    with Forkyard(desk.server.url, desk.account.key) as client, desk.recorder() as (window, events):
        desktop = client.get(desk.sandbox["id"]).desktop
        assert window["id"] in [each.id for each in desktop.windows()]
        desktop.click(window["x"] + 20, window["y"] + 20)
        desktop.type("a")
        desktop.press("Enter")
        eventually(lambda: "down 1 20 20" in events() and "Return" in " ".join(events()))
        assert len(pixels(desktop.screenshot(scale=0.05))) == round(desk.size()[1] / 20)
