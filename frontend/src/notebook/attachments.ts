import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { showError } from "../ui/toasts";
import { type Cell, newCellId } from "./cell";
import { dataUrlOf } from "./files";
import type { Notebook } from "./notebook";

const MAX_MEGABYTES = 10;
const FAILURE = "Could not attach the image";

/** Stores an image that is pasted or dropped into a Markdown cell in the notebook itself. */
export function imageAttachments(notebook: Notebook, cell: Cell): Extension {
  function take(transfer: DataTransfer | null, view: EditorView, at?: number | null): boolean {
    const images = [...(transfer?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
    // An office program offers a picture of the text that was copied, along with the text.
    if (images.length === 0 || transfer?.types.includes("text/rtf")) {
      return false;
    }
    if (at != null) view.dispatch({ selection: { anchor: at } });
    for (const image of images) attach(notebook, cell, view, image);
    return true;
  }
  return EditorView.domEventHandlers({
    paste: (event, view) => take(event.clipboardData, view),
    drop: (event, view) => take(event.dataTransfer, view, view.posAtCoords(event)),
  });
}

function attach(notebook: Notebook, cell: Cell, view: EditorView, image: File): void {
  if (image.size > MAX_MEGABYTES * 2 ** 20) {
    const advice = "Put it beside the notebook, and link to it.";
    showError(FAILURE, new Error(`${image.name} is over ${MAX_MEGABYTES} MB. ${advice}`));
    return;
  }
  // Every screenshot is called image.png.
  const plainName = image.name.replace(/[^\w.-]+/g, "-");
  const name = `${newCellId().slice(0, 6)}-${plainName}`;
  notebook.change({
    failure: FAILURE,
    repeatable: true,
    send: async () => {
      const data = (await dataUrlOf(image))?.split(",")[1];
      if (data === undefined) throw new Error(`${image.name} could not be read.`);
      await notebook.request({ type: "attach", cell: cell.id, name, mime: image.type, data });
    },
  });
  view.dispatch(view.state.replaceSelection(`![${plainName}](attachment:${name})`));
}
