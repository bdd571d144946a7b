import type { Port } from "./ports";

export function SharingTag({ port: { shared } }: { port: Port }) {
  if (!shared) return null;
  return shared.public ? (
    <span className="tag warning" title="Anybody who has the address can open it">
      Public
    </span>
  ) : (
    <span className="tag" title="Whoever has its token can open it">
      Token
    </span>
  );
}
