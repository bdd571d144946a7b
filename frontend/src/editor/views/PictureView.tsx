import { FileX } from "lucide-react";
import { useMemo, useState } from "react";
import { Notice } from "../../workbench/Notice";
import { Opening } from "../Opening";
import BytesView from "./BytesView";
import { ImageView } from "./ImageView";
import { useBytes } from "./useBytes";

const MAX_BYTES = 32 * 1024 * 1024;

export default function PictureView({ path }: { path: string }) {
  const { part, error } = useBytes(path, 0, MAX_BYTES);
  // Browsers tell the formats apart by their bytes.
  const image = useMemo(() => part && new Blob([part.bytes], { type: "image/png" }), [part]);
  const [broken, setBroken] = useState<Blob | null>(null);
  if (!part || !image) return <Opening path={path} error={error} />;
  if (part.size > MAX_BYTES) return <BytesView path={path} reason="Too large to draw" />;
  if (broken === image) return <BytesView path={path} reason="Not a valid image" />;
  return (
    <>
      {error && (
        <Notice icon={FileX} tone="warning" title="This may be out of date" detail={error} />
      )}
      <ImageView path={path} image={image} onBroken={() => setBroken(image)} />
    </>
  );
}
