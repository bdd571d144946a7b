import { Check, Copy } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { IconButton } from "../ui/Button";
import "./codeBlock.css";

const CONFIRMED_MS = 2_000;

/** Text to be copied. `label` names it on the button: "Copy the command". */
export function CodeBlock({ label, children }: { label: string; children: string }) {
  const text = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState(false);

  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(children);
      setCopied(true);
    } catch {
      // Over plain HTTP there is no Clipboard API. If this fails too, the text stays selected.
      if (text.current) getSelection()?.selectAllChildren(text.current);
      setCopied(document.execCommand("copy"));
    }
  }

  return (
    <div className="code-block">
      <pre ref={text}>{children}</pre>
      <IconButton icon={copied ? Check : Copy} label={`Copy the ${label}`} small onClick={copy} />
      <span className="visually-hidden" role="status">
        {copied && "Copied"}
      </span>
    </div>
  );
}
