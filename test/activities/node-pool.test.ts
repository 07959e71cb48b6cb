import { createPoolActivities } from '../../activities/gke-node-pools/index.js';
import { systemClock } from '../../adapters/clock.js';
import { decide } from '../../core/gke-node-pools/decide.js';
import { desiredPool } from '../../core/gke-node-pools/desired.js';
import { cordonForPool } from '../../core/gke-node-pools/drain.js';

const ref = { namespace: 'a', name: 'web', uid: '1' };
const claim = { project: 'p', location: 'l', cluster: 'c', pool: 'web', established: true };
const GROUP = 'projects/p/zones/z/instanceGroupManagers/g';

/** A pool of one node, which a drain has cordoned. Its spec asks for two. */
function midDrain(metadata = {}) {
  const resource = {
    metadata: { ...ref, ...metadata },
    spec: { clusterProjectId: 'p', clusterName: 'c', nodeCount: 2 },
    status: { claim, draining: true },
  };
  const pool = {
    ...desiredPool(resource),
    status: 'RUNNING',
    conditions: [],
    autoscaling: {},
    instanceGroupUrls: [GROUP],
  };
  const survey = { own: { ref: claim, pool, sizes: [1] } };
  const world = {
    resource,
    survey,
    node: cordonForPool({ metadata: { name: 'n' }, spec: {} }, 'a/web', 0),
  };
  const activities = createPoolActivities({
    pools: {
      read: async () => resource,
      editStatus: async (_, edit) => ((resource.status = edit(resource)), { before: resource }),
    },
    nodes: { edit: async (_, edit) => void (world.node = edit(world.node)) },
    kube: { list: async () => [world.node] },
    surveyor: { recall: async () => resource, survey: async () => survey },
    google: {
      container: { setSize: async () => ({ name: 'op' }) },
      compute: { listManagedInstances: async () => [{ name: 'n', errors: [] }] },
    },
    clock: systemClock,
    stopSwitch: { isSet: async () => false },
    events: { record: () => {} },
  });
  return { world, activities };
}

test('a change that a Reset repeats uncordons the nodes before it forgets the drain', async () => {
  const { world, activities } = midDrain();
  const { step } = decide(world.resource, world.survey, { now: 0 });
  await activities.changeNodePool(ref, step.id);
  expect(world.resource.status).toMatchObject({ draining: undefined, operation: { name: 'op' } });
  expect(world.node.spec).toEqual({});
});

test("nodes are uncordoned when our finalizer is taken off and another's stays", async () => {
  const { world, activities } = midDrain({ deletionTimestamp: 'now', finalizers: ['other'] });
  expect(await activities.releaseNodePool(ref)).toBeUndefined();
  expect(world.node.spec).toEqual({});
});
