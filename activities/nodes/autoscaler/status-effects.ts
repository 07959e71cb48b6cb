// Applies the effects that buy and remove nothing: verdicts, proposals, conditions and warnings.
import { refOf } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { VpsieNode } from '../../../core/api/vpsie-node.js';
import { effectsOfKind } from '../../../core/decisions/effects.js';
import type {
  Effect,
  SetProposal,
  SetVerdict,
  UpdateGroup,
} from '../../../core/decisions/effects.js';
import { groupStatusAfter, verdictAfter } from '../../../core/decisions/status-changes.js';
import { describeCost } from '../../../core/scale-down/remedies.js';
import { countBlocked } from '../blocked.js';
import type { Dependencies } from '../dependencies.js';
import { recordGroupEvent, updateStatus } from '../machine/status.js';
import type { StatusWrite } from './status-writer.js';

export function statusWritesOf(dependencies: Dependencies, effects: Effect[]): StatusWrite[] {
  const { records, groups } = dependencies.cache;
  return effects.flatMap((effect): StatusWrite[] => {
    if (effect.kind === 'SetVerdict') {
      const subject = records.get(effect.verdict.machine);
      return subject ? [{ subject, write: () => setVerdict(dependencies, subject, effect) }] : [];
    }
    if (effect.kind === 'UpdateGroup' || effect.kind === 'SetProposal') {
      const subject = groups.get(effect.group);
      return subject ? [{ subject, write: () => updateGroup(dependencies, subject, effect) }] : [];
    }
    return [];
  });
}

export function warnGroups({ cache, events }: Dependencies, effects: Effect[]): void {
  for (const { group, reason, message } of effectsOfKind(effects, 'WarnGroup')) {
    const resource = cache.groups.get(group);
    if (resource) events.keepUp(resource, { reason, message, warning: true });
  }
}

async function setVerdict(
  dependencies: Dependencies,
  record: VpsieNode,
  effect: SetVerdict,
): Promise<void> {
  await updateStatus(dependencies, record, ['Ready'], ({ status }, now) => ({
    ...status,
    verdict: verdictAfter(status?.verdict, effect, now),
  }));
  if (!effect.isNewBlocker) return;
  const { code, reason } = effect.verdict;
  const cost = describeCost(code, record.spec.grant?.monthlyPrice ?? 0);
  const message = `${record.status?.nodeName} stays because ${reason}. ${cost}`;
  countBlocked(dependencies.metrics, record, code);
  dependencies.events.record(record, { reason: 'ScaleDownBlocked', message });
  if (code === 'Unproven')
    recordGroupEvent(dependencies, record, { reason: 'MachineUnproven', message });
}

async function updateGroup(
  { groups, events, clock }: Dependencies,
  group: NodeGroup,
  effect: UpdateGroup | SetProposal,
): Promise<void> {
  const edited = await groups.editStatus(refOf(group), ({ status = {} }) =>
    groupStatusAfter(status, effect, clock.now()),
  );
  const proposal = edited?.after.status?.proposal;
  if (!proposal || proposal.id === edited.before.status?.proposal?.id) return;
  const message = `${proposal.summary}. Send the approve signal to allow it.`;
  events.record(group, { reason: 'PlanCreated', message });
}
