/** The code as the server highlights it, which needs no sandbox. */

import { request } from "../api/client";

export const LINE_PX = 20;
const LINES_ABOVE = 2;

/** Null if the published disk has no such file to show. */
export async function fetchListing(
  file: string,
  lines: string | null,
): Promise<HTMLElement | null> {
  const query = new URLSearchParams({ file, lines: lines ?? "" });
  const answer = await request(`${location.pathname}?${query}`, { credentials: "omit" });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  return page.querySelector<HTMLElement>("#listing[tabindex]");
}

export function scrollTopFor(line: number): number {
  return Math.max(0, line - 1 - LINES_ABOVE) * LINE_PX;
}

/** By `scrollTop`, because `scrollIntoView` would scroll the host page too. */
export function revealMarked(listing: HTMLElement): void {
  const marked = [...listing.querySelectorAll("mark")];
  const [first, last] = [marked[0], marked.at(-1)];
  if (!first || !last) return;
  // In a tab that is not shown yet, the frame has no size.
  const sizes = new ResizeObserver(() => {
    if (listing.clientHeight === 0) return;
    sizes.disconnect();
    if (last.offsetTop + LINE_PX > listing.clientHeight)
      listing.scrollTop = first.offsetTop - LINES_ABOVE * LINE_PX;
  });
  sizes.observe(listing);
}

/** Where the listing is scrolled to, as if it began with the file's first line. */
export function scrollTopOf(listing: HTMLElement): number {
  return listing.scrollTop + (Number(listing.dataset.first ?? 1) - 1) * LINE_PX;
}

export interface Spot {
  line: number;
  column: number;
}

/** Where the last click in the listing fell, or else the first line that is marked or shown. */
export function spotIn(listing: HTMLElement): Spot {
  const rows = [...listing.querySelectorAll(".line")];
  const { focusNode = null, focusOffset = 0 } = getSelection() ?? {};
  const clicked = rows.find((row) => row.contains(focusNode));
  const before = new Range();
  if (clicked && focusNode) {
    before.setStart(clicked, 0);
    before.setEnd(focusNode, focusOffset);
  }
  const row = clicked ?? listing.querySelector("mark");
  const index = row ? rows.indexOf(row) : Math.ceil(listing.scrollTop / LINE_PX);
  return { line: Number(listing.dataset.first ?? 1) + index, column: before.toString().length };
}
