// These write to Kubernetes, not Temporal: they must work when the worker and its server do not.
import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../../adapters/clock.js';
import type { KubeClient } from '../../adapters/kubernetes/client.js';
import { Resource } from '../../adapters/kubernetes/paths.js';
import { setStopSwitch, STOP_SWITCH_NAME } from '../../adapters/kubernetes/stop-switch.js';
import { Store } from '../../adapters/kubernetes/store.js';
import { UserError } from '../../core/errors.js';
import { haltOf, isManaged, sizeBounds } from '../../core/fleet/group.js';
import { resultOfCommand } from '../../core/groups/commands.js';
import type { Command } from '../../core/groups/command-input.js';
import { reportsStopSwitch } from '../../core/groups/overview.js';
import { withCommanded } from '../../core/groups/reverts.js';
import { withSchedules } from '../../core/groups/schedules.js';
import { isSameJson } from '../../core/json.js';
import { keyOf, refOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import { SECOND } from '../../core/time.js';
import { visibleGroups, withCluster } from '../cluster.js';
import type { GroupName, KubectlFlags } from '../flags.js';
import { print, printNote } from '../print.js';

const CONFIRMATION_WAIT = 10 * SECOND;

/** Finds every group before it changes one, so that a misspelt name changes none. */
export function steerGroups(
  names: GroupName[],
  commands: Command[],
  flags: KubectlFlags,
): Promise<void> {
  return withCluster(flags, { readOnly: false }, async ({ kube, findGroup }) => {
    for (const group of await Promise.all(names.map(findGroup))) await steer(kube, group, commands);
  });
}

export async function steer(
  kube: KubeClient,
  group: NodeGroup,
  commands: Command[],
): Promise<void> {
  const key = keyOf(group.metadata);
  let message = '';
  const edit = (current: NodeGroup): NodeGroup => {
    const result = afterCommands(current, commands);
    message = result.message;
    return result.group;
  };
  const edited = await new Store<NodeGroup>(kube, Resource.nodeGroups).edit(refOf(group), edit);
  if (!edited) throw new UserError(`The NodeGroup ${key} has just been deleted.`);
  print(`${key}: ${message}${edited.changed ? '' : ' (unchanged)'}.`);
  if (commands[0]?.name !== 'pause') caveats(edited.after).forEach(printNote);
}

/** @throws UserError when a command is refused. */
export function afterCommands(
  current: NodeGroup,
  commands: Command[],
): { group: NodeGroup; message: string } {
  const key = keyOf(current.metadata);
  const messages: string[] = [];
  let next = current;
  for (const command of commands) {
    const { spec, status = {} } = next;
    const result = resultOfCommand(command, { key, spec, status }, Date.now());
    messages.push(result.message);
    next = withCommanded(next, result.spec);
  }
  const group = isSameJson(next.spec, current.spec) ? current : next;
  return { group, message: messages.join('. ') };
}

/** Why the group may not do what the person now expects. */
export function caveats(group: NodeGroup): string[] {
  const { metadata, status = {} } = group;
  const { spec } = withSchedules({ spec: group.spec, status }, Date.now());
  const halt = haltOf(metadata, spec);
  const { min: held } = sizeBounds(spec);
  const isClamped = spec.replicas !== undefined && spec.replicas !== held;
  return [
    halt && `The group ${halt.reason}, so nothing happens yet.`,
    reportsStopSwitch(group) && 'The stop switch is set, so nothing happens before resume --all.',
    isClamped && `It is pinned at ${spec.replicas}, outside the bounds, and so held at ${held}.`,
  ].filter((caveat) => typeof caveat === 'string');
}

export function steerEverything(command: 'pause' | 'resume', flags: KubectlFlags): Promise<void> {
  const stop = command === 'pause';
  const namespace = flags.vpsieSecretNamespace;
  // Nothing about the installation may stand in the way of an emergency stop.
  return withCluster(flags, { readOnly: false, crds: [] }, async ({ kube }) => {
    await setStopSwitch(kube, namespace, stop);
    const state = stop ? 'set. Undo it with: vpsie-autoscaler resume --all' : 'clear.';
    print(`The stop switch ${namespace}/${STOP_SWITCH_NAME} is ${state}`);

    const { groups, confirmed } = await awaitConfirmation(kube, stop);
    if (!confirmed) {
      printNote(
        'No worker has confirmed it. Either none is running, or it looks elsewhere: pass its --vpsie-secret-namespace.',
      );
    } else if (stop && groups.length > 0) {
      print('The worker confirms that it sends no purchase, eviction or deletion.');
    }
    const paused = groups.filter(({ spec }) => spec.paused).map(({ metadata }) => keyOf(metadata));
    if (!stop && paused.length > 0) printNote(`Still paused by name: ${paused.join(', ')}.`);
  });
}

/** A switch in the wrong namespace stops nothing, so wait until a group's condition shows it. */
async function awaitConfirmation(
  kube: KubeClient,
  stop: boolean,
): Promise<{ groups: NodeGroup[]; confirmed: boolean }> {
  for (const deadline = monotonicNow() + CONFIRMATION_WAIT; ; await sleep(SECOND / 4)) {
    const groups = (await visibleGroups(kube)).filter(({ metadata }) => isManaged(metadata));
    const confirmed = groups.length === 0 || groups.some(reportsStopSwitch) === stop;
    if (confirmed || monotonicNow() > deadline) return { groups, confirmed };
  }
}
