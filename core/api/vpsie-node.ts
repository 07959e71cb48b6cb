import { z } from 'zod';
import { conditions, count, deletionPolicy } from './fields.js';
import { kubernetesVersion, optional, timestamp } from './fields.js';
import { gkeSite } from './gke-fields.js';
import type { Stored } from './object.js';
import { PHASES } from './phases.js';
import { removalStatus } from './removal-fields.js';

const grant = z.strictObject({
  plan: z.string().describe('The round of purchases that this machine belongs to.'),
  reason: z.string().describe('Why it was bought, in words.'),
  zone: optional.string(),
  monthlyPrice: z.number(),
  cpu: z.number().describe('Cores, as sold.'),
  memoryMB: z.number().describe('Memory in MiB, as sold.'),
  spot: optional.boolean(),
  machineType: optional.string("Set where the offering's id is not the type."),
  template: optional.string('A fingerprint of the offering at the time.'),
  version: optional.string('The Kubernetes version that the offering had.'),
  ownPool: optional.boolean('Its pool is one that the group creates.'),
  adoptedUnder: optional.string(
    "Set if someone else bought it: a fingerprint of its group's sizes at the time.",
  ),
  hold: optional.boolean('Keep the Node for the pods that are planned for it.'),
  pods: z
    .array(z.strictObject({ shape: z.string(), workload: optional.string(), count }))
    .optional()
    .describe('How many pending pods of each kind the plan put here.'),
  workloads: optional.strings(
    'The workloads that it was bought for, as namespace/name, if there are several. At most 20.',
  ),
  replaces: optional.strings(
    'The VPSieNodes, as namespace/name, that go once this machine is usable.',
  ),
});

export const vpsieNodeSpec = z.strictObject({
  nodeGroupName: z.string(),
  instanceType: z.string().describe("The offering's id: a VPSie size, or a GKE node pool."),
  resourceIdentifier: optional.string('The cluster that the machine belongs to.'),
  datacenterID: optional.string(),
  gke: gkeSite.optional().describe('The cluster of a machine on GKE.'),
  deletionPolicy: deletionPolicy.optional().describe("Overrides the group's."),
  grant: grant.optional().describe('The decision to buy. Nothing is bought without it.'),
  vpsieGroupID: z.int().optional().describe("VPSie's own group for this size."),
  vpsieInstanceID: z.int().optional().describe("The provider's number for the machine, if any."),
  vpsieNodeIdentifier: optional.string("The provider's id for the machine."),
  nodeName: optional.string(),
  ipAddress: optional.string(),
  ipv6Address: optional.string(),
  project: optional.string('No effect.'),
  kubernetesVersion: kubernetesVersion.optional().describe('No effect.'),
  osImageID: optional.string('No effect.'),
  sshKeyIDs: optional.strings('No effect.'),
});

const request = z.object({
  sentAt: timestamp,
  answeredAt: optional.timestamp('When the call ended, with an answer or without.'),
  erred: optional.boolean('The provider answered with an error of its own.'),
  outcome: z
    .enum(['Unclear', 'Accepted', 'Unresolved', 'Refused'])
    .describe(
      'Unclear until the provider answers; Unresolved once nothing has shown for a minute. ' +
        'Only Refused proves that there is no machine.',
    ),
  unresolvedAt: optional.timestamp('When it became Unresolved.'),
  overdueAt: optional.timestamp(
    'The provisioning deadline has passed, and the provider listed no machine for it.',
  ),
  stalled: optional.boolean('The provider lists or counts a machine that may be its own.'),
  closedAt: optional.timestamp(
    'The wait for a late machine has ended, and the provider listed none.',
  ),
  name: optional.string('The name that we chose, where the provider takes one.'),
  id: optional.string('Makes the provider ignore a repeat of the request.'),
  repeatedAt: optional.timestamp('When it was last repeated under that id.'),
  listedAt: optional.timestamp('When the two fields below were read.'),
  workersBefore: optional.string(
    'Fingerprints of the workers that were there already, and so are not this one.',
  ),
  countBefore: optional.count("The size of VPSie's group before the request."),
  traced: optional.boolean(
    'Where VPSie gives no dates: whether every listing since the call has shown a worker for it.',
  ),
});

