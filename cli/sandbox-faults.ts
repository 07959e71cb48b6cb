// The commands that break a running sandbox from another terminal.
import { Argument, Command } from 'commander';
import { UserError } from '../core/errors.js';
import { HOUR } from '../core/time.js';
import type { FaultRequest, LastingFault } from '../sandbox/faults/request.js';
import { durationFrom, flag } from '../workers/flag-values.js';
import { print } from './print.js';

const LASTING: LastingFault[] = ['stock-out', 'kill-node', 'outage', 'kill-worker'];

export function addFaultCommands(sandbox: Command): Command {
  for (const command of faultCommands()) sandbox.addCommand(command);
  return sandbox
    .enablePositionalOptions()
    .allowExcessArguments()
    .hook('preSubcommand', refuseFlagsOfStart)
    .hook('preAction', (_, command) => (command === sandbox ? refuseUnknown(sandbox) : undefined));
}

/** `sandbox --provider gke outage` must not look as if the flag had an effect. */
function refuseFlagsOfStart(sandbox: Command, command: Command): void {
  for (const option of sandbox.options) {
    const key = option.attributeName();
    if (sandbox.getOptionValueSource(key) !== 'cli') continue;
    if (key !== 'dir')
      throw new UserError(`sandbox ${command.name()} does not take ${option.long}.`);
    command.setOptionValue(key, sandbox.getOptionValue(key));
  }
}

function refuseUnknown({ args: [word], commands }: Command): void {
  if (word === undefined) return;
  const names = commands.map((command) => command.name()).join(', ');
  throw new UserError(
    `Unknown command '${word}'. Give none to start a sandbox, or one of: ${names}`,
  );
}

function faultCommands(): Command[] {
  return [
    faultCommand('preempt', 'Take a Spot VM away, as Google does', ({ args: [node] }, options) => ({
      command: 'preempt',
      node,
      noticeMs: options.notice,
    }))
      .argument('[node]', 'Unset: the Spot node with the most pods')
      .addOption(flag('--notice <duration>', 'Until the VM stops', durationFrom(0, HOUR), '30s')),
    faultCommand('stock-out', 'Make the cloud run out of machines', ({ args: names }) => ({
      command: 'stock-out',
      names,
    })).argument(
      '[names...]',
      'On VPSie, sizes. On GKE, "spot", zones, machine types or node pools. Unset: everything',
    ),
    faultCommand('kill-node', 'Make a node stop responding', ({ args: [node] }) => ({
      command: 'kill-node',
      node,
    })).argument('[node]', 'Unset: the node with the most pods'),
    faultCommand('outage', "Make the cloud's API fail every call", () => ({ command: 'outage' })),
    faultCommand('kill-worker', 'Kill the worker with SIGKILL', () => ({ command: 'kill-worker' })),
    faultCommand('restore', 'End the faults that last', ({ args: [fault] }) => ({
      command: 'restore',
      fault: fault as LastingFault | undefined,
    })).addArgument(new Argument('[fault]', 'Unset: all of them').choices(LASTING)),
  ];
}

function faultCommand(
  name: FaultRequest['command'],
  description: string,
  toRequest: (command: Command, options: { notice: number }) => FaultRequest,
): Command {
  const command = new Command(name)
    .description(description)
    .helpGroup('Commands for a running sandbox:')
    .option('--dir <folder>', "The sandbox's folder. Unset: the sandbox that KUBECONFIG names");
  return command.action(async () => {
    const { sendToSandbox } = await import('../sandbox/faults/client.js');
    const { dir } = command.opts<{ dir?: string }>();
    print(await sendToSandbox(toRequest(command, command.opts()), dir));
  });
}
