import { DrainProgress } from '../../../core/gke-node-pools/drain-progress.js';
import { nextPoolDrainStep } from '../../../core/gke-node-pools/drain.js';
import { toCluster } from '../../../core/scheduling/cluster.js';
import { NOW, rawNode, rawPod } from '../../support/builders.js';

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

  test('empties a node again that was open in between', () => {
    const progress = new DrainProgress([first, second], 0);
    progress.noteEmptied([first, second], 1);
    progress.noteClosed([first]);
    expect(progress.occupied([first, second])).toEqual([first]);
  });

  test('gains no time from nodes that came after it began', () => {
    const progress = new DrainProgress([first, second], 0);
    progress.noteEmptied([first], 10);
    progress.noteEmptied([late], 50);
    expect(progress.stalledFor(60)).toBe(50);
    expect(progress.occupied([first, second, late])).toEqual([second]);
  });
});
