import fc from 'fast-check';
import { PaperCluster } from '../../../bench/removals/paper-cluster.js';
import { planPurchases } from '../../../core/scale-up/plan-purchases.js';
import { nextDrainStep } from '../../../core/drain/drain-step.js';
import { planRemovals } from '../../../core/scale-down/plan-removals.js';
import { Label } from '../../../core/api/names.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { group, NOW, rawDaemonSet, rawPods } from '../../support/builders.js';
import { PROMPT } from './scene.js';

const RUNS = { seed: 4, numRuns: 25 };

const workload = fc.record({
  replicas: fc.integer({ min: 1, max: 7 }),
  kept: fc.integer({ min: 0, max: 7 }),
  cpu: fc.constantFrom('250m', '500m', '1', '1500m', '3'),
  memory: fc.constantFrom('256Mi', '1Gi', '3Gi', '6Gi'),
  rule: fc.constantFrom('none', 'none', 'none', 'apart', 'tier', 'protected'),
});
const scenario = fc.record({
  workloads: fc.array(workload, { minLength: 2, maxLength: 7 }),
  minNodes: fc.integer({ min: 0, max: 3 }),
  budget: fc.integer({ min: 1, max: 3 }),
  spareNodes: fc.constantFrom(0, 1, 50),
  drift: fc.boolean(),
  headroom: fc.constantFrom(0, 0, 2),
});

function rulesOf(rule, app) {
  const term = { topologyKey: Label.hostname, labelSelector: { matchLabels: { app } } };
  return {
    apart: {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    },
    tier: { nodeSelector: { tier: 'db' } },
    protected: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
  }[rule];
}

/** A cluster that was bought for the workloads, which have since shrunk. */
function shrunk({ workloads, minNodes, budget, spareNodes, drift, headroom }) {
  const pods = workloads.flatMap(({ replicas, cpu, memory, rule }, index) =>
    rawPods(`w${index}`, replicas, { cpu, memory, ...rulesOf(rule, `w${index}`) }),
  );
  const spec = () => ({
    scaleDownPolicy: PROMPT,
    disruption: { minNodeAge: '0', budgets: [{ nodes: budget }], rollout: { maxSurge: 5 } },
  });
  const groups = [
    group('web', {
      ...spec(),
      minNodes,
      headroom: { pods: [{ count: headroom, requests: { cpu: '1' } }] },
    }),
    group('db', { ...spec(), labels: { tier: 'db' } }),
  ];
  const cluster = toCluster([...pods, rawDaemonSet('logs')]);
  const paper = new PaperCluster({
    cluster,
    fleet: { groups, machines: [], limits: {} },
    now: NOW,
  });
  paper.grow();
  const { world } = paper;
  world.cluster.pods = world.cluster.pods.filter(({ name, daemon }) => {
    const [index, replica] = name.slice(1).split('-').map(Number);
    return daemon || replica < workloads[index].kept;
  });
  world.fleet.limits.nodes = world.fleet.machines.length + spareNodes;
  if (drift) world.fleet.groups[0].spec.offeringIDs = ['small', 'large'];
  return paper;
}

const holdsFor = (check) =>
  fc.assert(
    fc.property(scenario, (each) => void check(shrunk(each), each)),
    RUNS,
  );
const workloadsOf = ({ cluster }) => cluster.pods.filter(({ daemon }) => !daemon);

describe('any removal plan', () => {
  it('leaves every pod a node, with nothing more to buy and no drain to undo', () => {
    let granted = 0;
    holdsFor((paper) => {
      granted += paper.decideRemovals().plan.actions.length;
      const { fleet } = paper.world;
      for (const machine of fleet.machines.filter(({ state }) => state === 'leaving')) {
        expect(nextDrainStep({ ...paper.world, machine })).not.toMatchObject({ kind: 'abort' });
      }
      expect(planPurchases(paper.world).launch.flatMap(({ pods }) => pods)).toEqual([]);
    });
    expect(granted).toBeGreaterThan(RUNS.numRuns / 2);
  });

  it('keeps to budgets and caps, also when it is made again at once', () => {
    holdsFor((paper, { budget }) => {
      const { fleet } = paper.world;
      for (let pass = 0; pass < 3; pass++) paper.decideRemovals();
      expect(fleet.machines.length).toBeLessThanOrEqual(fleet.limits.nodes);
      for (const { key } of fleet.groups) {
        const leaving = fleet.machines.filter((one) => one.group === key && one.retirement);
        expect(leaving.length).toBeLessThanOrEqual(budget);
      }
    });
  });

  it('does not depend on the order of its input', () => {
    holdsFor(({ world }) => {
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
    holdsFor((paper) => {
      for (const { spec } of paper.world.fleet.groups) {
        spec.scaleDownPolicy = {};
        delete spec.offeringIDs;
      }
      const { plan } = paper.decideRemovals();
      expect(planRemovals(paper.world).verdicts).toEqual(plan.verdicts);
    });
  });

  it('settles, after which planning again changes nothing', () => {
    holdsFor((paper, { drift, minNodes }) => {
      const pinned = () =>
        workloadsOf(paper.world)
          .filter(({ annotations }) => Object.keys(annotations).length > 0)
          .map(({ key, nodeName }) => [key, nodeName]);
      const cost = paper.monthlyCost;
      const homes = pinned();
      expect(paper.settle()).toBe(true);
      expect(planRemovals(paper.world).actions).toEqual([]);
      expect(planPurchases(paper.world).launch).toEqual([]);
      expect(workloadsOf(paper.world).filter(({ nodeName }) => !nodeName)).toEqual([]);
      expect(pinned()).toEqual(homes);
      const web = paper.world.fleet.machines.filter((one) => one.group === 'kube-system/web');
      expect(web.length).toBeGreaterThanOrEqual(minNodes);
      if (!drift) expect(paper.monthlyCost).toBeLessThanOrEqual(cost);
    });
  });
});
