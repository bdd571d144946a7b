"""Stock apps from the real package indexes, in the workbench's frame and in tabs."""

import re

import httpx
from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.support import rest
from tests.support.server import PLAIN_HTTP, eventually

# The last major version that runs on every Node 20.
NEW_VITE_APP = "npm create --yes vite@6 site -- --template vanilla && cd site && npm install"
NEW_DJANGO_APP = """pip install -q --no-compile django && django-admin startproject shop &&
    cd shop && python manage.py migrate && DJANGO_SUPERUSER_PASSWORD=sesame \
    python manage.py createsuperuser --noinput --username ada --email ada@example.org"""


def frame(ide):
    return ide.page.frame_locator("iframe")


def go_to(ide, address):
    bar = ide.page.get_by_role("textbox", name="Address")
    bar.fill(address)
    bar.press("Enter")


def port_row(ide, port):
    return ide.page.get_by_role("list", name="Ports").locator("li", has_text=str(port))


def act_on(ide, name, item):
    ide.button(f"Actions for {name}").click()
    ide.page.get_by_role("menuitem", name=item, exact=True).click()


def serve(ide, name, port):
    ide.write(f"{name}/index.html", f"<h1>{name}</h1>".encode())
    service = {"command": f"python -m http.server {port}", "cwd": name, "port": port}
    ide.api.put(f"/sandboxes/{ide.id}/services/{name}", json=service).raise_for_status()


def test_a_stock_vite_app_loads_and_hot_reloads_on_either_loopback(ide):
    rest.sh(ide.api, {"id": ide.id}, NEW_VITE_APP, timeout_s=110)
    counter = frame(ide).locator("#counter")

    def expect_a_hot_reload(colour):
        counter.click()
        ide.shell(f"echo '#counter {{ color: {colour} }}' >> site/src/style.css")
        expect(counter).to_have_css("color", colour)
        expect(counter).to_have_text("count is 1")

    ide.visit().run("cd site && npm run dev")
    ide.button("Open preview").click()
    expect(ide.button("1 port")).to_be_visible()
    expect_a_hot_reload("rgb(1, 2, 3)")

    ide.run("q")
    ide.expect_prompt()
    ide.run("clear; npm run dev -- --host ::1 --port 5200")
    expect(ide.page.get_by_text("Port 5200 is open")).to_be_visible()
    link = ide.screen.get_by_text("http://[::1]:")
    link.hover(force=True)
    link.click(modifiers=["Control"], force=True)
    expect(ide.page.get_by_role("textbox", name="Address")).to_have_value("localhost:5200/")
    assert [
        port["address"] for port in ide.api.get(f"/sandboxes/{ide.id}/ports").json()["items"]
    ] == ["::1"]
    expect_a_hot_reload("rgb(4, 5, 6)")


def test_a_stock_django_admin_signs_in_whether_or_not_third_party_cookies_are_blocked(
    ide, new_page, account
):
    rest.sh(ide.api, {"id": ide.id}, NEW_DJANGO_APP, timeout_s=110)
    ide.visit().run("cd shop && python manage.py runserver")

    def sign_in(site):
        site.get_by_label("Username").fill("ada")
        site.get_by_label("Password").fill("sesame")
        site.get_by_role("button", name="Log in").click()
        expect(site.get_by_role("heading", name="Site administration")).to_be_visible()

    for is_blocked in (False, True):
        page = new_page(account, blocks_third_party_cookies=is_blocked)
        other = Workbench(page, ide.api, ide.id)
        page.goto(f"/s/{ide.id}")
        other.button("1 port").click()
        port_row(other, 8000).get_by_title("Open the preview").click()
        expect(frame(other).get_by_text("The install worked successfully")).to_be_visible()
        keeps = "() => (document.cookie = 'a=b; SameSite=None; Secure', document.cookie == 'a=b')"
        assert frame(other).locator("body").evaluate(keeps) != is_blocked

        go_to(other, "/admin/")
        sign_in(frame(other))
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Open in a new tab", exact=True).click()
        sign_in(opened.value)
        page.context.close()


