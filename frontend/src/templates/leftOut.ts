import type { Schemas } from "../api/client";

export const PATTERNS_HINT =
  "One path or pattern a line, such as data/*.csv. Start with ! to keep something.";

export const REASONS: Record<Schemas["Omission"]["reason"], string> = {
  credentials: "Credentials",
  logins: "Only its passwords",
  history: "History",
  temporary: "Temporary",
  chosen: "Your choice",
};

export function choicesIn(patterns: string) {
  const lines = patterns.split("\n").flatMap((line) => line.trim() || []);
  return {
    exclude: lines.filter((line) => !line.startsWith("!")),
    keep: lines.flatMap((line) => (line.startsWith("!") && line.slice(1)) || []),
  };
}
