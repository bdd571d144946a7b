import { type Schemas, upload } from "../api/client";

const homeUrl = (sandboxId: string) => `/api/v1/sandboxes/${sandboxId}/home`;

/** Hands the archive to the browser, which streams it to the user's disk. */
export function exportHome(sandboxId: string): void {
  const href = `${homeUrl(sandboxId)}?gzip=true`;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

export function importHome(
  sandboxId: string,
  archive: File,
  options: Parameters<typeof upload>[2],
): Promise<Schemas["HomeImport"]> {
  return upload(homeUrl(sandboxId), archive, options);
}
