import { Command, InvalidArgumentError, Option } from 'commander';
import { UserError } from '../core/errors.js';
import type { RunOptions } from '../sandbox/run.js';
import { addFaultCommands } from './sandbox-faults.js';

const MAX_BOOT_SECONDS = 86_400;

export function sandboxCommand(): Command {
  return addFaultCommands(new Command('sandbox'))
    .description('Run the autoscaler on a local Kubernetes and Temporal, with a simulated cloud')
    .option(
      '--dir <folder>',
      'Where to keep sandbox.json, state and logs. Unset: a temporary folder',
    )
    .option('--no-demo', 'Leave the cluster empty')
    .option('--metrics', 'Let a Datadog metric drive the demo, through an HPA')
    .option('--once', 'Exit after the demo')
    .option('--no-worker', 'Start no worker, and so no demo')
    .addOption(
      new Option('--provider <name>', 'The cloud to simulate')
        .choices(['vpsie', 'gke'])
        .default('vpsie'),
    )
    .addOption(
      new Option(
        '--autoscaled-pools',
        'Start GKE with two pools that it autoscales, running workloads, and no worker',
      )
        .implies({ provider: 'gke', worker: false })
        .conflicts(['metrics', 'once']),
    )
    .option('--boot-seconds <n>', 'From a purchase until the Node registers', parseSeconds, 2)
    .option('--offerings <file>', 'The sizes and prices on sale, as for `plan`')
    .action(async (options: RunOptions) => {
      if (options.provider === 'gke' && options.offerings) {
        throw new UserError(
          "--offerings sets VPSie's sizes. On GKE, the node pools are the sizes.",
        );
      }
      if (options.autoscaledPools && options.provider !== 'gke') {
        throw new UserError('--autoscaled-pools is for --provider gke.');
      }
      const { runSandbox } = await import('../sandbox/run.js');
      await runSandbox(options);
    });
}

function parseSeconds(text: string): number {
  const seconds = text.trim() === '' ? NaN : Number(text);
  if (seconds >= 0 && seconds <= MAX_BOOT_SECONDS) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds from 0 to ${MAX_BOOT_SECONDS}.`);
}
