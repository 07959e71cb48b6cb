// Asks what a drain should do next, without letting a hundred drains hold up a purchase.
import pLimit from 'p-limit';
import { podsOn } from '../../adapters/kubernetes/workloads.js';
import { isUnproven, toMachine } from '../../core/fleet/machine.js';
import { STOPPED } from '../../core/groups/resolve.js';
import { impliedRetirement } from '../../core/lifecycle/retirement.js';
import { nextDrainStep, type DrainStep } from '../../core/planning/removals/drain-step.js';
import type { VpsieNode } from '../../core/resources/vpsie-node.js';
import { isMovable, type Pod } from '../../core/scheduling/pod.js';
import type { Dependencies } from '../dependencies.js';
import { cachedWorld, groupOf } from '../world.js';
import { isKept } from './journal.js';
import { readNode } from './own-node.js';

interface Look {
  force?: boolean;
  /** Lists the node's pods at the API server, since the watch may be a moment behind. */
  afresh?: boolean;
}

/** The planning thread takes questions in turn, so a plan never has more than one ahead of it. */
const simulations = pLimit(1);
/** An API server that cannot answer from its cache reads every pod of the cluster for each. */
const listings = pLimit(2);

export async function nextStep(
  dependencies: Dependencies,
  record: VpsieNode,
  { force = false, afresh = false }: Look = {},
): Promise<DrainStep> {
  const { cache, kube, planner } = dependencies;
  const machine = toMachine(record);
  machine.retirement ??= impliedRetirement(record, Date.now());
  const node = await readNode(dependencies, record);
  if (node?.ready && isUnproven(record)) {
    return { kind: 'abort', code: 'Unproven', reason: "the machine may be someone else's" };
  }
  const isOwn = ({ nodeName }: Pod): boolean => nodeName !== undefined && nodeName === node?.name;
  const listed = afresh && node ? await listings(podsOn, kube, node.name) : undefined;
  const ownPods = (): Pod[] => listed ?? cache.cluster.pods.all().filter(isOwn);

  const ask = async (): Promise<DrainStep> => {
    const { cluster, fleet, now } = await cachedWorld(dependencies);
    const pods = ownPods();
    const simulates = pods.some(isMovable);
    cluster.pods = simulates ? [...cluster.pods.filter((pod) => !isOwn(pod)), ...pods] : pods;
    cluster.nodes = cluster.nodes.filter(({ name }) => name !== node?.name).concat(node ?? []);
    const drain = { cluster, fleet, machine, now, force };
    return simulates ? planner.ask('nextDrainStep', drain) : nextDrainStep(drain);
  };
  const step = await (ownPods().some(isMovable) ? simulations(ask) : ask());
  // Last, so that no wait comes between the stop switch and the evictions.
  const halt = await haltReason(dependencies, record, machine.retirement.code === 'Deleted');
  return halt ? { kind: 'abort', code: 'Halted', reason: halt } : step;
}

/** A deletion goes ahead in a paused group; only the stop switch holds it. */
async function haltReason(
  dependencies: Dependencies,
  record: VpsieNode,
  isDeletion: boolean,
): Promise<string | undefined> {
  if (await dependencies.stopSwitch.isSet()) return `the group ${STOPPED.reason}`;
  const halted = isDeletion ? undefined : (await groupOf(dependencies, record))?.halted;
  if (halted) return `the group ${halted.reason}`;
  return (await isKept(dependencies, record)) ? 'the machine is to be retained' : undefined;
}
