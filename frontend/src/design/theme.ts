export type Theme = "light" | "dark";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const YEAR_S = 365 * 24 * 60 * 60;

function systemTheme(): Theme {
  return systemIsDark.matches ? "dark" : "light";
}

export function currentTheme(): Theme {
  const chosen = root.dataset.theme;
  return chosen === "light" || chosen === "dark" ? chosen : systemTheme();
}

/** Switches to the other theme. Switching to the system's theme goes back to following it. */
export function toggleTheme(): void {
  const next = currentTheme() === "dark" ? "light" : "dark";
  const chosen = next === systemTheme() ? "system" : next;
  root.dataset.theme = chosen;
  // In a cookie, the server can set data-theme itself, and no page flashes the wrong colours.
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS.
  document.cookie = `forkyard_theme=${chosen}; path=/; max-age=${YEAR_S}; samesite=lax`;
}

/** Calls `listener` when the theme may have changed. Returns the function that stops this. */
export function onThemeChange(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  observer.observe(root, { attributeFilter: ["data-theme"] });
  systemIsDark.addEventListener("change", listener);
  return () => {
    observer.disconnect();
    systemIsDark.removeEventListener("change", listener);
  };
}

/** A colour token's present value as rgb() or rgba(), for drawing on a canvas. */
export function tokenColor(token: `--${string}`): string {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
