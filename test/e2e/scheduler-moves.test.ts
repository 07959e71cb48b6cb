// Our plans against the real kube-scheduler: every pod that is bought for binds, whatever the order,
// and so does every pod that a planned drain evicts. For a long run: MOVES_ROUNDS=100.
import { Random } from '../../bench/planning/random.js';
import { nextDrainStep } from '../../core/drain/drain-step.js';
import { DRAINING } from '../../core/drain/drained-pods.js';
import { planRemovals } from '../../core/scale-down/plan-removals.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { toCluster } from '../../core/scheduling/cluster.js';
import { holdToleration } from '../../core/scheduling/taints.js';
import { until } from '../../sandbox/until.js';
import { leaving } from '../core/scale-down/scene.js';
import { grant } from '../core/scale-up/support.js';
import { fleet, group, machine, offering, rawNode, rawPods } from '../support/builders.js';
import * as rules from '../support/constraints.js';
import { startScheduledCluster } from '../support/scheduled-cluster.js';

const { HOST, ZONE } = rules;
const rounds = Number(process.env.MOVES_ROUNDS ?? 4);
const firstSeed = Number(process.env.MOVES_SEED ?? 1);

/** Each workload is named for its rule. */
const RULES = {
  plain: () => ({}),
  other: () => ({}),
  apart: (app) => rules.awayFrom(HOST, app),
  spread: (app) => rules.spreadOver(ZONE, app),
  'one-node': (app) => ({ cpu: '500m', ...rules.near(HOST, app) }),
  'one-zone': (app) => rules.near(ZONE, app),
  'soft-apart': (app) => rules.prefersAway(HOST, app),
  'soft-spread': (app) => rules.prefersSpread(ZONE, app),
  'soft-zone': () => rules.prefersNodes([100, ZONE, 'c']),
};
const catalogue = ['a', 'b', 'c'].flatMap((zone) =>
  [2, 4, 8].map((cpu) =>
    offering(`size-${cpu}`, { cpu, zone, monthlyPrice: 12 * cpu - cpu ** 2 / 4 }),
  ),
);
const disruption = { budgets: [{ nodes: '100%' }], maxNodeAge: '100000h' };
const groups = [group('web', { disruption }, { catalogue })];

let real;
let evictions = 0;
let expiries = 0;
let serial = 0;
beforeAll(async () => void (real = await startScheduledCluster()));
afterAll(() => real?.stop());
afterEach(() => real.clear());

async function launch({ offering: size, shapes }, taints = []) {
  const { id, cpu, memoryMB, monthlyPrice, zone } = size;
  const name = `n${serial++}`;
  await real.createNode(
    rawNode(name, {
      cpu,
      memory: `${memoryMB}Mi`,
      zone,
      taints: taints.map((one) => ({ ...one, value: name })),
    }),
  );
  const bought = {
    offering: id,
    cpu,
    memoryMB,
    monthlyPrice,
    zone,
    grant: grant({ pods: shapes }),
  };
  return machine(name, { ...bought, nodeUid: undefined });
}

/** Buys as the worker does: each node is held for its own pods, which are created in any order. */
async function buyFor(pods, random) {
  const plan = planPurchases({
    cluster: toCluster(pods),
    fleet: fleet({ groups }),
    now: Date.now(),
  });
  expect(plan.unschedulable).toEqual([]);
  const { key, effect } = holdToleration('');
  const machines = await Promise.all(plan.launch.map((each) => launch(each, [{ key, effect }])));
  await real.untilSchedulerIsCurrent();
  const shuffled = pods.map((pod) => [random.between(0, 1e6), pod]).sort(([a], [b]) => a - b);
  for (const [, pod] of shuffled) {
    const at = plan.launch.findIndex((each) =>
      each.pods.some(({ name }) => name === pod.metadata.name),
    );
    const tolerations = [holdToleration(machines[at].nodeName)];
    await real.createPod({ ...pod, spec: { ...pod.spec, tolerations } });
  }
  await real.untilAllAreBound();
  await Promise.all(machines.map(({ nodeName }) => real.patchNode(nodeName, { taints: [] })));
  return machines;
}

