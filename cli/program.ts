import { Command, CommanderError } from 'commander';
import { KubeError } from '../adapters/kubernetes/errors.js';
import { messageOf, UserError } from '../core/errors.js';
import { ProviderError } from '../core/fleet/provider.js';
import { ProgramError } from '../programs/errors.js';
import type { FeatureModule } from '../workers/feature.js';
import { addWorkerFlags, workerOptions } from '../workers/options.js';
import { version } from '../workers/version.js';
import { shortenHelp } from './help.js';
import { ignoreClosedPipes, printError } from './print.js';
import { learnOfWorker } from './worker.js';

const EXIT = { failure: 1, badInput: 2 };
/** These are a user's mistake or another system's failure, so no stack trace is printed. */
const SELF_EXPLAINING = [UserError, ProgramError, KubeError, ProviderError];

/** With no command, the program is the worker, and runs the features that are on. */
export async function runProgram(features: FeatureModule[], commands: Command[]): Promise<void> {
  ignoreClosedPipes();
  const program: Command = new Command('vpsie-autoscaler')
    .description('A Kubernetes node autoscaler on Temporal. With no command, runs the worker.')
    .version(version(), '--version')
    .helpCommand(true)
    .enablePositionalOptions()
    .allowExcessArguments()
    .hook('preSubcommand', passFlagsOn)
    .hook('preAction', (_, command) => (command === program ? undefined : learnOfWorker(command)));
  addWorkerFlags(program).action(() => work(program, features));
  for (const command of commands) program.addCommand(command);
  shortenHelp(program);
  throwOnMistakes(program);

  try {
    await program.parseAsync();
  } catch (error) {
    process.exitCode = report(error);
  }
  // Temporal's native threads, or a start that was cut short, would keep the worker alive.
  if (!commands.some((command) => command.name() === program.args[0])) exitOnceWritten();
}

async function work(program: Command, features: FeatureModule[]): Promise<void> {
  const [word] = program.args;
  if (word !== undefined) {
    const names = program.commands.map((command) => command.name()).join(', ');
    throw new UserError(`Unknown command '${word}'. Give none for the worker, or one of: ${names}`);
  }
  const options = workerOptions(program);
  const { runWorker } = await import('../workers/worker.js');
  await runWorker(options, features);
}

/** `--kubeconfig k explain` means `explain --kubeconfig k`; it must not quietly mean nothing. */
function passFlagsOn(program: Command, command: Command): void {
  for (const option of program.options) {
    const key = option.attributeName();
    if (program.getOptionValueSource(key) !== 'cli') continue;
    if (!command.options.some(({ long }) => long === option.long)) {
      throw new UserError(`${command.name()} does not take ${option.long}.`);
    }
    command.setOptionValueWithSource(key, program.getOptionValue(key), 'cli');
  }
}

function throwOnMistakes(command: Command): void {
  command.exitOverride().configureOutput({
    // The value of a misspelt flag may be a secret.
    outputError: (text, write) =>
      write(text.replace(/(unknown option '[^=']*)=.*'/s, "$1'").replace('\n(Did', ' (Did')),
  });
  command.commands.forEach(throwOnMistakes);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.badInput;
  const foreseen = SELF_EXPLAINING.some((type) => error instanceof type);
  printError((!foreseen && error instanceof Error && error.stack) || messageOf(error));
  return error instanceof UserError ? EXIT.badInput : EXIT.failure;
}

function exitOnceWritten(): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}
