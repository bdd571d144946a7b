/** All that the workbench loads when a notebook is first shown. */

export { type NotebookPlace, NotebookView } from "./NotebookView";
export { Notebook } from "./notebook";