/** Carries out one removal with the drain's own steps, and returns the machines that are left. */
async function carryOut({ code, machines: removed, launch: launches }, serving, pods) {
  const replacements = await Promise.all(launches.map((each) => launch(each)));
  const keys = replacements.map(({ key }) => key);
  const draining = removed.map((one) => ({ ...one, ...leaving(code, keys), isDraining: true }));
  const staying = [...serving.filter((one) => !removed.includes(one)), ...replacements];
  const cordon = { unschedulable: true, taints: [DRAINING] };
  await Promise.all(draining.map(({ nodeName }) => real.patchNode(nodeName, cordon)));
  await real.untilSchedulerIsCurrent();
  // A pod may wait for an expired node to go, but not for one that is removed to save money.
  const mayWait = code === 'Expired';
  const nextSteps = async () => {
    const world = {
      cluster: await real.read(),
      fleet: fleet({ groups, machines: [...staying, ...draining] }),
      now: Date.now(),
    };
    const steps = draining.map((one) => nextDrainStep({ ...world, machine: one }));
    const isWaiting = steps.every(({ kind, evict }) => kind === 'proceed' && evict.length === 0);
    return !(mayWait && isWaiting) && steps;
  };
  for (;;) {
    const steps = await until('the drain to go on', nextSteps, 60_000);
    // The scheduler may choose otherwise than was planned. The drain must then stop before a pod is stranded.
    if (steps.some(({ kind }) => kind === 'abort')) {
      const open = { unschedulable: false, taints: [] };
      await Promise.all(draining.map(({ nodeName }) => real.patchNode(nodeName, open)));
      return [...serving, ...replacements];
    }
    if (steps.every(({ kind }) => kind === 'done')) break;
    const evicted = steps.flatMap(({ evict = [] }) => evict);
    expect(evicted).not.toEqual([]);
    for (const { name } of evicted) {
      await real.deletePod(name);
      await real.createPod(pods.find(({ metadata }) => metadata.name === name));
    }
    evictions += evicted.length;
    if (!mayWait) await real.untilAllAreBound();
  }
  await Promise.all(draining.map(({ nodeName }) => real.deleteNode(nodeName)));
  await real.untilAllAreBound();
  return staying;
}

async function expectPreferencesMet() {
  const { pods, nodes } = await real.read();
  const hostsOf = (app) =>
    pods.filter(({ labels }) => labels.app === app).map(({ nodeName }) => nodeName);
  const zonesOf = (app) =>
    hostsOf(app).map((host) => nodes.find(({ name }) => name === host).labels[ZONE]);
  expect(new Set(hostsOf('soft-apart')).size).toBe(hostsOf('soft-apart').length);
  expect(new Set(zonesOf('soft-spread')).size).toBe(3);
  expect(new Set(zonesOf('soft-zone'))).toEqual(new Set(['c']));
}

test.each(Array.from({ length: rounds }, (_, at) => firstSeed + at))(
  'seed %d: the scheduler binds every pod that is bought for or moved, where it prefers',
  async (seed) => {
    const random = new Random(seed);
    const pods = Object.entries(RULES).flatMap(([app, ruleFor]) => {
      const isPlain = Object.keys(ruleFor(app)).length === 0;
      const cpu = `${random.pick(isPlain ? [1000, 1500, 2500] : [250, 500, 750, 1250])}m`;
      return rawPods(app, isPlain ? random.between(6, 10) : 3, { cpu, ...ruleFor(app) });
    });
    let machines = await buyFor(pods, random);
    await expectPreferencesMet();

    const scaledIn = pods.filter(({ metadata }) => /^(plain|other)-[2-9]/.test(metadata.name));
    await Promise.all(scaledIn.map(({ metadata }) => real.deletePod(metadata.name)));
    for (let move = 0; move < 4; move++) {
      const world = {
        cluster: await real.read(),
        fleet: fleet({ groups, machines }),
        now: Date.now(),
      };
      const [action] = planRemovals({ ...world, ignoreWaits: true }).actions;
      if (!action) break;
      machines = await carryOut(action, machines, pods);
      await expectPreferencesMet();
    }

    const cluster = await real.read();
    const { nodeName } = cluster.pods.find(({ labels }) => labels.app === 'one-node');
    machines = machines.map((one) => (one.nodeName === nodeName ? { ...one, createdAt: 0 } : one));
    const world = { cluster, fleet: fleet({ groups, machines }), now: Date.now() };
    const expiry = planRemovals(world).actions.find(({ code }) => code === 'Expired');
    if (expiry) machines = await carryOut(expiry, machines, pods);
    if (!machines.some((one) => one.nodeName === nodeName)) expiries++;
  },
);

test('most expired nodes were replaced, though their pods must share a node', () =>
  expect(expiries).toBeGreaterThan(rounds / 2));

test('the moves evicted pods', () => expect(evictions).toBeGreaterThan(3 * rounds));
