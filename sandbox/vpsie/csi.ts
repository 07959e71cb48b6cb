// VPSie's CSI driver, as its published source and manifests have it.
import type { NodePlugin } from '../csi/node-plugin.js';
import type { CsiDriver } from '../csi/storage.js';

const DRIVER = 'vpsie.csi.vpsie.com';
const PANIC = 'panic: runtime error: invalid memory address or nil pointer dereference';

export function nodePlugin(datacenter: string, nodeId: string): NodePlugin {
  return { driver: DRIVER, nodeId, topology: { region: datacenter }, maxVolumes: 7 };
}

/** Its controller looks a machine up to detach a volume, and crashes if the machine is gone. */
export function csiDriver(datacenter: string, deleted: { nodeName: string }[]): CsiDriver {
  return {
    name: DRIVER,
    storageClass: { name: 'vpsie-fast-block-storage', volumeBindingMode: 'Immediate' },
    topology: { region: datacenter },
    detachError: (name) => (deleted.some(({ nodeName }) => nodeName === name) ? PANIC : undefined),
  };
}
