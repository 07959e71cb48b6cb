import type { z } from 'zod';
import { shortened } from '../text.js';
import { inputError, isRecord, type Document, type Path, type Problem } from './document.js';

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
};

/** The document's value as the schema reads it, or an error with the place and the cause. */
export function validate<T>(schema: z.ZodType<T>, document: Document, subject?: string): T {
  const value = withoutNulls(document.value);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  // A misspelt field also shows as a missing one, and the misspelling is the cause.
  const { issues = [] } = schema.safeParse(value, { error: causeOf }).error ?? {};
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  throw inputError(document, { subject, ...toProblem(issue, value) });
}

function toProblem(issue: z.core.$ZodIssue | undefined, value: unknown): Problem {
  const { path = [], message = 'is not valid' } = issue ?? {};
  if (issue?.code === 'unrecognized_keys') {
    return { path: [...path, ...issue.keys.slice(0, 1)], cause: message };
  }
  const found = valueAt(value, path);
  if (found === undefined) return { path, cause: 'is missing' };
  if (!/^must /.test(message)) return { path, cause: `is not valid: ${message}` };
  if (typeof found === 'object' && issue?.code !== 'invalid_type') return { path, cause: message };
  const hint = message === 'must be text' && typeof found !== 'object' ? '; put it in quotes' : '';
  return { path, cause: `${message}, not ${show(found)}${hint}` };
}

const UNITS: Record<string, string> = { string: ' characters', array: ' items' };

function causeOf(issue: z.core.$ZodRawIssue): string | undefined {
  const unit = UNITS[String(issue.origin)] ?? '';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_small':
      if (unit && issue.minimum === 1) return 'must be filled in';
      return `must ${unit ? 'have' : 'be'} at least ${issue.minimum}${unit}`;
    case 'too_big':
      return `must ${unit ? 'have' : 'be'} at most ${issue.maximum}${unit}`;
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      const meant = closest(issue.keys[0] ?? '', known);
      return `is not a field; ${meant ? `did you mean ${meant}?` : `use ${known.join(', ')}`}`;
    }
    default:
      return undefined;
  }
}

/** The name that `word` is probably a typo of, if any. */
export function closest(word: string, names: string[]): string | undefined {
  const distances = names.map((name) => editDistance(word.toLowerCase(), name.toLowerCase()));
  const least = Math.min(...distances);
  return least <= 2 ? names[distances.indexOf(least)] : undefined;
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const letter of from.slice(0, 2 * to.length)) {
    let previous = Infinity;
    row = row.map((above, index, last) => {
      const swap = (last[index - 1] ?? Infinity) + Number(letter !== to[index - 1]);
      return (previous = Math.min(above + 1, previous + 1, swap));
    });
  }
  return row.at(-1) ?? 0;
}

/** To Kubernetes a null field is an absent one, and templates leave many. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const kept: Record<string, unknown> = {};
  for (const key in value) {
    if (value[key] !== null && key !== '__proto__') kept[key] = withoutNulls(value[key]);
  }
  return kept;
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((parent, step) => (parent as Record<PropertyKey, unknown>)?.[step], value);
}

function show(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isRecord(value)) return 'a mapping';
  return shortened(typeof value === 'string' ? JSON.stringify(value) : String(value));
}
