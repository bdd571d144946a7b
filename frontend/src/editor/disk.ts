import { hasCode } from "../api/client";
import type { FileApi } from "../files/api";
import { decode, type TextFile } from "./encoding";

export const MAX_FILE_BYTES = 2 * 1024 * 1024;

const REFUSALS = [
  "file_not_found",
  "file_too_large",
  "is_a_directory",
  "not_a_file",
  "permission_denied",
] as const;

export type Obstacle = (typeof REFUSALS)[number] | "binary" | "not_utf8";

export interface TextVersion extends TextFile {
  etag: string;
}

/** What is at a path: text, or the reason that the editor cannot show it. */
export type DiskVersion = TextVersion | { obstacle: Obstacle; etag?: string };

/** Reads a file for the editor. Returns null if it still has the ETag `known`. */
export async function readVersion(
  files: FileApi,
  path: string,
  known?: string,
): Promise<DiskVersion | null> {
  try {
    const file = await files.read(path, MAX_FILE_BYTES, known);
    if (!file) return null;
    const decoded = decode(file.bytes);
    const { etag } = file;
    return typeof decoded === "string" ? { obstacle: decoded, etag } : { ...decoded, etag };
  } catch (error) {
    const obstacle = REFUSALS.find((code) => hasCode(error, code));
    if (obstacle) return { obstacle };
    throw error;
  }
}
