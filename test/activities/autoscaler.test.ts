import { jest } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { createPurchaseActivities } from '../../activities/nodes/autoscaler/purchases.js';
import { createRemovalActivities } from '../../activities/nodes/autoscaler/removals.js';
import { NO_INHERITANCE } from '../../core/migration/inheritance.js';
import { toPod } from '../../core/scheduling/pod.js';
import { NOW, rawPod } from '../support/builders.js';

const SYNC_PERIOD = 600_000;

function dependenciesOf(podCount, plan) {
  const pods = Array(podCount).fill(toPod(rawPod('web', { nodeName: 'a' })));
  const none = () => ({ catchUp: jest.fn(async () => {}), all: () => [] });
  return {
    cache: {
      ...{ groups: none(), records: none(), cluster: { nodes: none() }, healthy: true },
      snapshot: () => ({ pods, nodes: [] }),
    },
    policy: { watch: { healthy: true }, current: { inheritance: NO_INHERITANCE } },
    planner: { ask: jest.fn(async () => plan) },
    timings: { syncPeriod: SYNC_PERIOD },
  };
}

function clusterOf(podCount) {
  const dependencies = dependenciesOf(podCount, {
    actions: [],
    verdicts: [],
    proposals: [],
    faults: [],
  });
  const { decideRemovals } = createRemovalActivities(dependencies);
  const decideAt = (time) => {
    jest.spyOn(Date, 'now').mockReturnValue(time);
    jest.spyOn(performance, 'now').mockReturnValue(time);
    return new MockActivityEnvironment().run(decideRemovals, []);
  };
  return { ask: dependencies.planner.ask, decideAt };
}

afterEach(() => jest.restoreAllMocks());

test.each([
  [2000, 1000],
  [30_000, 15_000],
  [150_000, 30_000],
])('with %d pods, removals are put off until %d ms after the last pass', async (pods, rest) => {
  const { ask, decideAt } = clusterOf(pods);
  const first = await decideAt(NOW);
  expect(first.recheckAt).toBe(NOW + SYNC_PERIOD);
  expect(await decideAt(NOW + rest - 1)).toEqual({ summary: first.summary, recheckAt: NOW + rest });
  expect(ask).toHaveBeenCalledTimes(1);
  await decideAt(NOW + rest);
  expect(ask).toHaveBeenCalledTimes(2);
});

test('in a small cluster every change gets a pass of removals at once', async () => {
  const { ask, decideAt } = clusterOf(1999);
  await decideAt(NOW);
  await decideAt(NOW);
  expect(ask).toHaveBeenCalledTimes(2);
});

test('purchases list the records again after each grant, and in each new run', async () => {
  const plan = { launch: [], waiting: [], capped: [], unschedulable: [], faults: [] };
  const dependencies = dependenciesOf(0, plan);
  const { catchUp } = dependencies.cache.records;
  const { decidePurchases } = createPurchaseActivities(dependencies);
  const lists = async (runId, grantings) => {
    catchUp.mockClear();
    const workflowExecution = { workflowId: 'autoscaler', runId };
    await new MockActivityEnvironment({ workflowExecution }).run(decidePurchases, {
      grantings,
      refusals: [],
    });
    return catchUp.mock.calls.length > 0;
  };
  expect(await lists('first', 0)).toBe(true);
  expect(await lists('first', 0)).toBe(false);

  catchUp.mockRejectedValueOnce(new Error('behind'));
  await expect(lists('first', 1)).rejects.toThrow('behind');
  expect(await lists('first', 1)).toBe(true);
  expect(await lists('second', 1)).toBe(true);
});
