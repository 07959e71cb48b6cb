import { z } from 'zod';
import { labelValue } from '../../api/fields.js';
import type { Requirement } from '../draft.js';
import type { Fields } from '../fields.js';

const NUMERIC = /^(karpenter|eks)\..*-(cpu|memory|count)$/;
const operators = z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt', 'Gte', 'Lte']);
const valueList = z.array(z.union([z.string(), z.number(), z.boolean()]).transform(String));

/** Gte and Lte become Gt and Lt, which are all that we have. */
export function readRequirement(item: Fields): Requirement {
  const key = item.require('key', z.string());
  const operator = item.require('operator', operators);
  const values = item.read('values', valueList) ?? [];
  if (operator === 'Exists' || operator === 'DoesNotExist') return { key, operator };
  if (operator === 'In' || operator === 'NotIn') {
    item.require('values', valueList.pipe(z.array(labelValue).min(1)));
    if (NUMERIC.test(key) && !values.every(isWhole)) item.fail('values', 'must be whole numbers');
    return { key, operator, values };
  }
  if (values.length !== 1 || !values.every(isWhole))
    item.fail('values', 'must be one whole number');
  const bound = Number(values[0]) + { Gt: 0, Lt: 0, Gte: -1, Lte: 1 }[operator];
  if (bound < 0) return { key, operator: 'Exists' };
  return { key, operator: operator.startsWith('G') ? 'Gt' : 'Lt', values: [String(bound)] };
}

function isWhole(value: string): boolean {
  return /^\d+$/.test(value);
}
