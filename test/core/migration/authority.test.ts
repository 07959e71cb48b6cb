// A VPSieNode gets a machine that we did not see it buy only on the word of that machine's Node.
import { isUnproven } from '../../../core/fleet/machine.js';
import { asClaimed, claimOf, isUnchecked } from '../../../core/inventory/claims.js';
import { givenBack, withUnprovenMark } from '../../../core/inventory/unproven-mark.js';
import { withNodeTemplate } from '../../../core/lifecycle/node-marks.js';
import { wasCollectedAfterRestore } from '../../../core/lifecycle/retirement.js';
import {
  afterCheck,
  doubtAboutRequest,
  mayClaim,
  needsCheck,
} from '../../../core/migration/authority.js';
import { awaitsAdoption } from '../../../core/migration/go-records.js';
import { Annotation, Label } from '../../../core/api/names.js';
import { toNode } from '../../../core/scheduling/node.js';
import { NOW, rawNode } from '../../support/builders.js';
import { ago, nodeGroup, record } from '../../support/records.js';

const BOUGHT = { annotations: { [Annotation.creationRequested]: 'true' } };
const NAMING = { [Label.vpsieNode]: 'a', [Label.nodeGroupNamespace]: 'default' };
const REQUEST = { sentAt: ago(90), outcome: 'Accepted' };
const node = (labels = {}) => toNode(rawNode('w1', { labels }));
const restored = (name = 'a', metadata = {}) =>
  record(name, { metadata: { ...BOUGHT, ...metadata }, spec: { nodeName: 'w1' } });
const serving = (status = {}) =>
  record('a', { phase: 'Ready', hostname: 'w1', nodeName: 'w1', request: REQUEST, ...status });

function checked(one, nodes, records = []) {
  const after = { ...one, status: afterCheck(one, { nodes, records, inherited: [] }, NOW) };
  expect([needsCheck(one), needsCheck(after), isUnchecked(after)]).toEqual([true, false, false]);
  return after;
}

const outcome = (one) =>
  one.status.failure?.code ?? `${claimOf(one).hostname}${isUnproven(one) ? ', unproven' : ''}`;

const CLAIM_OF_ANOTHER = { claim: { recordUID: 'other', hostname: 'w1', id: 'id' } };
const ORIGINAL = { createdAt: ago(100) };
test.each([
  ['restored, whose Node names it', restored(), [node(NAMING)], 'w1'],
  ['restored with its status', serving(CLAIM_OF_ANOTHER), [node(NAMING)], 'w1'],
  ['of an earlier release', serving(ORIGINAL), [node(NAMING)], 'w1'],
  ['of an earlier release, with no Node', serving(ORIGINAL), [], 'w1'],
  ['of an earlier release, with a bare Node', serving(ORIGINAL), [node()], 'w1, unproven'],
  ['restored with its status, with no Node', serving(), [], 'w1, unproven'],
  ["that names a person's Node", restored(), [node()], 'NotOurs'],
  ['that names a worker with no Node', restored(), [], 'NotOurs'],
  ['that copies another', restored('copy'), [node(NAMING)], 'NotOurs'],
  [
    'that copies one into another namespace',
    restored('a', { namespace: 'x' }),
    [node(NAMING)],
    'NotOurs',
  ],
  ['whose status was copied too', serving(CLAIM_OF_ANOTHER), [node()], 'NotOurs'],
])('a record %s', (_, one, nodes, expected) => {
  expect(outcome(checked(one, nodes))).toBe(expected);
});

test.each([
  ['older than its Node is proven', NOW - 50_000, 'w1'],
  ['younger than its Node may have been written by hand', NOW - 500_000, 'w1, unproven'],
])('a record that the first release took over, and that is %s', (_, createdAt, expected) => {
  const grant = { reason: 'adopted from the Go autoscaler', adoptedUnder: '' };
  const one = serving({ grant, adoptedAt: ago(10), request: undefined });
  const labelled = toNode(rawNode('w1', { labels: NAMING, createdAt }));
  expect(outcome(checked(one, [labelled]))).toBe(expected);
});

