// Converts Project Planton's GcpGkeNodePool manifests to our resource.
import { z } from 'zod';
import { groupBy } from '../collections.js';
import { formatPath, inputError, isRecord, partOf } from '../manifests/document.js';
import type { Document, Path } from '../manifests/document.js';
import { closest, validate, valueAt } from '../manifests/validate.js';
import { nodeLabels, stringMap } from '../api/fields.js';
import { gkeNodePoolSpec, withNameRule } from '../api/gke-node-pool.js';
import { API_GROUP, API_VERSION, keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { PROJECT_OUTPUT, referenceIn, References, Unresolved, type Implied } from './references.js';
import { normalize } from './spelling.js';
import { VERSIONS, type Origin, type Reading } from './versions.js';

export interface ConvertOptions {
  namespace?: string;
  /** For manifests that leave it to Planton's provider settings. */
  project?: string;
  /** These two stand in for a reference to a cluster that is not in the input. */
  cluster?: string;
  location?: string;
  adopt?: boolean;
  dropUnsupported?: boolean;
}

interface Conversion {
  /** The converted pools. Errors about them still name lines in the original files. */
  pools: Document[];
  /** Every input document in order, with Planton's pools replaced by the converted ones. */
  documents: Document[];
  notes: string[];
}

const KIND = 'GcpGkeNodePool';
const OBJECT_NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;
const CARRIED = ['name', 'id', 'org', 'env', 'labels', 'annotations', 'namespace', 'slug'];
const REFERRING: Record<string, Implied> = {
  clusterProjectId: PROJECT_OUTPUT,
  clusterName: { kind: 'GcpGkeCluster', fieldPath: 'status.outputs.name' },
  clusterLocation: { kind: 'GcpGkeCluster', fieldPath: 'status.outputs.location' },
  serviceAccount: { kind: 'GcpServiceAccount', fieldPath: 'status.outputs.email' },
};

const converted = withNameRule(
  z.object({
    apiVersion: z.string(),
    kind: z.string(),
    metadata: z.object({
      name: z.string().regex(OBJECT_NAME, 'must be lower-case letters, digits, - and .'),
      namespace: z.string().optional(),
      labels: nodeLabels.optional(),
      annotations: stringMap.optional(),
    }),
    spec: gkeNodePoolSpec,
  }),
);

export function convertPools(documents: Document[], options: ConvertOptions = {}): Conversion {
  const all = documents.flatMap(itemsOf);
  const theirs = new Map(all.filter(isPlantons).map((each) => [each, normalize(each)]));
  const references = new References([...theirs.values()].map(({ value }) => value));
  const notes: string[] = [];
  const pools = new Map<Document, Document>();
  for (const [original, document] of theirs) {
    if (valueAt(document.value, ['kind']) !== KIND) continue;
    pools.set(original, new Converter(document, { ...options, references, notes }).convert());
  }
  const replaced = pools.size > 0 ? all.map((each) => pools.get(each) ?? each) : documents;
  return { pools: [...pools.values()], documents: replaced, notes };
}

/** Refuses pools with the same name, since applying them would silently keep only the last. */
export function refuseDuplicateNames(pools: Document[]): void {
  const nameOf = ({ value }: Document): string => keyOf((value as KubeObject).metadata);
  const [first, second] =
    [...groupBy(pools, nameOf).values()].find(({ length }) => length > 1) ?? [];
  if (!first || !second) return;
  const path = ['metadata', 'name'];
  const cause = `is also that of ${first.placeOf(path)}; convert each into a namespace of its own`;
  throw inputError(second, { path, cause, subject: `${KIND} ${nameOf(second)}` });
}

function itemsOf(document: Document): Document[] {
  const { value } = document;
  const path = valueAt(value, ['kind']) === 'List' ? ['items'] : [];
  const items = valueAt(value, path);
  if (!Array.isArray(items)) return [document];
  return items.map((item, index) => partOf(document, [...path, index], item));
}

/** Throws for a pool whose kind is misspelt or missing, which must not be skipped unnoticed. */
function isPlantons(document: Document): boolean {
  const { value } = document;
  if (!isRecord(value) || String(value.apiVersion).startsWith(`${API_GROUP}/`)) return false;
  const { kind, apiVersion } = value;
  if (typeof kind !== 'string') {
    if (!Object.hasOwn(VERSIONS, String(apiVersion))) return false;
    throw inputError(document, { path: ['kind'], cause: 'is missing' });
  }
  const isAsLong = Math.abs(kind.length - KIND.length) <= 2;
  if (kind !== KIND && isAsLong && closest(kind.normalize('NFKC'), [KIND])) {
    throw inputError(document, { path: ['kind'], cause: `is ${kind}; did you mean ${KIND}?` });
  }
  return kind.startsWith('Gcp');
}

class Converter {
  private readonly subject: string;

  constructor(
    private readonly document: Document,
    private readonly context: ConvertOptions & { references: References; notes: string[] },
  ) {
    const name = this.at('metadata', 'name');
    this.subject = typeof name === 'string' ? `${KIND} ${name}` : KIND;
  }

  convert(): Document {
    const { fields, strays, notes, defaults } = this.read();
    for (const note of notes) this.note(note);
    for (const path of strays) this.refuseOrDrop(path);
    this.resolveReferences(fields);
    this.fillIn(fields, defaults);

    const spec = Object.fromEntries([...fields].map(([field, { value }]) => [field, value]));
    const value = { apiVersion: API_VERSION, kind: KIND, metadata: this.metadata(), spec };
    const theirPath = (path: Path): Path => {
      const [root, field, ...rest] = path;
      const origin = root === 'spec' ? fields.get(String(field)) : undefined;
      return origin ? [...origin.path, ...rest] : path;
    };
    for (const issue of converted.safeParse(value).error?.issues ?? []) {
      if (issue.code !== 'unrecognized_keys') continue;
      for (const key of issue.keys) {
        this.refuseOrDrop(theirPath([...issue.path, key]));
        delete (valueAt(value, issue.path) as Record<string, unknown>)[key];
      }
    }
    const asWritten = (path: Path): Path => this.written(theirPath(path));
    const document = { ...this.document, value, asWritten };
    return { ...document, value: validate(converted, document, this.subject) };
  }

  private read(): Reading {
    const version = String(this.at('apiVersion'));
    const read = Object.hasOwn(VERSIONS, version) ? VERSIONS[version] : undefined;
    if (!read) this.fail(['apiVersion'], `must be one of ${Object.keys(VERSIONS).join(', ')}`);
    const spec = this.at('spec');
    if (spec === undefined) this.fail(['spec'], 'is missing');
    if (!isRecord(spec)) this.fail(['spec'], 'must be a mapping');
    const reading = read(spec);
    const known = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];
    const outside = Object.keys(this.at() as object).filter((key) => !known.includes(key));
    return { ...reading, strays: [...outside.map((key) => [key]), ...reading.strays] };
  }

  private resolveReferences(fields: Map<string, Origin>): void {
    const parent = referenceIn(fields.get('clusterName')?.value);
    if (parent && !fields.has('clusterProjectId') && !this.context.project) {
      const valueFrom = { kind: 'GcpGkeCluster', ...parent, fieldPath: 'spec.project_id' };
      fields.set('clusterProjectId', { value: { valueFrom }, path: ['spec', 'clusterName'] });
    }
    const { cluster, location } = this.context;
    const given: Record<string, string | undefined> = {
      clusterName: cluster,
      clusterLocation: location,
    };
    for (const [field, implied] of Object.entries(REFERRING)) {
      const origin = fields.get(field);
      if (!origin) continue;
      try {
        origin.value = this.context.references.resolve(origin.value, implied);
      } catch (error) {
        if (!(error instanceof Unresolved)) throw error;
        origin.value = given[field] ?? this.fail(origin.path, error.message);
      }
    }
  }

  private fillIn(fields: Map<string, Origin>, defaults: Reading['defaults'] = {}): void {
    const { project, adopt } = this.context;
    const set = (field: string, value: unknown, path: Path = ['spec']): void =>
      void (value !== undefined && fields.set(field, { value, path }));
    for (const key of ['id', 'org', 'env']) set(key, this.at('metadata', key), ['metadata', key]);
    if (fields.get('diskSizeGb')?.value === 0) fields.delete('diskSizeGb');
    if (adopt) set('adoptExisting', true);
    if (fields.get('clusterProjectId')?.value === undefined) {
      if (!project) this.fail(['spec'], 'names no project; add one, or pass --project to convert');
      set('clusterProjectId', project);
    }
    // A pool that Planton has made has its defaults already, and adoption keeps what is left out.
    if (adopt) return;
    for (const [field, value] of Object.entries(defaults)) {
      if (!fields.has(field)) set(field, value);
    }
    if (!fields.has('nodeCount') && !fields.has('autoscaling')) {
      set('nodeCount', 1);
      this.note('has no size, so it gets nodeCount 1.');
    }
  }

  private metadata(): object {
    const written = this.at('metadata');
    const given = isRecord(written) ? written : {};
    const { name, slug, labels, annotations, namespace } = given;
    const left = Object.keys(given).filter((key) => !CARRIED.includes(key));
    const fields = left.map((key) => `metadata.${key}`).join(', ');
    if (fields) this.note(`${fields} is Planton's own, and left out.`);
    return {
      name: OBJECT_NAME.test(String(name)) ? name : (slug ?? name),
      namespace: this.context.namespace ?? namespace,
      labels,
      annotations,
    };
  }

  private refuseOrDrop(path: Path): void {
    const key = String(path.at(-1));
    const meant = path.length === 2 ? closest(key, Object.keys(gkeNodePoolSpec.shape)) : undefined;
    if (meant && meant !== key) this.fail(path, `is not a field; did you mean ${meant}?`);
    if (!this.context.dropUnsupported) {
      const advice = 'remove it, or pass --drop-unsupported to convert';
      this.fail(path, `is not a field that can be converted; ${advice}`);
    }
    this.note(`${formatPath(this.written(path))} is left out.`);
  }

  private at(...path: string[]): unknown {
    return valueAt(this.document.value, path);
  }

  private written(path: Path): Path {
    return this.document.asWritten?.(path) ?? path;
  }

  private note(text: string): void {
    this.context.notes.push(`${this.subject}: ${text}`);
  }

  private fail(path: Path, cause: string): never {
    throw inputError(this.document, { path, cause, subject: this.subject });
  }
}
