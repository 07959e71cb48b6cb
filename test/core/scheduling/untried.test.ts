import { needsNode, toPod } from '../../../core/scheduling/pod.js';
import { withSchedulingResultsShared } from '../../../core/scheduling/untried.js';
import { rawPod } from '../../support/builders.js';

const untried = { status: { conditions: [] } };
const claim = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const waiting = (...raws) =>
  withSchedulingResultsShared(raws.map((raw) => toPod(raw)))
    .filter(needsNode)
    .map(({ name }) => name);

test("an untried replica shares another's verdict, and no pod waits without one", () => {
  expect(waiting(rawPod('web-0'), rawPod('web-1', untried))).toEqual(['web-0', 'web-1']);
  expect(waiting(rawPod('web-0', untried), rawPod('web-1', untried))).toEqual([]);
});

test('a replica that preempts gives no verdict, since the others may preempt too', () => {
  const preempting = rawPod('web-0', { status: { nominatedNodeName: 'n1' } });
  expect(waiting(preempting, rawPod('web-1', untried))).toEqual(['web-0']);
});

test.each([
  ['has another owner', {}, { owner: { kind: 'ReplicaSet', name: 'other' } }],
  ['asks for less', {}, { cpu: '1m' }],
  ['is in another namespace', {}, { namespace: 'other' }],
  ['is gated', {}, { schedulingGates: [{ name: 'wait' }] }],
  ['is bound', {}, { nodeName: 'n1' }],
  ['has no owner', { owner: null }, {}],
  ['has a claim', claim, {}],
])('a pod that %s waits for its own verdict', (_, both, own) => {
  const second = rawPod('web-1', { ...both, ...own, ...untried });
  expect(waiting(rawPod('web-0', both), second)).toEqual(['web-0']);
});
