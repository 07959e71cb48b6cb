import { digest } from '../../../core/digest.js';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONES = ['a', 'b', 'c'];
/** `limited` has a LimitRange. */
export const NAMESPACES = { default: {}, shop: { team: 'red' }, limited: { team: 'blue' } };
export const PRIORITIES = { low: -5, usual: 0, high: 5 };
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const ANY_TAINT = [{ operator: 'Exists' }];

/** A random cluster under construction, with the pods to ask the scheduler about. */
export class Scene {
  /** Manifests. A `status` is written after the object is created; `deleting` then deletes it. */
  readonly objects = [];
  /** The rule that each probe was made for, by the probe's name. */
  readonly probes = new Map<string, string>();
  private draws = 0;

  constructor(readonly seed: number) {}

  /** From `low` to `high`, both included. */
  int(low, high) {
    return (
      low + (parseInt(digest(`${this.seed}:${this.draws++}`).slice(0, 8), 16) % (high - low + 1))
    );
  }

  pick(choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  maybe(value, percent = 50) {
    return this.int(1, 100) <= percent ? value : undefined;
  }

  /** At least one of them. */
  some(choices) {
    const sure = this.pick(choices);
    return choices.filter((choice) => choice === sure || this.maybe(true, 30));
  }

  times(low, high, make) {
    return Array.from({ length: this.int(low, high) }, (_, index) => make(index));
  }

  add(apiVersion, kind, { metadata, ...fields } = {}) {
    const name = metadata?.name ?? `${kind.toLowerCase()}-${this.objects.length}`;
    this.objects.push({ apiVersion, kind, metadata: { ...metadata, name }, ...fields });
    return name;
  }

  node({ labels, allocatable, ...spec } = {}) {
    const name = `node-${this.objects.length}`;
    const room = { cpu: '2', memory: '2Gi', pods: '110', ...allocatable };
    return this.add('v1', 'Node', {
      metadata: { name, labels: { [HOSTNAME]: name, ...labels } },
      spec,
      status: { capacity: room, allocatable: room },
    });
  }

  /** Unless told otherwise, it asks for nothing and tolerates everything. */
  pod({ name, namespace = 'default', labels, status, deleting, ...spec } = {}) {
    return this.add('v1', 'Pod', {
      metadata: { name, namespace, labels },
      spec: podSpec(spec),
      status,
      deleting,
    });
  }

  probe(rule, pod) {
    this.probes.set(this.pod(pod), rule);
  }

  all(kind) {
    return this.objects.filter((object) => object.kind === kind);
  }
}

export function podSpec({ containers = [{}], initContainers, priority = 'usual', ...spec }) {
  const named = (prefix) => (each, index) => ({ name: prefix + index, image: 'app', ...each });
  return {
    tolerations: ANY_TAINT,
    priorityClassName: priority,
    priority: PRIORITIES[priority],
    containers: containers.map(named('app')),
    initContainers: initContainers?.map(named('init')),
    ...spec,
  };
}

export const asking = (requests) => ({ resources: { requests } });
export const pinnedTo = (node) => ({ nodeSelector: { [HOSTNAME]: node } });

export interface Rule {
  /** How the scheduler words a refusal under this rule. */
  refusal: RegExp;
  /** Pods to ask about. It may add to the scene what they need. */
  probes(scene: Scene): object[];
}
