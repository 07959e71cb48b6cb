// Reads ProvisioningRequests from files, for `plan -f`.
import { z } from 'zod';
import { keyOf } from '../api/names.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import type { KubeObject } from '../api/object.js';
import {
  conditions,
  labels,
  metadata,
  podTemplate,
  quantities,
  some,
  text,
  texts,
} from '../manifests/fields.js';
import type { RuntimeClass } from '../scheduling/objects.js';
import type { LimitRange } from '../scheduling/templates.js';
import { shortened } from '../text.js';
import { toTimestamp } from '../time.js';
import { admitted } from './admission.js';
import type { TemplateFinder } from './pod-sets.js';
import { toQuotaLimits, type RawQuota } from './quota.js';
import { toRequest, type Provisioning } from './request.js';
import { isOurs, REQUEST_GROUP, type PodTemplate, type ProvisioningRequest } from './resource.js';

interface Files {
  all<T extends KubeObject>(kind: string): T[];
  notes: { add(note: string): unknown };
}

interface Setting {
  groups: { spec: NodeGroupSpec }[];
  limitRanges: LimitRange[];
  now: number;
}

const podSet = z.strictObject({
  podTemplateRef: z.strictObject({ name: text }),
  count: z.int().min(1),
});
const requestSpec = z.strictObject({
  provisioningClassName: text,
  podSets: z.array(podSet).min(1).max(32),
  parameters: labels.optional(),
});
const scope = some({ values: texts }).extend({ scopeName: text, operator: text });
const quotaSpec = some({
  hard: quantities,
  scopes: texts,
  scopeSelector: some({ matchExpressions: z.array(scope) }),
});

/** The kinds that `provisioningIn` reads, beside those that every plan does. */
export const REQUEST_KINDS = {
  ProvisioningRequest: {
    group: REQUEST_GROUP,
    namespaced: true,
    schema: some({ status: some({ conditions, provisioningClassDetails: labels }) }).extend({
      metadata,
      spec: requestSpec,
    }),
  },
  PodTemplate: {
    group: '',
    namespaced: true,
    schema: z.looseObject({ metadata, template: podTemplate }),
  },
  ResourceQuota: {
    group: '',
    namespaced: true,
    schema: some({ spec: quotaSpec, status: some({ used: quantities }) }).extend({ metadata }),
  },
};

/** Undefined if the files hold no request, so that every pod is priced as it would be without them. */
export function provisioningIn(files: Files, setting: Setting): Provisioning | undefined {
  const resources = files.all<ProvisioningRequest>('ProvisioningRequest');
  if (resources.length === 0) return undefined;
  const runtimeClasses = files.all<RuntimeClass>('RuntimeClass');
  const templates = new Map(
    files.all<PodTemplate>('PodTemplate').map((one) => [keyOf(one.metadata), one.template]),
  );
  const requests = resources.flatMap((resource) => {
    const { namespace } = resource.metadata;
    const key = keyOf(resource.metadata);
    // Files do not say which instance would read them, so a request is priced whichever it names.
    if (!isOurs(resource, resource.spec.parameters?.processorInstance ?? '')) {
      const className = shortened(resource.spec.provisioningClassName);
      files.notes.add(
        `ProvisioningRequest ${key} is left out: its class, ${className}, is not served.`,
      );
      return [];
    }
    const findTemplate: TemplateFinder = (name) => {
      const template = templates.get(keyOf({ namespace, name }));
      return template && admitted(template, runtimeClasses, setting.groups);
    };
    const { uid = key, creationTimestamp } = resource.metadata as KubeObject['metadata'];
    const stored = { uid, creationTimestamp: creationTimestamp ?? toTimestamp(setting.now) };
    const complete = { ...resource, metadata: { ...resource.metadata, ...stored } };
    return toRequest(complete, findTemplate, setting);
  });
  return { requests, quotas: files.all<RawQuota>('ResourceQuota').flatMap(toQuotaLimits) };
}
