export type Layout = "source" | "split" | "preview";

/** Whether it is an image that is not also text. */
export function isPicture(path: string): boolean {
  return /\.(a?png|jpe?g|gif|webp|avif|bmp|ico)$/i.test(path);
}

/** What a text file can be drawn as. */
export function previewKind(path: string): "markdown" | "svg" | null {
  if (/\.svg$/i.test(path)) return "svg";
  return /\.(md|markdown|mkd)$/i.test(path) ? "markdown" : null;
}
