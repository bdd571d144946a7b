import type { Bundle } from "../protocol";

const IMAGE_TYPES = ["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"];
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

export function textIn(bundle: Bundle, type: string): string | undefined {
  const value = bundle[type];
  if (Array.isArray(value)) return value.join("");
  return typeof value === "string" ? value : undefined;
}

/** A URL for an <img>, in which an SVG can neither run nor load anything. */
export function imageIn(bundle: Bundle): { type: string; url: string } | undefined {
  for (const type of IMAGE_TYPES) {
    const content = textIn(bundle, type);
    if (content === undefined) continue;
    // An attached SVG may be in base64, as the other formats always are.
    if (!content.includes("<")) return { type, url: `data:${type};base64,${content}` };
    // Jupyter takes an SVG without its namespace, which an <img> insists on.
    const svg = content.replace(/<svg\b(?![^>]*\sxmlns=)/, `<svg xmlns="${SVG_NAMESPACE}"`);
    const escaped = svg.trim().replace(/[%#\n\r\t]/g, encodeURIComponent);
    return { type, url: `data:${type};charset=utf-8,${escaped}` };
  }
  return undefined;
}
