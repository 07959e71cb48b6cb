import { sortBy } from '../collections.js';
import { digest } from '../digest.js';
import type {
  Labels,
  LabelSelector,
  NodeSelectorTerm,
  RawAffinityTerm,
  RawPod,
  RawPodAffinity,
  RawPodSpec,
  RawSpreadConstraint,
  Toleration,
} from './objects.js';
import type { Resources } from './quantity.js';
import { isSidecar, requestsOf } from './requests.js';
import { keysOf } from './selectors.js';
import { isHoldToleration } from './taints.js';

export interface HostPort {
  port: number;
  protocol: string;
  /** Absent for every address. */
  ip?: string;
}

export interface AffinityTerm {
  topologyKey: string;
  selector?: LabelSelector;
  namespaces: string[];
  namespaceSelector?: LabelSelector;
}

export interface SpreadConstraint {
  topologyKey: string;
  selector?: LabelSelector;
  maxSkew: number;
  minDomains: number;
  honorsAffinity: boolean;
  honorsTaints: boolean;
}

/** A rule that the scheduler follows where it can. A pod runs even where none of them holds. */
export type Preference =
  | { kind: 'Taint' }
  | { kind: 'TopologySpread'; constraint: SpreadConstraint }
  /** A plan may waive it on the nodes that match one of `waivedOn`. */
  | { kind: 'NodeAffinity'; weight: number; term: NodeSelectorTerm; waivedOn?: NodeSelectorTerm[] }
  | { kind: 'PodAffinity'; weight: number; term: AffinityTerm }
  /** A plan may loosen it to `atMost` of the selected pods in a domain. */
  | { kind: 'PodAntiAffinity'; weight: number; term: AffinityTerm; atMost?: number };

/** One of a pod's `resourceClaims`, which names either a ResourceClaim or a template. */
export interface ClaimReference {
  name: string;
  claim?: string;
  template?: string;
}

/** All that the filters read of a pod, except its volume claims. Replicas share one. */
export interface Shape {
  /** A digest of the other fields. It is stored in grants and in `status.unhelpful`. */
  id: string;
  namespace: string;
  /** Without the labels that tell one replica from the next. */
  labels: Labels;
  requests: Resources;
  priority: number;
  nodeSelector?: Labels;
  nodeAffinity?: NodeSelectorTerm[];
  /** Without those that we add for a held node, so that a pod still matches its grant. */
  tolerations: Toleration[];
  hostPorts: HostPort[];
  affinity: AffinityTerm[];
  antiAffinity: AffinityTerm[];
  spread: SpreadConstraint[];
  /** The most important first. Absent if it states none. */
  preferences?: Preference[];
  /** One of its selectors uses a label that differs between replicas, such as the pod index. */
  selectsReplicas: boolean;
  /** It needs devices from dynamic resource allocation. */
  claimsDevices: boolean;
  /** Absent unless it does. */
  resourceClaims?: ClaimReference[];
}

const REPLICA_LABELS = new Set([
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'batch.kubernetes.io/job-completion-index',
]);
const BUILT_IN_PRIORITIES: Record<string, number> = {
  'system-cluster-critical': 2_000_000_000,
  'system-node-critical': 2_000_001_000,
};

/** Lets identical pods share one Shape object, which is kept only as long as some pod uses it. */
export class ShapeInterner {
  private readonly shapes = new Map<string, WeakRef<Shape>>();
  private sweepAt = 1024;

  intern(shape: Shape): Shape {
    const known = this.shapes.get(shape.id)?.deref();
    if (known) return known;
    if (this.shapes.size >= this.sweepAt) this.sweep();
    this.shapes.set(shape.id, new WeakRef(shape));
    return shape;
  }

  private sweep(): void {
    for (const [id, shape] of this.shapes) if (!shape.deref()) this.shapes.delete(id);
    this.sweepAt = Math.max(1024, 2 * this.shapes.size);
  }
}

export function toShape(pod: RawPod): Shape {
  const spec = pod.spec ?? {};
  const namespace = pod.metadata.namespace ?? 'default';
  const labels = pod.metadata.labels ?? {};
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const toTerms = (terms?: RawAffinityTerm[]): AffinityTerm[] =>
    (terms ?? []).map((term) => toAffinityTerm(term, namespace, labels));
  const affinity = toTerms(podAffinity?.requiredDuringSchedulingIgnoredDuringExecution);
  const antiAffinity = toTerms(podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution);
  const spread = (spec.topologySpreadConstraints ?? [])
    .filter((constraint) => !isSoft(constraint))
    .map((constraint) => toSpread(constraint, labels));
  const required = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const shape: Shape = {
    id: '',
    namespace,
    labels: sorted(labels, (key) => !REPLICA_LABELS.has(key)),
    requests: sorted(requestsOf(pod), (_name, amount) => amount > 0),
    priority: spec.priority ?? BUILT_IN_PRIORITIES[spec.priorityClassName ?? ''] ?? 0,
    nodeSelector: spec.nodeSelector ? sorted(spec.nodeSelector) : undefined,
    nodeAffinity: required ? (required.nodeSelectorTerms ?? []) : undefined,
    tolerations: (spec.tolerations ?? [])
      .filter((toleration) => !isHoldToleration(toleration))
      .map(({ key, operator, value, effect }) => ({ key, operator, value, effect })),
    hostPorts: hostPortsOf(spec),
    affinity,
    antiAffinity,
    spread,
    preferences: toPreferences(spec, namespace, labels),
    selectsReplicas: [...affinity, ...antiAffinity, ...spread].some(({ selector }) =>
      keysOf(selector).some((key) => REPLICA_LABELS.has(key)),
    ),
    claimsDevices: Boolean(spec.resourceClaims?.length),
    resourceClaims: claimReferencesOf(spec),
  };
  shape.id = digest(JSON.stringify(shape));
  return shape;
}

