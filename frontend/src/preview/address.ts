/** A page that the sandbox serves. The path begins with a slash, and may have a query. */
export interface Address {
  port: number;
  path: string;
}

/** What a framed preview may do: nearly all but navigate the page around it. */
export const PERMITTED = [
  "allow-downloads",
  "allow-forms",
  "allow-modals",
  "allow-pointer-lock",
  "allow-popups",
  "allow-popups-to-escape-sandbox",
  "allow-same-origin",
  "allow-scripts",
].join(" ");
const LOCAL_HOSTS = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "[::]"];

/** The app's own link, which signs the owner in to the preview. */
export function entranceOf(sandboxId: string, { port, path }: Address): string {
  return `${location.origin}/s/${sandboxId}/preview/${port}?${new URLSearchParams({ path })}`;
}

/** As the sandbox's own programs print it. */
export function formatAddress({ port, path }: Address): string {
  return `localhost:${port}${path}`;
}

/** The page that a link to localhost, or to one of the sandbox's previews, stands for. */
export function addressOfLink(sandboxId: string, link: string): Address | null {
  const url = URL.parse(link);
  if (!url || !["http:", "https:"].includes(url.protocol)) return null;
  const port = LOCAL_HOSTS.includes(url.hostname)
    ? url.port || "80"
    : url.hostname.match(`^(\\d{1,5})-${sandboxId}\\.`)?.[1];
  if (!Number(port) || Number(port) > 65_535) return null;
  return { port: Number(port), path: url.pathname + url.search + url.hash };
}

/** Also takes "/about", which keeps the port, and "3000/about". */
export function parseAddress(sandboxId: string, typed: string, port: number): Address | null {
  const text = typed.trim().replace(/^:?(?=\d+(?:[/?#]|$))/, "localhost:");
  if (/^([/?#]|$)/.test(text)) return addressOfLink(sandboxId, `http://localhost:${port}${text}`);
  return addressOfLink(sandboxId, /^\w+:\/\//.test(text) ? text : `http://${text}`);
}
