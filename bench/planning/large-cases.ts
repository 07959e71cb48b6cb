// Cases for speed.
import { Label } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import type { Labels, RawNode, RawPod, RawPodSpec } from '../../core/scheduling/objects.js';
import { base, e2Sizes, requesting, workload, type PlanningCase, type Size } from './cases.js';
import { Random } from './random.js';

const ZONES = ['a', 'b', 'c'];

/** Pending pods of so many different sizes, on an empty cluster. */
export function manyShapes(pods: number, shapes: number): PlanningCase {
  const name = `${count(pods)} pods of ${shapes} shapes`;
  return { name, manifests: [...base(2), ...deployments(pods, shapes)], sizes: e2Sizes() };
}

/** The same, with every Deployment preferring to be spread over three zones and over nodes. */
export function softlySpread(pods: number, shapes: number): PlanningCase {
  const rules = (app: string): RawPodSpec => ({
    topologySpreadConstraints: [Label.zone, Label.hostname].map((topologyKey) => {
      const labelSelector = { matchLabels: { app } };
      return { topologyKey, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway', labelSelector };
    }),
  });
  return {
    name: `${count(pods)} pods of ${shapes} shapes, with soft spread`,
    manifests: [...base(2), ...deployments(pods, shapes, rules)],
    sizes: e2Sizes().map((size) => ({ ...size, zones: ZONES })),
  };
}

/** Nodes that run 30 pods each and are nearly full, and pending pods of 50 shapes. */
export function busyCluster(nodes: number, pending: number): PlanningCase {
  const random = new Random(2);
  const sizes = e2Sizes();
  const { id, allocatable } = sizes.find((size) => size.id === 'e2-standard-16')!;
  const apps = Array.from({ length: 300 }, () =>
    requesting(10 * random.between(45, 53), 128 * random.between(4, 14)),
  );
  const running = Array.from({ length: nodes }, (_, index): KubeObject[] => {
    const name = `node-${index}`;
    const labels = { [Label.nodeGroup]: 'any', [Label.instanceType]: id };
    const node: RawNode = { metadata: { name, labels }, status: { allocatable } };
    const pods = Array.from({ length: 30 }, (_, slot): RawPod => {
      const app = random.between(0, apps.length - 1);
      const metadata = { name: `old-${index}-${slot}`, labels: { app: `old-${app}` } };
      return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...apps[app], nodeName: name } };
    });
    return [{ apiVersion: 'v1', kind: 'Node', ...node }, ...pods];
  });
  return {
    name: `${count(pending)} pending on ${count(nodes)} nodes holding ${count(30 * nodes)}`,
    manifests: [...base(2), ...running.flat(), ...deployments(pending, 50)],
    sizes,
  };
}

/**
 * After Karpenter's scheduling benchmark: 400 sizes in three zones, and a fifth each of plain pods,
 * zone spread, hostname spread, zone affinity and hostname anti-affinity, with random requests,
 * labels and selectors.
 */
export function constrainedMix(pods: number): PlanningCase {
  const random = new Random(3);
  const label = (key: string): Labels => ({ [key]: random.pick([...'abcdefg']) });
  const spread = (topologyKey: string): [Labels, RawPodSpec] => {
    const labelSelector = { matchLabels: label('tier') };
    const rule = { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector };
    return [label('tier'), { topologySpreadConstraints: [rule] }];
  };
  const own = (rule: string, topologyKey: string, matchLabels: Labels): [Labels, RawPodSpec] => {
    const terms = [{ topologyKey, labelSelector: { matchLabels } }];
    const affinity = { [rule]: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
    return [matchLabels, { affinity }];
  };
  const fifths: (() => [Labels, RawPodSpec])[] = [
    () => [label('tier'), {}],
    () => spread(Label.zone),
    () => spread(Label.hostname),
    () => own('podAffinity', Label.zone, label('team')),
    () => own('podAntiAffinity', Label.hostname, { app: 'proxy' }),
  ];
  const manifests = Array.from({ length: pods }, (_, index): RawPod => {
    const [labels, rules] = fifths[index % fifths.length]!();
    const cpu = random.pick([100, 250, 500, 1000, 1500]);
    const spec = { ...requesting(cpu, random.pick([100, 256, 512, 1024, 2048, 4096])), ...rules };
    return { apiVersion: 'v1', kind: 'Pod', metadata: { name: `pod-${index}`, labels }, spec };
  });
  const sizes = Array.from({ length: 400 }, (_, index): Size => {
    const cores = index + 1;
    const allocatable = { cpu: `${cores}`, memory: `${2 * cores}Gi`, pods: `${10 * cores}` };
    return { id: `size-${cores}`, monthlyPrice: 20 * cores, allocatable, zones: ZONES };
  });
  // The anti-affine fifth needs a node for each pod.
  const groups = Math.ceil(pods / 4000);
  const name = `Karpenter's mix, ${count(pods)} pods`;
  return { name, manifests: [...base(groups), ...manifests], sizes };
}

function deployments(
  pods: number,
  shapes: number,
  rules?: (app: string) => RawPodSpec,
): KubeObject[] {
  const random = new Random(1);
  return Array.from({ length: shapes }, (_, index) =>
    workload(`app-${index}`, {
      replicas: Math.floor((pods + index) / shapes),
      spec: {
        ...requesting(10 * random.between(5, 150), 32 * random.between(2, 128)),
        ...rules?.(`app-${index}`),
      },
    }),
  );
}

function count(amount: number): string {
  return amount.toLocaleString('en');
}
