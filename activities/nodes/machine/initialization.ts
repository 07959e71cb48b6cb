// From a registered Node to a Ready machine, or to Failed at the deadline.
import type { ObjectRef } from '../../../core/api/names.js';
import { timingsUnder } from '../../../core/config/policy.js';
import { phaseOf } from '../../../core/fleet/machine.js';
import { checkDeadline, initializationEffects } from '../../../core/lifecycle/initialization.js';
import { isInitialized } from '../../../core/lifecycle/initialization.js';
import { renewHold } from '../../../core/lifecycle/node-marks.js';
import type { MachineView } from '../../../core/lifecycle/view.js';
import { toNode } from '../../../core/scheduling/node.js';
import { groupOf } from '../world.js';
import type { Dependencies } from '../dependencies.js';
import { applyEffects } from './effects.js';
import { readRecent } from './launch.js';
import { applyNodeTemplate } from './own-node.js';
import { retireIfDue } from './reconcile.js';
import { view } from './status.js';
import { enforceTaints } from './taints.js';
import { checkRecord } from './takeover.js';

/** With `isFirstLook`, a record that is yet to be requested may come from the cache. */
export async function inspectMachine(
  dependencies: Dependencies,
  ref: ObjectRef,
  { isFirstLook = false } = {},
): Promise<MachineView | undefined> {
  const stored = await (isFirstLook
    ? readRecent(dependencies, ref)
    : dependencies.records.read(ref));
  return view(dependencies, stored && (await checkRecord(dependencies, stored)));
}

/** Gives the Node its group's labels and taints, and makes the machine Ready once it is usable. */
export async function initializeNode(
  dependencies: Dependencies,
  ref: ObjectRef,
  { awaitsDevices = true } = {},
): Promise<MachineView | undefined> {
  const { records, cache, clock, timings } = dependencies;
  const record = await records.read(ref);
  if (!record || !['Provisioned', 'Joining'].includes(phaseOf(record))) {
    return view(dependencies, record);
  }
  const group = await groupOf(dependencies, record);
  const cluster = awaitsDevices ? cache.snapshot([]) : undefined;
  const node = await applyNodeTemplate(dependencies, record, group?.resource, (marked) =>
    isInitialized(record, toNode(marked), group, clock.now(), cluster)
      ? renewHold(marked, clock.now() + timings.holdTimeout)
      : marked,
  );
  if (node) await enforceTaints(dependencies, record, { group: group?.resource, node });
  const effects = initializationEffects(record, node, group, clock.now(), cluster);
  const after = await applyEffects(dependencies, record, effects);
  return after && retireIfDue(dependencies, after);
}

export async function failIfOverdue(
  dependencies: Dependencies,
  ref: ObjectRef,
): Promise<MachineView | undefined> {
  const { records, clock, policy, timings } = dependencies;
  // Only a look taken after the deadline counts: the Node may have come while no worker ran.
  const lookedAt = clock.now();
  // A node that lacks only its devices can run other pods, so it is not given up.
  const seen = await initializeNode(dependencies, ref, { awaitsDevices: false });
  const record = await records.read(ref);
  if (!seen || !record || phaseOf(record) !== seen.phase) return seen;
  const limits = timingsUnder(policy.current, timings);
  const { effects, needsListing } = checkDeadline(record, limits, lookedAt);
  if (needsListing) {
    const note = 'overdue; waiting for the provider to confirm it';
    return { ...seen, deadline: undefined, note };
  }
  if (effects.length === 0) return seen;
  return view(dependencies, await applyEffects(dependencies, record, effects));
}
