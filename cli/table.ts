type Row = (string | number)[];

const FIGURES = new Set(['MONTHLY', 'PODS', 'CPU', 'MEMORY']);

/** Bare columns as kubectl prints them, which grep and awk can read. Empty with no rows. */
export function table(title: string, head: string[], rows: Row[]): string {
  if (rows.length === 0) return '';
  const cells = [head, ...rows].map((row) => row.map((cell) => String(cell).replace(/\n/g, ' ')));
  const widths = head.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    cell[FIGURES.has(head[column] ?? '') ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return [title, ...cells.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd())].join('\n');
}
