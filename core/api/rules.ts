// Each rule is checked twice from one definition: by zod offline, and by the API server through
// the generated CRD.
import type { z } from 'zod';

export interface Rule<T> {
  /** The CEL expression for the API server. */
  cel: string;
  /** The same test for zod. */
  holds: (value: T) => boolean;
  message: string;
  /** The child field to blame. */
  field?: string;
}

export function withRules<S extends z.ZodType>(schema: S, ...rules: Rule<z.output<S>>[]): S {
  const refined = rules.reduce(
    (result, { holds, message, field }) =>
      result.refine(holds, { message, path: field ? [field] : [] }),
    schema,
  );
  return refined.meta({
    ...schema.meta(),
    'x-kubernetes-validations': rules.map(({ cel, message, field }) => ({
      rule: cel,
      message,
      ...(field && { fieldPath: `.${field}` }),
    })),
  });
}

/** The rule that one bound is not above another. CEL must be told which of them may be unset. */
export function notAbove<Field extends string>(
  min: Field,
  max: Field,
  mayBeUnset = [min, max],
): Rule<Partial<Record<Field, number>>> {
  const unset = mayBeUnset.map((field) => `!has(self.${field}) || `).join('');
  return {
    field: min,
    cel: `${unset}self.${min} <= self.${max}`,
    holds: (bounds) => (bounds[min] ?? 0) <= (bounds[max] ?? Infinity),
    message: `${min} must not be above ${max}`,
  };
}

export function notBoth(
  first: string,
  second: string,
  message: string,
): Rule<Record<string, unknown>> {
  return {
    cel: `!has(self.${first}) || !has(self.${second})`,
    holds: (fields) => fields[first] === undefined || fields[second] === undefined,
    message,
  };
}

export function keysMatch(pattern: string, expected: string): Rule<object> {
  return {
    cel: `self.all(key, key.matches('${pattern}'))`,
    holds: (map) => Object.keys(map).every((key) => new RegExp(pattern).test(key)),
    message: `every key must be ${expected}`,
  };
}
