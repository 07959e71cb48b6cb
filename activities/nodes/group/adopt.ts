import { ApplicationFailure } from '@temporalio/common';
import { z } from 'zod';
import { isStatus } from '../../../adapters/kubernetes/client.js';
import { Resource } from '../../../adapters/kubernetes/paths.js';
import { messageOf } from '../../../core/errors.js';
import { keyOf, refOf, type ObjectRef } from '../../../core/api/names.js';
import { nodeGroupSpec, type NodeGroup } from '../../../core/api/node-group.js';
import type { Dependencies } from '../dependencies.js';

export interface AdoptActivities {
  /** Finds or creates the NodeGroup that a workflow was started for. Undefined if it has gone. */
  adoptGroup: (input: unknown, options: { mayCreate: boolean }) => Promise<ObjectRef | undefined>;
  /** The group that has been created under the name of one that has gone. */
  findSuccessor: (group: ObjectRef) => Promise<ObjectRef | undefined>;
}

const name = z.string().regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name');
const strings = z.record(z.string(), z.string()).optional();
const reference = z.object({ namespace: name, name, uid: z.string().optional() });
const manifest = z.object({
  kind: z.literal('NodeGroup').optional(),
  metadata: z.object({
    namespace: name.default('default'),
    name,
    labels: strings,
    annotations: strings,
  }),
  spec: nodeGroupSpec,
});

export function createAdoptActivities({ kube, groups }: Dependencies): AdoptActivities {
  async function create(wanted: z.infer<typeof manifest>): Promise<NodeGroup | undefined> {
    try {
      return await kube.create<NodeGroup>(Resource.nodeGroups, wanted);
    } catch (error) {
      if (isStatus(error, 409)) return groups.read(wanted.metadata);
      throw isStatus(error, 400, 403, 404, 422) ? badInput(messageOf(error)) : error;
    }
  }

  return {
    async findSuccessor({ uid, ...name }) {
      const group = await groups.read(name);
      return group && group.metadata.uid !== uid ? refOf(group) : undefined;
    },

    async adoptGroup(input, { mayCreate }) {
      if (typeof input === 'object' && input !== null && 'metadata' in input) {
        const wanted = parse(manifest, input);
        const group = mayCreate ? await create(wanted) : await groups.read(wanted.metadata);
        return group && refOf(group);
      }
      const target = parse(reference, input);
      const group = await groups.read(target);
      if (group || target.uid) return group && refOf(group);
      throw badInput(`There is no NodeGroup ${keyOf(target)}. Pass its manifest to create it.`);
    },
  };
}

function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const causes = result.error.issues.map(
    ({ path, message }) => `${path.join('.') || 'input'}: ${message}`,
  );
  throw badInput(
    `The input must be a NodeGroup manifest or {"namespace","name"}. ${causes.join('; ')}`,
  );
}

function badInput(message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, 'BadInput');
}
