import { LanguageSupport, StreamLanguage, type StringStream } from "@codemirror/language";

const DIRECTIVE = /^(-?include|ifn?eq|ifn?def|else|endif|define|endef|(un)?export|override)\b/;

function token(stream: StringStream): string | null {
  if (stream.sol()) {
    if (stream.match(DIRECTIVE)) return "keyword";
    if (stream.match(/^[\w.-]+(?=\s*[:+?!]*=)/)) return "typeName";
    if (stream.match(/^[^\s:#=][^:#=]*(?=:(?!=))/)) return "labelName";
  }
  if (stream.match(/^#.*/)) return "comment";
  if (stream.match(/^\$([({][\w.-]+[)}]?|[@<^*?%$])/)) return "atom";
  if (stream.match(/^("[^"$]*"|'[^'$]*')/)) return "string";
  if (!stream.match(/^(\w+|\\.)/)) stream.next();
  return null;
}

/** CodeMirror has no mode for it. */
export const makefile = new LanguageSupport(
  StreamLanguage.define({
    name: "makefile",
    token,
    languageData: { commentTokens: { line: "#" } },
  }),
);
