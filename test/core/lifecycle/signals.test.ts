import { nodeNeedsSignal, recordNeedsSignal } from '../../../core/lifecycle/signals.js';
import { TaintKey } from '../../../core/api/names.js';
import { toNode } from '../../../core/scheduling/node.js';
import { rawNode } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const tainted = (...keys) => ({ taints: keys.map((key) => ({ key, effect: 'NoSchedule' })) });
const notReady = tainted('node.kubernetes.io/not-ready');
const deleted = { metadata: { deletionTimestamp: ago(1) } };
const request = { sentAt: ago(5), outcome: 'Unclear' };

test.each([
  ['is created', true, undefined, { phase: 'Pending' }],
  ['is claimed', true, { phase: 'Provisioning' }, { phase: 'Provisioned', hostname: 'n' }],
  ['has its request taken back', true, { phase: 'Provisioning', request }, { phase: 'Pending' }],
  ['is deleted by someone', true, { phase: 'Ready' }, { phase: 'Ready', ...deleted }],
  ['loses its finalizer to someone', true, { phase: 'Ready' }, undefined],
  ['is back from a drain', true, { phase: 'Terminating' }, { phase: 'Ready' }],
  ['moves on by itself', false, { phase: 'Joining' }, { phase: 'Ready' }],
  ['is dropped at its end', false, { phase: 'Deleting' }, { phase: 'Deleting', ...deleted }],
  ['is gone at its end', false, { phase: 'Deleting', ...deleted }, undefined],
])('a record that %s is news: %s', (_, news, before, after) => {
  expect(recordNeedsSignal(before && record('r', before), after && record('r', after))).toBe(news);
});

test.each([
  ['turns Ready, but is still tainted', false, { ready: false, ...notReady }, notReady],
  ['is then rid of that taint', true, notReady, {}],
  ['fails', true, {}, { ready: false }],
  ['loses its hold', false, tainted(TaintKey.hold), {}],
  ['gets the scale-in taint', false, {}, tainted(TaintKey.scaleIn)],
  ['loses another taint', true, tainted('gpu'), {}],
  ['loses a label', true, { labels: { tier: 'web' } }, {}],
  ['advertises a device', true, {}, { allocatable: { 'nvidia.com/gpu': 1 } }],
])('a node that %s is news: %s', (_, news, before, after) => {
  expect(nodeNeedsSignal(toNode(rawNode('n', before)), toNode(rawNode('n', after)))).toBe(news);
});
