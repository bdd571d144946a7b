import { ChevronFirst, ChevronLast, ChevronLeft, ChevronRight, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { formatBytes } from "../../dashboard/size";
import { baseName } from "../../files/paths";
import { Button, IconButton } from "../../ui/Button";
import { Notice } from "../../workbench/Notice";
import { Opening } from "../Opening";
import { hexRows, pageText, SLACK_BYTES } from "./pages";
import { Scroller } from "./Scroller";
import { type Bytes, useBytes } from "./useBytes";
import { ViewBar } from "./ViewBar";

const HEX_PAGE = 4 * 1024;
const TEXT_PAGE = 64 * 1024;

interface Props {
  path: string;
  /** Why the file is not in the editor. */
  reason: string;
}

/** A file of any size, read-only and a page at a time, as text or in hexadecimal. */
export default function BytesView({ path, reason }: Props) {
  const { part, error } = useBytes(path, 0, HEX_PAGE);
  if (!part) return <Opening path={path} error={error} />;
  return <Pages path={path} reason={reason} startsAsHex={part.bytes.includes(0)} />;
}

function Pages({ path, reason, startsAsHex }: Props & { startsAsHex: boolean }) {
  const [isHex, setHex] = useState(startsAsHex);
  const [offset, setOffset] = useState(0);
  const pageBytes = isHex ? HEX_PAGE : TEXT_PAGE;
  const wanted = Math.floor(offset / pageBytes);
  const { part, error } = useBytes(path, wanted * pageBytes, pageBytes + SLACK_BYTES);
  if (!part) return <Opening path={path} error={error} />;

  const last = Math.max(0, Math.ceil(part.size / pageBytes) - 1);
  const page = Math.min(wanted, last);
  const turnTo = (next: number) => setOffset(Math.max(0, Math.min(next, last)) * pageBytes);
  const turner = (label: string, icon: typeof ChevronLeft, to: number) => (
    <IconButton small label={label} icon={icon} onClick={() => turnTo(to)} />
  );
  return (
    <>
      <ViewBar path={path} summary={`${reason} · ${formatBytes(part.size)}`}>
        {last > 0 && (
          <>
            {turner("First page", ChevronFirst, 0)}
            {turner("Previous page", ChevronLeft, page - 1)}
            <label>
              <input
                type="number"
                aria-label="Page"
                min={1}
                max={last + 1}
                value={page + 1}
                onFocus={({ target }) => target.select()}
                onChange={({ target }) => turnTo(Math.floor(Number(target.value)) - 1)}
              />
              of {(last + 1).toLocaleString("en")}
            </label>
            {turner("Next page", ChevronRight, page + 1)}
            {turner("Last page", ChevronLast, last)}
          </>
        )}
        <Button small variant="ghost" aria-pressed={isHex} onClick={() => setHex(!isHex)}>
          Hex
        </Button>
      </ViewBar>
      {error && <Notice icon={TriangleAlert} tone="error" title="Could not read" detail={error} />}
      <Scroller className="bytes-page" label={`Contents of ${baseName(path)}`} key={part.start}>
        {part.length < TEXT_PAGE ? <HexPage part={part} /> : <pre>{pageText(part)}</pre>}
      </Scroller>
    </>
  );
}

function HexPage({ part }: { part: Bytes }) {
  return hexRows(part).map(([offset, bytes, letters]) => (
    <div key={offset} className="hex-row">
      <span>{offset}</span>
      <span>{bytes}</span>
      <span>{letters}</span>
    </div>
  ));
}
