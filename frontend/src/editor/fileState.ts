import type { Text } from "@codemirror/state";
import type { TextBuffer } from "./buffer";

export const MAX_FILE_BYTES = 2 * 1024 * 1024;

const OBSTACLES = [
  "binary_file",
  "file_not_found",
  "file_too_large",
  "is_a_directory",
  "not_a_directory",
  "not_a_file",
  "permission_denied",
] as const;

/** Why what is at a path cannot be edited as text. */
export type Obstacle = (typeof OBSTACLES)[number];

export function isObstacle(code: string): code is Obstacle {
  return OBSTACLES.some((obstacle) => obstacle === code);
}

/** The parts of a text file that the editor hides, and that a save puts back. */
export interface Format {
  /** A Python codec's name. */
  encoding: string;
  bom: boolean;
  line_end: "\n" | "\r\n";
}

export interface Colleague {
  name: string;
  canEdit: boolean;
  /** Where their cursor is. */
  offset: number | null;
}

export interface FileState {
  /** Null while loading, and when there is an obstacle. */
  buffer: TextBuffer | null;
  obstacle: Obstacle | null;
  format: Format;
  readOnly: boolean;
  /** Whether edits made on this page are not known to be on disk. */
  edited: boolean;
  /** Whether edits reach the server as they are made. */
  connected: boolean;
  /** Why the file does not open, or is not being saved. */
  error: string | null;
  /** The file's text, if it is text, when the edits cannot be merged into it. They wait. */
  conflict: { text: Text | null } | null;
  /** The file is gone and the buffer holds the only copy. No save brings it back unasked. */
  deleted: boolean;
  /** Who else has it open. */
  colleagues: Colleague[];
}

export const UNOPENED: FileState = {
  buffer: null,
  obstacle: null,
  format: { encoding: "utf-8", bom: false, line_end: "\n" },
  readOnly: false,
  edited: false,
  connected: false,
  error: null,
  conflict: null,
  deleted: false,
  colleagues: [],
};

export type SaveStatus = "saved" | "unsaved" | "saving" | "failed" | "conflict" | "deleted";

export function saveStatus(state: FileState): SaveStatus {
  if (state.conflict) return "conflict";
  if (state.deleted) return "deleted";
  if (!state.edited) return "saved";
  if (state.error) return "failed";
  return state.connected ? "saving" : "unsaved";
}

/** Whether the buffer has text that would be lost with it. A viewer has none of their own. */
export function holdsOnlyCopy({ edited, deleted, readOnly }: FileState): boolean {
  return edited || (deleted && !readOnly);
}

/** The text as a file in UTF-8, the one encoding that a browser can write. */
export function fileOf({ buffer, format }: FileState): Blob {
  const content = buffer?.text.sliceString(0, undefined, format.line_end) ?? "";
  return new Blob([format.bom ? "\uFEFF" : "", content]);
}
