import { z } from 'zod';
import type { ResourceDefinition } from './crd.js';
import { conditions, count, countOrPercent, duration, quantity } from './fields.js';
import { timestamp, withRules, type Rule } from './fields.js';
import { podTemplate } from './monitor-pod-fields.js';
import type { KubeObject, ObjectMeta } from './object.js';
import { ladder, linear, nodeSelector } from './proportion-fields.js';

const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const quantities = z.record(z.string(), quantity);

const scaleTargetRef = z.strictObject({
  apiVersion: z.enum(['apps/v1']).optional(),
  kind: z.enum(['Deployment', 'StatefulSet']),
  name: z
    .string()
    .max(253)
    .regex(new RegExp(`^${DNS_LABEL}([.]${DNS_LABEL})*$`)),
});

const podDisruptionBudget = withRules(
  z.strictObject({
    minAvailable: countOrPercent.optional().describe('A count, or a share of the desired pods.'),
    maxUnavailable: countOrPercent.optional().describe('In place of minAvailable. Default 1.'),
  }),
  {
    cel: '!has(self.minAvailable) || !has(self.maxUnavailable)',
    holds: (budget) => budget.minAvailable === undefined || budget.maxUnavailable === undefined,
    message: 'set minAvailable or maxUnavailable, not both',
  },
);

const fields = z.strictObject({
  nodesPerMonitor: z
    .int32()
    .min(1)
    .optional()
    .describe('Replicas are ceil(nodes / this). With no other rule, 15.'),
  linear: linear.optional().describe('In place of nodesPerMonitor: ratios to nodes and cores.'),
  ladder: ladder.optional().describe('In place of nodesPerMonitor: steps by nodes and cores.'),
  nodeSelector: nodeSelector.optional().describe('The nodes that count. Unset: all.'),
  scaleDownDelay: duration
    .optional()
    .describe('How long a replica must have been surplus before it goes. Unset: 0.'),
  namespace: z
    .string()
    .max(63)
    .regex(new RegExp(`^${DNS_LABEL}$`))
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
  minReadySeconds: count
    .optional()
    .describe('How long a new pod must be Ready before a rollout goes on. Unset: 0.'),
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
] as const;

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
  ...POD_FIELDS.map((field): Rule<StateMonitorSpec> => ({
    field,
    cel: `!has(self.scaleTargetRef) || !has(self.${field})`,
    holds: (spec) => !spec.scaleTargetRef || spec[field] === undefined,
    message: `${field} is for a StateMonitor's own pods, and cannot go with scaleTargetRef`,
  })),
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
  readyReplicas: count.optional().describe('Those that are Ready. Unset with scaleTargetRef.'),
  updatedReplicas: count.optional().describe('Up-to-date pods. Unset with scaleTargetRef.'),
  phase: z.enum(['Ready', 'Scaling']),
  lastUpdateTime: timestamp.describe('When anything here last changed.'),
  observedGeneration: z.int().optional(),
  conditions: conditions.describe('Ready, whose reason and message say what is in the way.'),
});

export type StateMonitorStatus = z.output<typeof stateMonitorStatus>;

export interface StateMonitor extends KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta & { uid: string; creationTimestamp: string };
  spec: StateMonitorSpec;
  status?: StateMonitorStatus;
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
