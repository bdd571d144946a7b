import { useSyncExternalStore } from "react";

const SKEW_MS = measureSkew();

/** The time by the server's clock, which sets every deadline. A laptop's may be minutes off. */
export function serverNow(): number {
  return Date.now() + SKEW_MS;
}

/** `serverNow` to the second, in a component that redraws as it passes. */
export function useNow(): number {
  return useSyncExternalStore(everySecond, () => Math.floor(serverNow() / 1000) * 1000);
}

function everySecond(listener: () => void): () => void {
  let timer: number;
  // On the second itself, so that all countdowns on the page move together.
  function wait() {
    timer = window.setTimeout(
      () => {
        wait();
        listener();
      },
      1000 - (serverNow() % 1000),
    );
  }
  wait();
  return () => clearTimeout(timer);
}

function measureSkew(): number {
  const servedAt = document.getElementById("root")?.dataset.servedAt;
  const [page] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  // A page that came from the browser's cache says nothing of the present.
  if (!servedAt || !page?.transferSize) return 0;
  return Date.parse(servedAt) - (performance.timeOrigin + page.responseStart);
}
