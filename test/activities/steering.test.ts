import { jest } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { createDecideActivities } from '../../activities/nodes/autoscaler/decide.js';
import { SteeringWriter } from '../../activities/nodes/autoscaler/steering-writer.js';
import { KubeError } from '../../adapters/kubernetes/errors.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { keyOf, Label } from '../../core/api/names.js';
import { NO_MEMORY } from '../../core/decisions/memory.js';
import { RETRY_PERIOD } from '../../core/decisions/scale-up.js';
import { NO_INHERITANCE } from '../../core/migration/inheritance.js';
import { OUR_COSTS } from '../../core/scale-down/deletion-costs.js';
import { SCALE_IN_TAINT } from '../../core/scale-down/steering.js';
import { DELETION_COST } from '../../core/scheduling/pod.js';
import { HOUR, MINUTE } from '../../core/time.js';
import { until } from '../../sandbox/until.js';
import { worldOf } from '../core/scale-up/support.js';
import { NOW } from '../support/builders.js';
import { recordingLogger } from '../support/logs.js';

const COST = OUR_COSTS.highest;
const GPU = { key: 'gpu', effect: 'NoSchedule' };
const refusal = (status: number, message = 'no') => new KubeError(status, 'Refused', message);
const taint = (isOn: boolean, uid = 'n1') => ({
  kind: 'SetScaleInTaint',
  node: { name: 'n', uid },
  isOn,
});

function setUp({ mayPatchPods = true } = {}) {
  const state = {
    now: NOW,
    stopped: false,
    node: {
      metadata: { name: 'n', uid: 'n1', labels: { [Label.vpsieNode]: 'web-1' } },
      spec: { taints: [GPU] },
    },
  };
  const pods = new Map();
  const kube = {
    get: async () => state.node,
    replace: jest.fn(async (_, node) => (state.node = node)),
    patch: jest.fn(async () => ({})),
    may: jest.fn(async () => true),
  };
  const none = { catchUp: async () => {}, all: () => [] };
  const { log, lines } = recordingLogger();
  const metrics = createMetrics();
  const dependencies = {
    kube,
    log,
    metrics,
    mayPatchPods,
    nodes: new Store(kube, Resource.nodes),
    clock: { now: () => state.now, monotonic: () => state.now },
    stopSwitch: { isSet: async () => state.stopped, lastSeenSet: false },
    policy: { watch: { healthy: true }, current: { inheritance: NO_INHERITANCE } },
    timings: { syncPeriod: 10 * MINUTE },
    cache: {
      groups: none,
      records: none,
      cluster: { nodes: none, pods: { get: (key) => pods.get(key), versionOf: () => '42' } },
      healthy: true,
      snapshot: () => worldOf([]).cluster,
    },
  };
  const writer = new SteeringWriter(dependencies);
  /** Puts a pod in the cache, and returns the effect that changes its cost. */
  const cost = (name, { namespace = 'a', from, to } = { to: COST }) => {
    const pod = { namespace, name, uid: name };
    pods.set(keyOf(pod), { ...pod, deletionCost: from });
    return { kind: 'SetDeletionCost', pod, cost: to };
  };
  const counts = async () => {
    const { values } = await metrics.steeringWritesTotal.get();
    return Object.fromEntries(
      values.map(({ labels, value }) => [`${labels.kind} ${labels.result}`, value]),
    );
  };
  const write = (...effects) => writer.writeAll(effects, false);
  return { state, pods, kube, lines, dependencies, writer, cost, counts, write };
}

describe('the taint', () => {
  test('goes on and off, and other taints stay', async () => {
    const { state, write, counts } = setUp();
    expect(await write(taint(true))).toBe(Infinity);
    await write(taint(true));
    expect(state.node.spec.taints).toEqual([GPU, SCALE_IN_TAINT]);
    await write(taint(false));
    expect(state.node.spec.taints).toEqual([GPU]);
    expect(await counts()).toEqual({ 'taint written': 2 });
  });

  test('is not put on another Node of the same name, nor on one that we have let go of', async () => {
    const { state, kube, write } = setUp();
    await write(taint(true, 'older'));
    state.node.metadata.labels = {};
    await write(taint(true));
    expect(kube.replace).not.toHaveBeenCalled();
  });

  test('that fails is tried again later, and pods are marked meanwhile', async () => {
    const { state, kube, lines, write, cost, counts } = setUp();
    kube.replace.mockRejectedValueOnce(refusal(403));
    const retryAt = await write(taint(true), cost('p'));
    expect(retryAt).toBe(NOW + 5 * MINUTE);
    expect(await write(taint(true))).toBe(retryAt);
    expect(await counts()).toEqual({ 'taint refused': 1, 'deletion_cost written': 1 });
    state.now = retryAt;
    expect(await write(taint(true))).toBe(Infinity);
    expect(state.node.spec.taints).toContainEqual(SCALE_IN_TAINT);
    expect(lines).toHaveLength(1);
  });
});

