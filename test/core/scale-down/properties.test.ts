import fc from 'fast-check';
import { QUIET_PERIOD } from '../../../core/lifecycle/timings.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { nextDrainStep } from '../../../core/drain/drain-step.js';
import { planRemovals } from '../../../core/scale-down/plan-removals.js';
import { Label } from '../../../core/api/names.js';
import { HOUR, MINUTE } from '../../../core/time.js';
import { startRun } from '../../../simulator/simulate.js';
import { scenarioOf } from '../../simulator/play.js';
import { nodeGroup, podSpec, workload } from '../../support/manifests.js';
import { PROMPT } from './scene.js';

const RUNS = { seed: 4, numRuns: 25 };
const WEEK = 7 * 24 * HOUR;
const SIZES = Object.entries({ small: 2, medium: 4, large: 8 }).map(([id, cpu]) => ({
  id,
  monthlyPrice: 10 * cpu,
  allocatable: { cpu, memory: `${2 * cpu}Gi` },
}));

const app = fc.record({
  replicas: fc.integer({ min: 1, max: 7 }),
  kept: fc.integer({ min: 0, max: 7 }),
  cpu: fc.constantFrom('250m', '500m', '1', '1500m', '3'),
  memory: fc.constantFrom('256Mi', '1Gi', '3Gi', '6Gi'),
  rule: fc.constantFrom('none', 'none', 'none', 'apart', 'tier', 'protected'),
});
const scenario = fc.record({
  workloads: fc.array(app, { minLength: 2, maxLength: 7 }),
  minNodes: fc.integer({ min: 0, max: 3 }),
  budget: fc.integer({ min: 1, max: 3 }),
  spareNodes: fc.constantFrom(0, 1, 50),
  drift: fc.boolean(),
  headroom: fc.constantFrom(0, 0, 2),
});

function deployment({ replicas, cpu, memory, rule }, index) {
  const name = `w${index}`;
  const term = { topologyKey: Label.hostname, labelSelector: { matchLabels: { app: name } } };
  const rules = {
    apart: {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    },
    tier: { nodeSelector: { tier: 'db' } },
  };
  const pod = podSpec({ cpu, memory }, rules[rule]);
  const made = workload('Deployment', name, { replicas, pod });
  if (rule === 'protected')
    made.spec.template.metadata.annotations = { 'karpenter.sh/do-not-disrupt': 'true' };
  return made;
}

/** A cluster that was bought for the workloads, which have just shrunk. Machines boot at once. */
function shrunk({ workloads, minNodes, budget, spareNodes, drift, headroom }) {
  const spec = {
    maxNodes: 100,
    scaleDownPolicy: { enabled: false },
    disruption: { minNodeAge: '0', budgets: [{ nodes: budget }], rollout: { maxSurge: 5 } },
  };
  const spare = { pods: [{ count: headroom, requests: { cpu: '1' } }] };
  const items = [
    nodeGroup('web', { ...spec, minNodes, headroom: spare }),
    nodeGroup('db', { ...spec, labels: { tier: 'db' } }),
    workload('DaemonSet', 'logs', { pod: podSpec({ cpu: '100m', memory: '128Mi' }) }),
    ...workloads.map(deployment),
  ];
  const start = scenarioOf(items, SIZES);
  const run = startRun(start, 2 * WEEK, { bootMs: 0, seed: 1 });
  const { clock, groups, machines, nodes } = run.cluster;
  const pass = (time) => {
    clock.advanceTo(clock.now + time);
    expect([...run.autoscaler.faults]).toEqual([]);
  };
  const edit = (change, edited = groups.all()) => {
    for (const group of edited) groups.update(group, { spec: { ...group.spec, ...change } });
    // A run's groups never change, so it takes a change to a node to wake the autoscaler.
    for (const node of nodes.all()) nodes.update(node, {});
  };

  pass(MINUTE);
  workloads.forEach(({ replicas, kept }, index) =>
    run.workloads.scale(`default/w${index}`, Math.min(replicas, kept)),
  );
  start.fleet.limits.nodes = machines.all().length + spareNodes;
  edit({ scaleDownPolicy: PROMPT });
  if (drift) edit({ offeringIDs: ['small', 'large'] }, [groups.get('kube-system/web')]);
  return {
    edit,
    pass,
    world: () => run.cluster.world(),
    /** One decision is made and applied, and no pod is evicted yet. */
    decide: () => pass(QUIET_PERIOD + 1),
  };
}

