// What VPSie sends. Only the fields that we use are required, and ones that its own clients
// disagree on may be missing.
import { z } from 'zod';
import { HEADER_SAFE } from './credentials.js';

const digits = z.string().regex(/^\d+(\.\d+)?$/);
const amount = z.union([z.number().nonnegative(), digits.transform(Number)]);
const positive = amount.refine((value) => value > 0);
const optionalAmount = amount.optional().catch(undefined);
const optionalText = z.string().min(1).optional().catch(undefined);

const accessToken = z.object({ token: z.string().regex(HEADER_SAFE), expires: optionalText });

export const loginReply = z.union([
  z.object({ accessToken }).transform((reply) => reply.accessToken),
  z.object({ token: z.object({ access: accessToken }) }).transform((reply) => reply.token.access),
]);

export const clusterList = z.array(
  z.object({ identifier: z.string(), cluster_name: z.string(), kube_version: optionalText }),
);

const clusterNode = z.object({
  hostname: z.string().min(1),
  identifier: optionalText,
  id: optionalAmount,
  role: optionalText,
  default_ip: optionalText,
  ip: optionalText,
});
export type ClusterNode = z.infer<typeof clusterNode>;

export const clusterDetail = z.object({
  cluster_name: z.string(),
  kube_version: optionalText,
  nodes: z.array(clusterNode),
});

export const serverList = z.array(z.object({ hostname: optionalText, identifier: optionalText }));

export const groupList = z.array(
  z.object({
    id: amount,
    group_name: z.string(),
    boxsize_id: amount,
    nodes_count: amount,
    dcIdentifier: optionalText,
    is_deleted: optionalAmount,
  }),
);

const offer = z.object({
  id: amount,
  cpu: positive,
  ram: positive,
  price: amount,
  identifier: optionalText,
  name: optionalText,
  nickname: optionalText,
  disk: optionalAmount,
  ssd: optionalAmount,
  allocatable: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).nullish(),
});
export type Offer = z.infer<typeof offer>;

/** One offer that cannot be read or priced must not take the others off sale. */
export const offerList = z
  .array(offer.optional().catch(undefined))
  .refine((offers) => offers.length === 0 || offers.some(Boolean));
