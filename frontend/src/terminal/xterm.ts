import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { type ITheme, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { tokenColor } from "../design/theme";
import { hasModifier, IS_MAC } from "../workbench/keys";

/** Makes a cell just over 8 px wide. WebGL rounds the width down, and would cramp 13 px text. */
const FONT_SIZE = 13.4;
const HUES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"] as const;
const SOFTWARE_RENDERERS = /swiftshader|llvmpipe|softpipe|software|basic render/i;

export function createXterm(followLink: (url: string) => boolean): Terminal {
  // A plain click only selects: what a program prints should not be one slip away from opening.
  function openLink(event: MouseEvent, url: string): void {
    if (hasModifier(event) && !followLink(url)) window.open(url, "_blank", "noopener,noreferrer");
  }

  const xterm = new Terminal({
    allowProposedApi: true,
    cursorBlink: true,
    fontFamily: fontFamily(),
    fontSize: FONT_SIZE,
    lineHeight: 1.05,
    linkHandler: { activate: openLink },
    macOptionClickForcesSelection: true,
    minimumContrastRatio: 4.5,
    scrollback: 5000,
    theme: xtermTheme(),
  });
  xterm.loadAddon(new WebLinksAddon(openLink));
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11";
  xterm.attachCustomKeyEventHandler((event) => !handleClipboardKey(xterm, event));
  return xterm;
}

/** xterm measures its cells once, so the font must be there before it opens. */
export async function loadFont(): Promise<void> {
  await document.fonts.load(`${FONT_SIZE}px ${fontFamily()}`).catch(() => {});
}

export function xtermTheme(): ITheme {
  const palette = HUES.flatMap((hue) => {
    const bright = `bright${hue.charAt(0).toUpperCase()}${hue.slice(1)}`;
    return [
      [hue, tokenColor(`--ansi-${hue}`)],
      [bright, tokenColor(`--ansi-bright-${hue}`)],
    ];
  });
  return {
    ...Object.fromEntries(palette),
    background: tokenColor("--bg"),
    foreground: tokenColor("--text"),
    cursor: tokenColor("--text"),
    cursorAccent: tokenColor("--bg"),
    selectionBackground: tokenColor("--selection"),
    scrollbarSliderBackground: tokenColor("--border-strong"),
    scrollbarSliderHoverBackground: tokenColor("--border-input"),
    scrollbarSliderActiveBackground: tokenColor("--border-input"),
  };
}

/** Switches to WebGL where a GPU backs it. In software it is slower than the DOM renderer. */
export async function accelerate(xterm: Terminal): Promise<void> {
  if (!hasGpu()) return;
  try {
    const { WebglAddon } = await import("@xterm/addon-webgl");
    const addon = new WebglAddon();
    addon.onContextLoss(() => addon.dispose());
    xterm.loadAddon(addon);
  } catch (error) {
    console.warn("WebGL failed, so the terminal stays on its DOM renderer.", error);
  }
}

function hasGpu(): boolean {
  const canvas = document.createElement("canvas");
  const gl = canvas.getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer: string = gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return !SOFTWARE_RENDERERS.test(renderer);
}

function fontFamily(): string {
  return getComputedStyle(document.documentElement).getPropertyValue("--font-mono");
}

/** Returns whether the key copies or pastes. On a Mac the Command keys already do. */
function handleClipboardKey(xterm: Terminal, event: KeyboardEvent): boolean {
  if (IS_MAC || event.type !== "keydown" || !event.ctrlKey || event.altKey) return false;
  const key = event.key.toLowerCase();
  if (key === "c" && (event.shiftKey || xterm.hasSelection())) {
    event.preventDefault();
    // Unlike navigator.clipboard, this works on a server without HTTPS.
    document.execCommand("copy");
    xterm.clearSelection();
    return true;
  }
  // Left alone, the key makes the browser paste. Full-screen programs keep their own Ctrl-V.
  return key === "v" && (event.shiftKey || xterm.buffer.active.type === "normal");
}
