import { useCallback } from "react";

interface Mountable {
  mount(parent: HTMLElement): () => void;
}

/** Gives a place to a view that draws itself and outlives the component: an editor or a terminal. */
export function Mounted({ view }: { view: Mountable }) {
  const ref = useCallback((parent: HTMLDivElement) => view.mount(parent), [view]);
  return <div ref={ref} className="mounted" />;
}
