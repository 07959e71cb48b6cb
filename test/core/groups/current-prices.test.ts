import { overviewOf } from '../../../core/groups/overview.js';
import { resolveGroup } from '../../../core/groups/resolve.js';
import { countedStatus } from '../../../core/groups/status.js';
import { nodeGroup, record } from '../../support/records.js';

const source = { kind: 'Live', description: 'a catalog', asOf: '2030-01-01' };
const bought = record('web-1', { phase: 'Ready', grant: { monthlyPrice: 40 } });

function reviewed(resource, offering) {
  const { instanceType: id, grant } = bought.spec;
  const offerings = [{ ...grant, id, allocatable: {}, priceSources: [source], ...offering }];
  const catalogue = offering ? { location: {}, offerings } : { error: 'The API is down.' };
  const group = resolveGroup(resource, { catalogue, defaultSizes: {}, stopped: false });
  return { ...resource, status: { ...resource.status, ...countedStatus(group, [bought]) } };
}
const shown = (group) =>
  overviewOf({ groups: [group], records: [bought], pods: [], now: Date.UTC(2030, 0, 4) });

test.each([
  [{ monthlyPrice: 25, billedAsListed: true }, 25],
  [{ monthlyPrice: 70, billedAsListed: true }, 70],
  [{ monthlyPrice: 25 }, 40],
])('a machine that was bought for 40 and is listed as %j shows as %i', (offering, cost) => {
  const group = reviewed(nodeGroup(), offering);
  const afterAnOutage = reviewed(group, undefined);
  for (const one of [group, afterAnOutage]) {
    expect(one.status.monthlyCost).toBe(cost);
    expect(shown(one)).toMatchObject({
      monthlyCost: cost,
      machines: [{ monthlyPrice: cost }],
      prices: [{ ...source, ageDays: 3 }],
    });
  }
});
