// A cluster as it is before a switch: two pools with GKE's autoscaling on, and workloads on them.
// The simulator keeps each pool's autoscaling settings, and adds or removes no node by them.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quote } from '../demo/tour.js';
import { projectPath, readManifests } from '../manifests.js';
import { isTrue, type Conditions, type KubeObject } from '../objects.js';
import type { Sandbox } from '../sandbox.js';
import { until } from '../until.js';
import { GOOGLE_SECRET } from './attach.js';
import type { PoolInput } from './requests.js';

const NODES_A_POOL = 2;
const ZONES = ['us-central1-a'];

export const AUTOSCALED_POOLS: PoolInput[] = [
  {
    name: 'default-pool',
    initialNodeCount: NODES_A_POOL,
    locations: ZONES,
    autoscaling: { enabled: true, minNodeCount: 2, maxNodeCount: 5, locationPolicy: 'BALANCED' },
    config: { machineType: 'n2-standard-8' },
  },
  {
    name: 'batch',
    initialNodeCount: NODES_A_POOL,
    locations: ZONES,
    autoscaling: {
      enabled: true,
      totalMinNodeCount: 2,
      totalMaxNodeCount: 4,
      locationPolicy: 'ANY',
    },
    config: {
      machineType: 'e2-standard-4',
      taints: [{ key: 'dedicated', value: 'batch', effect: 'NO_SCHEDULE' }],
    },
  },
];

/** Starts the workloads, and returns the path of the shell settings that docs/switch-gke.md uses. */
export async function prepareAutoscaledCluster(sandbox: Sandbox): Promise<string> {
  await startWorkloads(sandbox);
  return writeShellSettings(sandbox);
}

/** Returns once every pod runs. The Nodes come first, so that the scheduler spreads the pods. */
async function startWorkloads({ api }: Pick<Sandbox, 'api'>): Promise<void> {
  await until("the pools' Nodes", async () => {
    const nodes =
      await api.list<KubeObject<{ taints?: { key: string }[] }, Conditions>>('/api/v1/nodes');
    const open = nodes.filter(
      ({ spec, status }) =>
        isTrue(status?.conditions, 'Ready') &&
        !spec?.taints?.some(({ key }) => key !== 'dedicated'),
    );
    return open.length === NODES_A_POOL * AUTOSCALED_POOLS.length;
  });
  for (const manifest of await readManifests('examples', 'gke-workloads.yaml'))
    await api.apply(manifest);
  await until('the workloads to run', async () => {
    const all = await api.list<KubeObject<{ replicas: number }, { readyReplicas?: number }>>(
      '/apis/apps/v1/namespaces/default/deployments',
    );
    return all.every(({ spec, status }) => status?.readyReplicas === spec?.replicas);
  });
}

async function writeShellSettings(sandbox: Sandbox): Promise<string> {
  const { stateDir, programs, kubeconfig, worker, gke } = sandbox;
  const words = (list: string[]): string => list.map(quote).join(' ');
  const google = ['--google-secret-name', GOOGLE_SECRET, ...gke.flags()];
  const [node = 'node'] = worker.command;
  const lines = [
    ...Object.entries({ ...worker.env, KUBECONFIG: kubeconfig }).map(
      ([name, value]) => `export ${name}=${quote(value)}`,
    ),
    `google=(${words(google)})`,
    `worker=(${words(worker.command)})`,
    `kubectl() { ${words([programs.kubectl, '--cache-dir', join(stateDir, 'kubectl-cache')])} "$@"; }`,
    `vpsie-autoscaler() { ${words([node, projectPath('dist/cli/main.js')])} "$@"; }`,
  ];
  const path = join(stateDir, 'env.sh');
  await writeFile(path, `${lines.join('\n')}\n`);
  return path;
}
