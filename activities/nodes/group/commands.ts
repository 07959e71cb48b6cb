import { isDenial } from '../../../adapters/kubernetes/refusals.js';
import { withMetadata } from '../../../adapters/kubernetes/store.js';
import { messageOf, UserError } from '../../../core/errors.js';
import { resultOfCommand, journalWith } from '../../../core/groups/commands.js';
import type { CommandResult, Serial } from '../../../core/groups/commands.js';
import type { Command } from '../../../core/groups/command-input.js';
import { withSizes } from '../../../core/groups/resolve.js';
import { asSignalled, withCommanded, type Signalled } from '../../../core/groups/reverts.js';
import { Annotation, keyOf, type ObjectRef } from '../../../core/api/names.js';
import type { NodeGroup } from '../../../core/api/node-group.js';
import type { Dependencies } from '../dependencies.js';

interface CommandOutcome {
  message: string;
  refused?: boolean;
  paused?: boolean;
  signalled?: Signalled;
}

/**
 * The spec and the journal change in one write, so a patch takes effect exactly once. A status
 * goes first: a roll that is asked for twice in a moment is harmless, and one that is lost is not.
 */
export async function applyCommand(
  { groups, events, defaultSizes, clock }: Dependencies,
  ref: ObjectRef,
  command: Command,
  serial: Serial,
): Promise<CommandOutcome> {
  const journalOf = ({ metadata }: NodeGroup): string | undefined =>
    journalWith(metadata.annotations?.[Annotation.commands], command, serial);
  const resultOn = ({ spec, status = {} }: NodeGroup): CommandResult => {
    const group = { key: keyOf(ref), spec: withSizes(spec, defaultSizes), status };
    return resultOfCommand(command, group, clock.now());
  };
  let result: CommandResult | undefined;
  try {
    await groups.editStatus(ref, (group) => {
      result = journalOf(group) ? resultOn(group) : undefined;
      return result?.status && { ...group.status, ...result.status };
    });
    const edited = await groups.edit(ref, (group) => {
      const journal = journalOf(group);
      if (!journal) return undefined;
      if (!result?.status) result = resultOn(group);
      const annotations = { ...group.metadata.annotations, [Annotation.commands]: journal };
      return withCommanded(withMetadata(group, { annotations }), result.spec);
    });
    if (!edited) return { refused: true, message: 'the NodeGroup is gone' };
    const paused = edited.after.spec.paused ?? false;
    if (!result) return { paused, message: `${command.name} had been applied already` };
    const { message, spec } = result;
    events.record(edited.after, {
      reason: 'NodeGroupUpdated',
      message: `${command.name}: ${message}`,
    });
    return { paused, message, signalled: spec && asSignalled(spec, clock.now()) };
  } catch (error) {
    if (!(error instanceof UserError) && !isDenial(error)) throw error;
    const message = `${command.name} was refused: ${messageOf(error)}`;
    const group = await groups.read(ref);
    if (group) events.record(group, { reason: 'ValidationFailed', message, warning: true });
    return { refused: true, message };
  }
}
