// Why a pod gets no machine, as a code and in words.
export type Constraint =
  'cpu' | 'memory' | 'pods' | 'node_selector' | 'taint' | 'affinity' | 'anti_affinity' | 'unknown';

/** A pod gets the code of the group that came nearest to buying: the latest in this list. */
const CODES = [
  'NoNodeGroup',
  'NoOffering',
  'NoDevices',
  'NodeSelector',
  'Taint',
  'VolumeZone',
  'StorageCapacity',
  'TooLarge',
  'Unsupported',
  'DeviceSelector',
  'HostPort',
  'AttachLimit',
  'PodAffinity',
  'PodAntiAffinity',
  'TopologySpread',
  'Unhelpful',
  'Halted',
  'ScaleUpDisabled',
  'Pinned',
  'AtCap',
  'BackOff',
] as const;

export type RefusalCode =
  | (typeof CODES)[number]
  | 'VolumeUnavailable'
  | 'Expendable'
  | 'DeviceClaimUnavailable'
  | 'Delayed';

export interface Refusal {
  code: RefusalCode;
  reason: string;
  constraint: Constraint;
}

export function refusal(
  code: RefusalCode,
  reason: string,
  constraint: Constraint = 'unknown',
): Refusal {
  return { code, reason, constraint };
}

/** The higher it is, the nearer the group came to buying. */
export function nearness({ code }: Refusal): number {
  return CODES.findIndex((each) => each === code);
}
