import { useEffect, useState } from "react";
import { Spinner } from "../ui/Spinner";
import { useStore } from "../workbench/store";
import type { Copying } from "./copying";
import "./sharing.css";

/** That a copy is under way, or why it failed. */
export function CopyProgress({ copying }: { copying: Copying }) {
  const { busy, problem } = useStore(copying);
  if (problem) {
    return (
      <p className="banner error" role="alert">
        {problem}
      </p>
    );
  }
  if (!busy) return null;
  return <Working label="Making your copy. This takes some seconds…" />;
}

/** Work whose length nobody knows, with the time that it has taken. */
export function Working({ label }: { label: string }) {
  return (
    <div className="banner copy-progress">
      <Spinner label={label} />
      <Elapsed />
    </div>
  );
}

function Elapsed() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((count) => count + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span role="timer">{seconds} s</span>;
}
