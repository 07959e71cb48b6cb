// Provisioned → Joining → Ready, and the deadlines of a machine that is not Ready yet.
import type { Phase } from '../api/phases.js';
import type { VpsieNode } from '../api/vpsie-node.js';
import type { Group } from '../fleet/group.js';
import { phaseOf } from '../fleet/machine.js';
import { awaitedDevices } from '../forecast/expected-devices.js';
import { daemonPodsOf } from '../forecast/purchase-options.js';
import { hasOpenAdd } from '../inventory/requests.js';
import type { Cluster } from '../scheduling/cluster.js';
import { isUsable, type Node } from '../scheduling/node.js';
import { selectsNode } from '../scheduling/simulated-node.js';
import { holdKeepsOff } from '../scheduling/taints.js';
import { formatDuration } from '../time.js';
import type { MachineEffect } from './effects.js';
import type { Timings } from './timings.js';
import type { Problem } from './transitions.js';
import { viewOf } from './view.js';

const STARTING: Phase[] = ['Pending', 'Provisioning', 'Provisioned', 'Joining'];

/** Without `cluster`, it does not wait for the node's ResourceSlices. */
export function isInitialized(
  record: VpsieNode,
  node: Node,
  group: Group | undefined,
  now: number,
  cluster?: Cluster,
): boolean {
  const offering = group?.catalogue.find(({ id }) => id === record.spec.instanceType);
  if (!isUsable(node, group, offering, now)) return false;
  if (!cluster || !group || !offering) return true;
  if (awaitedDevices({ group, offering }, node, cluster.resourceSlices, now).length === 0)
    return true;
  // Our hold is lifted early only from a Ready machine, and the driver may be waiting for that.
  const daemons = daemonPodsOf(cluster).filter(({ shape }) => selectsNode(shape, node));
  return holdKeepsOff(daemons, node);
}

export function initializationEffects(
  record: VpsieNode,
  node: Node | undefined,
  group: Group | undefined,
  now: number,
  cluster?: Cluster,
): MachineEffect[] {
  const join: MachineEffect = { kind: 'enterPhase', from: ['Provisioned'], phase: 'Joining' };
  if (!node || !isInitialized(record, node, group, now, cluster)) return [join];
  return [join, { kind: 'enterPhase', from: ['Joining'], phase: 'Ready' }];
}

/** `needsListing` means that only a listing at the provider can show that no machine came. */
export function checkDeadline(
  record: VpsieNode,
  timings: Timings,
  now: number,
): { effects: MachineEffect[]; needsListing?: boolean } {
  const phase = phaseOf(record);
  const { deadline = Infinity } = viewOf(record, timings);
  if (!STARTING.includes(phase) || deadline > now) return { effects: [] };
  // After an outage the machine may well be there, and the inventory has yet to look.
  if (hasOpenAdd(record) && !record.status?.request?.overdueAt) {
    return { effects: [], needsListing: true };
  }
  return { effects: [{ kind: 'fail', from: [phase], problem: timeoutOf(record, timings) }] };
}

function timeoutOf({ status }: VpsieNode, { joinTimeout, provisionTimeout }: Timings): Problem {
  if (status?.hostname) {
    const message = `${status.hostname} was not usable within ${formatDuration(joinTimeout)}.`;
    return { code: 'JoiningTimeout', message };
  }
  const message = `No node appeared within ${formatDuration(provisionTimeout)}.`;
  return { code: 'ProvisioningTimeout', message: [message, status?.lastError].join(' ').trim() };
}
