import { jest } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { GrantGate } from '../../activities/autoscaler/gate.js';
import { createRemovalActivities } from '../../activities/autoscaler/removals.js';
import { NO_INHERITANCE } from '../../core/migration/inheritance.js';
import { toPod } from '../../core/scheduling/pod.js';
import { NOW, rawPod } from '../support/builders.js';

const SYNC_PERIOD = 600_000;

function clusterOf(podCount) {
  const pods = Array(podCount).fill(toPod(rawPod('web', { nodeName: 'a' })));
  const none = { catchUp: async () => {}, all: () => [] };
  const ask = jest.fn(async () => ({ actions: [], verdicts: [], proposals: [] }));
  const dependencies = {
    cache: {
      ...{ groups: none, records: none, cluster: { nodes: none }, healthy: true },
      snapshot: () => ({ pods }),
    },
    policy: { watch: { healthy: true }, current: { inheritance: NO_INHERITANCE } },
    planner: { ask },
    timings: { syncPeriod: SYNC_PERIOD },
  };
  const { decideRemovals } = createRemovalActivities(dependencies, new GrantGate());
  const decideAt = (time) => {
    jest.spyOn(Date, 'now').mockReturnValue(time);
    return new MockActivityEnvironment().run(decideRemovals);
  };
  return { ask, decideAt };
}

afterEach(() => jest.restoreAllMocks());

test.each([
  [2000, 1000],
  [30_000, 15_000],
  [150_000, 30_000],
])('with %d pods, a change is put off until %d ms after the last pass', async (pods, rest) => {
  const { ask, decideAt } = clusterOf(pods);
  const first = await decideAt(NOW);
  expect(first.recheckAt).toBe(NOW + SYNC_PERIOD);
  expect(await decideAt(NOW + rest - 1)).toEqual({ summary: first.summary, recheckAt: NOW + rest });
  expect(ask).toHaveBeenCalledTimes(1);
  await decideAt(NOW + rest);
  expect(ask).toHaveBeenCalledTimes(2);
});

test('in a small cluster every change gets a pass at once', async () => {
  const { ask, decideAt } = clusterOf(1999);
  await decideAt(NOW);
  await decideAt(NOW);
  expect(ask).toHaveBeenCalledTimes(2);
});
