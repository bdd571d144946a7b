import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { currentTheme, onThemeChange } from "../../design/theme";
import type { FrameContent, FromFrame, ToFrame } from "../../notebook-frame/messages";
import { useNear } from "../useNear";

const FIRST_HEIGHT = 21;
const MAX_HEIGHT = 20_000;
/** An embed has its own, which the sites that frame the embed may frame too. */
const ADDRESS = `${/^\/e\/[^/]+/.exec(location.pathname)?.[0] ?? ""}/notebook-frame`;

/** HTML or JavaScript from a sandbox, in a frame that has no origin and is as tall as it needs. */
export function Frame({ html, script }: FrameContent) {
  const ref = useRef<HTMLIFrameElement>(null);
  const placeholder = useRef<HTMLDivElement>(null);
  const theme = useSyncExternalStore(onThemeChange, currentTheme);
  const [height, setHeight] = useState(FIRST_HEIGHT);
  // Frames are costly, and a cell can have thousands.
  const near = useNear(placeholder);
  // A frame loads again whenever its cell is moved.
  const [loads, setLoads] = useState(0);

  useEffect(() => {
    function receive({ source, data }: MessageEvent<FromFrame | null>) {
      if (source !== ref.current?.contentWindow || typeof data?.height !== "number") return;
      setHeight(Math.min(Math.max(data.height || 0, 0), MAX_HEIGHT));
    }
    addEventListener("message", receive);
    return () => removeEventListener("message", receive);
  }, []);

  useEffect(() => {
    const message: ToFrame = { theme, content: { html, script } };
    // A frame without an origin cannot be addressed by one.
    if (loads > 0) ref.current?.contentWindow?.postMessage(message, "*");
  }, [loads, theme, html, script]);

  if (!near) return <div ref={placeholder} style={{ height, contentVisibility: "auto" }} />;
  return (
    <iframe
      ref={ref}
      className="output-frame"
      title="Cell output"
      src={ADDRESS}
      sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox allow-downloads"
      referrerPolicy="no-referrer"
      style={{ height, colorScheme: theme }}
      onLoad={() => setLoads((count) => count + 1)}
    />
  );
}