const holdsFor = (check) =>
  fc.assert(
    fc.property(scenario, (each) => void check(shrunk(each), each)),
    RUNS,
  );
const workloadsOf = ({ cluster }) => cluster.pods.filter(({ daemon }) => !daemon);
const billOf = ({ fleet }) => fleet.machines.reduce((sum, one) => sum + one.monthlyPrice, 0);

describe('any removal plan', () => {
  it('leaves every pod a node, with nothing more to buy and no drain to undo', () => {
    let granted = 0;
    holdsFor((run) => {
      granted += planRemovals(run.world()).actions.length;
      run.decide();
      const world = run.world();
      for (const machine of world.fleet.machines.filter(({ state }) => state === 'leaving')) {
        expect(nextDrainStep({ ...world, machine })).not.toMatchObject({ kind: 'abort' });
      }
      expect(planPurchases(world).launch.flatMap(({ pods }) => pods)).toEqual([]);
    });
    expect(granted).toBeGreaterThan(RUNS.numRuns / 2);
  });

  it('keeps to budgets and caps, also when it is made again at once', () => {
    holdsFor((run, { budget }) => {
      for (let pass = 0; pass < 3; pass++) run.decide();
      const { fleet } = run.world();
      expect(fleet.machines.length).toBeLessThanOrEqual(fleet.limits.nodes);
      for (const { key } of fleet.groups) {
        const leaving = fleet.machines.filter((one) => one.group === key && one.retirement);
        expect(leaving.length).toBeLessThanOrEqual(budget);
      }
    });
  });

  it('does not depend on the order of its input', () => {
    holdsFor((run) => {
      const world = run.world();
      const summary = () => {
        const { actions, verdicts } = planRemovals(world);
        const steps = actions.map(({ reason, machines }) => [
          reason,
          machines.map(({ key }) => key),
        ]);
        return [steps, Object.fromEntries(verdicts.map((one) => [one.machine, one.code]))];
      };
      const before = summary();
      for (const list of [world.cluster.pods, world.cluster.nodes, world.fleet.machines])
        list.reverse();
      expect(summary()).toEqual(before);
    });
  });

  it('gives the same verdicts once they are stored, so that windows can end', () => {
    holdsFor((run) => {
      run.edit({ scaleDownPolicy: {}, offeringIDs: undefined });
      const before = run.world();
      const now = before.now + QUIET_PERIOD;
      const { verdicts } = planRemovals({ ...before, now });
      run.decide();
      expect(run.world().fleet.machines.filter(({ verdict }) => !verdict)).toEqual([]);
      expect(planRemovals({ ...run.world(), now }).verdicts).toEqual(verdicts);
    });
  });

  it('settles, after which planning again changes nothing', () => {
    holdsFor((run, { drift, minNodes }) => {
      const pinned = (world) =>
        workloadsOf(world)
          .filter(({ annotations }) => Object.keys(annotations).length > 0)
          .map(({ key, nodeName }) => [key, nodeName]);
      const before = run.world();
      run.pass(WEEK);
      const world = run.world();
      expect(planRemovals(world).actions).toEqual([]);
      expect(planRemovals(world).recheckAt ?? Infinity).toBe(Infinity);
      expect(planPurchases(world).launch).toEqual([]);
      expect(workloadsOf(world).filter(({ nodeName }) => !nodeName)).toEqual([]);
      expect(pinned(world)).toEqual(pinned(before));
      const web = world.fleet.machines.filter((one) => one.group === 'kube-system/web');
      expect(web.length).toBeGreaterThanOrEqual(minNodes);
      if (!drift) expect(billOf(world)).toBeLessThanOrEqual(billOf(before));
    });
  });
});