/** Its id is the same as before if nothing has changed. */
export function changedShape(shape: Shape, change: Partial<Shape>): Shape {
  const changed = { ...shape, ...change, id: '' };
  changed.requests = sorted(changed.requests, (_name, amount) => amount > 0);
  return { ...changed, id: digest(JSON.stringify(changed)) };
}

export function portsClash(first: HostPort, second: HostPort): boolean {
  return (
    first.port === second.port &&
    first.protocol === second.protocol &&
    (!first.ip || !second.ip || first.ip === second.ip)
  );
}

/** Whether the pod names a ResourceClaim, which other pods may hold too. */
export function namesClaim({ resourceClaims }: Shape): boolean {
  return resourceClaims?.some(({ claim }) => claim !== undefined) ?? false;
}

function claimReferencesOf({ resourceClaims }: RawPodSpec): ClaimReference[] | undefined {
  if (!resourceClaims?.length) return undefined;
  return resourceClaims.map(({ name, resourceClaimName, resourceClaimTemplateName }) => ({
    name,
    claim: resourceClaimName || undefined,
    template: resourceClaimTemplateName || undefined,
  }));
}

function hostPortsOf(spec: RawPodSpec): HostPort[] {
  const running = [...(spec.initContainers ?? []).filter(isSidecar), ...(spec.containers ?? [])];
  return running
    .flatMap(({ ports }) => ports ?? [])
    .map(({ hostPort, containerPort, protocol, hostIP }) => ({
      port: hostPort || (spec.hostNetwork && containerPort) || 0,
      protocol: protocol || 'TCP',
      ip: hostIP && hostIP !== '0.0.0.0' ? hostIP : undefined,
    }))
    .filter(({ port }) => port > 0);
}

/** The kinds rank as they do in Karpenter, and the terms of one kind by their weight. */
function toPreferences(
  { affinity, topologySpreadConstraints }: RawPodSpec,
  namespace: string,
  labels: Labels,
): Preference[] | undefined {
  const heaviestFirst = <T extends { weight: number }>(rules?: {
    preferredDuringSchedulingIgnoredDuringExecution?: T[];
  }): T[] =>
    sortBy(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? [], [({ weight }) => -weight]);
  const betweenPods = (
    kind: 'PodAffinity' | 'PodAntiAffinity',
    rules?: RawPodAffinity,
  ): Preference[] =>
    heaviestFirst(rules).map(({ weight, podAffinityTerm }) => {
      return { kind, weight, term: toAffinityTerm(podAffinityTerm, namespace, labels) };
    });
  const preferences: Preference[] = [
    ...(topologySpreadConstraints ?? []).filter(isSoft).map((constraint): Preference => {
      return { kind: 'TopologySpread', constraint: toSpread(constraint, labels) };
    }),
    ...heaviestFirst(affinity?.nodeAffinity).map(({ weight, preference }): Preference => {
      return { kind: 'NodeAffinity', weight, term: preference };
    }),
    ...betweenPods('PodAntiAffinity', affinity?.podAntiAffinity),
    ...betweenPods('PodAffinity', affinity?.podAffinity),
  ];
  return preferences.length > 0 ? preferences : undefined;
}

function isSoft({ whenUnsatisfiable }: RawSpreadConstraint): boolean {
  return whenUnsatisfiable === 'ScheduleAnyway';
}

function toAffinityTerm(term: RawAffinityTerm, namespace: string, labels: Labels): AffinityTerm {
  const named = term.namespaces ?? [];
  return {
    topologyKey: term.topologyKey,
    selector: withOwnValues(term, labels),
    namespaces: named.length > 0 || term.namespaceSelector ? named : [namespace],
    namespaceSelector: term.namespaceSelector,
  };
}

function toSpread(constraint: RawSpreadConstraint, labels: Labels): SpreadConstraint {
  return {
    topologyKey: constraint.topologyKey,
    selector: withOwnValues(constraint, labels),
    maxSkew: constraint.maxSkew,
    minDomains: constraint.minDomains ?? 1,
    honorsAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
    honorsTaints: constraint.nodeTaintsPolicy === 'Honor',
  };
}

/** Folds `matchLabelKeys` and `mismatchLabelKeys` into the selector. */
function withOwnValues(term: RawAffinityTerm, labels: Labels): LabelSelector | undefined {
  if (!term.labelSelector) return undefined;
  const own = (keys: string[] | undefined, operator: string): LabelSelector['matchExpressions'] =>
    keys?.flatMap((key) =>
      labels[key] === undefined ? [] : { key, operator, values: [labels[key]] },
    );
  return {
    matchLabels: sorted(term.labelSelector.matchLabels ?? {}),
    matchExpressions: [
      ...(term.labelSelector.matchExpressions ?? []),
      ...(own(term.matchLabelKeys, 'In') ?? []),
      ...(own(term.mismatchLabelKeys, 'NotIn') ?? []),
    ],
  };
}

function sorted<T>(
  record: Record<string, T>,
  keep: (key: string, value: T) => boolean = () => true,
): Record<string, T> {
  const entries = Object.entries(record).filter(([key, value]) => keep(key, value));
  return Object.fromEntries(entries.sort(([first], [second]) => (first < second ? -1 : 1)));
}
