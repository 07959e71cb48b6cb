import type { Fleet } from '../../../core/fleet/fleet.js';
import type { Group } from '../../../core/fleet/group.js';
import type { Machine } from '../../../core/fleet/machine.js';
import { nextDrainStep } from '../../../core/drain/drain-step.js';
import { planRemovals, type RemovalRequest } from '../../../core/scale-down/plan-removals.js';
import type { KubeObject } from '../../../core/api/object.js';
import type { RetirementCode } from '../../../core/api/phases.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { toTimestamp } from '../../../core/time.js';
import {
  group,
  machine,
  NOW,
  rawNode,
  rawPod,
  type NodeOptions,
  type PodOptions,
} from '../../support/builders.js';

export const PROMPT = { stabilizationWindowSeconds: 0, cooldownSeconds: 0 };
const CORES = { small: 2, medium: 4, large: 8 };

export function sized(offering: keyof typeof CORES): Partial<Machine> {
  const cpu = CORES[offering];
  return { offering, cpu, memoryMB: cpu * 2048, monthlyPrice: cpu * 10 };
}

export function leaving(code: RetirementCode, replacements?: string[]): Partial<Machine> {
  const requestedAt = toTimestamp(NOW);
  return {
    state: 'leaving',
    retirement: { code, reason: 'test', requestedBy: 'test', requestedAt, replacements },
  };
}

export function unneededSince(time: number): Partial<Machine> {
  return {
    verdict: { removable: true, code: 'Stabilizing', reason: '', since: toTimestamp(time) },
  };
}

export function podBudget(app: string, disruptionsAllowed: number, name = app, expectedPods = 2) {
  return {
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace: 'default' },
    spec: { selector: { matchLabels: { app } } },
    status: { disruptionsAllowed, currentHealthy: 2, desiredHealthy: 2, expectedPods },
  };
}

interface NodeSetup {
  /** A number is a pod with that many cores. They are named `<node>-0`, `<node>-1`, ... */
  pods?: (number | PodOptions)[];
  machine?: Partial<Machine>;
  /** Null for a machine with no Node. */
  node?: NodeOptions | null;
}

/** A cluster around the group kube-system/web, which has no window and no cooldown. */
export class Scene {
  readonly group: Group;
  readonly fleet: Fleet;
  objects: KubeObject[] = [];

  constructor(spec: Partial<Group['spec']> = {}, overrides: Partial<Group> = {}) {
    this.group = group('web', { scaleDownPolicy: PROMPT, ...spec }, overrides);
    this.fleet = { groups: [this.group], machines: [], limits: {} };
  }

  node(name: string, setup: NodeSetup = {}): this {
    const ours = machine(name, setup.machine);
    this.fleet.machines.push(ours);
    if (setup.node === null) return this;
    const node = { cpu: ours.cpu, memory: `${ours.memoryMB}Mi`, ...setup.node };
    return this.foreign(name, { ...setup, node });
  }

  foreign(name: string, { pods = [], node }: NodeSetup = {}): this {
    const options = pods.map((pod) => (typeof pod === 'number' ? { cpu: pod } : pod));
    return this.add(
      rawNode(name, node ?? {}),
      ...options.map((pod, index) => rawPod(`${name}-${index}`, { nodeName: name, ...pod })),
    );
  }

  add(...objects: KubeObject[]): this {
    this.objects.push(...objects);
    return this;
  }

  world(now = NOW) {
    return { cluster: toCluster(this.objects), fleet: this.fleet, now };
  }

  plan(overrides: Partial<RemovalRequest> = {}) {
    const plan = planRemovals({ ...this.world(), ...overrides });
    return {
      ...plan,
      /** Each action, as `Consolidated a b -> large`. */
      steps: plan.actions.map(({ code, machines, launch }) => {
        const bought = launch.map(({ offering }) => offering.id);
        const names = machines.map(({ nodeName }) => nodeName).sort();
        return [code, ...names, ...(bought.length > 0 ? ['->', ...bought] : [])].join(' ');
      }),
      verdict: (name: string) => plan.verdicts.find((one) => one.machine.endsWith(`/${name}`))!,
    };
  }

  drain(name: string, now = NOW) {
    const draining = this.fleet.machines.find(({ nodeName }) => nodeName === name)!;
    const step = nextDrainStep({ ...this.world(now), machine: draining });
    if (step.kind !== 'proceed') return step;
    const [evict, surge] = [step.evict, step.surge].map((pods) => pods.map((pod) => pod.name));
    return { ...step, evict, surge };
  }
}
