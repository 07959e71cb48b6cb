// The StateMonitor fields that are copied to its pods. They have the same names as in a Pod.
import { z } from 'zod';
import { optional, stringMap } from './fields.js';
import { withRules } from './rules.js';

/** Kubernetes' own structure. The API server checks it, strictly, when a pod is made. */
const passedOn = z.object({}).loose().meta({ 'x-kubernetes-preserve-unknown-fields': true });
const list = z.array(passedOn).optional();

const OWN_VARIABLES = ['MONITOR_INDEX', 'NODES_PER_MONITOR', 'NODE_NAME'];

function textsWithout(keys: string[], why: string): typeof stringMap {
  return withRules(stringMap, {
    cel: keys.map((key) => `!('${key}' in self)`).join(' && '),
    holds: (texts) => keys.every((key) => !(key in texts)),
    message: `${keys.join(', ')}: ${why}`,
  });
}

const variable = withRules(
  z.strictObject({
    name: z.string().min(1).max(253),
    value: optional.string(),
    valueFrom: passedOn.optional(),
  }),
  {
    field: 'name',
    cel: `!(self.name in ${JSON.stringify(OWN_VARIABLES)})`,
    holds: ({ name }) => !OWN_VARIABLES.includes(name),
    message: `${OWN_VARIABLES.join(', ')}: these are set for you`,
  },
);

export const podTemplate = z.strictObject({
  labels: textsWithout(['app', 'monitor.example.com/name'], 'these are set for you').optional(),
  annotations: textsWithout(
    [
      'cluster-autoscaler.kubernetes.io/safe-to-evict',
      'karpenter.sh/do-not-disrupt',
      'karpenter.sh/do-not-evict',
    ],
    'use podDisruptionBudget to protect these pods',
  ).optional(),

  command: optional.strings(),
  args: optional.strings(),
  env: z.array(variable).max(256).optional(),
  envFrom: list,
  ports: list,
  readinessProbe: passedOn.optional().describe('What a rollout waits for.'),
  livenessProbe: passedOn.optional(),
  securityContext: passedOn.optional().describe("The container's."),
  volumeMounts: list,
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),

  tolerations: list,
  affinity: passedOn.optional(),
  nodeSelector: stringMap.optional().describe('Where the pods may run.'),
  topologySpreadConstraints: list.describe('Unset: across nodes, where possible. [] is none.'),
  priorityClassName: optional.string(),
  imagePullSecrets: list,
  volumes: list,
  terminationGracePeriodSeconds: optional.count(),
});
