"""Language servers and formatters, as the editor shows them."""

from playwright.sync_api import expect

from tests.support.server import eventually

REPORT = "\ufefffrom prices import {0}\r\n\r\n{0}([])\r\n"
COUNTER = """/** Doubles <img src="https://a.invalid" onerror="alert(1)"> [it](/logout). */
export const twice = (n: number) => n * 2;
"""


def problems(ide, errors):
    return ide.status.get_by_role("button", name=f"Problems: {errors} error")


def offered(ide, name):
    return ide.page.get_by_role("option", name=name, selected=True)


def test_python_from_a_mistake_to_a_rename_and_through_crashes(ide):
    ide.write("prices.py", "def total(cents: list[int]) -> int:\n    return sum(cents)\n")
    ide.write("report.py", REPORT.format("total"))
    ide.write("main.py", "import later\nfrom prices import total\n")
    ide.page.goto(f"/s/{ide.id}")
    ide.edit("main.py")

    problems(ide, 1).click()
    ide.page.get_by_role("treeitem", name="Cannot resolve imported module `later`").click()
    ide.expect_status("Ln 1, Col 8")
    ide.shell("touch later.py")
    expect(ide.page.get_by_text("No problems in the open files")).to_be_visible()

    ide.press("Control+End")
    ide.type("tota")
    expect(offered(ide, "total")).to_be_visible()
    offered(ide, "total").click()
    ide.type("(")
    expect(ide.page.locator(".cm-lsp-active-parameter")).to_have_text("cents: list[int]")
    ide.press("Escape", "Home", "F12")
    expect(ide.page.get_by_role("textbox", name="Contents of prices.py")).to_be_focused()

    ide.press("F2")
    expect(ide.page.get_by_label("New name")).to_be_focused()
    ide.type("add_up\n")
    ide.expect_on_disk("report.py", REPORT.format("add_up").encode())
    ide.expect_on_disk("main.py", b"import later\nfrom prices import add_up\nadd_up()")
    ide.press("Shift+F12")
    expect(ide.page.get_by_role("treeitem", name="add_up([])")).to_be_visible()

    ide.shell("printf '#!/bin/sh\\necho out of luck >&2; exit 1' > ty; install -D ty .local/bin/ty")
    ide.shell("kill -KILL $(pidof ty)")
    ide.button("ty stopped").click()
    expect(ide.page.get_by_text("It ended with exit code 1. out of luck")).to_be_visible()
    ide.shell("rm .local/bin/ty")
    ide.button("Restart").click()
    expect(problems(ide, 1)).to_be_visible()


def test_typescript_imports_what_is_completed_and_formats_on_an_explicit_save(ide):
    ide.write("tsconfig.json", "{}")
    ide.write("counter.ts", COUNTER)
    ide.write("main.ts", "export const   a = ")
    ide.page.add_init_script("localStorage['forkyard:preference:formatOnSave'] = true")
    ide.page.goto(f"/s/{ide.id}")
    ide.edit("main.ts")
    expect(problems(ide, 1)).to_be_visible()

    ide.press("Control+End")
    ide.type("twic")
    expect(offered(ide, "twice")).to_be_visible()
    offered(ide, "twice").click()
    expect(ide.text).to_contain_text('import { twice } from "./counter"')
    ide.type("(")
    documentation = ide.page.locator(".cm-lsp-signature-tooltip")
    expect(documentation).to_contain_text("Doubles")
    expect(documentation.locator("img, [href]")).to_have_count(0)
    ide.type(" 1 )")
    eventually(lambda: ide.idle() or ide.read("main.ts").endswith(b"const   a = twice( 1 )"))

    ide.press("Escape", "ArrowLeft", "ArrowLeft", "Control+s")
    formatted = b'import { twice } from "./counter";\n\nexport const a = twice(1);\n'
    ide.expect_on_disk("main.ts", formatted)

    # The cursor is still after the 1. What cannot be formatted is saved all the same.
    ide.type(" +")
    ide.press("Control+s")
    expect(ide.page.get_by_text("main.ts was not formatted")).to_be_visible()
    ide.expect_on_disk("main.ts", formatted.replace(b"(1)", b"(1 +)"))
