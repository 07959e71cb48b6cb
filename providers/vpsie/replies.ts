// What VPSie sends. Only the fields that we use are required, and ones that its own clients
// disagree on may be missing. Those clients read null as empty, so they prove no field non-null.
import { z } from 'zod';
import { offeringDevices } from '../../core/api/device-fields.js';
import { HEADER_SAFE } from './credentials.js';

const digits = z.string().regex(/^\d+(\.\d+)?$/);
const amount = z.union([z.number().nonnegative(), digits.transform(Number)]);
const positive = amount.refine((value) => value > 0);
const optionalAmount = amount.optional().catch(undefined);
const optionalText = z.string().min(1).optional().catch(undefined);
const optionalPositive = positive.optional().catch(undefined);
const textOrEmpty = z.string().catch('');

/** One row that cannot be read must not hide the others. If none can, the list is malformed. */
function rowsOf<Row extends object>(row: z.ZodType<Row>): z.ZodType<Row[]> {
  return z
    .array(row.optional().catch(undefined))
    .refine((rows) => rows.length === 0 || rows.some(Boolean))
    .transform((rows) => rows.filter((each) => each !== undefined));
}

const accessToken = z.object({ token: z.string().regex(HEADER_SAFE), expires: optionalText });

export const loginReply = z.union([
  z.object({ accessToken }).transform((reply) => reply.accessToken),
  z.object({ token: z.object({ access: accessToken }) }).transform((reply) => reply.token.access),
]);

export const clusterList = rowsOf(
  z
    .object({ identifier: z.string(), cluster_name: textOrEmpty })
    .transform((row) => ({ id: row.identifier, name: row.cluster_name })),
);
export type ClusterSummary = z.infer<typeof clusterList>[number];

const clusterNode = z.object({
  hostname: optionalText,
  identifier: optionalText,
  id: optionalAmount,
  role: optionalText,
  default_ip: optionalText,
  ip: optionalText,
  created_on: optionalText,
});
export type ClusterNode = z.infer<typeof clusterNode>;

export const clusterDetail = z.object({
  cluster_name: z.string(),
  kube_version: optionalText,
  // If no machine has a name, not even a master, the field has been renamed.
  nodes: rowsOf(clusterNode).refine((all) => all.length === 0 || all.some((one) => one.hostname)),
});

export const serverList = rowsOf(
  z.object({ hostname: optionalText, identifier: optionalText, dcIdentifier: optionalText }),
);
export type Server = z.infer<typeof serverList>[number];

export const groupList = rowsOf(
  z.object({
    id: amount,
    group_name: textOrEmpty,
    boxsize_id: amount,
    nodes_count: optionalAmount,
    cpu: optionalPositive,
    ram: optionalPositive,
    ssd: optionalAmount,
    dcIdentifier: optionalText,
    is_deleted: optionalAmount,
  }),
).transform((rows) =>
  rows
    .filter((row) => !row.is_deleted)
    .map((row) => ({
      id: row.id,
      name: row.group_name,
      sizeId: row.boxsize_id,
      nodeCount: row.nodes_count,
      size: { id: row.boxsize_id, cpu: row.cpu, ram: row.ram, ssd: row.ssd },
      datacenterId: row.dcIdentifier,
    })),
);
export type VpsieGroup = z.infer<typeof groupList>[number];

/** Only one client reads offers, and it proves no field but `id`. */
const offer = z.object({
  id: amount,
  cpu: optionalPositive,
  ram: optionalPositive,
  price: optionalAmount,
  hourly_price: optionalPositive,
  identifier: optionalText,
  name: optionalText,
  nickname: optionalText,
  disk: optionalAmount,
  ssd: optionalAmount,
  allocatable: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).nullish(),
  devices: offeringDevices.optional().catch(undefined),
});
export type Offer = z.infer<typeof offer>;

export const offerList = rowsOf(offer);
