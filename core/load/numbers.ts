// Numbers as spreadsheets write them in different countries.
import { cellError, type Row, type Table } from './table.js';

const PLAIN = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
/** The mark between thousands is never the decimal mark too. */
const GROUPED = /^([1-9]\d{0,2}([., '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
/** This is over a thousand in some countries, and under a thousand in others. */
const AMBIGUOUS = /^[1-9]\d{0,2}([.,])\d{3}$/;
/** No number that we take is longer, and the patterns would be slow on a huge cell. */
const LONGEST = 40;

/** Returns a reader of the column's numbers, none of which may be negative. */
export function numbersIn(table: Table, column: string, wanted = 'a number'): (row: Row) => number {
  const shownMark = decimalMarkOf(table, column);
  return (row) => {
    const text = textOf(row, column);
    const mark = AMBIGUOUS.exec(text)?.[1];
    // Where the comma is the decimal mark, spreadsheets put something else between cells.
    const decimalMark = shownMark ?? (mark === '.' && table.separator === ',' ? '.' : undefined);
    if (mark && !decimalMark) {
      const readings = `${text.replace(mark, '')} or ${parseNumber(text)}`;
      throw cellError(table, row, column, `that could mean ${readings}, so write one of those`);
    }
    const value = parseNumber(mark && mark !== decimalMark ? text.replace(mark, '') : text);
    if (!Number.isFinite(value)) throw cellError(table, row, column, `give ${wanted}`);
    if (value < 0) throw cellError(table, row, column, 'it cannot be negative');
    return value;
  };
}

export function wholeNumbersIn(table: Table, column: string): (row: Row) => number {
  const read = numbersIn(table, column, 'a whole number');
  return (row) => {
    const value = read(row);
    if (!Number.isInteger(value)) throw cellError(table, row, column, 'give a whole number');
    return value;
  };
}

/** The mark before the decimals, if the column's other numbers leave no doubt of it. */
function decimalMarkOf({ rows }: Table, column: string): string | undefined {
  const marks = new Set<string>();
  for (const row of rows) {
    const text = textOf(row, column);
    const hasDecimals = PLAIN.test(text) ? !AMBIGUOUS.test(text) : GROUPED.exec(text)?.[3];
    const mark = hasDecimals && text.match(/[.,]/g)?.at(-1);
    if (mark) marks.add(mark);
  }
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** Normalizing turns full-width digits and non-breaking spaces into plain ones. */
function textOf({ cells }: Row, column: string): string {
  const text = cells[column] ?? '';
  return text.length > LONGEST ? '' : text.normalize('NFKC');
}

function parseNumber(text: string): number {
  if (PLAIN.test(text)) return Number(text.replace(',', '.'));
  const [, whole, , fraction = '0'] = GROUPED.exec(text) ?? [];
  return whole ? Number(`${whole.replace(/\D/g, '')}.${fraction}`) : NaN;
}
