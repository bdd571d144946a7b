import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export const highlighting = HighlightStyle.define([
  { tag: [tags.keyword, tags.modifier, tags.self], color: "var(--hue-purple)" },
  { tag: [tags.string, tags.regexp, tags.inserted, tags.monospace], color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape], color: "var(--warning)" },
  { tag: [tags.typeName, tags.className, tags.attributeName], color: "var(--hue-teal)" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.definition(tags.variableName)),
      tags.function(tags.propertyName),
      tags.standard(tags.variableName),
      tags.definition(tags.propertyName),
      tags.tagName,
      tags.labelName,
    ],
    color: "var(--accent)",
  },
  { tag: tags.comment, color: "var(--text-muted)", fontStyle: "italic" },
  { tag: [tags.meta, tags.processingInstruction], color: "var(--text-muted)" },
  { tag: [tags.invalid, tags.deleted], color: "var(--danger)" },
  { tag: tags.heading, color: "var(--accent)", fontWeight: "600" },
  { tag: [tags.link, tags.url], textDecoration: "underline" },
  { tag: tags.strong, fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: tags.strikethrough, textDecoration: "line-through" },
]);

/** The rest of the look is in editor.css. Every colour is a token, so one theme serves both. */
export const editorTheme = [
  syntaxHighlighting(highlighting),
  EditorView.editorAttributes.of({ class: "code-editor" }),
];
