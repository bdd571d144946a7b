import { type MouseEvent, useLayoutEffect, useRef } from "react";
import { renderMarkdown, type Surroundings } from "./render";
import "./markdown.css";

export interface MarkdownHost extends Surroundings {
  /** Opens what a relative link names. */
  open?(address: string): void;
}

interface MarkdownProps {
  source: string;
  /** The text is drawn again when this changes, so keep it the same object. */
  host?: MarkdownHost;
}

const ELSEWHERE = /^(https?:|mailto:|\/\/)/i;

/** Draws untrusted Markdown. A `#` link looks for its heading in the nearest `[data-anchors]`. */
export function Markdown({ source, host }: MarkdownProps) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    ref.current?.replaceChildren(renderMarkdown(source, host ?? {}));
  }, [source, host]);

  function follow(event: MouseEvent<HTMLElement>) {
    const address = (event.target as Element).closest("a")?.getAttribute("href");
    if (address == null || ELSEWHERE.test(address) || event.button > 1) return;
    event.preventDefault();
    if (!address.startsWith("#")) return host?.open?.(address);
    const scope = event.currentTarget.closest("[data-anchors]") ?? event.currentTarget;
    const wanted = simplify(decodeAddress(address));
    [...scope.querySelectorAll<HTMLElement>("[data-anchor]")]
      .find(({ dataset }) => simplify(dataset.anchor ?? "") === wanted)
      ?.scrollIntoView();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the links inside are what is clicked.
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click.
    <div ref={ref} className="markdown" onClick={follow} onAuxClick={follow} />
  );
}

export function decodeAddress(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

/** Jupyter and GitHub spell a heading's anchor differently. This makes them the same. */
function simplify(anchor: string): string {
  return anchor.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
