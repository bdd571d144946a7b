import { Preference } from "../workbench/preferences";
import type { Layout } from "./kinds";

export const formatOnSave = new Preference<boolean>("formatOnSave", false);
export const vimKeys = new Preference<boolean>("vim", false);
export const wordWrap = new Preference<boolean>("wordWrap", false);
/** The last choice, which the next Markdown file opens with. */
export const markdownLayout = new Preference<Layout>("markdownLayout", "source");
export const FONT_SIZE = { least: 9, usual: 13, most: 28 };
export const fontSize = new Preference<number>("editorFontSize", FONT_SIZE.usual);
