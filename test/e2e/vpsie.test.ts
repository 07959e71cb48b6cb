// What VPSie's CSI driver and its uncertain worker ids ask of a real worker.
import { readManifests } from '../../sandbox/manifests.js';
import { follow } from '../support/manual.js';
import { GROUPS, Size, until, useStage } from '../support/stage.js';

const DB = '/apis/apps/v1/namespaces/default/statefulsets/db';
// This must come before the stage is cleared, or the StatefulSet would keep making pods.
afterEach(() => stage.api.delete(DB));
const stage = useStage({ workerArgs: ['--sweep-period=1s'] });

// This comes first, since deleting an earlier test's machines could hide the growth of VPSie's count.
test('where VPSie gives no dates and lists late, a burst is proven and deleted with no question', async () => {
  Object.assign(stage.vpsie.switches, {
    workerFields: 'go',
    listedAfterMs: 1500,
    joinsAfterMs: 2000,
  });
  await stage.applyGroup('web', { minNodes: 4 });
  await stage.untilReady(4);
  await stage.api.delete(`${GROUPS}/web`);
  await stage.untilGone(`${GROUPS}/web`);
  expect([stage.adds.length, stage.vpsie.billed()]).toEqual([4, []]);
});

test('pods with volumes get machines from zero, seven to a machine, and move to another size and off a dead node', async () => {
  const [db] = await readManifests('examples', 'statefulset.yaml');
  Object.assign(db.spec, { replicas: 8, podManagementPolicy: 'Parallel' });
  db.spec.template.spec.containers[0].resources.requests = { cpu: '10m', memory: '16Mi' };
  await stage.api.apply(db);
  await until('every claim to be bound', async () => {
    const claims = await stage.api.list('/api/v1/persistentvolumeclaims');
    return claims.filter(({ status }) => status.phase === 'Bound').length === 8;
  });
  await stage.applyGroup('web');
  await stage.untilRunning('db', 8);
  expect(stage.adds).toHaveLength(2);

  stage.sandbox.kubelets.storage.switches.detachAfterMs = 1500;
  await stage.api.patch(DB, { spec: { replicas: 1 } });
  await stage.untilReady(1);
  await stage.patchGroup('web', { kubeSizeID: Size.medium });
  await until('the small machines to go', () => stage.deletes.length === 2);
  const [pod] = await stage.untilRunning('db', 1);
  expect(stage.adds.slice(2)).toMatchObject([{ nodeName: pod.spec.nodeName, offering: 'medium' }]);

  // A dead node's machine is kept for its volume, until the node is marked out of service.
  const { nodeName } = pod.spec;
  await stage.untilReady(1);
  await stage.patchGroup('web', { disruption: { repair: { notReadyAfter: '1s' } } });
  await stage.sandbox.kubelets.setReady(nodeName, false);
  stage.sandbox.kubelets.stopNode(nodeName);
  await stage.untilRecord('the advice', ({ conditions }) =>
    conditions?.some(({ message }) => message.includes(`kubectl taint node ${nodeName}`)),
  );
  expect(stage.deletes).toHaveLength(2);
  await follow('docs/disruption.md#volumes', stage.sh, { NAME: nodeName });
  await until('the machine to be deleted', () => stage.deletes.length === 3);
  expect([stage.deletes[2].nodeName, stage.vpsie.crashes]).toEqual([nodeName, []]);
});

test('with no worker ids nothing is bought, and the group says why and still shrinks', async () => {
  stage.vpsie.switches.csiNodeId = 'placeholder';
  await stage.applyGroup('web', { minNodes: 2 });
  await stage.untilReady(2);
  await stage.untilCondition('web', 'WorkersDeletable', ({ status }) => status === 'True');

  stage.vpsie.failNext('listStorageVms', 'error-500', { times: Infinity, message: 'No access' });
  stage.vpsie.switches.workerFields = 'sdk';
  const { message } = await stage.untilCondition('web', 'WorkersDeletable', (condition) => {
    return condition.status === 'False';
  });
  expect(message).toContain('No access');
  await stage.patchGroup('web', { minNodes: 1 });
  await stage.untilReady(1);

  await stage.patchGroup('web', { minNodes: 2 });
  await stage.untilPlanned();
  expect(stage.adds).toHaveLength(2);
  stage.vpsie.switches.workerFields = 'likely';
  await stage.untilReady(2);
});
