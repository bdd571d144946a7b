/** The parts of frame.html, and the manners of a guest on somebody else's page. */

export function part<Element extends HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

/**
 * Call this as the reader acts. The result says whether they are still where they were, which is
 * the only time that the focus may be moved for them.
 */
export function whileHere(): () => boolean {
  const before = document.activeElement;
  return () => document.hasFocus() && [before, document.body].includes(document.activeElement);
}

/** Shows a notice under the toolbar, in place of the last one. */
export function notify(tone: "info" | "warning", text: string, ...actions: HTMLElement[]): void {
  const banner = Object.assign(document.createElement("div"), { className: `banner ${tone}` });
  banner.append(Object.assign(document.createElement("p"), { textContent: text }), ...actions);
  dismiss();
  part("notice").append(banner);
}

export function dismiss(): void {
  const notice = part("notice");
  if (document.hasFocus() && notice.contains(document.activeElement)) focusToolbar();
  notice.replaceChildren();
}

export function focusToolbar(): void {
  part("run").focus({ preventScroll: true });
}

export function button(textContent: string, onclick: () => void, look = ""): HTMLButtonElement {
  const className = `button small ${look}`;
  return Object.assign(document.createElement("button"), { textContent, className, onclick });
}

/** Resolves when `signal` aborts, or after `ms` if that is given and comes first. */
export function until(signal: AbortSignal, ms?: number): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    signal.addEventListener("abort", () => resolve());
    if (ms !== undefined) setTimeout(resolve, ms);
  });
}
