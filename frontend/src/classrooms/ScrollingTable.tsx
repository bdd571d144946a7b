import type { ReactNode } from "react";

interface ScrollingTableProps {
  label: string;
  headers: string[];
  rows: ReactNode[][];
}

/** A compact table for a dialog or a card. Its rows hold no state, so their place is their key. */
export function ScrollingTable({ label, headers, rows }: ScrollingTableProps) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scrolling-table" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {[...headers.entries()].map(([place, header]) => (
              <th key={place}>{header}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...rows.entries()].map(([line, cells]) => (
            <tr key={line}>
              {[...cells.entries()].map(([place, cell]) => (
                <td key={place}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
