// How an autoscaler names a metric, and the one spelling under which its value is kept.
import { compareText } from '../collections.js';
import { UserError } from '../errors.js';
import type { LabelSelector, Requirement } from '../scheduling/objects.js';

export interface MetricRequest {
  namespace: string;
  name: string;
  selector?: LabelSelector;
}

/** Sorted and free of repeats, so that every spelling of a selector gives the same list. */
export function requirementsOf(selector: LabelSelector = {}): Required<Requirement>[] {
  const labels = Object.entries(selector.matchLabels ?? {});
  const all = [
    ...labels.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector.matchExpressions ?? []).map(({ key, operator, values }) => ({
      key,
      operator,
      values: [...new Set(values)].sort(),
    })),
  ];
  const distinct = new Map(all.map((requirement) => [JSON.stringify(requirement), requirement]));
  return [...distinct].sort(([a], [b]) => compareText(a, b)).map(([, requirement]) => requirement);
}

/** The HPA controller lower-cases a metric's name before it asks, so case does not count. */
export function identityOf({ namespace, name, selector }: MetricRequest): string {
  return JSON.stringify([namespace, name.toLowerCase(), requirementsOf(selector)]);
}

/** The form used in messages, such as `queue.depth{app=web}`. */
export function describeRequest({ name, selector }: MetricRequest): string {
  const terms = requirementsOf(selector).map(({ key, operator, values }) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    if (operator === 'In' && values.length === 1) return `${key}=${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return terms.length > 0 ? `${name}{${terms.join(',')}}` : name;
}

/** Quotes and shortens a user's text for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}...` : text);
}

/** An empty `In` list, left alone, would drop out of a query and so select everything. */
export function checkRequirement({ key, operator, values }: Required<Requirement>): void {
  const takesValues = operator === 'In' || operator === 'NotIn';
  if (!takesValues && operator !== 'Exists' && operator !== 'DoesNotExist') {
    throw new UserError(`The selector's operator ${quote(operator)} cannot be put in a query`);
  }
  if (takesValues === values.length > 0) return;
  const needs = takesValues ? 'needs a value' : 'takes no values';
  throw new UserError(`The selector's ${operator} on ${quote(key)} ${needs}`);
}
