import { Command } from 'commander';
import { outputFlag } from './flags.js';
import { addWorldFlags, readWorld } from './world-source.js';
import { print, printNote } from './print.js';

export function planCommand(): Command {
  const command = new Command('plan')
    .summary('Show what would be bought and removed')
    .description(
      'Show what would be bought and removed, and what would become of GKE node pools, for files or a live cluster. Changes nothing.',
    )
    .addOption(outputFlag());
  return addWorldFlags(command).action(async ({ output }: { output: string }) => {
    const world = await readWorld(command);
    const { preview } = await import('../core/decisions/preview.js');
    const { toJson, toTables } = await import('./plan-output.js');
    const { planPools, poolTable } = await import('./plan-pools.js');
    const { scheduleNotes } = await import('../core/groups/schedule-status.js');
    const { describeOutcomes } = await import('../core/provisioning-requests/outcomes.js');
    const plan = preview(world);
    const notes = [
      ...scheduleNotes(world.fleet.groups),
      ...plan.faults.map(
        ({ group, request, message }) => `${group ?? request ?? 'A pod'} is left out. ${message}`,
      ),
      ...describeOutcomes(plan.requests ?? []),
    ];
    notes.forEach(printNote);
    const pools = await planPools(world, command);
    if (output === 'json')
      return print(toJson(plan, world, pools, [...(world.notes ?? []), ...notes]));
    const hasNodes =
      pools.length === 0 || world.fleet.groups.length > 0 || plan.unschedulable.length > 0;
    print([poolTable(pools), hasNodes && toTables(plan, world)].filter(Boolean).join('\n\n'));
  });
}
