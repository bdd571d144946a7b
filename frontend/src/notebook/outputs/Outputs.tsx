import { ChevronRight, ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { memo, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { MarkdownHost } from "../../markdown/Markdown";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/plural";
import { useStore } from "../../workbench/store";
import type { Cell } from "../cell";
import type { Output } from "../protocol";
import { AnsiText } from "./AnsiText";
import { Contained } from "./Contained";
import { Display } from "./Display";
import "./outputs.css";

/** Output taller than this scrolls in a box of its own. A figure or two stay whole. */
const LONG_PX = 1100;
const HOLD_MS = 400;

interface OutputsProps {
  cell: Cell;
  host: MarkdownHost;
  busy: boolean;
}

export function Outputs({ cell, host, busy }: OutputsProps) {
  const { outputs, collapsed, scrolled } = useStore(cell);
  const { holder, box, content, long } = useOutputBox(busy);
  return (
    <div ref={holder} className="cell-outputs">
      <div>
        {collapsed && outputs.length > 0 && (
          <Button
            small
            variant="ghost"
            icon={ChevronRight}
            onClick={() => cell.show({ collapsed: false })}
          >
            {plural(outputs.length, "hidden output")}
          </Button>
        )}
        <div ref={box} className="output-box" data-scrolled={long && scrolled}>
          <div ref={content} className="output-list">
            {!collapsed &&
              outputs.map((output, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: an update must reuse its element.
                <Contained key={index} subject={output}>
                  <OutputView output={output} host={host} />
                </Contained>
              ))}
          </div>
        </div>
        {long && (
          <Button
            small
            variant="ghost"
            icon={scrolled ? ChevronsUpDown : ChevronsDownUp}
            onClick={() => cell.show({ scrolled: !scrolled })}
          >
            {scrolled ? "Show all" : "Show less"}
          </Button>
        )}
      </div>
    </div>
  );
}

/**
 * While a cell runs, its output keeps its height for a moment after it is cleared, so that an
 * animation does not shake the page. A long output follows its end until the user scrolls up.
 */
function useOutputBox(busy: boolean) {
  const holder = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [long, setLong] = useState(false);
  const isBusy = useEffectEvent(() => busy);

  useLayoutEffect(() => {
    const [outer, scroller, list] = [holder.current, box.current, content.current];
    const inner = outer?.firstElementChild;
    if (!outer || !scroller || !list || !inner) return;
    let timer: number | undefined;
    let following = false;
    let lastTop = 0;
    const fit = () => outer.style.setProperty("--held", `${inner.clientHeight}px`);
    const observer = new ResizeObserver(() => {
      setLong(list.clientHeight > LONG_PX);
      if (isBusy() && scroller.dataset.scrolled !== "true") following = true;
      if (following) scroller.scrollTop = scroller.scrollHeight;
      clearTimeout(timer);
      if (inner.clientHeight >= outer.clientHeight) fit();
      else timer = window.setTimeout(fit, HOLD_MS);
    });
    observer.observe(list);
    observer.observe(inner);
    scroller.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      if (scrollHeight - scrollTop - clientHeight < 4) following = true;
      else if (scrollTop < lastTop) following = false;
      lastTop = scrollTop;
    };
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, []);

  return { holder, box, content, long };
}

interface OutputViewProps {
  output: Output;
  host: MarkdownHost;
}

const OutputView = memo(({ output, host }: OutputViewProps) => {
  switch (output?.output_type) {
    case "stream": {
      const kind = output.name === "stderr" ? "stderr" : undefined;
      return <AnsiText text={String(output.text ?? "")} kind={kind} />;
    }
    case "error": {
      const { ename, evalue, traceback } = output;
      const lines = Array.isArray(traceback) ? traceback.join("\n") : "";
      return <AnsiText text={lines || [ename, evalue].filter(Boolean).join(": ")} kind="error" />;
    }
    case "display_data":
    case "execute_result": {
      const data = typeof output.data === "object" ? output.data : null;
      return <Display data={data ?? {}} metadata={output.metadata ?? {}} host={host} />;
    }
    default:
      return <p className="output-note">This output is of an unknown kind.</p>;
  }
});
