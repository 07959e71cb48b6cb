import { GoogleClient } from '../../providers/gke/google/client.js';
import { parseKeySecret } from '../../providers/gke/google/credentials.js';
import { checkPermissions } from '../../providers/gke/doctor.js';
import {
  OWN_POOL_PERMISSIONS,
  SCALING_PERMISSIONS,
  TEMPLATE_PERMISSION,
} from '../../providers/gke/core/permissions.js';
import { GkeSimulator } from '../../sandbox/gke/simulator.js';

let cloud, client;
beforeAll(async () => {
  cloud = await GkeSimulator.start();
  const credentials = parseKeySecret({ 'key.json': cloud.key() }, { namespace: 'a', name: 'b' });
  client = new GoogleClient({ urls: cloud.urls, credentials: () => credentials });
});
afterEach(() => cloud.reset());
afterAll(() => cloud.stop());

test.each([
  [{}, 'ok', 'all it takes'],
  [{ resourceManagerEnabled: false }, 'warning', 'enable cloudresourcemanager.googleapis.com'],
  [{ deniedPermissions: [TEMPLATE_PERMISSION] }, 'warning', TEMPLATE_PERMISSION],
  [{ deniedPermissions: ['iam.serviceAccounts.actAs'] }, 'warning', "nodes' service account"],
  [{ deniedPermissions: ['container.clusters.update'] }, 'failed', 'clusters.update'],
  [
    { deniedPermissions: [TEMPLATE_PERMISSION, 'compute.machineTypes.get'] },
    'failed',
    'machineTypes',
  ],
])("with %j, doctor's verdict on the permissions is %s", async (switches, result, words) => {
  Object.assign(cloud.switches, switches);
  const permissions = [...SCALING_PERMISSIONS, TEMPLATE_PERMISSION, ...OWN_POOL_PERMISSIONS];
  expect(await checkPermissions(client, [{ project: cloud.project, permissions }])).toEqual({
    result,
    message: expect.stringContaining(words),
  });
});
