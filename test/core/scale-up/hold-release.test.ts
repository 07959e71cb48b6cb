import { inRetryOrder, isRetry, planHoldRelease } from '../../../core/scale-up/hold-release.js';
import { Annotation, TaintKey } from '../../../core/api/names.js';
import { toPod } from '../../../core/scheduling/pod.js';
import { SECOND, toTimestamp } from '../../../core/time.js';
import { NOW, rawNode, rawPod } from '../../support/builders.js';
import { granted, plan, worldOf } from './support.js';

const DEADLINE = NOW + 30 * SECOND;
const pods = [rawPod('a', { cpu: 7 }), rawPod('b', { cpu: 3 }), rawPod('c', { cpu: '1' })];
const [first, second] = granted(plan(pods));
const joined = (machine, nodeName) => ({ ...machine, state: 'serving', nodeName });
const both = [joined(first, 'n1'), joined(second, 'n2')];
const held = (name, options = {}) =>
  rawNode(name, {
    cpu: name === 'n1' ? 8 : 4,
    createdAt: NOW,
    taints: [{ key: TaintKey.hold, effect: 'NoSchedule' }],
    annotations: { [Annotation.holdUntil]: toTimestamp(DEADLINE) },
    ...options,
  });

function releases(objects, machines, now, retriedAt?) {
  const { release, recheckAt } = planHoldRelease({
    ...worldOf(objects, { machines, now }),
    retriedAt,
  });
  const names = release.map(({ node, nominate }) => [
    node,
    nominate.map(({ name }) => name).sort(),
  ]);
  return { released: Object.fromEntries(names), recheckAt };
}

const planned = plan(pods).launch.map((launch) => launch.pods.map(({ name }) => name));

test("a plan's nodes are released together, two seconds after the last is Ready, as planned", () => {
  const objects = [...pods, held('n1'), held('n2', { readySince: NOW + 5 * SECOND })];
  expect(releases(objects, both, NOW + 6 * SECOND)).toEqual({
    released: {},
    recheckAt: NOW + 7 * SECOND,
  });
  expect(releases(objects, both, NOW + 7 * SECOND)).toEqual({
    released: { n1: planned[0], n2: planned[1] },
  });
});

test("they wait for the scheduler's retries of their own pods, but not past the deadline", () => {
  const objects = [...pods, held('n1'), held('n2')];
  const at = (now, pod) => releases(objects, both, now, new Map([[toPod(pod).shape.id, now]]));
  const now = NOW + 9 * SECOND;
  expect(at(now, pods[0])).toEqual({ released: {}, recheckAt: now + 2 * SECOND });
  expect(Object.keys(at(now, rawPod('other')).released)).toEqual(['n1', 'n2']);
  expect(Object.keys(at(DEADLINE, pods[0]).released)).toEqual(['n1', 'n2']);
});

test('a new pod, or one that is nominated, is no retry', () => {
  const [waiting, nominated] = [{}, { nominatedNodeName: 'n1' }].map((status) =>
    toPod(rawPod('a', { status })),
  );
  expect(isRetry(waiting, waiting)).toBe(true);
  expect(isRetry(undefined, waiting)).toBe(false);
  expect(isRetry(waiting, nominated)).toBe(false);
});

test('the replicas that are retried first get the nodes that are released first', () => {
  const retried = ['big-1', 'web-2', 'web-1', 'web-0'];
  const on = (node, ...names) => ({ node, nominate: names.map((name) => toPod(rawPod(name))) });
  const released = [on('n0'), on('n1', 'web-0'), on('n2', 'web-1'), on('n3', 'web-2', 'big-1')];
  expect(inRetryOrder(released, ({ name }) => retried.indexOf(name))).toEqual([
    on('n3', 'web-0', 'big-1'),
    on('n1', 'web-2'),
    on('n2', 'web-1'),
    on('n0'),
  ]);
});

test('a slow machine is waited for until the deadline', () => {
  const objects = [...pods, held('n1')];
  const machines = [both[0], second];
  expect(releases(objects, machines, DEADLINE - 1)).toEqual({ released: {}, recheckAt: DEADLINE });
  expect(releases(objects, machines, DEADLINE).released).toEqual({ n1: planned[0] });
});

test.each([{ state: 'gone' }, { state: 'unresolved' }, { grant: { plan: 'another' } }])(
  'a machine with %j is not waited for',
  (fields) => {
    const { released } = releases(
      [...pods, held('n1')],
      [both[0], { ...second, ...fields }],
      NOW + 2 * SECOND,
    );
    expect(released).toEqual({ n1: planned[0] });
  },
);

test('a nomination is never overwritten', () => {
  const nominated = rawPod('a', { cpu: 7, status: { nominatedNodeName: 'n1' } });
  const { released } = releases([nominated, held('n1'), held('n2')], both, DEADLINE);
  expect(released).toEqual({ n1: [], n2: [] });
});

test('a node that is still starting at its deadline is released, with no nominations', () => {
  const objects = [...pods, held('n1', { ready: false })];
  const machines = [{ ...first, nodeName: 'n1' }];
  expect(releases(objects, machines, DEADLINE - 1)).toEqual({ released: {}, recheckAt: DEADLINE });
  expect(releases(objects, machines, DEADLINE).released).toEqual({ n1: [] });
});

test('a held node with no machine is released at once, and a leaving one stays held', () => {
  const machines = [{ ...both[0], state: 'leaving' }];
  expect(releases([held('n1'), held('n2')], machines, NOW)).toEqual({ released: { n2: [] } });
});