const claim = z.object({
  recordUID: z.string().describe('A copy of this VPSieNode has another UID, so it owns nothing.'),
  hostname: z.string(),
  id: optional.string("The provider's id, by which the machine is deleted."),
  confirmed: optional.boolean('A person has confirmed that the machine is ours.'),
  otherCandidates: optional.strings('The other machines that a corrected answer may still name.'),
  restored: optional.boolean('The VPSieNode came from a backup, or from `adopt`.'),
});

const doubt = z.object({
  reason: z.enum([
    'OtherMachines',
    'UnlistedMachines',
    'RequestUnconfirmed',
    'TooEarly',
    'UpgradeRunning',
    'UpgradeUnclear',
    'EvidenceLost',
    'Disputed',
  ]),
  candidates: z
    .array(z.string())
    .describe('The other machines that may be the one that we bought, listed or since gone.'),
});

export const vpsieNodeStatus = z
  .object({
    phase: z.string().describe(PHASES.join(', ')),
    nodeName: z.string(),
    nodeUID: z.string().describe('Distinguishes our Node from a later one with the same name.'),
    hostname: z.string().describe('Set once a machine has been claimed.'),
    vpsieStatus: z.string().describe('Not written: VPSie gives workers no dependable status.'),
    lastError: z.string(),
    observedGeneration: z.int(),
    resources: z.object({
      cpu: z.int(),
      memoryMB: z.int(),
      diskGB: z.int(),
      bandwidthGB: z.int().optional(),
    }),
    turn: z
      .enum(['Waiting', 'Granted'])
      .describe('Sizes that look alike are requested one size at a time.'),
    turnAt: timestamp.describe('When this request was allowed to be sent.'),
    poolAwaitedSince: timestamp.describe('Since when it has waited for its pool to be created.'),
    request: request.describe('Written before the provider is called, and at most once.'),
    granted: z
      .string()
      .describe(
        'Written by the autoscaler when it grants the purchase: a fingerprint of this UID and ' +
          'spec. Nothing is bought without it.',
      ),
    claim: claim.describe('The one machine that this VPSieNode may drain and delete.'),
    doubt: doubt.describe('Why it is not known which machine is ours.'),
    strangers: z
      .string()
      .describe("Fingerprints of other people's instances in its pool and zone, on GKE."),
    unproven: z
      .boolean()
      .describe("The machine may be someone else's, and is not deleted until confirmed."),
    failure: z.object({ code: z.string(), at: timestamp }),
    ...removalStatus,
    vanished: z
      .boolean()
      .describe('The provider no longer lists the machine, and its Node is not Ready.'),
    rebuildingSince: timestamp.describe('The provider is repairing or upgrading the machine.'),
    kubeletVersion: z.string().describe('Recorded where the provider upgrades machines.'),
    createdAt: timestamp,
    adoptedAt: timestamp.describe('When a machine that we did not buy was taken over.'),
    provisionedAt: timestamp,
    joinedAt: timestamp,
    readyAt: timestamp,
    terminatingAt: timestamp,
    deletionSentAt: timestamp.describe('From here on, the machine can no longer be retained.'),
    deletedAt: timestamp.describe('When the provider stopped listing the machine.'),
    conditions,
  })
  .partial();

export type Doubt = z.infer<typeof doubt>;
export type Grant = z.infer<typeof grant>;
export type MachineRequest = z.infer<typeof request>;
export type { Retirement } from './removal-fields.js';
export type VpsieNodeSpec = z.infer<typeof vpsieNodeSpec>;
export type VpsieNodeStatus = z.infer<typeof vpsieNodeStatus>;
export type VpsieNode = Stored<VpsieNodeSpec, VpsieNodeStatus>;
