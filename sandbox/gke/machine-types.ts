export interface MachineType {
  name: string;
  family: string;
  guestCpus: number;
  memoryMb: number;
  isSharedCpu: boolean;
  architecture: 'X86_64' | 'ARM64';
  /** The GPUs that come with the machine type. */
  accelerators: { guestAcceleratorType: string; guestAcceleratorCount: number }[];
  /** On demand. */
  monthlyPrice: number;
}

/** Dollars an hour for a vCPU and for a GiB: near Google's, and only for the sandbox's bill. */
const RATES: Record<string, [number, number]> = {
  e2: [0.021811, 0.002923],
  n1: [0.031611, 0.004237],
  n2: [0.031611, 0.004237],
  n2d: [0.027502, 0.003686],
  c2: [0.03398, 0.00455],
  n4: [0.030821, 0.004131],
  c3: [0.03398, 0.00456],
  c3d: [0.02956, 0.003956],
  c4: [0.03465, 0.003938],
  c4a: [0.03086, 0.00351],
  g2: [0.165, 0.002927],
  t2d: [0.027502, 0.003686],
  t2a: [0.0249, 0.0034],
  z3: [0.0496, 0.0066],
};
const HOURS_A_MONTH = 730;
const GIB_PER_CPU: Record<string, number> = { standard: 4, highmem: 8, highcpu: 1 };
const N1_GIB_PER_CPU: Record<string, number> = { standard: 3.75, highmem: 6.5, highcpu: 0.9 };
/** They show two CPUs, and are billed for a share of them. */
const SHARED_CORE_GIB: Record<string, number> = { 'e2-micro': 1, 'e2-small': 2, 'e2-medium': 4 };

export function machineType(name: string): MachineType | undefined {
  const [family = '', kind = '', cpus] = name.split('-');
  const sharedGib = SHARED_CORE_GIB[name];
  const guestCpus = sharedGib ? 2 : Number(cpus);
  const gib =
    sharedGib ?? guestCpus * ((family === 'n1' ? N1_GIB_PER_CPU : GIB_PER_CPU)[kind] ?? 0);
  const rates = RATES[family];
  if (!rates || !gib) return undefined;
  const hourly = (sharedGib ? sharedGib / 4 : guestCpus) * rates[0] + gib * rates[1];
  return {
    name,
    family,
    guestCpus,
    memoryMb: Math.round(gib * 1024),
    isSharedCpu: !!sharedGib,
    architecture: ['t2a', 'c4a'].includes(family) ? 'ARM64' : 'X86_64',
    accelerators:
      family === 'g2' ? [{ guestAcceleratorType: 'nvidia-l4', guestAcceleratorCount: 1 }] : [],
    monthlyPrice: hourly * HOURS_A_MONTH,
  };
}

/** The types of boot disk that a machine type can have. The first is its default. */
export function bootDisksOf(name: string): [string, ...string[]] {
  if (/^(n4|c4)[ad]?-/.test(name)) return ['hyperdisk-balanced'];
  if (/^(c3d?|z3)-/.test(name)) return ['pd-balanced', 'pd-ssd', 'hyperdisk-balanced'];
  if (name.startsWith('g2-')) return ['pd-balanced', 'pd-ssd'];
  return ['pd-balanced', 'pd-ssd', 'pd-standard'];
}
