// Label selectors as they are written in a URL: `a=b,c!=d,e in (x,y),f notin (z),g,!h`.
import { UserError } from '../errors.js';
import type { LabelSelector, Requirement } from './objects.js';

/** Anything but the syntax's own characters, so that a key or a value is always just that. */
const WORD = String.raw`[^\s,=!()<>]`;
const EXISTENCE = new RegExp(String.raw`^(!?)\s*(${WORD}+)$`);
const EQUALITY = new RegExp(String.raw`^(${WORD}+)\s*(==?|!=)\s*(${WORD}*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${WORD}+)\s+(in|notin)\s*\(([^()]*)\)$`);
const TERM_SEPARATOR = /,(?![^()]*\))/;

/** Undefined for the empty text, which selects everything. */
export function parseSelector(text: string): LabelSelector | undefined {
  if (!text.trim()) return undefined;
  const labels = new Map<string, string>();
  const matchExpressions: Requirement[] = [];
  for (const term of text.split(TERM_SEPARATOR).map((each) => each.trim())) {
    const [, key, sign, value = ''] = EQUALITY.exec(term) ?? [];
    if (!key) matchExpressions.push(parseRequirement(term));
    else if (sign !== '!=' && !labels.has(key)) labels.set(key, value);
    else matchExpressions.push({ key, operator: sign === '!=' ? 'NotIn' : 'In', values: [value] });
  }
  return {
    ...(labels.size > 0 && { matchLabels: Object.fromEntries(labels) }),
    ...(matchExpressions.length > 0 && { matchExpressions }),
  };
}

export function formatSelector({ matchLabels, matchExpressions }: LabelSelector = {}): string {
  const labels = Object.entries(matchLabels ?? {}).map(([k, v]) => `${word(k)}=${word(v)}`);
  return [...labels, ...(matchExpressions ?? []).map(formatRequirement)].join(',');
}

function parseRequirement(term: string): Requirement {
  const [, not, present] = EXISTENCE.exec(term) ?? [];
  if (present) return { key: present, operator: not ? 'DoesNotExist' : 'Exists' };
  const [, key, operator, list = ''] = MEMBERSHIP.exec(term) ?? [];
  if (!key) throw new UserError(`Cannot read ${JSON.stringify(term)} in the label selector`);
  const values = list.split(',').map((value) => word(value.trim()));
  return { key, operator: operator === 'in' ? 'In' : 'NotIn', values };
}

function formatRequirement({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return word(key);
  if (operator === 'DoesNotExist') return `!${word(key)}`;
  if ((operator === 'In' || operator === 'NotIn') && values?.length) {
    return `${word(key)} ${operator.toLowerCase()} (${values.map(word).join(',')})`;
  }
  throw new UserError(
    `The selector of ${key} needs Exists, DoesNotExist, or In or NotIn with values`,
  );
}

function word(text: string): string {
  if (new RegExp(`^${WORD}*$`).test(text)) return text;
  throw new UserError(`${JSON.stringify(text)} cannot be part of a label selector`);
}
