import { group, offering, rawPod } from '../../support/builders.js';
import { onNodes } from '../../support/constraints.js';
import { plan } from './support.js';

const tainted = (key) => [{ key, effect: 'NoSchedule' }];
const catalogue = [
  offering('arm', { cpu: 32, monthlyPrice: 1, labels: { arch: 'arm' }, taints: tainted('arm') }),
  offering('plain', { labels: { arch: 'amd', disk: 'ssd' } }),
  offering('gpu', {
    allocatable: { 'example.com/gpu': '1' },
    taints: tainted('gpu'),
    monthlyPrice: 500,
  }),
];
const poolIn = { matchExpressions: [{ key: 'pool', operator: 'In', values: ['db'] }] };

test.each([
  ['NodeSelector', 'pool=db', { nodeSelector: { pool: 'db' } }],
  ['NodeSelector', 'pool=db', { nodeSelector: { disk: 'ssd', pool: 'db' } }],
  ['NodeSelector', 'pool In db', onNodes(poolIn)],
  ['Taint', 'arm:NoSchedule', { nodeSelector: { arch: 'arm' } }],
  ['Taint', 'gpu:NoSchedule', { requests: { 'example.com/gpu': 1 } }],
  ['TooLarge', 'example.com/fuse', { requests: { 'example.com/fuse': 1 } }],
  ['TooLarge', 'cpu', { cpu: 16 }],
])('the size that came nearest gives the reason: %s, naming %s', (code, words, options) => {
  const result = plan([rawPod('app', options)], { groups: [group('web', {}, { catalogue })] });
  expect(result.unschedulable).toMatchObject([{ code, reason: expect.stringContaining(words) }]);
});
