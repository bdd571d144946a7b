import type { LucideIcon } from "lucide-react";

interface MarkedText {
  text: string;
  /** The positions of the characters that match. */
  hits: readonly number[];
}

/** A row of the palette. */
export interface Choice {
  key: string;
  icon?: LucideIcon;
  name: MarkedText;
  detail?: MarkedText;
  tag?: string;
  keys?: string;
  run(): void;
}
