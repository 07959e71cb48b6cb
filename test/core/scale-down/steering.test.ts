import { effectsOfKind } from '../../../core/decisions/effects.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { decideScaleDown } from '../../../core/decisions/scale-down.js';
import { isOurCost, OUR_COSTS } from '../../../core/scale-down/deletion-costs.js';
import { SCALE_IN_TAINT } from '../../../core/scale-down/steering.js';
import { DELETION_COST } from '../../../core/scheduling/pod.js';
import { HOUR, toTimestamp } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { Scene } from './scene.js';

const web = (options = {}) => ({
  cpu: 2,
  labels: { app: 'web' },
  owner: { kind: 'ReplicaSet', name: 'web' },
  ...options,
});
const costing = (cost) => web({ annotations: { [DELETION_COST]: String(cost) } });
const bought = (hoursAgo) => ({ createdAt: NOW - hoursAgo * HOUR });

/** Three full nodes, of which `c` is the newest. */
function grown({
  pod = web(),
  last = [pod, pod],
  hours = [30, 20, 10],
  zones = [],
  spec = {},
} = {}) {
  const scene = new Scene({ scaleDownPolicy: {}, costOptimization: { enabled: false }, ...spec });
  ['a', 'b', 'c'].forEach((name, at) => {
    const pods = name === 'c' ? last : [pod, pod];
    scene.node(name, { pods, machine: bought(hours[at]), node: { zone: zones[at] } });
  });
  return scene;
}

function steer(scene, input = {}) {
  const { effects, recheckAt } = decideScaleDown({
    ...scene.world(),
    memory: NO_MEMORY,
    planId: 'p',
    ...input,
  });
  const costs = effectsOfKind(effects, 'SetDeletionCost').map(({ pod, cost }) => [pod.name, cost]);
  const taints = effectsOfKind(effects, 'SetScaleInTaint').map(({ node, isOn }) => [
    node.name,
    isOn,
  ]);
  return { costs: Object.fromEntries(costs), taints: Object.fromEntries(taints), recheckAt };
}

describe('deletion costs', () => {
  it('put the newest machine first, and leave the workload pods on two nodes', () => {
    const { costs } = steer(grown());
    expect(Object.keys(costs)).toEqual(['b-1', 'c-0', 'c-1']);
    expect(costs['c-0']).toBe(costs['c-1']);
    expect(costs['c-0']).toBeLessThan(costs['b-1']);
    expect(Object.values(costs).every(isOurCost)).toBe(true);
  });

  it('leave it a pod in every zone', () => {
    expect(Object.keys(steer(grown({ zones: ['x', 'x', 'y'] })).costs)).toEqual(['b-1', 'c-1']);
  });

  it('are written once', () => {
    const cost = steer(grown()).costs['c-0'];
    expect(Object.keys(steer(grown({ last: [costing(cost), costing(cost)] })).costs)).toEqual([
      'b-1',
    ]);
  });

  it('are not set after a single burst', () => {
    expect(steer(grown({ hours: [1, 1, 0.99] })).costs).toEqual({});
  });

  it('are taken off a day after the group last changed', () => {
    const scene = grown({ last: [costing(OUR_COSTS.lowest), web()], hours: [50, 40, 30] });
    expect(steer(scene).costs).toStrictEqual({ 'c-0': undefined });
    scene.group.status.lastScaleDownTime = toTimestamp(NOW - 23 * HOUR);
    expect(steer(scene).recheckAt).toBe(NOW + HOUR);
  });

  it.each([-5, 0, 100, -1e9, -2e9, 'junk'])(
    "are taken off a workload where a pod has the user's own, %s",
    (own) => {
      const scene = grown({ last: [costing(own), costing(OUR_COSTS.highest)] });
      expect(steer(scene).costs).toStrictEqual({ 'c-1': undefined });
    },
  );

  const term = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: { app: 'web' } },
  };
  const preferred = [{ weight: 1, podAffinityTerm: term }];
  it.each([
    ['a spread', { topologySpreadConstraints: [{ ...term, maxSkew: 1 }] }],
    [
      'a soft spread',
      { topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' }] },
    ],
    [
      'a preferred anti-affinity',
      {
        affinity: {
          podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred },
        },
      },
    ],
    ['a StatefulSet', { owner: { kind: 'StatefulSet', name: 'web' } }],
  ])('are not set on the pods of %s', (_, options) => {
    expect(steer(grown({ pod: web(options) })).costs).toEqual({});
  });

  it('are not set where the worker may not patch pods', () => {
    expect(steer(grown(), { maySteerPods: false }).costs).toEqual({});
    expect(steer(grown(), { unsteeredNamespaces: ['default'] }).costs).toEqual({});
  });

  it('go to at most 200 pods in one decision, which then asks for another', () => {
    const { costs, recheckAt } = steer(grown({ last: Array(300).fill(web({ cpu: 0.01 })) }));
    expect(Object.keys(costs)).toHaveLength(200);
    expect(recheckAt).toBe(NOW + 10_000);
  });
});

describe('a spare node', () => {
  const small = web({ cpu: 0.1 });
  function withSpare(spec = {}, node = {}) {
    return new Scene({ scaleDownPolicy: {}, costOptimization: { enabled: false }, ...spec })
      .node('old', { pods: [small, small], machine: bought(30), node })
      .node('b', { pods: [web(), web({ cpu: 1 })], machine: bought(20) })
      .node('c', { pods: [web(), web({ cpu: 1 })], machine: bought(10) });
  }

  it('is tainted, and its pods go before those of newer machines', () => {
    const { costs, taints } = steer(withSpare());
    expect(taints).toEqual({ old: true });
    expect(costs['old-0']).toBeLessThan(costs['c-1']);
  });

  it('keeps its marks under the stop switch', () => {
    const stopped = withSpare({}, { taints: [SCALE_IN_TAINT] });
    stopped.group.halted = { code: 'Stopped', reason: 'is stopped' };
    const { costs, taints } = steer(stopped);
    expect([costs, taints]).toEqual([{}, {}]);
  });

  it('is still spare once it and the others are tainted', () => {
    const scene = (node) =>
      new Scene({ scaleDownPolicy: { cpuThreshold: 60 }, costOptimization: { enabled: false } })
        .node('a', { pods: [1], node })
        .node('b', { pods: [2], node: { ...node, cpu: 7 } })
        .foreign('c', { pods: [2] })
        .foreign('d', { pods: [3] });
    expect(steer(scene({})).taints).toEqual({ a: true, b: true });
    expect(steer(scene({ taints: [SCALE_IN_TAINT] })).taints).toEqual({});
  });

  it('loses the taint once it is needed, or its group is paused or may not shrink', () => {
    const tainted = { taints: [SCALE_IN_TAINT] };
    expect(steer(withSpare({}, tainted)).taints).toEqual({});
    expect(steer(withSpare({ minNodes: 3 }, tainted)).taints).toEqual({ old: false });
    const paused = withSpare({}, tainted);
    paused.group.halted = { code: 'Paused', reason: 'is paused' };
    for (const scene of [paused, withSpare({ scaleDownPolicy: { enabled: false } }, tainted)]) {
      const { costs, taints } = steer(scene);
      expect([costs, taints]).toEqual([{}, { old: false }]);
    }
  });
});
