import type { ComponentChildren, JSX } from 'preact';

interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** Classes of parts.css and phone.css, such as `number`, `tight`, or `extra` for what a phone hides. */
  look?: string;
}

export function Table<Row>({
  rows,
  columns,
  keyOf,
}: {
  rows: Row[];
  columns: Column<Row>[];
  keyOf: (row: Row) => string;
}): JSX.Element {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(({ title, look }) => (
            <th scope="col" class={look}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, cell, look }) => (
              <td class={look} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
