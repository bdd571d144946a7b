import { Preference } from "../workbench/preferences";

export const formatOnSave = new Preference<boolean>("formatOnSave", false);
export const vimKeys = new Preference<boolean>("vim", false);
export const wordWrap = new Preference<boolean>("wordWrap", false);
export const FONT_SIZE = { least: 9, usual: 13, most: 28 };
export const fontSize = new Preference<number>("editorFontSize", FONT_SIZE.usual);
