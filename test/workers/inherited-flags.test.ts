import { Command } from 'commander';
import { readWorkerStatus, writeWorkerStatus } from '../../adapters/kubernetes/worker-status.js';
import { workerStateOf } from '../../core/groups/worker-state.js';
import { toTimestamp } from '../../core/time.js';
import { inheritFlags } from '../../workers/inherited-flags.js';
import { addClusterFlags, addWorkerFlags } from '../../workers/options.js';
import { clusterOptions, workerOptions } from '../../workers/options.js';

const parse = (command, line) => command.parse(line.split(' ').filter(Boolean), { from: 'user' });
const sharedBy = (line) => workerOptions(parse(addWorkerFlags(new Command()), line)).sharedFlags;

function optionsBeside(workerLine, ownLine = '') {
  const command = parse(addClusterFlags(new Command()), ownLine);
  inheritFlags(command, JSON.parse(JSON.stringify(sharedBy(workerLine))));
  return clusterOptions(command);
}

test("a command has the worker's caps, sizes and providers, unless the user sets others", () => {
  const worker = '--vpsie=false --google-secret-name=key --max-nodes-total=9 --max-monthly-cost=50';
  const options = optionsBeside(`${worker} --kube-size-id=3`, '--max-monthly-cost=70');
  expect(options).toMatchObject({
    limits: { nodes: 9, monthlyCost: 70 },
    defaultSizes: { kubeSizeID: 3 },
    providers: { vpsie: undefined, gke: { secret: { name: 'key' } } },
  });
});

test('the worker shares no secret, and no way of its own to the cluster', () => {
  const line = '--kubeconfig=/k --context=c --sentry-dsn=https://secret@x --max-nodes-total=9';
  expect(sharedBy(line)).toEqual({ maxNodesTotal: 9 });
});

test("a command takes neither the pod's identity nor another host for its credentials", () => {
  const elsewhere = '--google-secret-name=key --google-token-url=https://example.com/token';
  expect(optionsBeside('--google-workload-identity').google).toBeUndefined();
  expect(optionsBeside(elsewhere).google).toBeUndefined();
  const own = optionsBeside('--google-secret-name=key', '--google-workload-identity');
  expect(own.google.secret).toBeUndefined();
});

test('the status reads back whole, and a damaged one counts as none', async () => {
  let stored;
  const kube = { get: async () => stored, replace: async (_, map) => (stored = map) };
  const catalogues = { 'shop/web': { offerings: [{ id: 'a' }] }, 'shop/db': { error: 'No.' } };
  const status = { flags: {}, temporal: { address: 'a:1' }, standbyTerms: [], catalogues };
  await writeWorkerStatus(kube, 'ops', status);
  expect(await readWorkerStatus(kube, 'ops')).toEqual(status);
  stored.data['worker.json'] = '{}';
  expect(await readWorkerStatus(kube, 'ops')).toBeUndefined();
});

test.each([
  [undefined, 'Unknown'],
  [{ holderIdentity: 'a', renewTime: toTimestamp(55_000) }, 'Running'],
  [{ holderIdentity: 'a', renewTime: toTimestamp(0) }, 'Down'],
  [{ holderIdentity: '', renewTime: toTimestamp(55_000) }, 'Down'],
])('with the Lease %j the worker is %s', (lease, state) => {
  expect(workerStateOf(lease, 60_000)).toBe(state);
});
