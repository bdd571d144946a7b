import type { ReactNode } from "react";

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** In pixels. Columns with no width share what is left. */
  width?: number;
  /** Left out at phone width. */
  optional?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  rowKey(row: Row): string;
  /** The first one names the row. */
  columns: Column<Row>[];
  actions(row: Row): ReactNode;
}

export function Table<Row>({ label, rows, rowKey, columns, actions }: TableProps<Row>) {
  const className = (column: Column<Row>) => (column.optional ? "optional" : undefined);
  return (
    <div className="panel">
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} className={className(column)} style={{ width: column.width }}>
                {column.title}
              </th>
            ))}
            <th className="table-actions">
              <span className="visually-hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.title} className={className(column)}>
                  {column.cell(row)}
                </td>
              ))}
              <td className="table-actions">
                <div>{actions(row)}</div>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
