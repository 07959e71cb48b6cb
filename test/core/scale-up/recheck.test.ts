import { wouldPassCap } from '../../../core/scale-up/recheck.js';
import { fleet, group, machine, NOW } from '../../support/builders.js';

const granted = (name, age = 0) =>
  machine(name, { state: 'arriving', unrequested: true, createdAt: NOW - age });
const requested = (name) => machine(name, { state: 'arriving', createdAt: NOW });

function passing(machines, { spec = {}, limits = {}, nodes = [] }) {
  const all = fleet({ groups: [group('web', spec)], machines, limits });
  return machines
    .filter((one) => one.unrequested && wouldPassCap(one, all, nodes))
    .map(({ key }) => key.split('/')[1]);
}

test.each([
  ['maxNodes', { spec: { maxNodes: 2 } }],
  ['cost', { spec: { limits: { monthlyCost: 80 } } }],
  ["the cluster's cores", { limits: { cpu: 11 } }],
])('under a lowered cap on %s, the youngest grant gives way', (_, caps) => {
  const machines = [machine('serving'), granted('young'), granted('old', 1000)];
  expect(passing(machines, caps)).toEqual(['young']);
});

test('a younger grant that has been requested comes first', () => {
  const machines = [granted('old', 1000), requested('young')];
  expect(passing(machines, { spec: { maxNodes: 1 } })).toEqual(['old']);
});

test('a pin does not hold back a replacement', () => {
  expect(passing([machine('old'), granted('new')], { spec: { replicas: 1 } })).toEqual([]);
});

test("other people's new nodes count, but our own unclaimed Node does not count twice", () => {
  const machines = [requested('a'), granted('b')];
  const [ours, theirs] = ['ours', 'theirs'].map((name) => ({
    name,
    createdAt: NOW + 1000,
    capacity: {},
    labels: {},
    taints: [],
  }));
  expect(passing(machines, { limits: { nodes: 2 }, nodes: [ours] })).toEqual([]);
  expect(passing(machines, { limits: { nodes: 2 }, nodes: [ours, theirs] })).toEqual(['b']);
});
