import { UserError } from '../errors.js';
import type { Requirement } from '../scheduling/objects.js';
import { SECOND } from '../time.js';
import { checkRequirement, quote, requirementsOf, type MetricRequest } from './request.js';

const METRIC_NAME = /^[a-zA-Z_:][a-zA-Z0-9_:]{0,199}$/;
export const LABEL_NAME = /^(?!__)[a-zA-Z_][a-zA-Z0-9_]*$/;

/**
 * The sum of the matching series. Prometheus stamps an answer with the time of the question, which
 * hides a sample's age, so the query itself leaves stale samples out. A negative series would hide
 * in the sum, so the query returns that series instead.
 */
export function promql({ name, selector }: MetricRequest, maxAge: number): string {
  if (!METRIC_NAME.test(name)) {
    throw new UserError(
      `${quote(name)} is not a Prometheus metric name: use letters, digits, _ and :`,
    );
  }
  // The name is given as a label, since a bare name such as "inf" or "on" would be read as a number or a keyword.
  const matchers = [`__name__="${name}"`, ...requirementsOf(selector).map(matcherOf)];
  const series = `{${matchers.join(',')}}`;
  const fresh = `${series} and time() - timestamp(${series}) <= ${maxAge / SECOND}`;
  return `min(${fresh}) < 0 or sum(${fresh})`;
}

function matcherOf(requirement: Required<Requirement>): string {
  checkRequirement(requirement);
  const { key, operator, values } = requirement;
  if (!LABEL_NAME.test(key)) throw new UserError(`${quote(key)} cannot be a Prometheus label`);
  const negative = operator === 'NotIn' || operator === 'Exists';
  // JSON's strings are a subset of PromQL's.
  if (values.length <= 1) return `${key}${negative ? '!=' : '='}${JSON.stringify(values[0] ?? '')}`;
  const literals = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return `${key}${negative ? '!~' : '=~'}${JSON.stringify(literals.join('|'))}`;
}
