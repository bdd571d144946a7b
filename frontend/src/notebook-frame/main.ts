/** Runs inside the frame that shows one HTML or JavaScript output. It has no origin. */

import type { FrameContent, FromFrame, ToFrame } from "./messages";
import "./frame.css";

const element = document.body.appendChild(document.createElement("div"));
element.className = "output data-tables";
let shown: FrameContent = {};
let last = { frame: 0, height: -1 };

async function show(content: FrameContent): Promise<void> {
  shown = content;
  element.innerHTML = content.html ?? "";
  // Scripts set as HTML do not run. Copies do, and each waits for the library before it.
  for (const inert of element.querySelectorAll("script")) {
    if (shown !== content) return;
    const script = document.createElement("script");
    for (const { name, value } of inert.attributes) script.setAttribute(name, value);
    script.text = inert.text;
    const loaded = new Promise((resolve) => {
      script.addEventListener("load", resolve);
      script.addEventListener("error", resolve);
    });
    inert.replaceWith(script);
    if (script.src && !script.noModule && /^$|script|module/.test(script.type)) await loaded;
  }
  try {
    if (content.script) new Function("element", content.script)(element);
  } catch (error) {
    showError(String(error));
  }
  reportHeight();
}

function showError(message: string): void {
  const note = element.appendChild(document.createElement("pre"));
  note.className = "script-error";
  note.textContent = `JavaScript error: ${message}`;
}

function reportHeight(): void {
  if (shown.html === undefined && shown.script === undefined) return;
  const root = document.documentElement;
  const scrollbar = innerHeight > 0 ? innerHeight - root.clientHeight : 0;
  const height = Math.ceil(root.getBoundingClientRect().height) + scrollbar;
  // Content sized by the frame's own height would push it on for ever.
  const chases = innerHeight !== last.frame && height - innerHeight === last.height - last.frame;
  last = { frame: innerHeight, height };
  if (chases && height > innerHeight) {
    root.style.overflowY = "auto";
    return;
  }
  const message: FromFrame = { height };
  parent.postMessage(message, "*");
}

addEventListener("message", ({ source, data }: MessageEvent<ToFrame>) => {
  if (source !== parent || parent === window) return;
  document.documentElement.dataset.theme = data.theme;
  const { html, script } = data.content;
  if (html !== shown.html || script !== shown.script) void show(data.content);
});
addEventListener("error", ({ message }) => showError(message));
addEventListener("click", (event) => {
  // A link would otherwise replace the output with its page.
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (link && !link.getAttribute("href")?.startsWith("#")) link.target = "_blank";
});
new ResizeObserver(reportHeight).observe(document.documentElement);
