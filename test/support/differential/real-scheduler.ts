import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { findPrograms } from '../../../programs/find.js';
import { supervise, untilReady } from '../../../programs/process.js';
import { startControlPlane } from '../sandbox.js';
import { fixtures } from './generate.js';
import { NAMESPACES, type Scene } from './scene.js';

const COLLECTIONS = {
  DaemonSet: ['/apis/apps/v1', 'daemonsets', 'namespaced'],
  Pod: ['/api/v1', 'pods', 'namespaced'],
  PersistentVolumeClaim: ['/api/v1', 'persistentvolumeclaims', 'namespaced'],
  PersistentVolume: ['/api/v1', 'persistentvolumes'],
  StorageClass: ['/apis/storage.k8s.io/v1', 'storageclasses'],
  CSINode: ['/apis/storage.k8s.io/v1', 'csinodes'],
  CSIDriver: ['/apis/storage.k8s.io/v1', 'csidrivers'],
  CSIStorageCapacity: ['/apis/storage.k8s.io/v1', 'csistoragecapacities', 'namespaced'],
  ResourceClaim: ['/apis/resource.k8s.io/v1', 'resourceclaims', 'namespaced'],
  ResourceSlice: ['/apis/resource.k8s.io/v1', 'resourceslices'],
  DeviceClass: ['/apis/resource.k8s.io/v1', 'deviceclasses'],
  Node: ['/api/v1', 'nodes'],
};

function pathOf(kind, namespace = undefined) {
  const [root, plural] = COLLECTIONS[kind];
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

/**
 * Asks Kubernetes' own programs about a scene. Each starts only once the whole scene is stored, so
 * it never judges from a stale cache, and no other controller runs to change things under it.
 */
export async function startRealScheduler() {
  const dir = await mkdtemp(join(tmpdir(), 'real-scheduler-'));
  const plane = await startControlPlane({
    dir,
    controllers: false,
    apiServerArgs: ['--disable-admission-plugins=StorageObjectInUseProtection'],
  });
  const { api, kubeconfig } = plane;
  const lasting = await Promise.all(fixtures().map((fixture) => api.apply(fixture)));

  async function judge(scene: Scene, [program, ...args], isDone) {
    await clear(api);
    await store(api, scene);
    const command = (await findPrograms([program]))[program];
    const child = supervise({ command, args: [...args, '--secure-port=0'] });
    await untilReady(child, isDone).finally(() => child.stop(0));
    const lists = Object.keys(COLLECTIONS).map(async (kind) =>
      (await api.list(pathOf(kind))).map((object) => ({ ...object, kind })),
    );
    return [...lasting, ...(await Promise.all(lists)).flat()];
  }

  return {
    /** The objects as the scheduler leaves them, and the nodes that it would let each pod onto. */
    async askScheduler(scene: Scene) {
      const extender = await startExtender();
      const file = join(dir, 'scheduler.json');
      await writeFile(file, JSON.stringify(schedulerConfig(kubeconfig, extender.url)));
      const undecided = new Set(scene.probes.keys());
      let watch;
      const isDone = () => {
        watch ??= api.watch(pathOf('Pod'), (_, { metadata, status }) => {
          if (status.conditions?.length) undecided.delete(metadata.name);
        });
        return undecided.size === 0;
      };
      try {
        const objects = await judge(scene, ['kube-scheduler', `--config=${file}`], isDone);
        return { objects, feasible: extender.feasible };
      } finally {
        watch?.stop();
        extender.stop();
      }
    },

    /** The objects once the DaemonSet controller has created its pods. */
    askDaemonSetController(scene: Scene) {
      const command = [
        'kube-controller-manager',
        `--kubeconfig=${kubeconfig}`,
        '--controllers=daemonset',
        '--leader-elect=false',
        '--kube-api-qps=500',
      ];
      const isSettled = ({ status }) =>
        status.observedGeneration &&
        status.currentNumberScheduled === status.desiredNumberScheduled;
      return judge(scene, command, async () =>
        (await api.list(pathOf('DaemonSet'))).every(isSettled),
      );
    },

    async stop() {
      await plane.stop();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

/** The scheduler shows an extender the nodes that passed its filters. Ours then vetoes them all. */
async function startExtender() {
  const feasible = new Map<string, string[]>();
  const server = createServer((request, response) => {
    json(request).then(
      ({ Pod, NodeNames }) => {
        feasible.set(Pod.metadata.name, NodeNames);
        response.end(JSON.stringify({ NodeNames: [] }));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, feasible, stop };
}

function schedulerConfig(kubeconfig, urlPrefix) {
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    leaderElection: { leaderElect: false },
    clientConnection: { kubeconfig, qps: 1000, burst: 1000 },
    percentageOfNodesToScore: 100,
    extenders: [{ urlPrefix, filterVerb: 'filter', nodeCacheCapable: true, httpTimeout: '60s' }],
  };
}

async function store(api, { objects }: Scene) {
  const uids = new Map();
  const create = async ({ status, deleting, ownedBy, ...object }) => {
    const { kind, metadata } = object;
    const owner = { apiVersion: 'v1', kind: 'Pod', name: ownedBy, controller: true };
    const ownerReferences = ownedBy && [{ ...owner, uid: uids.get(ownedBy) }];
    const collection = pathOf(kind, metadata.namespace);
    const body = { ...object, metadata: { ...metadata, ownerReferences } };
    uids.set(metadata.name, (await api.create(collection, body)).metadata.uid);
    if (status) await api.patch(`${collection}/${metadata.name}/status`, { status });
    if (deleting) await api.delete(`${collection}/${metadata.name}`);
  };
  await Promise.all(objects.filter(({ ownedBy }) => !ownedBy).map(create));
  await Promise.all(objects.filter(({ ownedBy }) => ownedBy).map(create));
}

async function clear(api) {
  const collections = Object.entries(COLLECTIONS).flatMap(([kind, [, , namespaced]]) =>
    namespaced ? Object.keys(NAMESPACES).map((name) => pathOf(kind, name)) : [pathOf(kind)],
  );
  await Promise.all(collections.map((path) => api.delete(path, { gracePeriodSeconds: 0 })));
  for (const { metadata } of await api.list(pathOf('PersistentVolumeClaim'))) {
    const path = `${pathOf('PersistentVolumeClaim', metadata.namespace)}/${metadata.name}`;
    await api.patch(path, { metadata: { finalizers: null } });
  }
}
