/** The messages of docs/notebook-protocol.md. */

export type CellType = "code" | "markdown" | "raw";
/** One thing in several forms, by MIME type. A file may hold anything here, so check before use. */
export type Bundle = Record<string, unknown>;

export type Output =
  | { output_type: "stream"; name: string; text: string }
  | { output_type: "display_data" | "execute_result"; data?: Bundle; metadata?: Bundle }
  | { output_type: "error"; ename?: string; evalue?: string; traceback?: string[] };

export interface WholeCell {
  id: string;
  cell_type: CellType;
  source: string;
  metadata?: Bundle;
  attachments?: Record<string, Bundle> | null;
  execution_count?: number | null;
  outputs?: Output[] | null;
}

export interface OutputsChange {
  length: number;
  set?: Record<string, Output>;
  tails?: Record<string, string>;
}

export interface CellChange {
  id: string;
  source?: string;
  execution_count?: number | null;
  outputs?: OutputsChange;
}

export interface Problem {
  code: string;
  detail: string;
}

export interface KernelSpec {
  name: string;
  display_name: string;
  language: string;
}

export interface InputRequest {
  cell: string;
  prompt: string;
  password: boolean;
}

export interface Status {
  path: string;
  kernel: KernelSpec & {
    state: "off" | "starting" | "idle" | "busy" | "dead";
    problem: string | null;
  };
  running: string | null;
  queued: string[];
  input: InputRequest | null;
  saved: boolean;
  problem: Problem | null;
  notice: string | null;
  can_undo: boolean;
  can_redo: boolean;
}

export interface Variable {
  name: string;
  type: string;
  size: string;
  value: string;
}

export type News =
  | { type: "cells"; order: string[]; cells: WholeCell[] }
  | ({ type: "cell" } & CellChange)
  | ({ type: "status" } & Status);

export type NewCell = { id: string } & (
  | { cell_type: CellType; source: string }
  | { copy_of: string }
);

export type Request =
  | { type: "edit"; cell: string; base: string; source: string }
  | { type: "insert"; after: string | null; cells: NewCell[] }
  | { type: "delete" | "clear_outputs" | "merge" | "run"; cells: string[] }
  | { type: "move"; cells: string[]; after: string | null }
  | { type: "set_type"; cells: string[]; cell_type: CellType }
  | { type: "attach"; cell: string; name: string; mime: string; data: string }
  | { type: "split"; cell: string; at: number; new: string }
  | { type: "undo" | "redo" | "interrupt" | "restart" | "shut_down" | "kernels" | "variables" }
  | { type: "input"; value: string }
  | { type: "set_kernel"; name: string }
  | { type: "complete" | "inspect"; code: string; cursor: number }
  | { type: "save"; overwrite: boolean };

interface Results {
  kernels: { items: KernelSpec[] };
  variables: { items: Variable[] };
  complete: { matches: { text: string; type: string | null }[]; start: number; end: number };
  inspect: { text: string | null };
}

export type Result<Type> = Type extends keyof Results ? Results[Type] : unknown;

/** The sandbox counts code points, and JavaScript counts UTF-16 units. */
export function toCodePoints(text: string, offset: number): number {
  return [...text.slice(0, offset)].length;
}

export function fromCodePoints(text: string, count: number): number {
  return [...text].slice(0, count).join("").length;
}
