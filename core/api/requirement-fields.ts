// A NodeGroup's requirements, which are written as in a node selector term.
import { z } from 'zod';
import { LABEL_KEY, labelValue, optional, text } from './fields.js';
import { Label } from './names.js';
import { withRules } from './rules.js';

const WHOLE_NUMBER = '^[0-9]{1,18}$';
const CAPACITY_TYPES = ['spot', 'on-demand'];
const NUMERIC: string[] = [Label.cpu, Label.memoryGib];

const operator = z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
const isWhole = (value: string): boolean => new RegExp(WHOLE_NUMBER).test(value);

const requirement = withRules(
  z.strictObject({
    key: text(LABEL_KEY, 'must be a label key, such as kubernetes.io/arch', 317).describe(
      `Any label of an offering, such as ${Label.cpu}, ${Label.memoryGib} or ${Label.capacityType}.`,
    ),
    operator,
    values: z.array(labelValue).max(200).optional().describe('Numbers need quotes.'),
  }),
  {
    field: 'values',
    cel: "!(self.operator in ['In', 'NotIn']) || has(self.values) && size(self.values) > 0",
    holds: (one) => !['In', 'NotIn'].includes(one.operator) || Boolean(one.values?.length),
    message: 'In and NotIn need at least one value',
  },
  {
    field: 'values',
    cel: "!(self.operator in ['Exists', 'DoesNotExist']) || !has(self.values) || size(self.values) == 0",
    holds: (one) => !['Exists', 'DoesNotExist'].includes(one.operator) || !one.values?.length,
    message: 'Exists and DoesNotExist take no values',
  },
  {
    field: 'values',
    cel: `!(self.operator in ['Gt', 'Lt']) || has(self.values) && size(self.values) == 1 && self.values[0].matches('${WHOLE_NUMBER}')`,
    holds: ({ values = [], ...one }) =>
      !['Gt', 'Lt'].includes(one.operator) || (values.length === 1 && values.every(isWhole)),
    message: "Gt and Lt need exactly one whole number, such as ['16']",
  },
  {
    field: 'values',
    cel: `!(self.key in ${JSON.stringify(NUMERIC)}) || !has(self.values) || self.values.all(value, value.matches('${WHOLE_NUMBER}'))`,
    holds: ({ key, values = [] }) => !NUMERIC.includes(key) || values.every(isWhole),
    message: "cpu and memory-gib take whole numbers with no unit, such as '16'",
  },
  {
    field: 'values',
    cel: `self.key != '${Label.capacityType}' || !has(self.values) || self.values.all(value, value in ${JSON.stringify(CAPACITY_TYPES)})`,
    holds: ({ key, values = [] }) =>
      key !== Label.capacityType || values.every((value) => CAPACITY_TYPES.includes(value)),
    message: 'a capacity type is spot or on-demand',
  },
);

export const requirements = z
  .array(requirement)
  .max(32)
  .describe(
    'The group buys only offerings whose labels meet all of these, and replaces machines that do not.',
  );

/** A copy in a status, which was checked when it was in the spec. */
export const storedRequirement = z.object({
  key: z.string(),
  operator,
  values: optional.strings(),
});
