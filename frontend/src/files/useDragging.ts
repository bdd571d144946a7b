import { type DragEvent, useEffect, useRef, useState } from "react";
import type { Model } from "../workbench/model";
import { copyInto, moveInto } from "./actions";
import { isWithin, parentOf } from "./paths";

const OPEN_AFTER_MS = 700;

/** Dragging rows to a folder, and dropping files from the user's computer on one. */
export function useDragging(model: Model, enabled: boolean) {
  const { explorer } = model;
  const [folder, setFolder] = useState<string | null>(null);
  const dragged = useRef<string[]>([]);

  useEffect(() => {
    if (!folder) return;
    const timer = setTimeout(() => explorer.expand([folder]), OPEN_AFTER_MS);
    return () => clearTimeout(timer);
  }, [explorer, folder]);

  function destination(event: DragEvent): string | null {
    const path = pathAt(event);
    const into = !path
      ? explorer.state.root
      : explorer.entry(path)?.isFolder
        ? path
        : parentOf(path);
    if (!enabled) return null;
    if (event.dataTransfer.types.includes("Files")) return into;
    const paths = dragged.current;
    if (paths.length === 0 || paths.some((each) => isWithin(into, each))) return null;
    return copies(event) || paths.some((each) => parentOf(each) !== into) ? into : null;
  }

  function onDragOver(event: DragEvent) {
    const into = destination(event);
    const isUpload = event.dataTransfer.types.includes("Files");
    setFolder(into);
    // Also for a file that is refused, which the browser would otherwise open in the page's place.
    event.preventDefault();
    event.stopPropagation();
    event.dataTransfer.dropEffect = !into ? "none" : isUpload || copies(event) ? "copy" : "move";
  }

  const treeProps = {
    onDragStart(event: DragEvent) {
      dragged.current = explorer.targets(pathAt(event));
      event.dataTransfer.setData("text/plain", dragged.current.join("\n"));
      event.dataTransfer.effectAllowed = "copyMove";
    },
    onDragEnter: onDragOver,
    onDragOver,
    onDragLeave(event: DragEvent) {
      if (!event.currentTarget.contains(event.relatedTarget as Node | null)) setFolder(null);
    },
    onDragEnd() {
      dragged.current = [];
      setFolder(null);
    },
    onDrop(event: DragEvent) {
      const into = destination(event);
      event.preventDefault();
      setFolder(null);
      if (!into) return;
      if (event.dataTransfer.types.includes("Files")) {
        // The browser gives these out only while the event lasts.
        const dropped = [...event.dataTransfer.items]
          .map((item) => item.webkitGetAsEntry() ?? item.getAsFile())
          .filter((item) => item !== null);
        void import("./uploading").then(({ upload }) => upload(model, into, dropped));
      } else {
        void (copies(event) ? copyInto : moveInto)(model, dragged.current, into);
      }
      dragged.current = [];
    },
  };
  return { folder, treeProps };
}

function pathAt({ target }: DragEvent): string | null {
  return (target as Element).closest<HTMLElement>("[data-path]")?.dataset.path ?? null;
}

function copies(event: DragEvent): boolean {
  return event.ctrlKey || event.altKey;
}