test('a machine that another record has claimed is not given twice', () => {
  const owner = serving({ metadata: { uid: 'other' }, ...CLAIM_OF_ANOTHER });
  expect(outcome(checked(restored(), [node(NAMING)], [owner]))).toBe('NotOurs');
});

test('an edit cannot point a real record at another machine', () => {
  const claim = { recordUID: 'uid-a', hostname: 'w1', id: 'id-w1' };
  const spec = { nodeName: 'w2', vpsieNodeIdentifier: 'id-w2', grant: undefined, project: 'p' };
  const edited = serving({ claim, spec });
  expect([needsCheck(edited), awaitsAdoption(edited)]).toEqual([false, false]);
  expect(asClaimed(edited).spec.vpsieNodeIdentifier).toBe('id-w1');
  expect(outcome(checked(serving({ claim, hostname: 'w2', nodeName: 'w2' }), []))).toBe('w1');
  const arriving = record('a', { metadata: BOUGHT, spec, phase: 'Provisioning', request: REQUEST });
  expect([needsCheck(arriving), awaitsAdoption(arriving)]).toEqual([false, false]);
});

test('a restore does not make an unproven machine proven', () => {
  const doubt = { reason: 'OtherMachines', candidates: ['w2'] };
  const marked = withUnprovenMark(
    rawNode('w1', { labels: NAMING }),
    serving({ unproven: true, doubt }),
  );
  const after = checked(restored(), [toNode(marked)]);
  expect([outcome(after), after.status.doubt.candidates]).toEqual(['w1, unproven', ['w2']]);
});

test('a restored record that the garbage collector deletes keeps its machine', () => {
  const ownedBy = (uid) => checked(restored('a', { ownerReferences: [{ uid }] }), [node(NAMING)]);
  expect(wasCollectedAfterRestore(ownedBy('old'), nodeGroup())).toBe(true);
  expect(wasCollectedAfterRestore(ownedBy('uid-web'), nodeGroup())).toBe(false);
});

test("the Go autoscaler's record needs its label on the Node, or to have been there at our first start", () => {
  const goNode = node({ [Label.vpsieNode]: 'a' });
  const allowed = (one, evidence) =>
    mayClaim(one, 'w1', { nodes: [node()], records: [], inherited: [], ...evidence });
  const [real, namesake] = [
    record('a'),
    record('a', { metadata: { namespace: 'x', uid: 'x', creationTimestamp: ago(1) } }),
  ];
  expect([allowed(real, {}), allowed(real, { inherited: ['uid-a'] })]).toEqual([false, true]);
  const both = { nodes: [goNode], records: [real, namesake] };
  expect([allowed(real, both), allowed(namesake, both)]).toEqual([true, false]);
});

test('a request counts as ours only in a status that we began on that very record', () => {
  const asking = (status) => record('a', { phase: 'Provisioning', request: REQUEST, ...status });
  expect(doubtAboutRequest(asking(ORIGINAL), [])).toBeUndefined();
  expect(doubtAboutRequest(asking({ createdAt: ago(500) }), [])).toBeDefined();
  expect(doubtAboutRequest(asking({}), ['uid-a'])).toBeUndefined();
});

test("a Node that is given back names no record, and keeps only the machine's own labels", () => {
  const labels = { ...NAMING, tier: 'web', [Label.instanceType]: 'small' };
  const taints = [{ key: 'dedicated', effect: 'NoSchedule' }];
  const dressed = withNodeTemplate(
    { metadata: { name: 'w1', labels: { own: 'yes' } }, spec: {} },
    { labels, taints },
  );
  const { metadata, spec } = givenBack(dressed, 'default/a');
  expect([metadata.labels, spec.taints]).toEqual([
    { own: 'yes', [Label.instanceType]: 'small' },
    undefined,
  ]);
});
