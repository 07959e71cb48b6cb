import { hasGivenUp } from '../../../core/inventory/claims.js';
import { Annotation, Label } from '../../../core/api/names.js';

const record = (status = {}, metadata = {}) => ({
  metadata: { namespace: 'default', name: 'a', ...metadata },
  status,
});
const restored = record({ claim: { restored: true } });
const unproven = record({ unproven: true });
const deleted = record({}, { deletionTimestamp: '2026-01-01T00:00:00Z' });
const naming = (name) => ({ labels: { [Label.vpsieNode]: name } });
const givenBackBy = (key) => ({ annotations: { [Annotation.retained]: key } });

test.each([
  ['a restored record has passed its Node on', restored, naming('b'), true],
  ['a restored record still has its Node', restored, naming('a'), false],
  ['someone has edited the label of a Node that we bought', record(), naming('b'), false],
  ['an unproven record has given its Node back', unproven, givenBackBy('default/a'), true],
  ['a deleted record has left its Node running', deleted, givenBackBy('default/a'), true],
  ['another record gave the Node back', unproven, givenBackBy('default/b'), false],
  ['a person has confirmed the Node after all', record(), givenBackBy('default/a'), false],
])('a late step leaves the Node alone only if it is given up: %s', (_, owner, node, expected) => {
  expect(hasGivenUp(owner, node)).toBe(expected);
});
