import json
import zipfile

from playwright.sync_api import expect

from tests.support.server import eventually


def test_the_tree_follows_the_shell_and_watches_only_open_folders(ide):
    watched = set()

    def note(frame):
        message = json.loads(frame)
        if message["type"] in ("watch", "unwatch"):
            watched.symmetric_difference_update({message["path"]})

    ide.page.on("websocket", lambda ws: ws.url.endswith("/watch") and ws.on("framesent", note))
    ide.visit().shell("mkdir -p src/deep && touch src/old.txt")
    ide.row("src").click()
    expect(ide.row("old.txt")).to_be_visible()
    assert watched == {"/home/user", "/home/user/src"}

    ide.shell("mv src/old.txt src/new.txt")
    expect(ide.row("new.txt")).to_be_visible()
    expect(ide.row("old.txt")).to_have_count(0)

    ide.row("src").click()
    eventually(lambda: ide.idle() or watched == {"/home/user"})

    ide.row("src").click()
    expect(ide.row("new.txt")).to_be_visible()
    ide.shell("rm -r src && mkdir src && touch src/reborn.txt")
    expect(ide.row("reborn.txt")).to_be_visible()
    ide.shell("touch src/later.txt")
    expect(ide.row("later.txt")).to_be_visible()


def test_a_big_folder_is_listed_whole_and_drawn_in_part(ide):
    ide.shell("mkdir big && cd big && seq 3500 | xargs touch")
    ide.visit().row("big").click()
    expect(ide.row("1")).to_have_attribute("aria-setsize", "3500")
    assert ide.tree.get_by_role("treeitem").count() < 100

    # The keys make one word, however long the machine takes over them.
    ide.page.evaluate("() => { const now = performance.now(); performance.now = () => now }")
    ide.type("3500")
    expect(ide.row("3500")).to_be_in_viewport()


def test_a_path_is_copied_without_the_clipboard_api_as_over_plain_http(ide):
    ide.page.add_init_script("delete Navigator.prototype.clipboard")
    ide.write("a.txt", "")
    ide.visit().row("a.txt").click(button="right")
    ide.choose("Copy path")
    ide.edit("a.txt")
    ide.press("Control+V")
    ide.expect_lines("/home/user/a.txt")


def test_create_rename_download_and_delete(ide):
    ide.visit().button("New folder").click()
    ide.type("docs\n")
    ide.row("docs").click(button="right")
    ide.choose("New file")
    ide.type("a #1 & ü.txt\n")
    expect(ide.text).to_be_focused()
    ide.type("first")

    ide.row("a #1 & ü.txt").click(button="right")
    ide.choose("Rename")
    ide.type("b\n")
    expect(ide.tab(".txt")).to_have_text(["b.txt"])
    expect(ide.row("b.txt")).to_have_attribute("aria-selected", "true")
    ide.press("ArrowLeft", "F2")
    ide.type("manual\n")
    expect(ide.tab("b.txt")).to_have_attribute("title", "~/manual/b.txt")
    ide.text.click()
    ide.type(" second")
    ide.expect_on_disk("manual/b.txt", b"first second")
    assert ide.shell("find . -name '*.txt'") == "./manual/b.txt"

    ide.row("b.txt").click(button="right")
    with ide.page.expect_download() as download:
        ide.choose("Download")
    assert download.value.suggested_filename == "b.txt"
    assert download.value.path().read_bytes() == b"first second"

    ide.press("ArrowLeft", "Delete")
    expect(ide.tab("b.txt")).to_have_count(0)
    assert ide.shell("ls") == ""
    ide.button("Undo").click()
    ide.expect_on_disk("manual/b.txt", b"first second")

    expect(ide.row("manual")).to_have_attribute("aria-selected", "true")
    ide.tree.press("Shift+Delete")
    ide.confirm("Cancel")
    assert ide.read("manual/b.txt") == b"first second"
    ide.press("Shift+Delete")
    ide.confirm("Delete")
    eventually(lambda: ide.idle() or ide.shell("find . -name '*.txt'") == "")


