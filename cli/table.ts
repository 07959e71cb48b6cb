/** The cells by heading, in the order of the columns. */
type Row = Record<string, string | number>;

const FIGURES = new Set(['MONTHLY', 'PODS', 'CPU', 'MEMORY']);

/** Bare columns as kubectl prints them, which grep and awk can read. Empty with no rows. */
export function table(title: string, rows: Row[]): string {
  if (!rows[0]) return '';
  const head = Object.keys(rows[0]);
  const body = rows.map((row) => head.map((name) => String(row[name]).replace(/\n/g, ' ')));
  const cells = [head, ...body];
  const widths = head.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    cell[FIGURES.has(head[column] ?? '') ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return [title, ...cells.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd())].join('\n');
}
