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

/** Why a machine is removed. `plan` prints these as the `code` of a removal. */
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
