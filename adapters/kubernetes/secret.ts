import type { ObjectName } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import type { Logger } from '../telemetry/logger.js';
import type { KubeClient } from './client.js';
import { Informer } from './informer.js';
import { Resource } from './paths.js';

type Secret = KubeObject & { data?: Record<string, string> };

export type SecretWatch = Informer<Secret, Record<string, string>>;

/** Follows the decoded keys of one Secret, and needs no right to any other. */
export function watchSecret(kube: KubeClient, name: ObjectName, log: Logger): SecretWatch {
  return new Informer(kube, Resource.secrets, {
    namespace: name.namespace,
    fieldSelector: `metadata.name=${name.name}`,
    convert: decode,
    log,
  });
}

function decode({ data = {} }: Secret): Record<string, string> {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]),
  );
}
