/**
 * A person's colour, the same on every page. Only its hue varies, so it always has AA contrast
 * with `--bg`.
 */
export function colourOf(name: string): string {
  let hash = 0;
  for (const letter of name) hash = (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0;
  // By the golden angle, so that names which differ in one letter land far apart.
  const hue = Math.round((hash * 137.508) % 360);
  return `light-dark(oklch(0.48 0.14 ${hue}), oklch(0.8 0.12 ${hue}))`;
}
