import { type ReactNode, useState } from "react";
import { messageOf } from "../api/client";

interface Work {
  busy: boolean;
  /** Why the last one failed. A toast would be behind the dialog. */
  problem: ReactNode;
  /** Never rejects. */
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The calls that one part of a dialog makes. */
export function useWork(): Work {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  return {
    busy,
    problem: problem && (
      <p className="banner error" role="alert">
        {problem}
      </p>
    ),
    async run(work) {
      setBusy(true);
      setProblem(undefined);
      await work().catch((error: unknown) => setProblem(messageOf(error)));
      setBusy(false);
    },
  };
}
