import Table from 'cli-table3';

export function verdict(met: boolean): string {
  return met ? 'met' : 'MISSED';
}

export function print(title: string, head: string[], rows: string[][]): void {
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows);
  console.log(`${title}\n${table.toString()}\n`);
}
