// The rows of a CSV file, which can say where each was written.
import { UserError } from '../errors.js';
import { shortened } from '../text.js';

/** The columns of one kind of file. */
export interface Layout {
  required: string[];
  optional?: string[];
}

export interface Row {
  line: number;
  /** By the layout's column names, and trimmed. */
  cells: Record<string, string>;
}

export interface Table {
  file: string;
  layout: Layout;
  separator: string;
  rows: Row[];
}

export function placeOf({ file }: Table, { line }: Pick<Row, 'line'>): string {
  return `${file}:${line}`;
}

/** `load.csv:12: replicas is "many"; give a number` */
export function cellError(table: Table, row: Row, column: string, advice: string): UserError {
  const text = row.cells[column] ?? '';
  const value = text === '' ? 'empty' : JSON.stringify(shortened(text));
  return new UserError(`${placeOf(table, row)}: ${column} is ${value}; ${advice}`);
}
