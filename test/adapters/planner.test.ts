import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { PodReceiver, PodSender } from '../../adapters/planner/pod-mirror.js';
import { planPurchases } from '../../core/scale-up/plan-purchases.js';
import { toPod } from '../../core/scheduling/pod.js';
// The thread runs the built code.
import { Planner } from '../../dist/adapters/planner/planner.js';
import { worldOf } from '../core/scale-up/support.js';
import { rawPods } from '../support/builders.js';

const pods = rawPods('web', 8).map((raw) => toPod(raw));

test('the thread has the same pods after any series of lists, and is sent only new ones', () => {
  fc.assert(
    fc.property(fc.array(fc.shuffledSubarray(pods)), (lists) => {
      const [sender, receiver] = [new PodSender(), new PodReceiver()];
      lists.forEach((list, turn) => {
        const changes = sender.changesTo(list);
        expect(changes.fresh).toEqual(list.filter((pod) => !lists[turn - 1]?.includes(pod)));
        const copy = { ...changes, fresh: changes.fresh.map((pod) => ({ ...pod })) };
        expect(receiver.apply(copy)).toEqual(list);
      });
    }),
  );
});

test('replicas that come in different messages share one shape and its labels', () => {
  const [sender, receiver] = [new PodSender(), new PodReceiver()];
  receiver.apply(structuredClone(sender.changesTo(pods.slice(0, 1))));
  const [first, second] = receiver.apply(structuredClone(sender.changesTo(pods)));
  expect(second.shape).toBe(first.shape);
  expect(second.labels).toBe(second.shape.labels);
});

test('the main thread goes on while a plan is made, and the plan is the same', async () => {
  const planner = new Planner();
  const world = worldOf(rawPods('web', 40, { cpu: 1 }));
  const fewer = { ...world, cluster: { ...world.cluster, pods: world.cluster.pods.slice(25) } };
  const outline = ({ launch }) => JSON.stringify(launch.map((one) => one.pods.map((p) => p.name)));
  try {
    const answer = planner.ask('preview', world);
    expect(await Promise.race([answer, nextTurn('a turn')])).toBe('a turn');
    expect(outline(await answer)).toBe(outline(planPurchases(world)));
    expect(outline(await planner.ask('preview', fewer))).toBe(outline(planPurchases(fewer)));
  } finally {
    await planner.stop();
  }
});

test('a thread that hangs holds up no purchase, and the next question gets a new one', async () => {
  const script = `import { parentPort } from 'node:worker_threads';
    parentPort.on('message', ({ id, name }) => {
      while (name === 'decideScaleDown');
      parentPort.postMessage({ id, result: 'a plan' });
    });`;
  const planner = new Planner(new URL(`data:text/javascript,${encodeURIComponent(script)}`), 3000);
  try {
    const hung = planner.ask('decideScaleDown', worldOf([]));
    expect(await Promise.race([hung, planner.ask('decideScaleUp', worldOf([]))])).toBe('a plan');
    await expect(hung).rejects.toThrow('no answer within 3s');
    expect(await planner.ask('nextDrainStep', worldOf([]))).toBe('a plan');
  } finally {
    await planner.stop();
  }
});
