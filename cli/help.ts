// `--help` shows the flags that most people need, and `--help-all` shows every one.
import { Command, Help, Option } from 'commander';
import { addWorkerFlags, COMMON_FLAGS } from '../workers/flags.js';

/** A command takes the worker's flags from its status, so it shows only those that it cannot. */
const COMMON_IN_COMMANDS = ['--kubeconfig', '--context', '--temporal-address'];
const CAPS = /^--max-.*-(total|cost)$/;

export function shortenHelp(program: Command): void {
  const workerFlags = addWorkerFlags(new Command()).options;
  const isWorkers = ({ long, helpGroupHeading }: Option): boolean =>
    workerFlags.some((one) => one.long === long && one.helpGroupHeading === helpGroupHeading);

  hideUnlessAsked(program, (option) => isWorkers(option) && !COMMON_FLAGS.includes(option.long!));
  for (const command of program.commands) {
    // Files have no worker whose caps could be read.
    const readsFiles = command.options.some(({ long }) => long === '--filename');
    const isCommon = ({ long = '' }: Option): boolean =>
      COMMON_IN_COMMANDS.includes(long) || (readsFiles && CAPS.test(long));
    hideUnlessAsked(command, (option) => isWorkers(option) && !isCommon(option));
  }
}

function hideUnlessAsked(command: Command, isRare: (option: Option) => boolean): void {
  const rare = command.options.filter((option) => !option.hidden && isRare(option));
  // A flag or two take no more room than the offer to show them.
  const hidesSome = rare.length > 2;
  let showsAll = !hidesSome;
  command
    .addOption(
      new Option('--help-all', `Show the other ${rare.length} flags too`).hideHelp(!hidesSome),
    )
    .on('option:help-all', () => {
      showsAll = true;
      command.help();
    })
    .configureHelp({
      visibleOptions: (shown) =>
        new Help().visibleOptions(shown).filter((option) => showsAll || !rare.includes(option)),
    });
}
