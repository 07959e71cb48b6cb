// The part of a CSI driver that runs on each node, as a DaemonSet. The sandbox makes no pod for it.
import { ignoring, type Api } from '../api.js';
import { isTrue, ownedBy, Path, type Node } from '../objects.js';
import { StoragePath, type Topology } from './objects.js';

export interface NodePlugin {
  driver: string;
  /** What the cloud calls the machine. */
  nodeId: string;
  /** The labels that the node gets when the plugin registers. */
  topology: Topology;
  maxVolumes: number;
}

/** The DaemonSet controller makes its pods tolerate these. */
const ALWAYS_TOLERATED =
  /^node\.kubernetes\.io\/(unschedulable|network-unavailable|(disk|memory|pid)-pressure)$/;

/** The DaemonSet has no tolerations of its own, so any other taint keeps the plugin off. */
export function canRunPlugin({ spec, status }: Node): boolean {
  const repels = spec?.taints?.some(
    ({ key, effect }) => effect !== 'PreferNoSchedule' && !ALWAYS_TOLERATED.test(key),
  );
  return isTrue(status?.conditions, 'Ready') && !repels;
}

/** Writes what a kubelet writes when the plugin has started: the Node first, then its CSINode. */
export async function registerPlugin(api: Api, plugin: NodePlugin, node: Node): Promise<void> {
  const { driver, nodeId, topology, maxVolumes } = plugin;
  const { name } = node.metadata;
  const annotations = { 'csi.volume.kubernetes.io/nodeid': JSON.stringify({ [driver]: nodeId }) };
  await api.patch(`${Path.nodes}/${name}`, { metadata: { labels: topology, annotations } });
  const entry = {
    name: driver,
    nodeID: nodeId,
    topologyKeys: Object.keys(topology),
    allocatable: { count: maxVolumes },
  };
  const csiNode = { metadata: ownedBy(node), spec: { drivers: [entry] } };
  await api.create(StoragePath.csiNodes, csiNode).catch(ignoring(409));
}
