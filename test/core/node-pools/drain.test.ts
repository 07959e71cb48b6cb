import { nextPoolDrainStep } from '../../../core/node-pools/drain.js';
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
