// Asks what a drain should do next, without letting a hundred drains hold up a purchase.
import pLimit from 'p-limit';
import { podsOn } from '../../../adapters/kubernetes/workloads.js';
import { isUnproven, toMachine } from '../../../core/fleet/machine.js';
import { STOPPED } from '../../../core/groups/resolve.js';
import { impliedRetirement } from '../../../core/lifecycle/retirement.js';
import { nextDrainStep, type Drain, type DrainStep } from '../../../core/drain/drain-step.js';
import type { Blocker } from '../../../core/scale-down/verdicts.js';
import type { Retirement, VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Dependencies } from '../dependencies.js';
import { cachedWorld, haltReasonFor } from '../world.js';
import { isKept } from './status.js';
import { readNode } from './own-node.js';

interface Look {
  force?: boolean;
  /** Lists the node's pods at the API server, since the watch may be a moment behind. */
  afresh?: boolean;
  /** Shows every pod of the cluster, which only a question about room or other drains needs. */
  withRoom?: boolean;
  /** Default: the record's own, or the one that its deletion or failure implies. */
  retirement?: Retirement;
}

export const UNPROVEN: Blocker = { code: 'Unproven', reason: "the machine may be someone else's" };

/** Drains simulate one at a time, so a plan never waits for more than one of them. */
export const simulations = pLimit(1);
/** Few listings run at once, since for each the API server may read every pod of the cluster. */
const listings = pLimit(2);

/** The cluster around a machine, with its Node as the API server has it this moment. */
export async function lookAt(
  dependencies: Dependencies,
  record: VpsieNode,
  { force, afresh, withRoom, retirement = record.status?.retirement }: Look = {},
): Promise<Drain> {
  const { cache, kube } = dependencies;
  const node = await readNode(dependencies, record);
  const listed = afresh && node ? await listings(podsOn, kube, node.name) : undefined;
  const own = listed ?? (node ? cache.podsOn(node.name) : []);
  const { cluster, fleet } = await cachedWorld(dependencies, withRoom ? undefined : own);
  const now = dependencies.clock.now();
  cluster.nodes = cluster.nodes.filter(({ name }) => name !== node?.name).concat(node ?? []);
  const machine = {
    ...toMachine(record),
    retirement: retirement ?? impliedRetirement(record, now),
  };
  return { cluster, fleet, machine, now, force, ownPodsOnly: !withRoom };
}

export async function nextStep(
  dependencies: Dependencies,
  record: VpsieNode,
  look: Look = {},
): Promise<DrainStep> {
  const drain = (): Promise<Drain> => lookAt(dependencies, record, look);
  const step = look.withRoom
    ? await simulations(async () => dependencies.planner.ask('nextDrainStep', await drain()))
    : nextDrainStep(await drain());
  if (step.kind === 'done' && step.needsAllPods) {
    return nextStep(dependencies, record, { force: look.force, withRoom: true });
  }
  // Last, so that no wait comes between the stop switch and the evictions.
  const halt = await haltOf(dependencies, record);
  return halt ? { kind: 'abort', code: halt.code, reason: halt.reason } : step;
}

/** What forbids any eviction. A deletion goes ahead in a paused group; only the stop switch holds it. */
export async function haltOf(
  dependencies: Dependencies,
  record: VpsieNode,
  { code }: Pick<Retirement, 'code'> = record.status?.retirement ?? impliedRetirement(record, 0),
): Promise<Blocker | undefined> {
  if (isUnproven(record)) return UNPROVEN;
  const halted = await haltReasonFor(dependencies, record);
  if (halted && (code !== 'Deleted' || halted.code === STOPPED.code)) {
    return { code: 'Halted', reason: `the group ${halted.reason}` };
  }
  const isRetained = await isKept(dependencies, record);
  return isRetained ? { code: 'Halted', reason: 'the machine is to be retained' } : undefined;
}
