import fuzzysort from "fuzzysort";
import { ArrowRight } from "lucide-react";
import { openFile } from "../editor/actions";
import type { Position } from "../editor/document";
import { iconFor } from "../files/icons";
import { baseName, displayPath, HOME, isWithin, join } from "../files/paths";
import type { Model } from "../workbench/model";
import type { Choice } from "./choice";
import type { FileListing } from "./fileIndex";

const MOST_SHOWN = 50;
/** Scoring a path costs many times what finding its letters does, so only this many are scored. */
const MOST_SCORED = 1500;
const MOST_RECENT = 30;
const POSITION = /^(.*?)(?::(\d*)(?::(\d*))?)?$/s;

function recentFiles({ storage }: Model): string[] {
  const stored = storage.read<unknown>("recentFiles");
  return Array.isArray(stored) ? stored.filter((path) => typeof path === "string") : [];
}

export function rememberRecentFiles(model: Model): void {
  const { documents, storage, session } = model;
  documents.subscribe(() => {
    const path = documents.state.active?.state.path;
    if (!path || session.phase === "deleted") return;
    storage.write("recentFiles", [...new Set([path, ...recentFiles(model)])].slice(0, MOST_RECENT));
  });
}

/** `typed` may end in `:line` or `:line:column`. */
export function fileChoices(model: Model, listing: FileListing, typed: string): Choice[] {
  const [, name = "", line, column] = POSITION.exec(typed.trim()) ?? [];
  const position = line ? { line: Number(line), column: Number(column || 1) } : undefined;
  const inFront = model.documents.state.active?.state.path;
  if (!name && line !== undefined) return inFront ? [lineChoice(model, inFront, position)] : [];

  const folder = listing.folder || (model.session.state.sandbox?.folder ?? HOME);
  const shorten = (path: string) =>
    isWithin(path, folder) ? path.slice(folder.length + 1) : displayPath(path);
  const expand = (path: string) =>
    /^~?\//.test(path) ? path.replace(/^~/, HOME) : join(folder, path);
  const exists = (path: string) =>
    !listing.folder || model.documents.find(path) || listing.paths.includes(shorten(path));
  // The one in front comes after the others, so that Enter goes back to the file before it.
  const recent = recentFiles(model)
    .filter(exists)
    .sort((a, b) => Number(a === inFront) - Number(b === inFront))
    .map(shorten);

  const query = name.replace(/^\.\//, "");
  const found = query
    ? rank(query, recent, listing.paths)
    : [...new Set([...recent, ...listing.paths.slice(0, MOST_SHOWN)])].map(unmarked);
  // A full path opens a file that is not listed: one that is ignored, or outside the project.
  if (/^~?\/.*[^/]$/.test(query)) found.splice(0, found.length, unmarked(query));
  return found.slice(0, MOST_SHOWN).map(({ path, hits }) => {
    const base = baseName(path);
    const start = path.length - base.length;
    return {
      key: path,
      icon: iconFor(base),
      name: { text: base, hits: hits.map((hit) => hit - start) },
      detail: { text: path.slice(0, Math.max(0, start - 1)), hits },
      tag: recent.includes(path) ? "recent" : undefined,
      run: () => openFile(model, expand(path), position),
    };
  });
}

const unmarked = (path: string) => ({ path, hits: [] as number[] });

function lineChoice(model: Model, path: string, position?: Position): Choice {
  const text = position ? `Go to line ${position.line}` : "Type a line number";
  return {
    key: "line",
    icon: ArrowRight,
    name: { text, hits: [] },
    detail: { text: baseName(path), hits: [] },
    run: () => openFile(model, path, position),
  };
}

function rank(query: string, recent: string[], paths: string[]) {
  return [...new Set([...recent, ...shortlist(query, paths)])]
    .flatMap((path) => {
      const start = path.lastIndexOf("/") + 1;
      const byName = fuzzysort.single(query, path.slice(start));
      const match = byName ?? fuzzysort.single(query, path);
      if (!match) return [];
      const hits = match.indexes.map((hit) => (byName ? hit + start : hit));
      const bonus = (byName ? 1 : 0) + (recent.includes(path) ? 0.25 : 0);
      return { path, hits, score: match.score + bonus };
    })
    .sort((a, b) => b.score - a.score || a.path.length - b.path.length);
}

/** The paths that hold each word's letters in order. If there are many, the likeliest of them. */
function shortlist(query: string, paths: string[]): string[] {
  const words = query.toLowerCase().split(/\s+/);
  const tiers: [string[], string[], string[], string[]] = [[], [], [], []];
  for (const path of paths) {
    const lower = path.toLowerCase();
    if (!words.every((word) => holds(lower, word, 0))) continue;
    const start = lower.lastIndexOf("/") + 1;
    if (lower.startsWith(words[0] ?? "", start)) tiers[0].push(path);
    else if (words.every((word) => lower.includes(word))) tiers[1].push(path);
    else tiers[words.every((word) => holds(lower, word, start)) ? 2 : 3].push(path);
  }
  if (tiers[0].length > MOST_SCORED) {
    const length = (path: string) => path.length - path.lastIndexOf("/");
    tiers[0].sort((a, b) => length(a) - length(b));
  }
  return tiers.flat().slice(0, MOST_SCORED);
}

function holds(text: string, letters: string, from: number): boolean {
  let next = from;
  for (const letter of letters) {
    next = text.indexOf(letter, next) + 1;
    if (next === 0) return false;
  }
  return true;
}
