import { ImageOff, ZoomIn, ZoomOut } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { formatBytes } from "../../dashboard/size";
import { baseName } from "../../files/paths";
import { dataUrlOf } from "../../notebook/files";
import { Button, IconButton } from "../../ui/Button";
import { EmptyState } from "../../ui/EmptyState";
import { Scroller } from "./Scroller";
import { ViewBar } from "./ViewBar";

const ZOOMS = [0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8, 16];

interface Props {
  path: string;
  image: Blob;
  onBroken?(): void;
}

/** Only ever an `<img>` with a `data:` URL, where an SVG can run nothing and has no origin. */
export function ImageView({ path, image, onBroken }: Props) {
  const ref = useRef<HTMLImageElement>(null);
  const [url, setUrl] = useState<string | null>(null);
  const [size, setSize] = useState<[number, number] | "broken" | null>(null);
  /** Null fits it to the view. */
  const [zoom, setZoom] = useState<number | null>(null);
  useEffect(() => {
    let isCurrent = true;
    void dataUrlOf(image).then((next) => isCurrent && setUrl(next));
    return () => {
      isCurrent = false;
    };
  }, [image]);

  const [width, height] = Array.isArray(size) ? size : [];
  function step(isIn: boolean) {
    const now = zoom ?? (ref.current?.width ?? 1) / (width || 1);
    const next = isIn ? ZOOMS.find((it) => it > now) : ZOOMS.filter((it) => it < now).at(-1);
    setZoom(next ?? now);
  }

  const facts = [width && `${width} × ${height}`, formatBytes(image.size)];
  return (
    <>
      <ViewBar path={path} summary={facts.filter(Boolean).join(" · ")}>
        <IconButton small icon={ZoomOut} label="Zoom out" onClick={() => step(false)} />
        <Button small variant="ghost" title="Show at actual size" onClick={() => setZoom(1)}>
          {zoom === null ? "1:1" : `${Math.round(zoom * 100)}%`}
        </Button>
        <IconButton small icon={ZoomIn} label="Zoom in" onClick={() => step(true)} />
        <Button small variant="ghost" aria-pressed={zoom === null} onClick={() => setZoom(null)}>
          Fit
        </Button>
      </ViewBar>
      <Scroller className="image-stage" label={`Image ${baseName(path)}`}>
        {size === "broken" && (
          <EmptyState icon={ImageOff} title="This image cannot be drawn">
            Its source has an error, or lacks the xmlns attribute.
          </EmptyState>
        )}
        {url && (
          <img
            ref={ref}
            src={url}
            alt={baseName(path)}
            hidden={size === "broken"}
            data-zoom={zoom === null ? "fit" : zoom >= 3 ? "pixels" : "smooth"}
            style={{ width: zoom && width ? zoom * width : undefined }}
            onLoad={({ currentTarget: it }) => setSize([it.naturalWidth, it.naturalHeight])}
            onError={() => (onBroken ? onBroken() : setSize("broken"))}
          />
        )}
      </Scroller>
    </>
  );
}
