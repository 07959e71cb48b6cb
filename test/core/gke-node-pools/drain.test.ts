import {
  isAnyAwaited,
  newDrainMemory,
  occupied,
  withEmptied,
  withEvicted,
  withOccupied,
} from '../../../core/gke-node-pools/drain-progress.js';
import { nextPoolDrainStep } from '../../../core/gke-node-pools/drain.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { NOW, rawNode, rawPod, rawPods } from '../../support/builders.js';

const ZONE = 'topology.kubernetes.io/zone';
const claim = {
  kind: 'PersistentVolumeClaim',
  metadata: {
    namespace: 'default',
    name: 'data',
    annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
  },
  spec: { volumeName: 'disk', storageClassName: 'standard' },
  status: { phase: 'Bound' },
};
const inZoneA = { matchExpressions: [{ key: ZONE, operator: 'In', values: ['a'] }] };
const volume = {
  kind: 'PersistentVolume',
  metadata: { name: 'disk' },
  spec: { nodeAffinity: { required: { nodeSelectorTerms: [inZoneA] } } },
};

test.each([
  ['a', { kind: 'proceed', evict: [{ name: 'autoscaler' }] }],
  ['b', { kind: 'abort', code: 'NoRoom' }],
])("the autoscaler's disk is in zone a, and the only other node in %s", (zone, step) => {
  const pod = rawPod('autoscaler', {
    nodeName: 'doomed',
    labels: { 'autoscaler.vpsie.com/essential': 'true' },
  });
  pod.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const nodes = [
    rawNode('doomed', { labels: { [ZONE]: 'a' } }),
    rawNode('spare', { labels: { [ZONE]: zone } }),
  ];
  const around = toCluster([...nodes, pod, claim, volume]);
  const round = { now: NOW, force: false, around };
  expect(nextPoolDrainStep(around.nodes[0], around.pods, round)).toMatchObject(step);
});

describe("a pool's drain", () => {
  const [first, second, late] = ['first', 'second', 'late'].map((uid) => ({ uid }));

  test('empties a node again that was uncordoned in between', () => {
    const emptied = withEmptied(newDrainMemory([first, second]), [first, second]);
    expect(occupied(withOccupied(emptied, [first]), [first, second])).toEqual([first]);
  });

  test('gains no time from nodes that came after it began', () => {
    const memory = newDrainMemory([first, second]);
    expect(isAnyAwaited(memory, [first])).toBe(true);
    expect(isAnyAwaited(memory, [late])).toBe(false);
    expect(occupied(withEmptied(memory, [first, late]), [first, second, late])).toEqual([second]);
  });

  test('remembers one evicted pod of each workload', () => {
    const { pods } = toCluster([...rawPods('web', 50), ...rawPods('db', 3)]);
    const { evicted } = withEvicted(newDrainMemory([]), pods);
    expect(evicted.map(({ key }) => key)).toEqual(['default/web-0', 'default/db-0']);
  });
});
