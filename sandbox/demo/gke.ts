// The demos, on GKE.
import type { PoolInput } from '../gke/requests.js';
import type { Script } from './demo.js';

/** The empty pools that examples/gke-nodegroup.yaml names. */
export const DEMO_POOLS: PoolInput[] = [
  { name: 'small', config: { machineType: 'e2-standard-2' } },
  { name: 'large', config: { machineType: 'e2-standard-8' } },
  { name: 'spot', config: { machineType: 'e2-standard-2', spot: true } },
];

export function onGke({ files, steps }: Script): Script {
  return { steps, files: files.map((file) => (file === 'nodegroup.yaml' ? `gke-${file}` : file)) };
}
