import type { Text } from "@codemirror/state";
import { useEffect, useMemo, useRef, useState } from "react";
import { baseName } from "../../files/paths";
import { Markdown, type MarkdownHost } from "../../markdown/Markdown";
import { pathOf, readImage } from "../../notebook/files";
import { useModel } from "../../workbench/model";
import { useStore } from "../../workbench/store";
import { openFile } from "../actions";
import type { TextBuffer } from "../buffer";
import { previewKind } from "../kinds";
import { ImageView } from "./ImageView";
import { Scroller } from "./Scroller";

interface Props {
  path: string;
  buffer: TextBuffer;
}

/** Markdown or SVG, drawn as it is typed. */
export default function TextPreview({ path, buffer }: Props) {
  const source = useSettled(useStore(buffer).text);
  return previewKind(path) === "svg" ? (
    <SvgPreview path={path} source={source} />
  ) : (
    <MarkdownPreview path={path} source={source} />
  );
}

/** Follows `text` after a pause, which is longer for a text that is slow to draw. */
function useSettled(text: Text): string {
  const [settled, setSettled] = useState(() => text.toString());
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text.toString()), 50 + text.length / 500);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

function SvgPreview({ path, source }: { path: string; source: string }) {
  const image = useMemo(() => new Blob([source], { type: "image/svg+xml" }), [source]);
  return <ImageView path={path} image={image} />;
}

function MarkdownPreview({ path, source }: { path: string; source: string }) {
  const model = useModel();
  const ref = useRef<HTMLDivElement>(null);
  const host = useMemo((): MarkdownHost => {
    // Or else each keystroke would fetch every image again.
    const images = new Map<string, Promise<string | null>>();
    return {
      open(address) {
        const line = Number(/#L(\d+)/.exec(address)?.[1]);
        openFile(model, pathOf(path, address), line ? { line } : undefined);
      },
      async image(address) {
        if (!images.has(address)) images.set(address, readImage(model, pathOf(path, address)));
        const url = await images.get(address);
        if (!url) images.delete(address);
        return url ?? null;
      },
    };
  }, [model, path]);

  useEffect(() => {
    const preview = ref.current?.parentElement;
    const both = preview?.closest(".file-layout");
    if (!preview || !both) return;
    const follow = ({ target }: Event) => {
      if (!(target instanceof Element && target.matches(".cm-scroller"))) return;
      const room = (element: Element) => element.scrollHeight - element.clientHeight;
      preview.scrollTop = (target.scrollTop / (room(target) || 1)) * room(preview);
    };
    both.addEventListener("scroll", follow, true);
    return () => both.removeEventListener("scroll", follow, true);
  }, []);

  return (
    <Scroller className="markdown-preview" label={`Preview of ${baseName(path)}`}>
      <div ref={ref}>
        <Markdown source={source} host={host} />
      </div>
    </Scroller>
  );
}
