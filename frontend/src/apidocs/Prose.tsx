import { createElement, Fragment } from "react";

/** The Markdown that the schema's descriptions use: paragraphs and `code`. */
export function Prose({ text = "" }: { text?: string }) {
  const paragraphs = text.split(/\n\s*\n/).filter((paragraph) => paragraph.trim());
  return paragraphs.map((paragraph) => (
    <p key={paragraph} className="prose">
      {withCode(paragraph)}
    </p>
  ));
}

function withCode(text: string) {
  const parts = text
    .split("`")
    .map((part, index) => (index % 2 ? createElement("code", null, part) : part));
  // Passed one by one, children need no keys.
  return createElement(Fragment, null, ...parts);
}