describe('the deletion cost', () => {
  test("is one annotation, set or removed with the pod's uid and version", async () => {
    const { kube, write, cost } = setUp();
    await write(cost('p'));
    await write(cost('q', { from: COST }));
    const patch = (uid, value) => ({
      metadata: { uid, resourceVersion: '42', annotations: { [DELETION_COST]: value } },
    });
    expect(kube.patch.mock.calls.map(([, , body]) => body)).toEqual([
      patch('p', String(COST)),
      patch('q', null),
    ]);
  });

  test('is not written if a user has set one, or the pod was replaced, since the decision', async () => {
    const { pods, kube, write, cost } = setUp();
    const replaced = cost('r');
    pods.get('a/r').uid = 'newer';
    await write(cost('p', { from: 0, to: COST }), cost('q', { from: -5 }), replaced);
    expect(kube.patch).not.toHaveBeenCalled();
  });

  test.each([
    [409, 'conflict', NOW + RETRY_PERIOD, 0],
    [404, 'gone', Infinity, 0],
    [503, 'error', NOW + MINUTE, 1],
  ])(
    'an answer of %i counts as %s, and pauses no namespace',
    async (status, result, at, logged) => {
      const { kube, lines, writer, write, cost, counts } = setUp();
      kube.patch.mockRejectedValue(refusal(status));
      expect(await write(cost('p'), cost('q'))).toBe(at);
      expect(await counts()).toEqual({ [`deletion_cost ${result}`]: 2 });
      expect([lines.length, writer.refusals.allows('a')]).toEqual([logged, true]);
    },
  );

  test("one namespace's webhook pauses that namespace alone, and is logged once", async () => {
    const { state, kube, lines, writer, write, cost, counts } = setUp();
    kube.patch.mockImplementation(async (_, { namespace }) => {
      if (namespace === 'a') throw refusal(403, 'admission webhook denied the request');
    });
    const many = Array.from({ length: 50 }, (_, index) => cost(`p${index}`));
    await write(...many, cost('q', { namespace: 'b', to: COST }));
    expect(await counts()).toEqual({ 'deletion_cost refused': 4, 'deletion_cost written': 1 });
    expect(writer.refusals).toMatchObject({ allowsAny: true, namespaces: ['a'] });
    state.now += HOUR;
    await write(...many);
    expect((await counts())['deletion_cost refused']).toBe(8);
    expect(lines).toEqual([expect.stringContaining('in a was refused: admission webhook')]);
  });

  test('a missing right pauses every namespace, until it may have been granted', async () => {
    const { state, kube, lines, writer, write, cost, counts } = setUp();
    kube.may.mockResolvedValue(false);
    kube.patch.mockRejectedValue(refusal(403));
    await write(cost('p'), cost('q', { namespace: 'b', to: COST }));
    await write(cost('r', { namespace: 'c', to: COST }), taint(true));
    expect(await counts()).toEqual({ 'deletion_cost refused': 2, 'taint written': 1 });
    expect(lines).toEqual([expect.stringContaining('may not patch pods')]);
    expect(writer.refusals.allowsAny).toBe(false);
    state.now += HOUR;
    kube.patch.mockResolvedValue({});
    await write(cost('p'));
    expect((await counts())['deletion_cost written']).toBe(1);
  });
});

test('under the stop switch, marks are taken off and none is added', async () => {
  const { state, kube, write, cost } = setUp();
  state.stopped = true;
  await write(taint(true), cost('p'), cost('q', { from: COST }));
  expect(kube.replace).not.toHaveBeenCalled();
  expect(kube.patch.mock.calls.map(([, { name }]) => name)).toEqual(['q']);
});

test('a removal waits for no write, and writes that begin too late are dropped', async () => {
  const { state, kube, writer, write, cost } = setUp();
  const answers = [];
  kube.patch.mockImplementation(() => new Promise((resolve) => answers.push(resolve)));
  const many = Array.from({ length: 50 }, (_, index) => cost(`p${index}`));
  expect(await writer.writeAll(many, true)).toBe(NOW + RETRY_PERIOD);
  await until('the first writes', () => answers.length === 4);
  expect(await write(...many)).toBe(NOW + RETRY_PERIOD);

  state.now += MINUTE;
  kube.patch.mockResolvedValue({});
  for (const answer of answers) answer({});
  await write(cost('last'));
  expect(kube.patch).toHaveBeenCalledTimes(5);
});

test.each([true, false])('the decision is carried out with --patch-pods=%s', async (isOn) => {
  const { state, kube, dependencies, cost } = setUp({ mayPatchPods: isOn });
  const effects = [taint(true), cost('p')];
  const ask = jest.fn(async () => ({ effects, plan: { faults: [] }, recheckAt: Infinity }));
  const { decideScaleDown } = createDecideActivities({ ...dependencies, planner: { ask } });
  const decided = await new MockActivityEnvironment().run(decideScaleDown, NO_MEMORY);
  expect(decided).toMatchObject({ requests: [], recheckAt: NOW + 10 * MINUTE });
  expect(ask.mock.calls[0][1]).toMatchObject({ maySteerPods: isOn });
  expect(state.node.spec.taints).toContainEqual(SCALE_IN_TAINT);
  expect(kube.patch).toHaveBeenCalledTimes(isOn ? 1 : 0);
});

test('a decision that could not see a write under way is made again', async () => {
  const { kube, dependencies, cost } = setUp();
  kube.patch.mockImplementation(() => new Promise(() => {}));
  const effects = [cost('p')];
  const ask = async () => ({
    effects: effects.splice(0),
    plan: { faults: [] },
    recheckAt: Infinity,
  });
  const { decideScaleDown } = createDecideActivities({ ...dependencies, planner: { ask } });
  const decide = () => new MockActivityEnvironment().run(decideScaleDown, NO_MEMORY);
  const soon = { recheckAt: NOW + RETRY_PERIOD };
  expect([await decide(), await decide()]).toMatchObject([soon, soon]);
});
