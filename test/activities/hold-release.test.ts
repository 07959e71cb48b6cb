import { createHoldRelease } from '../../activities/nodes/autoscaler/hold-release.js';
import { Annotation, TaintKey } from '../../core/api/names.js';
import { NO_INHERITANCE } from '../../core/migration/inheritance.js';
import { planHoldRelease } from '../../core/scale-up/hold-release.js';
import { MINUTE, SECOND, toTimestamp } from '../../core/time.js';
import { granted, plan, worldOf } from '../core/scale-up/support.js';
import { NOW, rawNode, rawPod } from '../support/builders.js';
import { boundClaim, mounting } from '../support/constraints.js';

test.each([
  ['no volume', [rawPod('db')]],
  ['a volume', [rawPod('db', mounting('data')), ...boundClaim('data')]],
])("a held node waits for the scheduler's retry of a pod with %s", async (_, objects) => {
  const now = NOW + 9 * SECOND;
  const machines = granted(plan(objects), { state: 'serving' });
  const node = rawNode('new-0', {
    createdAt: NOW,
    taints: [{ key: TaintKey.hold, effect: 'NoSchedule' }],
    annotations: { [Annotation.holdUntil]: toTimestamp(NOW + MINUTE) },
  });
  const { cluster, fleet } = worldOf([...objects, node], { machines });
  const listeners = [];
  const released = [];
  const none = { all: () => [] };
  const pods = { onChange: (listener) => listeners.push(listener), get() {}, versionOf() {} };
  const releaseHeldNodes = createHoldRelease({
    cache: {
      groups: none,
      records: none,
      cluster: { pods },
      healthy: true,
      snapshot: () => cluster,
    },
    clock: { now: () => now },
    policy: { watch: { healthy: true }, current: { inheritance: NO_INHERITANCE } },
    planner: { ask: async (_, world) => planHoldRelease({ ...world, fleet }) },
    nodes: { read: async () => node, edit: async ({ name }) => released.push(name) },
  });

  for (const listener of listeners) listener(cluster.pods[0], cluster.pods[0]);
  expect([await releaseHeldNodes(), released]).toEqual([now + 2 * SECOND, []]);
});
