import { API_VERSION } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { toTimestamp } from '../../core/time.js';
import { NOW } from './builders.js';

export const ago = (seconds) => toTimestamp(NOW - seconds * 1000);

const metadataOf = (name, overrides) => ({
  namespace: 'default',
  name,
  uid: `uid-${name}`,
  creationTimestamp: ago(100),
  ...overrides,
});

/** A VPSieNode of the group default/web, for 2 CPUs and 4 GiB unless its grant says otherwise. */
export function record(name, { metadata = {}, spec = {}, grant = {}, ...status } = {}): VpsieNode {
  return {
    apiVersion: API_VERSION,
    kind: 'VPSieNode',
    metadata: metadataOf(name, metadata),
    spec: {
      nodeGroupName: 'web',
      instanceType: '1',
      grant: {
        plan: 'p',
        reason: 'for a test',
        monthlyPrice: 20,
        cpu: 2,
        memoryMB: 4096,
        ...grant,
      },
      ...spec,
    },
    status,
  };
}

export function nodeGroup(spec = {}, metadata = {}): NodeGroup {
  return {
    apiVersion: API_VERSION,
    kind: 'NodeGroup',
    metadata: metadataOf('web', metadata),
    spec: { minNodes: 0, maxNodes: 10, ...spec },
  };
}
