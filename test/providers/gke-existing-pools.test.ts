import { restoreAdoptedPools } from '../../activities/nodes/group/adopted-pools.js';
import { until } from '../../sandbox/until.js';
import { onGke } from '../support/provider-rigs.js';
import { nodeGroup } from '../support/records.js';

const SETTINGS = {
  totalMinNodeCount: 1,
  totalMaxNodeCount: 4,
  locationPolicy: 'ANY',
  autoprovisioned: true,
};
const ON = { enabled: true, ...SETTINGS };

let cloud, gke, rig, pools, address;
const autoscaling = () => cloud.pool('web').settings.autoscaling;
const set = (settings) => pools.setAutoscaling(address, settings, { wait: true });

beforeEach(async () => {
  ({ cloud, gke, rig } = await onGke({ initialNodeCount: 1, autoscaling: ON }));
  cloud.switches.operationMs = 0;
  pools = rig.provider.existingPools;
  address = { location: rig.catalogue.location, pool: 'web' };
});

afterEach(() => cloud.stop());

test('a pool that GKE autoscales is listed with its settings, its nodes and what it would sell', async () => {
  await until('three Nodes', () => rig.nodes.size === 3);
  const names = [...rig.nodes.keys()].sort();
  const [web] = await pools.list({ key: 'default/web', spec: { gke } }, [...rig.nodes.values()]);
  expect(web).toMatchObject({ name: 'web', problem: undefined });
  expect([web.autoscaling, web.nodes.sort()]).toEqual([SETTINGS, names]);
  expect(web.offerings.map(({ zone }) => zone)).toEqual(cloud.zones);
  expect((await pools.listMachines(address)).map(({ hostname }) => hostname).sort()).toEqual(names);
  expect(rig.catalogue.offerings).toEqual([]);
});

test.each(['busy', 'lost-reply', 'unavailable'])(
  'autoscaling goes off and on again as it was, after %s',
  async (fault) => {
    cloud.failNext('setAutoscaling', fault);
    await set(undefined);
    expect(autoscaling()).toEqual({ enabled: false });
    await set(SETTINGS);
    expect(autoscaling()).toEqual(ON);
    expect(cloud.books.deletes).toEqual([]);
  },
);

test('settings that someone has put in place meanwhile are not overwritten', async () => {
  await set({ maxNodeCount: 1 });
  expect(cloud.requestsTo('setAutoscaling')).toEqual([]);
});

test('a refusal names the permission', async () => {
  cloud.switches.deniedPermissions = ['container.clusters.update'];
  await expect(set(undefined)).rejects.toThrow('container.clusters.update');
});

describe('a group that is deleted', () => {
  let warnings;
  function restore({ isStopped = false, finalizers = [] } = {}) {
    warnings = [];
    const adoptedPools = [{ name: 'web', autoscaling: SETTINGS }];
    const resource = nodeGroup({ gke: { ...gke, adoptedPools } }, { finalizers });
    const dependencies = {
      providerFor: () => rig.provider,
      stopSwitch: { isSet: async () => isStopped },
      events: { keepUp: (_, { message }) => warnings.push(message) },
    };
    return restoreAdoptedPools(dependencies, { resource, source: rig.catalogue });
  }

  beforeEach(() => set(undefined));

  test('waits for the stop switch and a busy cluster, and then restores its pools', async () => {
    expect(await restore({ isStopped: true })).toBe(false);
    cloud.failNext('setAutoscaling', 'busy');
    expect(await restore()).toBe(false);
    expect(await restore()).toBe(true);
    cloud.finishOperations();
    expect(autoscaling()).toEqual(ON);
  });

  test('says what the settings were if it may not restore them, or orphans its machines', async () => {
    expect(await restore({ finalizers: ['orphan'] })).toBe(true);
    expect(warnings).toEqual([expect.stringContaining('1 to 4 nodes in all')]);
    cloud.switches.deniedPermissions = ['container.clusters.update'];
    expect(await restore()).toBe(true);
    expect(warnings).toEqual([
      expect.stringMatching(/1 to 4 nodes in all.*container.clusters.update/),
    ]);
    expect(autoscaling().enabled).toBe(false);
  });
});
