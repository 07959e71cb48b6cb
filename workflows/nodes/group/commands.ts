import {
  ApplicationFailure,
  condition,
  defineSignal,
  defineUpdate,
  setHandler,
} from '@temporalio/workflow';
import type { Command, CommandName } from '../../../core/groups/commands.js';

const DESCRIPTIONS: Record<CommandName, string> = {
  pause: 'Start no purchase or removal',
  resume: 'Undo pause',
  resize: 'Takes 5 to pin the size, {"minNodes":1,"maxNodes":9} for bounds, or "auto" to unpin',
  roll: 'Replace every machine of the group',
  rollback: 'Go back to the last good revision',
  approve: 'Allow the proposed replacement; takes its id, optionally',
};

export interface QueuedCommand extends Command {
  result?: { refused?: boolean; message: string };
}

/** Takes each command as a signal and as an update. Handlers only queue; the main loop acts. */
export function acceptCommands(onArrival: () => void): QueuedCommand[] {
  const queue: QueuedCommand[] = [];
  for (const [name, description] of Object.entries(DESCRIPTIONS) as [CommandName, string][]) {
    const enqueue = (payload?: unknown): QueuedCommand => {
      const command = { name, payload };
      queue.push(command);
      onArrival();
      return command;
    };
    const enqueueAndWait = async (payload?: unknown): Promise<string | undefined> => {
      const command = enqueue(payload);
      await condition(() => command.result !== undefined);
      if (command.result?.refused) throw ApplicationFailure.nonRetryable(command.result.message);
      return command.result?.message;
    };
    setHandler(defineSignal<[unknown?]>(name), (payload) => void enqueue(payload), { description });
    setHandler(defineUpdate<string | undefined, [unknown?]>(name), enqueueAndWait, { description });
  }
  return queue;
}
