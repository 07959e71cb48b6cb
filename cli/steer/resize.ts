import type { Command } from 'commander';
import { previewWorld, resolve } from '../../activities/nodes/world.js';
import { keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { messageOf } from '../../core/errors.js';
import type { Command as GroupCommand } from '../../core/groups/command-input.js';
import { readLive } from '../../workers/live-world.js';
import { withCluster } from '../cluster.js';
import type { GroupName, KubectlFlags } from '../flags.js';
import { print, printNote } from '../print.js';
import { noteIfNoWorker } from '../worker.js';
import { groupsOfUnknownSizes, liveOptions } from '../world-source.js';
import { describeResize } from './preview.js';
import { afterCommands, caveats, steer } from './steer.js';

const HOLDS = ['Paused', 'Stopped'];

export function resizeGroup(
  name: GroupName,
  commands: GroupCommand[],
  command: Command,
): Promise<void> {
  const { dryRun = false, ...flags } = command.opts<KubectlFlags & { dryRun?: boolean }>();
  return withCluster(flags, { readOnly: dryRun }, async ({ kube, findGroup }) => {
    const stored = await findGroup(name);
    const { group } = afterCommands(stored, commands);
    noteIfNoWorker(command);
    const effects = effectsOn(group, command, dryRun);
    if (dryRun) {
      print(await effects);
      print(`${keyOf(group.metadata)}: This was a dry run, so nothing has changed.`);
      return caveats(group).forEach(printNote);
    }
    // Someone who may resize a group need not have the right to read the whole cluster.
    const shown = await effects.catch((error: unknown) =>
      printNote(`What it will buy and remove cannot be shown: ${messageOf(error)}`),
    );
    if (shown) print(shown);
    await steer(kube, stored, commands);
  });
}

/** A paused group is about to do nothing. A dry run shows what it would do once it is resumed. */
function effectsOn(resized: NodeGroup, command: Command, dryRun: boolean): Promise<string> {
  const key = keyOf(resized.metadata);
  if (groupsOfUnknownSizes(command).includes(key)) {
    printNote(`This command does not know what ${key} can buy, so it shows no purchase.`);
  }
  return readLive(liveOptions(command), async (sources) => {
    const [world, group] = await Promise.all([previewWorld(sources), resolve(sources, resized)]);
    const isHeld = HOLDS.includes(group.halted?.code ?? '');
    if (isHeld && !dryRun) return '';
    const acting = isHeld ? { ...group, halted: undefined } : group;
    const groups = world.fleet.groups.map((one) => (one.key === key ? acting : one));
    return describeResize(key, { ...world, fleet: { ...world.fleet, groups } });
  });
}
