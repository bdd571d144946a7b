/** CSS colours for ANSI's, bent as far as WCAG AA needs. */

type Rgb = number[];

const AA = 4.6;
const NAMES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
/** For text on the page's own surfaces, on all of which these tokens are readable. */
const TOKENS = "text danger success warning accent hue-purple hue-teal text-muted".split(" ");
/** For backgrounds, and for text on them. The second eight are the bright ones. */
const SOLIDS = `1b1d24 c92f35 178044 f0cf65 3d56d6 9440c9 0b7a88 d0d2da
  5b5f6c ff8f8f 7fe0a7 fbe79b b3c0ff e2bcff 8ce3ec ffffff`.split(/\s+/);
/** The surfaces under output that give the least contrast. */
const LIGHT_SURFACE = [239, 239, 243];
const DARK_SURFACE = [36, 38, 45];

/** A place in the 256-colour palette, or a colour of its own. */
export type AnsiColour = number | Rgb;

/** Reads one of Anser's class names. */
export function colourOf(name: string | null, trueColour: string | null): AnsiColour | null {
  if (!name) return null;
  if (name === "ansi-truecolor") return trueColour?.split(",").map(Number) ?? null;
  const last = name.slice(name.lastIndexOf("-") + 1);
  if (name.includes("palette")) return Number(last);
  return NAMES.indexOf(last) + (name.includes("bright") ? 8 : 0);
}

export function styleOf(text: AnsiColour | null, background: AnsiColour | null) {
  if (background !== null) {
    const surface = rgbOf(background);
    const wanted = text ?? (luminance(surface) > 0.18 ? 0 : 15);
    return { color: readable(rgbOf(wanted), surface), backgroundColor: `rgb(${surface})` };
  }
  if (text === null) return {};
  if (text === 8) return { color: "var(--text-muted)" };
  if (text === 15) return { color: "var(--text)" };
  if (typeof text === "number" && text < 16) return { color: `var(--${TOKENS[text % 8]})` };
  const rgb = rgbOf(text);
  return { color: `light-dark(${readable(rgb, LIGHT_SURFACE)}, ${readable(rgb, DARK_SURFACE)})` };
}

function rgbOf(colour: AnsiColour): Rgb {
  if (typeof colour !== "number") return colour;
  if (colour < 16) return (SOLIDS[colour]?.match(/../g) ?? []).map((hex) => parseInt(hex, 16));
  if (colour >= 232) return Array(3).fill(8 + (colour - 232) * 10);
  const steps = [36, 6, 1].map((place) => Math.floor((colour - 16) / place) % 6);
  return steps.map((step) => (step === 0 ? 0 : 55 + step * 40));
}

function luminance(rgb: Rgb): number {
  const [red = 0, green = 0, blue = 0] = rgb.map((byte) => {
    const value = byte / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** Moves a colour towards black or white until it stands out from `surface`. */
function readable(colour: Rgb, surface: Rgb): string {
  const behind = luminance(surface) + 0.05;
  const extreme = behind > 0.229 ? 0 : 255;
  for (let step = 0; ; step++) {
    const mixed = colour.map((byte) => Math.round(byte + ((extreme - byte) * step) / 20));
    const ratio = (luminance(mixed) + 0.05) / behind;
    if (step === 20 || Math.max(ratio, 1 / ratio) >= AA) return `rgb(${mixed})`;
  }
}
