import { Label } from '../../../core/api/names.js';
import { nodeGroupSpec } from '../../../core/api/node-group.js';
import { digest } from '../../../core/digest.js';
import { allowedOfferings, isAllSpot, revisionOf } from '../../../core/fleet/group.js';
import { groupLabels } from '../../../core/fleet/node-template.js';
import { unmetRequirements, withSizes } from '../../../core/groups/resolve.js';
import { driftIn } from '../../../core/scale-down/drift.js';
import { group, machine, need, offering } from '../../support/builders.js';

const FAMILY = 'cloud.google.com/machine-family';
const catalogue = ['a', 'b'].flatMap((zone) => [
  offering('n2-4', { zone, labels: { [FAMILY]: 'n2' } }),
  offering('n2-4-spot', { zone, spot: true, labels: { [FAMILY]: 'n2' } }),
  offering('e2-16', { zone, cpu: 16, labels: { [FAMILY]: 'e2' } }),
]);
const requiring = (...requirements) => group('web', { requirements }, { catalogue });
const ids = (...requirements) => [
  ...new Set(allowedOfferings(requiring(...requirements)).map(({ id }) => id)),
];

test.each([
  [need(FAMILY, 'In', 'n2'), ['n2-4']],
  [need(FAMILY, 'NotIn', 'n2'), ['e2-16']],
  [need(Label.cpu, 'Lt', '16'), ['n2-4']],
  [need(Label.memoryGib, 'Gt', '8'), ['e2-16']],
  [need(Label.instanceType, 'In', 'e2-16'), ['e2-16']],
  [need('kubernetes.io/arch', 'In', 'amd64'), ['n2-4', 'e2-16']],
  [need('example.com/gpu', 'DoesNotExist'), ['n2-4', 'e2-16']],
  [need(Label.capacityType, 'Exists'), ['n2-4', 'e2-16']],
  [need(Label.capacityType, 'In', 'spot', 'on-demand'), ['n2-4', 'n2-4-spot', 'e2-16']],
  [need(Label.capacityType, 'In', 'spot'), ['n2-4-spot']],
  [need(Label.capacityType, 'NotIn', 'on-demand'), ['n2-4-spot']],
])('%j allows %j', (requirement, allowed) => {
  expect(ids(requirement)).toEqual(allowed);
});

test('a group that requires Spot is not held to a share of it', () => {
  expect(isAllSpot(requiring(need(Label.capacityType, 'In', 'spot')))).toBe(true);
  expect(isAllSpot(requiring(need(Label.capacityType, 'In', 'spot', 'on-demand')))).toBe(false);
});

test.each([
  [need(FAMILY, 'In'), 'at least one value'],
  [need(FAMILY, 'Exists', 'n2'), 'no values'],
  [need(FAMILY, 'Gt', '1', '2'), 'exactly one whole number'],
  [need(Label.memoryGib, 'In', '16Gi'), 'no unit'],
  [need(Label.capacityType, 'In', 'ondemand'), 'spot or on-demand'],
  [need('not a key', 'Exists'), 'label key'],
])('%j is refused', (requirement, message) => {
  const spec = { minNodes: 0, maxNodes: 1, requirements: [requirement] };
  expect(nodeGroupSpec.safeParse(spec).error?.issues[0]?.message).toContain(message);
});

test('the requirement that nothing meets is named, with the values that exist', () => {
  const broken = requiring(need(Label.cpu, 'Lt', '17'), need(FAMILY, 'In', 'n22'));
  expect(unmetRequirements(broken)).toBe(
    `No offering meets the requirement "${FAMILY} In [n22]". The offerings have e2, n2.`,
  );
});

test('of requirements that conflict, only those to blame are named', () => {
  const [zone, family] = [need(Label.zone, 'In', 'a'), need(FAMILY, 'In', 'n2')];
  expect(unmetRequirements(requiring(zone, family, need(Label.cpu, 'Gt', '8')))).toBe(
    `No offering meets the requirement "${Label.cpu} Gt [8]" together with "${FAMILY} In [n2]". The offerings that remain have 4.`,
  );
});

test('a machine drifts when its size or its zone no longer meets the requirements', () => {
  const drift = driftIn(requiring(need(Label.zone, 'In', 'a'), need(Label.cpu, 'Lt', '8')));
  expect(drift(machine('m', { offering: 'n2-4', zone: 'a' }))).toBeUndefined();
  expect(drift(machine('m', { offering: 'n2-4', zone: 'b' }))).toContain(`${Label.zone} In [a]`);
  expect(drift(machine('m', { offering: 'e2-16', zone: 'a' }))).toContain(`${Label.cpu} Lt [8]`);
});

test('requirements that nothing meets replace no machine', () => {
  const drift = driftIn(requiring(need(FAMILY, 'In', 'typo')));
  expect(drift(machine('m', { offering: 'n2-4', zone: 'a' }))).toBeUndefined();
});

test('a revision changes with the requirements and the template, and is as stored without them', () => {
  const revision = (spec: object) => revisionOf(withSizes(group('web', spec).spec, {}));
  const gke = { project: 'p', cluster: 'c' };
  const [first, second] = [need(FAMILY, 'In', 'n2', 'e2'), need(Label.cpu, 'Lt', '8')];
  expect(revision({ gke: { ...gke, nodePools: ['a'] }, requirements: [] })).toBe(
    digest('[null,["a"],null,true]'),
  );
  expect(revision({ requirements: [first] })).not.toBe(revision({}));
  expect(revision({ requirements: [first, second] })).toBe(
    revision({ requirements: [second, need(FAMILY, 'In', 'e2', 'n2')] }),
  );
  expect(revision({ gke: { ...gke, poolTemplate: { diskSizeGb: 50 } } })).not.toBe(
    revision({ gke }),
  );
});

test('nodes get the labels that requirements name, so that pods can select on them', () => {
  expect(groupLabels(group(), catalogue[1]!)).toMatchObject({
    [Label.cpu]: '4',
    [Label.memoryGib]: '8',
    [Label.capacityType]: 'spot',
  });
});
