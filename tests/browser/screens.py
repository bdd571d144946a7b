"""What tests of any screen need: its controls by name, and axe's findings."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"
# Only colours differ between the themes, so the second gets only that rule.
AUDIT = """async (within) => {
  const still = new CSSStyleSheet();
  still.replaceSync("* { transition: none !important; animation: none !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, still];
  const found = [];
  for (const [theme, runOnly] of [["light"], ["dark", ["color-contrast"]]]) {
    document.documentElement.dataset.theme = theme;
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    const options = { runOnly, iframes: false, resultTypes: ["violations"] };
    for (const { id, impact, nodes } of (await axe.run(within, options)).violations) {
      if (impact !== "serious" && impact !== "critical") continue;
      const [{ html, failureSummary }] = nodes;
      found.push(`${theme}: ${id} (${nodes.length}): ${html.slice(0, 160)} ${failureSummary}`);
    }
  }
  return found;
}"""


def violations(page, within="html"):
    """The serious ones, in either theme. `page` may be a frame."""
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(AXE.read_text())
    return page.evaluate(AUDIT, within)


def assert_accessible(page, within="html"):
    assert violations(page, within) == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str))
