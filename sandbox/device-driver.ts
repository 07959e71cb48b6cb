// The part of a DRA driver that publishes a node's devices. The sandbox makes no pod for it, and it
// starts on any Ready node, as a DaemonSet that tolerates every taint would.
import { randomUUID } from 'node:crypto';
import type { DeviceSet } from '../core/api/device-fields.js';
import { groupBy } from '../core/collections.js';
import { ignoring, type Api } from './api.js';
import { ownedBy, type Node } from './objects.js';

const SLICES = '/apis/resource.k8s.io/v1/resourceslices';
/** The limits of the API server. */
const DEVICES_PER_SLICE = 128;
const FACTS_PER_DEVICE = 32;

/** Each driver gets one pool, named after the node. The slices are deleted along with the Node. */
export async function publishDevices(api: Api, sets: DeviceSet[], node: Node): Promise<void> {
  const { name: nodeName } = node.metadata;
  for (const [driver, own] of groupBy(sets, (set) => set.driver)) {
    const devices = own
      .flatMap((set) => Array.from({ length: set.count ?? 1 }, () => factsOf(set)))
      .map((facts, at) => ({ name: `device-${at}`, ...facts }));
    const resourceSliceCount = Math.ceil(devices.length / DEVICES_PER_SLICE);
    for (let at = 0; at < resourceSliceCount; at++) {
      const slice = {
        metadata: { ...ownedBy(node), name: `${nodeName}-${driver.toLowerCase()}-${at}` },
        spec: {
          driver,
          nodeName,
          pool: { name: nodeName, generation: 1, resourceSliceCount },
          devices: devices.slice(at * DEVICES_PER_SLICE, (at + 1) * DEVICES_PER_SLICE),
        },
      };
      await api.create(SLICES, slice).catch(ignoring(409));
    }
  }
}

/** Like a real device, each has a UUID that no other has. */
function factsOf({ attributes = {}, capacity = {} }: DeviceSet): object {
  const hasRoom = Object.keys({ ...attributes, ...capacity }).length < FACTS_PER_DEVICE;
  return {
    attributes: { ...(hasRoom && { uuid: { string: randomUUID() } }), ...attributes },
    capacity,
  };
}
