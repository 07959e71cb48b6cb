import { ensure } from '../collections.js';
import { keyOf } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { inputError, isRecord, partOf, type Document } from './document.js';
import { KINDS, type KnownKind } from './kinds.js';
import { closest, validate } from './validate.js';

/** Kinds that people expect to count, so that skipping one silently would mislead. */
const NOTABLE_KINDS = new Set(['CronJob', 'ReplicationController', 'Rollout']);

/** The checked objects of the input, by kind. Like `kubectl apply`, the last of a name wins. */
export class Manifests {
  /** What was assumed or left out, for people. */
  readonly notes = new Set<string>();
  private readonly byKind = new Map<string, Map<string, KubeObject>>();
  private readonly overridden = new Map<string, KubeObject>();
  private generatedNames = 0;

  constructor(documents: Document[]) {
    for (const document of documents) this.add(document);
  }

  /** In order of key, so that the order of the files does not change the plan. */
  all<T extends KubeObject = KubeObject>(kind: string): T[] {
    const objects = this.byKind.get(kind) ?? new Map<string, KubeObject>();
    return [...objects.keys()].sort().map((key) => objects.get(key) as T);
  }

  get<T extends KubeObject = KubeObject>(kind: string, key: string): T | undefined {
    return this.byKind.get(kind)?.get(key) as T | undefined;
  }

  /** The first copy of an object that is given more than once. */
  earliest<T extends KubeObject>(kind: string, key: string): T | undefined {
    return this.overridden.get(`${kind} ${key}`) as T | undefined;
  }

  private add(document: Document, impliedKind?: string): void {
    const { value } = document;
    if (value === null) return;
    if (Array.isArray(value)) {
      return value.forEach((item, index) => this.add(partOf(document, [index], item), impliedKind));
    }
    if (!isRecord(value)) {
      throw inputError(document, { path: [], cause: 'this is not a Kubernetes object' });
    }
    // Helm leaves `{}` for a template that renders nothing.
    if (Object.keys(value).length === 0) return;
    const kind = value.kind ?? impliedKind;
    if (typeof kind !== 'string') {
      const hint = 'monthlyPrice' in value ? '; offerings go in --offerings' : '';
      throw inputError(document, { path: ['kind'], cause: `is missing${hint}` });
    }
    if (kind.endsWith('List') && 'items' in value) {
      // The API server leaves the kind off the items of a PodList.
      return this.add(partOf(document, ['items'], value.items), kind.slice(0, -4) || undefined);
    }
    const known = this.recognise(document, kind, value.apiVersion);
    if (known) this.keep(partOf(document, [], this.named(value)), kind, known);
  }

  private recognise(document: Document, kind: string, apiVersion: unknown): KnownKind | undefined {
    const group = typeof apiVersion === 'string' ? apiVersion.replace(/\/?[^/]*$/, '') : undefined;
    const known = KINDS.get(kind);
    if (known && (group ?? known.group) === known.group) return known;
    if (known || NOTABLE_KINDS.has(kind)) {
      this.notes.add(`Objects of kind ${kind} in ${String(apiVersion)} are left out.`);
      return undefined;
    }
    const siblings = [...KINDS].filter(([, each]) => each.group === group).map(([name]) => name);
    const meant = closest(kind.normalize('NFKC'), siblings);
    if (!meant) return undefined;
    throw inputError(document, { path: ['kind'], cause: `is ${kind}; did you mean ${meant}?` });
  }

  private named(object: Record<string, unknown>): Record<string, unknown> {
    const { metadata } = object;
    if (!isRecord(metadata) || metadata.name || typeof metadata.generateName !== 'string') {
      return object;
    }
    const name = `${metadata.generateName}${this.generatedNames++}`;
    return { ...object, metadata: { ...metadata, name } };
  }

  private keep(document: Document, kind: string, { schema, namespaced }: KnownKind): void {
    const { name, namespace: given } = (document.value as Partial<KubeObject>).metadata ?? {};
    const namespace = namespaced ? given || 'default' : undefined;
    const key = keyOf({ namespace, name: name ?? '' });
    const subject = name ? `${kind} ${key}` : kind;
    const object = validate(schema, document, subject) as KubeObject;
    const objects = ensure(this.byKind, kind, () => new Map<string, KubeObject>());
    const earlier = objects.get(key);
    if (earlier) {
      this.notes.add(`A ${kind} is given more than once; the last counts.`);
      ensure(this.overridden, subject, () => earlier);
    }
    objects.set(key, { ...object, kind, metadata: { ...object.metadata, namespace } });
  }
}
