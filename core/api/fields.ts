// Field types that several resources share.
import { z } from 'zod';
import { parseQuantity } from '../scheduling/quantity.js';
import { DURATION_PATTERN } from '../time.js';
import { keysMatch, withRules, type Rule } from './rules.js';

const NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
export const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
export const LABEL_KEY = `^(${DNS_LABEL}([.]${DNS_LABEL})*/)?${NAME}$`;
const LABEL_VALUE = `^(${NAME})?$`;
const RESERVED_KEY = '^(kubernetes|k8s)[.]io/';
const QUANTITY = '^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$';
const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

const matches = (pattern: string, text: string): boolean => new RegExp(pattern).test(text);
const intOrString = { 'x-kubernetes-int-or-string': true };

export function text(pattern: RegExp | string, message?: string, longest = 63): z.ZodString {
  return z.string().max(longest).regex(new RegExp(pattern), message);
}

export const count = z.int32().min(0);
const percentage = z.int32().min(0).max(100);
export const timestamp = z.iso.datetime({ offset: true });
export const duration = text(DURATION_PATTERN, 'must be a duration such as 90s, 10m or 1h30m', 32);
export const stringMap = z.record(z.string(), z.string());
export const quantity = z
  .union([z.number().min(0), z.string().regex(new RegExp(QUANTITY), { abort: true })], {
    error: 'must be a quantity such as 500m, 2 or 4Gi',
  })
  .refine((value) => (parseQuantity(value) ?? Infinity) < 2 ** 63, 'is too large')
  .meta({ ...intOrString, pattern: QUANTITY });

function optionalField<S extends z.ZodType>(schema: S): (meaning?: string) => z.ZodOptional<S> {
  return (meaning) => (meaning ? schema.optional().describe(meaning) : schema.optional());
}

/** Each makes a field that may be left out, from the sentence that documents it. */
export const optional = {
  boolean: optionalField(z.boolean()),
  string: optionalField(z.string()),
  strings: optionalField(z.array(z.string())),
  count: optionalField(count),
  positive: optionalField(count.min(1)),
  percentage: optionalField(percentage),
  duration: optionalField(duration),
  timestamp: optionalField(timestamp),
};

const COUNT_OR_PERCENT = '^([0-9]{1,6}|(100|[0-9]{1,2})%)$';
export const countOrPercent = withRules(z.union([z.int32(), z.string()]).meta(intOrString), {
  cel: `type(self) == int ? self >= 0 : self.matches('${COUNT_OR_PERCENT}')`,
  holds: (value) => matches(COUNT_OR_PERCENT, String(value)),
  message: 'must be a count such as 3, or a percentage from 0% to 100%',
});

export const kubernetesVersion = z
  .string()
  .regex(
    /^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/,
    'must be a version such as v1.34.1',
  );

export const deletionPolicy = z.enum(['Delete', 'Retain']);

export const labelValue = text(LABEL_VALUE, 'must be a valid label value');

const NODE_LABEL_KEYS: Rule<object>[] = [
  keysMatch(LABEL_KEY, 'a valid label key, such as example.com/tier'),
  {
    cel: "self.all(key, !key.startsWith('kubernetes.io/') && !key.startsWith('k8s.io/'))",
    holds: (labels) => !Object.keys(labels).some((key) => matches(RESERVED_KEY, key)),
    message: 'keys under kubernetes.io/ and k8s.io/ are reserved',
  },
];

export const nodeLabels = withRules(
  z.record(z.string(), labelValue).meta({ maxProperties: 64 }),
  ...NODE_LABEL_KEYS,
);

export const labelAliases = withRules(
  z.record(z.string(), text(LABEL_KEY, 'must be a label key', 317)).meta({ maxProperties: 16 }),
  ...NODE_LABEL_KEYS,
);

const taint = withRules(
  z.strictObject({
    key: z.string().max(317),
    value: z.string().max(63).optional(),
    effect: z.string().max(32).describe('NoSchedule, PreferNoSchedule or NoExecute.'),
    timeAdded: optional.timestamp(),
  }),
  {
    field: 'key',
    cel: `self.key.matches('${LABEL_KEY}') && !self.key.matches('${RESERVED_KEY}')`,
    holds: ({ key }) => matches(LABEL_KEY, key) && !matches(RESERVED_KEY, key),
    message: 'a taint key must be a valid label key, outside kubernetes.io/ and k8s.io/',
  },
  {
    field: 'value',
    cel: `!has(self.value) || self.value.matches('${LABEL_VALUE}')`,
    holds: ({ value }) => matches(LABEL_VALUE, value ?? ''),
    message: 'a taint value must be a valid label value',
  },
  {
    field: 'effect',
    cel: `self.effect in ${JSON.stringify(TAINT_EFFECTS)}`,
    holds: ({ effect }) => TAINT_EFFECTS.includes(effect),
    message: 'a taint effect must be NoSchedule, PreferNoSchedule or NoExecute',
  },
);

export const taints = withRules(z.array(taint).max(32), {
  cel: 'self.all(a, self.exists_one(b, a.key == b.key && a.effect == b.effect))',
  holds: (all) => new Set(all.map(({ key, effect }) => `${key}:${effect}`)).size === all.length,
  message: 'two taints may not share a key and an effect',
});

/** One of a label selector's `matchExpressions`. */
export const requirement = z.strictObject({
  key: z.string(),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: optional.strings(),
});

export const conditions = z.array(
  z.object({
    type: z.string(),
    status: z.string(),
    reason: optional.string(),
    message: optional.string(),
    lastTransitionTime: optional.timestamp(),
    lastUpdateTime: optional.timestamp(),
  }),
);
