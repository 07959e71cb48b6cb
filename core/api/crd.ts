import { z } from 'zod';

export interface Column {
  name: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  jsonPath: string;
  /** 1 shows the column only under `-o wide`. */
  priority?: 1;
}

export function conditionPath(type: string, field = 'status'): string {
  return `.status.conditions[?(@.type=="${type}")].${field}`;
}

/** Everything that a CRD and its page of field docs are generated from. */
export interface ResourceDefinition {
  group: string;
  version: string;
  kind: string;
  plural: string;
  shortNames: string[];
  scope: 'Namespaced' | 'Cluster';
  description: string;
  spec: z.ZodType;
  status: z.ZodType;
  /** CEL rules on the whole object, which alone can see its name. */
  rules?: { rule: string; message: string }[];
  columns: Column[];
  scale?: { specReplicasPath: string; statusReplicasPath: string; labelSelectorPath: string };
}

/** The part of OpenAPI that we read. */
interface OpenApiSchema {
  [keyword: string]: unknown;
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
}

export function toOpenApi(schema: z.ZodType): OpenApiSchema {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ jsonSchema }) => makeStructural(jsonSchema as OpenApiSchema),
  }) as OpenApiSchema;
}

/** Kubernetes takes only "structural" schemas, which are narrower than what zod emits. */
function makeStructural(schema: OpenApiSchema): void {
  if (schema.properties) delete schema.additionalProperties;
  // The API server drops what is empty, which Argo CD would then report as drift.
  if (Object.keys(schema.properties ?? {}).length === 0) delete schema.properties;
  delete schema.propertyNames;
  if (schema.format === 'date-time') delete schema.pattern;
  if (schema['x-kubernetes-int-or-string']) {
    schema.anyOf = [{ type: 'integer' }, { type: 'string' }];
    schema.maxLength = 32;
  }
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
}

export const DATADOG_CRDS = 'deploy/datadog-crds';

/** Our versions of Datadog's CRDs are kept apart, so that deploy/crds never replaces Datadog's own. */
export function crdFolder(group: string): string {
  return group === 'datadoghq.com' ? DATADOG_CRDS : 'deploy/crds';
}

export function toCrd(definition: ResourceDefinition): object {
  const { group, version, kind, plural, shortNames, scope, description, scale } = definition;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames.length > 0 && { shortNames }),
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {}, ...(scale && { scale }) },
          additionalPrinterColumns: [
            ...definition.columns,
            { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
          ],
          schema: {
            openAPIV3Schema: {
              type: 'object',
              description,
              required: ['spec'],
              ...(definition.rules && { 'x-kubernetes-validations': definition.rules }),
              properties: {
                apiVersion: { type: 'string' },
                kind: { type: 'string' },
                metadata: { type: 'object' },
                spec: toOpenApi(definition.spec),
                status: toOpenApi(definition.status),
              },
            },
          },
        },
      ],
    },
  };
}
