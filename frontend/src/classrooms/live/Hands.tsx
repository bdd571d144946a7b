import { RelativeTime } from "../../pages/RelativeTime";
import { Button } from "../../ui/Button";
import type { WorkSummary } from "../api";
import { describeVisitors } from "./standing";
import { lowerHand, visit } from "./work";

/** Those who asked for help, the longest waiting first. */
export function Hands({ everyone }: { everyone: WorkSummary[] }) {
  const waiting = everyone
    .flatMap((work) => (work.hand_raised_at ? [{ work, since: work.hand_raised_at }] : []))
    .sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  return (
    <>
      <p className="visually-hidden" role="status">
        {waiting.length > 0 && `Hands raised: ${waiting.length}`}
      </p>
      {waiting.length > 0 && (
        <ol className="live-hands" aria-label="Raised hands">
          {waiting.map(({ work, since }, index) => (
            <li key={work.id} aria-label={work.name}>
              <span className="live-turn" aria-hidden>
                {index + 1}
              </span>
              <p className="truncate" title={work.name}>
                <strong>{work.name}</strong>{" "}
                <span className="muted">
                  {describeVisitors(work) || <RelativeTime at={since} />}
                </span>
              </p>
              <div>
                <Button small disabled={!work.sandbox} onClick={() => visit(work, "watch")}>
                  Watch
                </Button>
                <Button small disabled={!work.sandbox} onClick={() => visit(work, "join")}>
                  Join
                </Button>
                <Button small onClick={() => lowerHand(work)}>
                  Lower hand
                </Button>
              </div>
              {work.question && <p className="live-question">{work.question}</p>}
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
