"""The Desktop tab, and Playwright attached to the desktop's Chromium."""

import json

import pytest
from playwright.sync_api import Error, expect

from tests.browser.workbench.driver import Workbench
from tests.desktop.support import FORM, new_desk
from tests.support.server import eventually

JAPANESE = "日本語を貼り付ける 😀"


@pytest.fixture
def desk(server, account, api):
    return new_desk(server, account, api)


@pytest.mark.timeout(300)
def test_a_person_works_on_the_desktop_and_then_beside_an_agent(page, api, desk, browser):
    ide = Workbench(page, api, desk.sandbox["id"]).visit()
    panel = page.get_by_role("region", name="Desktop")
    screen = panel.get_by_role("application")

    def until(condition):
        return eventually(lambda: ide.idle() or condition(), 60)

    def click(across, down):
        box = screen.bounding_box()
        screen.click(position={"x": box["width"] * across, "y": box["height"] * down})

    def colour_at(across, down):
        return screen.evaluate(
            "(c, [x, y]) => [...c.getContext('2d')"
            ".getImageData(c.width * x, c.height * y, 1, 1).data]",
            [across, down],
        )

    # A Tk program from the terminal appears, on a screen that follows the panel's size.
    expect(screen).to_be_visible(timeout=60_000)
    ide.tab("Desktop").dblclick()
    until(lambda: desk.size()[0] > 1000)
    ide.button("Restore the panel").click()
    until(lambda: desk.size()[0] == 800)
    ide.run("python recorder.py events &")
    until(lambda: colour_at(0.5, 0.5) == [255, 128, 0, 255])

    # Typing and the clipboard, in a Chromium that the terminal started.
    desk.serve_form()
    ide.run(f"kill %1; chromium {FORM}")
    until(lambda: desk.sh("xdotool search --onlyvisible --name 'Form - ' || true"))
    until(lambda: colour_at(0.1, 0.9)[0] > 200 and colour_at(0.1, 0.9) != colour_at(0.1, 0.5))
    click(0.5, 0.4)
    ide.type("Typed: ")
    page.evaluate("text => navigator.clipboard.writeText(text)", JAPANESE)
    ide.press("Control+v")
    ide.type(" Done!")
    ide.press("Control+a", "Control+c")
    story = f"Typed: {JAPANESE} Done!"
    until(lambda: page.evaluate("navigator.clipboard.readText()") == story)
    click(0.5, 0.9)
    assert json.loads(until(lambda: desk.read("submitted.json"))) == {"story": story}
    ide.button("Clipboard").click()
    expect(page.get_by_role("textbox", name="Text")).to_have_value(story)
    page.get_by_role("textbox", name="Text").fill("二度目")
    ide.confirm("Set clipboard")
    until(lambda: desk.sh("xclip -o -selection clipboard") == "二度目")
    click(0.5, 0.4)
    # What is then copied in another window is newer. A headless page never loses the focus.
    page.evaluate("dispatchEvent(new Event('blur')), navigator.clipboard.writeText('Elsewhere')")
    ide.press("Control+v")
    until(lambda: desk.sh("xclip -o -selection clipboard") == "Elsewhere")
    ide.press("F6")
    expect(screen).not_to_be_focused()

    # An agent attaches. It gets the usual size, and megabytes pass both ways.
    attached = browser.browser_type.connect_over_cdp(
        api.post(f"{desk.path}/desktop/cdp").json()["url"]
    )
    (tab,) = attached.contexts[0].pages
    assert tab.evaluate("text => text + text", "é" * 1_000_000) == "é" * 2_000_000
    expect(panel.get_by_role("status")).to_have_text("An agent is working")
    ide.button("Full screen").click()
    until(lambda: page.evaluate("document.fullscreenElement?.ariaLabel") == "Desktop")
    expect(panel).to_contain_text("1280×800")  # noqa: RUF001

    ide.button("Take over").click()
    expect(panel.get_by_role("status")).to_have_text("You have control")
    assert desk.post({"type": "key", "key": "a"}).status_code == 409
    with pytest.raises(Error, match="desktop_taken_over"):
        tab.keyboard.press("a")
    ide.button("Hand back").click()
    expect(ide.button("Take over")).to_be_visible()
    tab.locator("textarea").fill("From Playwright")
    tab.get_by_role("button", name="Send").click()
    until(lambda: "From Playwright" in desk.read("submitted.json"))
    attached.close()

    ide.button("Take over").click()
    until(lambda: desk.get().json()["taken_over"])
    assert desk.size() == (1280, 800)
    page.close()
    eventually(lambda: not desk.get().json()["taken_over"])


def test_a_sandbox_with_no_desktop_says_how_to_get_one(ide):
    ide.visit().button("Desktop").click()

    panel = ide.page.get_by_role("region", name="Desktop")
    expect(panel).to_contain_text("Create one from the desktop template")
    expect(ide.button("Try again")).to_be_focused()
    ide.button("Desktop").click()
    expect(panel).to_be_hidden()
