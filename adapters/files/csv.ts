// CSV as spreadsheets and people save it.
import { CsvError, parse, type Options } from 'csv-parse/sync';
import { maxBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { MAX_ROWS, withCommas } from '../../core/load/load.js';
import type { Layout, Row, Table } from '../../core/load/table.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** Excel's way to name the separator, on the first line. */
const SEPARATOR_LINE = /^"?sep=(.)/i;
/** It ends a table that was copied from Markdown. */
const CODE_FENCE = '```';
/** The header is looked for in this much of the file. */
const HEAD = { lines: 100, characters: 2 ** 16 };
const LENIENT: Options = {
  record_delimiter: '\n',
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
};

interface Header {
  line: number;
  separator: string;
  layout: Layout;
  /** Spelt by `comparable`. */
  names: string[];
  missing: string[];
}

/** The header is the first line that has the columns of a layout. Lines above it are passed over. */
export function parseTable(source: string, file: string, layouts: Layout[]): Table {
  const text = source.replace(/\r\n?/g, '\n');
  const lines = text.slice(0, HEAD.characters).split('\n', HEAD.lines);
  const header = findHeader(lines, file, layouts);
  const body = text.slice(lines.slice(0, header.line).join('\n').length + 1);
  refuseTooManyRows(body, file);
  const rows = readRows(body, file, header);
  if (rows.length === 0) throw new UserError(`${file}: there are no rows below its header`);
  return { file, layout: header.layout, separator: header.separator, rows };
}

function findHeader(lines: string[], file: string, layouts: Layout[]): Header {
  const named = SEPARATOR_LINE.exec(lines[0] ?? '')?.slice(1) ?? [];
  const candidates = lines.flatMap((text, index) =>
    [...named, ...SEPARATORS].flatMap((separator) => {
      const names = cellsOf(text, separator).map(comparable);
      return layouts.map((layout): Header => {
        const missing = layout.required.filter((column) => !names.includes(comparable(column)));
        return { line: index + 1, separator, layout, names, missing };
      });
    }),
  );
  const header = candidates.find(({ missing }) => missing.length === 0);
  if (header) return header;

  const found = ({ layout, missing }: Header): number => layout.required.length - missing.length;
  const best = maxBy(candidates, found);
  if (best && found(best) > 0) {
    const wanted = `it needs ${best.layout.required.join(',')}`;
    throw new UserError(
      `${file}:${best.line}: the header lacks ${best.missing.join(', ')}; ${wanted}`,
    );
  }
  const wanted = layouts.map(({ required }) => required.join(',')).join(' or ');
  const cause = lines.join('').trim() === '' ? 'it is empty' : 'it has no header';
  throw new UserError(`${file}: ${cause}; it must begin with ${wanted}`);
}

/** A title need not be valid CSV. */
function cellsOf(line: string, delimiter: string): string[] {
  try {
    return parse(line, { ...LENIENT, delimiter })[0] ?? [];
  } catch {
    return [];
  }
}

/** `Time (s)` is `time_s`. */
function comparable(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Counting lines is far quicker than parsing them. */
function refuseTooManyRows(body: string, file: string): void {
  let at = -1;
  for (let lines = 0; lines <= MAX_ROWS; lines++) {
    if (at + 1 >= body.length) return;
    at = body.indexOf('\n', at + 1);
    if (at < 0) at = body.length;
  }
  throw new UserError(`${file}: it has more than ${withCommas(MAX_ROWS)} rows, which is the limit`);
}

function readRows(body: string, file: string, header: Header): Row[] {
  const columns = columnsOf(header, file);
  const namedWidth = header.names.findLastIndex(Boolean) + 1;
  const rows: Row[] = [];
  let nextLine = header.line + 1;
  const keep = (record: string[], { lines }: { lines: number }): undefined => {
    const line = nextLine;
    nextLine = header.line + lines + 1;
    const cells = record.map((cell) => cell.trim());
    // Files that were joined each keep their own header.
    const isHeader = columns.every(
      ([name, at]) => comparable(cells[at] ?? '') === comparable(name),
    );
    if (isHeader || cells[0] === CODE_FENCE || !cells.some(Boolean)) return;
    if (cells.length > header.names.length && cells.slice(namedWidth).some(Boolean)) {
      throw new UserError(
        `${file}:${line}: this row has more cells than the header; put a cell that contains "${header.separator}" in quotes`,
      );
    }
    const named = columns.map(([name, at]): [string, string] => [name, cells[at] ?? '']);
    rows.push({ line, cells: Object.fromEntries(named) });
  };
  try {
    parse(body, { ...LENIENT, delimiter: header.separator, on_record: keep });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UserError(
      `${file}:${nextLine}: a quote in this row is not closed where its cell ends`,
    );
  }
  return rows;
}

/** The name and position of each of the layout's columns that the header has. */
function columnsOf({ layout, names, line }: Header, file: string): [string, number][] {
  return [...layout.required, ...(layout.optional ?? [])].flatMap((column) => {
    const at = names.indexOf(comparable(column));
    if (at !== names.lastIndexOf(comparable(column))) {
      throw new UserError(`${file}:${line}: two columns are named ${column}; remove one`);
    }
    return at < 0 ? [] : [[column, at] as [string, number]];
  });
}
