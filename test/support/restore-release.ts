// Puts a sandbox back in the state in which a release was stopped, as if that were a moment ago.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { recorded } from './releases.js';

export async function restoreRelease(sandbox, release: string) {
  const age = Date.now() - Date.parse(JSON.parse(recorded(`${release}/clouds.json`)).recordedAt);
  const load = (file) => JSON.parse(later(recorded(`${release}/${file}.json`), age));
  const [clouds, { items: resources }, { items: others }] = ['clouds', 'resources', 'cluster'].map(
    load,
  );

  const etcdUrl = await etcdUrlOf(sandbox);

  // Owners go first, or the garbage collector would take what they own.
  const isOwned = ({ metadata }) => Number(Boolean(metadata.ownerReferences));
  for (const object of [...resources, ...others].sort((a, b) => isOwned(a) - isOwned(b))) {
    await putInEtcd(sandbox.api, etcdUrl, object);
  }
  const machines = clouds.vpsie.machines.map((each) =>
    restoreWorker(sandbox.vpsie, clouds.vpsie, { ...each, addedAt: orderedAt(each, resources) }),
  );
  for (const pool of clouds.gke) restorePool(sandbox.gke, pool);
  return { resources, machines, nodes: others.filter(({ kind }) => kind === 'Node') };
}

function later(json: string, ms: number) {
  return json.replace(/\d{4}-\d\d-\d\dT[\d:]{8}(?=(\.\d+)?Z)/g, (time) =>
    new Date(Date.parse(`${time}Z`) + ms).toISOString().slice(0, 19),
  );
}

/** The recording has no dates for its workers, which the simulator made as it was called. */
function orderedAt({ nodeName }, resources) {
  const requested = resources.filter(({ status }) => status?.request?.outcome === 'Accepted');
  const { status } =
    requested.find(({ status }) => status.hostname === nodeName) ??
    requested.find(({ status }) => !status.hostname);
  return Date.parse(status.request.sentAt);
}

async function etcdUrlOf({ logDir }) {
  const log = await readFile(join(logDir, 'etcd.log'), 'utf8');
  return `http://${/serving insecure client requests on ([\d.:]+)/.exec(log)[1]}`;
}

/** The API server would give an object a new UID, and the workflows know it by its old one. */
async function putInEtcd(api, etcdUrl, object) {
  const { apiVersion, kind, metadata } = object;
  const plural = (await api.pathOf(object)).split('/').at(-2);
  const group = apiVersion.includes('/') && kind !== 'Lease' ? apiVersion.split('/')[0] : undefined;
  const path = [group, kind === 'Node' ? 'minions' : plural, metadata.namespace, metadata.name];
  const stored = { ...object, metadata: { ...metadata, resourceVersion: undefined } };
  const [key, value] = [`/registry/${path.filter(Boolean).join('/')}`, JSON.stringify(stored)].map(
    (text) => Buffer.from(text).toString('base64'),
  );
  const response = await fetch(`${etcdUrl}/v3/kv/put`, {
    method: 'POST',
    body: JSON.stringify({ key, value }),
  });
  if (!response.ok)
    throw new Error(`etcd refused ${kind} ${metadata.name}: ${await response.text()}`);
}

function restoreWorker(vpsie, { groups }, { sizeId, ...worker }) {
  const machine = vpsie.someoneAdds(sizeId, { listedAfterMs: 0, joinsAfterMs: Infinity });
  const { id, identifier, name } = groups.find((group) => group.sizeId === sizeId);
  Object.assign(machine.group, { id, identifier, name });
  return Object.assign(machine, worker, { addedBy: 'api' });
}

function restorePool(gke, { settings, instances }) {
  const pool = gke.addPool(settings);
  for (const { name, zone } of instances) {
    const group = pool.groups.find((each) => each.zone === zone);
    group.instances.push({ group, name, id: '1', status: 'RUNNING', action: 'NONE' });
  }
}
