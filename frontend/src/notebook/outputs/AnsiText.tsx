import { memo, useLayoutEffect, useRef } from "react";
import { ansiNodes, blocksOf } from "./ansi";

/** A program's text. The browser lays out only the blocks that are on screen. */
export function AnsiText({ text, kind }: { text: string; kind?: "stderr" | "error" }) {
  const blocks = blocksOf(text);
  return (
    <pre className="output-text" data-kind={kind}>
      {blocks.map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a block is known by its place.
        <Block key={index} text={block} skippable={index < blocks.length - 1} />
      ))}
    </pre>
  );
}

const Block = memo(({ text, skippable }: { text: string; skippable: boolean }) => {
  const ref = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => ref.current?.replaceChildren(ansiNodes(text)), [text]);
  const lines = text.split("\n").length - 1 || text.length / 100;
  const containIntrinsicBlockSize = `auto ${lines}lh`;
  return (
    <span
      ref={ref}
      style={skippable ? { contentVisibility: "auto", containIntrinsicBlockSize } : undefined}
    />
  );
});
