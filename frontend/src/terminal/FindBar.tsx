import { ArrowDown, ArrowUp, CaseSensitive, Regex, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { tokenColor } from "../design/theme";
import { IconButton } from "../ui/Button";
import { useStore } from "../workbench/store";
import type { TerminalScreen } from "./screen";

/** The add-on takes only #rrggbb. */
function hex(token: `--${string}`): string {
  const parts = tokenColor(token).match(/\d+/g)?.slice(0, 3) ?? [];
  return `#${parts.map((part) => Number(part).toString(16).padStart(2, "0")).join("")}`;
}

function isPattern(text: string): boolean {
  try {
    return !!new RegExp(text);
  } catch {
    return false;
  }
}

export function FindBar({ screen }: { screen: TerminalScreen }) {
  const { finding } = useStore(screen);
  const { search } = screen;
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [caseSensitive, setCaseSensitive] = useState(false);
  const [regex, setRegex] = useState(false);
  const [result, setResult] = useState({ resultIndex: -1, resultCount: 0 });
  const valid = !regex || isPattern(text);

  function find(way: "findNext" | "findPrevious", incremental = false) {
    const [plain, current] = [hex("--warning-soft"), hex("--warning")];
    const decorations = {
      matchBackground: plain,
      matchOverviewRuler: plain,
      activeMatchBorder: current,
      activeMatchColorOverviewRuler: current,
    };
    search[way](valid ? text : "", { caseSensitive, regex, incremental, decorations });
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: each request takes the focus again.
  useEffect(() => input.current?.select(), [finding]);
  useEffect(() => {
    const listener = search.onDidChangeResults(setResult);
    return () => {
      listener.dispose();
      search.clearDecorations();
    };
  }, [search]);
  // From the end, where the latest output is.
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new question searches.
  useEffect(() => {
    search.clearDecorations();
    find("findPrevious", true);
  }, [text, caseSensitive, regex]);

  function onKeyDown({ key, shiftKey, target }: KeyboardEvent) {
    if (key === "Escape") screen.stopFinding();
    if (key === "Enter" && target === input.current) find(shiftKey ? "findNext" : "findPrevious");
  }

  const { resultIndex, resultCount } = result;
  const place = resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;
  return (
    <search className="terminal-find" onKeyDown={onKeyDown}>
      <input
        ref={input}
        className="input"
        aria-label="Find in the terminal"
        placeholder="Find"
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <output>{text && (!valid ? "Bad pattern" : resultCount ? place : "No match")}</output>
      <IconButton
        small
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={caseSensitive}
        onClick={() => setCaseSensitive(!caseSensitive)}
      />
      <IconButton
        small
        icon={Regex}
        label="Regular expression"
        aria-pressed={regex}
        onClick={() => setRegex(!regex)}
      />
      <IconButton small icon={ArrowUp} label="Earlier match" onClick={() => find("findPrevious")} />
      <IconButton small icon={ArrowDown} label="Later match" onClick={() => find("findNext")} />
      <IconButton small icon={X} label="Close the search" onClick={() => screen.stopFinding()} />
    </search>
  );
}
