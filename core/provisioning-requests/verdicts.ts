import type { World } from '../forecast/cluster-forecast.js';
import type { Verdict } from '../scale-down/verdicts.js';
import { isBookedFor } from './holds.js';
import { requestFor } from './machines.js';
import { openRequests } from './request.js';

/** A node that a request keeps looks to a plan of removals like one that pending pods are about to use. */
export function withBookingsNamed(verdicts: Verdict[], { cluster, fleet }: World): Verdict[] {
  const open = openRequests(fleet);
  if (open.length === 0) return verdicts;
  const machines = new Map(fleet.machines.map((machine) => [machine.key, machine]));
  const nodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  return verdicts.map((verdict) => {
    const machine = machines.get(verdict.machine);
    const node = nodes.get(machine?.nodeName ?? '');
    if (verdict.code !== 'Expected' || !machine || !node) return verdict;
    const request = requestFor(machine, fleet) ?? open.find((one) => isBookedFor(node, one));
    if (!request) return verdict;
    return { ...verdict, reason: `it is kept for ProvisioningRequest ${request.key}` };
  });
}
