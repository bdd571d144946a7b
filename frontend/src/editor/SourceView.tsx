import { use, useCallback, useEffect, useState } from "react";
import { TabScope, useArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { useStore } from "../workbench/store";
import type { TextBuffer } from "./buffer";
import type { FileDocument } from "./document";
import type { Pane } from "./pane";

interface Props {
  document: FileDocument;
  buffer: TextBuffer;
}

export function SourceView({ document, buffer }: Props) {
  const leads = use(TabScope)?.leads ?? true;
  const model = useModel();
  const { wanted } = useStore(document);
  const [pane, setPane] = useState<Pane | null>(null);
  const ref = useCallback(
    (parent: HTMLDivElement) => {
      const shown = buffer.show(parent, model);
      setPane(shown);
      return () => shown.hide();
    },
    [buffer, model],
  );
  useEffect(() => {
    if (!pane || !leads || !wanted) return;
    pane.reveal(wanted);
    document.reveal(null);
  }, [document, pane, leads, wanted]);
  useArea("editor", pane !== null, pane);
  return <div ref={ref} className="mounted" />;
}
