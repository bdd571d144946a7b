import { useSyncExternalStore } from "react";

/** A list that plain functions change and a component draws. */
export function createList<T>() {
  let items: T[] = [];
  const listeners = new Set<() => void>();

  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  return {
    update(change: (items: T[]) => T[]): void {
      items = change(items);
      for (const listener of listeners) listener();
    },
    useItems: () => useSyncExternalStore(subscribe, () => items),
  };
}
