// In a real cluster this CRD comes from Cluster Autoscaler's project, and we never install or change
// it. This one has the same fields, for the sandbox alone.
import { REQUEST_GROUP } from '../core/provisioning-requests/resource.js';
import type { Manifest } from './objects.js';

const text = { type: 'string' };
const texts = { type: 'object', additionalProperties: text };

function object(properties: object, required: string[] = []): object {
  return { type: 'object', properties, required };
}

const podSet = object(
  {
    podTemplateRef: object({ name: text }),
    count: { type: 'integer', format: 'int32', minimum: 1 },
  },
  ['podTemplateRef', 'count'],
);

const spec = object(
  {
    provisioningClassName: text,
    podSets: { type: 'array', minItems: 1, maxItems: 32, items: podSet },
    parameters: texts,
  },
  ['provisioningClassName', 'podSets'],
);

const condition = object(
  {
    type: text,
    status: { ...text, enum: ['True', 'False', 'Unknown'] },
    reason: { ...text, pattern: '^[A-Za-z][A-Za-z0-9_,:]*$' },
    message: { ...text, maxLength: 32_768 },
    lastTransitionTime: { ...text, format: 'date-time' },
    observedGeneration: { type: 'integer', format: 'int64' },
  },
  ['type', 'status', 'reason', 'message', 'lastTransitionTime'],
);

const status = object({
  conditions: {
    type: 'array',
    items: condition,
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  },
  provisioningClassDetails: texts,
});

const immutable = [{ rule: 'self == oldSelf', message: 'The spec cannot be changed' }];

function column(name: string, type: string, field: string): object {
  return { name, type: 'string', jsonPath: `.status.conditions[?(@.type=="${type}")].${field}` };
}

function version(name: string): object {
  const properties = { spec: { ...spec, 'x-kubernetes-validations': immutable }, status };
  return {
    name,
    served: true,
    storage: name === 'v1',
    subresources: { status: {} },
    schema: { openAPIV3Schema: object(properties, ['spec']) },
    additionalPrinterColumns: [
      column('Provisioned', 'Provisioned', 'status'),
      column('Failed', 'Failed', 'reason'),
      column('Ended', 'BookingExpired', 'reason'),
      column('Message', 'Provisioned', 'message'),
    ],
  };
}

export const PROVISIONING_REQUEST_CRD: Manifest = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `provisioningrequests.${REQUEST_GROUP}` },
  spec: {
    group: REQUEST_GROUP,
    scope: 'Namespaced',
    names: {
      kind: 'ProvisioningRequest',
      plural: 'provisioningrequests',
      shortNames: ['provreq', 'provreqs'],
    },
    versions: ['v1', 'v1beta1'].map(version),
  },
};
