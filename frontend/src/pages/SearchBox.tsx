import { Search } from "lucide-react";
import { useLayoutEffect, useRef } from "react";

interface SearchBoxProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** The page's one search field. Pressing / focuses it. */
export function SearchBox({ label, value, onChange }: SearchBoxProps) {
  const input = useRef<HTMLInputElement>(null);

  // A plain effect runs after the paint, so the key would be dead while the box already shows.
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.closest("input, dialog");
      if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <div className="search-box">
      <Search size={14} aria-hidden />
      <input
        ref={input}
        className="input"
        type="search"
        placeholder="Search"
        aria-label={label}
        aria-keyshortcuts="/"
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      {!value && <kbd aria-hidden>/</kbd>}
    </div>
  );
}

/** Whether each word of `query` occurs somewhere in `texts`, in any letter case. */
export function matches(query: string, texts: (string | null | undefined)[]): boolean {
  const haystack = texts.join("\n").toLowerCase();
  const words = query.toLowerCase().split(/\s+/);
  return words.every((word) => haystack.includes(word));
}
