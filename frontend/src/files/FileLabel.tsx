import { iconFor } from "./icons";
import { baseName } from "./paths";

/** A file in a flat list: its icon and name, and then its folder. `path` is relative. */
export function FileLabel({ path, title = path }: { path: string; title?: string }) {
  const plain = path.replace(/\/$/, "");
  const name = baseName(plain);
  const Icon = iconFor(name);
  return (
    <>
      <Icon size={14} aria-hidden />
      <span className="row-label truncate" title={title}>
        <span>{name}</span> <span className="muted">{plain.slice(0, -name.length - 1)}</span>
      </span>
    </>
  );
}
