import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef } from "react";
import type { DiffLine } from "./unified";

const LINE_HEIGHT = 20;
const TAGS = { added: "ins", removed: "del", same: "span", note: "span" } as const;
const SIGNS = { added: "+", removed: "−", same: "", note: "" };

export function DiffLines({ lines }: { lines: DiffLine[] }) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 30,
  });
  // Only the lines in view are drawn, and the width must not change as others come into it.
  const widest = useMemo(
    () => lines.reduce((most, { text }) => Math.max(most, text.replaceAll("\t", "    ").length), 0),
    [lines],
  );
  const size = {
    height: virtualizer.getTotalSize(),
    width: `calc(var(--gutter) + ${widest + 2}ch)`,
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section ref={scroller} className="diff-lines" aria-label="Diff" tabIndex={0}>
      <div style={size}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const { kind, text, before, after } = lines[index] as DiffLine;
          const Text = TAGS[kind];
          return (
            <div key={index} className="diff-line" data-kind={kind} style={{ top: start }}>
              <span className="diff-gutter" aria-hidden>
                <span>{before}</span>
                <span>{after}</span>
                <span>{SIGNS[kind]}</span>
              </span>
              <Text>{text}</Text>
            </div>
          );
        })}
      </div>
    </section>
  );
}
