import type { FileApi } from "../files/api";
import { join, parentOf } from "../files/paths";
import { decodeAddress, type MarkdownHost } from "../markdown/Markdown";
import type { Notebook } from "./notebook";
import { imageIn } from "./outputs/bundle";
import type { Bundle } from "./protocol";

const MAX_IMAGE_BYTES = 20 * 1024 * 1024;
const ATTACHMENT = "attachment:";

/** Lets a cell's Markdown reach its attachments, and the files around the notebook. */
export function markdownHost(
  notebook: Notebook,
  attachments: Record<string, Bundle> | null,
  openFile: (path: string) => void,
): MarkdownHost {
  const resolve = (address: string) => pathOf(notebook.state.path, address);
  return {
    macros: notebook.macros,
    open: (address) => openFile(resolve(address)),
    image: (address) => {
      if (!address.startsWith(ATTACHMENT)) return readImage(notebook.services, resolve(address));
      const name = address.slice(ATTACHMENT.length);
      return imageIn(attachments?.[decodeAddress(name)] ?? attachments?.[name] ?? {})?.url ?? null;
    },
  };
}

export function pathOf(notebookPath: string, address: string): string {
  const relative = decodeAddress(address.replace(/[?#].*/, ""));
  let path = relative.startsWith("/") ? "/" : parentOf(notebookPath);
  for (const name of relative.split("/")) {
    if (name === "..") path = parentOf(path);
    else if (name && name !== ".") path = join(path, name);
  }
  return path;
}

/** As a `data:` URL. A `blob:` URL has the app's origin, where an SVG opened in a tab would run. */
export async function readImage(
  { files }: { files: FileApi },
  path: string,
): Promise<string | null> {
  const file = await files.read(path, MAX_IMAGE_BYTES).catch(() => null);
  if (!file) return null;
  // Browsers tell the other formats apart by their bytes.
  const type = /\.svg$/i.test(path) ? "image/svg+xml" : "image/png";
  return dataUrlOf(new Blob([file.bytes], { type }));
}

export async function dataUrlOf(blob: Blob): Promise<string | null> {
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return reader.result as string | null;
}
