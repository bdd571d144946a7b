import type { Theme } from "../design/theme";

export interface FrameContent {
  html?: string;
  script?: string;
}

export interface ToFrame {
  theme: Theme;
  content: FrameContent;
}

/** The output's own scripts can send this too, so the page trusts none of it. */
export interface FromFrame {
  height: number;
}
