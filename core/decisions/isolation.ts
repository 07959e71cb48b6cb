// One group, request or kind of pod that makes a planner throw must not stop the plans for all others.
import { messageOf } from '../errors.js';
import type { Group } from '../fleet/group.js';
import { openRequests, type Request } from '../provisioning-requests/request.js';
import { needsNode } from '../scheduling/pod.js';
import type { World } from '../forecast/cluster-forecast.js';

/** A group, a ProvisioningRequest, or the pending pods of one shape. */
interface Suspect {
  group?: string;
  request?: string;
  shape?: string;
}

/** What a plan had to leave out, and why. */
export interface Fault extends Suspect {
  message: string;
}

/** Makes the plan, if need be without what it fails on. Throws if it fails with nothing in it. */
export function isolatingFaults<W extends World, Plan>(
  plan: (world: W) => Plan,
): (world: W) => Plan & { faults: Fault[] } {
  return (world) => {
    try {
      return { ...plan(world), faults: [] };
    } catch {
      return bisect(plan, world);
    }
  };
}

/** Plans with no group and no pending pod, then adds them back by halves to find those that fail. */
function bisect<W extends World, Plan>(
  plan: (world: W) => Plan,
  world: W,
): Plan & { faults: Fault[] } {
  const groups = world.fleet.groups.map(({ key }) => ({ group: key }));
  const shapes = new Set(world.cluster.pods.filter(needsNode).map(({ shape }) => shape.id));
  const requests = openRequests(world.fleet).map(({ key }) => ({ request: key }));
  let absent: Suspect[] = [...groups, ...[...shapes].map((shape) => ({ shape })), ...requests];
  let result = plan(without(world, absent));
  const faults: Fault[] = [];

  function putBack(suspects: Suspect[]): void {
    const returning = new Set(suspects);
    const rest = absent.filter((suspect) => !returning.has(suspect));
    try {
      result = plan(without(world, rest));
      absent = rest;
    } catch (error) {
      if (suspects.length <= 1) {
        faults.push({ ...suspects[0], message: `Planning for it failed: ${messageOf(error)}` });
        return;
      }
      const half = Math.ceil(suspects.length / 2);
      putBack(suspects.slice(0, half));
      putBack(suspects.slice(half));
    }
  }

  putBack(absent);
  return { ...result, faults };
}

function without<W extends World>(world: W, suspects: Suspect[]): W {
  const groups = new Set(suspects.map(({ group }) => group));
  const shapes = new Set(suspects.map(({ shape }) => shape));
  const { cluster, fleet } = world;
  const pods = cluster.pods.filter((pod) => !needsNode(pod) || !shapes.has(pod.shape.id));
  const kept = fleet.groups.map((group) => (groups.has(group.key) ? emptied(group) : group));
  const requests = new Set(suspects.map(({ request }) => request));
  const provisioning = fleet.provisioning && {
    ...fleet.provisioning,
    requests: fleet.provisioning.requests.map((one) =>
      requests.has(one.key) ? leftOut(one) : one,
    ),
  };
  return {
    ...world,
    cluster: { ...cluster, pods },
    fleet: { ...fleet, groups: kept, provisioning },
  };
}

/** A request that is left out holds no room. It stays in the list, so its machines are not given back. */
function leftOut(request: Request): Request {
  return { ...request, podSets: [], problem: 'Planning for it failed.' };
}

/** A group that is left out buys and removes nothing. Its machines still count against the caps. */
function emptied({ key, spec: { minNodes, maxNodes } }: Group): Group {
  const halted = { code: 'Unmanaged', reason: 'cannot be planned for' } as const;
  return { key, spec: { minNodes, maxNodes }, status: {}, catalogue: [], halted };
}
