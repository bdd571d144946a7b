import { useSyncExternalStore } from "react";

const narrow = matchMedia("(width < 720px)");

/** Whether the page is about as wide as a phone. */
export function isNarrow(): boolean {
  return narrow.matches;
}

function subscribe(listener: () => void): () => void {
  narrow.addEventListener("change", listener);
  return () => narrow.removeEventListener("change", listener);
}

export function useNarrow(): boolean {
  return useSyncExternalStore(subscribe, isNarrow);
}
