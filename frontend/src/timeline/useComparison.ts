import { useEffect, useEffectEvent, useState } from "react";
import { messageOf } from "../api/client";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";

interface Comparison<T> {
  /** The latest result. It stays while another is read. */
  data?: T;
  error?: string;
  reading: boolean;
}

/**
 * Compares a checkpoint with the present: when the component appears, when the sandbox is back
 * in reach, and at each of the timeline's revisions. `read` may yield partial results.
 */
export function useComparison<T>(read: () => AsyncIterable<T>): Comparison<T> {
  const model = useModel();
  const { live } = useSession();
  const { revision } = useStore(model.timeline);
  const [result, setResult] = useState<Comparison<T>>({ reading: false });
  const results = useEffectEvent(read);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new revision asks for a new read.
  useEffect(() => {
    if (!live) return;
    let wanted = true;
    async function compare() {
      setResult(({ data }) => ({ data, reading: true }));
      await model.documents.pendingSaves();
      for await (const data of results()) {
        if (!wanted) return;
        setResult({ data, reading: true });
      }
      setResult(({ data }) => ({ data, reading: false }));
    }
    compare().catch((error) => wanted && setResult({ error: messageOf(error), reading: false }));
    return () => {
      wanted = false;
    };
  }, [model, live, revision]);

  return { ...result, reading: result.reading && live };
}
