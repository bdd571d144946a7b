import { nextDiagnostic, previousDiagnostic } from "@codemirror/lint";
import { signatureHelp } from "@codemirror/lsp-client";
import { Compartment, type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap, tooltips } from "@codemirror/view";
import type { Model } from "../workbench/model";
import type { Client } from "./client";
import { completion } from "./completion";
import { hover } from "./documentation";
import { definitionLinks } from "./navigation";
import { renameBox } from "./renaming";
import "./features.css";

const signatures = new Compartment();

/** The library has no command for this, but forgets its tooltip when it is set up anew. */
function closeSignature(view: EditorView): boolean {
  if (!view.dom.querySelector(".cm-lsp-signature-tooltip")) return false;
  view.dispatch({ effects: signatures.reconfigure([]) });
  view.dispatch({ effects: signatures.reconfigure(signatureHelp()) });
  return true;
}

/** The panel below would cover a list that reached into it. */
function tooltipSpace({ dom }: EditorView) {
  return { top: 0, left: 0, right: innerWidth, bottom: dom.getBoundingClientRect().bottom };
}

/** What an editor gains while its server is ready. */
export function features(model: Model, client: Client): Extension {
  return [
    tooltips({ tooltipSpace }),
    completion,
    hover,
    signatures.of(signatureHelp()),
    definitionLinks(model),
    renameBox,
    EditorView.updateListener.of((update) => update.docChanged && client.diagnostics.refresh()),
    Prec.high(
      keymap.of([
        { key: "F8", run: nextDiagnostic, shift: previousDiagnostic },
        { key: "Escape", run: closeSignature },
      ]),
    ),
  ];
}
