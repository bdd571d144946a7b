import { tokenColor } from "../design/theme";

/** Browsers allow a new tab only straight after a click, so it opens before its page exists. */
export function openWaitingTab(label: string): Window | null {
  const tab = window.open();
  if (!tab) return null;
  tab.opener = null;
  tab.document.title = label;
  tab.document.body.textContent = label;
  Object.assign(tab.document.body.style, {
    display: "grid",
    placeItems: "center",
    height: "100vh",
    margin: "0",
    font: "13px system-ui, sans-serif",
    background: tokenColor("--bg"),
    color: tokenColor("--text-muted"),
  });
  return tab;
}
