import { unmanagedSummary, unmanagedTable } from '../../cli/status/unmanaged-table.js';
import { Label } from '../../core/api/names.js';
import { unmanagedNodes, unmanagedOverview } from '../../core/groups/unmanaged.js';
import { toNode } from '../../core/scheduling/node.js';
import { NOW, rawNode } from '../support/builders.js';
import { record } from '../support/records.js';

const nodes = [
  ...['ours', 'asked-for', 'adopting', 'idle', 'odd'].map((name) => rawNode(name)),
  rawNode('labelled', { labels: { [Label.vpsieNode]: 'elsewhere' } }),
  rawNode('master', { labels: { 'node-role.kubernetes.io/control-plane': '' } }),
].map(toNode);
const records = [
  record('a', { phase: 'Ready', nodeName: 'ours' }),
  record('b', { phase: 'Provisioning', request: { name: 'asked-for' } }),
  record('c', { spec: { nodeName: 'adopting' } }),
  record('refused', { phase: 'Failed', spec: { nodeName: 'idle' } }),
];
const overview = (sizeOf) => unmanagedOverview(unmanagedNodes(nodes, records, false), sizeOf, NOW);

test("a worker with no record is unmanaged; its label counts only where other namespaces' records are unseen", () => {
  const names = (isComplete) => unmanagedNodes(nodes, records, isComplete).map(({ name }) => name);
  expect(names(true)).toEqual(['idle', 'labelled', 'odd']);
  expect(names(false)).toEqual(['idle', 'odd']);
});

test('a node with no price is never counted as free', () => {
  const some = overview(({ name }) =>
    name === 'idle' ? { id: '2', monthlyPrice: 40 } : undefined,
  );
  expect(some).toMatchObject({
    monthlyCost: 40,
    unpriced: ['odd'],
    nodes: [{ monthlyPrice: 40 }, { monthlyPrice: null }],
  });
  expect(unmanagedTable(some)).toMatch(/odd .* unknown$/);
  expect(unmanagedSummary(some)).toBe(
    'Not managed: 2 nodes, 40.00 a month, and more for 1 of unknown price.',
  );
  expect(unmanagedSummary(overview(() => undefined))).toBe(
    'Not managed: 2 nodes, of unknown price.',
  );
});
