"""What outputs and Markdown look like, and that none of it can act as the app."""

import re

from playwright.sync_api import expect

from tests.browser.workbench.notebook_driver import code, markdown
from tests.support.server import eventually

GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
MARK = "top.document.title = 'ran'"
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7" onload="{MARK}"/>'
MATHS = r"""$a_1 * b_1 * c$, \(\{x\}\), `$code$`, $5 and $10 for $n$

$$
y
- z
$$

\begin{align} p \\ q \end{align}

| h |
|---|
| $|v|$ |

```python
def f(): return "$text$"
```

![attached](attachment:dot.gif) ![beside](pictures/../a%20b.svg) [notes](notes.txt)"""
UNRULY = f"""<img src="x" onerror="{MARK}"><script>{MARK}</script>{SVG}
<style>body {{ display: none }}</style><form><input name="password"></form>
<p id="root" class="dialog" style="position: fixed; text-align: center">kept</p>

<a title="x" class="language-$ dialog $" style="color:var(--$);position:fixed;--z:($)">masked</a>

[link](javascript:alert(1))"""
PAGE = """<div style="height: 300px" id="answer"></div><script>
try { parent.document.title; answer.textContent = 'reached' }
catch { answer.textContent = 'apart ' + origin }</script>"""
TABLE = '<style>td { color: red }</style><table class="dataframe"><tr><td>1.5</td></tr></table>'
PASTE_GIF = """(editor, gif) => {
  const bytes = Uint8Array.from(atob(gif), (character) => character.charCodeAt(0));
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([bytes], 'my dot.gif', { type: 'image/gif' }));
  editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
}"""
LOWEST_CONTRAST = """(spans) => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((byte) => byte / 255)
    .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  return Math.min(...spans.map((span) => {
    const behind = getComputedStyle(span.style.backgroundColor ? span : document.body);
    const ratio = luminance(getComputedStyle(span).color) / luminance(behind.backgroundColor);
    return Math.max(ratio, 1 / ratio);
  }));
}"""


def shown(data):
    return code("", {"output_type": "display_data", "data": data, "metadata": {}})


def test_markdown_and_rich_outputs_show_and_never_run_as_the_app(notebook):
    page = notebook.page
    page.set_viewport_size({"width": 1366, "height": 2400})
    notebook.write("a b.svg", SVG.encode())
    notebook.write("notes.txt", b"linked")
    styles = [f"38;5;{n}" for n in range(256)] + [f"{n % 8 + 30};48;5;{n}" for n in range(256)]
    colours = "".join(f"\x1b[{style}m#\x1b[0m" for style in styles)
    notebook.create(
        markdown(MATHS, attachments={"dot.gif": {"image/gif": GIF}}),
        markdown(UNRULY),
        shown({"text/html": PAGE}),
        shown({"application/javascript": "element.textContent = 'made by ' + origin"}),
        shown({"image/svg+xml": SVG}),
        shown({"text/html": TABLE}),
        shown({"application/json": {"outer": {"inner": 12}}}),
        shown({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "Slider(3)"}),
        code("", {"output_type": "stream", "name": "stdout", "text": colours}),
    )

    text = notebook.cells.first
    formulas = ["a_1 * b_1 * c", r"\{x\}", "n", "y - z", r"\begin{align} p \\ q \end{align}", "|v|"]
    expect(text.locator(".katex annotation")).to_have_text(formulas)
    expect(text).to_contain_text("$code$, $5 and $10")
    expect(text.locator("pre span[class]", has_text='"$text$"')).to_be_visible()
    expect(text.get_by_alt_text("attached")).to_have_js_property("naturalWidth", 1)
    expect(text.get_by_alt_text("beside")).to_have_js_property("naturalWidth", 7)

    unruly = notebook.cells.nth(1).locator(".markdown")
    expect(unruly.get_by_text("kept")).to_have_attribute("style", "text-align: center;")
    expect(unruly.locator("script, style, svg, form, input, [id], [href], .dialog")).to_have_count(
        0
    )

    frame = notebook.output(2).locator("iframe")
    expect(frame.content_frame.locator("#answer")).to_have_text("apart null")
    expect(frame).to_have_css("height", "300px")
    expect(notebook.output(3).frame_locator("iframe").get_by_text("made by null")).to_be_visible()
    expect(notebook.output(4).get_by_role("img")).to_have_js_property("naturalWidth", 7)
    expect(notebook.output(5).get_by_role("cell")).to_have_text("1.5")
    notebook.output(6).get_by_text("outer").click()
    expect(notebook.output(6)).to_contain_text("inner: 12")
    expect(notebook.output(7)).to_contain_text("Slider(3)")
    spans = notebook.output(8).locator("span[style]")
    expect(spans).to_have_count(len(styles))
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert spans.evaluate_all(LOWEST_CONTRAST) >= 4.5
        expect(frame.content_frame.locator("html")).to_have_attribute("data-theme", scheme)
    assert page.title() != "ran"

    unruly.get_by_text("kept").dblclick()
    notebook.press("Control+End")
    notebook.source(1).evaluate(PASTE_GIF, GIF)
    notebook.press("Control+Enter")
    expect(unruly.get_by_alt_text("my-dot.gif")).to_have_js_property("naturalWidth", 1)
    pasted = eventually(lambda: notebook.stored_cells()[1].get("attachments"))
    assert [*pasted.values()] == [{"image/gif": GIF}]

    text.get_by_role("link", name="notes").click()
    notebook.expect_lines("linked")
    # Even with no frame around it, the frame's page does not get the app's origin.
    page.goto("/notebook-frame")
    assert page.evaluate("origin") == "null"


def test_output_is_updated_in_place_and_a_long_one_scrolls(notebook):
    notebook.create(
        "from IPython.display import HTML, clear_output\n"
        "print('gone'); clear_output(wait=True)\n"
        "for n in range(50): print(f'\\r{n}%', end='', flush=True)\n"
        "handle = display(HTML('first'), display_id=True)",
        "handle.update(HTML('second'))\nfor n in range(20_000): print(n)",
    )
    notebook.press("Shift+Enter")
    expect(notebook.output(0)).to_have_text("49%")
    body = notebook.output(0).frame_locator("iframe").locator("body")
    expect(body).to_have_text("first")
    body.evaluate("(body) => body.dataset.same = 'yes'")

    notebook.press("Control+Enter")
    expect(body).to_have_text("second")
    expect(body).to_have_attribute("data-same", "yes")
    expect(notebook.output(1).locator("pre > span").last).to_have_text(re.compile(r"19999\s*$"))
    expect(notebook.button("Show all")).to_be_visible()
    assert notebook.cells.nth(1).bounding_box()["height"] < 768
    notebook.press("o")
    expect(notebook.button("1 hidden output")).to_be_visible()
    expect(notebook.output(1)).to_be_empty()
