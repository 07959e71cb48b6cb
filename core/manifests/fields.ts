// Kubernetes' own fields, checked only where a plan reads them. The rest pass through, so that
// objects of any version can be read.
import { z } from 'zod';
import { parseQuantity } from '../scheduling/quantity.js';

/** A mapping whose listed fields are all optional. */
export function some<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$loose> {
  return z.looseObject(shape).partial();
}

/** Other fields still pass, but not a listed one in another letter case, or with its final s lost or added. */
export function withoutTypos<Schema extends z.ZodObject>(schema: Schema): Schema {
  const stemOf = (key: string): string => key.toLowerCase().replace(/s$/, '');
  const stems = new Set(Object.keys(schema.shape).map(stemOf));
  return schema.check(({ value, issues }) => {
    const keys = Object.keys(value).filter(
      (key) => !(key in schema.shape) && stems.has(stemOf(key)),
    );
    if (keys.length > 0)
      issues.push({ code: 'unrecognized_keys', keys, input: value, inst: schema });
  });
}

/** A mapping that may have the listed fields, and no other. */
function only(shape: z.ZodRawShape): z.ZodType {
  return z.strictObject(shape).partial();
}

export const text = z.string();
export const texts = z.array(text);
export const whole = z.int().min(0);
export const labels = z.record(text, text);
const time = text.refine(
  (value) => !Number.isNaN(Date.parse(value)),
  'must be a time such as 2030-01-31T12:00:00Z',
);

/** Empty text stands for the field's default. */
function oneOf(...words: string[]): z.ZodString {
  return text.refine((word) => !word || words.includes(word), `must be one of ${words.join(', ')}`);
}

// An invalid namespace would separate a pod from its LimitRanges, claims and PDBs.
const namespace = text.regex(
  /^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$/,
  'must be lower-case letters, digits and hyphens',
);

export const quantity = z.custom<string | number>((value) => {
  const amount = (typeof value === 'string' || typeof value === 'number') && parseQuantity(value);
  return typeof amount === 'number' && amount >= 0 && Number.isFinite(amount);
}, 'must be a quantity such as 500m, 2 or 4Gi');
export const quantities = z.record(text, quantity);

const effect = z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']);
export const taints = z.array(z.looseObject({ key: text, value: text.optional(), effect }));
export const conditions = z.array(
  some({ reason: text, lastTransitionTime: time }).extend({ type: text, status: text }),
);

export const metadata = some({
  namespace,
  uid: text,
  generation: whole,
  labels,
  annotations: labels,
  creationTimestamp: time,
  deletionTimestamp: time,
  ownerReferences: z.array(some({ controller: z.boolean() }).extend({ kind: text, name: text })),
}).extend({ name: text.min(1) });

const labelOperators = ['In', 'NotIn', 'Exists', 'DoesNotExist'];
const requirements = (operators: string[]): z.ZodType =>
  z.array(z.looseObject({ key: text, operator: z.enum(operators), values: texts.optional() }));

export const labelSelector = only({
  matchLabels: labels,
  matchExpressions: requirements(labelOperators),
});

const nodeRequirements = requirements([...labelOperators, 'Gt', 'Lt']);
const nodeTerm = some({ matchExpressions: nodeRequirements, matchFields: nodeRequirements });
export const nodeSelector = some({ nodeSelectorTerms: z.array(nodeTerm) });

// Strict, because `request:` for `requests:` would plan for a pod that asks for nothing.
const resources = only({ requests: quantities, limits: quantities, claims: z.unknown() });

const protocol = oneOf('TCP', 'UDP', 'SCTP');
const probe = some({ initialDelaySeconds: whole });
const container = some({
  name: text,
  restartPolicy: oneOf('Always', 'OnFailure', 'Never'),
  resources,
  startupProbe: probe,
  readinessProbe: probe,
  ports: z.array(some({ containerPort: whole, hostPort: whole, hostIP: text, protocol })),
});

const podTerm = some({
  labelSelector,
  namespaces: texts,
  namespaceSelector: labelSelector,
  matchLabelKeys: texts,
  mismatchLabelKeys: texts,
}).extend({ topologyKey: text });

const weight = z.int().min(1).max(100);
const rule = (required: z.ZodType, preferred: z.ZodRawShape): z.ZodType =>
  only({
    requiredDuringSchedulingIgnoredDuringExecution: required,
    preferredDuringSchedulingIgnoredDuringExecution: z.array(
      z.looseObject({ weight, ...preferred }),
    ),
  });

const inclusionPolicy = z.enum(['Honor', 'Ignore']);
const spreadConstraint = some({
  whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
  labelSelector,
  matchLabelKeys: texts,
  minDomains: whole,
  nodeAffinityPolicy: inclusionPolicy,
  nodeTaintsPolicy: inclusionPolicy,
}).extend({ topologyKey: text, maxSkew: whole.min(1) });

export const tolerations = z.array(
  some({
    key: text,
    operator: oneOf('Equal', 'Exists', 'Gt', 'Lt'),
    value: text,
    effect: oneOf(...effect.options),
  }),
);
export const claimSpec = some({
  volumeName: text,
  storageClassName: text,
  accessModes: texts,
  resources,
  selector: labelSelector,
});

const volume = some({
  persistentVolumeClaim: z.looseObject({ claimName: text }),
  ephemeral: some({ volumeClaimTemplate: some({ spec: claimSpec }) }),
  emptyDir: some({ medium: text }),
}).extend({ name: text });

const claimReference = some({ resourceClaimName: text, resourceClaimTemplateName: text })
  .extend({ name: text })
  .refine(
    (one) => Boolean(one.resourceClaimName) !== Boolean(one.resourceClaimTemplateName),
    'must have exactly one of resourceClaimName and resourceClaimTemplateName',
  );

const podFields = some({
  nodeName: text,
  initContainers: z.array(withoutTypos(container)),
  resources,
  overhead: quantities,
  priority: z.int(),
  priorityClassName: text,
  runtimeClassName: text,
  hostNetwork: z.boolean(),
  nodeSelector: labels,
  tolerations,
  affinity: some({
    nodeAffinity: rule(nodeSelector, { preference: nodeTerm }),
    podAffinity: rule(z.array(podTerm), { podAffinityTerm: podTerm }),
    podAntiAffinity: rule(z.array(podTerm), { podAffinityTerm: podTerm }),
  }),
  topologySpreadConstraints: z.array(spreadConstraint),
  schedulingGates: z.array(z.unknown()),
  resourceClaims: z.array(claimReference),
  volumes: z.array(volume),
  terminationGracePeriodSeconds: whole,
}).extend({ containers: z.array(withoutTypos(container)) });
export const podSpec = withoutTypos(podFields);

const containerStatuses = z.array(some({ allocatedResources: quantities, resources }));
export const podStatus = some({
  phase: text,
  startTime: time,
  nominatedNodeName: text,
  conditions,
  containerStatuses,
  initContainerStatuses: containerStatuses,
  resourceClaimStatuses: z.array(some({ resourceClaimName: text }).extend({ name: text })),
});

export const podTemplate = z.looseObject({
  metadata: some({ labels, annotations: labels }).optional(),
  spec: podSpec,
});
