/** Running cells, and what can be asked of the kernel. */

import { confirm } from "../ui/confirm";
import { attempt, toast } from "../ui/toasts";
import type { Cell } from "./cell";
import type { Notebook } from "./notebook";
import type { KernelSpec, Request } from "./protocol";
import { addCell, idsOf } from "./structure";

const LOSS = "Its variables are lost, and cells that are running or waiting stop.";

/** Whether the sandbox is in reach, or will be once this use has woken it. */
export function reachable({ services: { session } }: Notebook): boolean {
  return session.usable || session.state.waking !== null;
}

/** Runs the code among `cells`, and renders the Markdown. Returns false if it could not. */
export function run(notebook: Notebook, cells: Cell[]): boolean {
  const code = cells.filter(({ state }) => state.type === "code");
  // Code that was put off until the link is back would run when nobody expects it.
  if (code.length > 0 && !reachable(notebook)) {
    toast("Nothing was run", { detail: "The sandbox is out of reach. Your edits are kept." });
    return false;
  }
  for (const cell of cells) cell.show({ unrendered: false });
  for (const cell of code) cell.show({ collapsed: false });
  if (code.length === 0) return true;
  notebook.change({
    failure: "Could not run",
    runs: idsOf(code),
    send: async () => {
      // An edit that was refused is refused again here, so that old code does not run.
      for (const cell of code) await notebook.push(cell);
      await notebook.request({ type: "run", cells: idsOf(code) });
    },
  });
  return true;
}

export function runSelected(notebook: Notebook, then: "stay" | "advance" | "insert"): void {
  const { selection } = notebook;
  const { active, anchor } = selection.state;
  const [, end] = selection.range;
  const next = notebook.state.cells[end];
  if (!run(notebook, selection.cells)) return;
  if (then === "stay") selection.select(active ?? undefined, anchor);
  else if (then === "advance" && next) selection.select(next);
  else selection.edit(addCell(notebook, end));
}

export function runRange(notebook: Notebook, start: number, end?: number): void {
  notebook.selection.leaveEditor();
  run(notebook, notebook.state.cells.slice(start, end));
}

/** Sends a request that drops the queue. Returns whether it was carried out. */
async function control(notebook: Notebook, failure: string, request: Request): Promise<boolean> {
  notebook.outbox.dropRuns();
  const done = await attempt(failure, async () => {
    await wake(notebook);
    await notebook.request(request);
    return true;
  });
  return done ?? false;
}

/** Wakes a dozing sandbox, and waits for the link. */
export async function wake(notebook: Notebook): Promise<void> {
  const { session } = notebook.services;
  await session.use();
  if (notebook.state.connected || !session.live) return;
  await new Promise<void>((resolve) => {
    notebook.outbox.add({ failure: "", send: async () => resolve() });
  });
}

/** Asks first, if there is a kernel with anything to lose. */
async function mayEndKernel(notebook: Notebook, title: string, action: string): Promise<boolean> {
  const state = notebook.state.status?.kernel.state;
  return (state !== "idle" && state !== "busy") || confirm({ title, body: LOSS, action });
}

export function interrupt(notebook: Notebook): Promise<boolean> {
  return control(notebook, "Could not interrupt the kernel", { type: "interrupt" });
}

export async function restart(notebook: Notebook, title = "Restart the kernel?"): Promise<boolean> {
  if (!(await mayEndKernel(notebook, title, "Restart"))) return false;
  return control(notebook, "Could not restart the kernel", { type: "restart" });
}

export async function shutDown(notebook: Notebook): Promise<void> {
  if (!(await mayEndKernel(notebook, "Shut the kernel down?", "Shut down"))) return;
  await control(notebook, "Could not shut the kernel down", { type: "shut_down" });
}

export async function changeKernel(notebook: Notebook, spec: KernelSpec): Promise<void> {
  if (spec.name === notebook.state.status?.kernel.name) return;
  if (!(await mayEndKernel(notebook, `Change the kernel to ${spec.display_name}?`, "Change")))
    return;
  await control(notebook, "Could not change the kernel", { type: "set_kernel", name: spec.name });
}
