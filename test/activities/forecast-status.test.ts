// What a group has learned goes through the real status write, and comes back from the resource alone.
import { statusWritesOf } from '../../activities/nodes/autoscaler/status-effects.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { createMetrics } from '../../adapters/telemetry/metrics.js';
import { nodeGroupStatus } from '../../core/api/node-group.js';
import { NO_MEMORY } from '../../core/decisions/memory.js';
import { decideScaleUp } from '../../core/decisions/scale-up.js';
import { resolveGroup } from '../../core/groups/resolve.js';
import { MINUTE, SECOND } from '../../core/time.js';
import { exportGauges } from '../../workers/nodes/gauges.js';
import { grant, worldOf } from '../core/scale-up/support.js';
import { machine, NOW, offering, rawNode, rawPods } from '../support/builders.js';
import { shippedQueries } from '../support/promql.js';
import { nodeGroup } from '../support/records.js';

/** One decision by a worker that has only the stored NodeGroup. Returns that as it is stored after. */
async function decideAfresh(stored: string, podCount: number, now: number): Promise<string> {
  let resource = JSON.parse(stored);
  const catalogue = { offerings: [offering('medium')] };
  const group = resolveGroup(resource, { catalogue, defaultSizes: {}, stopped: false });
  const boot = { createdAt: NOW - 200 * SECOND, readyAt: NOW };
  const machines = [machine('a', { group: group.key, grant: grant(), ...boot })];
  const objects = [rawNode('a', { cpu: 64 }), ...rawPods('web', podCount, { nodeName: 'a' })];
  const world = worldOf(objects, { groups: [group], machines, now });
  const { effects } = decideScaleUp({ ...world, memory: NO_MEMORY, planId: 'plan' });

  const kube = {
    get: async () => resource,
    // As the API server does, this drops what the schema lacks.
    replace: async (_, next) =>
      (resource = { ...next, status: nodeGroupStatus.parse(next.status) }),
  };
  const dependencies = {
    groups: new Store(kube),
    cache: { groups: { get: () => resource } },
    clock: { now: () => now },
  };
  for (const { write } of statusWritesOf(dependencies, effects)) await write();
  return JSON.stringify(resource);
}

let resource;
beforeAll(async () => {
  let stored = JSON.stringify(nodeGroup({ optimizeFor: 'Latency' }));
  for (let step = 0; step < 8; step++)
    stored = await decideAfresh(stored, 60 + 4 * step, NOW + step * 10 * MINUTE);
  resource = JSON.parse(stored);
});

test('a trend and a boot time are learned though every decision is by a new worker', () => {
  expect(resource.status).toMatchObject({
    learned: [{ offering: 'medium', bootSeconds: 200 }],
    forecast: {
      history: { podCounts: '0 60 64 68 72 76 80 84 88' },
      recent: { stepSeconds: 60 },
      room: { pods: 5, method: 'Trend' },
    },
  });
});

test("the dashboard's forecast panel plots the pods without and with that room", async () => {
  const none = { all: () => [] };
  const groups = { all: () => [resource] };
  const cache = { groups, records: none, cluster: { pods: none, namespaces: new Map() } };
  const metrics = createMetrics();
  exportGauges(metrics, { cache, stopSwitch: { lastSeenSet: false } });
  const lines = (await metrics.scrape()).split('\n');
  const plotted = shippedQueries()
    .filter(({ title }) => title.startsWith('Pods, and the forecast'))
    .map(({ expr }) => /vpsie_\w+\{/.exec(expr)[0])
    .map((name) => lines.find((line) => line.startsWith(name)).split(' ')[1]);
  expect(plotted).toEqual(['88', '93']);
});
