// The disks that each machine family can attach. A node has a label for each, and volumes select on it.

const PERSISTENT = ['pd-balanced', 'pd-extreme', 'pd-ssd', 'pd-standard'];
const BALANCED = 'hyperdisk-balanced';
const REGIONAL = 'hyperdisk-balanced-high-availability';
const EXTREME = 'hyperdisk-extreme';
const ML = 'hyperdisk-ml';
const THROUGHPUT = 'hyperdisk-throughput';
const HYPERDISKS = [BALANCED, REGIONAL, EXTREME, ML, THROUGHPUT];

/** As GKE's own autoscaler has them, at commit 7d25050 of GoogleCloudPlatform/cluster-autoscaler. */
const DISKS: [families: string, disks: string[]][] = [
  ['a2', [...PERSISTENT, ML]],
  ['a3 c3d', ['pd-balanced', 'pd-ssd', ...HYPERDISKS]],
  ['a4 a4x', [BALANCED, EXTREME, ML]],
  ['c2 c2d ct4l ct4p n1 t2a', PERSISTENT],
  ['c3', ['pd-balanced', 'pd-extreme', 'pd-ssd', ...HYPERDISKS]],
  ['c4 c4a c4n z4d', HYPERDISKS],
  ['c4d', [BALANCED, REGIONAL, EXTREME, ML]],
  ['ct3 ct3p', ['pd-balanced', 'pd-ssd', 'pd-standard']],
  ['ct5l ct5lp ct5p', ['pd-balanced', 'pd-ssd', ML]],
  ['ct6e', [BALANCED, ML]],
  ['e2', [...PERSISTENT, REGIONAL, THROUGHPUT]],
  ['e4 n4 n4a n4d', [BALANCED, REGIONAL, ML, THROUGHPUT]],
  ['e4a', [BALANCED, ML, THROUGHPUT]],
  ['g2', ['pd-balanced', 'pd-ssd', 'pd-standard', ML, THROUGHPUT]],
  ['g4', [BALANCED, REGIONAL, EXTREME, THROUGHPUT]],
  ['h3', ['pd-balanced', BALANCED, THROUGHPUT]],
  ['h4d', [BALANCED, REGIONAL]],
  ['m1 m2', [...PERSISTENT, BALANCED, EXTREME]],
  ['m3', [...PERSISTENT, BALANCED, REGIONAL, EXTREME, THROUGHPUT]],
  ['m4', [BALANCED, EXTREME]],
  ['n2 n2d', [...PERSISTENT, THROUGHPUT]],
  ['t2d', ['pd-balanced', 'pd-ssd', 'pd-standard', THROUGHPUT]],
  ['tpu7', ['pd-balanced', BALANCED, EXTREME]],
  ['tpu7x', [BALANCED, EXTREME, ML, THROUGHPUT]],
  ['z3', ['pd-balanced', 'pd-ssd', BALANCED, REGIONAL, EXTREME, THROUGHPUT]],
];

/** A family that is not in the table can at least attach the kind of disk that it boots from. */
export function diskTypeLabels(family: string, bootDisk: string): Record<string, string> {
  const known = DISKS.find(([families]) => families.split(' ').includes(family))?.[1];
  const disks = known ?? (bootDisk ? [bootDisk] : []);
  return Object.fromEntries(disks.map((disk) => [`disk-type.gke.io/${disk}`, 'true']));
}
