import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";

/** Shows a dialog from code that is no component. Resolves to what the dialog gives to `done`. */
export function ask<Answer = void>(
  render: (done: (answer?: Answer) => void) => ReactNode,
): Promise<Answer | undefined> {
  const host = document.body.appendChild(document.createElement("div"));
  const root = createRoot(host);
  return new Promise<Answer | undefined>((resolve) => root.render(render(resolve))).finally(() => {
    root.unmount();
    host.remove();
  });
}
