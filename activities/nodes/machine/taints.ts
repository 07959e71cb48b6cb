// Evicts the pods that a group's taints rule out, and only then gives the Node its NoExecute taints.
import { isByBudget } from '../../../adapters/kubernetes/refusals.js';
import { podsOn } from '../../../adapters/kubernetes/workloads.js';
import { isUnproven, toMachine } from '../../../core/fleet/machine.js';
import { nextLookAt } from '../../../core/lifecycle/next-look.js';
import { keepOff, withheldTaints, type MarkedNode } from '../../../core/lifecycle/node-marks.js';
import { isAdopted } from '../../../core/migration/go-records.js';
import { nextTaintStep, sharesTurn, slippedPods } from '../../../core/drain/taint-step.js';
import type { TaintRequest, TaintRound } from '../../../core/drain/taint-step.js';
import { refOf } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { Taint } from '../../../core/api/object.js';
import type { TaintDrain } from '../../../core/api/removal-fields.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import type { Node } from '../../../core/scheduling/node.js';
import { fromTimestamp, MINUTE, SECOND, toTimestamp } from '../../../core/time.js';
import { expiryOfAttempt } from '../../drain/attempts.js';
import { evictPods, firstRefused, isFirmRefusal, toBlocker } from '../../drain/evictions.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus, recordGroupEvent } from './status.js';
import { haltOf, lookAt, simulations } from './next-step.js';
import { applyNodeTemplate, editNode, nodeTemplateOf } from './own-node.js';

type Wanted = Pick<TaintRequest, 'withheld' | 'slipped'>;

/** How much longer a machine sleeps for each that is ahead of it. */
const TURN = 2 * SECOND;
const LONGEST_SLEEP = 5 * MINUTE;
/** The phases in which a Node is given its group's taints. */
const TAINTED_IN = ['Provisioned', 'Joining', 'Ready'] as const;

/** Resolves to when to look again, or to nothing once the Node has its taints and no pod against them. */
export async function enforceTaints(
  dependencies: Dependencies,
  record: VpsieNode,
  { group, node }: { group: NodeGroup | undefined; node: Node },
): Promise<number | undefined> {
  const taints = nodeTemplateOf(dependencies, record, group)?.taints ?? [];
  const wanted = {
    withheld: withheldTaints(taints, node.taints),
    slipped: await slippedOn(dependencies, record, { node, taints }),
  };
  const isBusy = wanted.withheld.length + wanted.slipped.length > 0;
  if (!isBusy && !record.status?.taintDrain) return undefined;

  const drain = await lookAt(dependencies, record, { afresh: true });
  const step = nextTaintStep({ ...drain, ...wanted });
  const isOurs = !isUnproven(record);
  if (step.kind === 'apply') {
    const letPodsOn = (marked: MarkedNode): MarkedNode => keepOff(marked, false);
    await applyNodeTemplate(dependencies, record, group, letPodsOn, { mayEvict: isOurs });
    await store(dependencies, record, undefined);
    return undefined;
  }
  if (isOurs) await editNode(dependencies, record, (marked) => keepOff(marked, step.keepOff));
  const round = step.evict.length > 0 ? await evictRound(dependencies, record, step, wanted) : step;
  const stored = await store(dependencies, record, { ...round, slippedPods: wanted.slipped });
  // A signal comes once the machine is proven, so no timer is needed.
  if (!isOurs) return undefined;
  const now = dependencies.clock.now();
  if (round.state === 'Blocked') return nextLookAt(fromTimestamp(stored?.since) ?? now, now);
  return now + Math.min(SECOND + TURN * round.ahead, LONGEST_SLEEP);
}

/** Nodes register with no taints, so a pod can land before the group's taints are on. */
async function slippedOn(
  { kube }: Dependencies,
  record: VpsieNode,
  { node, taints }: { node: Node; taints: Taint[] },
): Promise<string[]> {
  const { readyAt, claim, taintDrain } = record.status ?? {};
  // The Node of an adopted or a restored record is not new, and its pods were there by right.
  if (taints.length === 0 || isAdopted(record) || claim?.restored) return [];
  const found = readyAt ? [] : slippedPods(await podsOn(kube, node.name), taints);
  return [...new Set([...(taintDrain?.slippedPods ?? []), ...found])];
}

/** Evicts the round's pods if they all can go and the machine gets the turn. Returns how it stands. */
async function evictRound(
  dependencies: Dependencies,
  record: VpsieNode,
  round: TaintRound,
  wanted: Wanted,
): Promise<TaintRound> {
  const { kube, planner, clock } = dependencies;
  const checkExpiry = expiryOfAttempt(clock);
  const blockedBy = (why: string): TaintRound => ({
    ...round,
    state: 'Blocked',
    reason: `${round.subject} waits: ${why}`,
  });
  const refused = await firstRefused(kube, round.tryFirst, isFirmRefusal);
  if (refused) return blockedBy(toBlocker(refused).reason);
  const checked = await simulations(async () => {
    const whole = await lookAt(dependencies, record, { withRoom: true });
    return planner.ask('nextTaintStep', { ...whole, ...wanted });
  });
  // The watch has yet to show the pods that the listing did.
  if (checked.kind === 'apply')
    return { ...round, state: record.status?.taintDrain?.state ?? 'Waiting' };
  if (checked.evict.length === 0) return checked;
  if (!(await takeTurn(dependencies, record, { ...checked, slippedPods: wanted.slipped }))) {
    return { ...checked, state: 'Waiting' };
  }
  const halt = await haltOf(dependencies, record, { code: 'Drifted' });
  if (halt) return blockedBy(halt.reason);
  const evictions = await evictPods(kube, checked.evict, { checkExpiry });
  const denied = evictions.refused.find(({ refusal }) => !isByBudget(refusal));
  return denied ? blockedBy(toBlocker(denied).reason) : checked;
}

/** The turn is written first and checked after, so two machines never both believe that they have it. */
async function takeTurn(
  dependencies: Dependencies,
  record: VpsieNode,
  round: TaintRound & Pick<TaintDrain, 'slippedPods'>,
): Promise<boolean> {
  const { records } = dependencies.cache;
  if (!round.needsTurn || record.status?.taintDrain?.state === 'Evicting') return true;
  await store(dependencies, record, round);
  await records.catchUp();
  return !sharesTurn(toMachine(record), records.all().map(toMachine));
}

async function store(
  dependencies: Dependencies,
  record: VpsieNode,
  next: Omit<TaintDrain, 'since'> | undefined,
): Promise<TaintDrain | undefined> {
  const edited = await updateStatus(dependencies, refOf(record), TAINTED_IN, ({ status }, now) => {
    if (!next) return { ...status, taintDrain: undefined };
    const { state, reason } = next;
    const since = status?.taintDrain?.state === state ? status.taintDrain.since : toTimestamp(now);
    const slipped = next.slippedPods?.length ? next.slippedPods : undefined;
    return { ...status, taintDrain: { state, reason, since, slippedPods: slipped } };
  });
  const before = edited?.before.status?.taintDrain;
  const after = edited?.after.status?.taintDrain;
  if (after && after.state !== 'Waiting' && after.state !== before?.state) {
    const warning = after.state === 'Blocked';
    const message = `On ${record.status?.nodeName}, ${after.reason}`;
    const event = { reason: warning ? 'TaintBlocked' : 'TaintDraining', message, warning };
    dependencies.events.record(record, event);
    recordGroupEvent(dependencies, record, event);
  }
  return after;
}