def test_a_selection_is_dragged_copied_zipped_and_trashed(ide):
    def expect_files(*paths):
        eventually(lambda: ide.idle() or ide.shell("find * -type f | sort") == "\n".join(paths))

    ide.shell("mkdir to; echo old >to/a; echo new >a; touch b c")
    ide.visit().row("a").click(modifiers=["Control"])
    ide.press("Shift+ArrowDown")
    ide.row("b").drag_to(ide.row("to"))
    ide.confirm("Replace")
    expect_files("c", "to/a", "to/b")
    expect(ide.page.get_by_text("Moved 2 items")).to_be_visible()
    ide.tree.press("Control+z")
    expect_files("a", "b", "c", "to/a")
    assert ide.shell("cat to/a a") == "old\nnew"

    expect(ide.tree.get_by_role("treeitem", selected=True)).to_have_text(["a", "b"])
    ide.row("to").click(modifiers=["Control"])
    ide.press("Shift+F10")
    with ide.page.expect_download() as download:
        ide.choose("Download as zip")
    assert zipfile.ZipFile(download.value.path()).namelist() == ["a", "b", "to/", "to/a"]

    ide.press("End", "Control+c", "Control+v")
    expect(ide.row("c copy")).to_have_attribute("aria-selected", "true")
    ide.press("Delete")
    expect_files("a", "b", "c", "to/a")
    ide.button("Upload, download and trash").click()
    ide.choose("Trash")
    ide.button("Restore ~/c copy").click()
    expect_files("a", "b", "c", "c copy", "to/a")


def test_uploads_by_picker_and_by_drop(ide, tmp_path):
    (tmp_path / "site/css").mkdir(parents=True)
    (tmp_path / "site/empty").mkdir()
    (tmp_path / "site/css/ü.css").write_text("new")
    ide.shell("mkdir -p site/css; echo old | tee site/css/ü.css site/mine")

    def pick(item, path):
        ide.button("Upload, download and trash").click()
        with ide.page.expect_file_chooser() as chooser:
            ide.choose(item)
        chooser.value.set_files(path)

    ide.visit()
    pick("Upload a folder", tmp_path / "site")
    ide.confirm("Replace")
    ide.expect_on_disk("site/css/ü.css", b"new")
    assert ide.read("site/mine") == b"old\n"

    browser, box = ide.page.context.new_cdp_session(ide.page), ide.tree.bounding_box()
    data = {"items": [], "files": [str(tmp_path / "site")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        where = {"x": box["x"] + 50, "y": box["y"] + box["height"] - 50}
        browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **where})
    ide.confirm("Keep both")
    expect(ide.page.get_by_text("Uploaded site copy")).to_be_visible()
    assert ide.shell("cd 'site copy'; cat css/*; ls -d empty") == "newempty"

    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 10**6}
    browser.send("Network.enable")
    browser.send("Network.emulateNetworkConditions", slow)
    (tmp_path / "large").write_bytes(bytes(20 * 10**6))
    pick("Upload files", tmp_path / "large")
    eventually(lambda: ide.page.get_by_label("Upload", exact=True).evaluate("bar => bar.value"))
    ide.button("Cancel the upload").click()
    expect(ide.page.get_by_text("Upload cancelled after 0 of 1 file")).to_be_visible()
    assert ide.shell("find . -name large") == ""


def test_a_name_that_is_taken_or_malformed_loses_nothing(ide):
    ide.shell("printf a > a.txt && printf b > b.txt")
    ide.visit().button("New file").click()
    ide.type("a.txt\n")
    expect(ide.page.get_by_text("Could not create a.txt")).to_be_visible()
    field = ide.tree.get_by_role("textbox")
    expect(field).to_have_value("a.txt")
    field.fill("../outside")
    ide.press("Enter")
    expect(ide.page.get_by_text("cannot be used as names")).to_be_visible()
    ide.press("Escape")

    ide.press("End", "F2")
    ide.type("a\n")
    expect(ide.page.get_by_text("Could not rename b.txt")).to_be_visible()
    assert ide.shell("cat a.txt b.txt") == "ab"


def test_a_folder_that_cannot_be_listed_says_so(ide):
    ide.shell("sudo mkdir -m 700 private")
    ide.visit().row("private").click()
    expect(ide.tree).to_contain_text("Permission denied")
