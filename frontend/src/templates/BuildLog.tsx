import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { hasCode } from "../api/client";
import { useLoad } from "../api/useLoad";
import { usePolling } from "../ui/usePolling";
import { followLog, readBuild } from "./api";
import "./templates.css";

const POLL_MS = 1000;
const RETRY_MS = 2000;

/** A build's record, kept fresh until it ends. */
export function useBuild(id: string) {
  const load = useLoad(() => readBuild(id));
  usePolling(load.reload, POLL_MS, !load.data?.finished_at);
  return load;
}

/** A build's live log. While it waits for another build, that one's. */
export function BuildLog({ id }: { id: string }) {
  const { data: build } = useBuild(id);
  const awaited = build?.state === "queued" && build.waits_for;
  return awaited ? <BuildLog key={awaited} id={awaited} /> : <Log id={id} />;
}

function Log({ id }: { id: string }) {
  const [log, setLog] = useState("");
  const view = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);

  useEffect(() => {
    const reading = new AbortController();
    const follow = () =>
      followLog(id, reading.signal, setLog).catch((error: unknown) => {
        const isFinal = reading.signal.aborted || hasCode(error, "build_not_found", "signed_out");
        if (!isFinal) setTimeout(follow, RETRY_MS);
      });
    void follow();
    return () => reading.abort();
  }, [id]);

  useLayoutEffect(() => {
    if (log && isAtEnd.current) view.current?.scrollTo(0, view.current.scrollHeight);
  }, [log]);

  return (
    <pre
      ref={view}
      className="build-log"
      role="log"
      aria-label="Log"
      aria-live="off"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isAtEnd.current = scrollTop + clientHeight > scrollHeight - 8;
      }}
    >
      {log || "Waiting for output…"}
    </pre>
  );
}
