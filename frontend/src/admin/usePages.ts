import { useEffect, useEffectEvent, useRef, useState } from "react";
import { body } from "../api/client";
import type { Load } from "../api/useLoad";

const PAGE_SIZE = 50;
const TYPING_MS = 200;

export interface Page {
  items: unknown[];
  next_cursor: string | null;
}

export interface Pages<P> extends Load<P> {
  /** From 1. */
  number: number;
  /** Whether `data` is still that of other filters, or of another page. */
  isStale: boolean;
  next(): void;
  previous(): void;
}

/** One page of a long list at a time. New `filters` go back to the first. */
export function usePages<P extends Page>(
  filters: object,
  get: (page: { cursor?: string; limit: number }) => Promise<{ data?: P }>,
): Pages<P> {
  const list = JSON.stringify(filters);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  if (trail.list !== list) setTrail({ list, cursors: [] });
  const { cursors } = trail;
  const wanted = list + cursors.join();
  const [result, setResult] = useState<{ of?: string; data?: P; error?: unknown }>({});
  const latest = useRef({ call: 0, load });
  const isStale = result.of !== wanted;

  async function load(): Promise<void> {
    const call = ++latest.current.call;
    try {
      const data = await body(get({ cursor: cursors.at(-1), limit: PAGE_SIZE }));
      if (call === latest.current.call) setResult({ of: wanted, data });
    } catch (error) {
      if (call !== latest.current.call) return;
      setResult(({ of, data }) => ({ of: wanted, data: of === wanted ? data : undefined, error }));
    }
  }

  // An action may end long after its render, and must reload what is on the screen by then.
  useEffect(() => {
    latest.current.load = load;
  });
  const reload = () => latest.current.load();

  const schedule = useEffectEvent((_wanted: string) => {
    const isTyping = result.of !== undefined && !result.of.startsWith(list);
    return setTimeout(reload, isTyping ? TYPING_MS : 0);
  });
  useEffect(() => {
    const timer = schedule(wanted);
    return () => clearTimeout(timer);
  }, [wanted]);

  const after = isStale ? null : result.data?.next_cursor;
  return {
    data: result.data,
    error: result.error,
    reload,
    number: cursors.length + 1,
    isStale,
    next: () => after && setTrail({ list, cursors: [...cursors, after] }),
    previous: () => setTrail({ list, cursors: cursors.slice(0, -1) }),
  };
}
