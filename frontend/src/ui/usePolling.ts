import { useEffect, useEffectEvent } from "react";

/** Reads now and again while the page is visible. A failed read waits for the next one. */
export function usePolling(read: () => Promise<unknown>, everyMs: number, enabled = true): void {
  const readLatest = useEffectEvent(read);
  useEffect(() => {
    if (!enabled) return;
    let reading = false;
    async function poll() {
      if (reading || document.hidden) return;
      reading = true;
      await readLatest().catch(() => {});
      reading = false;
    }
    void poll();
    const timer = setInterval(poll, everyMs);
    document.addEventListener("visibilitychange", poll);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", poll);
    };
  }, [everyMs, enabled]);
}
