// The fields of dynamic resource allocation that a plan reads. A selector's text is not checked here,
// so that a bad one is reported on its pods and stops nothing else.
import { z } from 'zod';
import { nodeSelector, quantity, some, text, texts, whole } from './fields.js';

const selectors = z.array(some({ cel: z.looseObject({ expression: text }) }));
const alternative = some({
  selectors,
  allocationMode: text,
  count: whole,
  adminAccess: z.boolean(),
}).extend({ deviceClassName: text });
const request = some({
  exactly: alternative,
  firstAvailable: z.array(alternative.extend({ name: text })).max(8),
}).extend({ name: text });
const constraint = some({ requests: texts, matchAttribute: text, distinctAttribute: text });

export const deviceClassSpec = some({ selectors, extendedResourceName: text });

// Strict, because a misspelt or misplaced field would plan for a claim that asks for nothing.
export const resourceClaimSpec = z
  .strictObject({
    devices: z
      .strictObject({
        requests: z.array(request).max(32),
        constraints: z.array(constraint).max(32),
        config: z.unknown(),
      })
      .partial(),
  })
  .partial();

const result = some({ adminAccess: z.boolean() }).extend({
  driver: text,
  pool: text,
  device: text,
});

export const resourceClaimStatus = some({
  allocation: some({ devices: some({ results: z.array(result) }), nodeSelector }),
  reservedFor: z.array(some({ resource: text }).extend({ name: text })),
});

const attribute = z
  .strictObject({
    int: z.number().refine(Number.isInteger, 'must be a whole number'),
    bool: z.boolean(),
    string: text,
    version: text,
  })
  .partial();
const device = some({
  attributes: z.record(text, attribute),
  capacity: z.record(text, z.looseObject({ value: quantity })),
  consumesCounters: z.array(z.unknown()),
  taints: z.array(some({ effect: text })),
  allowMultipleAllocations: z.boolean(),
  bindsToNode: z.boolean(),
  bindingConditions: texts,
}).extend({ name: text });

export const resourceSliceSpec = some({
  nodeName: text,
  nodeSelector,
  allNodes: z.boolean(),
  perDeviceNodeSelection: z.boolean(),
  devices: z.array(device).max(128),
})
  .extend({
    driver: text,
    pool: some({ generation: whole, resourceSliceCount: whole }).extend({ name: text }),
  })
  .refine(
    (spec) =>
      [spec.nodeName, spec.nodeSelector, spec.allNodes, spec.perDeviceNodeSelection].filter(Boolean)
        .length === 1,
    'must have exactly one of nodeName, nodeSelector and allNodes',
  );
