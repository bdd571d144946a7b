import { highlightCode } from "@lezer/highlight";
import { StyleModule } from "style-mod";
import { languageNamed } from "../editor/languages";
import { highlighting } from "../editor/theme";

const MAX_LENGTH = 100_000;

/** Colours the code in `element` as the editor would. In an unknown language it stays plain. */
export async function highlight(element: Element, languageName: string): Promise<void> {
  const code = element.textContent;
  const language = code.length <= MAX_LENGTH ? languageNamed(languageName) : null;
  const support = language?.support ?? (await language?.load().catch(() => null));
  if (!support) return;
  if (highlighting.module) StyleModule.mount(document, highlighting.module);
  const coloured = new DocumentFragment();
  highlightCode(
    code,
    support.language.parser.parse(code),
    highlighting,
    (textContent, className) =>
      coloured.append(Object.assign(document.createElement("span"), { textContent, className })),
    () => coloured.append("\n"),
  );
  element.replaceChildren(coloured);
}
