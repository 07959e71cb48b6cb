// Which node a fault strikes, and which offerings run out.
import { UserError } from '../../core/errors.js';
import type { Api } from '../api.js';
import { machineType } from '../gke/machine-types.js';
import type { Shortage } from '../gke/switches.js';
import { isTrue, Path, type Node, type Pod } from '../objects.js';
import type { Sandbox } from '../sandbox.js';

interface Target {
  name: string;
  uid?: string;
  /** Its pods, without those that every node has. */
  pods: number;
}

/** The Ready nodes, starting with the one whose loss is easiest to see: the one with most pods. */
export async function readyNodes(api: Pick<Api, 'list'>): Promise<Target[]> {
  const [nodes, pods] = await Promise.all([api.list<Node>(Path.nodes), api.list<Pod>(Path.pods)]);
  const hosts = pods.filter(isWorkload).map(({ spec }) => spec?.nodeName);
  return nodes
    .filter(({ status }) => isTrue(status?.conditions, 'Ready'))
    .map(({ metadata: { name, uid } }) => ({
      name,
      uid,
      pods: hosts.filter((host) => host === name).length,
    }))
    .sort((first, second) => second.pods - first.pods);
}

function isWorkload({ metadata, status }: Pod): boolean {
  const owner = metadata.ownerReferences?.[0]?.kind;
  return status?.phase === 'Running' && owner !== 'DaemonSet' && owner !== 'Node';
}

/** The candidate that was named, or else the first. `what` is such as "Ready node". */
export function choose(candidates: Target[], name: string | undefined, what: string): Target {
  const chosen = candidates.find((each) => each.name === (name ?? each.name));
  if (chosen) return chosen;
  if (candidates.length === 0) {
    throw new UserError(`The sandbox has no ${what}. It gets nodes when pods wait for room.`);
  }
  const names = candidates.map((each) => each.name).join(', ');
  throw new UserError(`'${name}' is not a ${what}. Choose one of: ${names}`);
}

/** What to take off sale: some of VPSie's sizes, or whatever matches on GKE. */
interface SoldOut {
  description: string;
  sizeIds?: number[];
  onGke?: Omit<Shortage, 'code'>;
}

export function everythingOn({ vpsie }: Pick<Sandbox, 'vpsie'>): SoldOut {
  return {
    description: 'every machine',
    sizeIds: vpsie.cloud.sizes.map(({ id }) => id),
    onGke: {},
  };
}

export function vpsieSizeNamed({ vpsie }: Pick<Sandbox, 'vpsie'>, name: string): SoldOut {
  const { sizes } = vpsie.cloud;
  const size = sizes.find((each) => each.name === name) ?? sizes.find(({ id }) => `${id}` === name);
  if (size) return { description: `the size ${size.name}`, sizeIds: [size.id] };
  const names = sizes.map((each) => each.name).join(', ');
  throw new UserError(`VPSie has no size '${name}'. Choose one of: ${names}`);
}

/** Google runs out of a machine type, not of a pool, so a pool stands for its machines. */
export function gkeCapacityNamed({ gke }: Pick<Sandbox, 'gke'>, name: string): SoldOut {
  if (name.toLowerCase() === 'spot') return { description: 'Spot VMs', onGke: { spot: true } };
  if (gke.zones.includes(name)) {
    return { description: `every machine in ${name}`, onGke: { zone: name } };
  }
  const config = gke.pool(name)?.settings.config;
  if (config) {
    const { machineType, spot } = config;
    const description = `${machineType} ${spot ? 'as Spot VMs' : 'on demand'}`;
    return { description, onGke: { machineType, spot } };
  }
  if (machineType(name)) return { description: name, onGke: { machineType: name } };
  const pools = gke.cluster.pools.map(({ settings }) => settings.name).join(', ');
  throw new UserError(
    `'${name}' is not on sale. Name "spot", a machine type, a zone (${gke.zones.join(', ')}) or a node pool (${pools}).`,
  );
}
