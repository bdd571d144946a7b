import { useEffect, useState } from "react";

export interface Load<T> {
  /** The latest answer. It stays while a reload runs or fails. */
  data?: T;
  error?: unknown;
  /** Resolves after a load that began after this call. It never rejects. */
  reload(): Promise<void>;
}

/** Loads something when the component first appears. Only the first `load` given is used. */
export function useLoad<T>(load: () => Promise<T>): Load<T> {
  const [result, setResult] = useState<{ data?: T; error?: unknown }>({});
  const [reload] = useState(() =>
    oneAtATime(() =>
      load().then(
        (data) => setResult({ data }),
        (error: unknown) => setResult(({ data }) => ({ data, error })),
      ),
    ),
  );
  useEffect(() => void reload(), [reload]);
  return { ...result, reload };
}

/** Calls made during a run share the next one, so answers arrive in order and bursts cost two. */
export function oneAtATime(run: () => Promise<void>): () => Promise<void> {
  let running = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      running = run();
      return running;
    });
    return next;
  };
}