def test_a_closed_port_opens_by_itself_and_the_frame_stays_in_its_place(ide):
    serve(ide, "first", 4000)
    serve(ide, "other", 4001)
    ide.write("index.html", b"<h1>Here</h1>")
    ide.visit().button("2 ports").click()
    port_row(ide, 4000).get_by_title("Open the preview").click()
    go_to(ide, "example.org")
    expect(ide.page.locator(".preview input:invalid")).to_be_visible()
    go_to(ide, "3000")
    expect(frame(ide).get_by_text("Nothing is listening on port 3000")).to_be_visible()
    frame(ide).get_by_role("link", name="4001").click()
    expect(frame(ide).get_by_role("heading", name="other")).to_be_visible()

    go_to(ide, "3000")
    expect(frame(ide).get_by_text("Nothing is listening on port 3000")).to_be_visible()
    ide.run("python -m http.server 3000")
    expect(frame(ide).get_by_role("heading", name="Here")).to_be_visible()
    # An app's own link to a private port that has not been opened yet.
    elsewhere = "() => { location.href = location.href.replace('//3000-', '//4002-') }"
    frame(ide).locator("body").evaluate(elsewhere)
    expect(frame(ide).get_by_text("Nothing is listening on port 4002")).to_be_visible()
    ide.page.reload()
    expect(frame(ide).get_by_role("heading", name="Here")).to_be_visible()
    leave = "() => { try { top.location = '/' } catch (error) { return error.name } }"
    frame(ide).get_by_role("heading").click()
    assert frame(ide).locator("body").evaluate(leave) == "SecurityError"

    preview = ide.page.get_by_role("region", name="Preview")
    before = preview.bounding_box()
    ide.page.mouse.move(before["x"], 300)
    ide.page.mouse.down()
    ide.page.mouse.move(before["x"] + 150, 300, steps=3)
    ide.page.mouse.up()
    eventually(lambda: preview.bounding_box()["width"] < before["width"] - 140)
    ide.page.reload()
    expect(frame(ide).get_by_role("heading", name="Here")).to_be_visible()
    assert abs(preview.bounding_box()["width"] - (before["width"] - 150)) < 3
    ide.page.get_by_title("Close Preview").click()
    ide.page.reload()
    expect(ide.screen).to_be_visible()
    expect(preview).to_have_count(0)


def test_a_port_is_kept_running_shared_woken_by_a_visit_and_revoked(ide, new_page):
    ide.write("my site/index.html", b"<h1>Hello</h1>")
    ide.visit().run("cd 'my site' && python -m http.server 3000")
    ide.button("1 port").click()
    act_on(ide, "port 3000", "Keep running")
    ide.confirm("Start service")
    expect(ide.page.get_by_text("Running · python -m http.server 3000")).to_be_visible()
    ide.expect_prompt()
    expect(ide.terminal_tabs).to_have_text(["Terminal 1", "web"])

    def copied(item):
        ide.page.evaluate("navigator.clipboard.writeText('')")
        act_on(ide, "port 3000", item)
        return eventually(lambda: ide.page.evaluate("navigator.clipboard.readText()"))

    link, visitor = copied("Copy link with token"), new_page()
    ide.act("stop")
    expect(port_row(ide, 3000)).to_contain_text("Not listening")
    visitor.goto(link)
    expect(visitor.get_by_role("heading", name="Hello")).to_be_visible()
    expect(ide.status).to_contain_text("Kept awake by a preview")
    expect(ide.terminal_tabs).to_have_text(["Terminal 1", "web"])

    def status_for_a_stranger():
        url = httpx.URL(visitor.url)
        headers = {"Host": url.netloc.decode()}
        return httpx.get(url.copy_with(host="localhost"), headers=headers, **PLAIN_HTTP).status_code

    act_on(ide, "port 3000", "Make public")
    assert status_for_a_stranger() == 401
    ide.confirm("Make public")
    expect(ide.button("1 port · 1 public")).to_be_visible()
    assert (copied("Copy link"), status_for_a_stranger()) == (visitor.url, 200)
    act_on(ide, "port 3000", "Send the real Host header")
    expect(ide.page.get_by_text("The app now sees the host 3000-")).to_be_visible()
    [shared] = ide.api.get(f"/sandboxes/{ide.id}/previews").json()["items"]
    assert (shared["public"], shared["keep_host"]) == (True, True)

    act_on(ide, "port 3000", "Revoke access")
    ide.confirm("Revoke")
    expect(ide.button("1 port")).to_be_visible()
    visitor.goto(link)
    expect(visitor.get_by_role("heading", name="This preview is private")).to_be_visible()


def test_services_show_their_output_and_an_open_preview_lets_the_sandbox_sleep(ide):
    serve(ide, "site", 3000)
    ide.visit().button("1 port").click()
    services = ide.page.get_by_role("region", name="Services")
    ide.tab("site").press("Delete")
    services.get_by_title("Show its terminal").click()
    expect(ide.screen).to_contain_text("Serving HTTP")

    ide.button("New service").click()
    ide.type("echo run >> runs; echo failure $(wc -l < runs); exit 3\n")
    expect(services).to_contain_text("Exited with code 3")
    expect(ide.button("Ports, 1 failed service")).to_be_visible()
    ide.button("Restart web").click()
    ide.expect_on_disk("runs", b"run\nrun\n")
    act_on(ide, "web", "Show the log")
    expect(ide.page.get_by_role("dialog").locator("pre")).to_have_text("failure 2")
    ide.press("Escape")
    act_on(ide, "web", "Remove")
    ide.confirm("Remove")
    expect(services.get_by_role("listitem")).to_have_text([re.compile("^site")])

    port_row(ide, 3000).get_by_title("Open the preview").click()
    expect(frame(ide).get_by_role("heading", name="site")).to_be_visible()
    ide.api.patch(f"/sandboxes/{ide.id}", json={"idle": {"pause_after_s": 4}}).raise_for_status()
    expect(ide.page.get_by_text("This sandbox is paused")).to_be_visible()
    ide.api.patch(f"/sandboxes/{ide.id}", json={"idle": None}).raise_for_status()
    ide.button("Reload").click()
    eventually(lambda: ide.state() == "running")
