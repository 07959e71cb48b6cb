// An API server and the real scheduler, with no controller or kubelet. The test plays those itself.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toCluster } from '../../core/scheduling/cluster.js';
import { findPrograms } from '../../programs/find.js';
import { supervise } from '../../programs/process.js';
import { until } from '../../sandbox/until.js';
import { startControlPlane } from './sandbox.js';

const NODES = '/api/v1/nodes';
const PODS = '/api/v1/namespaces/default/pods';
const AT_ONCE = { gracePeriodSeconds: 0 };

export async function startScheduledCluster() {
  const dir = await mkdtemp(join(tmpdir(), 'scheduled-cluster-'));
  const apiServerArgs = ['--disable-admission-plugins=TaintNodesByCondition,ServiceAccount'];
  const plane = await startControlPlane({ dir, controllers: false, apiServerArgs });
  const { api, kubeconfig } = plane;
  const scheduler = supervise({
    command: (await findPrograms(['kube-scheduler']))['kube-scheduler'],
    args: [
      `--kubeconfig=${kubeconfig}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ],
  });
  let probes = 0;

  const createPod = ({ metadata: { name, labels, ownerReferences }, spec }) =>
    api.create(PODS, {
      metadata: { name, labels, ownerReferences },
      spec: { ...spec, containers: spec.containers.map((one) => ({ ...one, image: 'app' })) },
    });
  const deletePod = (name) => api.delete(`${PODS}/${name}`, AT_ONCE);
  const unbound = async () => (await api.list(PODS)).filter(({ spec }) => !spec.nodeName);

  /** Fails with the scheduler's own words if a pod finds no node. */
  async function untilAllAreBound() {
    await until('every pod to be bound', async () => (await unbound()).length === 0, 60_000).catch(
      async (error) => {
        const reasons = (await unbound()).map(
          ({ metadata, status }) => `${metadata.name}: ${status.conditions?.[0]?.message}`,
        );
        throw new Error(reasons.join('\n'), { cause: error });
      },
    );
  }

  return {
    createPod,
    deletePod,
    untilAllAreBound,
    createNode: ({ metadata: { name, labels }, spec, status }) =>
      api.create(NODES, { metadata: { name, labels }, spec, status }),
    patchNode: (name, spec) => api.patch(`${NODES}/${name}`, { spec }),
    deleteNode: (name) => api.delete(`${NODES}/${name}`),

    /** Resolves once the scheduler has seen every change to a Node so far, since its watch keeps their order. */
    async untilSchedulerIsCurrent() {
      const [{ metadata }] = await api.list(NODES);
      const labels = { probe: String(probes++) };
      await api.patch(`${NODES}/${metadata.name}`, { metadata: { labels } });
      const spec = {
        containers: [{ name: 'app' }],
        nodeSelector: labels,
        tolerations: [{ operator: 'Exists' }],
      };
      await createPod({ metadata: { name: 'probe' }, spec });
      await untilAllAreBound();
      await deletePod('probe');
    },

    async read() {
      const all = async (path, kind) => (await api.list(path)).map((one) => ({ ...one, kind }));
      return toCluster([...(await all(NODES, 'Node')), ...(await all(PODS, 'Pod'))]);
    },

    async clear() {
      await api.delete(PODS, AT_ONCE);
      await api.delete(NODES);
    },

    async stop() {
      await scheduler.stop(0);
      await plane.stop();
      await rm(dir, { recursive: true, force: true });
    },
  };
}
