// Our model of scheduling against the real kube-scheduler, node by node, on generated clusters.
// For a long run: AGREEMENT_ROUNDS=100. To repeat a failure: AGREEMENT_SEED=<seed> AGREEMENT_ROUNDS=1.
import { toCluster, toPod } from '../../core/scheduling/cluster.js';
import { selectsNode } from '../../core/scheduling/simulated-node.js';
import { needsNode } from '../../core/scheduling/pod.js';
import { Simulation } from '../../core/scheduling/simulation.js';
import { untolerated } from '../../core/scheduling/taints.js';
import { daemonPod, withPodDefaults } from '../../core/scheduling/templates.js';
import { daemonScene, RULES, schedulingScene } from '../support/differential/generate.js';
import { startRealScheduler } from '../support/differential/real-scheduler.js';

const USUAL_ROUNDS = 6;
const rounds = Number(process.env.AGREEMENT_ROUNDS ?? USUAL_ROUNDS);
const firstSeed = Number(process.env.AGREEMENT_SEED ?? 1);
const seeds = Array.from({ length: rounds }, (_, round) => firstSeed + round);

const accepted = new Set();
const refused = new Set();
const totals = { pods: 0, verdicts: 0, fits: 0 };
let realScheduler;

beforeAll(async () => {
  realScheduler = await startRealScheduler();
});

afterAll(async () => {
  await realScheduler?.stop();
  if (process.env.AGREEMENT_ROUNDS) console.info('Compared with kube-scheduler:', totals);
});

const find = (objects, name) => objects.find(({ metadata }) => metadata.name === name);
const conditionOf = ({ status }) => status.conditions.find(({ type }) => type === 'PodScheduled');

test.each(seeds)('seed %d: pods fit the nodes that kube-scheduler says they fit', async (seed) => {
  const scene = schedulingScene(seed);
  const { objects, feasible } = await realScheduler.askScheduler(scene);
  const cluster = toCluster(objects);
  const simulation = Simulation.of(cluster);

  const disagreements = [];
  for (const [name, rule] of scene.probes) {
    const stored = find(objects, name);
    const { message } = conditionOf(stored);
    const theirs = feasible.get(name) ?? [];
    const written = JSON.parse(JSON.stringify(find(scene.objects, name)));
    // The worker sees a pod as the API server stored it, and `plan` as someone wrote it.
    const views = { stored, written: withPodDefaults(written, cluster.limitRanges) };
    for (const [view, raw] of Object.entries(views)) {
      const pod = toPod(raw);
      const nodes = simulation
        .nodes()
        .filter((simNode) => simulation.fits(pod, simNode) !== theirs.includes(simNode.name));
      if (nodes.length === 0) continue;
      const ours = nodes.map(
        (simNode) => `${simNode.name}: ${simulation.whyNot(pod, simNode) ?? 'fits'}`,
      );
      disagreements.push({ rule, view, ours, message, pod: JSON.stringify(written) });
    }
    if (theirs.length > 0) accepted.add(rule);
    if (RULES[rule].refusal.test(message)) refused.add(rule);
    totals.pods++;
    totals.verdicts += cluster.nodes.length;
    totals.fits += theirs.length;
  }
  // One wrong belief about a node shows in many pods, so a few tell the story.
  expect(disagreements.slice(0, 4)).toEqual([]);

  // Every pod that was tried waits for a node; bound and gated ones do not.
  const others = cluster.pods.filter(({ nominatedNodeName }) => !nominatedNodeName);
  const waiting = others.filter(needsNode).map(({ name }) => name);
  expect(waiting.sort()).toEqual([...scene.probes.keys()].sort());
});

// A rerun of a few seeds need not reach every rule.
if (rounds >= USUAL_ROUNDS) {
  test.each(Object.keys(RULES))('the scheduler said both yes and no about %s', (rule) => {
    expect({ yes: accepted.has(rule), no: refused.has(rule) }).toEqual({ yes: true, no: true });
  });
}

test.each(seeds.filter((_, round) => round % USUAL_ROUNDS === 0))(
  'seed %d: DaemonSets put the pods we expect on the nodes we expect',
  async (seed) => {
    const cluster = toCluster(await realScheduler.askDaemonSetController(daemonScene(seed)));
    const describe = (pod, node) =>
      `${pod.owner.name} on ${node}: ${JSON.stringify(pod.shape.requests)}`;
    const expected = cluster.daemonSets.flatMap((daemonSet) => {
      const pod = daemonPod(daemonSet, cluster.limitRanges);
      return cluster.nodes
        .filter((node) => selectsNode(pod.shape, node) && !untolerated(pod, node.taints))
        .map(({ name }) => describe(pod, name));
    });
    const pinOf = ({ shape }) => shape.nodeAffinity[0].matchFields[0].values[0];
    expect(cluster.pods.map((pod) => describe(pod, pinOf(pod))).sort()).toEqual(expected.sort());
    expect(expected.length).toBeGreaterThan(0);
    expect(expected.length).toBeLessThan(cluster.daemonSets.length * cluster.nodes.length);
  },
);
