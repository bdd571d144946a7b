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
  return (
    <div className="banner copy-progress">
      <Spinner label="Making your copy. This takes some seconds…" />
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
