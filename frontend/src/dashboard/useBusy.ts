import { useState } from "react";

/** Whether any of the work handed to the returned function is still under way. */
export function useBusy(): [boolean, <T>(work: Promise<T>) => Promise<T>] {
  const [pending, setPending] = useState(0);

  function whileBusy<T>(work: Promise<T>): Promise<T> {
    setPending((count) => count + 1);
    return work.finally(() => setPending((count) => count - 1));
  }

  return [pending > 0, whileBusy];
}
