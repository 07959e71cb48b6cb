import {
  ApplicationFailure,
  condition,
  defineSignal,
  defineUpdate,
  setHandler,
} from '@temporalio/workflow';
import type { SignalDefinition, UpdateDefinition } from '@temporalio/common';
import {
  whyInvalid,
  type Command,
  type CommandName,
  type Resize,
} from '../../../core/groups/command-input.js';
import type { Serial } from '../../../core/groups/commands.js';
import { tally } from '../../../core/collections.js';
import { takeWaitingSignals } from '../../waiting-signals.js';

interface CommandMessages<Args extends unknown[]> {
  signal: SignalDefinition<Args>;
  /** It returns what was done, once the resource has been patched. */
  update: UpdateDefinition<string, Args>;
  description: string;
}

function defineCommand<Args extends unknown[] = []>(
  name: CommandName,
  description: string,
): CommandMessages<Args> {
  return {
    signal: defineSignal<Args>(name),
    update: defineUpdate<string, Args>(name),
    description,
  };
}

/** What people can send to a `nodeGroup` workflow, each as a signal and as an update. */
export const groupCommands = {
  pause: defineCommand('pause', 'Start no purchase or removal'),
  resume: defineCommand('resume', 'Undo pause'),
  resize: defineCommand<[Resize]>(
    'resize',
    'Takes 5 to pin the size, {"minNodes":1,"maxNodes":9} for bounds, or "auto" to unpin',
  ),
  roll: defineCommand('roll', 'Replace every machine of the group'),
  rollback: defineCommand('rollback', 'Go back to the last good revision'),
  approve: defineCommand<[string?]>(
    'approve',
    'Allow the proposed replacement; takes its id, optionally',
  ),
} satisfies Record<CommandName, unknown>;

export interface QueuedCommand extends Command {
  among?: Serial['among'];
  result?: { refused?: boolean; message: string };
}

/** The handlers only queue, so that the workflow applies commands in the order of their arrival. */
export function acceptCommands(onArrival: () => void): QueuedCommand[] {
  const queue: QueuedCommand[] = [];
  const enqueue = (name: CommandName, payload: unknown): QueuedCommand => {
    const command = { name, payload };
    queue.push(command);
    onArrival();
    return command;
  };
  const names = Object.keys(groupCommands) as CommandName[];
  takeWaitingSignals(names, enqueue);
  for (const name of names) {
    // A caller may send anything, whatever the types say.
    const { signal, update, description } = groupCommands[name] as CommandMessages<[unknown?]>;
    const enqueueAndWait = async (payload?: unknown): Promise<string> => {
      const command = enqueue(name, payload);
      await condition(() => command.result !== undefined);
      const { refused, message = '' } = command.result ?? {};
      if (refused) throw ApplicationFailure.nonRetryable(message);
      return message;
    };
    const validator = (payload?: unknown): void => {
      const problem = whyInvalid({ name, payload });
      if (problem) throw ApplicationFailure.nonRetryable(`${name} was refused: ${problem}`);
    };
    setHandler(signal, (payload) => void enqueue(name, payload), { description });
    setHandler(update, enqueueAndWait, { description, validator });
  }
  return queue;
}

/** For the commands that were waiting when the run began, which get the numbers from `first` on. */
export function markUnordered(commands: QueuedCommand[], first: number): void {
  const last = first + commands.length - 1;
  const seen = new Map<string, number>();
  for (const command of commands) {
    const count = tally(seen, JSON.stringify([command.name, command.payload]), 1);
    command.among = { first, last, repeats: count - 1 };
  }
}
