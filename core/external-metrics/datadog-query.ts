// Datadog's query language has no escapes, so text that could be read as syntax is refused.
import { UserError } from '../errors.js';
import type { Requirement } from '../scheduling/objects.js';
import { SECOND } from '../time.js';
import type { QuerySettings } from './query.js';
import { checkRequirement, quote, requirementsOf, type MetricRequest } from './request.js';

const METRIC_NAME = /^[a-zA-Z][a-zA-Z0-9_.]{0,199}$/;
const TAG_KEY = /^[a-zA-Z][\w./-]*$/;
export const TAG_VALUE = /^[\w./:-]+$/;
const CLOSERS: Record<string, string> = { '(': ')', '{': '}', '[': ']' };
/** Datadog answers a longer URL with 414. */
const MAX_BATCH_LENGTH = 7000;

/** `avg:nginx.rps{app:web,env:prod}.rollup(30)` */
export function datadogQuery(
  { name, selector }: MetricRequest,
  { aggregator, rollup }: Pick<QuerySettings, 'aggregator' | 'rollup'>,
): string {
  if (!METRIC_NAME.test(name)) {
    throw new UserError(
      `${quote(name)} is not a Datadog metric name: use letters, digits, _ and .`,
    );
  }
  return `${aggregator}:${name}{${scopeOf(requirementsOf(selector))}}.rollup(${rollup / SECOND})`;
}

/** Commas cannot be mixed with AND, OR and NOT, so a scope uses one style throughout. */
function scopeOf(requirements: Required<Requirement>[]): string {
  const terms = requirements.map(termOf).sort();
  const keys = new Set(requirements.map(({ key }) => key));
  const simple = requirements.every(({ operator, values }) => operator === 'In' && !values[1]);
  return terms.join(simple && keys.size === terms.length ? ',' : ' AND ') || '*';
}

/** Writes `key:value` for each value, since in an IN list a value such as "or" is an operator. */
function termOf(requirement: Required<Requirement>): string {
  checkRequirement(requirement);
  const { key, operator, values } = requirement;
  if (!TAG_KEY.test(key)) throw new UserError(`${quote(key)} cannot be a Datadog tag's key`);
  const invalid = values.find((value) => !TAG_VALUE.test(value));
  if (invalid !== undefined)
    throw new UserError(`${quote(invalid)} cannot be a Datadog tag's value`);

  const tags = (values.length > 0 ? values : ['*']).map((value) => `${key}:${value}`);
  if (operator === 'NotIn' || operator === 'DoesNotExist') {
    return tags.map((tag) => `NOT ${tag}`).join(' AND ');
  }
  return tags.length > 1 ? `(${tags.join(' OR ')})` : tags.join('');
}

/** Queries travel joined by commas, so an unbalanced one would corrupt the others in its batch. */
export function checkDatadogQuery(text: string): void {
  if (text.trim() === '') throw new UserError('The query is empty');
  if (!/^[^\p{Cs}\\]*$/u.test(text)) {
    throw new UserError('The query has a backslash or a broken character');
  }
  if (encodedLengthOf(text) >= MAX_BATCH_LENGTH)
    throw new UserError('The query is too long for a URL');
  const unclosed: string[] = [];
  for (const character of text) {
    const closer = unclosed.at(-1);
    if (character === closer) unclosed.pop();
    else if (closer === '"' || closer === "'") continue;
    // No tag has a quote, and Datadog may not read one there as the start of a string.
    else if (`"'`.includes(character) && unclosed.includes('}')) {
      throw new UserError('The query has a quote between { and }');
    } else if (`({["'`.includes(character)) unclosed.push(CLOSERS[character] ?? character);
    else if (')}]'.includes(character)) throw new UserError(`The query has a stray ${character}`);
    else if (character === ',' && !closer) {
      throw new UserError('The query has a comma outside brackets, which makes it several queries');
    }
  }
  if (unclosed.length > 0) throw new UserError(`The query lacks a closing ${unclosed.at(-1)}`);
}

/** Fills each batch in turn, up to the count and the length of URL that Datadog takes. */
export function toBatches<Q extends { text: string }>(queries: Q[], chunkSize: number): Q[][] {
  const batches: Q[][] = [];
  let length = 0;
  for (const query of queries) {
    const last = batches.at(-1);
    length += encodedLengthOf(query.text);
    if (last && last.length < chunkSize && length < MAX_BATCH_LENGTH) {
      last.push(query);
    } else {
      batches.push([query]);
      length = encodedLengthOf(query.text);
    }
  }
  return batches;
}

function encodedLengthOf(text: string): number {
  return encodeURIComponent(text).replace(/[!'()~]/g, '%00').length + 16;
}
