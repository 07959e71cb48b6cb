// Reads the cluster, from a dump or through a kubeconfig, and the prices.
import { readAll, refuseSecondStandardInput } from '../../adapters/files/read.js';
import { API_VERSION } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { UserError } from '../../core/errors.js';
import { Manifests } from '../../core/manifests/manifests.js';
import { toOfferings } from '../../core/manifests/offerings.js';
import { clusterOf } from '../../core/manifests/world.js';
import type { SavingsInput } from '../../core/savings/savings.js';
import type { GroupManifest } from '../../core/savings/starter-groups.js';
import { loadBuiltInPrices, moduleFor } from '../../providers/registry.js';
import { printNote } from '../print.js';
import type { SavingsFlags } from './command.js';

type Inputs = Pick<SavingsInput, 'cluster' | 'prices' | 'nodeGroups'> & { notes: string[] };

const DUMP = 'kubectl get nodes,pods,ds,pdb,pv,pvc,sc,csinodes,ns -A -o json';

export async function readInputs(
  flags: SavingsFlags,
  onProgress: (share: number) => void,
): Promise<Inputs> {
  const { filename, offerings } = flags;
  refuseSecondStandardInput([...(filename ?? []), offerings]);
  const prices =
    offerings === undefined
      ? { builtIn: await loadBuiltInPrices() }
      : { listed: toOfferings(await readAll([offerings])) };
  if (filename) return { ...(await readDump(filename)), prices };
  const { readLiveCluster } = await import('./live-cluster.js');
  const { installation, ...live } = await readLiveCluster(flags, onProgress);
  const { groups, offerings: listed } = installation;
  const lacksPrices = ({ spec }: NodeGroup): boolean =>
    prices.builtIn?.has(moduleFor(spec)) === false;
  const usesWorkers = listed.length > 0 && groups.some(lacksPrices);
  return { ...live, nodeGroups: groups.map(toManifest), prices: usesWorkers ? { listed } : prices };
}

function toManifest({ metadata, spec }: Pick<NodeGroup, 'metadata' | 'spec'>): GroupManifest {
  const { name, namespace = 'default' } = metadata;
  return { apiVersion: API_VERSION, kind: 'NodeGroup', metadata: { name, namespace }, spec };
}

async function readDump(files: string[]): Promise<Omit<Inputs, 'prices'>> {
  const manifests = new Manifests(await readAll(files));
  const cluster = clusterOf(manifests);
  // With no pods every node would look idle, and the whole bill would look like a saving.
  const missing = (['nodes', 'pods'] as const).find((kind) => cluster[kind].length === 0);
  if (missing) {
    // A note may name the cause, such as a misspelt kind.
    manifests.notes.list().forEach(printNote);
    throw new UserError(`The input has no ${missing}. Make a dump with: ${DUMP}`);
  }
  if (cluster.disruptionBudgets.length === 0) {
    manifests.notes.add('The input has no PodDisruptionBudgets, so none is taken to keep a node.');
  }
  const nodeGroups = manifests.all<NodeGroup>('NodeGroup').map(toManifest);
  return { cluster, nodeGroups, notes: manifests.notes.list() };
}
