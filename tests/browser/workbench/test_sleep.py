import tarfile

from playwright.sync_api import expect

from tests.support import host
from tests.support.rest import act, history, read
from tests.support.server import eventually
from workers import leases


def set_idle(ide, **times):
    ide.api.patch(f"/sandboxes/{ide.id}", json={"idle": times}).raise_for_status()


def from_the_menu(ide, item):
    ide.button("Sandbox actions").click()
    ide.choose(item)


def test_open_pages_let_it_sleep_and_typing_wakes_it(ide):
    ide.write("notes.txt", b"")
    ide.page.context.new_page().goto("/")
    ide.visit().edit("notes.txt")
    ide.run("kept=yes")
    expect(ide.status).to_contain_text("Kept awake by typing")
    paused = ide.page.get_by_text("This sandbox is paused")

    set_idle(ide, pause_after_s=2)
    expect(paused).to_be_visible()
    ide.idle(3500)  # Longer than any poll or reconnect waits.
    assert history(ide.api, {"id": ide.id})[-1] == "paused"
    set_idle(ide, pause_after_s=None)  # Or it could pause again before the keys have arrived.
    ide.type("echo $kept\n")
    ide.expect_output("yes")

    set_idle(ide, pause_after_s=2)
    expect(paused).to_be_visible()
    set_idle(ide, pause_after_s=None)
    ide.text.click()
    ide.type("woken")
    ide.expect_on_disk("notes.txt", b"woken")


def test_a_stop_is_announced_and_can_be_put_off_and_a_key_ends_it(ide):
    ide.visit().run("true")
    set_idle(ide, stop_after_s=10)
    warning = ide.page.get_by_text("This sandbox stops in")

    ide.button("Keep awake").click()
    expect(warning).to_have_count(0)
    assert "stopped" not in history(ide.api, {"id": ide.id})

    set_idle(ide, stop_after_s=2)
    expect(ide.page.get_by_text("This sandbox is stopped")).to_be_visible()
    ide.press("Enter")
    set_idle(ide, stop_after_s=None)  # Or it could stop again before its terminal has opened.
    expect(ide.terminal.get_by_role("textbox")).to_be_focused()


def test_idle_times_and_a_lifetime_are_set_in_a_dialog(ide):
    from_the_menu(ide.visit(), "Sleep and lifetime")
    ide.page.get_by_label("Pause after").select_option("Never")
    ide.page.get_by_label("Stop after").select_option("4 hours")
    ide.page.get_by_label("Delete", exact=True).select_option("7 days from now")
    ide.confirm("Save")

    expect(ide.status).to_contain_text("stops in 4 h · deleted in 7 d")
    assert list(read(ide.api, {"id": ide.id})["idle"].values()) == [None, 14_400, 86_400]

    ide.api.patch(f"/sandboxes/{ide.id}", json={"lifetime_s": 60})
    ide.button("Add an hour").click()
    expect(ide.status).to_contain_text("deleted in 1 h")


def test_opening_an_archived_sandbox_wakes_it_with_progress(ide, server, monkeypatch):
    ide.shell("echo safe > notes.txt")
    from_the_menu(ide.visit(), "Archive")
    ide.confirm("Archive")
    eventually(lambda: ide.state() == "archived", timeout_s=120)
    expect(ide.page.get_by_text("This sandbox is archived")).to_be_visible()

    # The wake waits for its family's turn, so it cannot be over before the page has looked.
    [family] = host.query(server, "SELECT family FROM sandboxes_sandbox WHERE id = ?", ide.id)
    monkeypatch.setattr(leases, "config", lambda: server.config)
    with leases.turn(f"family:{family}", lambda _: None):
        ide.page.reload(wait_until="commit")
        expect(ide.page.locator("progress[aria-label=Waking]")).to_be_visible()
    ide.expect_prompt()
    ide.edit("notes.txt")
    ide.expect_lines("safe", "")


def test_the_meters_follow_the_load(ide):
    def reading(name):
        return ide.status.get_by_label(name, exact=True).evaluate("meter => meter.value")

    ide.visit().run("head -c 100M /dev/urandom > big; python3 -c 'b = b\"x\" * 10**8\nwhile 1: 0'")

    eventually(lambda: reading("CPU") > 0.1 and min(reading("Memory"), reading("Disk")) > 10**8)
    expect(ide.status).to_contain_text("Kept awake by a busy CPU")


def test_a_home_is_exported_and_imported_again(ide, tmp_path):
    ide.write("notes.txt", b"")
    ide.visit().edit("notes.txt")
    ide.type("exported")
    with ide.page.expect_download() as download:
        from_the_menu(ide, "Export home")
    with tarfile.open(download.value.path()) as archive:
        assert archive.extractfile("notes.txt").read() == b"exported"
    ide.write("notes.txt", b"ruined")
    ide.expect_lines("ruined")

    from_the_menu(ide, "Import home")
    chooser = ide.page.get_by_role("dialog").get_by_label("Tar file")
    (tmp_path / "bad.tar").write_text("not an archive")
    chooser.set_input_files(tmp_path / "bad.tar")
    ide.confirm("Import")
    expect(ide.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("tar")
    chooser.set_input_files(download.value.path())
    ide.confirm("Import")
    ide.confirm("Done")
    ide.expect_lines("exported")

    ide.shell("sudo install -m 600 /dev/null secret")
    from_the_menu(ide, "Export home")
    expect(ide.page.get_by_role("alert")).to_contain_text("secret")


def test_a_lost_hosts_sandbox_waits_for_a_press_of_start(ide, server):
    """tests/cluster loses real hosts. Here the rows are set as it leaves them."""
    sandbox = {"id": ide.id}
    act(ide.api, sandbox, "stop")
    lost = "problem_code = 'host_lost', problem_detail = ?, is_recovered = true"
    detail = "Its host stopped answering, so its processes have ended."
    host.query(server, f"UPDATE sandboxes_sandbox SET {lost} WHERE id = ?", detail, ide.id)

    ide.page.goto(f"/s/{ide.id}")

    expect(ide.page.get_by_text("host was lost")).to_be_visible()
    expect(ide.page.get_by_text(detail)).to_be_visible()
    assert history(ide.api, sandbox)[-1] == "stopped"
    ide.page.get_by_role("status").get_by_role("button", name="Start").click()
    expect(ide.page.get_by_text("This sandbox was recovered from its backup")).to_be_visible()
