import { z } from 'zod';
import { keepsAdoptedPools } from './adoption-fields.js';
import { capacitySpec, capacityStatus } from './capacity-fields.js';
import { disruptionSpec, disruptionStatus } from './disruption-fields.js';
import { conditions, count, deletionPolicy, kubernetesVersion } from './fields.js';
import { nodeLabels, optional, taints, text, timestamp } from './fields.js';
import { forecastStatus } from './forecast-fields.js';
import { gkeSpec } from './gke-fields.js';
import type { Stored } from './object.js';
import { ownPoolStatus } from './own-pool-fields.js';
import { priceSource } from './price-fields.js';
import { requirements } from './requirement-fields.js';
import { notAbove, notBoth, withRules } from './rules.js';
import { scheduleBoundsRules, scheduleSpec, scheduleStatus } from './schedule-fields.js';

/** Accepted so that the Go autoscaler's manifests apply; a condition names the ones that are set. */
const inertSpec = {
  project: optional.string('No effect: the cluster decides the project.'),
  osImageID: optional.string('No effect: VPSie chooses the image.'),
  sshKeyIDs: optional.strings('No effect: workers take no SSH key.'),
  tags: optional.strings('No effect: workers take no tags.'),
  multiRegion: z
    .strictObject({
      enabled: optional.boolean(),
      datacenterIDs: optional.strings(),
      distributionStrategy: optional.string(),
      minNodesPerRegion: optional.count(),
      weightedDistribution: z.record(z.string(), z.int32()).optional(),
      primaryDatacenter: optional.string(),
    })
    .optional()
    .describe('No effect: a VPSie cluster lives in one datacenter.'),
};

const VPSIE_ONLY = ['resourceIdentifier', 'datacenterID', 'kubeSizeID', 'offeringIDs'] as const;

export const nodeGroupSpec = withRules(
  z.strictObject({
    minNodes: count
      .max(1000)
      .describe('The group never shrinks below this, unless a schedule sets another.'),
    maxNodes: count
      .min(1)
      .max(1000)
      .describe('The group never grows beyond this, unless a schedule sets another.'),
    replicas: optional.count(
      'Pins the size, as `kubectl scale` does. Remove it to scale by demand again.',
    ),
    paused: optional.boolean('Start no purchase or removal. Default false.'),
    deletionPolicy: deletionPolicy
      .optional()
      .describe('Retain keeps the machines when the group or a VPSieNode is deleted.'),
    resourceIdentifier: z
      .string()
      .max(128)
      .optional()
      .describe("The VPSie cluster's UUID. Default: --resource-identifier, then the Secret."),
    datacenterID: text(
      /^([A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?)?$/,
      'may hold only letters and digits, with _ and - between them',
    )
      .optional()
      .describe(
        'Becomes a label on the nodes. It selects the sizes on offer only where neither VPSie, --default-datacenter-id nor the Secret names the datacenter.',
      ),
    kubeSizeID: optional.positive('The one size to buy. Overrides offeringIDs.'),
    offeringIDs: z
      .array(text(/^[A-Za-z0-9._-]+$/, 'may hold only letters, digits, ., _ and -', 128))
      .max(500)
      .optional()
      .describe('The sizes that may be bought, by id or name. Default: all of them.'),
    requirements: requirements.optional(),
    preferredInstanceType: optional.string(
      'The size, or GKE pool, to buy when no pod decides it. Default: the cheapest.',
    ),
    allowMixedInstances: optional.boolean(
      'False buys only the preferred size, or else the first allowed. Default true.',
    ),
    kubernetesVersion: kubernetesVersion
      .optional()
      .describe('The provider decides the version; a condition says when this one differs.'),
    labels: nodeLabels.optional().describe('Put on every node of the group.'),
    taints: taints.optional().describe('Put on every node of the group.'),
    notes: optional.string('Free text for people.'),
    scaleUpPolicy: z
      .strictObject({
        enabled: optional.boolean('Buy machines for pending pods. Default true.'),
        stabilizationWindowSeconds: count
          .max(1800)
          .optional()
          .describe('No effect: a pending pod never waits.'),
        cpuThreshold: optional.percentage('No effect: see headroom.'),
        memoryThreshold: optional.percentage('No effect: see headroom.'),
      })
      .optional(),
    ...gkeSpec,
    ...capacitySpec,
    ...scheduleSpec,
    ...disruptionSpec,
    ...inertSpec,
  }),
  notAbove('minNodes', 'maxNodes', []),
  ...scheduleBoundsRules,
  keepsAdoptedPools,
  ...VPSIE_ONLY.map((field) => ({
    field,
    ...notBoth('gke', field, `${field} is for VPSie, and cannot be set together with gke`),
  })),
);

export const nodeGroupStatus = z
  .object({
    currentNodes: count.describe(
      'Machines that are in service, being provisioned or being removed.',
    ),
    desiredNodes: count.describe('The size that the group is heading for.'),
    readyNodes: count,
    monthlyCost: z.number().describe('The price of every machine that is being billed.'),
    prices: z.array(priceSource).describe('Where the prices came from.'),
    selector: z.string().describe("Selects the group's VPSieNodes, for the scale subresource."),
    vpsieGroupID: z.int().describe("VPSie's own group, when the machines share one."),
    observedGeneration: z.int(),
    workerNamespace: z
      .string()
      .describe('Where the worker keeps the stop switch and its status, for the commands.'),
    lastScaleTime: timestamp,
    lastScaleUpTime: timestamp,
    lastScaleDownTime: timestamp,
    nodes: z.array(
      z.object({
        nodeName: z.string(),
        vpsID: z.int(),
        instanceType: z.string(),
        status: z.string().describe('The phase.'),
        monthlyPrice: z
          .number()
          .optional()
          .describe("Set where the machine is billed at today's price."),
        ipAddress: optional.string(),
        createdAt: optional.timestamp(),
        readyAt: optional.timestamp(),
      }),
    ),
    failures: z
      .array(
        z.object({
          offering: z.string(),
          zone: optional.string(),
          code: z.string(),
          plan: z.string(),
          boughtAt: timestamp,
          at: timestamp,
        }),
      )
      .describe(
        'Failed purchases whose VPSieNodes have expired. The back-off goes on counting them.',
      ),
    conditions,
    ...capacityStatus,
    ...ownPoolStatus,
    ...scheduleStatus,
    ...forecastStatus,
    ...disruptionStatus,
  })
  .partial();

export type NodeGroupSpec = z.infer<typeof nodeGroupSpec>;
export type NodeGroupStatus = z.infer<typeof nodeGroupStatus>;
export type NodeGroup = Stored<NodeGroupSpec, NodeGroupStatus>;
