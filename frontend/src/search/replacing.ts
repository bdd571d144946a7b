import { api, body, type Schemas } from "../api/client";
import { baseName } from "../files/paths";
import { confirm } from "../ui/confirm";
import { plural } from "../ui/plural";
import { attempt, toast } from "../ui/toasts";
import { NO_WAKE } from "../workbench/calls";
import type { Model } from "../workbench/model";
import { type Found, searchOf } from "./search";

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const FILES_PER_CALL = 500;
const SKIPS_LISTED = 3;

export function countMatches(count: number): string {
  return `${count.toLocaleString("en")} ${count === 1 ? "match" : "matches"}`;
}

/** Asks, then replaces every match that is on show. */
export async function replaceAll(model: Model): Promise<void> {
  const search = searchOf(model);
  if (search.state.searching) await search.run();
  const { result } = search.state;
  const files = (result?.items ?? [])
    .map((file) => ({ path: file.path, etag: file.etag, matches: search.kept(file) }))
    .filter(({ matches }) => matches.length > 0);
  const count = files.reduce((sum, { matches }) => sum + matches.length, 0);
  if (!result || count === 0) return;
  const { replacement } = result.pattern;
  const what = replacement ? `Each becomes “${replacement}”.` : "Each is removed.";
  const rest = result.cut ? " The search was cut short, so there may be more afterwards." : "";
  const question = {
    title: `Replace ${countMatches(count)} in ${plural(files.length, "file")}?`,
    body: `${what} The files are saved at once.${rest}`,
    action: "Replace",
  };
  if (!(await confirm(question))) return;
  await attempt("Could not replace", async () => report(await send(model, result.pattern, files)));
  await search.run();
}

/** Replaces some matches of one file, and offers to undo that. */
export async function replaceInFile(model: Model, file: Found, matches: number[]): Promise<void> {
  const search = searchOf(model);
  const { result, searching } = search.state;
  const { path, etag } = file;
  if (!result || searching) return;
  await attempt(`Could not replace in ${baseName(path)}`, async () => {
    await model.session.use();
    const before = await model.files.read(path, MAX_FILE_BYTES);
    const outcomes = await send(model, result.pattern, [{ path, etag, matches }]);
    const saved = outcomes[0]?.etag;
    async function undo() {
      if (!before || !saved) return;
      const { bytes } = before;
      await attempt("Could not undo that", () => model.files.write(path, bytes, { etag: saved }));
      await search.run();
    }
    report(outcomes, undo);
  });
  await search.run();
}

async function send(
  { session, documents }: Model,
  pattern: Omit<Schemas["Search"], "path">,
  files: Schemas["FileToChange"][],
): Promise<Schemas["Replaced"][]> {
  const outcomes: Schemas["Replaced"][] = [];
  await session.use();
  await documents.pendingSaves();
  for (let start = 0; start < files.length; start += FILES_PER_CALL) {
    const batch = files.slice(start, start + FILES_PER_CALL);
    const call = api.POST("/api/v1/sandboxes/{sandbox_id}/replace", {
      params: { path: { sandbox_id: session.id } },
      body: { ...pattern, replacement: pattern.replacement ?? "", files: batch },
      headers: NO_WAKE,
    });
    outcomes.push(...(await body(call)).items);
  }
  return outcomes;
}

function report(outcomes: Schemas["Replaced"][], undo?: () => void): void {
  const skipped = outcomes.filter((outcome) => outcome.skipped);
  const count = outcomes.reduce((sum, { replaced }) => sum + replaced, 0);
  if (count > 0) {
    const files = plural(outcomes.length - skipped.length, "file");
    const action = undo && { label: "Undo", onClick: undo };
    toast(`Replaced ${countMatches(count)} in ${files}`, { action });
  }
  if (skipped.length === 0) return;
  const reasons = skipped.map(({ path, skipped }) => `${baseName(path)}: ${skipped?.detail}`);
  const more = reasons.length > SKIPS_LISTED ? ` And ${reasons.length - SKIPS_LISTED} more.` : "";
  const detail = reasons.slice(0, SKIPS_LISTED).join(" ") + more;
  toast(`Skipped ${plural(skipped.length, "file")}`, { detail, error: true });
}
