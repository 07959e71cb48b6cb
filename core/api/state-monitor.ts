import { z } from 'zod';
import type { ResourceDefinition } from './crd.js';
import { conditions, count, countOrPercent, DNS_LABEL } from './fields.js';
import { optional, quantity, text, timestamp } from './fields.js';
import { podTemplate } from './monitor-pod-fields.js';
import type { ObjectMeta, Stored } from './object.js';
import { ladder, linear, nodeSelector } from './proportion-fields.js';
import { notBoth, withRules } from './rules.js';

const quantities = z.record(z.string(), quantity);

const scaleTargetRef = z.strictObject({
  apiVersion: z.enum(['apps/v1']).optional(),
  kind: z.enum(['Deployment', 'StatefulSet']),
  name: text(`^${DNS_LABEL}([.]${DNS_LABEL})*$`, undefined, 253),
});

const podDisruptionBudget = withRules(
  z.strictObject({
    minAvailable: countOrPercent.optional().describe('A count, or a share of the desired pods.'),
    maxUnavailable: countOrPercent.optional().describe('In place of minAvailable. Default 1.'),
  }),
  notBoth('minAvailable', 'maxUnavailable', 'set minAvailable or maxUnavailable, not both'),
);

const fields = z.strictObject({
  nodesPerMonitor: optional.positive('Replicas are ceil(nodes / this). With no other rule, 15.'),
  linear: linear.optional().describe('In place of nodesPerMonitor: ratios to nodes and cores.'),
  ladder: ladder.optional().describe('In place of nodesPerMonitor: steps by nodes and cores.'),
  nodeSelector: nodeSelector.optional().describe('The nodes that count. Unset: all.'),
  scaleDownDelay: optional.duration(
    'How long a replica must have been surplus before it goes. Unset: 0.',
  ),
  namespace: text(`^${DNS_LABEL}$`)
    .default('monitoring')
    .describe('Where the pods, or the scaleTargetRef, are. Unset: monitoring.'),
  scaleTargetRef: scaleTargetRef.optional().describe('A workload to size, in place of own pods.'),
  monitorImage: z
    .string()
    .regex(/^\S+$/)
    .optional()
    .describe("The pods' image. Required without scaleTargetRef."),
  resources: z
    .strictObject({ requests: quantities.optional(), limits: quantities.optional() })
    .optional()
    .describe("The container's requests and limits."),
  podTemplate: podTemplate.optional().describe('The rest of each pod.'),
  minReadySeconds: optional.count(
    'How long a new pod must be Ready before a rollout goes on. Unset: 0.',
  ),
  podDisruptionBudget: podDisruptionBudget.optional().describe('Unset: the pods have none.'),
});

export type StateMonitorSpec = z.output<typeof fields>;

const MODES = ['nodesPerMonitor', 'linear', 'ladder'] as const;
const POD_FIELDS = [
  'monitorImage',
  'resources',
  'podTemplate',
  'minReadySeconds',
  'podDisruptionBudget',
];

export const stateMonitorSpec = withRules(
  fields,
  {
    cel: `${MODES.map((mode) => `(has(self.${mode}) ? 1 : 0)`).join(' + ')} <= 1`,
    holds: (spec) => MODES.filter((mode) => spec[mode] !== undefined).length <= 1,
    message: 'set only one of nodesPerMonitor, linear and ladder',
  },
  {
    field: 'monitorImage',
    cel: 'has(self.monitorImage) || has(self.scaleTargetRef)',
    holds: (spec) => Boolean(spec.monitorImage ?? spec.scaleTargetRef),
    message: 'set monitorImage, or scaleTargetRef to size an existing workload',
  },
  ...POD_FIELDS.map((field) => {
    const message = `${field} is for a StateMonitor's own pods, and cannot go with scaleTargetRef`;
    return { field, ...notBoth('scaleTargetRef', field, message) };
  }),
);

export const stateMonitorStatus = z.object({
  nodeCount: count.describe('The nodes that count.'),
  coreCount: count.describe('Their allocatable cores, rounded up.'),
  calculatedReplicas: count.describe("The rule's answer."),
  held: z
    .array(z.object({ replicas: count, since: timestamp }))
    .optional()
    .describe('Higher counts that scaleDownDelay still keeps, and when each stopped applying.'),
  desiredReplicas: count.describe('The highest of calculatedReplicas and those held.'),
  currentReplicas: count.describe('Pods that exist and are not terminating.'),
  readyReplicas: optional.count('Those that are Ready. Unset with scaleTargetRef.'),
  updatedReplicas: optional.count('Up-to-date pods. Unset with scaleTargetRef.'),
  phase: z.enum(['Ready', 'Scaling']),
  lastUpdateTime: timestamp.describe('When anything here last changed.'),
  observedGeneration: z.int().optional(),
  conditions: conditions.describe('Ready, whose reason and message say what is in the way.'),
});

export type StateMonitorStatus = z.output<typeof stateMonitorStatus>;

export interface StateMonitor extends Omit<
  Stored<StateMonitorSpec, StateMonitorStatus>,
  'metadata'
> {
  metadata: ObjectMeta & { uid: string; creationTimestamp: string };
}

export const STATE_MONITOR: ResourceDefinition = {
  group: 'monitor.example.com',
  version: 'v1alpha1',
  kind: 'StateMonitor',
  plural: 'statemonitors',
  shortNames: ['stmon'],
  scope: 'Cluster',
  description: 'Pods, or the replicas of a workload, in proportion to the size of the cluster.',
  spec: stateMonitorSpec,
  status: stateMonitorStatus,
  columns: [
    { name: 'Nodes', type: 'integer', jsonPath: '.status.nodeCount' },
    { name: 'Desired', type: 'integer', jsonPath: '.status.desiredReplicas' },
    { name: 'Current', type: 'integer', jsonPath: '.status.currentReplicas' },
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    { name: 'Why', type: 'string', jsonPath: '.status.conditions[0].message', priority: 1 },
  ],
};
