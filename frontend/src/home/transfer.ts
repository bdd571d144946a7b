import { request, type Schemas, upload } from "../api/client";

const homeUrl = (sandboxId: string) => `/api/v1/sandboxes/${sandboxId}/home`;

/** Hands the tar file to the browser, which streams it to the user's disk. */
export async function exportHome(sandboxId: string): Promise<void> {
  const href = `${homeUrl(sandboxId)}?gzip=true`;
  // A download that is refused does not say why, so ask once where the reason can be read.
  await (await request(href)).body?.cancel();
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

export function importHome(
  sandboxId: string,
  tar: File,
  options: Parameters<typeof upload>[2],
): Promise<Schemas["HomeImport"]> {
  return upload(homeUrl(sandboxId), tar, options);
}
