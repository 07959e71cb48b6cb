import { Finalizer, refOf } from '../../../core/api/names.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { wasSent } from '../../../core/groups/authority.js';
import { statusAfter, type MachineEffect } from '../../../core/lifecycle/effects.js';
import type { Dependencies } from '../dependencies.js';
import { updateStatus } from './status.js';

/** Applies them in order. Resolves to the record as it is afterwards, or undefined if it is gone. */
export async function applyEffects(
  dependencies: Dependencies,
  record: VpsieNode,
  effects: MachineEffect[],
): Promise<VpsieNode | undefined> {
  let current: VpsieNode | undefined = record;
  for (const effect of effects) current &&= await apply(dependencies, current, effect);
  return current;
}

async function apply(
  dependencies: Dependencies,
  record: VpsieNode,
  effect: MachineEffect,
): Promise<VpsieNode | undefined> {
  const { records, events } = dependencies;
  switch (effect.kind) {
    case 'warn':
      events.record(record, { reason: effect.reason, message: effect.message, warning: true });
      return record;
    case 'withdraw': {
      const ref = refOf(record);
      await records.delete(ref, record.metadata.resourceVersion);
      await records.removeFinalizer(
        ref,
        Finalizer.vpsieNode,
        (current) => current.metadata.deletionTimestamp !== undefined && !wasSent(current),
      );
      return records.read(ref);
    }
    default: {
      const edited = await updateStatus(dependencies, record, effect.from, (current, now) =>
        statusAfter(effect, current, now),
      );
      return edited?.after;
    }
  }
}
