export const PHASES = [
  'Pending',
  'Provisioning',
  'Provisioned',
  'Joining',
  'Ready',
  'Terminating',
  'Deleting',
  'Failed',
] as const;

export type Phase = (typeof PHASES)[number];

/** Why a machine is taken away. These are also the `code`s of `plan`'s removals. */
export const RETIREMENT_CODES = [
  'Empty',
  'Underused',
  'Consolidated',
  'Drifted',
  'Expired',
  'Unhealthy',
  'Resized',
  'Deleted',
] as const;

export type RetirementCode = (typeof RETIREMENT_CODES)[number];
