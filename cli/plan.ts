import { Command } from 'commander';
import { outputFlag } from './flags.js';
import { addWorldFlags, readWorld } from './world-source.js';
import { print } from './print.js';

export function planCommand(): Command {
  const command = new Command('plan')
    .summary('Show what would be bought and removed')
    .description(
      'Show what would be bought and removed, for files or a live cluster. Changes nothing.',
    )
    .addOption(outputFlag());
  return addWorldFlags(command).action(async ({ output }: { output: string }) => {
    const world = await readWorld(command);
    const [{ preview }, { toJson, toTables }] = await Promise.all([
      import('./preview.js'),
      import('./plan-output.js'),
    ]);
    const plan = preview(world);
    print(output === 'json' ? toJson(plan) : toTables(plan, world));
  });
}
